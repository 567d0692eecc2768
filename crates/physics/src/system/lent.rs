//! A value that another thread may have for a while.

use std::ops::{Deref, DerefMut};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Mutex, OnceLock, PoisonError};

/// Any use of it waits until the value is back.
pub(super) struct Lent<V> {
    home: OnceLock<V>,
    /// A receiver is not `Sync`.
    away: Mutex<Option<Receiver<V>>>,
}

impl<V> Lent<V> {
    pub fn new(value: V) -> Self {
        Self { home: OnceLock::from(value), away: Mutex::new(None) }
    }

    /// The value, and the way to send it back.
    pub fn lend(&mut self) -> (V, SyncSender<V>) {
        let value = self.home.take().unwrap_or_else(|| self.wait());
        let (back, away) = sync_channel(1);
        self.away = Mutex::new(Some(away));
        (value, back)
    }

    fn receive(&self) -> Option<V> {
        self.away.lock().unwrap_or_else(PoisonError::into_inner).take()?.recv().ok()
    }

    #[cold]
    fn wait(&self) -> V {
        self.receive().expect("a step panicked on its own thread")
    }
}

impl<V> Deref for Lent<V> {
    type Target = V;

    #[inline]
    fn deref(&self) -> &V {
        self.home.get_or_init(|| self.wait())
    }
}

impl<V> DerefMut for Lent<V> {
    #[inline]
    fn deref_mut(&mut self) -> &mut V {
        self.home.get_or_init(|| self.wait());
        self.home.get_mut().expect("it has just come back")
    }
}

/// So that the value is gone by the time its owner is.
impl<V> Drop for Lent<V> {
    fn drop(&mut self) {
        self.receive();
    }
}
