//! The result of a cast or of a search for the nearest point.

use glam::Vec3;
use hecs::Entity;

use crate::bodies::{Bodies, Id};
use crate::history::ColliderSnapshot;
use crate::px;

/// Where a query met a collider.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias = "RaycastHit", alias = "RayIntersection")]
pub struct Hit {
    /// The collider's entity.
    pub entity: Entity,
    /// The body that the collider is part of. For a collider with no body, it equals `entity`.
    pub body: Entity,
    /// The distance from the start of the query, in metres. It is 0 for a query that starts inside the collider.
    pub distance: f32,
    /// The point of the hit, in world space.
    pub point: Vec3,
    /// The unit normal, pointing out of the collider.
    ///
    /// For a cast that starts inside, it is the reverse of the cast's direction. For a point inside, it is zero.
    pub normal: Vec3,
    /// The collider's friction and restitution.
    pub material: Material,
    /// The index into [`Mesh::triangles`](crate::Mesh::triangles), if the collider is a triangle mesh or a heightfield.
    #[doc(alias = "triangleIndex", alias = "face_index")]
    pub triangle: Option<u32>,
}

/// The friction and restitution of a collider's surface.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Material {
    /// The coefficient of friction while sliding.
    pub friction: f32,
    /// The coefficient of friction at rest.
    pub static_friction: f32,
    /// The coefficient of restitution, from 0 to 1.
    pub restitution: f32,
}

impl Hit {
    /// A hit on a collider of the live scene. `None` if the node has no shapes.
    pub(super) fn on_live(bodies: &Bodies, id: Id, shape_hit: px::SurfaceHit) -> Option<Self> {
        let node = &bodies[id];
        let shapes = node.attached.as_ref()?;
        Some(Self::new(node.entity, bodies[shapes.owning_body].entity, shapes.material, shape_hit))
    }

    /// A hit on a collider as it was at an earlier step.
    pub(super) fn on_past(collider: &ColliderSnapshot, shape_hit: px::SurfaceHit) -> Self {
        Self::new(collider.entity, collider.body, collider.material, shape_hit)
    }

    fn new(entity: Entity, body: Entity, material: [f32; 3], shape_hit: px::SurfaceHit) -> Self {
        let [friction, static_friction, restitution] = material;
        let material = Material { friction, static_friction, restitution };
        let px::SurfaceHit { distance, point, normal, triangle } = shape_hit;
        Self { entity, body, distance, point, normal, material, triangle }
    }
}

/// The hit with the least distance. Of equally near hits, it is the first.
pub(super) fn closest(shape_hits: impl Iterator<Item = px::SurfaceHit>) -> Option<px::SurfaceHit> {
    shape_hits.min_by(|a, b| a.distance.total_cmp(&b.distance))
}
