//! Finds the colliders of the movers whose paths come near a region.

use super::movers::Movers;
use crate::Aabb;
use crate::bodies::{Bodies, Id};

/// The colliders of the movers, each with all that it can reach on PhysX's path.
#[derive(Default)]
pub(super) struct PathIndex {
    /// Those of dynamic bodies, sorted by where their bounds begin along X.
    dynamic: Vec<Entry>,
    /// The greatest size along X among those.
    widest: f32,
    /// Those of kinematic bodies, which are few and may be very large.
    kinematic: Vec<Entry>,
}

struct Entry {
    bounds: Aabb,
    collider: Id,
}

impl PathIndex {
    pub fn build(&mut self, bodies: &Bodies, movers: &Movers) {
        self.dynamic.clear();
        self.kinematic.clear();
        for mover in &movers.list {
            let is_dynamic = bodies[mover.body].dynamic().is_some();
            bodies.members(mover.body, &mut |collider, node| {
                if node.attached.is_none() {
                    return;
                }
                if is_dynamic {
                    self.dynamic.push(Entry { bounds: movers.bounds(mover), collider });
                } else if let Some(at_end) = bodies.bounds(collider) {
                    self.kinematic.push(Entry { bounds: mover.path.bounds_passed(at_end, bodies.dt()), collider });
                }
            });
        }
        self.dynamic.sort_unstable_by(|a, b| a.bounds.min.x.total_cmp(&b.bounds.min.x));
        self.widest = self.dynamic.iter().map(|entry| entry.bounds.size().x).fold(0.0, f32::max);
    }

    /// Adds to `found` each collider that can reach `region`.
    pub fn find(&self, region: Aabb, found: &mut Vec<Id>) {
        let first = self.dynamic.partition_point(|entry| entry.bounds.min.x + self.widest < region.min.x);
        let end = self.dynamic.partition_point(|entry| entry.bounds.min.x <= region.max.x);
        for entries in [&self.dynamic[first.min(end)..end], &self.kinematic] {
            for entry in entries {
                if entry.bounds.intersects(region) {
                    found.push(entry.collider);
                }
            }
        }
    }
}
