//! A joint as the mirror holds it. The core needs its ends, for the graph.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::graph::Id;
use crate::{Joint, JointKind, Transform};

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct JointRecord {
    pub joint: Joint,
    pub a: Id,
    /// `None` is the world.
    pub b: Option<Id>,
    /// `None` until both ends have a transform, and always for a coupling.
    pub binding: Option<Binding>,
    /// If the character controller solves the joint, and PhysX does not: the force on `a` in the last step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub character_force: Option<Vec3>,
}

/// How the ends lay when the joint was bound.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Binding {
    /// The joint's frame in the unscaled frame of `a`, and in that of `b` or the world. Its X is the axis.
    pub frames: [Transform; 2],
    /// The distance between the two anchors, or the length of a pulley's rope, in metres.
    pub distance: f32,
}

/// Is called with a node whose actor is about to go, so that the joints at that node release the actor first.
pub(crate) type ReleaseJoints<'a> = &'a mut dyn FnMut(&mut super::Bodies, Id);

impl JointRecord {
    /// Whether the ends are the nodes of two other joints.
    pub fn is_coupling(&self) -> bool {
        self.joint.kind == JointKind::Coupling
    }

    pub fn ends(&self) -> impl Iterator<Item = Id> + use<> {
        std::iter::once(self.a).chain(self.b)
    }
}
