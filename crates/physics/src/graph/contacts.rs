//! The pairs of colliders that touch, as PhysX's touch notifications tell.
//!
//! Two colliders touch when they are within the sum of their contact offsets. One of them is always on a dynamic body.

use thin_vec::ThinVec;

use super::Id;

/// One side of a contact.
#[derive(Clone, Copy)]
pub(crate) struct ContactEnd {
    pub collider: Id,
    pub body: Id,
    pub is_dynamic: bool,
}

/// A contact, as seen from a dynamic body.
#[derive(Clone, Copy)]
pub(crate) struct ContactEdge {
    /// The body's own collider.
    pub collider: Id,
    pub other: ContactEnd,
    /// How many pairs of their shapes PhysX says are touching.
    /// Zero marks an expected contact, which PhysX has yet to confirm.
    shape_pairs: u32,
}

impl ContactEdge {
    fn key(&self) -> [Id; 2] {
        [self.other.collider, self.collider]
    }
}

/// Only dynamic bodies list their contacts, since a floor's list would be as long as the scene is large.
#[derive(Default)]
pub(crate) struct Contacts {
    /// By the id of the body.
    edges: Vec<ThinVec<ContactEdge>>,
    /// By the id of a collider that is not dynamic: how many edges lead to it.
    incoming: Vec<u32>,
    /// Removed colliders that are not dynamic, and to which edges still lead.
    removed: Vec<Id>,
}

/// The item of `list` at `id`. The list grows to hold it.
fn slot<T: Default>(list: &mut Vec<T>, id: Id) -> &mut T {
    if list.len() <= id as usize {
        list.resize_with(id as usize + 1, T::default);
    }
    &mut list[id as usize]
}

impl Contacts {
    /// The contacts of a dynamic body.
    #[inline]
    pub fn of(&self, body: Id) -> &[ContactEdge] {
        self.edges.get(body as usize).map_or(&[], |edges| edges)
    }

    /// The two colliders of each contact of any of `bodies`, once.
    pub fn pairs(&self, bodies: impl Iterator<Item = Id>) -> Vec<[Id; 2]> {
        let sorted =
            |edge: &ContactEdge| [edge.collider.min(edge.other.collider), edge.collider.max(edge.other.collider)];
        let mut pairs: Vec<[Id; 2]> = bodies.flat_map(|body| self.of(body)).map(sorted).collect();
        pairs.sort_unstable();
        pairs.dedup();
        pairs
    }

    /// Notes that a pair of shapes has begun to touch.
    pub fn begin(&mut self, [a, b]: [ContactEnd; 2]) {
        self.add(a, b, 1);
        self.add(b, a, 1);
    }

    /// Notes that a pair of shapes has ceased to touch.
    pub fn end(&mut self, [a, b]: [ContactEnd; 2]) {
        for (own, other) in [(a, b), (b, a)] {
            let Some(index) = self.find(own, other.collider) else { continue };
            let edge = &mut self.edges[own.body as usize][index];
            edge.shape_pairs = edge.shape_pairs.saturating_sub(1);
            if edge.shape_pairs == 0 {
                self.remove(own.body, index);
            }
        }
    }

    /// Adds a contact that PhysX has not found yet: one from a snapshot, or one that a new body's bounds suggest.
    pub fn expect(&mut self, [a, b]: [ContactEnd; 2]) {
        self.add(a, b, 0);
        self.add(b, a, 0);
    }

    /// Removes the expected contacts that PhysX has not confirmed, of a body that it has simulated for a whole step.
    #[inline]
    pub fn remove_unconfirmed(&mut self, body: Id) {
        self.remove_where(body, |edge| edge.shape_pairs == 0);
    }

    /// Removes the contacts of a collider that is leaving the scene, of which PhysX says nothing that can be read.
    /// Those of a collider that is not dynamic stay until [`Self::finish_removals`].
    pub fn remove_collider(&mut self, collider: Id, body: Id) {
        self.remove_where(body, |edge| edge.collider == collider);
        if self.incoming.get(collider as usize).is_some_and(|&count| count > 0) {
            self.removed.push(collider);
        }
    }

    /// Removes the edges that lead to removed colliders, in one pass over all. Returns the body and collider of each.
    pub fn finish_removals(&mut self) -> Vec<[Id; 2]> {
        let mut lost = Vec::new();
        if self.removed.is_empty() {
            return lost;
        }
        self.removed.sort_unstable();
        for (body, edges) in (0..).zip(&mut self.edges) {
            edges.retain(|edge| {
                let is_removed = self.removed.binary_search(&edge.other.collider).is_ok();
                if is_removed {
                    lost.push([body, edge.other.collider]);
                }
                !is_removed
            });
        }
        for collider in self.removed.drain(..) {
            self.incoming[collider as usize] = 0;
        }
        lost
    }

    fn find(&self, own: ContactEnd, other_collider: Id) -> Option<usize> {
        self.of(own.body).binary_search_by_key(&[other_collider, own.collider], ContactEdge::key).ok()
    }

    fn add(&mut self, own: ContactEnd, other: ContactEnd, shape_pairs: u32) {
        if !own.is_dynamic {
            return;
        }
        let edge = ContactEdge { collider: own.collider, other, shape_pairs };
        let edges = slot(&mut self.edges, own.body);
        match edges.binary_search_by_key(&edge.key(), ContactEdge::key) {
            Ok(index) => edges[index].shape_pairs += shape_pairs,
            Err(index) => {
                edges.insert(index, edge);
                if !other.is_dynamic {
                    *slot(&mut self.incoming, other.collider) += 1;
                }
            }
        }
    }

    /// Removes one direction of a contact.
    fn remove(&mut self, body: Id, index: usize) {
        let edge = self.edges[body as usize].remove(index);
        if !edge.other.is_dynamic {
            self.incoming[edge.other.collider as usize] -= 1;
        }
    }

    /// Removes both directions of each of a body's contacts that `is_over`.
    fn remove_where(&mut self, body: Id, is_over: impl Fn(&ContactEdge) -> bool) {
        for index in (0..self.of(body).len()).rev() {
            let edge = self.of(body)[index];
            if !is_over(&edge) {
                continue;
            }
            self.remove(body, index);
            if let Some(mirror) = self.find(edge.other, edge.collider) {
                self.remove(edge.other.body, mirror);
            }
        }
    }
}
