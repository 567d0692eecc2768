//! The threads of a system, as PhysX and Topple's own passes see them.

use std::cell::Cell;
use std::ffi::CStr;
use std::ptr::from_ref;
use std::sync::{Arc, Mutex, PoisonError};

use physx_sys::*;

use super::pool::Pool;
use crate::Error;

/// The threads of one system. They outlive each scene that it builds.
///
/// To PhysX this is a PxCpuDispatcher.
#[repr(C)]
pub(crate) struct Workers {
    vtable: &'static Methods,
    pool: Pool,
}

/// PhysX never calls the destructor that follows these.
#[repr(C)]
struct Methods {
    submit: unsafe extern "C" fn(&Workers, *mut PxBaseTask),
    count: extern "C" fn(&Workers) -> u32,
}

thread_local! {
    /// Whether this thread is stepping a scene by itself, and so runs each task as soon as it is submitted.
    static STEPS_ALONE: Cell<bool> = const { Cell::new(false) };
}

/// A task that races with others, and so is run at once, as it is with one thread.
/// It adds to PhysX's list of touching pairs, which waking and lost touches change at the same time with no lock.
const RACING_TASK: &CStr = c"InteractionNewTouchTask";

unsafe extern "C" fn submit(workers: &Workers, task: *mut PxBaseTask) {
    // SAFETY: PhysX hands over a live task, whose name is a literal, to be run once and then released. It does so only
    // within `Workers::step`, which finishes the pool's tasks.
    unsafe {
        let is_racing = || PxBaseTask_getName(task).as_ref().is_some_and(|name| CStr::from_ptr(name) == RACING_TASK);
        if STEPS_ALONE.get() || is_racing() {
            PxBaseTask_run_mut(task);
            PxBaseTask_release_mut(task);
        } else {
            workers.pool.submit(task);
        }
    }
}

extern "C" fn count(workers: &Workers) -> u32 {
    if STEPS_ALONE.get() { 0 } else { workers.pool.width() as u32 }
}

impl Workers {
    /// The calling thread counts as one of the `threads`.
    pub fn new(threads: u32) -> Result<Arc<Self>, Error> {
        let pool = Pool::new(threads.saturating_sub(1) as usize)
            .map_err(|error| Error::backend(format!("could not start {threads} threads: {error}")))?;
        Ok(Arc::new(Self { vtable: &Methods { submit, count }, pool }))
    }

    /// Calls `start`, which begins a step of PhysX, and runs that step's tasks to their end.
    /// Unless the scene `is_large`, the calling thread runs them all, which is quicker than handing them round.
    pub(super) fn step(&self, is_large: bool, start: impl FnOnce()) {
        let is_alone = !is_large || self.pool.width() == 1;
        STEPS_ALONE.set(is_alone);
        start();
        STEPS_ALONE.set(false);
        if !is_alone {
            self.pool.finish_tasks();
        }
    }

    /// Calls `work` with each of `items`, in any order, on up to `max_threads` threads. The calling thread is one.
    pub fn for_each<T>(&self, max_threads: usize, items: impl Iterator<Item = T> + Send, work: impl Fn(T) + Sync) {
        let items = Mutex::new(items);
        let next = || items.lock().unwrap_or_else(PoisonError::into_inner).next();
        self.pool.run(max_threads, &|| std::iter::from_fn(next).for_each(&work));
    }

    pub(super) fn dispatcher(&self) -> *mut PxCpuDispatcher {
        from_ref(self).cast_mut().cast()
    }
}
