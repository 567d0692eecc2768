//! Bounds the cost of bodies and characters that are put inside one another.
//!
//! Shapes in one place all pair up, so their contacts grow with the square of their number. Each moving collider is
//! checked as it arrives, which is when it is built or teleported. One with no more neighbours than in a packed pile
//! always comes in. The others are crowded, and share one budget of neighbours. A batch of edits that would pass the
//! budget has its crowded bodies wait, as if disabled. Each step then retries a few of them.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::feature::Feature;
use crate::bodies::set_membership;
use crate::bodies::{AttachedShapes, Bodies, Dirty, Id, waiting_for_room};
use crate::tuning::crowds::{PACKED_NEAR, PACKED_OVERLAPPING, RETRIES, RETRY_BUDGET};
use crate::{Aabb, limits, px};

#[derive(Default)]
pub(crate) struct Crowds {
    state: CrowdsState,
    /// The bodies that have stopped waiting in the batch that is being settled. Their problem has been reported.
    released: BTreeSet<Id>,
    batch: Batch,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CrowdsState {
    /// The colliders in the scene that were crowded when they were last counted.
    crowded: BTreeSet<Id>,
    /// The bodies and characters that wait for room.
    waiting: BTreeSet<Id>,
}

/// What the next settle brings into the scene.
#[derive(Clone, Copy, Default, PartialEq)]
enum Batch {
    #[default]
    Edits,
    Retries,
    /// The nodes of a snapshot, which were checked when they first arrived.
    Restored,
}

impl Feature for Crowds {
    type State = CrowdsState;

    fn node_changed(&mut self, bodies: &Bodies, id: Id) {
        set_membership(&mut self.state.waiting, id, bodies.get(id).is_some_and(|node| node.waiting));
    }

    fn flushed(&mut self, _: &Bodies) {
        self.released.clear();
        self.batch = Batch::Edits;
    }

    fn state(&self) -> CrowdsState {
        self.state.clone()
    }

    fn restore(bodies: &mut Bodies, state: &CrowdsState) -> Self {
        let mut state = state.clone();
        // A damaged file may name any id.
        state.waiting.retain(|&id| bodies.get(id).is_some_and(|node| node.moves_itself()));
        for &id in &state.waiting {
            bodies.set_waiting(id, true);
        }
        Self { state, released: BTreeSet::new(), batch: Batch::Restored }
    }
}

impl Crowds {
    /// The bodies and characters that wait for room, by rising id.
    pub fn waiting(&self) -> impl Iterator<Item = Id> {
        self.state.waiting.iter().copied()
    }

    /// Before the actors are settled: releases each waiting body that the game has moved, or given another role.
    pub fn release_edited(&mut self, bodies: &mut Bodies) {
        if self.state.waiting.is_empty() || self.batch != Batch::Edits {
            return;
        }
        bodies.for_each_dirty(Dirty::TRANSFORM | Dirty::ROLE, |bodies, id| {
            self.released.extend(set_group_waiting(bodies, id, false));
        });
    }

    /// Before a step: releases a few waiting bodies, other ones each time. Returns whether there is a batch to settle.
    pub fn retry(&mut self, bodies: &mut Bodies) -> bool {
        let waiting = &self.state.waiting;
        if waiting.is_empty() {
            return false;
        }
        let first = bodies.tick().wrapping_mul(RETRIES as u64) % waiting.len() as u64;
        for &id in waiting.iter().cycle().skip(first as usize).take(RETRIES) {
            if self.released.len() < RETRIES {
                self.released.extend(set_group_waiting(bodies, id, false));
            }
        }
        self.batch = Batch::Retries;
        true
    }

    /// After the actors are settled: has the crowded arrivals wait if they would pass the budget. Returns whether any
    /// must, in which case the actors need settling again.
    pub fn enforce_budget(&mut self, bodies: &mut Bodies) -> bool {
        let budget = match self.batch {
            Batch::Edits => limits::CROWD_NEIGHBOURS,
            Batch::Retries => RETRY_BUDGET,
            Batch::Restored => return false,
        };
        let mut arrivals = BTreeSet::new();
        bodies.for_each_dirty(Dirty::TELEPORTED | Dirty::SHAPE, |bodies, id| {
            let dirty = bodies[id].dirty;
            let has_arrived = dirty.intersects(Dirty::SHAPE) || !dirty.intersects(Dirty::TURNED);
            if has_arrived && is_crowded(bodies, id) {
                arrivals.insert(id);
            }
        });
        if arrivals.is_empty() {
            return false;
        }

        let crowded = &mut self.state.crowded;
        crowded.retain(|&id| !arrivals.contains(&id) && is_crowded(bodies, id));
        if fit_in_budget(bodies, crowded.union(&arrivals).copied(), budget) {
            crowded.append(&mut arrivals);
            return false;
        }
        for collider in arrivals {
            let body = bodies.body_of(collider);
            for member in set_group_waiting(bodies, body, true) {
                if !self.released.contains(&member) {
                    bodies.report(member, waiting_for_room());
                }
            }
        }
        true
    }
}

/// Sets whether a body waits, along with the dynamic bodies that joints link to it, so that a ragdoll stays whole.
/// Returns the bodies that this changed.
fn set_group_waiting(bodies: &mut Bodies, body: Id, waiting: bool) -> Vec<Id> {
    let mut changed = Vec::new();
    let mut pending = vec![body];
    while let Some(member) = pending.pop() {
        if bodies[member].waiting == waiting {
            continue;
        }
        bodies.set_waiting(member, waiting);
        changed.push(member);
        bodies.all_joints_of(member, |joint| {
            for end in bodies[joint].parts.joint.iter().flat_map(|record| record.ends()) {
                let other = bodies.body_of(end);
                if bodies[other].waiting || bodies[other].dynamic().is_some() {
                    pending.push(other);
                }
            }
        });
    }
    changed
}

/// The node's collider, if it belongs to a dynamic body or a character and can make contacts.
fn moving_collider(bodies: &Bodies, id: Id) -> Option<&AttachedShapes> {
    let attached = bodies.get(id)?.attached.as_ref()?;
    let makes_contacts = !attached.collider.sensor && attached.collider.collides_with.0 != 0;
    (makes_contacts && bodies[attached.owning_body].moves_itself()).then_some(attached)
}

/// Whether any shape of the node's collider has more neighbours than it would in a packed pile.
fn is_crowded(bodies: &Bodies, id: Id) -> bool {
    let Some(collider) = moving_collider(bodies, id) else { return false };
    let is_too_many = |count: Neighbours| count.overlapping > PACKED_OVERLAPPING || count.near > PACKED_NEAR;
    bodies.solids(id).any(|shape| {
        let search = Search { bodies, collider, bounds: shape.bounds() };
        search.may_find_more_than(PACKED_OVERLAPPING) && is_too_many(search.count_until(is_too_many))
    })
}

/// Whether the shapes of these colliders have at most `budget` near neighbours in all.
fn fit_in_budget(bodies: &Bodies, colliders: impl Iterator<Item = Id>, budget: usize) -> bool {
    let mut total = 0;
    for id in colliders {
        let Some(collider) = moving_collider(bodies, id) else { continue };
        for shape in bodies.solids(id) {
            let search = Search { bodies, collider, bounds: shape.bounds() };
            total += search.count_until(|count| total + count.near > budget).near;
            if total > budget {
                return false;
            }
        }
    }
    true
}

/// The shapes of other bodies that one shape can collide with, judged by their bounds.
#[derive(Clone, Copy, Default)]
struct Neighbours {
    overlapping: usize,
    /// Those that are near enough for a contact, the overlapping ones included.
    near: usize,
}

/// A search for the neighbours of one shape of `collider`.
struct Search<'a> {
    bodies: &'a Bodies,
    collider: &'a AttachedShapes,
    /// The shape's bounds.
    bounds: Aabb,
}

impl Search<'_> {
    /// The region in which PhysX pairs the shape with others.
    fn contact_region(&self) -> Aabb {
        self.bounds.grown(2.0 * self.bodies.settings().solver.contact_offset)
    }

    /// Calls `is_done` with the collider of each shape that may be a neighbour, until it returns true.
    fn visit_until(&self, is_done: impl FnMut(Id) -> bool) {
        let mask = px::QueryMask::of_shape(self.collider.collider.collides_with.0, false);
        self.bodies.scene().visit_until(px::QueryFlags::all(), self.contact_region().grown(1e-3), mask, is_done);
    }

    /// A quick test that reads no node, and clears nearly every shape.
    fn may_find_more_than(&self, most: usize) -> bool {
        let mut visits = 0;
        self.visit_until(|_| {
            visits += 1;
            visits > most
        });
        visits > most
    }

    /// Counts the neighbours, but may stop once there are `enough`.
    fn count_until(&self, enough: impl Fn(Neighbours) -> bool) -> Neighbours {
        let region = self.contact_region();
        let mut count = Neighbours::default();
        let mut compounds = FxHashSet::default();
        self.visit_until(|id| {
            let Some(other) = &self.bodies[id].attached else { return false };
            let collides = other.owning_body != self.collider.owning_body
                && other.collider.can_collide_with(&self.collider.collider);
            // Which shapes the query shows depends on its tree, so each is tested exactly, and only once.
            if collides && (other.shapes.len() == 1 || compounds.insert(id)) {
                for bounds in self.bodies.solids(id).map(|shape| shape.bounds()) {
                    count.overlapping += usize::from(bounds.intersects(self.bounds));
                    count.near += usize::from(bounds.intersects(region));
                }
            }
            enough(count)
        });
        count
    }
}
