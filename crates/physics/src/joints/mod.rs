//! Joints: the component, and the PhysX joint that follows from it.

mod bonds;
mod component;
mod link;
mod restate;

use glam::{Quat, Vec3};

pub use component::{Joint, JointKind};
pub(crate) use link::Link;

use crate::Transform;
use crate::simulation::Id;

/// A joint as the simulation holds it.
#[derive(Clone)]
pub(crate) struct Bond {
    pub joint: Joint,
    pub a: Id,
    pub b: Option<Id>,
    /// `None` until both ends have a place.
    pub binding: Option<Binding>,
}

/// How the ends lay when the joint was bound.
#[derive(Clone, Copy)]
pub(crate) struct Binding {
    /// The joint's frame in the unscaled frame of `a`, and in that of `b` or the world. Its X is the axis.
    pub frames: [Transform; 2],
    pub distance: f32,
}

impl Bond {
    pub fn ends(&self) -> impl Iterator<Item = Id> + use<> {
        std::iter::once(self.a).chain(self.b)
    }

    pub fn is_running(&self) -> bool {
        let drives = !self.joint.kind.has_length() && self.joint.kind != JointKind::Fixed;
        drives && self.joint.motor_speed.is_some_and(|speed| speed != 0.0)
    }
}

impl Binding {
    fn new(joint: &Joint, a: &Transform, b: &Transform) -> Self {
        let frames = if joint.kind.has_length() {
            [joint.anchor_a * a.scale, joint.anchor_b * b.scale].map(Transform::from_position)
        } else {
            let axis = Quat::from_rotation_arc(Vec3::X, joint.axis.normalize());
            let pivot = Transform::from_position(joint.anchor.unwrap_or(a.position)).with_rotation(axis);
            [a, b].map(|end| pivot.relative_to(&end.rigid()))
        };
        let frames = frames.map(|frame| frame.tamed().rigid());
        Self { frames, distance: (a.rigid() * frames[0]).position.distance((b.rigid() * frames[1]).position) }
    }
}
