//! What two sides both have, so that a save need not carry it.

use std::collections::BTreeMap;
use std::fmt;

use hecs::Entity;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::payload::{self, Unreadable};
use crate::bodies::{Id, NodeState, Parts};
use crate::geometry::stored::Library;
use crate::hash::StableHasher;
use crate::simulation::Snapshot;

/// The entities of a level that lie still, and their meshes. [`scenery`](crate::PhysicsSystem::scenery) gives it.
///
/// Two sides that have loaded the same level have the same scenery, whatever their entities' handles.
/// [`Save::to_bytes_without`](crate::Save::to_bytes_without) leaves it out.
#[derive(Clone, Default)]
pub struct Scenery {
    /// By their digests.
    nodes: FxHashMap<u64, NodeState>,
    pub(super) meshes: Library,
}

/// A node that a file leaves out: its digest, and what that does not cover. They are its id, serial, entity, parent and
/// last move.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Stub(u64, Id, u64, Entity, Option<Id>, u64);

/// Each with a bit for each of the file's snapshots that has it.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Stubs(Vec<(Stub, u8)>);

/// A hash of all about a node that another world would have the same. It adds the node's meshes to `meshes`.
fn digest(state: &NodeState, meshes: &mut Library) -> u64 {
    let (mut bytes, mut hasher) = (Vec::new(), StableHasher::default());
    let parts = Parts { parent: None, ..state.parts.clone() };
    payload::write(&(parts, state.world, state.previous, state.wake_counter), meshes, &mut bytes);
    hasher.bytes(&bytes);
    hasher.finish()
}

impl Scenery {
    pub(crate) fn of(snapshot: &Snapshot) -> Self {
        let mut meshes = Library::default();
        let inert = snapshot.bodies.nodes.iter().filter(|state| state.is_inert());
        let nodes = inert.map(|state| (digest(state, &mut meshes), state.clone())).collect();
        Self { nodes, meshes }
    }

    /// Takes its own nodes out of `snapshots`, of which there are at most eight.
    pub(super) fn take_from(&self, snapshots: &mut [Snapshot]) -> Stubs {
        let (mut stubs, meshes) = (BTreeMap::<Stub, u8>::new(), &mut Library::default());
        for (index, snapshot) in snapshots.iter_mut().enumerate() {
            snapshot.bodies.nodes.list_all();
            snapshot.bodies.nodes.listed.retain(|state| {
                let digest = state.is_inert().then(|| digest(state, meshes));
                let Some(digest) = digest.filter(|digest| self.nodes.contains_key(digest)) else { return true };
                let stub = Stub(digest, state.id, state.serial, state.entity, state.parts.parent, state.moved_at);
                *stubs.entry(stub).or_default() |= 1 << index;
                false
            });
        }
        Stubs(stubs.into_iter().collect())
    }

    /// Puts the nodes back into the snapshot of that `index`.
    pub(super) fn put_back(&self, stubs: &Stubs, index: u8, snapshot: &mut Snapshot) -> Result<(), Unreadable> {
        let nodes = &mut snapshot.bodies.nodes.listed;
        let before = nodes.len();
        for &(Stub(digest, id, serial, entity, parent, moved_at), _) in
            stubs.0.iter().filter(|stub| stub.1 >> index & 1 == 1)
        {
            let own = self.nodes.get(&digest).ok_or(Unreadable::Scenery)?.clone();
            nodes.push(NodeState { id, serial, entity, moved_at, parts: Parts { parent, ..own.parts }, ..own });
        }
        if nodes.len() > before {
            nodes.sort_by_cached_key(|state| state.id);
        }
        Ok(())
    }

    /// This side's entity for each saved one that was left out.
    pub(super) fn entities(&self, stubs: &Stubs) -> FxHashMap<Entity, Entity> {
        stubs.0.iter().filter_map(|(stub, _)| Some((stub.3, self.nodes.get(&stub.0)?.entity))).collect()
    }
}

impl fmt::Debug for Scenery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scenery").field("entities", &self.nodes.len()).field("meshes", &self.meshes.0.len()).finish()
    }
}
