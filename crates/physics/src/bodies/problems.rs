//! The problems that nodes have: bad values that the sync rejected, and faults that the simulation found.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Parts;
use crate::Invalid;
use crate::graph::Id;

#[derive(Default)]
pub(super) struct Problems {
    /// Why a node's components are not simulated as they are.
    faults: FxHashMap<Id, Invalid>,
    rejected: FxHashMap<Id, Arc<ActiveProblems>>,
}

/// The values of one entity that the sync has rejected. They are part of a snapshot, so that a restore brings them back.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ActiveProblems {
    pub rejections: Vec<Rejection>,
    /// The components at fault, as the game wrote them. They are never simulated.
    pub given: Parts,
}

/// A bad value that has been reported, and is not reported again while it is active.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Rejection {
    pub fault: Invalid,
    /// For a value that does not stay in the world, such as a force: the last step in which the game gave it.
    #[serde(rename = "came")]
    pub last_given: Option<u64>,
}

impl Rejection {
    pub fn is_active_at(&self, tick: u64) -> bool {
        self.last_given.is_none_or(|step| step >= tick - 1)
    }
}

/// The fault of a body that waits to enter a crowd.
pub(crate) fn waiting_for_room() -> Invalid {
    Invalid::new("position", "is among too many other shapes, so it is left out until there is room; spread them out")
}

impl Problems {
    pub fn fault(&self, id: Id) -> Option<&Invalid> {
        self.faults.get(&id)
    }

    /// Sets or clears a node's fault. Returns the fault if it is new.
    pub fn set_fault(&mut self, id: Id, fault: Option<Invalid>) -> Option<Invalid> {
        let Some(fault) = fault else {
            self.faults.remove(&id);
            return None;
        };
        let old = self.faults.insert(id, fault.clone());
        (old.as_ref() != Some(&fault)).then_some(fault)
    }

    #[inline]
    pub fn rejected_values(&self, id: Id) -> Option<&Arc<ActiveProblems>> {
        if self.rejected.is_empty() { None } else { self.rejected.get(&id) }
    }

    pub fn set_rejected_values(&mut self, id: Id, problems: Option<Arc<ActiveProblems>>) {
        match problems {
            Some(problems) => self.rejected.insert(id, problems),
            None => self.rejected.remove(&id),
        };
    }

    pub fn remove(&mut self, id: Id) {
        self.faults.remove(&id);
        self.rejected.remove(&id);
    }

    /// Forgets the nodes whose bad values the game has stopped giving.
    pub fn forget_expired(&mut self, tick: u64) {
        self.rejected.retain(|_, problems| problems.rejections.iter().any(|rejection| rejection.is_active_at(tick)));
    }

    /// The nodes that have problems, sorted.
    pub fn nodes(&self) -> Vec<Id> {
        let mut ids: Vec<Id> = self.rejected.keys().chain(self.faults.keys()).copied().collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    /// A node's problems in the step `tick`.
    pub fn of(&self, id: Id, tick: u64) -> impl Iterator<Item = &Invalid> {
        let rejections = self.rejected_values(id).into_iter().flat_map(|problems| &problems.rejections);
        let active = rejections.filter(move |rejection| rejection.is_active_at(tick));
        active.map(|rejection| &rejection.fault).chain(self.faults.get(&id))
    }
}
