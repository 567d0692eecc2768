//! A value that can be lent to another thread.

use std::ops::{Deref, DerefMut};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Mutex, OnceLock, PoisonError};

/// Owns a value that another thread may have for a while. Dereferencing or dropping it waits until the value is back.
pub(super) struct Lendable<V> {
    /// Empty while the value is lent.
    value: OnceLock<V>,
    /// Receives the lent value. It is in a mutex only because a receiver is not `Sync`.
    receiver: Mutex<Option<Receiver<V>>>,
}

impl<V> Lendable<V> {
    pub fn new(value: V) -> Self {
        Self { value: OnceLock::from(value), receiver: Mutex::new(None) }
    }

    /// Takes the value out, and returns it with the sender through which it must come back.
    pub fn lend(&mut self) -> (V, SyncSender<V>) {
        let value = self.value.take().unwrap_or_else(|| self.wait());
        let (sender, receiver) = sync_channel(1);
        self.receiver = Mutex::new(Some(receiver));
        (value, sender)
    }

    /// Waits for the lent value. `None` if it is not lent, or if the borrowing thread panicked.
    fn receive(&self) -> Option<V> {
        self.receiver.lock().unwrap_or_else(PoisonError::into_inner).take()?.recv().ok()
    }

    #[cold]
    fn wait(&self) -> V {
        self.receive().expect("a step panicked on its own thread")
    }
}

impl<V> Deref for Lendable<V> {
    type Target = V;

    #[inline]
    fn deref(&self) -> &V {
        self.value.get_or_init(|| self.wait())
    }
}

impl<V> DerefMut for Lendable<V> {
    #[inline]
    fn deref_mut(&mut self) -> &mut V {
        self.value.get_or_init(|| self.wait());
        self.value.get_mut().expect("the value has just come back")
    }
}

/// Waits for a lent value, so that the value never outlives its owner.
impl<V> Drop for Lendable<V> {
    fn drop(&mut self) {
        self.receive();
    }
}
