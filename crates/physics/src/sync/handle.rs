//! The two private components on each entity that a system tracks.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hecs::{Entity, Without, World};

use super::Syncer;
use crate::bodies::Id;
use crate::{Collider, Mesh, Name, RigidBody, Transform, TransformComponent};

/// What the entity's components were at the last sync. It is kept small, since every step reads each one.
#[derive(Default)]
pub(super) struct Seen {
    /// As it stood in the world, which need not be what the simulation has, bit for bit.
    pub transform: Bits,
    /// See [`key`].
    pub key: u64,
}

/// All that tells of an edit other than the transform, in one word.
///
/// Each part is multiplied by an odd number, so a change of any one always changes the word, and changes of several
/// cancel once in 2⁶⁴. The entity is among them since `World::take` can carry this over to another.
#[inline]
pub(super) fn key(
    entity: Entity,
    has: Has,
    body: Option<&RigidBody>,
    collider: Option<&Collider>,
    mesh: Option<&Mesh>,
) -> u64 {
    let stamp = body.map_or(0, |body| body.stamp + 1) << 16 | u64::from(has.0);
    let parts = [entity.to_bits().get(), stamp, collider.map_or(0, Collider::address), mesh.map_or(0, Mesh::address)];
    let odd = [0x9E37_79B9_7F4A_7C15, 0xC2B2_AE3D_27D4_EB4F, 0xD6E8_FEB8_6659_FD93, 0xA076_1D64_78BD_642F];
    parts.into_iter().zip(odd).fold(0, |sum, (part, odd)| sum.wrapping_add(part.wrapping_mul(odd)))
}

pub(super) fn name_key(name: Option<&Name>) -> u64 {
    name.map_or(0, |name| rustc_hash::FxBuildHasher.hash_one(name))
}

/// Which of the other components it had.
#[derive(Clone, Copy)]
pub(super) struct Has(u32);

impl Has {
    /// `extras` has a bit for each of those.
    #[inline]
    pub fn new(transform: bool, parent: bool, joint: bool, extras: u32) -> Self {
        Self([transform, parent, joint].into_iter().fold(extras, |bits, flag| bits << 1 | u32::from(flag)))
    }
}

/// A transform's rotation, position and scale.
#[derive(Clone, Copy, Default)]
pub(super) struct Bits {
    pub rotation: [u32; 4],
    pub position: [u32; 3],
    pub scale: [u32; 3],
}

impl Bits {
    #[inline]
    pub fn of(transform: &Transform) -> Self {
        Self {
            rotation: transform.rotation.to_array().map(f32::to_bits),
            position: transform.position.to_array().map(f32::to_bits),
            scale: transform.scale.to_array().map(f32::to_bits),
        }
    }

    #[inline]
    fn words(&self) -> [u64; 5] {
        let Self { rotation: r, position: p, scale: s } = *self;
        let pairs = [[r[0], r[1]], [r[2], r[3]], [p[0], p[1]], [p[2], s[0]], [s[1], s[2]]];
        pairs.map(|[low, high]| u64::from(low) | u64::from(high) << 32)
    }
}

impl Seen {
    /// With no branch, and two numbers at a time.
    #[inline]
    pub fn has_moved(&self, transform: &impl TransformComponent) -> bool {
        let (seen, now) = (self.transform.words(), Bits::of(&transform.to_transform()).words());
        (0..5).fold(0, |bits, i| bits | (seen[i] ^ now[i])) != 0
    }

    /// Notes the components as seen. A stamp is never given twice in a process, so no other body can pass for this one.
    pub fn see(
        &mut self,
        handle: &mut Handle,
        entity: Entity,
        has: Has,
        mut body: Option<&mut RigidBody>,
        shape: (Option<&Collider>, Option<&Mesh>),
    ) {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        if let Some(body) = &mut body {
            body.stamp = NEXT.fetch_add(1, Ordering::Relaxed);
        }
        self.key = key(entity, has, body.as_deref(), shape.0, shape.1);
        handle.seen = (shape.0.cloned(), shape.1.cloned());
    }
}

/// What a system shares with its handles.
#[derive(Default)]
pub(super) struct Bin {
    /// The id and token of each handle that has been dropped.
    dropped: Mutex<Vec<(Id, u32)>>,
    /// The identity of the system's world; 0 before it has one, and after the system has gone.
    pub world: AtomicUsize,
    /// Whether another system has taken that world over.
    pub ousted: AtomicBool,
}

impl Bin {
    pub fn lock(&self) -> MutexGuard<'_, Vec<(Id, u32)>> {
        self.dropped.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Its `Drop` catches every kind of despawn.
pub(crate) struct Handle {
    pub(super) id: Id,
    token: u32,
    /// See [`name_key`].
    pub(super) name: u64,
    bin: Arc<Bin>,
    /// While these are held, no other value gets their addresses, and a write to a collider moves it.
    seen: (Option<Collider>, Option<Mesh>),
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.bin.lock().push((self.id, self.token));
    }
}

/// The query `Q`, over only the entities that physics does not track.
pub(crate) type Untracked<'a, Q> = Without<Q, &'a Handle>;

impl Syncer {
    pub fn tracks(world: &World, entity: Entity) -> bool {
        world.satisfies::<&Handle>(entity)
    }

    /// The components for an entity of which nothing has been seen yet. An earlier handle to `id` no longer counts.
    pub(super) fn track(&mut self, id: Id, serial: u64) -> (Seen, Handle) {
        self.next_token = self.next_token.wrapping_add(1);
        if self.tokens.len() <= id as usize {
            self.tokens.resize(id as usize + 1, 0);
            self.serials.resize(id as usize + 1, 0);
        }
        self.serials[id as usize] = serial;
        self.tokens[id as usize] = self.next_token;
        (
            Seen::default(),
            Handle { id, token: self.next_token, name: 0, bin: Arc::clone(&self.bin), seen: (None, None) },
        )
    }

    /// The handle's system, if that is another one which is simulating the world with this identity.
    pub(super) fn rival(&self, handle: &Handle, world: usize) -> Option<Arc<Bin>> {
        let is_rival = !Arc::ptr_eq(&handle.bin, &self.bin) && handle.bin.world.load(Ordering::Relaxed) == world;
        is_rival.then(|| Arc::clone(&handle.bin))
    }

    /// Whether this system made the handle, and has not replaced it.
    pub(super) fn owns(&self, handle: &Handle) -> bool {
        Arc::ptr_eq(&handle.bin, &self.bin) && self.tokens.get(handle.id as usize) == Some(&handle.token)
    }
}
