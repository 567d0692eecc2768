//! Applies each [`Field`] to the bodies in its region.

use std::collections::BTreeSet;

use glam::Vec3;

use super::feature::Feature;
use crate::bodies::set_membership;
use crate::bodies::{Bodies, Id, Node, damping};
use crate::{Cause, Field, FieldKind, px};

#[derive(Default)]
pub(crate) struct Fields {
    /// The nodes that have a field and a collider.
    regions: BTreeSet<Id>,
    /// A reused buffer for the colliders in one region.
    colliders: Vec<Id>,
}

impl Feature for Fields {
    type State = ();

    fn node_changed(&mut self, bodies: &Bodies, id: Id) {
        let is_region = bodies.get(id).is_some_and(|node| node.is_sensor() && node.parts.field.is_some());
        set_membership(&mut self.regions, id, is_region);
    }
}

impl Fields {
    /// Gives each dynamic body in a field that field's acceleration for the coming step.
    pub fn apply(&mut self, bodies: &mut Bodies) {
        let colliders = &mut self.colliders;
        for &region in &self.regions {
            let Some(&field) = bodies[region].parts.field.as_deref() else { continue };
            // Still water lets bodies sleep. Any other field wakes them, since it may be all that would move them.
            let wakes = field.flow != Vec3::ZERO || (field.kind != FieldKind::Water && field.strength != 0.0);
            find_colliders(bodies, region, wakes, colliders);

            let mut remaining = &colliders[..];
            while let Some(&first) = remaining.first() {
                let body = bodies[first].owner.unwrap_or(first);
                let count = remaining.partition_point(|&collider| bodies[collider].owner == Some(body)).max(1);
                let acceleration = match field.kind {
                    FieldKind::Water => water_acceleration(bodies, region, &field, body, &remaining[..count]),
                    _ => force_field_acceleration(bodies, &bodies[region], &field, &bodies[body]),
                };
                if wakes {
                    bodies.wake(body);
                }
                bodies.accelerate(body, Cause::Field, Some(region), acceleration);
                remaining = &remaining[count..];
            }
        }
    }
}

/// Fills `colliders` with those of dynamic bodies that overlap `region`, sorted by their body and then by their id.
fn find_colliders(bodies: &Bodies, region: Id, include_sleeping: bool, colliders: &mut Vec<Id>) {
    colliders.clear();
    let Some(bounds) = bodies.bounds(region) else { return };
    bodies.scene().visit(bounds.grown(1e-3), px::QueryMask::SOLIDS, |id| {
        if bodies.owning_body(id).dynamic().is_some() {
            colliders.push(id);
        }
    });
    colliders.sort_unstable_by_key(|&id| (bodies[id].owner.unwrap_or(id), id));
    colliders.dedup();
    colliders.retain(|&id| (include_sleeping || bodies.owning_body(id).awake().is_some()) && bodies.senses(region, id));
}

/// The linear and angular acceleration that a radial or directional field gives the body `node`.
fn force_field_acceleration(bodies: &Bodies, region: &Node, field: &Field, node: &Node) -> (Vec3, Vec3) {
    let from_origin = node.centre() - region.world.position;
    let direction = match field.kind {
        FieldKind::Radial => from_origin.normalize_or_zero(),
        _ => region.world.rotation * field.direction.normalize_or_zero(),
    };
    let fade = field.falloff.map_or(1.0, |falloff| (1.0 - from_origin.length() / falloff).max(0.0));
    let push = direction * field.strength * fade;
    let acceleration = if field.by_force { node.response(push, None, Vec3::ZERO).0 } else { push };
    let (linear_drag, angular_drag) = drag(bodies, field, node, 1.0);
    (linear_drag + acceleration, angular_drag)
}

/// The linear and angular acceleration that `fraction` of a field's drag gives the body `node`.
fn drag(bodies: &Bodies, field: &Field, node: &Node, fraction: f32) -> (Vec3, Vec3) {
    let Some(body) = node.dynamic() else { return (Vec3::ZERO, Vec3::ZERO) };
    let linear = (field.flow - body.velocity) * damping(field.drag * fraction, bodies.dt());
    let angular = -body.angular_velocity * damping(field.angular_drag * fraction, bodies.dt());
    (linear, angular)
}

/// The linear and angular acceleration that buoyancy and drag give `body`.
///
/// `wet_colliders` are those of its colliders that overlap the water, sorted.
fn water_acceleration(bodies: &Bodies, region: Id, field: &Field, body: Id, wet_colliders: &[Id]) -> (Vec3, Vec3) {
    let up = (-bodies.gravity()).normalize_or(Vec3::Y);
    let surface = surface_height(bodies, region, up);
    let node = &bodies[body];
    let mut total_volume = 0.0;
    let mut submerged_volume = 0.0;
    // The first moment of the submerged volume, about the body's origin.
    let mut moment = Vec3::ZERO;
    bodies.members(body, &mut |id, member| {
        let Some(attached) = member.attached.as_ref().filter(|attached| !attached.collider.sensor) else { return };
        let pose = member.world;
        for (sub_shape, _) in &attached.shapes {
            total_volume += sub_shape.volume;
            if wet_colliders.binary_search(&id).is_ok() {
                let submerged = sub_shape.submerged(pose.rotation.inverse() * up, surface - up.dot(pose.position));
                let arm = pose.position - node.world.position + pose.rotation * submerged.centre;
                submerged_volume += submerged.fraction * sub_shape.volume;
                moment += arm * submerged.fraction * sub_shape.volume;
            }
        }
    });
    let Some(properties) = node.dynamic().filter(|_| submerged_volume > 0.0) else { return (Vec3::ZERO, Vec3::ZERO) };

    let displaced_mass = field.density * submerged_volume;
    let mass_ratio = displaced_mass / properties.total_mass;
    let gravity = bodies.gravity() * properties.gravity_scale;
    let centre_of_buoyancy = node.world.position + moment / submerged_volume;
    let (lift, angular) = node.response(-gravity * displaced_mass, Some(centre_of_buoyancy), Vec3::ZERO);
    // Added mass: the water that a body must push aside adds to its inertia. This does not change the level at which
    // the body floats, but it keeps a body that is far lighter than water from shooting out.
    let added_mass_scale = 1.0 / (1.0 + 0.5 * (mass_ratio - 1.0).max(0.0));
    let drag_fraction = (submerged_volume / total_volume).max(mass_ratio).min(1.0);
    let (linear_drag, angular_drag) = drag(bodies, field, node, drag_fraction);
    ((lift + gravity) * added_mass_scale - gravity + linear_drag, angular * added_mass_scale + angular_drag)
}

/// The height of the highest point of the region's collider, along `up`.
fn surface_height(bodies: &Bodies, region: Id, up: Vec3) -> f32 {
    let node = &bodies[region];
    let local_up = node.world.rotation.inverse() * up;
    let shapes = node.attached.iter().flat_map(|attached| &attached.shapes);
    up.dot(node.world.position) + shapes.map(|(sub_shape, _)| sub_shape.reach(local_up)).fold(f32::MIN, f32::max)
}
