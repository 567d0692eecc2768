//! [`LastSeen`] and [`Handle`], the two private components on each entity that a system tracks.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hecs::{Entity, Without, World};

use super::Syncer;
use crate::bodies::Id;
use crate::{Collider, Mesh, Name, RigidBody, Transform, TransformComponent};

/// A summary of the entity's components at the last sync. It is small, since every step reads it for every entity.
#[derive(Default)]
pub(super) struct LastSeen {
    /// The transform as the world had it. The simulation's copy may differ in its last bits.
    pub transform: TransformBits,
    /// The [`change_key`] of the other components.
    pub change_key: u64,
}

/// One word that changes with every edit of the body, the collider or the mesh, and when a component comes or goes.
///
/// Each part is multiplied by an odd number, so a change of one part always changes the word. Changes of several parts
/// cancel with a chance of 2⁻⁶⁴. The entity is a part because `World::take` can move the word to another entity.
#[inline]
pub(super) fn change_key(
    entity: Entity,
    mask: ComponentMask,
    body: Option<&RigidBody>,
    collider: Option<&Collider>,
    mesh: Option<&Mesh>,
) -> u64 {
    const MULTIPLIERS: [u64; 4] =
        [0x9E37_79B9_7F4A_7C15, 0xC2B2_AE3D_27D4_EB4F, 0xD6E8_FEB8_6659_FD93, 0xA076_1D64_78BD_642F];
    let stamp = body.map_or(0, |body| body.stamp + 1);
    let parts = [
        entity.to_bits().get(),
        stamp << 16 | u64::from(mask.0),
        collider.map_or(0, Collider::address),
        mesh.map_or(0, Mesh::address),
    ];
    parts.into_iter().zip(MULTIPLIERS).fold(0, |sum, (part, factor)| sum.wrapping_add(part.wrapping_mul(factor)))
}

/// A hash of an entity's name, or 0 if it has none.
pub(super) fn name_hash(name: Option<&Name>) -> u64 {
    name.map_or(0, |name| rustc_hash::FxBuildHasher.hash_one(name))
}

/// One bit each for whether an entity has a transform, a parent, a joint, and each of the extras.
#[derive(Clone, Copy)]
pub(super) struct ComponentMask(u32);

impl ComponentMask {
    /// `extras` is the result of [`extras::mask`](super::extras::mask).
    #[inline]
    pub fn new(has_transform: bool, has_parent: bool, has_joint: bool, extras: u32) -> Self {
        let flags = [has_transform, has_parent, has_joint];
        Self(flags.into_iter().fold(extras, |bits, flag| bits << 1 | u32::from(flag)))
    }
}

/// A transform as raw bits, so that a NaN equals itself and the two zeros differ.
#[derive(Clone, Copy, Default)]
pub(super) struct TransformBits {
    pub rotation: [u32; 4],
    pub position: [u32; 3],
    pub scale: [u32; 3],
}

impl TransformBits {
    #[inline]
    pub fn of(transform: &Transform) -> Self {
        Self {
            rotation: transform.rotation.to_array().map(f32::to_bits),
            position: transform.position.to_array().map(f32::to_bits),
            scale: transform.scale.to_array().map(f32::to_bits),
        }
    }

    /// The ten numbers, packed in pairs.
    #[inline]
    fn words(&self) -> [u64; 5] {
        let Self { rotation, position, scale } = *self;
        let pairs = [
            [rotation[0], rotation[1]],
            [rotation[2], rotation[3]],
            [position[0], position[1]],
            [position[2], scale[0]],
            [scale[1], scale[2]],
        ];
        pairs.map(|[low, high]| u64::from(low) | u64::from(high) << 32)
    }
}

impl LastSeen {
    /// Whether `transform` differs in any bit from the one last seen. For speed, the comparison has no branch.
    #[inline]
    pub fn has_moved(&self, transform: &impl TransformComponent) -> bool {
        let seen = self.transform.words();
        let now = TransformBits::of(&transform.to_transform()).words();
        (0..5).fold(0, |difference, index| difference | (seen[index] ^ now[index])) != 0
    }

    /// Records all the components but the transform as seen, and gives the body a new stamp.
    pub fn update(
        &mut self,
        handle: &mut Handle,
        entity: Entity,
        mask: ComponentMask,
        mut body: Option<&mut RigidBody>,
        collider: Option<&Collider>,
        mesh: Option<&Mesh>,
    ) {
        // No stamp is given twice in a process, so a body that replaces this one cannot be mistaken for it.
        static NEXT_STAMP: AtomicU64 = AtomicU64::new(1);
        if let Some(body) = &mut body {
            body.stamp = NEXT_STAMP.fetch_add(1, Ordering::Relaxed);
        }
        self.change_key = change_key(entity, mask, body.as_deref(), collider, mesh);
        handle.pinned_collider = collider.cloned();
        handle.pinned_mesh = mesh.cloned();
    }
}

/// The state that a system shares with all its handles.
#[derive(Default)]
pub(super) struct SharedState {
    /// The node id and the token of each handle that has been dropped.
    despawn_queue: Mutex<Vec<(Id, u32)>>,
    /// The id of the system's world. It is 0 before the system has a world, and after the system is dropped.
    pub world_id: AtomicUsize,
    /// Whether another system has taken the world over.
    pub is_replaced: AtomicBool,
}

impl SharedState {
    pub fn despawn_queue(&self) -> MutexGuard<'_, Vec<(Id, u32)>> {
        self.despawn_queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Links an entity to its node. Dropping it queues the node's removal, which catches every kind of despawn.
pub(crate) struct Handle {
    pub(super) id: Id,
    token: u32,
    /// The [`name_hash`] at the last sync.
    pub(super) name_hash: u64,
    shared: Arc<SharedState>,
    /// A clone of the collider last seen. It keeps the address from being reused, and makes a write copy the value.
    pinned_collider: Option<Collider>,
    /// A clone of the mesh last seen. It keeps the address from being reused.
    pinned_mesh: Option<Mesh>,
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.shared.despawn_queue().push((self.id, self.token));
    }
}

/// The query `Q`, over only the entities that physics does not track.
pub(crate) type Untracked<'a, Q> = Without<Q, &'a Handle>;

impl Syncer {
    /// Whether a physics system tracks `entity`.
    pub fn tracks(world: &World, entity: Entity) -> bool {
        world.satisfies::<&Handle>(entity)
    }

    /// Makes the private components for the node `id`, with nothing seen yet. Earlier handles to `id` become stale.
    pub(super) fn track(&mut self, id: Id, serial: u64) -> (LastSeen, Handle) {
        let index = id as usize;
        if self.tokens.len() <= index {
            self.tokens.resize(index + 1, 0);
            self.serials.resize(index + 1, 0);
        }
        self.last_token = self.last_token.wrapping_add(1);
        self.tokens[index] = self.last_token;
        self.serials[index] = serial;
        let handle = Handle {
            id,
            token: self.last_token,
            name_hash: 0,
            shared: Arc::clone(&self.shared),
            pinned_collider: None,
            pinned_mesh: None,
        };
        (LastSeen::default(), handle)
    }

    /// The shared state of the system that made `handle`, if that is another system and it simulates `world_id`.
    pub(super) fn other_system(&self, handle: &Handle, world_id: usize) -> Option<Arc<SharedState>> {
        let is_other = !Arc::ptr_eq(&handle.shared, &self.shared);
        (is_other && handle.shared.world_id.load(Ordering::Relaxed) == world_id).then(|| Arc::clone(&handle.shared))
    }

    /// Whether this system made `handle`, and has not replaced it.
    pub(super) fn owns(&self, handle: &Handle) -> bool {
        Arc::ptr_eq(&handle.shared, &self.shared) && self.tokens.get(handle.id as usize) == Some(&handle.token)
    }
}
