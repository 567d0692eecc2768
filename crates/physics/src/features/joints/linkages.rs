//! Keeps the linkages: the sets of dynamic bodies that joints connect.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::effort::Effort;
use super::energy::EnergyGuard;
use super::model::GroupInfo;
use super::{Joints, errors, lower, records, upkeep};
use crate::bodies::{Bodies, Dirty, EdgeKinds, Id};
use crate::graph::Islands;
use crate::{JointKind, SolverKind, px};

#[derive(Default)]
pub(super) struct Linkages {
    /// Each by the lowest id among its bodies.
    by_key: FxHashMap<Id, Linkage>,
    /// By the id of a body: the key of its linkage.
    keys: Vec<Option<Id>>,
    /// The keys of the linkages that moved in this step, sorted.
    moved: Vec<Id>,
    islands: Islands,
    guard: EnergyGuard,
}

pub(super) struct Linkage {
    /// Sorted.
    pub members: Vec<Id>,
    /// The joints at the members, and the couplings at those. Sorted.
    pub joints: Vec<Id>,
    /// The bodies that it is jointed to and that are not dynamic.
    pub anchors: Vec<Id>,
    /// Whether it hangs on one of those, or on the world.
    pub is_anchored: bool,
    /// Whether it has a motor or a spring.
    pub is_powered: bool,
    /// Whether it has a joint with a breaking force or torque.
    pub can_break: bool,
    /// Whether the game has edited one of its joints since the last step.
    pub is_edited: bool,
    pub state: LinkageState,
}

/// What a linkage keeps from one step to the next.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct LinkageState {
    pub effort: Effort,
    /// The energy that it has lately lost and so may regain, in joules.
    pub headroom: f32,
}

impl LinkageState {
    pub fn is_valid(&self) -> bool {
        self.headroom.is_finite()
    }
}

impl Linkage {
    fn new(bodies: &Bodies, members: &[Id]) -> Self {
        let mut members = members.to_vec();
        members.sort_unstable();
        let mut joints = Vec::new();
        let mut anchors = Vec::new();
        let mut is_anchored = false;
        for &member in &members {
            bodies.joints_of(member, |joint| {
                joints.push(joint);
                for (coupling, record) in bodies.couplings_at(joint) {
                    joints.push(coupling);
                    joints.extend(record.ends());
                }
            });
            bodies.for_each_neighbour(member, EdgeKinds::JOINTS, |neighbour| {
                if neighbour.is_none_or(|body| bodies[body].dynamic().is_none()) {
                    is_anchored = true;
                    anchors.extend(neighbour);
                }
            });
        }
        for list in [&mut joints, &mut anchors] {
            list.sort_unstable();
            list.dedup();
        }
        let settings = || joints.iter().filter_map(|&joint| Some(&bodies[joint].parts.joint.as_deref()?.joint));
        let is_powered = settings().any(records::is_powered);
        is_anchored |= settings().any(|joint| joint.kind == JointKind::Pulley);
        let can_break = settings().any(upkeep::can_break);
        let state = LinkageState::default();
        Self { members, joints, anchors, is_anchored, is_powered, can_break, is_edited: false, state }
    }
}

impl Linkages {
    fn key_of(&self, body: Id) -> Option<Id> {
        *self.keys.get(body as usize)?
    }

    /// Removes and returns the linkage that a body is in.
    fn dissolve(&mut self, body: Id) -> Option<Linkage> {
        let linkage = self.by_key.remove(&self.key_of(body)?)?;
        for &member in &linkage.members {
            self.keys[member as usize] = None;
        }
        Some(linkage)
    }

    /// Forgets the linkage of a body that has gone or is no longer dynamic. Any other members have been regrouped.
    pub fn node_changed(&mut self, bodies: &Bodies, id: Id) {
        if self.key_of(id).is_some() && bodies.get(id).is_none_or(|node| node.dynamic().is_none()) {
            self.dissolve(id);
        }
    }

    /// Notes that the game has edited a joint at `body`, which may rightly give it energy, as a winch does.
    pub fn note_edit(&mut self, body: Id) {
        if let Some(linkage) = self.key_of(body).and_then(|key| self.by_key.get_mut(&key)) {
            linkage.is_edited = true;
        }
    }

    pub fn state(&self) -> Vec<(Id, LinkageState)> {
        let states = self.by_key.iter().map(|(&key, linkage)| (key, linkage.state));
        let mut list: Vec<_> = states.filter(|(_, state)| *state != LinkageState::default()).collect();
        list.sort_unstable_by_key(|&(key, _)| key);
        list
    }
}

impl Joints {
    /// Finds the linkages anew that have a body whose joints or mass have changed.
    pub(super) fn regroup(&mut self, bodies: &mut Bodies) {
        let mut seeds = Vec::new();
        // A new linkage starts with the most iterations that any of its bodies had.
        let mut old_efforts = FxHashMap::default();
        bodies.for_each_dirty(Dirty::SOLVER, |bodies, id| {
            if let Some(old) = self.linkages.dissolve(id) {
                old_efforts.extend(old.members.iter().map(|&member| (member, old.state.effort)));
                seeds.extend(old.members);
            } else if bodies.is_jointed(id) {
                seeds.push(id);
            } else {
                bodies.set_joint_iterations(id, 0);
            }
        });
        if seeds.is_empty() {
            return;
        }
        seeds.retain(|&id| bodies.get(id).is_some());
        seeds.retain(|&id| {
            let is_member = bodies[id].dynamic().is_some() && bodies.is_jointed(id);
            if !is_member {
                bodies.set_joint_iterations(id, 0);
            }
            is_member
        });

        let mut islands = std::mem::take(&mut self.linkages.islands);
        islands.search(seeds, |body, add| {
            bodies.for_each_neighbour(body, EdgeKinds::JOINTS, |neighbour| {
                neighbour.into_iter().filter(|&other| bodies[other].dynamic().is_some()).for_each(&mut *add);
            });
        });
        for members in islands.iter() {
            let mut linkage = Linkage::new(bodies, members);
            let key = linkage.members[0];
            for &member in members {
                let joined = self.linkages.dissolve(member).map(|old| old.state.effort);
                linkage.state.effort =
                    old_efforts.get(&member).copied().into_iter().chain(joined).fold(linkage.state.effort, Effort::max);
            }
            match &self.restored {
                Some(restored) => {
                    let index = restored.linkages.binary_search_by_key(&key, |&(key, _)| key);
                    linkage.state = index.map_or(linkage.state, |index| restored.linkages[index].1);
                }
                None => linkage.state.effort = linkage.state.effort.prepared(bodies, &linkage),
            }
            self.linkages.keys.resize(self.linkages.keys.len().max(bodies.end() as usize), None);
            members.iter().for_each(|&member| self.linkages.keys[member as usize] = Some(key));
            self.linkages.by_key.insert(key, linkage);
            self.apply_effort(bodies, key);
        }
        self.linkages.islands = islands;
    }

    /// Has a linkage's bodies ask for its iterations, and tells its joints how many those are.
    fn apply_effort(&mut self, bodies: &mut Bodies, key: Id) {
        let linkage = &self.linkages.by_key[&key];
        let iterations = linkage.state.effort.iterations(bodies);
        for &member in &linkage.members {
            bodies.set_joint_iterations(member, iterations);
        }
        let substep_fraction = substep_fraction(bodies, iterations);
        for &joint in &linkage.joints {
            if let Some(record) = &bodies[joint].parts.joint
                && let Some(constraint) = self.constraints.get_mut(&joint)
            {
                let max_joint_count = lower::max_joint_count(bodies, record);
                constraint.model_mut().group = GroupInfo { max_joint_count, substep_fraction };
            }
        }
    }

    /// Lists the linkages that PhysX has moved, and notes their energies. The nodes must not be read back yet.
    pub fn note_energies(&mut self, bodies: &Bodies) {
        let Linkages { by_key, keys, moved, guard, .. } = &mut self.linkages;
        moved.clear();
        guard.begin();
        if by_key.is_empty() {
            return;
        }
        let key_of = |body: Id| *keys.get(body as usize)?;
        moved.extend(bodies.active().iter().filter_map(|&body| key_of(body)));
        moved.dedup();
        moved.sort_unstable();
        moved.dedup();
        for &key in moved.iter() {
            guard.note(bodies, &by_key[&key], key_of);
        }
    }

    /// Holds each linkage that has moved to its energy, and sets its iterations for the next step.
    pub(super) fn review_linkages(&mut self, bodies: &mut Bodies, reports: &[px::Report]) {
        let Linkages { keys, guard, .. } = &mut self.linkages;
        guard.note_impacts(bodies, reports, |body| *keys.get(body as usize)?);
        let moved = std::mem::take(&mut self.linkages.moved);
        for &key in &moved {
            let Some(linkage) = self.linkages.by_key.get_mut(&key) else { continue };
            self.linkages.guard.limit(bodies, linkage);
            linkage.is_edited = false;

            let before = linkage.state.effort.iterations(bodies);
            let worst = errors::measure(bodies, linkage, &mut self.constraints, |id| {
                self.machines.coupling_error(bodies, id, &self.turns)
            });
            linkage.state.effort = linkage.state.effort.next(bodies, linkage, worst).prepared(bodies, linkage);
            if linkage.state.effort.iterations(bodies) != before {
                self.apply_effort(bodies, key);
            }
        }
        self.linkages.moved = moved;
    }
}

/// The [`GroupInfo::substep_fraction`] of a linkage that asks for `iterations` position iterations.
fn substep_fraction(bodies: &Bodies, iterations: u32) -> f32 {
    let solver = bodies.settings().solver;
    let substeps = iterations.max(bodies.settings().iterations()) as f32;
    let velocity_iterations = if solver.kind == SolverKind::Tgs { solver.velocity_iterations as f32 } else { 0.0 };
    substeps / (substeps + velocity_iterations)
}
