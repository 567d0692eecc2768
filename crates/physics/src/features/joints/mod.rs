//! Joints: which there are ([`records`]), each as plain numbers ([`lower`], [`model`]), the rows that the solver is given
//! for those ([`equations`]), and PhysX's constraints, which ask for the rows ([`constraints`]).

mod constraints;
mod effort;
mod equations;
mod lower;
mod model;
mod offset;
mod reading;
mod records;
mod teleport;
mod upkeep;

use std::collections::{BTreeMap, BTreeSet};

use glam::{Quat, Vec3};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use self::constraints::Constraint;
use self::model::Memory;
pub use self::reading::JointState;
use super::feature::{Feature, enlist};
use crate::Invalid;
use crate::bodies::{Bodies, Id, Pose};

#[derive(Default)]
pub(crate) struct Joints {
    /// Of each node whose joint is in the scene.
    constraints: FxHashMap<Id, Constraint>,
    /// Those that need work before each step.
    lively: BTreeSet<Id>,
    breakable: BTreeSet<Id>,
    /// Two bodies, and a joint that has been made or released between them since the last settle.
    remade: Vec<([Id; 2], Id)>,
    /// The jointed bodies that the game has moved since the last step, and where they were.
    jumped: BTreeMap<Id, Pose>,
    /// From a snapshot, for the constraints that are yet to be made.
    restored: Vec<(Id, Memory, [Vec3; 2])>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct JointsState {
    /// Each joint's memory, force and torque, in the order of the ids.
    held: Vec<(Id, Memory, [Vec3; 2])>,
    jumped: Vec<(Id, Pose)>,
}

impl Feature for Joints {
    type State = JointsState;

    fn relist(&mut self, bodies: &Bodies, id: Id) {
        let record = bodies.get(id).and_then(|node| node.parts.joint.as_deref());
        let constraint = record.and_then(|_| self.constraints.get(&id));
        enlist(&mut self.lively, id, constraint.is_some_and(|it| upkeep::needs_upkeep(&it.joint.equations().form)));
        enlist(&mut self.breakable, id, record.is_some_and(|record| upkeep::can_break(&record.joint)));
        if !self.jumped.is_empty() && bodies.get(id).is_none() {
            self.jumped.remove(&id);
        }
    }

    fn settled(&mut self, _: &Bodies) {
        for (id, memory, load) in std::mem::take(&mut self.restored) {
            if let Some(constraint) = self.constraints.get_mut(&id) {
                (constraint.joint.equations_mut().memory, constraint.earlier_load) = (memory, load);
            }
        }
    }

    fn shift_origin(&mut self, to: Vec3) {
        self.jumped.values_mut().for_each(|pose| pose.position -= to);
        for constraint in self.constraints.values_mut() {
            constraint.earlier_load = constraint.load();
            constraint.joint.forget_solved();
            constraint.joint.reshape(|model| {
                model.ends.iter_mut().filter(|end| end.is_in_world).for_each(|end| end.frame.position -= to);
            });
        }
    }

    fn state(&self) -> JointsState {
        let held = self.constraints.iter().map(|(&id, it)| (id, it.joint.equations().memory, it.load()));
        let mut held: Vec<_> = held.filter(|held| (held.1, held.2) != Default::default()).collect();
        held.sort_unstable_by_key(|held| held.0);
        JointsState { held, jumped: self.jumped.iter().map(|(&id, &pose)| (id, pose)).collect() }
    }

    fn restore(bodies: &mut Bodies, state: &JointsState) -> Self {
        let jumped = state.jumped.iter().copied().collect();
        let mut joints = Self { restored: state.held.clone(), jumped, ..Self::default() };
        for id in 0..bodies.end() {
            if bodies.get(id).is_some_and(|node| node.parts.joint.is_some()) {
                // Only in a damaged file is an end missing.
                let record = bodies.parts_mut(id).joint.take().filter(|record| records::has_ends(bodies, record));
                joints.edit(bodies, id, record);
            }
        }
        joints
    }

    fn validate(state: &JointsState) -> Result<(), Invalid> {
        let is_sound = |pose: &Pose| pose.position.is_finite() && Quat::from_array(pose.rotation).is_normalized();
        let memories = || state.held.iter().map(|held| &held.1);
        let mut poses = memories().flat_map(|memory| &memory.grip).chain(state.jumped.iter().map(|jumped| &jumped.1));
        let is_good = poses.all(is_sound) && memories().flat_map(|memory| memory.twist).all(f32::is_finite);
        if is_good { Ok(()) } else { Err(Invalid::new("joints", "must have finite poses")) }
    }
}
