//! The parts of a level that two peers both have, so that a save need not carry them.

use std::collections::BTreeMap;
use std::fmt;

use glam::{DVec3, Vec3};
use hecs::Entity;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::payload::{self, Unreadable};
use crate::bodies::{Id, NodeState, Parts};
use crate::geometry::stored::MeshLibrary;
use crate::hash::StableHasher;
use crate::simulation::Snapshot;

/// How far rounding in origin shifts may have moved an entity that still counts as in its place, in metres.
const SHIFT_TOLERANCE: f64 = 0.05;
/// The tolerance grows by this fraction of the coordinates, which is about eight steps of an `f32`.
const RELATIVE_SHIFT_TOLERANCE: f64 = 1e-6;

/// The motionless entities of a level, and their meshes. Get it from [`scenery`](crate::PhysicsSystem::scenery).
///
/// Two peers that have loaded the same level have the same scenery, whatever their entities' handles are.
/// [`Save::to_bytes_without`](crate::Save::to_bytes_without) leaves it out. It stays valid when the origin is shifted.
#[derive(Clone, Default)]
pub struct Scenery {
    /// By digest.
    nodes: FxHashMap<u64, NodeState>,
    /// Each entity's digest. After an origin shift a node has another digest, and is found by its entity.
    digests: FxHashMap<Entity, u64>,
    /// The origin that the nodes' positions are relative to.
    origin: DVec3,
    pub(super) meshes: MeshLibrary,
}

/// Stands in a file for a node that the reader has in its scenery: the digest, and the fields that it does not cover.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "StoredStub", into = "StoredStub")]
struct Stub {
    digest: u64,
    id: Id,
    serial: u64,
    entity: Entity,
    parent: Option<Id>,
    moved_at: u64,
}

/// A [`Stub`] as files have it, with no field names.
type StoredStub = (u64, Id, u64, Entity, Option<Id>, u64);

impl From<StoredStub> for Stub {
    fn from((digest, id, serial, entity, parent, moved_at): StoredStub) -> Self {
        Self { digest, id, serial, entity, parent, moved_at }
    }
}

impl From<Stub> for StoredStub {
    fn from(stub: Stub) -> Self {
        (stub.digest, stub.id, stub.serial, stub.entity, stub.parent, stub.moved_at)
    }
}

/// A stub; a bit for each of the file's snapshots that has it; and its position, if the origin has been shifted since
/// the scenery was taken. Older files lack the position.
#[derive(Serialize, Deserialize)]
struct StubEntry(Stub, u8, #[serde(default)] Option<Vec3>);

/// The nodes that a file leaves out.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Stubs(Vec<StubEntry>);

/// Hashes the parts of a node that are the same in every world that has the level. Adds the node's meshes to `meshes`.
fn digest(state: &NodeState, meshes: &mut MeshLibrary) -> u64 {
    let parts = Parts { parent: None, ..state.parts.clone() };
    let mut bytes = Vec::new();
    payload::write(&(parts, state.world, state.previous, state.wake_counter), meshes, &mut bytes);
    let mut hasher = StableHasher::default();
    hasher.bytes(&bytes);
    hasher.finish()
}

/// Gives a motionless node the world `position` that origin shifts have led to.
fn set_shifted_position(state: &mut NodeState, position: Vec3) {
    state.world.pose.position = position;
    state.previous.position = position;
    if let (None, Some(local)) = (state.parts.parent, &mut state.parts.transform) {
        local.pose.position = position;
    }
}

impl Scenery {
    pub(crate) fn of(snapshot: &Snapshot) -> Self {
        let mut scenery = Self { origin: snapshot.features.origin, ..Self::default() };
        for state in snapshot.bodies.nodes.iter().filter(|state| state.is_inert()) {
            let digest = digest(state, &mut scenery.meshes);
            scenery.nodes.insert(digest, state.clone());
            scenery.digests.insert(state.entity, digest);
        }
        scenery
    }

    /// Removes the nodes of this scenery from `snapshots`, of which there are at most eight. Returns their stubs.
    pub(super) fn take_from(&self, snapshots: &mut [Snapshot]) -> Stubs {
        // The position is in the key as bits, since a float has no total order.
        let mut masks = BTreeMap::<(Stub, Option<[u32; 3]>), u8>::new();
        let mut meshes = MeshLibrary::default();
        for (index, snapshot) in snapshots.iter_mut().enumerate() {
            let origin = snapshot.features.origin;
            snapshot.bodies.nodes.list_all();
            snapshot.bodies.nodes.listed.retain(|state| {
                let Some((digest, position)) = self.find(state, origin, &mut meshes) else { return true };
                let NodeState { id, serial, entity, moved_at, .. } = *state;
                let stub = Stub { digest, id, serial, entity, parent: state.parts.parent, moved_at };
                let bits = position.map(|position| position.to_array().map(f32::to_bits));
                *masks.entry((stub, bits)).or_default() |= 1 << index;
                false
            });
        }
        let position = |bits: [u32; 3]| Vec3::from_array(bits.map(f32::from_bits));
        Stubs(masks.into_iter().map(|((stub, bits), mask)| StubEntry(stub, mask, bits.map(position))).collect())
    }

    /// Finds the node of this scenery that `state`, relative to `origin`, can be rebuilt from bit for bit.
    ///
    /// Returns that node's digest, and the position to give it if the origin has been shifted.
    fn find(&self, state: &NodeState, origin: DVec3, meshes: &mut MeshLibrary) -> Option<(u64, Option<Vec3>)> {
        if !state.is_inert() {
            return None;
        }
        let wanted = digest(state, meshes);
        // After a shift, an equal digest may belong to a neighbour that once had this node's present coordinates.
        let is_same_node = origin == self.origin || self.digests.get(&state.entity) == Some(&wanted);
        if is_same_node && self.nodes.contains_key(&wanted) {
            return Some((wanted, None));
        }

        let original_digest = *self.digests.get(&state.entity)?;
        let mut shifted = self.nodes[&original_digest].clone();
        let position = state.world.pose.position;
        let expected = shifted.world.pose.position.as_dvec3() + self.origin - origin;
        let tolerance = SHIFT_TOLERANCE + RELATIVE_SHIFT_TOLERANCE * expected.length();
        if expected.distance(position.as_dvec3()) > tolerance {
            return None;
        }
        shifted.parts.parent = state.parts.parent;
        set_shifted_position(&mut shifted, position);
        (digest(&shifted, meshes) == wanted).then_some((original_digest, Some(position)))
    }

    /// Adds to `snapshot` the nodes that were left out of it. `index` is its place among the file's snapshots.
    pub(super) fn put_back(&self, stubs: &Stubs, index: u8, snapshot: &mut Snapshot) -> Result<(), Unreadable> {
        let nodes = &mut snapshot.bodies.nodes.listed;
        let count_before = nodes.len();
        for &StubEntry(stub, mask, position) in &stubs.0 {
            if mask >> index & 1 == 0 {
                continue;
            }
            let Stub { digest, id, serial, entity, parent, moved_at } = stub;
            let own = self.nodes.get(&digest).ok_or(Unreadable::Scenery)?.clone();
            let mut state = NodeState { id, serial, entity, moved_at, parts: Parts { parent, ..own.parts }, ..own };
            if let Some(position) = position {
                set_shifted_position(&mut state, position);
            }
            nodes.push(state);
        }
        if nodes.len() > count_before {
            nodes.sort_by_cached_key(|state| state.id);
        }
        Ok(())
    }

    /// Maps each saved entity that was left out to the reader's own entity.
    pub(super) fn entities(&self, stubs: &Stubs) -> FxHashMap<Entity, Entity> {
        let pair = |StubEntry(stub, ..): &StubEntry| Some((stub.entity, self.nodes.get(&stub.digest)?.entity));
        stubs.0.iter().filter_map(pair).collect()
    }
}

impl fmt::Debug for Scenery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scenery").field("entities", &self.nodes.len()).field("meshes", &self.meshes.0.len()).finish()
    }
}
