//! Work on another thread, whose results a frame picks up without waiting.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::thread::JoinHandle;

/// Dropping it stops the work, and waits for that: PhysX must not be stepping while the process ends.
pub(super) struct Job<T> {
    results: Receiver<T>,
    is_wanted: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl<T: Send + 'static> Job<T> {
    /// `work` gets a way to report, and one to ask whether it should go on.
    pub fn spawn(work: impl FnOnce(&Sender<T>, &dyn Fn() -> bool) + Send + 'static) -> Option<Self> {
        let ((sender, results), is_wanted) = (mpsc::channel(), Arc::new(AtomicBool::new(true)));
        let flag = is_wanted.clone();
        // What it simulates is a copy, whose warnings the original gives.
        let quiet = tracing::subscriber::NoSubscriber::new();
        let work = move || tracing::subscriber::with_default(quiet, || work(&sender, &|| flag.load(Ordering::Relaxed)));
        let thread = std::thread::Builder::new().name("topple-job".to_owned()).spawn(work).ok()?;
        Some(Self { results, is_wanted, thread: Some(thread) })
    }

    /// The latest result that is still wanted, and whether the work is over.
    pub fn poll(&self) -> (Option<T>, bool) {
        let mut latest = None;
        loop {
            match self.results.try_recv() {
                Ok(result) => latest = Some(result).filter(|_| self.is_wanted.load(Ordering::Relaxed)),
                Err(error) => return (latest, error == TryRecvError::Disconnected),
            }
        }
    }
}

impl<T> Job<T> {
    pub fn cancel(&self) {
        self.is_wanted.store(false, Ordering::Relaxed);
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.cancel();
        self.thread.take().map(JoinHandle::join);
    }
}
