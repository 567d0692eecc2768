//! What wind and water do to a character with a mass.

use glam::{Quat, Vec3};

use super::gather::Controller;
use super::step::capsule;
use crate::bodies::Id;
use crate::{Character, Field, FieldKind, Transform, px};

/// The density of the water in which it floats at its `float_depth`.
const FRESH_WATER: f32 = 1000.0;
/// It swims once the water carries this share of its weight.
const AFLOAT: f32 = 0.8;
/// The rate at which a swimmer takes up the rise or the dive of its `walk`.
const STROKE: f32 = 6.0;

impl Controller<'_> {
    /// Applies the fields that it is in to its velocity, but for the acceleration along up, which it gives.
    pub(super) fn feel_fields(&self, id: Id, character: &mut Character, origin: Vec3, regions: &mut Vec<Id>) -> f32 {
        let (own, dt, up) = (capsule(character), self.bodies.dt(), self.frame.world(Vec3::Y));
        let shape = px::Geometry::capsule(own.radius, own.half);
        let solid =
            shape.at(&Transform::from_position(origin).with_rotation(Quat::from_rotation_arc(Vec3::Y, up).normalize()));
        self.bodies.scene().visit(solid.bounds(), px::Mask::of_shape(u32::MAX, true), |region| regions.push(region));
        regions.sort_unstable();
        regions.dedup();
        let (mut push, mut afloat, mut under) = (Vec3::ZERO, 0.0_f32, 0.0_f32);
        for region in regions.drain(..) {
            let node = &self.bodies[region];
            let (Some(field), Some(built)) = (node.parts.field.as_deref(), &node.built) else { continue };
            let meets = built.collider.layers.intersects(character.collides_with)
                && built.collider.collides_with.intersects(character.layers);
            if !meets || built.holder == id || !self.bodies.solids(region).any(|part| solid.overlaps(&part)) {
                continue;
            }
            let mut share = 1.0;
            if field.kind == FieldKind::Water {
                let height = (origin - node.world.position).dot(up);
                let surface = built.shapes.iter().map(|(piece, _)| piece.reach(node.world.rotation.inverse() * up));
                share =
                    (0.5 + (surface.fold(f32::MIN, f32::max) - height) / character.current_height()).clamp(0.0, 1.0);
                under = under.max(share);
                afloat = afloat.max(share / character.float_depth * field.density / FRESH_WATER);
            } else {
                let mass = character.mass.filter(|_| field.by_force).unwrap_or(1.0);
                push += self.frame.local(strength(field, &node.world, origin)) / mass;
            }
            let mut flow = self.frame.local(field.flow);
            if character.is_grounded() {
                flow.y = character.velocity.y;
                push.y += (self.frame.local(field.flow).y - flow.y) * field.drag * share;
            }
            character.velocity = flow.lerp(character.velocity, (-field.drag * share * dt).exp());
        }
        character.velocity += push.with_y(0.0) * dt;

        let weight = self.frame.local(self.bodies.gravity()).y * character.gravity_scale + push.y;
        let is_deep = afloat >= AFLOAT / character.float_depth.max(1.0);
        character.state.swimming = is_deep && (afloat > 1.0 || !character.is_grounded() || character.walk.y > 0.0);
        if character.state.swimming && character.walk.y != 0.0 {
            // A rise ends at the surface, and does not throw it out.
            let depth = (under - character.float_depth.min(0.9)).max(0.0) * character.current_height();
            let wanted = character.walk.y.min(if under < 1.0 { 0.25 * STROKE * depth } else { f32::MAX });
            character.velocity.y += (character.velocity.y - wanted) * (-STROKE * dt).exp_m1();
            afloat = if character.walk.y < 0.0 { 1.0 } else { (afloat * character.float_depth.max(1.0)).min(1.0) };
        }
        push.y - weight * afloat
    }
}

/// The push of a field that is at `region`, at a point.
fn strength(field: &Field, region: &Transform, point: Vec3) -> Vec3 {
    let away = point - region.position;
    let direction = if field.kind == FieldKind::Radial { away } else { region.rotation * field.direction };
    direction.normalize_or_zero()
        * field.strength
        * field.falloff.map_or(1.0, |reach| (1.0 - away.length() / reach).max(0.0))
}
