//! A step of one vehicle with no step of PhysX's.

use glam::{Quat, Vec3};

use super::Vehicles;
use super::chassis::Chassis;
use super::ground::{Patches, bears};
use super::step::Scratch;
use crate::bodies::{Bodies, Id, damping};
use crate::{BodyProperties, Transform, Vehicle, px};

impl Vehicles {
    /// Steps a copy of the vehicle `id` and of its `body` from `pose`, among bodies that it does not disturb.
    pub fn step_alone(
        &self,
        bodies: &Bodies,
        id: Id,
        vehicle: &mut Vehicle,
        body: &mut BodyProperties,
        pose: Transform,
    ) -> Option<Transform> {
        let (chassis, dt) = (Chassis::at(bodies, id, pose, [body.velocity, body.angular_velocity])?, bodies.dt());
        let (linear, angular) = match vehicle.wheels.is_empty() {
            true => (Vec3::ZERO, Vec3::ZERO),
            false => Scratch::default().step(bodies, vehicle, &chassis, &mut Patches::default(), dt),
        };
        let slowed = |velocity: Vec3, drag: f32| velocity * (1.0 - damping(drag, dt) * dt);
        let velocity = slowed(body.velocity + (linear + Vec3::from(chassis.pull)) * dt, body.drag);
        let mut velocity = velocity.clamp_length_max(body.max_speed.unwrap_or(f32::MAX));
        let spin = slowed(body.angular_velocity + angular * dt, body.angular_drag);
        let (turn, centre) = (Quat::from_scaled_axis(spin * dt), Vec3::from(chassis.centre));
        let position = centre + velocity * dt + turn * (pose.position - centre);
        let mut pose = Transform { position, rotation: (turn * pose.rotation).normalize(), ..pose }.clamped();
        push_out(bodies, id, &mut pose, &mut velocity);
        (body.velocity, body.angular_velocity) = (velocity, spin);
        Some(pose)
    }
}

/// Moves the body out of what it has run into, and stops it going further in. It neither turns nor bounces.
fn push_out(bodies: &Bodies, id: Id, pose: &mut Transform, velocity: &mut Vec3) {
    let mut near = Vec::new();
    bodies.members(id, &mut |_, member| {
        let Some(built) = member.built.as_ref().filter(|built| !built.collider.sensor) else { return };
        for (_, shape) in &built.shapes {
            bodies.scene().visit(shape.solid(pose).bounds(), px::Mask::SOLIDS, |other| near.push(other));
            near.sort_unstable();
            near.dedup();
            let stops = |other: &Id| {
                let meets = bodies[*other]
                    .built
                    .as_ref()
                    .is_some_and(|other| other.collider.meets(&built.collider) && !other.collider.one_way);
                // It would shove a lighter body aside.
                let is_light = bodies
                    .holder(*other)
                    .dynamic()
                    .zip(bodies[id].dynamic())
                    .is_some_and(|(other, own)| other.total_mass < 0.5 * own.total_mass);
                meets && !is_light && bears(bodies, id, *other)
            };
            for solid in near.drain(..).filter(stops).flat_map(|other| bodies.solids(other)) {
                if let Some((way, depth)) = solid.penetration(&shape.solid(pose)) {
                    pose.position += way * depth;
                    *velocity -= way * velocity.dot(way).min(0.0);
                }
            }
        }
    });
}
