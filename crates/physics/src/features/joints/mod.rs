//! Joints, as custom PhysX constraints whose rows are written here.
//!
//! 1. [`records`] takes the game's edits.
//! 2. [`lower`] reduces each joint to a [`model`] of plain numbers.
//! 3. [`constraints`] keeps a PhysX constraint for each model.
//! 4. In a step, PhysX asks each constraint for its rows, and [`equations`] answers.
//! 5. After it, each of the [`linkages`] is held to its [`energy`], and its [`errors`] set its [`effort`].

mod constraints;
mod coupling;
mod effort;
mod energy;
mod equations;
mod errors;
mod geometry;
mod inertia;
mod linkages;
mod locked_rows;
mod lower;
mod machine_row;
mod machines;
mod model;
mod reading;
mod records;
mod relative_pose;
mod resting_load;
mod teleport;
mod turns;
mod upkeep;
mod writer;

use std::collections::{BTreeMap, BTreeSet};

use glam::{Quat, Vec3};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use self::constraints::{Constraint, PairChange};
use self::equations::JointLoad;
use self::linkages::{LinkageState, Linkages};
use self::machines::Machines;
use self::model::Memory;
pub use self::reading::JointState;
use self::turns::{TurnCount, Turns};
use super::feature::Feature;
use crate::Invalid;
use crate::bodies::set_membership;
use crate::bodies::{Bodies, Id, Pose};
use crate::tuning::linkages::MAX_SERVO_BOOST;

#[derive(Default)]
pub(crate) struct Joints {
    /// The constraint of each node whose joint is in the PhysX scene.
    constraints: FxHashMap<Id, Constraint>,
    /// The joints that need work before each step.
    needing_upkeep: BTreeSet<Id>,
    /// The joints that have a breaking force or torque.
    breakable: BTreeSet<Id>,
    /// The constraints that were created or released between two bodies in this batch of edits.
    pair_changes: Vec<PairChange>,
    /// The jointed bodies that the game has moved since the last step, each with the pose that it had before.
    teleported: BTreeMap<Id, Pose>,
    turns: Turns,
    machines: Machines,
    linkages: Linkages,
    /// The snapshot that is being restored, until its constraints and linkages have been created.
    restored: Option<JointsState>,
    /// The bodies that are due to fall asleep in the running step.
    stopped: Vec<Id>,
}

/// A joint's node, its memory, and its force and torque. Saves store it as this tuple.
type SavedJoint = (Id, Memory, [Vec3; 2]);

/// The joints' part of a snapshot.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct JointsState {
    /// Each joint that has a memory or a load, in the order of the ids.
    held: Vec<SavedJoint>,
    /// The entries of [`Joints::teleported`].
    jumped: Vec<(Id, Pose)>,
    /// Each joint that counts its turns.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    turns: Vec<(Id, TurnCount)>,
    /// Each bound coupling, with its zero.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    couplings: Vec<(Id, f64)>,
    /// Each linkage that has anything to remember, by its lowest body.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    linkages: Vec<(Id, LinkageState)>,
}

impl Feature for Joints {
    type State = JointsState;

    fn node_changed(&mut self, bodies: &Bodies, id: Id) {
        let record = bodies.get(id).and_then(|node| node.parts.joint.as_deref());
        let constraint = record.and_then(|_| self.constraints.get(&id));
        let needs_upkeep = constraint.is_some_and(|constraint| upkeep::needs_upkeep(&constraint.model().kind));
        set_membership(&mut self.needing_upkeep, id, needs_upkeep);
        set_membership(&mut self.breakable, id, record.is_some_and(|record| upkeep::can_break(&record.joint)));
        if !self.teleported.is_empty() && bodies.get(id).is_none() {
            self.teleported.remove(&id);
        }
        self.linkages.node_changed(bodies, id);
    }

    fn flushed(&mut self, _: &Bodies) {
        let Some(restored) = self.restored.take() else { return };
        for (id, memory, [force, torque]) in restored.held {
            if let Some(constraint) = self.constraints.get_mut(&id) {
                constraint.model_mut().memory = memory;
                constraint.previous_load = JointLoad { force, torque };
            }
        }
    }

    fn shift_origin(&mut self, to: Vec3) {
        for pose in self.teleported.values_mut() {
            pose.position -= to;
        }
        for constraint in self.constraints.values_mut() {
            // The solver's last results are for the old origin, so the load is worked out while they still fit.
            constraint.previous_load = constraint.load();
            constraint.joint.forget_results();
            constraint.joint.update_equations(|model| {
                for end in model.ends.iter_mut().filter(|end| end.is_in_world) {
                    end.frame.position -= to;
                }
            });
        }
    }

    fn state(&self) -> JointsState {
        let mut held = Vec::new();
        for (&id, constraint) in &self.constraints {
            let memory = constraint.model().memory;
            let JointLoad { force, torque } = constraint.load();
            if memory != Memory::default() || force != Vec3::ZERO || torque != Vec3::ZERO {
                held.push((id, memory, [force, torque]));
            }
        }
        held.sort_unstable_by_key(|&(id, ..)| id);
        let jumped = self.teleported.iter().map(|(&id, &pose)| (id, pose)).collect();
        JointsState {
            held,
            jumped,
            turns: self.turns.state(),
            couplings: self.machines.state(),
            linkages: self.linkages.state(),
        }
    }

    fn restore(bodies: &mut Bodies, state: &JointsState) -> Self {
        let teleported = state.jumped.iter().copied().collect();
        let mut joints = Self { restored: Some(state.clone()), teleported, ..Self::default() };
        for id in 0..bodies.end() {
            if bodies.get(id).is_some_and(|node| node.parts.joint.is_some()) {
                // An end can be missing only in a damaged file.
                let record = bodies.parts_mut(id).joint.take().filter(|record| records::has_valid_ends(bodies, record));
                joints.edit(bodies, id, record);
            }
        }
        joints.turns = Turns::from_state(bodies, &state.turns);
        joints.machines = Machines::from_state(bodies, &state.couplings);
        joints
    }

    fn validate(state: &JointsState) -> Result<(), Invalid> {
        let is_valid_pose = |pose: &Pose| pose.position.is_finite() && Quat::from_array(pose.rotation).is_normalized();
        let is_valid_memory = |memory: &Memory| {
            memory.grip.as_ref().is_none_or(is_valid_pose)
                && memory.twist.is_none_or(f32::is_finite)
                && memory.tension.is_none_or(f32::is_finite)
                && memory.sway.is_none_or(Vec3::is_finite)
                && memory.winch.is_none_or(|winch| winch.length.is_finite() && winch.change.is_finite())
                && memory.boost.is_none_or(|boost| (1.0..=MAX_SERVO_BOOST).contains(&boost))
        };
        let is_valid = state.held.iter().all(|(_, memory, _)| is_valid_memory(memory))
            && state.jumped.iter().all(|(_, pose)| is_valid_pose(pose))
            && state.turns.iter().all(|(_, count)| count.is_valid())
            && state.couplings.iter().all(|(_, zero)| zero.is_finite())
            && state.linkages.iter().all(|(_, linkage)| linkage.is_valid());
        if is_valid { Ok(()) } else { Err(Invalid::new("joints", "must have finite poses and numbers")) }
    }
}
