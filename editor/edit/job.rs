//! Background work whose results a frame can poll without blocking.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::thread::JoinHandle;

/// A worker thread. Dropping the job cancels and joins it, because PhysX must not be stepping when the process exits.
pub(super) struct Job<T> {
    results: Receiver<T>,
    is_wanted: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl<T: Send + 'static> Job<T> {
    /// Starts `work`. It gets a sender for its results, and a function that returns false once the job is cancelled.
    pub fn spawn(work: impl FnOnce(&Sender<T>, &dyn Fn() -> bool) + Send + 'static) -> Option<Self> {
        let (sender, results) = mpsc::channel();
        let is_wanted = Arc::new(AtomicBool::new(true));
        let flag = is_wanted.clone();
        // A job simulates a copy of the level. Silence its warnings, which would repeat those of the original.
        let quiet = tracing::subscriber::NoSubscriber::new();
        let work = move || tracing::subscriber::with_default(quiet, || work(&sender, &|| flag.load(Ordering::Relaxed)));
        let thread = std::thread::Builder::new().name("topple-job".to_owned()).spawn(work).ok()?;
        Some(Self { results, is_wanted, thread: Some(thread) })
    }

    /// Returns the newest result, unless the job was cancelled, and whether the work has finished.
    pub fn poll(&self) -> (Option<T>, bool) {
        let mut latest = None;
        loop {
            match self.results.try_recv() {
                Ok(result) => latest = self.is_wanted.load(Ordering::Relaxed).then_some(result),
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
        if let Some(thread) = self.thread.take() {
            _ = thread.join();
        }
    }
}
