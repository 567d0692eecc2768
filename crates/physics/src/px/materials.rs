//! The process's one table of materials, which all systems share.
//!
//! A step reads the table under no lock that another scene takes. A new entry is safe from that, but a release or a
//! growth of the table is not. So those wait until the table is full, and then for the steps that are running.

use std::collections::BTreeMap;
use std::ptr::NonNull;
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard};

use physx_sys::*;

use super::runtime::physics;

const MOST: usize = 65_535;

/// The bits of the static friction, the friction and the restitution, and the rules by which the last two combine.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Surface([u32; 3], [u8; 2]);

impl Surface {
    /// A rule is an index among average, min, multiply and max.
    pub fn new(static_friction: f32, friction: f32, restitution: f32, rules: [u8; 2]) -> Self {
        Self([static_friction, friction, restitution].map(f32::to_bits), rules)
    }
}

const RULES: [PxCombineMode; 4] =
    [PxCombineMode::Average, PxCombineMode::Min, PxCombineMode::Multiply, PxCombineMode::Max];

struct Entry {
    raw: NonNull<PxMaterial>,
    shapes: usize,
}

// SAFETY: a material is never changed, and is released under `objects`.
unsafe impl Send for Entry {}

pub(super) struct Materials {
    entries: BTreeMap<Surface, Entry>,
    /// How many entries no shape has.
    unused: usize,
    /// The size of PhysX's table, which doubles when it is full.
    capacity: usize,
}

/// Held while shapes, materials and scenes are made or released: all of them read PhysX's table of materials.
pub(super) fn objects() -> MutexGuard<'static, Materials> {
    static OBJECTS: Mutex<Materials> = Mutex::new(Materials { entries: BTreeMap::new(), unused: 0, capacity: 128 });
    OBJECTS.lock().unwrap_or_else(PoisonError::into_inner)
}

static STEPS: RwLock<()> = RwLock::new(());

/// Held through a step. The thread must not ask for [`objects`] meanwhile.
pub(super) fn stepping() -> RwLockReadGuard<'static, ()> {
    STEPS.read().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn has_room_for_material() -> bool {
    objects().has_room()
}

impl Materials {
    fn has_room(&self) -> bool {
        self.entries.len() - self.unused < MOST
    }

    /// The material for one more shape. `None` if it is a new one and there is no room.
    pub fn acquire(&mut self, surface: Surface) -> Option<*mut PxMaterial> {
        if let Some(entry) = self.entries.get_mut(&surface) {
            self.unused -= usize::from(entry.shapes == 0);
            entry.shapes += 1;
            return Some(entry.raw.as_ptr());
        }
        if !self.has_room() {
            return None;
        }
        let full = self.entries.len() == self.capacity;
        let _no_step = full.then(|| STEPS.write().unwrap_or_else(PoisonError::into_inner));
        // Where few are unused it grows instead, so that it is not searched for each new one.
        if full && (self.unused * 4 >= self.capacity || self.capacity == MOST) {
            for (_, entry) in self.entries.extract_if(.., |_, entry| entry.shapes == 0) {
                // SAFETY: this gives up the last reference; a material is a PxRefCounted by single inheritance.
                unsafe { PxRefCounted_release_mut(entry.raw.as_ptr().cast()) }
            }
            self.unused = 0;
        } else if full {
            self.capacity = (2 * self.capacity).min(MOST);
        }
        let [at_rest, sliding, restitution] = surface.0.map(f32::from_bits);
        // SAFETY: the values are validated.
        let raw = NonNull::new(unsafe { PxPhysics_createMaterial_mut(physics(), at_rest, sliding, restitution) })?;
        if surface.1 != [0, 0] {
            let [friction, restitution] = surface.1.map(|rule| RULES[usize::from(rule)]);
            // SAFETY: no shape has the material yet, so no step reads it.
            unsafe {
                PxMaterial_setFrictionCombineMode_mut(raw.as_ptr(), friction);
                PxMaterial_setRestitutionCombineMode_mut(raw.as_ptr(), restitution);
            }
        }
        self.entries.insert(surface, Entry { raw, shapes: 1 });
        Some(raw.as_ptr())
    }

    /// For a shape that has been released.
    pub fn release(&mut self, surface: Surface) {
        if let Some(entry) = self.entries.get_mut(&surface) {
            entry.shapes -= 1;
            self.unused += usize::from(entry.shapes == 0);
        }
    }
}
