//! The threads that step a scene.

use std::ffi::CStr;
use std::ptr::{NonNull, from_ref, null_mut};
use std::sync::Arc;

use physx_sys::*;

use super::runtime::{not_started, runtime};
use crate::Error;

/// The threads of one system. They outlive each scene that it builds.
///
/// To PhysX this is a PxCpuDispatcher, in front of its own pool.
#[repr(C)]
pub(crate) struct Workers {
    vtable: &'static Methods,
    pool: NonNull<PxDefaultCpuDispatcher>,
    count: u32,
}

/// PhysX never calls the destructor that follows these.
#[repr(C)]
struct Methods {
    submit: unsafe extern "C" fn(&Workers, *mut PxBaseTask),
    count: extern "C" fn(&Workers) -> u32,
}

// SAFETY: a dispatcher is made to be used from any thread.
unsafe impl Send for Workers {}
// SAFETY: as above.
unsafe impl Sync for Workers {}

/// Tasks that race with others, and so run at once and in order, as they do with one thread.
///
/// The first two size a body's speculative contacts: by its velocity if it is kinematic, and by bounds that a teleport
/// may be about to change. The others move bodies back along their sweeps, island by island, though a kinematic body
/// may be in several.
const IN_ORDER: [&CStr; 4] = [
    c"ScScene.KinematicUpdateTask",
    c"SpeculativeCCDContactDistanceUpdateTask",
    c"PxsContext.CCDSweep",
    c"PxsContext.CCDAdvance",
];

unsafe extern "C" fn submit(workers: &Workers, task: *mut PxBaseTask) {
    // SAFETY: PhysX hands over a live task, whose name is a literal, to be run once and then released.
    unsafe {
        let name = PxBaseTask_getName(task);
        if workers.count == 0 || (!name.is_null() && IN_ORDER.contains(&CStr::from_ptr(name))) {
            PxBaseTask_run_mut(task);
            PxBaseTask_release_mut(task);
        } else {
            PxCpuDispatcher_submitTask_mut(workers.pool.as_ptr().cast(), task);
        }
    }
}

extern "C" fn count(workers: &Workers) -> u32 {
    workers.count
}

impl Workers {
    /// With one thread the caller does the work itself; with more it waits for them.
    pub fn new(threads: u32) -> Result<Arc<Self>, Error> {
        runtime().ok_or_else(not_started)?;
        let (spawned, mode) =
            (if threads > 1 { threads } else { 0 }, PxDefaultCpuDispatcherWaitForWorkMode::WaitForWork);
        // SAFETY: the foundation exists, and null asks for no affinity.
        let pool = NonNull::new(unsafe { phys_PxDefaultCpuDispatcherCreate(spawned, null_mut(), mode, 0) })
            .ok_or_else(|| Error::backend(format!("could not start {threads} threads")))?;
        Ok(Arc::new(Self { vtable: &Methods { submit, count }, pool, count: spawned }))
    }

    pub(super) fn dispatcher(&self) -> *mut PxCpuDispatcher {
        from_ref(self).cast_mut().cast()
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        // SAFETY: each scene holds an `Arc` of this, so none is left. It joins the threads.
        unsafe { PxDefaultCpuDispatcher_release_mut(self.pool.as_ptr()) }
    }
}
