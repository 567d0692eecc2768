//! The files that a scene names, each read once.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use topple_physics::{Decomposition, Mesh};

use crate::{Error, Model, files, limits};

#[derive(Clone, Default)]
pub(crate) struct Assets {
    /// What paths are relative to.
    pub folder: PathBuf,
    /// Saves asking the system again about a spelling that thousands of entities share.
    identities: HashMap<PathBuf, PathBuf>,
    models: HashMap<PathBuf, Model>,
    decompositions: HashMap<PathBuf, Decomposition>,
    point_sets: HashMap<u64, Mesh>,
    triangles: usize,
    /// The ids of the written meshes that `triangles` includes.
    counted: HashSet<u64>,
}

impl Assets {
    /// The same files, as a scene in another folder would name them.
    pub fn in_folder(&self, folder: &Path) -> Self {
        Self { folder: folder.to_owned(), ..self.clone() }
    }

    fn locate(&mut self, written: &str) -> (PathBuf, PathBuf) {
        let path = files::resolve(&self.folder, written);
        let identity = self.identities.entry(path.clone()).or_insert_with(|| files::identity(&path)).clone();
        (path, identity)
    }

    pub fn model(&mut self, written: &str) -> Result<Model, Error> {
        let (path, identity) = self.locate(written);
        if let Some(model) = self.models.get(&identity) {
            return Ok(model.clone());
        }
        let model = Model::load(&path)?;
        self.count(model.mesh().triangles().len()).map_err(|message| Error::new(message).in_file(&path))?;
        self.keep(&model);
        Ok(model)
    }

    /// Counts triangles that the text spells out. An action is read again each time that it is done.
    pub fn count_written(&mut self, mesh: &Mesh) -> Result<(), String> {
        if mesh.triangles().len() > limits::TRIANGLES {
            return Err(format!("makes more than the limit of {} triangles", limits::TRIANGLES));
        }
        if !self.counted.contains(&mesh.id()) {
            self.count(mesh.triangles().len())?;
            self.counted.insert(mesh.id());
        }
        Ok(())
    }

    fn count(&mut self, triangles: usize) -> Result<(), String> {
        if self.triangles + triangles > limits::SCENE_TRIANGLES {
            return Err(format!("takes the scene past the limit of {} triangles", limits::SCENE_TRIANGLES));
        }
        self.triangles += triangles;
        Ok(())
    }

    /// Uses a model that is loaded already wherever its file is named.
    pub fn keep(&mut self, model: &Model) {
        let identity = self.identities.entry(model.path().to_owned()).or_insert_with(|| files::identity(model.path()));
        self.models.entry(identity.clone()).or_insert_with(|| model.clone());
    }

    pub fn decomposition(&mut self, written: &str) -> Result<Decomposition, Error> {
        let (path, identity) = self.locate(written);
        if let Some(decomposition) = self.decompositions.get(&identity) {
            return Ok(decomposition.clone());
        }
        let bytes = files::read(&path, limits::SCENE_BYTES)?;
        let decomposition = Decomposition::from_bytes(&bytes).map_err(|e| Error::new(e.to_string()).in_file(&path))?;
        self.decompositions.insert(identity, decomposition.clone());
        Ok(decomposition)
    }

    /// How the scene names the file that a decomposition came from, if one did.
    pub fn name_of(&self, decomposition: &Decomposition) -> Option<String> {
        let paths = self.decompositions.iter().filter(|(_, known)| *known == decomposition).map(|(path, _)| path);
        paths.min().map(|path| files::relative(&self.folder, path))
    }

    /// One copy of equal meshes that are written out in the text, so that physics prepares it once.
    pub fn share(&mut self, mesh: Mesh) -> Mesh {
        let known = self.point_sets.entry(mesh.id()).or_insert_with(|| mesh.clone());
        if *known == mesh { known.clone() } else { mesh }
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.models.values().flat_map(Model::files).chain(self.decompositions.keys())
    }
}
