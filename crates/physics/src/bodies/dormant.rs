//! The states of the nodes that do nothing, in a form that snapshots share.

use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::NodeState;
use crate::graph::Id;

const PAGE: usize = 64;

type Page = [Option<Arc<NodeState>>; PAGE];

/// States by id. A clone shares them, so two copies that point at the same state agree about that node.
#[derive(Clone, Default)]
pub(crate) struct Dormant {
    pages: Vec<Option<Arc<Page>>>,
    len: usize,
}

impl Dormant {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn get(&self, id: Id) -> Option<&Arc<NodeState>> {
        self.pages.get(id as usize / PAGE)?.as_ref()?[id as usize % PAGE].as_ref()
    }

    /// Sets or removes a node's state, and returns the old one.
    pub fn replace(&mut self, id: Id, state: Option<Arc<NodeState>>) -> Option<Arc<NodeState>> {
        if state.is_none() && self.get(id).is_none() {
            return None;
        }
        self.pages.resize(self.pages.len().max(id as usize / PAGE + 1), None);
        let page = self.pages[id as usize / PAGE].get_or_insert_with(|| Arc::new([const { None }; PAGE]));
        self.len += usize::from(state.is_some());
        let old = std::mem::replace(&mut Arc::make_mut(page)[id as usize % PAGE], state);
        self.len -= usize::from(old.is_some());
        old
    }

    /// The states, by rising id.
    pub fn iter(&self) -> impl Iterator<Item = &NodeState> {
        self.pages.iter().flatten().flat_map(|page| page.iter().flatten()).map(|state| &**state)
    }

    /// The ids for which the two do not share a state, rising.
    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Id> + 'a {
        let page = |of: &Self, index: usize| of.pages.get(index)?.as_ref().map(Arc::as_ptr);
        let pages =
            (0..self.pages.len().max(other.pages.len())).filter(move |&index| page(self, index) != page(other, index));
        let ids = pages.flat_map(|index| (index * PAGE) as Id..((index + 1) * PAGE) as Id);
        ids.filter(|&id| self.get(id).map(Arc::as_ptr) != other.get(id).map(Arc::as_ptr))
    }
}

/// The state of every node. A file has them as one list.
#[derive(Clone, Default)]
pub(crate) struct NodeStates {
    /// By rising id.
    pub listed: Vec<NodeState>,
    /// The nodes that are not listed.
    pub dormant: Dormant,
}

impl NodeStates {
    pub fn len(&self) -> usize {
        self.listed.len() + self.dormant.len()
    }

    /// The states, by rising id.
    pub fn iter(&self) -> impl Iterator<Item = &NodeState> {
        let mut listed = self.listed.iter().peekable();
        let mut dormant = self.dormant.iter().peekable();
        std::iter::from_fn(move || {
            let next = listed.peek().map_or(Id::MAX, |state| state.id);
            dormant.next_if(|state| state.id < next).or_else(|| listed.next())
        })
    }

    /// Moves those of `ids` that are dormant to the list.
    pub fn list(&mut self, ids: impl IntoIterator<Item = Id>) {
        let before = self.listed.len();
        self.listed.extend(ids.into_iter().filter_map(|id| self.dormant.replace(id, None)).map(Arc::unwrap_or_clone));
        if self.listed.len() > before {
            self.listed.sort_by_cached_key(|state| state.id);
        }
    }

    pub fn list_all(&mut self) {
        if self.dormant.len() > 0 {
            *self = self.iter().cloned().collect();
        }
    }
}

impl FromIterator<NodeState> for NodeStates {
    fn from_iter<I: IntoIterator<Item = NodeState>>(states: I) -> Self {
        Self { listed: states.into_iter().collect(), dormant: Dormant::default() }
    }
}

impl Serialize for NodeStates {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.iter().collect::<Vec<_>>().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for NodeStates {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self { listed: Vec::deserialize(deserializer)?, dormant: Dormant::default() })
    }
}
