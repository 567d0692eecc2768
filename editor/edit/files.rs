//! Saving, opening, and reloading what changes on disk.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use hecs::{Entity, World};
use topple_physics::{Mesh, PhysicsSystemConfig, Recording, Transform};
use topple_scene::{Model, Prefab, Scene};

use super::disk::Seen;
use super::record::{Record, Snapshot};
use super::run::Run;
use super::undo::Step;
use super::watched::Files;
use super::{Session, Source};
use crate::Error;
use crate::output::{self, Kind};
use crate::rescue::Rescuer;

/// A mesh file as a whole, and if asked each of its nodes by name.
fn models_of(path: &Path, with_nodes: bool) -> Result<HashMap<Option<String>, Model>, topple_scene::Error> {
    let mut world = World::new();
    if with_nodes {
        Prefab::load(path)?.spawn(&mut world, "file", Transform::IDENTITY);
    }
    world.spawn((Model::load(path)?,));
    Ok(world.query_mut::<&Model>().into_iter().map(|model| (model.node().map(str::to_owned), model.clone())).collect())
}

impl Session {
    /// Whether closing now would lose something that the user made.
    pub fn is_unsaved(&self) -> bool {
        self.is_level_unsaved() || self.has_run_edits() || self.layers.are_unsaved()
    }

    pub(super) fn is_level_unsaved(&self) -> bool {
        self.undo.state() != self.files.saved || self.gravity.is_some()
    }

    pub fn name(&self) -> String {
        let file = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        match &self.source {
            Source::Game { title, .. } => title.clone(),
            Source::Recording { path, .. } => file(path),
            Source::Scene => self.files.scene_path().map_or_else(|| "untitled".to_owned(), file),
        }
    }

    pub fn title(&self) -> String {
        let (name, mark) = (self.name().replace(char::is_control, " "), if self.is_unsaved() { "*" } else { "" });
        format!("Topple - {name}{mark} - {}", if self.is_running() { "running" } else { "paused" })
    }

    pub fn watched_files(&self) -> Vec<PathBuf> {
        let Files { scene, config, models, .. } = &self.files;
        scene.iter().chain(config).chain(models.values().flatten()).map(|seen| seen.path.clone()).collect()
    }

    /// Writes the level as it was edited, whatever a run has done since. A recording is written as it is now.
    fn write_level(&self, path: &Path) -> Result<(), Error> {
        let level = |run: &Run| if self.is_recording() { self.result().to_world() } else { run.level.to_world() };
        let level = self.run.as_ref().map(level);
        Ok(self.scene.save(level.as_ref().unwrap_or(&self.world), path)?)
    }

    /// The config that a level at `path` will have when it is opened again.
    fn config_for(&self, path: &Path) -> PathBuf {
        let pinned = self.settings.config_file.as_deref().filter(|_| self.settings.config_is_pinned);
        topple_scene::find_config(pinned, Some(path)).unwrap_or_else(|| path.with_file_name("physics.toml"))
    }

    /// Refuses a place where saving would destroy something that is not a scene.
    pub fn check_save(&self, path: &Path) -> Result<(), Error> {
        // The level's own file may have been broken since, by a slip in a text editor.
        let is_own = self.files.scene_path().is_some_and(|own| output::is_same_file(own, path));
        if is_own && path.is_file() && matches!(Kind::by_magic(path), Ok(None)) {
            return Ok(());
        }
        let configs = [self.config_for(path), path.with_file_name("physics.toml")];
        let in_use = configs.iter().chain(&self.settings.config_file).chain(&self.settings.config.pvd_file);
        output::check(path, Kind::Scene, in_use)
    }

    pub fn save(&mut self, path: &Path) -> Result<(), Error> {
        self.check_save(path)?;
        self.write_level(path)?;
        self.end_gesture();
        self.undo.end_gesture();
        self.say(format!("Saved {}", path.display()));
        if self.is_recording() {
            return Ok(());
        }
        if let Some(old) = self.files.scene.replace(Seen::new(path)) {
            self.files.errors.remove(&old.path);
        }
        self.files.agree(self.undo.state());
        let outcome = self.save_gravity(path).and_then(|()| self.layers.save(path));
        self.back_up(&[]);
        outcome
    }

    fn save_gravity(&mut self, path: &Path) -> Result<(), Error> {
        if let Some(gravity) = self.gravity {
            let file = self.config_for(path);
            output::check(&file, Kind::Config, [])?;
            topple_scene::write_gravity(&file, gravity)?;
            self.say(format!("Saved {}, and gravity in {}", path.display(), file.display()));
            self.files.config = Some(Seen::new(&file));
            (self.settings.config.gravity, self.settings.config_file, self.gravity) = (gravity, Some(file), None);
        }
        Ok(())
    }

    /// A session for a scene, a mesh or a recording; or for an empty level.
    pub fn open(&self, path: Option<&Path>) -> Result<Self, Error> {
        let mut settings = self.settings.clone();
        if let Some(path) = path.filter(|path| Recording::is_recording(path)) {
            return Self::new(Source::recording(path.to_owned())?, Scene::default(), settings);
        }
        let scene = path.map(Scene::load).transpose()?.unwrap_or_default();
        if !settings.config_is_pinned && (path.is_some() || settings.config_file.is_some()) {
            settings.config_file = topple_scene::find_config(None, path);
            settings.config =
                settings.config_file.as_ref().map(PhysicsSystemConfig::load).transpose()?.unwrap_or_default();
        }
        Self::new(Source::Scene, scene, settings)
    }

    pub(super) fn note_models(&mut self) {
        self.world.query_mut::<&Model>().into_iter().for_each(|model| self.files.note_model(model));
    }

    /// Takes up whatever has changed on disk. Returns whether anything had.
    pub fn reload_changed(&mut self) -> bool {
        let config = self.files.config.as_mut().is_some_and(Seen::has_changed);
        if config {
            self.reload_config();
        }
        let mut models = Vec::new();
        for (path, files) in &mut self.files.models {
            // Every file is looked at, so that one change is one reload.
            if files.iter_mut().fold(false, |changed, file| file.has_changed() | changed) {
                models.push(path.clone());
            }
        }
        let has_nodes = models.iter().fold(false, |has_nodes, path| self.reload_model(path) | has_nodes);
        let edited = !self.is_game() && self.files.scene.as_mut().is_some_and(Seen::has_changed);
        // A scene that failed for want of a mesh may load once that is there.
        let error = |files: &Files| files.scene_path().and_then(|path| files.errors.get(path)).cloned();
        let old_error = error(&self.files);
        if edited || old_error.is_some() {
            self.reload_scene(false);
        } else if has_nodes && !self.is_game() && !self.is_unsaved() {
            // Nodes may also have come, gone or moved.
            self.reload_scene(true);
        }
        config || edited || !models.is_empty() || error(&self.files) != old_error
    }

    fn reload_config(&mut self) {
        let Some(path) = self.settings.config_file.clone() else { return };
        let Some(config) = self.files.note(&path, PhysicsSystemConfig::load(&path)) else { return };
        let gravity = self.gravity.unwrap_or(config.gravity);
        let old = std::mem::replace(&mut self.settings.config, config);
        self.say(format!("Reloaded {}", path.display()));
        if self.is_in_run() {
            self.apply_gravity(gravity);
            self.say(format!("Reloaded {}. Gravity acts now, and the rest from the next run", path.display()));
        } else {
            let outcome = self.rebuild(&Snapshot::of(&self.world), false);
            if self.files.note(&path, outcome).is_none() {
                self.settings.config = old;
            }
        }
    }

    /// Swaps the meshes in place, so it needs nobody's consent: no edit is touched. Returns whether one is a node's.
    fn reload_model(&mut self, path: &Path) -> bool {
        let has_nodes = self.world.query::<&Model>().iter().any(|old| old.path() == path && old.node().is_some());
        let Some(models) = self.files.note(path, models_of(path, has_nodes)) else { return false };
        self.files.models.remove(path);
        self.files.note_model(&models[&None]);
        let successor = |old: &Model| models.get(&old.node().map(str::to_owned)).filter(|_| old.path() == path);
        let swap = |record: &mut Record| {
            if let Some(model) = record.model.as_ref().and_then(successor) {
                (record.mesh, record.model) = (Some(model.mesh().clone()), Some(model.clone()));
            }
        };
        let in_run = self.run.iter_mut().flat_map(|run| run.level.0.values_mut().chain(run.undo.records_mut()));
        self.undo.records_mut().chain(in_run).for_each(swap);
        for (old, mesh) in self.world.query_mut::<(&mut Model, &mut Mesh)>() {
            if let Some(model) = successor(old) {
                self.files.superseded.insert(old.mesh().id());
                (*mesh, *old) = (model.mesh().clone(), model.clone());
            }
        }
        self.sync();
        self.say(format!("Reloaded {}", path.display()));
        has_nodes
    }

    /// Carries undo, the selection and the marks over by name from `old` to the world that has replaced it. The
    /// replacing is a step of undo too.
    fn go_on_from(&mut self, old: Snapshot) {
        let new = Snapshot::of(&self.world);
        let name = |record: &Record| record.name.as_ref().map(|name| (name.0.clone(), record.transform.is_some()));
        let mut named: HashMap<_, _> = new.0.iter().map(|(&entity, record)| (name(record), entity)).collect();
        let mut handles: HashMap<Entity, Entity> =
            old.0.iter().filter_map(|(&entity, record)| Some((entity, named.remove(&name(record))?))).collect();
        // What the new world lacks gets a handle that no other has, as if it had been deleted from it.
        let mut map = |entity| *handles.entry(entity).or_insert_with(|| self.world.spawn(()));
        self.undo.map_entities(&mut map);
        self.selection.iter_mut().for_each(|entity| *entity = map(*entity));
        self.marks.iter_mut().for_each(|marked| *marked = marked.drain().map(&mut map).collect());
        let moved = |(entity, mut record): (Entity, Record)| {
            record.map_entities(&mut map);
            record.copy_of = None;
            (map(entity), record)
        };
        let old = Snapshot(old.0.into_iter().map(moved).collect());
        handles.values().filter(|entity| !new.0.contains_key(entity)).for_each(|&gone| _ = self.world.despawn(gone));
        let selected = self.selection.clone();
        self.touch();
        self.undo.end_gesture();
        self.undo.push(Step::new("Reload", old.changes_to(&new), [selected, self.selection.clone()]));
        self.undo.end_gesture();
    }

    /// Loads the scene's file again. Unsaved edits are in the way, unless the user has chosen to `discard` them.
    pub fn reload_scene(&mut self, discard: bool) {
        let Some(path) = self.files.scene_path().map(Path::to_owned) else { return };
        // A file that was broken and put back is no news.
        let is_back =
            self.files.scene.as_ref().zip(self.files.agreed.as_ref()).is_some_and(|(now, then)| now.is_like(then));
        self.files.conflict = !is_back;
        if is_back && !discard {
            self.files.errors.remove(&path);
            return;
        }
        let Some(mut scene) = self.files.note(&path, Scene::load(&path)) else { return };
        if (self.undo.state() != self.files.saved || self.has_run_edits()) && !discard {
            return;
        }

        let Ok((world, _)) = self.source.original(&mut scene) else { return };
        let old = self.run.as_ref().map_or_else(|| Snapshot::of(&self.world), |run| run.level.clone());
        let (selection, running) = (self.selection.clone(), self.is_running());
        let outcome = self.install(world, 0);
        if self.files.note(&path, outcome).is_none() {
            return;
        }
        (self.scene, self.run, self.selection) = (scene, None, selection);
        self.go_on_from(old);
        self.files.agree(self.undo.state());
        self.rescuer.iter().for_each(Rescuer::discard);
        self.back_up(&[]);
        for mesh in std::mem::take(&mut self.files.models).keys() {
            self.files.errors.remove(mesh);
        }
        self.note_models();
        self.set_running(running);
        self.say(format!("Reloaded {}", path.display()));
    }
}
