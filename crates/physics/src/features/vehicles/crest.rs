//! How far a wheel will really rise in a step.
//!
//! A contact's normal describes an endless slope. A fast wheel crosses the whole of a kerb within a step, and that
//! slope would throw the vehicle far higher than the kerb is. So the wheel is also cast where it will be after the step.

use glam::Vec3A;

use super::chassis::Chassis;
use super::ground::Probe;
use crate::tuning::vehicles::{CAST_MARGIN, LOOK_AHEAD_COSINE, LOOK_AHEAD_RISE};

/// A wheel's climb in the coming step. Each value is in metres along its suspension.
#[derive(Clone, Copy)]
pub(super) struct Crest {
    /// How far the wheel would rise if the ground went on as it is at the contact.
    pub slope_rise: f32,
    /// How far it will rise on the real ground, from 0 to `slope_rise`.
    pub rise: f32,
    /// The `slope_rise` that it will have after the step.
    pub next_slope_rise: f32,
}

/// A wheel that climbs so fast that the ground ahead must be looked at.
pub(super) struct Climb {
    /// The wheel's index.
    pub wheel: usize,
    /// Its motion over the ground in the step, at right angles to its suspension.
    slide: Vec3A,
    slope_rise: f32,
    /// The distance of its hit now.
    distance: f32,
}

/// How far a wheel rises as it moves by `slide` over a plane. `normal` is in the wheel's space.
fn slope_rise(probe: &Probe, slide: Vec3A, normal: Vec3A) -> f32 {
    -slide.dot(probe.cast.axes * normal) / normal.y
}

impl Climb {
    /// `None` if the wheel's contact is a good enough guide to the step.
    pub fn of(wheel: usize, probe: &Probe, chassis: &Chassis, dt: f32) -> Option<Self> {
        let ground = probe.ground?;
        let velocity = chassis.velocity_at(probe.cast.centre) - ground.velocity;
        let slide = velocity.reject_from_normalized(chassis.axes.y_axis) * dt;
        let slope_rise = slope_rise(probe, slide, ground.hit.normal);
        let distance = ground.hit.distance;
        let is_rough = ground.hit.on_edge || ground.hit.normal.y < LOOK_AHEAD_COSINE || distance < slope_rise;
        let is_fast = slope_rise > LOOK_AHEAD_RISE * probe.cast.radius;
        (is_rough && is_fast).then_some(Self { wheel, slide, slope_rise, distance })
    }

    /// The wheel's probe, moved up the slope to where that would have it after the step.
    pub fn probe_ahead(&self, probe: &Probe) -> Probe {
        let mut ahead = Probe { ground: None, ..*probe };
        ahead.cast.centre += self.slide + probe.cast.axes.y_axis * self.slope_rise;
        ahead.cast.max_distance = self.distance + self.slope_rise + CAST_MARGIN * probe.cast.radius;
        ahead
    }

    /// The result, once the probe `ahead` has been cast.
    pub fn crest(&self, ahead: &Probe) -> Crest {
        let Some(ground) = ahead.ground else {
            return Crest { slope_rise: self.slope_rise, rise: 0.0, next_slope_rise: 0.0 };
        };
        let fall_from_slope = (ground.hit.distance - self.distance).max(0.0);
        Crest {
            slope_rise: self.slope_rise,
            rise: (self.slope_rise - fall_from_slope).max(0.0),
            next_slope_rise: slope_rise(ahead, self.slide, ground.hit.normal).max(0.0),
        }
    }
}
