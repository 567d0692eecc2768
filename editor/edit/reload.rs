//! Reloading files that change on disk, and relinking missing files.

use std::collections::HashMap;
use std::path::Path;

use hecs::{Entity, World};
use topple_physics::{Mesh, PhysicsSystemConfig, Transform};
use topple_scene::{Instance, Model, Prefab, Scene};

use super::disk::WatchedFile;
use super::record::{Record, Snapshot};
use super::session::Session;
use super::undo::Step;
use super::warnings::LoadWarnings;
use super::watched::Files;
use crate::Error;

/// Loads a mesh file as one model, under the key `None`. With `with_nodes`, also loads each node under its name.
fn models_of(path: &Path, with_nodes: bool) -> Result<HashMap<Option<String>, Model>, topple_scene::Error> {
    let mut world = World::new();
    if with_nodes {
        Prefab::load(path)?.spawn(&mut world, "file", Transform::IDENTITY);
    }
    world.spawn((Model::load(path)?,));
    Ok(world.query_mut::<&Model>().into_iter().map(|model| (model.node().map(str::to_owned), model.clone())).collect())
}

impl Session {
    /// Replaces the watched files and the warnings with those of a scene that has just been spawned.
    pub(super) fn watch_scene(&mut self) {
        let referenced = std::mem::take(&mut self.files.referenced).into_iter().map(|watched| watched.path);
        for file in std::mem::take(&mut self.files.models).into_keys().chain(referenced) {
            self.files.errors.remove(&file);
        }
        self.files.watch_models(&self.world, &self.document.scene);
        self.document.originals = Default::default();
        self.warnings = LoadWarnings::default();
        self.warnings.add(&self.world, self.document.scene.warnings());
    }

    /// Reloads the files that have changed on disk. Returns whether any had.
    pub fn reload_changed(&mut self) -> bool {
        let config_changed = self.files.config.as_mut().is_some_and(WatchedFile::has_changed);
        if config_changed {
            self.reload_config();
        }
        let mut models = Vec::new();
        for (path, files) in &mut self.files.models {
            // Check every file, without stopping at the first, so that one export causes only one reload.
            let mut changed = false;
            for file in files {
                changed |= file.has_changed();
            }
            if changed {
                models.push(path.clone());
            }
        }
        let mut referenced: Vec<_> = self
            .files
            .referenced
            .iter_mut()
            .filter_map(|watched| watched.has_changed().then(|| watched.path.clone()))
            .collect();
        for path in &models {
            if self.warnings.is_missing(path) || self.reload_model(path) {
                referenced.push(path.clone());
            }
        }
        let scene_changed = !self.is_game() && self.files.scene.as_mut().is_some_and(WatchedFile::has_changed);
        // A scene that failed to load because of a file that it refers to may load now, if that file was fixed.
        let error = |files: &Files| files.scene_path().and_then(|path| files.errors.get(path)).cloned();
        let old_error = error(&self.files);
        if scene_changed || old_error.is_some() {
            self.reload_scene(false);
        }
        if let Some(path) = referenced.first()
            && !self.is_game()
            && !self.has_run_edits()
        {
            let outcome = self.reload_instances(path);
            self.files.track_error(path, outcome);
        }
        config_changed
            || scene_changed
            || !models.is_empty()
            || !referenced.is_empty()
            || error(&self.files) != old_error
    }

    /// The level as edited, whether or not a run is in progress.
    fn level(&self) -> Snapshot {
        self.run.as_ref().map_or_else(|| Snapshot::of(&self.world), |run| run.level.clone())
    }

    /// Reloads the pieces of all instances and reapplies the edits. A saved level stays saved, and an unsaved one
    /// unsaved.
    fn reload_instances(&mut self, changed: &Path) -> Result<(), Error> {
        let scene = self.document.scene.reread(&self.level().to_world())?;
        let was_present = |file: &Path| !self.warnings.is_missing(file);
        if let Some(warning) = scene.warnings().iter().find(|warning| warning.missing_file().is_some_and(was_present)) {
            // Keep the last good state, which is better than a placeholder.
            let file = warning.missing_file().unwrap_or(changed);
            return Err(Prefab::load(file).map_or_else(Error::from, |_| Error::file(file, warning.message())));
        }
        let was_saved = self.document.undo.state() == self.files.saved;
        self.replace_scene(scene, "Reload")?;
        if was_saved {
            self.files.saved = self.document.undo.state();
        }
        self.update_rescue_file(&[]);
        self.status.show_message(format!("Reloaded {}", changed.display()));
        Ok(())
    }

    /// Replaces every reference to the missing file `from` with `to`, as one undo step.
    pub fn relink(&mut self, from: &Path, to: &Path) -> Result<(), Error> {
        if self.is_game() || self.has_run_edits() {
            let why = if self.is_game() { "a game's files are named by its code" } else { "reset the run first" };
            return Err(Error::file(from, format!("cannot be relinked: {why}")));
        }
        self.replace_scene(self.document.scene.relink(&self.level().to_world(), from, to)?, "Relink")?;
        self.update_rescue_file(&[]);
        self.status.show_message(format!("Relinked to {}", to.display()));
        Ok(())
    }

    /// Makes `scene` the level, as one undo step. A run in progress restarts.
    fn replace_scene(&mut self, mut scene: Scene, label: &'static str) -> Result<(), Error> {
        let (world, _) = self.document.source.original(&mut scene)?;
        let old = self.level();
        let selection = self.selection.clone();
        let running = self.is_running();
        self.replace_world(world, 0)?;
        self.document.scene = scene;
        self.run = None;
        self.selection = selection;
        self.carry_over_from(old, label);
        self.backup.discard();
        self.watch_scene();
        self.set_running(running);
        Ok(())
    }

    fn reload_config(&mut self) {
        let Some(path) = self.settings.config_file.clone() else { return };
        let Some(config) = self.files.track_error(&path, PhysicsSystemConfig::load(&path)) else { return };
        let gravity = self.document.unsaved_gravity.unwrap_or(config.gravity);
        let old = std::mem::replace(&mut self.settings.config, config);
        self.status.show_message(format!("Reloaded {}", path.display()));
        if self.is_in_run() {
            self.apply_gravity(gravity);
            self.status.show_message(format!(
                "Reloaded {}. Gravity applies now, and the rest from the next run",
                path.display()
            ));
        } else {
            let outcome = self.rebuild(&Snapshot::of(&self.world), false);
            if self.files.track_error(&path, outcome).is_none() {
                self.settings.config = old;
            }
        }
    }

    /// Swaps the file's meshes in place. That loses no edit, so the user is not asked. Returns whether the file belongs
    /// to an instance, whose nodes may also have been added, removed or moved.
    fn reload_model(&mut self, path: &Path) -> bool {
        let has_nodes = self.world.query::<&Model>().iter().any(|old| old.path() == path && old.node().is_some());
        let Some(models) = self.files.track_error(path, models_of(path, has_nodes)) else { return false };
        self.files.models.remove(path);
        self.files.watch_model(&models[&None]);
        let replacement = |old: &Model| models.get(&old.node().map(str::to_owned)).filter(|_| old.path() == path);
        let swap = |record: &mut Record| {
            if let Some(model) = record.model.as_ref().and_then(replacement) {
                record.mesh = Some(model.mesh().clone());
                record.model = Some(model.clone());
            }
        };
        let in_run = self.run.iter_mut().flat_map(|run| run.level.0.values_mut().chain(run.undo.records_mut()));
        for record in self.document.undo.records_mut().chain(in_run) {
            swap(record);
        }
        for (old, mesh) in self.world.query_mut::<(&mut Model, &mut Mesh)>() {
            if let Some(model) = replacement(old) {
                self.files.superseded.insert(old.mesh().id());
                *mesh = model.mesh().clone();
                *old = model.clone();
            }
        }
        self.sync();
        self.status.show_message(format!("Reloaded {}", path.display()));
        has_nodes || self.world.query::<&Instance>().iter().any(|instance| instance.path() == path)
    }

    /// Carries the undo stack, the selection and the marks over from `old` to the world that replaced it, matching
    /// entities by name. Then adds the replacement itself as an undo step.
    fn carry_over_from(&mut self, old: Snapshot, label: &'static str) {
        let new = Snapshot::of(&self.world);
        let name = |record: &Record| record.name.as_ref().map(|name| (name.0.clone(), record.transform.is_some()));
        let mut named: HashMap<_, _> = new.0.iter().map(|(&entity, record)| (name(record), entity)).collect();
        let mut handles: HashMap<Entity, Entity> =
            old.0.iter().filter_map(|(&entity, record)| Some((entity, named.remove(&name(record))?))).collect();
        // An entity that the new world lacks gets an unused handle, as if it had been deleted from that world.
        let mut map = |entity| *handles.entry(entity).or_insert_with(|| self.world.spawn(()));
        self.document.undo.map_entities(&mut map);
        for entity in &mut self.selection {
            *entity = map(*entity);
        }
        self.marks.map_entities(&mut map);
        let remap = |(entity, mut record): (Entity, Record)| {
            record.map_entities(&mut map);
            record.copy_of = None;
            (map(entity), record)
        };
        let old = Snapshot(old.0.into_iter().map(remap).collect());
        for &missing in handles.values().filter(|entity| !new.0.contains_key(entity)) {
            _ = self.world.despawn(missing);
        }
        let selected = self.selection.clone();
        self.bump_revision();
        self.document.undo.end_gesture();
        self.document.undo.push(Step::new(label, old.changes_to(&new), [selected, self.selection.clone()]));
        self.document.undo.end_gesture();
    }

    /// Reloads the scene file. With unsaved edits it only flags a conflict, unless the user chose to `discard` them.
    pub fn reload_scene(&mut self, discard: bool) {
        let Some(path) = self.files.scene_path().map(Path::to_owned) else { return };
        // A file that was broken and then restored to its old contents needs no reload.
        let is_restored = self
            .files
            .scene
            .as_ref()
            .zip(self.files.last_synced.as_ref())
            .is_some_and(|(now, then)| now.has_same_content(then));
        self.files.conflict = !is_restored;
        if is_restored && !discard {
            self.files.errors.remove(&path);
            return;
        }
        let Some(scene) = self.files.track_error(&path, Scene::load_lenient(&path)) else { return };
        if (self.document.undo.state() != self.files.saved || self.has_run_edits()) && !discard {
            return;
        }
        let outcome = self.replace_scene(scene, "Reload");
        if self.files.track_error(&path, outcome).is_some() {
            self.files.mark_saved(self.document.undo.state());
            self.update_rescue_file(&[]);
            self.status.show_message(format!("Reloaded {}", path.display()));
        }
    }
}
