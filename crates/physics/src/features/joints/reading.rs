//! What a game can read of a joint.

use glam::{Quat, Vec3};

use super::model::{Form, Memory};
use super::offset::Offset;
use super::{Joints, lower};
use crate::Transform;
use crate::bodies::{Bodies, Id, JointRecord};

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

impl Joints {
    /// Its anchor, and the force and the torque that it put on `a` there.
    pub fn load_at(&self, bodies: &Bodies, id: Id) -> Option<[Vec3; 3]> {
        self.read(bodies, id).map(|state| [state.frame_a.position, state.force, state.torque])
    }

    pub fn read(&self, bodies: &Bodies, id: Id) -> Option<JointState> {
        let record = bodies[id].parts.joint.as_deref()?;
        let binding = record.binding.as_ref()?;
        let ((form, turn), frames) = (lower::form(bodies, record, binding), lower::frames(bodies, record, binding));
        let (offset, constraint) = (turned(frames, turn), self.constraints.get(&id));
        let (position, speed) = match form {
            Form::Distance(_) => {
                let [linear, _] = velocity(bodies, record, frames.map(|frame| frame.position), bodies.steps());
                (offset.shift.length(), linear.dot(offset.world(offset.shift).normalize_or_zero()))
            }
            Form::SixAxes(form) => {
                let memory = constraint.map_or(Memory::default(), |constraint| constraint.joint.equations().memory);
                let (axis, velocity) =
                    (form.drive.axis, velocity(bodies, record, [frames[0].position; 2], bodies.steps()));
                (offset.coordinate(axis, form.twist_near(&memory)), velocity[axis / 3].dot(offset.gradient(axis)))
            }
        };
        let [force, torque] = constraint.map(|constraint| constraint.load()).unwrap_or_default();
        Some(JointState { position, speed, force, torque, frame_a: frames[0], frame_b: frames[1] })
    }
}

pub(super) fn turned(frames: [Transform; 2], turn: Quat) -> Offset {
    Offset::of(frames.map(|frame| frame.with_rotation(frame.rotation * turn)))
}

/// The linear and angular velocity of `a` against `b`, at a point of each. That of a kinematic end is of the step `tick`.
pub(super) fn velocity(bodies: &Bodies, record: &JointRecord, points: [Vec3; 2], tick: u64) -> [Vec3; 2] {
    let [a, b] = [(Some(record.a), points[0]), (record.b, points[1])].map(|(end, point)| {
        let Some(node) = end.map(|end| &bodies[bodies.body_of(end)]) else { return [Vec3::ZERO; 2] };
        let (linear, angular) = node
            .dynamic()
            .map_or_else(|| node.motion(tick, bodies.dt()), |body| (body.velocity, body.angular_velocity));
        [linear + angular.cross(point - node.centre()), angular]
    });
    [a[0] - b[0], a[1] - b[1]]
}
