//! What a session knows of the files that it uses.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use topple_physics::Mesh;
use topple_scene::{Model, Scene};

use super::disk::Seen;

/// The files that a session uses, as it last saw them.
#[derive(Default)]
pub(crate) struct Files {
    pub(super) scene: Option<Seen>,
    pub(super) config: Option<Seen>,
    /// By each mesh file, the files that make it up.
    pub(super) models: BTreeMap<PathBuf, Vec<Seen>>,
    /// The other files that the scene names: prefabs, hulls, and glTF files with no mesh to draw.
    pub(super) placed: Vec<Seen>,
    /// The ids of the meshes that reloads have replaced.
    pub(super) superseded: HashSet<u64>,
    /// The scene's file when it was last loaded or saved.
    pub(super) agreed: Option<Seen>,
    /// The undo state that is on disk.
    pub(super) saved: u64,
    /// By file, why it could not be reloaded.
    pub errors: BTreeMap<PathBuf, String>,
    /// The scene's file is no longer what was loaded or saved: it is broken, or unsaved edits were in the way.
    pub conflict: bool,
    /// The rescue files that earlier editors left of this level, the newest last.
    pub rescued: Vec<PathBuf>,
}

impl Files {
    pub(super) fn new(scene: &Scene, config: Option<&Path>) -> Self {
        let scene = scene.path().map(Seen::new);
        Self { agreed: scene.clone(), scene, config: config.map(Seen::new), ..Self::default() }
    }

    /// The level belongs in `path`, if anywhere, but was read from elsewhere and so is not saved.
    pub(super) fn stand_in_for(&mut self, path: Option<&Path>) {
        self.scene = path.map(Seen::new);
        // No undo step has this number.
        self.agree(u64::MAX);
    }

    pub(super) fn note_model(&mut self, model: &Model) {
        let files = || model.files().iter().map(|file| Seen::new(file)).collect();
        self.models.entry(model.path().to_owned()).or_insert_with(files);
    }

    /// Call it once the models have been noted.
    pub(super) fn note_placed(&mut self, scene: &Scene) {
        let known = self.models.values().flatten().chain(&self.placed).map(|seen| &*seen.path);
        let known: HashSet<&Path> = known.chain(scene.path()).collect();
        let new: Vec<_> =
            scene.files().iter().filter(|file| !known.contains(&***file)).map(|file| Seen::new(file)).collect();
        self.placed.extend(new);
    }

    pub(super) fn is_superseded(&self, mesh: &Mesh) -> bool {
        self.superseded.contains(&mesh.id())
    }

    pub fn scene_path(&self) -> Option<&Path> {
        self.scene.as_ref().map(|seen| seen.path.as_path())
    }

    /// The scene's file, as last seen, holds this undo state.
    pub(super) fn agree(&mut self, state: u64) {
        (self.agreed, self.saved, self.conflict) = (self.scene.clone(), state, false);
    }

    pub(super) fn note<T>(&mut self, path: &Path, outcome: Result<T, impl ToString>) -> Option<T> {
        self.errors.remove(path);
        outcome.map_err(|error| self.errors.insert(path.to_owned(), error.to_string())).ok()
    }
}
