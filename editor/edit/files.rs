//! Saving, opening and recovering a level.

use std::path::{Path, PathBuf};

use topple_physics::{Name, PhysicsSystemConfig, Recording, Transform, disk};
use topple_scene::{Scene, scene_file_kind};

use super::disk::WatchedFile;
use super::import::open_scene;
use super::run::Run;

use super::backup;
use super::record::{Change, Snapshot};
use super::{Session, Source};
use crate::Error;
use crate::output;
use crate::rescue::{Level, RescueFile, Rescuer, split_positions};

impl Session {
    /// Whether closing now would lose any of the user's edits.
    pub fn is_unsaved(&self) -> bool {
        self.is_level_unsaved() || self.has_run_edits() || self.layers.are_unsaved()
    }

    pub(super) fn is_level_unsaved(&self) -> bool {
        self.document.undo.state() != self.files.saved || self.document.unsaved_gravity.is_some()
    }

    pub fn name(&self) -> String {
        let file = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        match &self.document.source {
            Source::Game { title, .. } => title.clone(),
            Source::Recording { path, .. } => file(path),
            Source::Scene => self.files.scene_path().map_or_else(|| "untitled".to_owned(), file),
        }
    }

    /// The file that this level is opened by: its scene, its recording, or the mesh that it was made from.
    pub fn opened_path(&self) -> Option<PathBuf> {
        match &self.document.source {
            Source::Game { .. } => None,
            Source::Recording { path, .. } => Some(path.clone()),
            Source::Scene => {
                let only_mesh =
                    || self.document.scene.files().into_iter().find(|file| topple_scene::is_mesh_file(file));
                self.files.scene_path().map(Path::to_owned).or_else(only_mesh)
            }
        }
    }

    pub fn title(&self) -> String {
        let name = self.name().replace(char::is_control, " ");
        let unsaved_marker = if self.is_unsaved() { "*" } else { "" };
        format!("Topple - {name}{unsaved_marker} - {}", if self.is_running() { "running" } else { "paused" })
    }

    /// Writes the level as it was edited, ignoring any run. For a recording, writes the current step.
    fn write_level(&self, path: &Path) -> Result<(), Error> {
        let level = |run: &Run| if self.is_recording() { self.result().to_world() } else { run.level.to_world() };
        let level = self.run.as_ref().map(level);
        let text = self.document.scene.to_text(level.as_ref().unwrap_or(&self.world), path)?;
        let kind = scene_file_kind(path, self.files.scene_path());
        disk::replace(path, kind, text.as_bytes()).map(drop).map_err(|error| Error::file(path, error))
    }

    /// The path of the config that a level at `path` will use when it is opened again.
    fn config_for(&self, path: &Path) -> PathBuf {
        let pinned = self.settings.config_file.as_deref().filter(|_| self.settings.config_is_pinned);
        topple_scene::find_config(pinned, Some(path)).unwrap_or_else(|| path.with_file_name("physics.toml"))
    }

    /// Fails if saving to `path` would overwrite a file that is not a scene, or one that is in use for something else.
    pub fn check_save(&self, path: &Path) -> Result<(), Error> {
        let own_file = self.files.scene_path();
        let kind = scene_file_kind(path, own_file);
        // The level's own file is not in use for anything else, even if it has the name of a config.
        if own_file.is_some_and(|own_file| disk::is_same_file(own_file, path)) {
            return output::check(path, kind, []);
        }
        let configs = [self.config_for(path), path.with_file_name("physics.toml")];
        let in_use = configs.iter().chain(&self.settings.config_file).chain(&self.settings.config.pvd_file);
        output::check(path, kind, in_use)
    }

    pub fn save(&mut self, path: &Path) -> Result<(), Error> {
        self.check_save(path)?;
        self.write_level(path)?;
        self.end_gesture();
        self.document.undo.end_gesture();
        self.status.show_message(format!("Saved {}", path.display()));
        if self.is_recording() {
            return Ok(());
        }
        if let Some(old) = self.files.scene.replace(WatchedFile::new(path)) {
            self.files.errors.remove(&old.path);
        }
        self.files.mark_saved(self.document.undo.state());
        let outcome = self.save_gravity(path).and_then(|()| self.layers.save(path));
        self.update_rescue_file(&[]);
        outcome
    }

    fn save_gravity(&mut self, path: &Path) -> Result<(), Error> {
        if let Some(gravity) = self.document.unsaved_gravity {
            let file = self.config_for(path);
            topple_scene::write_gravity(&file, gravity)?;
            self.status.show_message(format!("Saved {}, and gravity in {}", path.display(), file.display()));
            self.files.config = Some(WatchedFile::new(&file));
            self.settings.config.gravity = gravity;
            self.settings.config_file = Some(file);
            self.document.unsaved_gravity = None;
        }
        Ok(())
    }

    /// Opens a scene, a mesh or a recording as a new session. With no path, opens an empty level.
    pub fn open(&self, path: Option<&Path>) -> Result<Self, Error> {
        let mut settings = self.settings.clone();
        if let Some(path) = path.filter(|path| Recording::is_recording(path)) {
            return Self::new(Source::recording(path.to_owned())?, Scene::default(), settings);
        }
        let scene = path.map(open_scene).transpose()?.unwrap_or_default();
        if !settings.config_is_pinned && (path.is_some() || settings.config_file.is_some()) {
            settings.config_file = topple_scene::find_config(None, path);
            settings.config =
                settings.config_file.as_ref().map(PhysicsSystemConfig::load).transpose()?.unwrap_or_default();
        }
        Self::new(Source::Scene, scene, settings)
    }

    /// Has `rescuer` keep this level's unsaved edits, and looks for rescue files that earlier editors left for the
    /// level.
    pub fn attach_rescuer(&mut self, rescuer: Rescuer) {
        self.backup.attach(rescuer);
        if self.is_level_unsaved() {
            self.update_rescue_file(&[]);
        }
        if !self.is_recording() {
            self.backup.left_behind = RescueFile::left_behind(&self.rescue_base());
        }
    }

    fn rescue_base(&self) -> PathBuf {
        backup::base_path(&self.document.source, self.files.scene_path())
    }

    /// Tells the rescuer about `changes`. Call this after every edit of the level and after every save.
    pub(super) fn update_rescue_file(&self, changes: &[Change]) {
        if !self.is_level_unsaved() {
            return self.backup.discard();
        }
        let level = || {
            let world = self.run.as_ref().map_or_else(|| Snapshot::copy(&self.world), |run| run.level.to_world());
            Level { path: self.rescue_base(), scene: self.document.scene.clone(), world }
        };
        self.backup.record(level, changes, self.document.unsaved_gravity);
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
        session.status.show_message(format!("Recovered {}. Save to keep it", path.display()));
        session.backup.recovered_from = Some(file);
        Ok(session)
    }
}
