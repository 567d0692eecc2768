//! The pairs of colliders whose begin event has been sent and whose end event has not. Contacts and sensors each keep one.

use glam::Vec3;
use hecs::Entity;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Bodies, Id, Nodes};
use crate::{Collider, Contact};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pair {
    pub ids: [Id; 2],
    /// A sensor's pair uses only the entities of this.
    pub contact: Contact,
    /// The last step in which the pair was found.
    pub seen: u64,
}

impl Pair {
    pub fn new(nodes: &Nodes, ids: [Id; 2]) -> Self {
        let entities = ids.map(|id| (nodes[id].entity, nodes.owning_body(id).entity));
        Self { ids, contact: Contact::between(entities), seen: 0 }
    }
}

#[derive(Default)]
pub(crate) struct PairCache {
    pub open: FxHashMap<[Id; 2], Pair>,
    /// The pairs that have ended, until their end events are sent.
    pub closed: Vec<Pair>,
}

/// A [`PairCache`] as a snapshot holds it.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct PairCacheState {
    pub open: Vec<Pair>,
    pub closed: Vec<Pair>,
}

impl PairCacheState {
    pub fn map_entities(&mut self, map: &mut dyn FnMut(&mut Entity)) {
        self.open.iter_mut().chain(&mut self.closed).for_each(|pair| pair.contact.map_entities(map));
    }
}

impl PairCache {
    pub fn from_state(state: &PairCacheState) -> Self {
        Self { open: state.open.iter().map(|pair| (pair.ids, *pair)).collect(), closed: state.closed.clone() }
    }

    pub fn state(&self) -> PairCacheState {
        PairCacheState { open: self.sorted(), closed: self.closed.clone() }
    }

    pub fn shift_origin(&mut self, to: Vec3) {
        self.open.values_mut().chain(&mut self.closed).for_each(|pair| pair.contact.point -= to);
    }

    /// Closes the pairs that the batch being flushed has ended: those with a collider that is gone, that now belongs to
    /// another body, or that no longer `can_pair` with the other.
    pub fn close_invalid(&mut self, bodies: &Bodies, can_pair: impl Fn([&Collider; 2]) -> bool) {
        if !bodies.has_lost_colliders() {
            return;
        }
        let collider = |id: Id| Some(&bodies.get(id).filter(|_| !bodies.was_removed(id))?.attached.as_ref()?.collider);
        self.close(|pair| {
            let [Some(a), Some(b)] = pair.ids.map(collider) else { return true };
            let owners = pair.ids.map(|id| bodies.owning_body(id).entity);
            !can_pair([a, b]) || owners != [pair.contact.body_a, pair.contact.body_b]
        });
    }

    /// Closes the pairs that `has_ended`, in the order of their ids.
    pub fn close(&mut self, mut has_ended: impl FnMut(&Pair) -> bool) {
        let first = self.closed.len();
        self.closed.extend(self.open.extract_if(|_, pair| has_ended(pair)).map(|(_, pair)| pair));
        self.closed[first..].sort_unstable_by_key(|pair| pair.ids);
    }

    /// The open pairs, in the order of their ids.
    pub fn sorted(&self) -> Vec<Pair> {
        let mut pairs: Vec<Pair> = self.open.values().copied().collect();
        pairs.sort_unstable_by_key(|pair| pair.ids);
        pairs
    }
}
