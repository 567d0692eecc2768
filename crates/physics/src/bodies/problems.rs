//! The bad values that stand, and the faults of the simulation's own finding.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Bodies, Dirty, Id, Parts};
use crate::{Invalid, Problem};

/// What the sync has turned away of one entity. It is part of the state, so that a restore brings it back.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ActiveProblems {
    pub rejections: Vec<Rejection>,
    /// The components at fault, as the game wrote them. They are never simulated.
    pub given: Parts,
}

/// A bad value that has been reported, and is not reported again while it stands.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Rejection {
    pub fault: Invalid,
    /// For one that does not stay in the world, such as a force: the last step in which it came.
    pub came: Option<u64>,
}

impl Rejection {
    pub fn is_active_at(&self, tick: u64) -> bool {
        self.came.is_none_or(|came| came >= tick - 1)
    }
}

/// The fault of a body or a character that waits to enter a crowd.
pub(crate) fn waiting_for_room() -> Invalid {
    Invalid::new("position", "is among too many other shapes, so it is left out until there is room; spread them out")
}

impl Bodies {
    /// Takes a body or a character out of the simulation until there is room for it, or lets it in again.
    pub fn set_waiting(&mut self, id: Id, waiting: bool) {
        self.nodes[id].waiting = waiting;
        self.mark(id, Dirty::ROLE | Dirty::BODY | Dirty::MASS);
    }

    pub fn report(&mut self, id: Id, fault: Invalid) {
        self.output.outcome.problems.extend(self.nodes.get(id).map(|node| node.problem(fault)));
    }

    /// Sets why a node is not simulated as it stands, and reports that if it is new.
    pub(super) fn set_fault(&mut self, id: Id, fault: Option<Invalid>) {
        match fault {
            Some(fault) if self.faults.get(&id) == Some(&fault) => {}
            Some(fault) => {
                self.faults.insert(id, fault.clone());
                self.report(id, fault);
            }
            None => _ = self.faults.remove(&id),
        }
    }

    #[inline]
    pub fn active_problems(&self, id: Id) -> Option<&ActiveProblems> {
        if self.active_problems.is_empty() { None } else { self.active_problems.get(&id).map(|active_problems| &**active_problems) }
    }

    pub fn set_active_problems(&mut self, id: Id, active_problems: Option<Arc<ActiveProblems>>) {
        self.active_problems.remove(&id);
        self.active_problems.extend(active_problems.map(|active_problems| (id, active_problems)));
    }

    /// Forgets the nodes whose bad values have stopped coming.
    pub(super) fn expire_standing(&mut self) {
        let tick = self.tick();
        self.active_problems.retain(|_, active_problems| active_problems.rejections.iter().any(|rejection| rejection.is_active_at(tick)));
    }

    /// The nodes that have problems, sorted.
    pub fn nodes_with_problems(&self) -> Vec<Id> {
        let mut ids: Vec<Id> = self.active_problems.keys().chain(self.faults.keys()).copied().collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    pub fn problems_of(&self, id: Id) -> impl Iterator<Item = Problem> {
        let rejections = self.active_problems(id).into_iter().flat_map(|active_problems| &active_problems.rejections);
        let rejected =
            rejections.filter(|rejection| rejection.is_active_at(self.tick())).map(|rejection| &rejection.fault);
        let waiting = self.nodes.get(id).is_some_and(|node| node.waiting).then(waiting_for_room);
        let faults = rejected.chain(self.faults.get(&id)).cloned().chain(waiting);
        faults.filter_map(move |fault| Some(self.nodes.get(id)?.problem(fault)))
    }
}
