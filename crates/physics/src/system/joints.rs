//! What a game can read of a joint.

use std::f32::consts::{PI, TAU};

use glam::{Quat, Vec3};
use hecs::Entity;

use super::PhysicsSystem;
use crate::bodies::Id;
use crate::{Freedom, Transform};

/// How a [`Joint`](crate::Joint) lies and what it bears, after the last step.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct JointState {
    /// The angle about its axis in radians, or the travel along it in metres. Of a rod, rope or spring, the length.
    pub position: f32,
    /// How fast `position` changes.
    pub speed: f32,
    /// What it put on `a`, in newtons and world axes.
    pub force: Vec3,
    /// The same in N·m, about the anchor.
    pub torque: Vec3,
    /// Its frame in `a`, in world space.
    pub frame_a: Transform,
    /// Its frame in `b`, in world space.
    pub frame_b: Transform,
}

impl JointState {
    /// The rotation of the frame in `a` within the frame in `b`, which is what `motor_rotation` aims for.
    pub fn rotation(&self) -> Quat {
        self.frame_b.rotation.inverse() * self.frame_a.rotation
    }
}

impl<T> PhysicsSystem<T> {
    /// `None` if the entity has no joint that is bound.
    #[doc(alias = "joint_force", alias = "currentForce", alias = "joint_angle")]
    pub fn joint_state(&self, entity: Entity) -> Option<JointState> {
        let bodies = self.bodies();
        let id = bodies.find(entity)?;
        let record = bodies[id].parts.joint.as_deref()?;
        let (joint, frames) = (&record.joint, record.binding?.frames);
        let frame_a = bodies[record.a].world.rigid() * frames[0];
        let frame_b = record.b.map_or(Transform::IDENTITY, |b| bodies[b].world.rigid()) * frames[1];
        let motion = |end: Option<Id>, at: Vec3| {
            let body = end.map(|end| &bodies[bodies.body_of(end)]);
            let Some((body, velocity)) = body.and_then(|body| Some((body, self.velocity(body.entity)?))) else {
                return [Vec3::ZERO; 2];
            };
            let centre = if body.dynamic().is_some() { body.centre() } else { body.world.position };
            [velocity.linear + velocity.angular.cross(at - centre), velocity.angular]
        };
        let [a, b] = [Some(record.a), record.b].map(|end| motion(end, frame_a.position));
        let (apart, axis) = (frame_a.position - frame_b.position, joint.main_axis());
        let direction = frame_b.rotation * Vec3::AXES[axis as usize % 3];
        let (position, speed) = if joint.kind.has_length() {
            (apart.length(), (a[0] - b[0]).dot(apart.normalize_or_zero()))
        } else if axis.turns() {
            let turn = frame_b.rotation.inverse() * frame_a.rotation;
            let near = match joint.freedoms().to_array()[axis as usize] {
                Freedom::Limited([low, high]) => low.midpoint(high),
                _ => 0.0,
            };
            let angle = 2.0 * turn.xyz()[axis as usize % 3].atan2(turn.w);
            ((angle - near + PI).rem_euclid(TAU) - PI + near, (a[1] - b[1]).dot(direction))
        } else {
            (apart.dot(direction), (a[0] - b[0]).dot(direction))
        };
        let [force, torque] = self.simulation.joint_load(id);
        Some(JointState { position, speed, force, torque, frame_a, frame_b })
    }
}
