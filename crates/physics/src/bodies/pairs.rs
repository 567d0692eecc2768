//! The book of pairs that have begun and not ended, which contacts and sensors both keep.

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
    /// A sensor's pair uses only the entities.
    pub contact: Contact,
    /// The last step in which it was found.
    pub seen: u64,
}

impl Pair {
    pub fn new(nodes: &Nodes, ids: [Id; 2]) -> Self {
        Self { ids, contact: Contact::between(ids.map(|id| (nodes[id].entity, nodes.owning_body(id).entity))), seen: 0 }
    }
}

#[derive(Default)]
pub(crate) struct PairCache {
    pub open: FxHashMap<[Id; 2], Pair>,
    /// Those that have ended and wait to be told.
    pub closed: Vec<Pair>,
}

/// [`PairCache`] as a snapshot holds them.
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

    pub fn shift_origin(&mut self, to: Vec3) {
        self.open.values_mut().chain(&mut self.closed).for_each(|pair| pair.contact.point -= to);
    }

    pub fn state(&self) -> PairCacheState {
        PairCacheState { open: self.sorted(), closed: self.closed.clone() }
    }

    /// After a settle: closes the pairs of nodes that have gone, and those whose colliders are another body's or no
    /// longer `fit`.
    pub fn close_invalid(&mut self, bodies: &Bodies, fit: impl Fn([&Collider; 2]) -> bool) {
        if !bodies.has_lost_colliders() {
            return;
        }
        let collider = |id: Id| Some(&bodies.get(id).filter(|_| !bodies.was_removed(id))?.attached.as_ref()?.collider);
        let same_bodies =
            |pair: &Pair| pair.ids.map(|id| bodies.owning_body(id).entity) == [pair.contact.body_a, pair.contact.body_b];
        self.close(|pair| !matches!(pair.ids.map(collider), [Some(a), Some(b)] if fit([a, b]) && same_bodies(pair)));
    }

    pub fn close(&mut self, mut over: impl FnMut(&Pair) -> bool) {
        let from = self.closed.len();
        self.closed.extend(self.open.extract_if(|_, pair| over(pair)).map(|(_, pair)| pair));
        self.closed[from..].sort_unstable_by_key(|pair| pair.ids);
    }

    /// The open pairs, by their ids.
    pub fn sorted(&self) -> Vec<Pair> {
        let mut pairs: Vec<Pair> = self.open.values().copied().collect();
        pairs.sort_unstable_by_key(|pair| pair.ids);
        pairs
    }
}
