//! Finds the movers whose paths come near a region.

use glam::Vec3A;

use super::movers::Movers;
use crate::Aabb;
use crate::bodies::{Bodies, Id};

/// The movers, each with all that it can reach on PhysX's path.
#[derive(Default)]
pub(super) struct PathIndex {
    /// The dynamic ones, sorted by where their bounds begin along X.
    dynamic: Vec<DynamicEntry>,
    /// The greatest size along X among those.
    widest: f32,
    /// The colliders of those.
    colliders: Vec<Id>,
    /// By id: the index of a collider in `colliders`. It means nothing if another collider is there.
    indices: Vec<u32>,
    /// The colliders of the kinematic ones, which are few and may be very large.
    kinematic: Vec<(Id, Aabb)>,
}

struct DynamicEntry {
    min: Vec3A,
    max: Vec3A,
    /// Its index in [`Movers::list`].
    mover: usize,
}

impl PathIndex {
    pub fn build(&mut self, bodies: &Bodies, movers: &Movers) {
        self.dynamic.clear();
        self.colliders.clear();
        self.kinematic.clear();
        for (index, mover) in movers.list.iter().enumerate() {
            if mover.is_dynamic {
                let Aabb { min, max } = movers.bounds(mover);
                self.dynamic.push(DynamicEntry { min: min.into(), max: max.into(), mover: index });
            }
            bodies.members(mover.body, &mut |collider, _| {
                if mover.is_dynamic {
                    self.add_collider(collider);
                } else if let Some(at_end) = bodies.bounds(collider) {
                    self.kinematic.push((collider, mover.path.bounds_passed(at_end, bodies.dt())));
                }
            });
        }
        self.dynamic.sort_unstable_by(|a, b| a.min.x.total_cmp(&b.min.x));
        self.widest = self.dynamic.iter().map(|entry| entry.max.x - entry.min.x).fold(0.0, f32::max);
    }

    fn add_collider(&mut self, collider: Id) {
        self.indices.resize(self.indices.len().max(collider as usize + 1), 0);
        self.indices[collider as usize] = self.colliders.len() as u32;
        self.colliders.push(collider);
    }

    /// Whether a collider belongs to one of the dynamic movers.
    pub fn has_dynamic(&self, collider: Id) -> bool {
        self.indices.get(collider as usize).and_then(|&index| self.colliders.get(index as usize)) == Some(&collider)
    }

    /// Calls `visit` with the index of each dynamic mover that can reach `region`.
    pub fn for_each_dynamic(&self, region: Aabb, mut visit: impl FnMut(usize)) {
        let min = Vec3A::from(region.min);
        let max = Vec3A::from(region.max);
        let first = self.dynamic.partition_point(|entry| entry.min.x + self.widest < min.x);
        for entry in self.dynamic[first..].iter().take_while(|entry| entry.min.x <= max.x) {
            if (entry.min.cmple(max) & min.cmple(entry.max)).all() {
                visit(entry.mover);
            }
        }
    }

    /// Adds to `found` each collider of a kinematic mover that can reach `region`.
    pub fn find_kinematic(&self, region: Aabb, found: &mut Vec<Id>) {
        let near = self.kinematic.iter().filter(|(_, bounds)| bounds.intersects(region));
        found.extend(near.map(|&(collider, _)| collider));
    }
}
