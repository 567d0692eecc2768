//! Counts the whole turns of the joints that need them, which their poses alone do not show.

use std::collections::BTreeMap;
use std::f32::consts::{FRAC_PI_2, TAU};

use serde::{Deserialize, Serialize};

use super::model::{Model, ModelKind, SixAxes};
use super::relative_pose::{RelativePose, TWIST};
use super::{lower, reading};
use crate::bodies::{Bodies, Id};

/// The twist of each joint that counts its turns. One that has begun goes on until it is bound again.
#[derive(Default)]
pub(super) struct Turns(BTreeMap<Id, TurnCount>);

/// A twist in two parts, so that it is as exact after a million turns as after one.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TurnCount {
    whole: i64,
    /// In radians.
    angle: f32,
}

impl TurnCount {
    fn radians(self) -> f64 {
        self.whole as f64 * std::f64::consts::TAU + f64::from(self.angle)
    }

    pub fn is_valid(self) -> bool {
        self.angle.is_finite()
    }
}

/// Whether the limits or the target of the twist mean nothing without a count.
fn goes_past_a_turn(joint: &SixAxes) -> bool {
    let has_long_limits = joint.limits(TWIST).is_some_and(|[low, high]| high.max(-low).max(high - low) > TAU);
    has_long_limits || (joint.drive.axis == TWIST && joint.drive.target.is_some_and(|target| target.abs() > TAU))
}

/// An angle that the twist is within half a turn of as its count begins. `old` is the joint's model until now.
fn first_estimate(joint: &SixAxes, old: Option<&Model>) -> f32 {
    match old {
        Some(Model { kind: ModelKind::SixAxes(old), memory, .. }) => {
            // A servo that took the shorter way is near its last target, whichever turn that was in.
            let target = old.drive.target.filter(|_| old.drive.axis == TWIST && old.limits(TWIST).is_none());
            target.unwrap_or_else(|| old.twist_reference(memory))
        }
        _ => joint.twist_reference(&Default::default()).clamp(-FRAC_PI_2, FRAC_PI_2),
    }
}

/// Brings a count up to date with the joint's pose, which it has had `seconds` to turn to at its present speed.
fn recount(bodies: &Bodies, id: Id, count: &mut TurnCount, seconds: f32) {
    let Some(record) = bodies[id].parts.joint.as_deref() else { return };
    let Some(binding) = &record.binding else { return };
    let (_, frame_rotation) = lower::model_kind(&record.joint, binding);
    let relative = RelativePose::of_rotated(lower::world_frames(bodies, record, binding), frame_rotation);
    let anchors = relative.frames.map(|frame| frame.position);
    let speed =
        reading::relative_velocity(bodies, record, anchors, bodies.tick()).angular.dot(relative.gradient(TWIST));
    let angle = relative.twist(0.0);
    let expected = count.angle + speed * seconds;
    *count = TurnCount { whole: count.whole.saturating_add(((expected - angle) / TAU).round() as i64), angle };
}

impl Turns {
    /// Starts a count for the joint on the node `id`, if it needs one and has none.
    pub fn begin_if_needed(&mut self, bodies: &Bodies, id: Id, old: Option<&Model>) {
        let Some(record) = bodies[id].parts.joint.as_deref() else { return };
        let Some(binding) = record.binding.as_ref().filter(|_| !self.0.contains_key(&id)) else { return };
        let (ModelKind::SixAxes(joint), _) = lower::model_kind(&record.joint, binding) else { return };
        if goes_past_a_turn(&joint) || (record.joint.turns() && bodies.couplings_at(id).next().is_some()) {
            let mut count = TurnCount { whole: 0, angle: first_estimate(&joint, old) };
            recount(bodies, id, &mut count, 0.0);
            self.0.insert(id, count);
        }
    }

    pub fn forget(&mut self, id: Id) {
        self.0.remove(&id);
    }

    /// Brings every count up to date. The bodies have moved at their present velocities for `seconds` since the last.
    pub fn recount(&mut self, bodies: &Bodies, seconds: f32) {
        for (&id, count) in &mut self.0 {
            recount(bodies, id, count, seconds);
        }
    }

    /// The twist of the joint on the node `id` in radians, if it is counted.
    pub fn twist(&self, id: Id) -> Option<f64> {
        self.0.get(&id).map(|count| count.radians())
    }

    /// Each counted joint, and its twist in radians.
    pub fn iter(&self) -> impl Iterator<Item = (Id, f64)> {
        self.0.iter().map(|(&id, count)| (id, count.radians()))
    }

    pub fn state(&self) -> Vec<(Id, TurnCount)> {
        self.0.iter().map(|(&id, &count)| (id, count)).collect()
    }

    pub fn from_state(bodies: &Bodies, state: &[(Id, TurnCount)]) -> Self {
        // A damaged file may name any id.
        let has_joint = |id: Id| bodies.get(id).is_some_and(|node| node.parts.joint.is_some());
        Self(state.iter().copied().filter(|&(id, _)| has_joint(id)).collect())
    }
}
