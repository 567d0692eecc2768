//! Taking up what changes on disk, and files that were missing.

use std::collections::HashMap;
use std::path::Path;

use hecs::{Entity, World};
use topple_physics::{Mesh, PhysicsSystemConfig, Transform};
use topple_scene::{Instance, Model, Prefab, Scene};

use super::disk::Seen;
use super::record::{Record, Snapshot};
use super::session::Session;
use super::undo::Step;
use super::watched::Files;
use crate::Error;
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
    pub(super) fn note_models(&mut self) {
        self.world.query_mut::<&Model>().into_iter().for_each(|model| self.files.note_model(model));
        self.files.note_placed(&self.scene);
    }

    /// Notes the files and the warnings of a scene that has just been spawned.
    pub(super) fn note_scene(&mut self) {
        let placed = std::mem::take(&mut self.files.placed).into_iter().map(|seen| seen.path);
        for file in std::mem::take(&mut self.files.models).into_keys().chain(placed) {
            self.files.errors.remove(&file);
        }
        self.note_models();
        self.warnings.clear();
        self.note_warnings(self.scene.clone().warnings());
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
        let mut placed: Vec<_> =
            self.files.placed.iter_mut().filter_map(|seen| seen.has_changed().then(|| seen.path.clone())).collect();
        for path in &models {
            if self.is_missing(path) || self.reload_model(path) {
                placed.push(path.clone());
            }
        }
        let edited = !self.is_game() && self.files.scene.as_mut().is_some_and(Seen::has_changed);
        // A scene that failed because of a file that it places may load once that is mended.
        let error = |files: &Files| files.scene_path().and_then(|path| files.errors.get(path)).cloned();
        let old_error = error(&self.files);
        if edited || old_error.is_some() {
            self.reload_scene(false);
        }
        if let Some(path) = placed.first().filter(|_| !self.is_game() && !self.has_run_edits()) {
            let outcome = self.reread(path);
            self.files.note(path, outcome);
        }
        config || edited || !models.is_empty() || !placed.is_empty() || error(&self.files) != old_error
    }

    fn level(&self) -> Snapshot {
        self.run.as_ref().map_or_else(|| Snapshot::of(&self.world), |run| run.level.clone())
    }

    /// Gives the instances their new pieces, under all edits. That leaves the level as saved, or as unsaved, as it was.
    fn reread(&mut self, changed: &Path) -> Result<(), Error> {
        let scene = self.scene.reread(&self.level().to_world())?;
        let is_lost = |file: &Path| !self.is_missing(file);
        if let Some(warning) = scene.warnings().iter().find(|warning| warning.missing_file().is_some_and(is_lost)) {
            // The last good state is better than a stand-in.
            let file = warning.missing_file().unwrap_or(changed);
            return Err(Prefab::load(file).map_or_else(Error::from, |_| Error::file(file, warning.message())));
        }
        let was_saved = self.undo.state() == self.files.saved;
        self.take_up(scene, "Reload")?;
        if was_saved {
            self.files.saved = self.undo.state();
        }
        self.back_up(&[]);
        self.say(format!("Reloaded {}", changed.display()));
        Ok(())
    }

    /// Has the level name `to` wherever it names the missing file `from`. It is one step of undo.
    pub fn relink(&mut self, from: &Path, to: &Path) -> Result<(), Error> {
        if self.is_game() || self.has_run_edits() {
            let why = if self.is_game() { "a game's files are named by its code" } else { "reset the run first" };
            return Err(Error::file(from, format!("cannot be relinked: {why}")));
        }
        self.take_up(self.scene.relink(&self.level().to_world(), from, to)?, "Relink")?;
        self.back_up(&[]);
        self.say(format!("Relinked to {}", to.display()));
        Ok(())
    }

    /// Makes `scene` the level, as one step of undo. A run starts over.
    fn take_up(&mut self, mut scene: Scene, label: &'static str) -> Result<(), Error> {
        let (world, _) = self.source.original(&mut scene)?;
        let (old, selection, running) = (self.level(), self.selection.clone(), self.is_running());
        self.install(world, 0)?;
        (self.scene, self.run, self.selection) = (scene, None, selection);
        self.go_on_from(old, label);
        self.rescuer.iter().for_each(Rescuer::discard);
        self.note_scene();
        self.set_running(running);
        Ok(())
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

    /// Swaps the meshes in place, so it needs nobody's consent: no edit is touched. Returns whether it is an instance's
    /// file, whose nodes may also have come, gone or moved.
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
        has_nodes || self.world.query::<&Instance>().iter().any(|instance| instance.path() == path)
    }

    /// Carries undo, the selection and the marks over by name from `old` to the world that has replaced it. The
    /// replacing is a step of undo too.
    fn go_on_from(&mut self, old: Snapshot, label: &'static str) {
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
        self.undo.push(Step::new(label, old.changes_to(&new), [selected, self.selection.clone()]));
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
        let Some(scene) = self.files.note(&path, Scene::load_lenient(&path)) else { return };
        if (self.undo.state() != self.files.saved || self.has_run_edits()) && !discard {
            return;
        }
        let outcome = self.take_up(scene, "Reload");
        if self.files.note(&path, outcome).is_some() {
            self.files.agree(self.undo.state());
            self.back_up(&[]);
            self.say(format!("Reloaded {}", path.display()));
        }
    }
}
