//! The process's one table of materials, which all systems share.
//!
//! A step reads PhysX's table without any lock that another scene would take. Adding an entry meanwhile is safe, but
//! releasing one or growing the table is not. So both are put off until the table is full, and then wait until no
//! step is running.

use std::collections::BTreeMap;
use std::ptr::NonNull;
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard};

use physx_sys::*;

use super::runtime::physics;

/// PhysX indexes its materials with 16 bits.
const MAX_MATERIALS: usize = 65_535;
/// The size that PhysX's table starts with.
const INITIAL_CAPACITY: usize = 128;

/// The values of a material, as a key. Each number is kept as the bits of its `f32`, so that keys can be ordered.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct MaterialKey {
    static_friction: u32,
    dynamic_friction: u32,
    restitution: u32,
    /// How the friction and the restitution combine with another material's, as indices into [`COMBINE_MODES`].
    combine_modes: [u8; 2],
}

impl MaterialKey {
    /// `combine_modes` are for friction and for restitution. 0 is average, 1 min, 2 multiply and 3 max.
    pub fn new(static_friction: f32, dynamic_friction: f32, restitution: f32, combine_modes: [u8; 2]) -> Self {
        Self {
            static_friction: static_friction.to_bits(),
            dynamic_friction: dynamic_friction.to_bits(),
            restitution: restitution.to_bits(),
            combine_modes,
        }
    }

    /// Adds a material with these values to PhysX's table.
    fn create_material(self) -> Option<NonNull<PxMaterial>> {
        let static_friction = f32::from_bits(self.static_friction);
        let dynamic_friction = f32::from_bits(self.dynamic_friction);
        let restitution = f32::from_bits(self.restitution);
        // SAFETY: the values have been validated.
        let raw = unsafe { PxPhysics_createMaterial_mut(physics(), static_friction, dynamic_friction, restitution) };
        let material = NonNull::new(raw)?;
        if self.combine_modes != [0, 0] {
            let [for_friction, for_restitution] = self.combine_modes.map(|mode| COMBINE_MODES[usize::from(mode)]);
            // SAFETY: no shape has the material yet, so no step reads it.
            unsafe {
                PxMaterial_setFrictionCombineMode_mut(raw, for_friction);
                PxMaterial_setRestitutionCombineMode_mut(raw, for_restitution);
            }
        }
        Some(material)
    }
}

const COMBINE_MODES: [PxCombineMode; 4] =
    [PxCombineMode::Average, PxCombineMode::Min, PxCombineMode::Multiply, PxCombineMode::Max];

struct Entry {
    raw: NonNull<PxMaterial>,
    /// How many shapes use the material.
    shape_count: usize,
}

// SAFETY: a material is never changed, and is released only under the lock of `objects`.
unsafe impl Send for Entry {}

/// One PhysX material for each distinct [`MaterialKey`].
pub(super) struct Materials {
    entries: BTreeMap<MaterialKey, Entry>,
    /// How many entries no shape uses.
    unused_count: usize,
    /// The size of PhysX's table, which doubles when it is full.
    capacity: usize,
}

/// Locks the materials. Hold this to create or release a shape, a material or a scene: each reads PhysX's table.
pub(super) fn objects() -> MutexGuard<'static, Materials> {
    static MATERIALS: Mutex<Materials> =
        Mutex::new(Materials { entries: BTreeMap::new(), unused_count: 0, capacity: INITIAL_CAPACITY });
    MATERIALS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Every running step shares this lock. It is held exclusively while materials are released or the table grows.
static STEP_LOCK: RwLock<()> = RwLock::new(());

/// Hold this through a step. The thread must not call [`objects`] meanwhile, or it may deadlock.
pub(super) fn stepping() -> RwLockReadGuard<'static, ()> {
    STEP_LOCK.read().unwrap_or_else(PoisonError::into_inner)
}

/// Whether one more distinct material can be created.
pub(crate) fn has_room_for_material() -> bool {
    objects().has_room()
}

impl Materials {
    fn has_room(&self) -> bool {
        self.entries.len() - self.unused_count < MAX_MATERIALS
    }

    /// The material for a new shape. `None` if the material would be a new one and there is no room for it.
    pub fn acquire(&mut self, surface: MaterialKey) -> Option<*mut PxMaterial> {
        if let Some(entry) = self.entries.get_mut(&surface) {
            if entry.shape_count == 0 {
                self.unused_count -= 1;
            }
            entry.shape_count += 1;
            return Some(entry.raw.as_ptr());
        }
        if !self.has_room() {
            return None;
        }
        let is_full = self.entries.len() == self.capacity;
        // The lock is held until the material is created, since that is when PhysX grows its table.
        let _no_steps = is_full.then(|| STEP_LOCK.write().unwrap_or_else(PoisonError::into_inner));
        if is_full {
            self.make_room();
        }
        let raw = surface.create_material()?;
        self.entries.insert(surface, Entry { raw, shape_count: 1 });
        Some(raw.as_ptr())
    }

    /// Releases the unused materials of a full table, or else lets the table grow. No step may be running.
    fn make_room(&mut self) {
        // Releasing only a few would leave the table nearly full, to be searched again for each new material.
        let is_worth_releasing = self.unused_count * 4 >= self.capacity;
        if is_worth_releasing || self.capacity == MAX_MATERIALS {
            for (_, entry) in self.entries.extract_if(.., |_, entry| entry.shape_count == 0) {
                // SAFETY: this gives up the last reference. PxMaterial inherits singly from PxRefCounted.
                unsafe { PxRefCounted_release_mut(entry.raw.as_ptr().cast()) }
            }
            self.unused_count = 0;
        } else {
            self.capacity = (2 * self.capacity).min(MAX_MATERIALS);
        }
    }

    /// Call this when a shape with this material has been released.
    pub fn release(&mut self, surface: MaterialKey) {
        if let Some(entry) = self.entries.get_mut(&surface) {
            entry.shape_count -= 1;
            if entry.shape_count == 0 {
                self.unused_count += 1;
            }
        }
    }
}
