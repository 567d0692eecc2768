//! What a game can read of a joint.

use glam::{Quat, Vec3};

use super::constraints::Constraint;
use super::equations::JointLoad;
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
    /// Of a rod, rope or spring, the distance between the anchors. Of a pulley, the length of rope that is in use.
    /// Of a coupling, how far the position of `a` is from where it should be.
    ///
    /// An angle has its whole turns if the joint is coupled, or has had limits or a target of more than a full turn.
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
        let constraint = self.constraints.get(&id);
        let load = constraint.map(Constraint::load).unwrap_or_default();
        if record.is_coupling() {
            return self.read_coupling(bodies, id, record, load);
        }
        let binding = record.binding.as_ref()?;
        let (kind, frame_rotation) = lower::model_kind(&record.joint, binding);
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
            ModelKind::Machine(_) => {
                let anchors = frames.map(|frame| frame.position);
                let speed_from = |end: Option<Id>, anchor: Vec3, wheel: Vec3| {
                    let velocity = end.map(|end| velocity_at(bodies, end, anchor, bodies.steps())).unwrap_or_default();
                    velocity.linear.dot((anchor - wheel).normalize_or_zero())
                };
                position = lower::length_between(&record.joint, anchors);
                speed = speed_from(Some(record.a), anchors[0], record.joint.over_a)
                    + record.joint.ratio * speed_from(record.b, anchors[1], record.joint.over_b);
            }
            ModelKind::SixAxes(mut joint) => {
                joint.counted_twist = self.turns.twist(id).map(|twist| twist as f32);
                let velocity = relative_velocity(bodies, record, [frames[0].position; 2], bodies.steps());
                let memory = constraint.map(|constraint| constraint.model().memory).unwrap_or_default();
                let axis = joint.drive.axis;
                position = relative.coordinate(axis, joint.twist_reference(&memory));
                speed = velocity.part_for(axis).dot(relative.gradient(axis));
            }
        }

        let force = record.character_force.unwrap_or(load.force);
        let [frame_a, frame_b] = frames;
        Some(JointState { position, speed, force, torque: load.torque, frame_a, frame_b })
    }

    /// The frames of a coupling are those in the ends `a` of its two joints.
    fn read_coupling(&self, bodies: &Bodies, id: Id, record: &JointRecord, load: JointLoad) -> Option<JointState> {
        let position = self.machines.coupling_error(bodies, id, &self.turns)?;
        let a = self.read(bodies, record.a)?;
        let b = self.read(bodies, record.b?)?;
        let speed = a.speed - record.joint.ratio * b.speed;
        Some(JointState {
            position,
            speed,
            force: load.force,
            torque: load.torque,
            frame_a: a.frame_a,
            frame_b: b.frame_a,
        })
    }
}

/// The velocity of `a` at `points[0]`, minus that of `b` at `points[1]`.
/// A kinematic end counts with its motion in the step `tick`.
pub(super) fn relative_velocity(bodies: &Bodies, record: &JointRecord, points: [Vec3; 2], tick: u64) -> SpatialVector {
    let a = velocity_at(bodies, record.a, points[0], tick);
    let b = record.b.map(|b| velocity_at(bodies, b, points[1], tick)).unwrap_or_default();
    SpatialVector { linear: a.linear - b.linear, angular: a.angular - b.angular }
}

/// The velocity of the node `end` at `point`.
pub(super) fn velocity_at(bodies: &Bodies, end: Id, point: Vec3, tick: u64) -> SpatialVector {
    let node = &bodies[bodies.body_of(end)];
    let (linear, angular) = match node.dynamic() {
        Some(body) => (body.velocity, body.angular_velocity),
        None => node.motion(tick, bodies.dt()),
    };
    SpatialVector { linear: linear + angular.cross(point - node.centre()), angular }
}
