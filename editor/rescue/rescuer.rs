//! Keeps a rescue file up to date, on a thread of its own.
//!
//! It has its own copy of the level, and is told only what each edit changed. So an edit costs no more in a large
//! level, and any thread can write the file at any moment, whatever the window's thread is doing.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use glam::Vec3;
use hecs::{Entity, EntityBuilder, World};
use topple_scene::Scene;

use super::file::RescueFile;
use super::spread;

/// From an edit to its writing, so that a drag is not written frame by frame.
const DELAY: Duration = Duration::from_millis(500);
/// Where writing is slow, it waits this many times as long as the last one took.
const REST: u32 = 2;

/// A level with unsaved edits.
pub(crate) struct Level {
    /// The file that its rescue files are named after. It need not exist.
    pub path: PathBuf,
    pub scene: Scene,
    pub world: World,
}

/// What has happened since the last write.
#[derive(Default)]
struct News {
    discarded: bool,
    adopted: Option<RescueFile>,
    level: Option<Level>,
    /// Each edited entity as it is now; `None` if it is gone.
    entities: BTreeMap<Entity, Option<EntityBuilder>>,
    edited: bool,
}

#[derive(Default)]
struct Inbox {
    news: News,
    has_level: bool,
    gravity: Option<Vec3>,
    closed: bool,
}

#[derive(Default)]
struct Writer {
    level: Option<Level>,
    file: Option<RescueFile>,
    /// Why the file is behind the level.
    failure: Option<String>,
}

impl Writer {
    fn take_up(&mut self, news: News, gravity: Option<Vec3>) {
        if news.discarded {
            std::mem::take(self).file.map(RescueFile::remove);
        }
        self.file = news.adopted.or(self.file.take());
        self.level = news.level.or(self.level.take());
        let Some(Level { world, .. }) = &mut self.level else { return };
        for (entity, components) in news.entities {
            match components {
                Some(mut components) => world.spawn_at(entity, components.build()),
                None => _ = world.despawn(entity),
            }
        }
        if news.edited || self.failure.is_some() {
            let failure = self.write(gravity).err().map(|error| error.to_string());
            if let (None, Some(error)) = (&self.failure, &failure) {
                tracing::warn!("unsaved edits have no rescue file: {error}");
            }
            self.failure = failure;
        }
    }

    fn write(&mut self, gravity: Option<Vec3>) -> Result<(), Box<dyn std::error::Error>> {
        let Some(Level { path, scene, world }) = &self.level else { return Ok(()) };
        let text = spread::to_text(scene, world, &RescueFile::name(path, 1))?;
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
    /// Locked before the inbox, and for as long as a write takes.
    writer: Mutex<Writer>,
}

/// A rescue goes on after a panic.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A handle to the one writer of a window's rescue files.
#[derive(Clone, Default)]
pub(crate) struct Rescuer(Arc<Shared>);

impl Rescuer {
    /// One that writes by itself, until [`Self::finish`].
    pub fn spawn() -> Self {
        let rescuer = Self::default();
        let own = rescuer.clone();
        if let Err(error) = std::thread::Builder::new().name("topple-rescue".to_owned()).spawn(move || own.work()) {
            tracing::warn!("a crash will lose unsaved edits: {error}");
        }
        rescuer
    }

    fn work(&self) {
        let (Shared { inbox, wake, .. }, mut delay) = (&*self.0, DELAY);
        let can_wait = |inbox: &mut Inbox| !inbox.closed && !inbox.news.discarded;
        while !lock(inbox).closed {
            drop(wake.wait_while(lock(inbox), |inbox| can_wait(inbox) && !inbox.news.edited));
            drop(wake.wait_timeout_while(lock(inbox), delay, can_wait));
            let start = Instant::now();
            self.flush();
            delay = DELAY.max(start.elapsed() * REST);
        }
    }

    fn post(&self, write: impl FnOnce(&mut Inbox)) {
        write(&mut lock(&self.0.inbox));
        self.0.wake.notify_one();
    }

    /// Notes an edit. `level` is asked for the whole level, as it is after the edit, only at the first.
    pub fn note(
        &self,
        level: impl FnOnce() -> Level,
        entities: impl Iterator<Item = (Entity, Option<EntityBuilder>)>,
        gravity: Option<Vec3>,
    ) {
        self.post(|inbox| {
            if inbox.has_level {
                inbox.news.entities.extend(entities);
            } else {
                inbox.news.level = Some(level());
            }
            (inbox.has_level, inbox.news.edited, inbox.gravity) = (true, true, gravity);
        });
    }

    /// Goes on in a file that was left behind.
    pub fn adopt(&self, file: RescueFile) {
        self.post(|inbox| inbox.news.adopted = Some(file));
    }

    /// The edits are saved, or the user has chosen to lose them: the file goes.
    pub fn discard(&self) {
        self.post(|inbox| {
            inbox.news.adopted.take().map(RescueFile::remove);
            (inbox.news, inbox.has_level) = (News { discarded: true, ..News::default() }, false);
        });
    }

    fn flushed(&self) -> MutexGuard<'_, Writer> {
        let (mut writer, mut inbox) = (lock(&self.0.writer), lock(&self.0.inbox));
        let (news, gravity) = (std::mem::take(&mut inbox.news), inbox.gravity);
        drop(inbox);
        writer.take_up(news, gravity);
        writer
    }

    /// Brings the disk up to date now.
    pub fn flush(&self) {
        drop(self.flushed());
    }

    /// Flushes, says where any unsaved work is, and leaves its file for the next start.
    pub fn finish(&self) {
        let Writer { file, failure, .. } = std::mem::take(&mut *self.flushed());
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
