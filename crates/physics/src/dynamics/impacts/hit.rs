//! Decides whether two colliders hit each other on their paths, and where.

use glam::Vec3;
use smallvec::SmallVec;

use super::pairs::{ColliderSweep, ShapePair};
use super::time_of_impact::{Approach, MovingPair};
use crate::bodies::Id;
use crate::tuning::impacts::{CORE_FRACTION, GRAZE, MIN_CLOSING_SPEED, SLACK};

/// Where and when two colliders meet.
#[derive(Clone, Copy)]
pub(super) struct Hit {
    pub colliders: [Id; 2],
    /// In seconds from the start of the step.
    pub time: f32,
    pub point: Vec3,
    /// From the first collider to the second.
    pub normal: Vec3,
    pub triangle: Option<u32>,
}

/// The earliest hit on a body's path.
#[derive(Clone)]
pub(super) struct Impact {
    pub hit: Hit,
    /// The other pairs of colliders that meet at that very time, as the four legs of a table meet a floor.
    pub simultaneous: SmallVec<[[Id; 2]; 3]>,
}

/// How deep two colliders must be about to overlap for that to count as a hit.
/// A shallower overlap is left to PhysX's next step. So a body that slides does not trip on the seams of its floor.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Threshold {
    /// Any touch counts.
    Touch,
    /// Any touch of two round shapes counts, and a [`GRAZE`] of a shape that has faces.
    Graze,
    /// An overlap of [`SLACK`].
    Slack,
    /// Only the middle of the first shape is kept out of the second.
    Core,
}

impl ColliderSweep<'_> {
    /// The earliest hit that `accept` allows.
    pub(super) fn first_hit(
        &self,
        threshold: Threshold,
        scratch: &mut Vec<u32>,
        accept: impl Fn(&Hit) -> bool,
    ) -> Option<Hit> {
        let mut first = None::<Hit>;
        self.for_each_pair(0.0, scratch, |pair| {
            let Some(Approach { time, gap }) = pair.hit(threshold, self.start) else { return };
            let triangle = pair.triangle.and_then(|triangle| triangle.index);
            let hit =
                Hit { colliders: self.colliders, time, point: gap.point + self.origin, normal: gap.normal, triangle };
            if first.is_none_or(|first| time < first.time) && accept(&hit) {
                first = Some(hit);
            }
        });
        first
    }

    /// Whether the colliders overlap at any time, by more than a [`GRAZE`].
    pub fn ever_overlaps(&self, scratch: &mut Vec<u32>) -> bool {
        let mut overlaps = false;
        self.for_each_pair(0.0, scratch, |pair| {
            if !overlaps {
                let shrunk = pair.shrunk(GRAZE.depth(pair.sphere.radius));
                overlaps = shrunk.approach_at(self.start).is_none_or(|start| shrunk.first_touch(start).is_some());
            }
        });
        overlaps
    }
}

impl ShapePair<'_> {
    fn hit(&self, threshold: Threshold, start: f32) -> Option<Approach> {
        let depth = match threshold {
            Threshold::Core => return self.core_hit(start),
            Threshold::Slack => SLACK.depth(self.sphere.radius),
            Threshold::Touch | Threshold::Graze => GRAZE.depth(self.sphere.radius),
        };
        let any_touch_counts =
            threshold == Threshold::Touch || (threshold == Threshold::Graze && !self.any_has_faces());
        let surface = self.shrunk(0.0);
        if any_touch_counts {
            if self.stays_off_triangle(&surface, start) {
                return None;
            }
            let Some(approach) = surface.approach_at(start) else { return self.deep_hit(threshold, depth, start) };
            return closing(&surface, surface.first_touch(approach)?)
                .or_else(|| self.deep_hit(threshold, depth, start));
        }
        // The hit is then moved back to where the surfaces first touched, if they were closing there.
        let deep = self.deep_hit(threshold, depth, start)?;
        let touch = surface.approach_at(start).and_then(|approach| surface.first_touch(approach));
        let is_same_hit = |touch: &Approach| touch.time <= deep.time;
        touch.filter(is_same_hit).and_then(|touch| closing(&surface, touch)).or(Some(deep))
    }

    /// When the shapes come to overlap by `depth`. If they do so already, the hit of the core.
    fn deep_hit(&self, threshold: Threshold, depth: f32, start: f32) -> Option<Approach> {
        let shrunk = self.shrunk(depth);
        if self.stays_off_triangle(&shrunk, start) {
            return None;
        }
        let hit = match shrunk.approach_at(start) {
            Some(approach) if shrunk.is_apart(&approach) => closing(&shrunk, shrunk.first_touch(approach)?),
            // The last step ended in a graze, and the hit goes on from there.
            Some(approach) if threshold == Threshold::Graze && approach.gap.distance > -0.5 * depth => {
                closing(&shrunk, approach)
            }
            _ => None,
        };
        hit.or_else(|| self.core_hit(start))
    }

    /// When a small ball in the middle of the first shape meets the second. PhysX lets go of a body that gets deeper.
    fn core_hit(&self, start: f32) -> Option<Approach> {
        let core = self.with_ball(CORE_FRACTION * self.sphere.radius);
        if self.stays_off_triangle(&core, start) {
            return None;
        }
        let approach = core.approach_at(start)?;
        let is_closing = |touch: &Approach| core.closing_speed(touch) > 0.0;
        if core.is_apart(&approach) {
            return core.first_touch(approach).filter(is_closing);
        }
        // The body is being crushed. It is stopped at once if it would go any deeper.
        let smaller = self.with_ball(core.shapes[0].radius + approach.gap.distance - 3.0 * core.tolerance);
        smaller.first_touch(smaller.approach_at(start)?).and(Some(approach).filter(is_closing))
    }
}

/// The `touch`, unless the shapes only brush past or are parting there.
fn closing(pair: &MovingPair<'_>, touch: Approach) -> Option<Approach> {
    (pair.closing_speed(&touch) > MIN_CLOSING_SPEED).then_some(touch)
}
