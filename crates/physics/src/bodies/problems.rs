//! The bad values that stand, and the faults of the simulation's own finding.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Bodies, Dirty, Id, Parts};
use crate::{Invalid, Problem};

/// What the sync has turned away of one entity. It is part of the state, so that a restore brings it back.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Standing {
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
    pub fn stands_at(&self, tick: u64) -> bool {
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
    pub fn standing(&self, id: Id) -> Option<&Standing> {
        if self.standing.is_empty() { None } else { self.standing.get(&id).map(|standing| &**standing) }
    }

    pub fn set_standing(&mut self, id: Id, standing: Option<Arc<Standing>>) {
        self.standing.remove(&id);
        self.standing.extend(standing.map(|standing| (id, standing)));
    }

    /// Forgets the nodes whose bad values have stopped coming.
    pub(super) fn expire_standing(&mut self) {
        let tick = self.tick();
        self.standing.retain(|_, standing| standing.rejections.iter().any(|rejection| rejection.stands_at(tick)));
    }

    /// The nodes that have problems, sorted.
    pub fn troubled(&self) -> Vec<Id> {
        let mut ids: Vec<Id> = self.standing.keys().chain(self.faults.keys()).copied().collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    pub fn problems_of(&self, id: Id) -> impl Iterator<Item = Problem> {
        let rejections = self.standing(id).into_iter().flat_map(|standing| &standing.rejections);
        let rejected =
            rejections.filter(|rejection| rejection.stands_at(self.tick())).map(|rejection| &rejection.fault);
        let waiting = self.nodes.get(id).is_some_and(|node| node.waiting).then(waiting_for_room);
        let faults = rejected.chain(self.faults.get(&id)).cloned().chain(waiting);
        faults.filter_map(move |fault| Some(self.nodes.get(id)?.problem(fault)))
    }
}
