//! Applies each [`Field`] to the bodies in its region.

use glam::Vec3;

use super::actors::damping;
use super::{Id, Node, Simulation};
use crate::{Field, FieldKind, px};

impl Simulation {
    pub(super) fn apply_fields(&mut self) {
        let (fields, mut inside) = (std::mem::take(&mut self.roles.fields), std::mem::take(&mut self.work.ids));
        for &id in &fields {
            let (Some(&field), Some(bounds)) = (self.nodes[id].parts.field.as_deref(), self.nodes.bounds(id)) else {
                continue;
            };
            self.scene.visit(bounds.grown(1e-3), px::Mask::solids(crate::Layers::ALL), |other| {
                if self.nodes.holder(other).dynamic().is_some() {
                    inside.push(other);
                }
            });
            let holder = |other: Id| self.nodes[other].owner.unwrap_or(other);
            inside.sort_unstable_by_key(|&other| (holder(other), other));
            inside.dedup();
            // Still water leaves sleepers be. Any other field may be all that would move them.
            let rouses = field.flow != Vec3::ZERO || (field.kind != FieldKind::Water && field.strength != 0.0);
            inside.retain(|&other| (rouses || self.nodes.holder(other).awake().is_some()) && self.senses(id, other));
            let mut rest = &inside[..];
            while let Some(&first) = rest.first() {
                let body = self.nodes[first].owner.unwrap_or(first);
                let members;
                (members, rest) =
                    rest.split_at(rest.partition_point(|&other| self.nodes[other].owner == Some(body)).max(1));
                let change = match field.kind {
                    FieldKind::Water => self.buoy(id, &field, body, members),
                    _ => self.blow(&self.nodes[id], &field, &self.nodes[body]),
                };
                if rouses {
                    self.wake(body);
                }
                self.accelerate(body, change);
            }
            inside.clear();
        }
        (self.roles.fields, self.work.ids) = (fields, inside);
    }

    fn blow(&self, region: &Node, field: &Field, node: &Node) -> (Vec3, Vec3) {
        let away = node.centre() - region.world.position;
        let direction = match field.kind {
            FieldKind::Radial => away.normalize_or_zero(),
            _ => region.world.rotation * field.direction.normalize_or_zero(),
        };
        let push =
            direction * field.strength * field.falloff.map_or(1.0, |reach| (1.0 - away.length() / reach).max(0.0));
        let (linear, angular) = self.drag(field, node, 1.0);
        (linear + if field.by_force { node.response(push, None, Vec3::ZERO).0 } else { push }, angular)
    }

    fn drag(&self, field: &Field, node: &Node, share: f32) -> (Vec3, Vec3) {
        let Some(body) = node.dynamic() else { return (Vec3::ZERO, Vec3::ZERO) };
        let linear = (field.flow - body.velocity) * damping(field.drag * share, self.dt);
        (linear, -body.angular_velocity * damping(field.angular_drag * share, self.dt))
    }

    fn buoy(&self, region: Id, field: &Field, body: Id, members: &[Id]) -> (Vec3, Vec3) {
        let up = (-self.gravity).normalize_or(Vec3::Y);
        let surface = self.top(region, up);
        let (node, mut whole, mut sunk, mut moment) = (&self.nodes[body], 0.0, 0.0, Vec3::ZERO);
        self.nodes.members(body, &mut |id, member| {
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
        let weight = self.gravity * properties.gravity_scale;
        let (lift, turn) = node.response(-weight * displaced, Some(node.world.position + moment / sunk), Vec3::ZERO);
        let (linear, angular) = self.drag(field, node, (sunk / whole).max(displaced / properties.total_mass).min(1.0));
        ((lift + weight) * yielding - weight + linear, turn * yielding + angular)
    }

    /// How far a node's collider reaches along `up`.
    fn top(&self, id: Id, up: Vec3) -> f32 {
        let node = &self.nodes[id];
        let local = node.world.rotation.inverse() * up;
        let shapes = node.built.iter().flat_map(|built| &built.shapes);
        up.dot(node.world.position) + shapes.map(|(piece, _)| piece.reach(local)).fold(f32::MIN, f32::max)
    }
}
