//! The threads that step a scene and run batches of queries.

use std::any::Any;
use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::{NonNull, from_ref, null_mut};
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};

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

/// A task that races with others, and so is run at once, as it is with one thread.
/// It adds to PhysX's list of touching pairs, which waking and lost touches change at the same time with no lock.
const RACING_TASK: &CStr = c"InteractionNewTouchTask";

unsafe extern "C" fn submit(workers: &Workers, task: *mut PxBaseTask) {
    // SAFETY: PhysX hands over a live task, whose name is a literal, to be run once and then released.
    unsafe {
        let name = PxBaseTask_getName(task);
        if workers.count == 0 || (!name.is_null() && CStr::from_ptr(name) == RACING_TASK) {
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

    /// Calls `job` on the calling thread and at the same time on the pool, on up to `max_threads` threads in all.
    /// Returns when every call has ended, and passes on a panic of any of them.
    pub fn run_in_parallel(&self, max_threads: usize, job: &(dyn Fn() + Sync)) {
        let threads = max_threads.min(self.count as usize);
        // If the pool's own threads waited for the pool, none might be left to do the work.
        if threads <= 1 || IS_IN_TASK.get() {
            return job();
        }
        let (sender, panics) = mpsc::channel();
        for _ in 1..threads {
            let task =
                Task { vtable: &TASK_VTABLE, context_id: 0, task_manager: null_mut(), job, panics: sender.clone() };
            // SAFETY: a `Task` has the layout of a PxBaseTask, and the pool runs and releases it once. The loop below
            // ends only when every task has dropped its sender, so no task uses `job` after this function returns.
            unsafe { PxCpuDispatcher_submitTask_mut(self.pool.as_ptr().cast(), Box::into_raw(Box::new(task)).cast()) };
        }
        drop(sender);
        let mut outcome = catch_unwind(AssertUnwindSafe(job));
        for panic in panics {
            outcome = outcome.and(Err(panic));
        }
        if let Err(panic) = outcome {
            resume_unwind(panic);
        }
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

thread_local! {
    /// Whether this thread belongs to a pool, and is running a [`Task`].
    static IS_IN_TASK: Cell<bool> = const { Cell::new(false) };
}

/// A Rust closure for the pool to run. It starts with the fields of a PxBaseTask.
#[repr(C)]
struct Task<'a> {
    vtable: &'static TaskVtable,
    context_id: u64,
    task_manager: *mut PxTaskManager,
    job: &'a (dyn Fn() + Sync),
    /// Takes a panic of the job to the thread that waits. Dropping it tells that thread that the task has ended.
    panics: Sender<Box<dyn Any + Send>>,
}

/// The virtual methods of PxBaseTask. The pool calls only `run`, `release` and, when it profiles, `name`.
#[repr(C)]
struct TaskVtable {
    /// A virtual destructor takes one slot with MSVC, and two with other compilers.
    destructor: [usize; if cfg!(target_env = "msvc") { 1 } else { 2 }],
    run: extern "C" fn(&Task<'_>),
    name: extern "C" fn(&Task<'_>) -> *const c_char,
    reference_counting: [usize; 3],
    release: unsafe extern "C" fn(*mut Task<'_>),
}

static TASK_VTABLE: TaskVtable = TaskVtable {
    destructor: [0; _],
    run: run_task,
    name: task_name,
    reference_counting: [0; _],
    release: release_task,
};

extern "C" fn run_task(task: &Task<'_>) {
    IS_IN_TASK.set(true);
    // A panic must not unwind through C++.
    if let Err(panic) = catch_unwind(AssertUnwindSafe(task.job)) {
        _ = task.panics.send(panic);
    }
    IS_IN_TASK.set(false);
}

extern "C" fn task_name(_: &Task<'_>) -> *const c_char {
    c"Topple.Job".as_ptr()
}

unsafe extern "C" fn release_task(task: *mut Task<'_>) {
    // SAFETY: the pointer came from `Box::into_raw`, and the pool does not use a task after it has released it.
    drop(unsafe { Box::from_raw(task) });
}
