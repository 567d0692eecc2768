//! Which pairs of colliders may collide.
//!
//! PhysX knows of layers and joints. It finds the contacts of a pair that ignores each other, and those are then dropped
//! before the solver sees them.

use serde::{Deserialize, Serialize};

use super::{Bodies, Dirty, Id, Node, Nodes};

/// A node that another one ignores.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Ignored {
    id: Id,
    /// Tells the node from a later one with the same id.
    serial: u64,
}

/// A node, and another that it lists as ignored.
#[derive(Clone, Copy)]
pub(crate) struct Ignoring {
    pub node: Id,
    pub ignored: Id,
}

impl Nodes {
    /// The nodes in a list of ignored ones that have not been despawned.
    pub fn still_ignored<'a>(&'a self, list: &'a [Ignored]) -> impl Iterator<Item = &'a Node> {
        list.iter().filter_map(|ignored| self.get(ignored.id).filter(|node| node.serial == ignored.serial))
    }

    /// The entry of an `Ignores` that keeps the nodes `a` and `b` from colliding, if there is one.
    pub fn ignoring(&self, a: Id, b: Id) -> Option<Ignoring> {
        self.ignoring_from(a, b).or_else(|| self.ignoring_from(b, a))
    }

    fn ignoring_from(&self, from: Id, to: Id) -> Option<Ignoring> {
        self.self_and_ancestors(from).find_map(|node| {
            let list = self[node].parts.ignores.as_deref()?;
            let is_listed = |&id: &Id| list.iter().any(|ignored| ignored.serial == self[id].serial);
            self.self_and_ancestors(to).find(is_listed).map(|ignored| Ignoring { node, ignored })
        })
    }

    /// Whether the node or an ancestor has an `Ignores`.
    pub(super) fn ignores_any(&self, id: Id) -> bool {
        self.self_and_ancestors(id).any(|node| self[node].parts.ignores.is_some())
    }

    fn self_and_ancestors(&self, id: Id) -> impl Iterator<Item = Id> {
        std::iter::once(id).chain(self.ancestors(id))
    }
}

impl Bodies {
    /// Whether two colliders push on each other when they meet, if either can move. They must be solid, on two bodies
    /// and on each other's layers, and must not be [excluded](Self::is_excluded).
    pub fn may_collide(&self, a: Id, b: Id) -> bool {
        let (Some(first), Some(second)) = (&self.nodes[a].attached, &self.nodes[b].attached) else { return false };
        first.owning_body != second.owning_body
            && !(first.collider.sensor || second.collider.sensor)
            && first.collider.can_collide_with(&second.collider)
            && !self.is_excluded(a, b)
    }

    /// Whether two nodes are kept from colliding, whatever their layers: by an `Ignores`, by a joint, or as a character
    /// and its own ragdoll. They need no colliders.
    pub fn is_excluded(&self, a: Id, b: Id) -> bool {
        self.nodes.ignoring(a, b).is_some()
            || self.is_character_and_limb(a, b)
            || (self.has_joints() && self.joint_without_collision(self.body_of(a), self.body_of(b)).is_some())
    }

    /// Whether one of two nodes is a character, and the other is part of a jointed body under it.
    pub fn is_character_and_limb(&self, a: Id, b: Id) -> bool {
        let is_own_limb = |owner: Id, other: Id| {
            self.nodes[owner].parts.controller().is_some() && self.is_limb_of(self.body_of(other), owner)
        };
        self.has_joints() && (is_own_limb(a, b) || is_own_limb(b, a))
    }

    /// Whether a body is a descendant of `owner` and has a joint, as the parts of a ragdoll do.
    pub fn is_limb_of(&self, body: Id, owner: Id) -> bool {
        self.nodes.ancestors(body).any(|above| above == owner) && self.is_jointed(body)
    }

    /// Notes that a controller has moved out of the way of a dynamic body, so that nothing stops that body at its
    /// collider in this step. The calls must come by rising controller, and then by rising body.
    pub fn note_given_way(&mut self, controller: Id, body: Id) {
        self.stepping.given_way.push([controller, body]);
    }

    /// Whether either of two bodies is a controller that has given way to the other in this step.
    pub fn has_given_way(&self, [a, b]: [Id; 2]) -> bool {
        [[a, b], [b, a]].iter().any(|pair| self.stepping.given_way.binary_search(pair).is_ok())
    }

    /// Sets the nodes that a node ignores. A missing node, as a damaged file could name, is left out.
    pub fn set_ignores(&mut self, id: Id, ignored: Option<&[Id]>) {
        let entry = |&id: &Id| Some(Ignored { id, serial: self.nodes.get(id)?.serial });
        let list = ignored.map(|ignored| ignored.iter().filter_map(entry).collect());
        self.nodes[id].parts.ignores = list;
        self.remake_shapes_under(id);
    }

    /// Marks the shapes of a node and of all its descendants, so that their pairs are found anew.
    pub(super) fn remake_shapes_under(&mut self, id: Id) {
        let mut waiting = vec![id];
        while let Some(node) = waiting.pop() {
            waiting.extend(&self.nodes[node].children);
            self.mark(node, Dirty::SHAPE);
        }
    }
}
