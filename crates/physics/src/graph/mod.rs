//! The graph of what touches or holds what.
//!
//! Its vertices are bodies. Its edges are [contacts](Contacts), [joints](JointEdges), and the [supports](Supports)
//! under wheels and feet. An [island](Islands) is a set of dynamic bodies that edges connect.
//!
//! Every list of edges is sorted, so nothing depends on the order in which PhysX's threads found them.

mod contacts;
mod islands;
mod joints;
mod supports;

use serde::{Deserialize, Serialize};

pub(crate) use contacts::{ContactEdge, ContactEnd, Contacts};
pub(crate) use islands::Islands;
pub(crate) use joints::JointEdges;
pub(crate) use supports::{Support, Supports};

/// A node's index. The lowest free one is always taken, so equal runs have equal ids.
pub(crate) type Id = u32;

#[derive(Default)]
pub(crate) struct Graph {
    pub contacts: Contacts,
    pub joints: JointEdges,
    pub supports: Supports,
}

/// The graph's part of a snapshot. Joint edges are left out, since they follow from the joints.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct GraphState {
    /// The two colliders of each contact.
    pub contacts: Vec<[Id; 2]>,
    pub supports: Vec<Support>,
}

impl Graph {
    /// The supports, and the contacts of `bodies`.
    pub fn state(&self, bodies: impl Iterator<Item = Id>) -> GraphState {
        GraphState { contacts: self.contacts.pairs(bodies), supports: self.supports.all().to_vec() }
    }
}
