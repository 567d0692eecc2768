//! What a game can read of a joint.

use glam::{Quat, Vec3};

use super::constraints::Constraint;
use super::model::{ModelKind, SpatialVector};
use super::relative_pose::RelativePose;
use super::{Joints, lower};
use crate::Transform;
use crate::bodies::{Bodies, Id, JointRecord};

/// The position, speed and load of a [`Joint`](crate::Joint) after the last step.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct JointState {
    /// The angle about the joint's axis in radians, or the travel along it in metres.
    /// Of a rod, rope or spring, the distance between the anchors.
    pub position: f32,
    /// How much `position` changes in a second.
    pub speed: f32,
    /// The force that the joint put on `a`, in newtons and world axes.
    pub force: Vec3,
    /// The torque that the joint put on `a` about the anchor, in N·m and world axes.
    pub torque: Vec3,
    /// The joint's frame in `a`, in world space.
    pub frame_a: Transform,
    /// The joint's frame in `b`, in world space.
    pub frame_b: Transform,
}

impl JointState {
    /// The rotation of the frame in `a` relative to the frame in `b`. `motor_rotation` is a target for this.
    pub fn rotation(&self) -> Quat {
        self.frame_b.rotation.inverse() * self.frame_a.rotation
    }
}

impl Joints {
    /// A joint's anchor in world space, and the force and the torque that it put on `a` there.
    pub fn load_at(&self, bodies: &Bodies, id: Id) -> Option<[Vec3; 3]> {
        self.read(bodies, id).map(|state| [state.frame_a.position, state.force, state.torque])
    }

    /// The state of the joint on the node `id`. `None` if there is no joint, or it is not bound yet.
    pub fn read(&self, bodies: &Bodies, id: Id) -> Option<JointState> {
        let record = bodies[id].parts.joint.as_deref()?;
        let binding = record.binding.as_ref()?;
        let constraint = self.constraints.get(&id);
        let (kind, frame_rotation) = lower::model_kind(bodies, record, binding);
        let frames = lower::world_frames(bodies, record, binding);
        let relative = RelativePose::of_rotated(frames, frame_rotation);

        let position;
        let speed;
        match kind {
            ModelKind::Distance(_) => {
                let velocity = relative_velocity(bodies, record, frames.map(|frame| frame.position), bodies.steps());
                position = relative.translation.length();
                speed = velocity.linear.dot(relative.to_world(relative.translation).normalize_or_zero());
            }
            ModelKind::SixAxes(joint) => {
                let velocity = relative_velocity(bodies, record, [frames[0].position; 2], bodies.steps());
                let memory = constraint.map(|constraint| constraint.model().memory).unwrap_or_default();
                let axis = joint.drive.axis;
                position = relative.coordinate(axis, joint.twist_reference(&memory));
                speed = velocity.part_for(axis).dot(relative.gradient(axis));
            }
        }

        let load = constraint.map(Constraint::load).unwrap_or_default();
        let [frame_a, frame_b] = frames;
        Some(JointState { position, speed, force: load.force, torque: load.torque, frame_a, frame_b })
    }
}

/// The velocity of `a` at `points[0]`, minus that of `b` at `points[1]`.
/// A kinematic end counts with its motion in the step `tick`.
pub(super) fn relative_velocity(bodies: &Bodies, record: &JointRecord, points: [Vec3; 2], tick: u64) -> SpatialVector {
    let a = velocity_at(bodies, record.a, points[0], tick);
    let b = record.b.map(|b| velocity_at(bodies, b, points[1], tick)).unwrap_or_default();
    SpatialVector { linear: a.linear - b.linear, angular: a.angular - b.angular }
}

fn velocity_at(bodies: &Bodies, end: Id, point: Vec3, tick: u64) -> SpatialVector {
    let node = &bodies[bodies.body_of(end)];
    let (linear, angular) = match node.dynamic() {
        Some(body) => (body.velocity, body.angular_velocity),
        None => node.motion(tick, bodies.dt()),
    };
    SpatialVector { linear: linear + angular.cross(point - node.centre()), angular }
}
