//! A pool of threads that the calling thread joins. It runs PhysX's tasks and Topple's own.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::from_ref;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::Instant;

use physx_sys::{PxBaseTask, PxBaseTask_release_mut, PxBaseTask_run_mut};

use crate::tuning::threads::SPIN_TIME;

pub(super) struct Pool {
    shared: Arc<Shared>,
    threads: Vec<JoinHandle<()>>,
}

#[derive(Default)]
struct Shared {
    queue: Mutex<Queue>,
    /// The length of the queue, for a thread that spins to read with no lock.
    queued: AtomicUsize,
    /// How many of PhysX's tasks are queued or running.
    unfinished: AtomicUsize,
    is_closing: AtomicBool,
    /// Signalled when a task is queued, and when what a thread waits for may have come about.
    changed: Condvar,
}

#[derive(Default)]
struct Queue {
    /// The newest is taken first, since its data is likely to be in a cache.
    tasks: Vec<Task>,
    sleepers: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Task {
    PhysX(*mut PxBaseTask),
    /// One thread's share of a job. The job's owner waits until the task has run or has been taken back.
    Share(*const Job<'static>),
}

// SAFETY: PhysX's tasks are made to run on any thread, and a job is `Sync`.
unsafe impl Send for Task {}

/// A closure that several threads run at once.
struct Job<'a> {
    work: &'a (dyn Fn() + Sync),
    /// How many of its shares are queued or running.
    unfinished: AtomicUsize,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Pool {
    /// Starts `count` threads.
    pub fn new(count: usize) -> std::io::Result<Self> {
        let mut pool = Self { shared: Arc::default(), threads: Vec::new() };
        for _ in 0..count {
            let shared = Arc::clone(&pool.shared);
            let work = move || shared.work_until(|| shared.is_closing.load(Ordering::Acquire));
            pool.threads.push(std::thread::Builder::new().name("topple-worker".to_owned()).spawn(work)?);
        }
        Ok(pool)
    }

    /// The number of threads that work, the calling one included.
    pub fn width(&self) -> usize {
        self.threads.len() + 1
    }

    /// Queues one of PhysX's tasks.
    ///
    /// # Safety
    /// The task must be ready to be run once and then released, and [`Self::finish_tasks`] must follow.
    pub unsafe fn submit(&self, task: *mut PxBaseTask) {
        self.shared.unfinished.fetch_add(1, Ordering::Relaxed);
        self.shared.push(Task::PhysX(task));
    }

    /// Works on the calling thread until all of PhysX's tasks are done, with those that they submit in turn.
    pub fn finish_tasks(&self) {
        self.shared.work_until(|| self.shared.unfinished.load(Ordering::Acquire) == 0);
    }

    /// Calls `work` on the calling thread, and meanwhile on up to `max_threads - 1` others that are free.
    /// Returns when every call has ended, and passes on a panic of any of them.
    pub fn run(&self, max_threads: usize, work: &(dyn Fn() + Sync)) {
        let shares = max_threads.min(self.width()).saturating_sub(1);
        if shares == 0 {
            return work();
        }
        let job = Job { work, unfinished: AtomicUsize::new(shares), panic: Mutex::new(None) };
        let share = Task::Share(from_ref(&job).cast());
        for _ in 0..shares {
            self.shared.push(share);
        }
        job.run();
        let unclaimed = self.shared.remove(share);
        while job.unfinished.load(Ordering::Acquire) > unclaimed {
            std::thread::yield_now();
        }
        if let Some(panic) = job.panic.into_inner().unwrap_or_else(PoisonError::into_inner) {
            resume_unwind(panic);
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.shared.is_closing.store(true, Ordering::Release);
        self.shared.wake_all();
        for thread in self.threads.drain(..) {
            _ = thread.join();
        }
    }
}

impl Job<'_> {
    fn run(&self) {
        if let Err(panic) = catch_unwind(AssertUnwindSafe(self.work)) {
            *self.panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(panic);
        }
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn push(&self, task: Task) {
        let mut queue = self.lock();
        queue.tasks.push(task);
        self.queued.store(queue.tasks.len(), Ordering::Relaxed);
        let has_sleepers = queue.sleepers > 0;
        drop(queue);
        if has_sleepers {
            self.changed.notify_one();
        }
    }

    fn pop(&self) -> Option<Task> {
        if self.queued.load(Ordering::Relaxed) == 0 {
            return None;
        }
        let mut queue = self.lock();
        let task = queue.tasks.pop();
        self.queued.store(queue.tasks.len(), Ordering::Relaxed);
        task
    }

    /// Takes each copy of `task` out of the queue, and returns their number.
    fn remove(&self, task: Task) -> usize {
        let mut queue = self.lock();
        let before = queue.tasks.len();
        queue.tasks.retain(|&queued| queued != task);
        self.queued.store(queue.tasks.len(), Ordering::Relaxed);
        before - queue.tasks.len()
    }

    fn wake_all(&self) {
        // A thread tests its condition under the lock, so it has either seen the change or is counted here.
        if self.lock().sleepers > 0 {
            self.changed.notify_all();
        }
    }

    /// Runs tasks until `is_done`. With nothing to run, it spins for a moment and then sleeps.
    fn work_until(&self, is_done: impl Fn() -> bool) {
        let mut idle_since = None;
        while !is_done() {
            if let Some(task) = self.pop() {
                self.run(task);
                idle_since = None;
            } else if idle_since.get_or_insert_with(Instant::now).elapsed() < SPIN_TIME {
                std::hint::spin_loop();
            } else {
                self.sleep_unless(&is_done);
                idle_since = None;
            }
        }
    }

    fn sleep_unless(&self, is_done: impl Fn() -> bool) {
        let mut queue = self.lock();
        if queue.tasks.is_empty() && !is_done() {
            queue.sleepers += 1;
            queue = self.changed.wait(queue).unwrap_or_else(PoisonError::into_inner);
            queue.sleepers -= 1;
        }
    }

    fn run(&self, task: Task) {
        match task {
            Task::PhysX(task) => {
                // SAFETY: the promise of `submit`'s caller. The task has left the queue, so no other thread has it.
                unsafe {
                    PxBaseTask_run_mut(task);
                    PxBaseTask_release_mut(task);
                }
                if self.unfinished.fetch_sub(1, Ordering::AcqRel) == 1 {
                    self.wake_all();
                }
            }
            // SAFETY: the job's owner keeps it until this share is counted as finished, which is its last use here.
            Task::Share(job) => unsafe {
                (*job).run();
                (*job).unfinished.fetch_sub(1, Ordering::Release);
            },
        }
    }
}
