//! Which nodes the joints tie together, since that bears on their sleep, their shapes and the solver's effort.

use serde::{Deserialize, Serialize};

use super::{Bodies, Id};
use crate::{Joint, Transform};

/// A joint as the simulation holds it.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct JointRecord {
    pub joint: Joint,
    pub a: Id,
    pub b: Option<Id>,
    /// `None` until both ends have a place.
    pub binding: Option<Binding>,
}

/// How the ends lay when the joint was bound.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Binding {
    /// The joint's frame in the unscaled frame of `a`, and in that of `b` or the world. Its X is the axis.
    pub frames: [Transform; 2],
    pub distance: f32,
}

/// Called with an end of joints whose actor is about to go, for the joints to let go of it.
pub(crate) type ReleaseJoints<'a> = &'a mut dyn FnMut(&mut Bodies, Id);

impl JointRecord {
    pub fn ends(&self) -> impl Iterator<Item = Id> + use<> {
        std::iter::once(self.a).chain(self.b)
    }
}

impl Bodies {
    pub fn has_joints(&self) -> bool {
        !self.joints_at.is_empty()
    }

    /// The nodes of the joints that have `end` as one, sorted.
    pub fn joints_at(&self, end: Id) -> &[Id] {
        self.joints_at.get(&end).map_or(&[], Vec::as_slice)
    }

    /// Whether an end of the joint is, or is part of, a disabled body. Such a joint has no effect on its other end.
    pub fn has_disabled_end(&self, record: &JointRecord) -> bool {
        record.ends().any(|end| self.nodes.get(end).is_some() && self.nodes.is_disabled(end))
    }

    /// Calls `visit` with each joint at the body or at a collider of it, except those that have a disabled end.
    pub fn joints_of(&self, body: Id, mut visit: impl FnMut(Id)) {
        self.all_joints_of(body, |joint| {
            if !self.nodes[joint].parts.joint.as_deref().is_some_and(|record| self.has_disabled_end(record)) {
                visit(joint);
            }
        });
    }

    /// Calls `visit` with each joint at the body or at a collider of it, even one that has a disabled end.
    pub fn all_joints_of(&self, body: Id, mut visit: impl FnMut(Id)) {
        if self.has_joints() {
            self.nodes.members(body, &mut |member, _| self.joints_at(member).iter().for_each(|&joint| visit(joint)));
        }
    }

    /// How many joints [`Self::joints_of`] visits.
    pub fn joint_count(&self, body: Id) -> u32 {
        let mut count = 0;
        self.joints_of(body, |_| count += 1);
        count
    }

    pub fn is_jointed(&self, body: Id) -> bool {
        let mut jointed = false;
        self.joints_of(body, |_| jointed = true);
        jointed
    }

    /// A joint that keeps two bodies from colliding.
    pub fn joint_without_collision(&self, a: Id, b: Id) -> Option<Id> {
        let mut found = None;
        self.joints_of(a, |joint| {
            let record = self.nodes[joint].parts.joint.as_deref().filter(|record| !record.joint.collide);
            let parts = record.is_some_and(|record| record.ends().any(|end| self.nodes.body_of(end) == b));
            found = found.or(parts.then_some(joint));
        });
        found
    }

    pub fn tie(&mut self, joint: Id, end: Id) {
        let joints = self.joints_at.entry(end).or_default();
        joints.insert(joints.partition_point(|&other| other < joint), joint);
    }

    pub fn untie(&mut self, joint: Id, end: Id) {
        if let Some(joints) = self.joints_at.get_mut(&end) {
            joints.retain(|&other| other != joint);
            if joints.is_empty() {
                self.joints_at.remove(&end);
            }
        }
    }

    /// Gives the joints that were at `end`.
    pub fn untie_all(&mut self, end: Id) -> Vec<Id> {
        self.joints_at.remove(&end).unwrap_or_default()
    }
}
