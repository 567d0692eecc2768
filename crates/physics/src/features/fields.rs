//! Applies each [`Field`] to the bodies in its region.

use std::collections::BTreeSet;

use glam::Vec3;

use super::feature::{Feature, enlist};
use crate::bodies::{Bodies, Id, Node, damping};
use crate::{Cause, Field, FieldKind, px};

#[derive(Default)]
pub(crate) struct Fields {
    regions: BTreeSet<Id>,
    inside: Vec<Id>,
}

impl Feature for Fields {
    type State = ();

    fn relist(&mut self, bodies: &Bodies, id: Id) {
        enlist(
            &mut self.regions,
            id,
            bodies.get(id).is_some_and(|node| node.is_sensor() && node.parts.field.is_some()),
        );
    }
}

impl Fields {
    pub fn apply(&mut self, bodies: &mut Bodies) {
        let inside = &mut self.inside;
        for &id in &self.regions {
            let (Some(&field), Some(bounds)) = (bodies[id].parts.field.as_deref(), bodies.bounds(id)) else {
                continue;
            };
            bodies.scene().visit(bounds.grown(1e-3), px::Mask::SOLIDS, |other| {
                if bodies.holder(other).dynamic().is_some() {
                    inside.push(other);
                }
            });
            let holder = |other: Id| bodies[other].owner.unwrap_or(other);
            inside.sort_unstable_by_key(|&other| (holder(other), other));
            inside.dedup();
            // Still water leaves sleepers be. Any other field may be all that would move them.
            let rouses = field.flow != Vec3::ZERO || (field.kind != FieldKind::Water && field.strength != 0.0);
            inside.retain(|&other| (rouses || bodies.holder(other).awake().is_some()) && bodies.senses(id, other));
            let mut rest = &inside[..];
            while let Some(&first) = rest.first() {
                let body = bodies[first].owner.unwrap_or(first);
                let members;
                (members, rest) =
                    rest.split_at(rest.partition_point(|&other| bodies[other].owner == Some(body)).max(1));
                let change = match field.kind {
                    FieldKind::Water => buoy(bodies, id, &field, body, members),
                    _ => blow(bodies, &bodies[id], &field, &bodies[body]),
                };
                if rouses {
                    bodies.wake(body);
                }
                bodies.credit_acceleration(body, Cause::Field, Some(id), change);
                bodies.accelerate(body, change);
            }
            inside.clear();
        }
    }
}

fn blow(bodies: &Bodies, region: &Node, field: &Field, node: &Node) -> (Vec3, Vec3) {
    let away = node.centre() - region.world.position;
    let direction = match field.kind {
        FieldKind::Radial => away.normalize_or_zero(),
        _ => region.world.rotation * field.direction.normalize_or_zero(),
    };
    let push = direction * field.strength * field.falloff.map_or(1.0, |reach| (1.0 - away.length() / reach).max(0.0));
    let (linear, angular) = drag(bodies, field, node, 1.0);
    (linear + if field.by_force { node.response(push, None, Vec3::ZERO).0 } else { push }, angular)
}

fn drag(bodies: &Bodies, field: &Field, node: &Node, share: f32) -> (Vec3, Vec3) {
    let Some(body) = node.dynamic() else { return (Vec3::ZERO, Vec3::ZERO) };
    let linear = (field.flow - body.velocity) * damping(field.drag * share, bodies.dt());
    (linear, -body.angular_velocity * damping(field.angular_drag * share, bodies.dt()))
}

fn buoy(bodies: &Bodies, region: Id, field: &Field, body: Id, members: &[Id]) -> (Vec3, Vec3) {
    let up = (-bodies.gravity()).normalize_or(Vec3::Y);
    let surface = top(bodies, region, up);
    let (node, mut whole, mut sunk, mut moment) = (&bodies[body], 0.0, 0.0, Vec3::ZERO);
    bodies.members(body, &mut |id, member| {
        let Some(built) = member.built.as_ref().filter(|built| !built.collider.sensor) else { return };
        let frame = member.world;
        for (piece, _) in &built.shapes {
            whole += piece.volume;
            if members.binary_search(&id).is_ok() {
                let (share, centre) = piece.below(frame.rotation.inverse() * up, surface - up.dot(frame.position));
                sunk += share * piece.volume;
                moment += (frame.position - node.world.position + frame.rotation * centre) * share * piece.volume;
            }
        }
    });
    let Some(properties) = node.dynamic().filter(|_| sunk > 0.0) else { return (Vec3::ZERO, Vec3::ZERO) };
    let displaced = field.density * sunk;
    // The water that a body must shove aside adds to its inertia. It leaves the floating level as it is, and
    // keeps a body far lighter than water from being shot out of it.
    let yielding = 1.0 / (1.0 + 0.5 * (displaced / properties.total_mass - 1.0).max(0.0));
    let weight = bodies.gravity() * properties.gravity_scale;
    let (lift, turn) = node.response(-weight * displaced, Some(node.world.position + moment / sunk), Vec3::ZERO);
    let (linear, angular) = drag(bodies, field, node, (sunk / whole).max(displaced / properties.total_mass).min(1.0));
    ((lift + weight) * yielding - weight + linear, turn * yielding + angular)
}

/// How far a node's collider reaches along `up`.
fn top(bodies: &Bodies, id: Id, up: Vec3) -> f32 {
    let node = &bodies[id];
    let local = node.world.rotation.inverse() * up;
    let shapes = node.built.iter().flat_map(|built| &built.shapes);
    up.dot(node.world.position) + shapes.map(|(piece, _)| piece.reach(local)).fold(f32::MIN, f32::max)
}
