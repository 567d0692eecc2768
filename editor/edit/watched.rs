//! The state of the files that a session uses.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use hecs::World;
use topple_physics::Mesh;
use topple_scene::{Model, Scene};

use super::disk::WatchedFile;

/// The files that a session uses, each as it was when last checked.
#[derive(Default)]
pub(crate) struct Files {
    pub(super) scene: Option<WatchedFile>,
    pub(super) config: Option<WatchedFile>,
    /// For each mesh file, all the files that it is made of.
    pub(super) models: BTreeMap<PathBuf, Vec<WatchedFile>>,
    /// The other files that the scene refers to: prefabs, hulls, and glTF files with no mesh to draw.
    pub(super) referenced: Vec<WatchedFile>,
    /// The ids of the meshes that reloads have replaced.
    pub(super) superseded: HashSet<u64>,
    /// The scene file as it was when last loaded or saved.
    pub(super) last_synced: Option<WatchedFile>,
    /// The undo state that is on disk.
    pub(super) saved: u64,
    /// For each file that failed to reload, the error.
    pub errors: BTreeMap<PathBuf, String>,
    /// Whether the scene file has changed but was not reloaded, because it is broken or there are unsaved edits.
    pub conflict: bool,
}

impl Files {
    pub(super) fn new(scene: &Scene, config: Option<&Path>) -> Self {
        let scene = scene.path().map(WatchedFile::new);
        Self { last_synced: scene.clone(), scene, config: config.map(WatchedFile::new), ..Self::default() }
    }

    /// Sets the path of a level that was read from another file, and marks the level as unsaved.
    pub(super) fn set_unsaved_path(&mut self, path: Option<&Path>) {
        self.scene = path.map(WatchedFile::new);
        // No undo step has this number.
        self.mark_saved(u64::MAX);
    }

    pub(super) fn watch_model(&mut self, model: &Model) {
        let files = || model.files().iter().map(|file| WatchedFile::new(file)).collect();
        self.models.entry(model.path().to_owned()).or_insert_with(files);
    }

    /// Watches the scene's files that are not watched yet. Call this after the models have been added.
    fn watch_referenced_files(&mut self, scene: &Scene) {
        let known = self.models.values().flatten().chain(&self.referenced).map(|watched| &*watched.path);
        let known: HashSet<&Path> = known.chain(scene.path()).collect();
        let new: Vec<_> =
            scene.files().iter().filter(|file| !known.contains(&***file)).map(|file| WatchedFile::new(file)).collect();
        self.referenced.extend(new);
    }

    pub(super) fn is_superseded(&self, mesh: &Mesh) -> bool {
        self.superseded.contains(&mesh.id())
    }

    pub fn scene_path(&self) -> Option<&Path> {
        self.scene.as_ref().map(|watched| watched.path.as_path())
    }

    /// Records that the scene file, as last checked, holds the undo state `state`.
    pub(super) fn mark_saved(&mut self, state: u64) {
        self.last_synced = self.scene.clone();
        self.saved = state;
        self.conflict = false;
    }

    /// Returns the value of `outcome` and clears the error of `path`, or stores the new error.
    pub(super) fn track_error<T>(&mut self, path: &Path, outcome: Result<T, impl ToString>) -> Option<T> {
        self.errors.remove(path);
        match outcome {
            Ok(value) => Some(value),
            Err(error) => {
                self.errors.insert(path.to_owned(), error.to_string());
                None
            }
        }
    }

    /// Starts watching the files of the world's models, and the other files that the scene refers to.
    pub(super) fn watch_models(&mut self, world: &World, scene: &Scene) {
        for model in &mut world.query::<&Model>() {
            self.watch_model(model);
        }
        self.watch_referenced_files(scene);
    }

    /// The paths of all watched files.
    pub fn paths(&self) -> Vec<PathBuf> {
        let Self { scene, config, models, referenced, .. } = self;
        scene
            .iter()
            .chain(config)
            .chain(referenced)
            .chain(models.values().flatten())
            .map(|watched| watched.path.clone())
            .collect()
    }
}
