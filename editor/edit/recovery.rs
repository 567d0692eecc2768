//! Keeping the rescue file up to date, and recovering a level from one.

use std::path::{Path, PathBuf};

use topple_physics::{Name, Transform};
use topple_scene::Scene;

use super::record::{Change, Record, Snapshot};
use super::session::Session;
use super::source::Source;
use crate::error::Error;
use crate::rescue::{Level, RescueFile, Rescuer, split_positions};

impl Session {
    /// The file that rescue files are named after.
    fn rescue_base(&self) -> PathBuf {
        match (&self.source, self.files.scene_path()) {
            (Source::Game { title, .. }, _) if title.contains(char::is_alphanumeric) => {
                let words = title.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
                words.collect::<Vec<_>>().join("-").chars().take(48).collect::<String>().into()
            }
            (Source::Scene, Some(path)) => path.to_owned(),
            _ => "untitled".into(),
        }
    }

    /// Has `rescuer` keep this level's unsaved edits, and looks for rescue files that earlier editors left for the
    /// level.
    pub fn attach_rescuer(&mut self, rescuer: Rescuer) {
        if let Some(file) = self.recovered_from.take() {
            rescuer.adopt(file);
        }
        self.rescuer = Some(rescuer);
        if self.is_level_unsaved() {
            self.update_rescue_file(&[]);
        }
        if !self.is_recording() {
            self.files.rescued = RescueFile::left_behind(&self.rescue_base());
        }
    }

    /// Deletes the rescue file, because the user chose to lose the unsaved edits. Returns the rescuer for the next
    /// level.
    pub fn discard_rescue_file(&mut self) -> Option<Rescuer> {
        self.rescuer.take().inspect(Rescuer::discard)
    }

    /// Tells the rescuer about `changes`. Call this after every edit of the level and after every save.
    pub(super) fn update_rescue_file(&self, changes: &[Change]) {
        let Some(rescuer) = &self.rescuer else { return };
        if !self.is_level_unsaved() {
            return rescuer.discard();
        }
        let level = || {
            let world = self.run.as_ref().map_or_else(|| Snapshot::copy(&self.world), |run| run.level.to_world());
            Level { path: self.rescue_base(), scene: self.scene.clone(), world }
        };
        let entities = changes.iter().map(|change| (change.entity, change.after.as_ref().map(Record::builder)));
        rescuer.note(level, entities, self.gravity);
    }

    /// Opens the rescue file at `path` as a new session, with its contents as unsaved edits of this level.
    pub fn recover(&self, path: &Path) -> Result<Self, Error> {
        let mut file = RescueFile::claim(path).map_err(|error| Error::file(path, error))?;
        let (text, gravity) = file.read().map_err(|error| Error::file(path, error))?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let (text, positions) = split_positions(&text).map_err(|error| Error::file(path, error))?;
        let scene = Scene::from_toml_lenient(text, folder).map_err(|error| Error::file(path, error))?;
        let mut session = Self::new(Source::Scene, scene, self.settings.clone())?;
        if !positions.is_empty() {
            for (name, transform) in session.world.query_mut::<(&Name, &mut Transform)>() {
                transform.position = positions.get(&name.0).copied().unwrap_or(transform.position);
            }
            session.sync_changes(&[]);
        }
        session.files.set_unsaved_path(self.files.scene_path());
        session.read_layer_names();
        if let Some(gravity) = gravity {
            session.apply_gravity(gravity);
        }
        session.show_message(format!("Recovered {}. Save to keep it", path.display()));
        session.recovered_from = Some(file);
        Ok(session)
    }

    pub fn delete_rescued(&mut self, path: &Path) -> Result<(), Error> {
        self.files.rescued.retain(|known| known != path);
        RescueFile::claim(path).and_then(RescueFile::remove).map_err(|error| Error::file(path, error))
    }
}
