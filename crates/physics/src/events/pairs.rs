//! The book of pairs that have begun and not ended, which contacts and sensors both keep.

use glam::Vec3;
use rustc_hash::FxHashMap;

use crate::Contact;
use crate::simulation::{Id, Nodes};

#[derive(Clone, Copy)]
pub(crate) struct Pair {
    pub ids: [Id; 2],
    /// A sensor's pair uses only the entities.
    pub contact: Contact,
    /// The last step in which it was found.
    pub seen: u64,
}

impl Pair {
    pub fn new(nodes: &Nodes, ids: [Id; 2]) -> Self {
        let [(a, body_a), (b, body_b)] = ids.map(|id| (nodes[id].entity, nodes.holder(id).entity));
        Self {
            ids,
            contact: Contact { a, b, body_a, body_b, point: Vec3::ZERO, normal: Vec3::Y, impulse: 0.0 },
            seen: 0,
        }
    }

    pub fn renamed(&self, rename: impl Fn(hecs::Entity) -> hecs::Entity) -> Self {
        let [a, b, body_a, body_b] =
            [self.contact.a, self.contact.b, self.contact.body_a, self.contact.body_b].map(rename);
        Self { contact: Contact { a, b, body_a, body_b, ..self.contact }, ..*self }
    }
}

#[derive(Default)]
pub(crate) struct Pairs {
    pub open: FxHashMap<[Id; 2], Pair>,
    /// Those that have ended and wait to be told.
    pub closed: Vec<Pair>,
    /// Nodes that have gone since the last settle. Their ids may be another's by the next one.
    retired: Vec<Id>,
    /// Whether any collider has been taken out since the last settle.
    in_doubt: bool,
}

impl Pairs {
    pub fn retire(&mut self, id: Id) {
        if !self.open.is_empty() {
            self.retired.push(id);
            self.in_doubt = true;
        }
    }

    pub fn doubt(&mut self) {
        self.in_doubt = true;
    }

    /// Closes the pairs of nodes that have gone, and those whose colliders no longer `fit` or are another body's.
    pub fn close_unfit(&mut self, nodes: &Nodes, fit: impl Fn([bool; 2]) -> bool) {
        if !std::mem::take(&mut self.in_doubt) {
            return;
        }
        let mut retired = std::mem::take(&mut self.retired);
        retired.sort_unstable();
        let sensor = |id: Id| {
            Some(nodes.get(id).filter(|_| retired.binary_search(&id).is_err())?.built.as_ref()?.collider.sensor)
        };
        let same_bodies =
            |pair: &Pair| pair.ids.map(|id| nodes.holder(id).entity) == [pair.contact.body_a, pair.contact.body_b];
        self.close(|pair| !matches!(pair.ids.map(sensor), [Some(a), Some(b)] if fit([a, b]) && same_bodies(pair)));
        retired.clear();
        self.retired = retired;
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
