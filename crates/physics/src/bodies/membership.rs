//! Which `Breakable` and which `Structure` a collider falls under.

use super::{Id, Node, Nodes};

impl Nodes {
    /// The node and those of its ancestors that are on the same body, nearest first.
    fn lineage_in_body(&self, id: Id) -> impl Iterator<Item = Id> {
        let next = |&below: &Id| self[below].parts.parent.filter(|_| self[below].kind().is_none());
        std::iter::successors(Some(id), next)
    }

    /// The node whose `Breakable` covers this one.
    pub fn breakable_of(&self, id: Id) -> Option<Id> {
        self.lineage_in_body(id).find(|&above| self[above].parts.breakable.is_some())
    }

    /// The ancestor whose `Structure` covers this node. A structure's own node is not part of any.
    pub fn structure_of(&self, id: Id) -> Option<Id> {
        self.lineage_in_body(id).find(|&above| self[above].parts.structure.is_some()).filter(|&root| root != id)
    }

    /// The node and those of its descendants that are on the same body, parents first.
    pub fn subtree_in_body(&self, id: Id) -> Vec<Id> {
        let mut found = vec![id];
        let mut next = 0;
        while let Some(&parent) = found.get(next) {
            found.extend(self[parent].children.iter().filter(|&&child| self[child].kind().is_none()));
            next += 1;
        }
        found
    }
}

impl Node {
    /// Whether the node has a solid collider in the scene that is made of convex shapes, and is no character.
    pub fn is_convex_solid(&self) -> bool {
        let attached = self.attached.as_ref().filter(|attached| !attached.collider.sensor);
        attached.is_some_and(|attached| attached.sub_shapes().all(|sub_shape| sub_shape.is_convex()))
            && self.parts.controller().is_none()
    }
}
