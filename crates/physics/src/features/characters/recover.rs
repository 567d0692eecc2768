//! Gets a character out of what it is inside of.

use std::f32::consts::FRAC_1_SQRT_2;

use glam::Vec3;

use super::mover::Mover;
use super::solid::{Capsule, Solid};
use super::surroundings::{Obstacle, Touch};
use crate::geometry::triangle::is_within;

/// The level ways out, tried before up and down.
const COMPASS: [(f32, f32); 4] =
    [(1.0, 0.0), (0.0, 1.0), (FRAC_1_SQRT_2, FRAC_1_SQRT_2), (FRAC_1_SQRT_2, -FRAC_1_SQRT_2)];

impl Mover<'_> {
    /// The deepest overlap that the character must give way to. The solver moves dynamic bodies out of it instead,
    /// unless they are under its feet or it has `arrived` in them.
    pub fn deepest(&self, arrived: bool) -> Option<Touch> {
        let yields_to = |(obstacle, touch): &(&Obstacle, Touch)| {
            !obstacle.dynamic
                || arrived
                || (self.is_walkable(touch.gap.normal) && touch.gap.distance > -0.5 * self.capsule.radius)
        };
        let overlaps = self.around.within(self.capsule, -self.around.slop).filter(yields_to);
        overlaps.map(|(_, touch)| touch).min_by(|a, b| a.gap.distance.total_cmp(&b.gap.distance))
    }

    /// Slides out of overlaps by `reach` at most, never into anything else. It gives the depth that is left.
    pub fn push_out(&mut self, reach: f32, arrived: bool) -> f32 {
        let start = self.capsule.centre;
        for _ in 0..8 {
            let Some(Touch { gap, .. }) = self.deepest(arrived) else { return 0.0 };
            // Straight up from a floor, so that it does not creep down a slope.
            let way = if self.is_walkable(gap.normal) { Vec3::Y / gap.normal.y } else { gap.normal };
            let before = self.capsule.centre;
            let push = (way * -gap.distance).clamp_length_max((reach - before.distance(start)).max(0.0));
            self.around.slide(&mut self.capsule, push, |_| true, |_, _| true);
            if self.capsule.centre.distance(before) < 0.1 * self.around.slop {
                break;
            }
        }
        self.deepest(arrived).map_or(0.0, |touch| -touch.gap.distance)
    }

    /// Leaves whatever holds it, for the nearest free place within `reach` if sliding out is not enough.
    pub fn escape(&mut self, reach: f32) {
        let start = self.capsule;
        let tolerance = 0.05 * start.radius;
        if !self.is_enclosed(start.centre)
            && self.push_out(reach, true) <= tolerance
            && !self.is_enclosed(self.capsule.centre)
        {
            return;
        }
        let level = COMPASS.into_iter().flat_map(|(x, z)| [Vec3::new(x, 0.0, z), Vec3::new(-x, 0.0, -z)]);
        let ways = level.chain([Vec3::Y]);
        let is_free = |capsule: &Capsule| {
            self.around.within(*capsule, -tolerance).next().is_none() && !self.is_enclosed(capsule.centre)
        };
        // Also a little higher, for one that is sunk in the floor as well.
        let lifts = [0.0, start.radius, start.half + start.radius];
        let rings = (1..=32).map(|ring| reach * (ring as f32 / 32.0).powi(2));
        let mut offsets = rings.flat_map(|far| {
            let lifts = lifts.into_iter().filter(move |&lift| lift <= far);
            let ways = ways.clone();
            lifts
                .flat_map(move |lift| ways.clone().map(move |way| (way * far + Vec3::Y * lift).clamp_length_max(reach)))
        });
        if let Some(offset) = offsets.find(|&offset| is_free(&start.moved(offset))) {
            self.capsule = start.moved(offset);
            self.advance(-offset);
        }
    }

    /// Whether `point` is inside a triangle mesh: along some axis, it sees the back of the same mesh on both sides.
    fn is_enclosed(&self, point: Vec3) -> bool {
        let back_seen = |way: Vec3| {
            let crossings = self.around.obstacles.iter().filter_map(|obstacle| {
                let Solid::Triangle { corners, normal } = &obstacle.solid else { return None };
                let far = normal.dot(corners[0] - point) / normal.dot(way);
                let met = far > 0.0 && far.is_finite() && is_within(corners, *normal, point + way * far);
                // Of a wall that has both windings, the front is the one seen.
                let back = normal.dot(way) > 0.0;
                met.then_some((if back { far + 10.0 * self.around.slop } else { far }, obstacle.id, back))
            });
            crossings.min_by(|a, b| a.0.total_cmp(&b.0)).and_then(|(_, id, back)| back.then_some(id))
        };
        Vec3::AXES.into_iter().any(|axis| back_seen(axis).is_some_and(|id| back_seen(-axis) == Some(id)))
    }
}
