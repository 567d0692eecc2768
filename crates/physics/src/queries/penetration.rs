//! The colliders that an entity's collider overlaps.

use glam::Vec3;
use hecs::Entity;

use super::explain::reason_not_to_collide;
use super::measure::penetration;
use crate::{Filter, PhysicsSystem};

/// How deep a collider is inside another collider. See [`penetrations`](PhysicsSystem::penetrations).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ColliderPenetration {
    /// The other collider's entity.
    pub entity: Entity,
    /// The body that the other collider is part of. For a collider with no body, it equals `entity`.
    pub body: Entity,
    /// The depth of the overlap, in metres.
    pub depth: f32,
    /// The unit direction in which to move to get out of the other collider.
    pub normal: Vec3,
}

impl<T> PhysicsSystem<T> {
    /// The solid colliders that the entity's collider overlaps and would collide with, deepest first.
    ///
    /// It sees the world as of the last step or sync.
    #[doc(alias = "ComputePenetration")]
    pub fn penetrations(&self, entity: Entity) -> Vec<ColliderPenetration> {
        let bodies = self.bodies();
        let Some((id, _)) = self.placed(entity) else { return Vec::new() };
        let Some(bounds) = bodies.bounds(id) else { return Vec::new() };
        let mut others = self.view(&Filter::default()).live_colliders_in(bounds);
        others.sort_unstable();
        others.dedup();

        let mut found = Vec::new();
        for other in others {
            if reason_not_to_collide(bodies, id, other).is_none()
                && let Some(overlap) = penetration(bodies, id, other)
            {
                found.push(ColliderPenetration {
                    entity: bodies[other].entity,
                    body: bodies.owning_body(other).entity,
                    depth: overlap.depth,
                    normal: overlap.normal,
                });
            }
        }
        found.sort_by(|a, b| b.depth.total_cmp(&a.depth));
        found
    }
}
