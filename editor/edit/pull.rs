//! Dragging a body with the mouse while the simulation runs.

use glam::Vec3;
use hecs::{Entity, World};
use topple_physics::{BodyKind, PhysicsSystem, RigidBody, world_transform};

/// The held point closes this share of its distance to the pointer in a second.
const EAGERNESS: f32 = 10.0;
/// In m/s². Being held by impulses, and not placed, the body still stops at walls and obeys its joints.
const STRONGEST: f32 = 300.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Pull {
    body: Entity,
    /// The held point, in the body's axes.
    grip: Vec3,
    pub target: Vec3,
}

impl Pull {
    /// Takes hold of the body that `entity` is part of, if that is dynamic.
    pub fn new(world: &World, physics: &PhysicsSystem, entity: Entity, point: Vec3) -> Option<Self> {
        let body = physics.body_of(entity)?;
        let pose = world_transform(world, body)?;
        let grip = pose.rotation.normalize().inverse() * (point - pose.position);
        (world.get::<&RigidBody>(body).ok()?.kind == BodyKind::Dynamic).then_some(Self { body, grip, target: point })
    }

    /// Where the held point is now.
    pub fn point(&self, world: &World) -> Option<Vec3> {
        world_transform(world, self.body).map(|pose| pose.position + pose.rotation.normalize() * self.grip)
    }

    pub(super) fn apply(&self, world: &World, physics: &mut PhysicsSystem, dt: f32) -> Option<()> {
        let (point, center) = (self.point(world)?, physics.center_of_mass(self.body)?);
        let mut body = world.get::<&mut RigidBody>(self.body).ok()?;
        let velocity = body.velocity + body.angular_velocity.cross(point - center);
        // A corner gives way several times more easily than the centre, so a larger share would overshoot.
        let share = (15.0 * dt).min(0.25);
        let change = (((self.target - point) * EAGERNESS - velocity) * share).clamp_length_max(STRONGEST * dt);
        let impulse = change * body.total_mass();
        body.angular_velocity *= (-6.0 * dt).exp();
        body.apply_impulse_at(impulse, point);
        physics.mark_changed(self.body);
        Some(())
    }
}
