//! Applies each radial and directional [`Field`] to the bodies in its region.

use std::collections::BTreeSet;

use glam::Vec3;

use super::feature::Feature;
use crate::bodies::set_membership;
use crate::bodies::{Bodies, Id, Node, Viewpoint, damping};
use crate::{Aabb, Cause, Field, FieldKind, px};

#[derive(Default)]
pub(crate) struct Fields {
    /// The nodes that have a field and a collider.
    regions: BTreeSet<Id>,
    /// A reused buffer for the colliders in one region.
    colliders: Vec<Id>,
    /// A reused buffer for the pairs of a sensor and a vehicle that has a wheel in it.
    wheels: Vec<[Id; 2]>,
}

impl Feature for Fields {
    type State = ();

    fn node_changed(&mut self, bodies: &Bodies, id: Id) {
        let field = bodies.get(id).filter(|node| node.is_sensor()).and_then(|node| node.parts.field.as_ref());
        let is_region = field.is_some_and(|field| field.kind != FieldKind::Water);
        set_membership(&mut self.regions, id, is_region);
    }
}

impl Fields {
    /// Gives each dynamic body in a field that field's acceleration for the coming step.
    /// `add_wheels` lists the pairs of a sensor and a vehicle that has a wheel in it.
    pub fn apply(&mut self, bodies: &mut Bodies, add_wheels: impl FnOnce(&Bodies, &mut Vec<[Id; 2]>)) {
        if self.regions.is_empty() {
            return;
        }
        self.wheels.clear();
        add_wheels(bodies, &mut self.wheels);
        let colliders = &mut self.colliders;
        for &region in &self.regions {
            let Some(&field) = bodies[region].parts.field.as_deref() else { continue };
            // A field that pushes wakes bodies, since it may be all that would move them.
            let wakes = field.flow != Vec3::ZERO || field.strength != 0.0;
            find_colliders(bodies, region, wakes, &self.wheels, colliders);
            if field.cover && !colliders.is_empty() {
                let viewpoint = Viewpoint::new(bodies, bodies[region].world.position);
                colliders.retain(|&collider| viewpoint.field_reaches(bodies, region, collider));
            }

            let mut remaining = &colliders[..];
            while let Some(&first) = remaining.first() {
                let body = bodies[first].owner.unwrap_or(first);
                let count = remaining.partition_point(|&collider| bodies[collider].owner == Some(body)).max(1);
                let acceleration = force_field_acceleration(bodies, region, &field, &bodies[body], &remaining[..count]);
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
fn find_colliders(bodies: &Bodies, region: Id, include_sleeping: bool, wheels: &[[Id; 2]], colliders: &mut Vec<Id>) {
    colliders.clear();
    let Some(attached) = &bodies[region].attached else { return };
    // A kinematic region has moved already, and the dynamic bodies have not.
    let pose = bodies.pose_before_step(attached.owning_body);
    let solids = || attached.shapes.iter().map(|(_, shape)| shape.solid(&pose));
    let Some(bounds) = solids().map(|solid| solid.bounds()).reduce(Aabb::union) else { return };
    let is_inside = |id: Id| solids().any(|solid| bodies.solids(id).any(|shape| shape.overlaps(&solid)));
    bodies.scene().visit(bounds.grown(1e-3), px::QueryMask::SOLIDS, |id| {
        if bodies.owning_body(id).dynamic().is_some() {
            colliders.push(id);
        }
    });
    let may_move = |id: Id| include_sleeping || bodies.owning_body(id).awake().is_some();
    colliders.sort_unstable();
    colliders.dedup();
    colliders.retain(|&id| may_move(id) && bodies.may_sense(region, id) && is_inside(id));
    colliders.extend(wheels.iter().filter(|&&[sensor, id]| sensor == region && may_move(id)).map(|&[_, id]| id));
    colliders.sort_unstable_by_key(|&id| (bodies[id].owner.unwrap_or(id), id));
    colliders.dedup();
}

/// The linear and angular acceleration that a radial or directional field gives the body `node`, through those of its
/// `colliders` that the field reaches.
fn force_field_acceleration(bodies: &Bodies, region: Id, field: &Field, node: &Node, colliders: &[Id]) -> (Vec3, Vec3) {
    let pose = bodies.pose_before_step(region);
    let origin = pose.position;
    let fade_at = |point: Vec3| field.falloff.map_or(1.0, |falloff| (1.0 - point.distance(origin) / falloff).max(0.0));
    let mut point = node.centre();
    let mut fade = fade_at(point);
    if field.kind == FieldKind::Radial && field.falloff.is_some() {
        let nearest_points = colliders.iter().filter_map(|&collider| bodies.nearest_point(collider, origin));
        let nearest = nearest_points.min_by(|a, b| a.distance(origin).total_cmp(&b.distance(origin)));
        if let Some(nearest) = nearest.filter(|&nearest| fade_at(nearest) > fade) {
            // The push moves towards the nearest point by as much as the field is stronger there than at the centre.
            point = nearest.lerp(point, fade / fade_at(nearest));
            fade = fade_at(nearest);
        }
    }
    let direction = match field.kind {
        FieldKind::Radial => (point - origin).try_normalize().unwrap_or((node.centre() - origin).normalize_or_zero()),
        _ => pose.rotation * field.direction.normalize_or_zero(),
    };
    let push = direction * field.strength * fade;
    let mass = node.dynamic().map_or(0.0, |body| body.total_mass);
    let (of_force, angular) = node.response(if field.by_force { push } else { push * mass }, Some(point), Vec3::ZERO);
    let (linear_drag, angular_drag) = drag(bodies, region, field, node);
    (linear_drag + if field.by_force { of_force } else { push }, angular_drag + angular)
}

/// The linear and angular acceleration that the drag of the field on `region` gives the body `node`.
fn drag(bodies: &Bodies, region: Id, field: &Field, node: &Node) -> (Vec3, Vec3) {
    let Some(body) = node.dynamic() else { return (Vec3::ZERO, Vec3::ZERO) };
    let (carried_velocity, carried_spin) = bodies.carried_velocity(region, node.centre());
    let linear = (field.flow + carried_velocity - body.velocity) * damping(field.drag, bodies.dt());
    let spin = body.angular_velocity - carried_spin;
    (linear, -spin * damping(field.angular_drag, bodies.dt()))
}
