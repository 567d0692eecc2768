//! Dragging a body with the mouse while the simulation runs.

use glam::Vec3;
use hecs::{Entity, World};
use topple_physics::{BodyKind, PhysicsSystem, RigidBody, world_transform};

/// The speed that the grabbed point aims for, in m/s for each metre between it and the pointer.
const FOLLOW_RATE: f32 = 10.0;
/// The greatest acceleration, in m/s². The body is moved by impulses, so walls and joints still stop it.
const MAX_ACCELERATION: f32 = 300.0;

/// A dynamic body that is being pulled towards the pointer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BodyDrag {
    body: Entity,
    /// The grabbed point, relative to the body and in its axes.
    local_point: Vec3,
    /// Where the grabbed point is pulled to, in world space.
    pub target: Vec3,
}

impl BodyDrag {
    /// Grabs the body that `entity` belongs to at `point`. `None` unless that body is dynamic.
    pub fn new(world: &World, physics: &PhysicsSystem, entity: Entity, point: Vec3) -> Option<Self> {
        let body = physics.body_of(entity)?;
        let pose = world_transform(world, body)?;
        let local_point = pose.rotation.normalize().inverse() * (point - pose.position);
        let is_dynamic = world.get::<&RigidBody>(body).ok()?.kind == BodyKind::Dynamic;
        is_dynamic.then_some(Self { body, local_point, target: point })
    }

    /// The grabbed point in world space.
    pub fn point(&self, world: &World) -> Option<Vec3> {
        world_transform(world, self.body).map(|pose| pose.position + pose.rotation.normalize() * self.local_point)
    }

    /// Applies one step's impulse. Returns `None` if the body no longer exists.
    pub(super) fn apply(&self, world: &World, physics: &mut PhysicsSystem, dt: f32) -> Option<()> {
        let point = self.point(world)?;
        let center = physics.center_of_mass(self.body)?;
        let mut body = world.get::<&mut RigidBody>(self.body).ok()?;
        let velocity = body.velocity + body.angular_velocity.cross(point - center);
        // An impulse moves a corner several times more than the centre, so a larger fraction would overshoot.
        let fraction = (15.0 * dt).min(0.25);
        let wanted_velocity = (self.target - point) * FOLLOW_RATE;
        let change = ((wanted_velocity - velocity) * fraction).clamp_length_max(MAX_ACCELERATION * dt);
        let impulse = change * body.total_mass();
        body.angular_velocity *= (-6.0 * dt).exp();
        body.apply_impulse_at(impulse, point);
        physics.mark_changed(self.body);
        Some(())
    }
}
