//! What a body touches.

use glam::Vec3;
use hecs::Entity;

use crate::bodies::{Bodies, Id};
use crate::dynamics::{ColliderSweep, Path};
use crate::tuning::impacts::REPORTED_GAP;
use crate::{PhysicsSystem, px};

/// A contact between one of an entity's colliders and another collider. See [`PhysicsSystem::contacts_of`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Touch {
    /// The entity's own collider.
    pub collider: Entity,
    /// The collider that it touches.
    pub other: Entity,
    /// The body that `other` is part of, or `other` itself.
    pub body: Entity,
    /// The corners of the patch in which the two touch. There is at least one.
    pub points: Vec<TouchPoint>,
    /// The last step's total impulse along the normal, in newton seconds.
    /// It is measured only if one side has its events on, and is `None` otherwise.
    pub impulse: Option<f32>,
    /// How fast the surfaces slide over each other at the middle of the patch, in m/s. It is zero for a rolling ball.
    pub sliding_speed: f32,
}

/// One point of a [`Touch`], in world space.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TouchPoint {
    /// Halfway between the two surfaces.
    pub position: Vec3,
    /// The unit normal, which points out of the other collider. On a floor it points up.
    pub normal: Vec3,
    /// The gap between the surfaces, in metres. It is negative for an overlap.
    pub separation: f32,
}

impl<T> PhysicsSystem<T> {
    /// All that a body or a collider touches, as of the last step or sync. It needs no setting, and works during sleep.
    ///
    /// One side of each contact is a dynamic body. Two colliders touch if they are within 2 mm. The points are worked out
    /// by this call, at a few microseconds for each contact.
    #[doc(alias = "get_colliding_bodies", alias = "contact_pairs_with", alias = "GetContacts")]
    pub fn contacts_of(&self, entity: Entity) -> Vec<Touch> {
        let bodies = self.bodies();
        let Some((id, node)) = self.placed(entity) else { return Vec::new() };
        let colliders = if node.owner == Some(id) { bodies.member_ids(id) } else { vec![id] };
        let mut pairs = Vec::new();
        for own in colliders.into_iter().filter(|&own| !bodies[own].is_sensor()) {
            let Some(bounds) = bodies.bounds(own) else { continue };
            // The graph has only what was near as the step began, so the scene is asked what is near now.
            bodies.scene().visit(bounds.grown(REPORTED_GAP), px::QueryMask::SOLIDS, |other| pairs.push([own, other]));
        }
        pairs.sort_unstable();
        pairs.dedup();
        let impulse_of = |pair: [Id; 2]| self.simulation().features().contacts.impulse(bodies, pair);
        pairs.into_iter().filter_map(|pair| touch(bodies, pair, impulse_of(pair))).collect()
    }
}

fn touch(bodies: &Bodies, [own, other]: [Id; 2], impulse: Option<f32>) -> Option<Touch> {
    let is_dynamic = |collider: Id| bodies.owning_body(collider).dynamic().is_some();
    if !(is_dynamic(own) || is_dynamic(other)) || !bodies.may_collide(own, other) {
        return None;
    }
    // The first collider of a sweep must be convex, as all on a dynamic body are.
    let (ordered, outward) = if is_dynamic(own) { ([own, other], -1.0) } else { ([other, own], 1.0) };
    let paths = ordered.map(|collider| Path::at_rest(bodies, bodies.body_of(collider)));
    let mut found = Vec::new();
    let sweep = ColliderSweep::new(bodies, ordered, paths, 0.0, 0.0);
    sweep.for_each_touch(REPORTED_GAP, &mut Vec::new(), |point| found.push(point));
    if found.iter().any(|point| !point.is_on_mesh_edge) {
        found.retain(|point| !point.is_on_mesh_edge);
    }
    let points: Vec<TouchPoint> = found
        .iter()
        .map(|point| TouchPoint { position: point.point, normal: point.normal * outward, separation: point.separation })
        .collect();

    let normal = points.first()?.normal;
    let middle = points.iter().map(|point| point.position).sum::<Vec3>() / points.len() as f32;
    let surface_velocity = |collider: Id| {
        let conveyor = bodies[collider].attached.as_ref().map_or(Vec3::ZERO, |own| own.collider.surface_velocity);
        bodies.owning_body(collider).velocity_at(middle, bodies.steps(), bodies.dt()) + conveyor
    };
    Some(Touch {
        collider: bodies[own].entity,
        other: bodies[other].entity,
        body: bodies.owning_body(other).entity,
        points,
        impulse,
        sliding_speed: (surface_velocity(own) - surface_velocity(other)).reject_from_normalized(normal).length(),
    })
}
