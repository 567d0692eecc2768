//! The parts of PhysX that exist once in a process, and the locks that let systems share them.

use std::alloc::{Layout, handle_alloc_error};
use std::cell::Cell;
use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{OnceLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use physx_sys::*;

use crate::Error;

/// Made on first use and never released, so that systems and cooked meshes can be dropped in any order.
pub(super) struct Runtime {
    pub physics: *mut PxPhysics,
    pub pvd: *mut PxPvd,
}

// SAFETY: PxPhysics locks its own factories. What it does not lock is behind `objects` and `Access`.
unsafe impl Send for Runtime {}
// SAFETY: as above.
unsafe impl Sync for Runtime {}

/// `None` if PhysX would not start, which means that other code in the process has its foundation.
pub(super) fn runtime() -> Option<&'static Runtime> {
    static RUNTIME: OnceLock<Option<Runtime>> = OnceLock::new();
    // SAFETY: this runs once, and each pointer is checked before it is used. The callbacks are never freed.
    let start = || unsafe {
        let version = version(5, 1, 3);
        let errors = create_error_callback(report, null_mut());
        let foundation = phys_PxCreateFoundation(version, create_alloc_callback(allocate, free, null_mut()), errors);
        if foundation.is_null() {
            return None;
        }
        let pvd = phys_PxCreatePvd(foundation);
        let physics = phys_PxCreatePhysics(version, foundation, &tolerances(), false, pvd, null_mut());
        (!physics.is_null() && phys_PxInitExtensions(physics, pvd)).then_some(Runtime { physics, pvd })
    };
    RUNTIME.get_or_init(start).as_ref()
}

pub(super) fn not_started() -> Error {
    Error::backend("it would not start; a process can hold only one copy of it")
}

/// For code that can only be reached once a scene exists.
pub(super) fn physics() -> *mut PxPhysics {
    runtime().expect("a scene exists, so PhysX has started").physics
}

/// Objects of about a metre, at about 10 m/s.
pub(super) fn tolerances() -> PxTolerancesScale {
    PxTolerancesScale { length: 1.0, speed: 10.0 }
}

/// PhysX's own allocator. Where that fails PhysX would go on with a null pointer, so this ends the process as Rust does.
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

/// Stands in for PhysX's own error callback, which never returns from an abort.
unsafe extern "C" fn report(code: PxErrorCode, message: *const i8, _file: *const i8, _line: u32, _: *const c_void) {
    // SAFETY: PhysX passes a terminated string that lives through the call.
    let message = unsafe { CStr::from_ptr(message.cast()) }.to_string_lossy();
    match code {
        PxErrorCode::InvalidParameter
        | PxErrorCode::InvalidOperation
        | PxErrorCode::OutOfMemory
        | PxErrorCode::Abort => {
            tracing::error!("PhysX: {message}");
        }
        // These include a hull that would not cook, which the caller then tries in another way.
        _ => tracing::debug!("PhysX: {message}"),
    }
}

static GATE: RwLock<()> = RwLock::new(());
/// Written only under the exclusive gate.
pub(super) static STREAMING: AtomicBool = AtomicBool::new(false);

thread_local! {
    static INSIDE: Cell<bool> = const { Cell::new(false) };
}

/// Held around anything that changes PhysX. Threads share it, except while PVD streams: every change in the
/// process then goes into one stream, so they take turns. It may be taken again by a thread that has it.
pub(crate) struct Access {
    shared: Option<RwLockReadGuard<'static, ()>>,
    exclusive: Option<RwLockWriteGuard<'static, ()>>,
}

impl Access {
    pub fn take() -> Self {
        if INSIDE.get() {
            return Self { shared: None, exclusive: None };
        }
        let shared = GATE.read().unwrap_or_else(PoisonError::into_inner);
        if STREAMING.load(Ordering::Relaxed) {
            drop(shared);
            return Self::exclusive();
        }
        INSIDE.set(true);
        Self { shared: Some(shared), exclusive: None }
    }

    /// The calling thread must not hold an `Access`.
    pub(super) fn exclusive() -> Self {
        debug_assert!(!INSIDE.get());
        let exclusive = GATE.write().unwrap_or_else(PoisonError::into_inner);
        INSIDE.set(true);
        Self { shared: None, exclusive: Some(exclusive) }
    }
}

impl Drop for Access {
    fn drop(&mut self) {
        if self.shared.is_some() || self.exclusive.is_some() {
            INSIDE.set(false);
        }
    }
}

/// An [`Access`] that an owner's `Drop` takes, to hold while its fields are dropped.
#[derive(Default)]
pub(crate) struct LateAccess(Option<Access>);

// SAFETY: it is empty until its owner's `Drop`, and is then dropped on that same thread.
unsafe impl Send for LateAccess {}

impl LateAccess {
    /// Only for `Drop`.
    pub fn hold(&mut self) {
        self.0 = Some(Access::take());
    }
}
