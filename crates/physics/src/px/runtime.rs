//! The parts of PhysX that exist once in a process, and the locks that let systems share them.

use std::alloc::{Layout, handle_alloc_error};
use std::cell::Cell;
use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Once, OnceLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use physx_sys::*;

use crate::Error;

/// PhysX's singletons.
/// They are created on first use and never released, so that systems and cooked meshes can be dropped in any order.
pub(super) struct Runtime {
    pub physics: *mut PxPhysics,
    pub pvd: *mut PxPvd,
    /// Whether PhysX was compiled with its asserts and input checks.
    is_checked: bool,
}

// SAFETY: PxPhysics locks its own factories. All that it does not lock is guarded by `objects` and `Access`.
unsafe impl Send for Runtime {}
// SAFETY: PxPhysics locks its own factories. All that it does not lock is guarded by `objects` and `Access`.
unsafe impl Sync for Runtime {}

/// Starts PhysX on the first call.
/// `None` if it would not start, which means that other code in the process has already created a PxFoundation.
pub(super) fn runtime() -> Option<&'static Runtime> {
    static RUNTIME: OnceLock<Option<Runtime>> = OnceLock::new();
    // SAFETY: this runs once, and each pointer is checked before it is used. The callbacks are never freed.
    let start = || unsafe {
        let version = version(5, 1, 3);
        let error_callback = create_error_callback(log_error, null_mut());
        let allocator = create_alloc_callback(allocate, free, null_mut());
        let foundation = phys_PxCreateFoundation(version, allocator, error_callback);
        if foundation.is_null() {
            return None;
        }
        let pvd = phys_PxCreatePvd(foundation);
        let physics = phys_PxCreatePhysics(version, foundation, &tolerances(), false, pvd, null_mut());
        if physics.is_null() || !phys_PxInitExtensions(physics, pvd) {
            return None;
        }
        Some(Runtime { physics, pvd, is_checked: refuses_bad_input(physics) })
    };
    RUNTIME.get_or_init(start).as_ref()
}

/// Set while PhysX is given bad input on purpose, so that its complaint is not logged.
static IS_PROBING: AtomicBool = AtomicBool::new(false);

/// Whether PhysX refuses a negative friction, which only a checked build does.
///
/// # Safety
/// `physics` must be alive, and no other thread may be using it.
unsafe fn refuses_bad_input(physics: *mut PxPhysics) -> bool {
    IS_PROBING.store(true, Ordering::Relaxed);
    // SAFETY: the caller's promise. No shape has the material when it is released.
    let is_refused = unsafe {
        let material = PxPhysics_createMaterial_mut(physics, -1.0, -1.0, 0.0);
        if !material.is_null() {
            PxRefCounted_release_mut(material.cast());
        }
        material.is_null()
    };
    IS_PROBING.store(false, Ordering::Relaxed);
    is_refused
}

/// Logs a warning, once in a process, if PhysX was compiled as a game's debug build does by default.
pub(crate) fn warn_if_checked() {
    static WARNED: Once = Once::new();
    if runtime().is_some_and(|runtime| runtime.is_checked) {
        WARNED.call_once(|| {
            tracing::warn!(
                "PhysX was compiled for debugging, and is slow. Add `[profile.dev.package.physx-sys]` and \
                 `[profile.release.package.physx-sys]` to the game's Cargo.toml, each with `opt-level = 3` and \
                 `debug = false`."
            );
        });
    }
}

/// The error for when [`runtime`] returns `None`.
pub(super) fn not_started() -> Error {
    Error::backend("it would not start; a process can hold only one copy of it")
}

/// The PxPhysics singleton. This panics if PhysX has not started, so call it only once a scene exists.
pub(super) fn physics() -> *mut PxPhysics {
    runtime().expect("a scene exists, so PhysX has started").physics
}

/// The scale that PhysX sets its tolerances by: objects about a metre in size, which move at about 10 m/s.
pub(super) fn tolerances() -> PxTolerancesScale {
    PxTolerancesScale { length: 1.0, speed: 10.0 }
}

/// Calls PhysX's default allocator.
/// PhysX would go on with a null pointer after a failure, so this ends the process instead, as Rust's allocator does.
unsafe extern "C" fn allocate(size: u64, _: *const c_void, _: *const c_void, _: u32, _: *const c_void) -> *mut c_void {
    // SAFETY: the default allocator is a static, and reads only the size.
    let memory = unsafe { PxDefaultAllocator_allocate_mut(get_default_allocator(), size as usize, null(), null(), 0) };
    if memory.is_null() && size > 0 {
        handle_alloc_error(Layout::from_size_align(size as usize, 16).unwrap_or(Layout::new::<u8>()));
    }
    memory
}

unsafe extern "C" fn free(memory: *const c_void, _: *const c_void) {
    // SAFETY: PhysX frees only what `allocate` gave it.
    unsafe { PxDefaultAllocator_deallocate_mut(get_default_allocator(), memory.cast_mut()) }
}

/// Logs a message from PhysX. PhysX's default callback is not used, since it hangs on an error of the kind `Abort`.
unsafe extern "C" fn log_error(code: PxErrorCode, message: *const i8, _file: *const i8, _line: u32, _: *const c_void) {
    if IS_PROBING.load(Ordering::Relaxed) {
        return;
    }
    // SAFETY: PhysX passes a null-terminated string that lives through the call.
    let message = unsafe { CStr::from_ptr(message.cast()) }.to_string_lossy();
    match code {
        PxErrorCode::InvalidParameter
        | PxErrorCode::InvalidOperation
        | PxErrorCode::OutOfMemory
        | PxErrorCode::Abort => {
            tracing::error!("PhysX: {message}");
        }
        // The other kinds include a hull that would not cook, which the caller retries in another way.
        _ => tracing::debug!("PhysX: {message}"),
    }
}

/// The lock behind [`Access`].
static ACCESS_LOCK: RwLock<()> = RwLock::new(());
/// Whether PVD is connected. It is written only under an exclusive [`Access`].
pub(super) static STREAMING: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// Whether this thread holds `ACCESS_LOCK`.
    static HOLDS_ACCESS: Cell<bool> = const { Cell::new(false) };
}

/// A reentrant lock that is held around anything that changes PhysX.
///
/// Threads normally share it. While PVD streams it is exclusive, since every change in the process then goes into one
/// stream. An `Access` that a thread takes while it already holds one has neither guard.
pub(crate) struct Access {
    shared: Option<RwLockReadGuard<'static, ()>>,
    exclusive: Option<RwLockWriteGuard<'static, ()>>,
}

impl Access {
    /// Waits for the lock, unless this thread already holds it.
    pub fn take() -> Self {
        if HOLDS_ACCESS.get() {
            return Self { shared: None, exclusive: None };
        }
        let shared = ACCESS_LOCK.read().unwrap_or_else(PoisonError::into_inner);
        if STREAMING.load(Ordering::Relaxed) {
            drop(shared);
            return Self::exclusive();
        }
        HOLDS_ACCESS.set(true);
        Self { shared: Some(shared), exclusive: None }
    }

    /// Waits until no other thread holds the lock. The calling thread must not hold an `Access`.
    pub(super) fn exclusive() -> Self {
        debug_assert!(!HOLDS_ACCESS.get());
        let exclusive = ACCESS_LOCK.write().unwrap_or_else(PoisonError::into_inner);
        HOLDS_ACCESS.set(true);
        Self { shared: None, exclusive: Some(exclusive) }
    }
}

impl Drop for Access {
    fn drop(&mut self) {
        if self.shared.is_some() || self.exclusive.is_some() {
            HOLDS_ACCESS.set(false);
        }
    }
}

/// A field that takes an [`Access`] in its owner's `Drop`, and holds it while the fields before it are dropped.
#[derive(Default)]
pub(crate) struct DropAccess(Option<Access>);

// SAFETY: it is empty until its owner's `Drop`, and is then dropped on that same thread.
unsafe impl Send for DropAccess {}

impl DropAccess {
    /// Takes the lock. Call this only from the owner's `Drop`.
    pub fn hold(&mut self) {
        self.0 = Some(Access::take());
    }
}
