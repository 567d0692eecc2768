//! Keeps a rescue file up to date, on a background thread.
//!
//! The rescuer has its own copy of the level, and receives only what each edit changed. So an edit costs the same in a
//! large level, and any thread can write the file at any time, whatever the window's thread is doing.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use glam::Vec3;
use hecs::{Entity, EntityBuilder, World};
use topple_scene::Scene;

use super::file::RescueFile;

/// The time from an edit until it is written, so that a drag is not written in every frame.
const WRITE_DELAY: Duration = Duration::from_millis(500);
/// The delay is at least this many times the duration of the last write, which limits the load in a large level.
const BACKOFF_FACTOR: u32 = 2;

/// A level with unsaved edits.
pub(crate) struct Level {
    /// The path that the level's rescue files are named after. The file need not exist.
    pub path: PathBuf,
    pub scene: Scene,
    pub world: World,
}

/// What has happened since the last write, and is waiting for the writer.
#[derive(Default)]
struct Pending {
    discarded: bool,
    adopted: Option<RescueFile>,
    level: Option<Level>,
    /// The current components of each edited entity, or `None` if it was despawned.
    entities: BTreeMap<Entity, Option<EntityBuilder>>,
    edited: bool,
}

#[derive(Default)]
struct Inbox {
    pending: Pending,
    has_level: bool,
    gravity: Option<Vec3>,
    closed: bool,
}

#[derive(Default)]
struct Writer {
    level: Option<Level>,
    file: Option<RescueFile>,
    /// The error of the last write, if that failed.
    failure: Option<String>,
}

impl Writer {
    fn apply(&mut self, pending: Pending, gravity: Option<Vec3>) {
        if pending.discarded {
            let old = std::mem::take(self);
            if let Some(file) = old.file {
                _ = file.remove();
            }
        }
        self.file = pending.adopted.or(self.file.take());
        self.level = pending.level.or(self.level.take());
        let Some(Level { world, .. }) = &mut self.level else { return };
        for (entity, components) in pending.entities {
            match components {
                Some(mut components) => world.spawn_at(entity, components.build()),
                None => _ = world.despawn(entity),
            }
        }
        if pending.edited || self.failure.is_some() {
            let failure = self.write(gravity).err().map(|error| error.to_string());
            if let (None, Some(error)) = (&self.failure, &failure) {
                tracing::warn!("unsaved edits have no rescue file: {error}");
            }
            self.failure = failure;
        }
    }

    fn write(&mut self, gravity: Option<Vec3>) -> Result<(), Box<dyn std::error::Error>> {
        let Some(Level { path, scene, world }) = &self.level else { return Ok(()) };
        let text = scene.to_text(world, RescueFile::name(path, 1))?;
        let written = match self.file.as_mut().filter(|file| file.is_in_place()) {
            Some(file) => file.replace(&text, gravity),
            None => RescueFile::create(path, &text, gravity).map(|file| self.file = Some(file)),
        };
        Ok(written.map_err(|error| format!("cannot write beside {}: {error}", path.display()))?)
    }
}

#[derive(Default)]
struct Shared {
    inbox: Mutex<Inbox>,
    wake: Condvar,
    /// Always locked before `inbox`, and held for the whole of a write.
    writer: Mutex<Writer>,
}

/// Locks `mutex` even if it is poisoned, because a rescue must work after a panic.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A shared handle to the writer of a window's rescue files.
#[derive(Clone, Default)]
pub(crate) struct Rescuer(Arc<Shared>);

impl Rescuer {
    /// Creates a rescuer whose thread writes in the background until [`Self::finish`].
    pub fn spawn() -> Self {
        let rescuer = Self::default();
        let worker = rescuer.clone();
        if let Err(error) = std::thread::Builder::new().name("topple-rescue".to_owned()).spawn(move || worker.work()) {
            tracing::warn!("a crash will lose unsaved edits: {error}");
        }
        rescuer
    }

    fn work(&self) {
        let Shared { inbox, wake, .. } = &*self.0;
        let mut delay = WRITE_DELAY;
        let can_wait = |inbox: &mut Inbox| !inbox.closed && !inbox.pending.discarded;
        while !lock(inbox).closed {
            drop(wake.wait_while(lock(inbox), |inbox| can_wait(inbox) && !inbox.pending.edited));
            drop(wake.wait_timeout_while(lock(inbox), delay, can_wait));
            let start = Instant::now();
            self.flush();
            delay = WRITE_DELAY.max(start.elapsed() * BACKOFF_FACTOR);
        }
    }

    fn post(&self, write: impl FnOnce(&mut Inbox)) {
        write(&mut lock(&self.0.inbox));
        self.0.wake.notify_one();
    }

    /// Records an edit. Only for the first edit, `level` is called to get the whole level as it is after that edit.
    pub fn note(
        &self,
        level: impl FnOnce() -> Level,
        entities: impl Iterator<Item = (Entity, Option<EntityBuilder>)>,
        gravity: Option<Vec3>,
    ) {
        self.post(|inbox| {
            if inbox.has_level {
                inbox.pending.entities.extend(entities);
            } else {
                inbox.pending.level = Some(level());
            }
            inbox.has_level = true;
            inbox.pending.edited = true;
            inbox.gravity = gravity;
        });
    }

    /// Continues writing to a file that an earlier editor left behind.
    pub fn adopt(&self, file: RescueFile) {
        self.post(|inbox| inbox.pending.adopted = Some(file));
    }

    /// Deletes the rescue file, because the edits were saved or the user chose to lose them.
    pub fn discard(&self) {
        self.post(|inbox| {
            if let Some(file) = inbox.pending.adopted.take() {
                _ = file.remove();
            }
            inbox.pending = Pending { discarded: true, ..Pending::default() };
            inbox.has_level = false;
        });
    }

    fn flush_and_lock(&self) -> MutexGuard<'_, Writer> {
        let mut writer = lock(&self.0.writer);
        let mut inbox = lock(&self.0.inbox);
        let pending = std::mem::take(&mut inbox.pending);
        let gravity = inbox.gravity;
        drop(inbox);
        writer.apply(pending, gravity);
        writer
    }

    /// Writes any pending edits now.
    pub fn flush(&self) {
        drop(self.flush_and_lock());
    }

    /// Writes any pending edits and stops the thread. If there is unsaved work, prints where it is and leaves the file
    /// for the next start.
    pub fn finish(&self) {
        let Writer { file, failure, .. } = std::mem::take(&mut *self.flush_and_lock());
        self.post(|inbox| inbox.closed = true);
        let outcome = match (failure, file) {
            (Some(error), _) => format!("The unsaved level could not be written: {error}"),
            (None, Some(file)) => format!("The unsaved level is in {}", file.path().display()),
            (None, None) => return,
        };
        // After a hang-up there is no terminal, and `eprintln!` would panic.
        _ = writeln!(std::io::stderr(), "The editor closed unexpectedly. {outcome}");
    }
}
