//! Steps one vehicle without stepping PhysX, for client-side prediction.

use glam::{Quat, Vec3};

use super::Vehicles;
use super::chassis::{Chassis, Velocities};
use super::ground::{GroundCache, can_drive_on};
use super::step::{Outcome, Stepper};
use crate::bodies::{Bodies, Id, damping};
use crate::{BodyProperties, Collider, Transform, Vehicle, px};

impl Vehicles {
    /// Steps copies of the `vehicle` and the `body` of node `id`, starting at `pose`, and returns the new pose.
    ///
    /// No body in the scene is changed. Returns `None` if the node is not a dynamic body.
    pub fn step_alone(
        &self,
        bodies: &Bodies,
        id: Id,
        vehicle: &mut Vehicle,
        body: &mut BodyProperties,
        pose: Transform,
    ) -> Option<Transform> {
        let dt = bodies.dt();
        let chassis = Chassis::at(bodies, id, pose, Velocities::new(body.velocity, body.angular_velocity))?;
        let Outcome { linear_acceleration, angular_acceleration, kick } = if vehicle.wheels.is_empty() {
            Outcome::default()
        } else {
            Stepper::default().step(bodies, vehicle, &chassis, &mut GroundCache::default(), dt)
        };

        let damped = |velocity: Vec3, drag: f32| velocity * (1.0 - damping(drag, dt) * dt);
        let kicked = body.velocity + kick.map_or(Vec3::ZERO, |kick| kick.velocity);
        let velocity = damped(kicked + (linear_acceleration + Vec3::from(chassis.acceleration)) * dt, body.drag);
        let mut velocity = velocity.clamp_length_max(body.max_speed.unwrap_or(f32::MAX));
        let angular_velocity = damped(body.angular_velocity + angular_acceleration * dt, body.angular_drag);

        let rotation = Quat::from_scaled_axis(angular_velocity * dt);
        let centre = Vec3::from(chassis.centre_of_mass);
        let position = centre + velocity * dt + rotation * (pose.position - centre);
        let mut pose = Transform { position, rotation: (rotation * pose.rotation).normalize(), ..pose }.clamped();
        depenetrate(bodies, id, &mut pose, &mut velocity);
        body.velocity = velocity;
        body.angular_velocity = angular_velocity;
        Some(pose)
    }
}

/// Moves the vehicle's body out of the colliders that it overlaps, and removes its velocity into them.
///
/// The body neither rotates nor bounces.
fn depenetrate(bodies: &Bodies, id: Id, pose: &mut Transform, velocity: &mut Vec3) {
    let mut nearby = Vec::new();
    bodies.members(id, &mut |_, member| {
        let Some(attached) = member.attached.as_ref().filter(|attached| !attached.collider.sensor) else { return };
        for (_, shape) in &attached.shapes {
            bodies.scene().visit(shape.solid(pose).bounds(), px::QueryMask::SOLIDS, |other| nearby.push(other));
            nearby.sort_unstable();
            nearby.dedup();
            let obstacles = nearby.drain(..).filter(|&other| is_obstacle(bodies, id, &attached.collider, other));
            for solid in obstacles.flat_map(|other| bodies.solids(other)) {
                if let Some((normal, depth)) = solid.penetration(&shape.solid(pose)) {
                    pose.position += normal * depth;
                    *velocity -= normal * velocity.dot(normal).min(0.0);
                }
            }
        }
    });
}

/// Whether the collider of node `other` stops `collider`, which belongs to the body `vehicle`.
fn is_obstacle(bodies: &Bodies, vehicle: Id, collider: &Collider, other: Id) -> bool {
    let Some(attached) = &bodies[other].attached else { return false };
    let collides = attached.collider.can_collide_with(collider) && !attached.collider.one_way;
    // In a real step the vehicle would push a much lighter body aside.
    let is_light = match (bodies.owning_body(other).dynamic(), bodies[vehicle].dynamic()) {
        (Some(other_body), Some(vehicle_body)) => other_body.total_mass < 0.5 * vehicle_body.total_mass,
        _ => false,
    };
    collides && !is_light && can_drive_on(bodies, vehicle, other)
}
