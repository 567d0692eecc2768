//! What wind, water and other fields do to a character with a mass.

use glam::{Quat, Vec3};

use super::controller::Controller;
use super::convex::Capsule;
use super::riding::layers_collide;
use crate::bodies::{AttachedShapes, Bodies, Id, Viewpoint};
use crate::{Character, Displacement, Field, FieldKind, Transform, px};

/// The density of the water in which a character floats at its `float_depth`, in kg/m³.
const FRESH_WATER_DENSITY: f32 = 1000.0;
/// A character can swim once the water carries this fraction of its weight.
const MIN_SWIMMING_BUOYANCY: f32 = 0.8;
/// The rate, per second, at which a swimmer's vertical speed approaches that of its `walk`.
const SWIM_RESPONSE: f32 = 6.0;

/// The combined effect of the fields that a character is in.
#[derive(Default)]
struct FieldEffect {
    acceleration: Vec3,
    /// The fraction of the character's weight that water carries.
    buoyancy: f32,
    /// The fraction of the character's height that is under water.
    submerged: f32,
}

impl Controller<'_> {
    /// Applies the fields that the character is in to its velocity, and decides whether it swims. Returns their
    /// acceleration along up, which the caller integrates along with gravity. `sensors` is an empty buffer.
    pub(super) fn apply_fields(&self, id: Id, character: &mut Character, origin: Vec3, sensors: &mut Vec<Id>) -> f32 {
        let effect = self.sum_fields(id, character, origin, sensors);
        character.velocity += effect.acceleration.with_y(0.0) * self.bodies.dt();
        let gravity = self.frame.to_local(self.bodies.gravity()).y * character.gravity_scale + effect.acceleration.y;
        let buoyancy = self.swim(character, &effect);
        effect.acceleration.y - gravity * buoyancy
    }

    /// Adds up the fields that overlap the character. Their drag goes into its velocity at once.
    fn sum_fields(&self, id: Id, character: &mut Character, origin: Vec3, sensors: &mut Vec<Id>) -> FieldEffect {
        let capsule = Capsule::of(character);
        let up = self.frame.to_world(Vec3::Y);
        let geometry = px::Geometry::capsule(capsule.radius, capsule.half_length);
        let pose = Transform::from_position(origin).with_rotation(Quat::from_rotation_arc(Vec3::Y, up).normalize());
        let shape = geometry.at(&pose);
        self.bodies.scene().visit(shape.bounds(), px::QueryMask::SENSORS, |sensor| sensors.push(sensor));
        sensors.sort_unstable();
        sensors.dedup();

        let feet = origin - up * capsule.half_length;
        let is_in_hull = sensors.iter().any(|&sensor| keeps_dry(self.bodies, sensor, feet));
        let mut effect = FieldEffect::default();
        for sensor in sensors.drain(..) {
            let node = &self.bodies[sensor];
            let Some(field) = node.parts.field.as_deref() else { continue };
            let Some(attached) = &node.attached else { continue };
            let acts = layers_collide(character, &attached.collider)
                && attached.owning_body != id
                && self.bodies.ignoring(id, sensor).is_none()
                && self.bodies.solids(sensor).any(|region| shape.overlaps(&region));
            let is_hidden = || !Viewpoint::new(self.bodies, node.world.position).field_reaches(self.bodies, sensor, id);
            let is_water = field.kind == FieldKind::Water;
            if !acts || (is_water && is_in_hull) || (!is_water && field.cover && is_hidden()) {
                continue;
            }
            // The fraction of the character that the field's drag acts on.
            let mut exposure = 1.0;
            if field.kind == FieldKind::Water {
                let local = node.world.rotation.inverse() * (origin - node.world.position);
                let wave_height = node.parts.waves.as_ref().map_or(0.0, |waves| waves.height_at(local.x, local.z));
                exposure = submerged_fraction(character, origin - up * wave_height, up, attached, &node.world);
                let buoyancy = exposure / character.float_depth * field.density / FRESH_WATER_DENSITY;
                effect.submerged = effect.submerged.max(exposure);
                effect.buoyancy = effect.buoyancy.max(buoyancy);
            } else {
                let mass = if field.by_force { character.mass.unwrap_or(1.0) } else { 1.0 };
                effect.acceleration += self.frame.to_local(strength_at(field, &node.world, origin)) / mass;
            }

            let (carried_velocity, _) = self.bodies.carried_velocity(sensor, origin);
            let mut flow = self.frame.to_local(field.flow + carried_velocity);
            if character.is_grounded() {
                flow -= self.ground_velocity(character).unwrap_or_default();
                // Vertical drag acts as an acceleration here, so that it lifts the character only if it beats gravity.
                effect.acceleration.y += (flow.y - character.velocity.y) * field.drag * exposure;
                flow.y = character.velocity.y;
            }
            character.velocity = flow.lerp(character.velocity, (-field.drag * exposure * self.bodies.dt()).exp());
        }
        effect
    }

    /// Decides whether the character swims, and has it dive or rise by its `walk`. Returns the fraction of its weight
    /// that is then carried.
    fn swim(&self, character: &mut Character, effect: &FieldEffect) -> f32 {
        // One that sinks never reaches a buoyancy of 1, so its buoyancy is judged against the most that it can have.
        let sinking_factor = character.float_depth.max(1.0);
        // A swimmer that bobs up is still swimming, until it is out of the water or stands.
        let still_floats = character.state.swimming && effect.submerged > 0.0 && !character.is_grounded();
        let is_deep = still_floats || effect.buoyancy >= MIN_SWIMMING_BUOYANCY / sinking_factor;
        let is_off_bottom = effect.buoyancy > 1.0 || !character.is_grounded() || character.walk.y > 0.0;
        character.state.swimming = is_deep && is_off_bottom;
        if !character.state.swimming || character.walk.y == 0.0 {
            return effect.buoyancy;
        }
        // A rise slows as it nears the surface, so that it does not throw the character out.
        let depth = (effect.submerged - character.float_depth.min(0.9)).max(0.0) * character.current_height();
        let max_rise_speed = if effect.submerged < 1.0 { 0.25 * SWIM_RESPONSE * depth } else { f32::MAX };
        let target_speed = character.walk.y.min(max_rise_speed);
        character.velocity.y += (character.velocity.y - target_speed) * (-SWIM_RESPONSE * self.bodies.dt()).exp_m1();
        if character.walk.y < 0.0 { 1.0 } else { (effect.buoyancy * sinking_factor).min(1.0) }
    }
}

/// Whether `point` is inside a collider that only displaces water, such as the hull of an open boat.
fn keeps_dry(bodies: &Bodies, collider: Id, point: Vec3) -> bool {
    bodies[collider].attached.as_ref().is_some_and(|attached| attached.collider.displacement == Displacement::Only)
        && bodies.solids(collider).any(|solid| solid.nearest(point).is_some_and(|nearest| nearest.distance == 0.0))
}

/// The fraction of the character's height that is below the top of `water`. All arguments are in world space.
fn submerged_fraction(
    character: &Character,
    centre: Vec3,
    up: Vec3,
    water: &AttachedShapes,
    water_pose: &Transform,
) -> f32 {
    let centre_height = (centre - water_pose.position).dot(up);
    let tops = water.sub_shapes().map(|sub_shape| sub_shape.reach(water_pose.rotation.inverse() * up));
    let surface_height = tops.fold(f32::MIN, f32::max);
    (0.5 + (surface_height - centre_height) / character.current_height()).clamp(0.0, 1.0)
}

/// The acceleration or force, in world space, that a field at `pose` gives at `point`.
fn strength_at(field: &Field, pose: &Transform, point: Vec3) -> Vec3 {
    let offset = point - pose.position;
    let direction = if field.kind == FieldKind::Radial { offset } else { pose.rotation * field.direction };
    let falloff = field.falloff.map_or(1.0, |range| (1.0 - offset.length() / range).max(0.0));
    direction.normalize_or_zero() * field.strength * falloff
}
