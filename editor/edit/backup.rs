//! A level's link to its rescue files.

use std::path::{Path, PathBuf};

use glam::Vec3;

use super::record::{Change, Record};
use super::source::Source;
use crate::error::Error;
use crate::rescue::{Level, RescueFile, Rescuer};

/// The path that a level's rescue files are named after.
pub(super) fn base_path(source: &Source, scene_path: Option<&Path>) -> PathBuf {
    match (source, scene_path) {
        (Source::Game { title, .. }, _) if title.contains(char::is_alphanumeric) => {
            let words = title.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
            words.collect::<Vec<_>>().join("-").chars().take(48).collect::<String>().into()
        }
        (Source::Scene, Some(path)) => path.to_owned(),
        _ => "untitled".into(),
    }
}

/// The rescue file that is being written for a level, and those that earlier editors left for it.
#[derive(Default)]
pub(crate) struct Backup {
    /// Writes the rescue file. Only the level that is open in a window has a rescuer.
    rescuer: Option<Rescuer>,
    /// The rescue file that the level was read from, until a rescuer adopts the file.
    pub(super) recovered_from: Option<RescueFile>,
    /// The rescue files that earlier editors left for the level, with the newest last.
    pub left_behind: Vec<PathBuf>,
}

impl Backup {
    pub(super) fn attach(&mut self, rescuer: Rescuer) {
        if let Some(file) = self.recovered_from.take() {
            rescuer.adopt(file);
        }
        self.rescuer = Some(rescuer);
    }

    /// Deletes the rescue file, because the user chose to lose the unsaved edits. Returns the rescuer for the next
    /// level.
    pub fn detach(&mut self) -> Option<Rescuer> {
        self.discard();
        self.rescuer.take()
    }

    /// Deletes the rescue file and the rescuer's copy of the level. The next edit makes a fresh copy.
    pub(super) fn discard(&self) {
        if let Some(rescuer) = &self.rescuer {
            rescuer.discard();
        }
    }

    /// Passes an edit to the rescuer. `level` is called only if the rescuer has no copy of the level yet.
    pub(super) fn record(&self, level: impl FnOnce() -> Level, changes: &[Change], gravity: Option<Vec3>) {
        let Some(rescuer) = &self.rescuer else { return };
        let entities = changes.iter().map(|change| (change.entity, change.after.as_ref().map(Record::builder)));
        rescuer.note(level, entities, gravity);
    }

    /// Deletes one of the files in [`Self::left_behind`].
    pub fn delete_left_behind(&mut self, path: &Path) -> Result<(), Error> {
        self.left_behind.retain(|known| known != path);
        RescueFile::claim(path).and_then(RescueFile::remove).map_err(|error| Error::file(path, error))
    }
}
