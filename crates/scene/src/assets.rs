//! The files that a scene names, each read once.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::Vec3;
use topple_physics::{Decomposition, Mesh, Shape};

use crate::error::no_such;
use crate::import::{self, Tree};
use crate::{Error, Model, Warning, files, limits};

#[derive(Clone, Default)]
pub(crate) struct Assets {
    /// What paths are relative to.
    pub folder: PathBuf,
    /// A file that cannot be read has a stand-in.
    pub is_lenient: bool,
    pub warnings: Vec<Warning>,
    /// The warnings of stand-ins, each of which is given once.
    missing: HashSet<String>,
    /// Saves asking the system again about a spelling that thousands of entities share.
    identities: HashMap<PathBuf, PathBuf>,
    /// By their file and their node.
    models: HashMap<(PathBuf, Option<String>), Model>,
    trees: HashMap<PathBuf, Result<Arc<Tree>, Error>>,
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

    pub fn lenient() -> Self {
        Self { is_lenient: true, ..Self::default() }
    }

    pub fn identity(&mut self, path: &Path) -> PathBuf {
        self.identities.entry(path.to_owned()).or_insert_with(|| files::identity(path)).clone()
    }

    /// A whole file, or one node of a glTF file.
    pub fn model(&mut self, written: &str, node: Option<&str>) -> Result<Model, Error> {
        let path = files::resolve(&self.folder, written);
        let key = (self.identity(&path), node.map(String::from));
        if let Some(model) = self.models.get(&key) {
            return Ok(model.clone());
        }
        let model = match node {
            Some(node) => self.node(&path, node),
            None => self.whole_model(&path),
        };
        let model = self.or_stand_in(&path, model, || Model::stand_in(&path, node))?;
        self.models.insert(key, model.clone());
        Ok(model)
    }

    fn or_stand_in<T>(
        &mut self,
        path: &Path,
        read: Result<T, Error>,
        stand_in: impl FnOnce() -> T,
    ) -> Result<T, Error> {
        match read {
            Err(error) if self.is_lenient => {
                let warning = Warning::stand_in(path, &error);
                if self.missing.insert(warning.to_string()) {
                    self.warnings.push(warning);
                }
                Ok(stand_in())
            }
            read => read,
        }
    }

    /// Never a stand-in.
    pub fn whole_model(&mut self, path: &Path) -> Result<Model, Error> {
        let key = (self.identity(path), None);
        if let Some(model) = self.models.get(&key).filter(|model| !model.is_stand_in()) {
            return Ok(model.clone());
        }
        let model = Model::load(path)?;
        self.count(model.mesh().triangles().len()).map_err(|message| Error::new(message).in_file(path))?;
        self.keep(&model);
        Ok(model)
    }

    fn node(&mut self, path: &Path, name: &str) -> Result<Model, Error> {
        let (tree, key) = (self.tree(path)?, (self.identity(path), Some(name.to_owned())));
        self.models.get(&key).cloned().ok_or_else(|| {
            if let Some(failure) =
                tree.nodes.iter().find_map(|node| node.failure.as_ref().filter(|_| node.name == name))
            {
                return failure.clone().in_file(path);
            }
            // Finding the nearest is slow, so it is not done for one stand-in after another.
            let names = tree.nodes.iter().filter(|node| !self.is_lenient && node.mesh.is_some());
            Error::new(no_such("node with a mesh", name, names.map(|node| &*node.name))).in_file(path)
        })
    }

    pub fn tree(&mut self, path: &Path) -> Result<Arc<Tree>, Error> {
        let identity = self.identity(path);
        if let Some(tree) = self.trees.get(&identity) {
            return tree.clone();
        }
        let tree = import::tree(path).and_then(|tree| {
            self.count(tree.triangles).map_err(|message| Error::new(message).in_file(path))?;
            tree.nodes.iter().filter_map(|node| node.mesh.as_ref()).for_each(|model| self.keep(model));
            Ok(Arc::new(tree))
        });
        self.trees.insert(identity, tree.clone());
        tree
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

    /// A loaded model that has a skin and this mesh. Of several, it is the one whose path sorts first.
    pub fn skinned_model_with(&self, mesh: &Mesh) -> Option<Model> {
        let matching = self.models.iter().filter(|(_, model)| model.skin().is_some() && model.mesh() == mesh);
        matching.min_by_key(|(key, _)| *key).map(|(_, model)| model.clone())
    }

    /// Uses a model that is loaded already wherever its file is named.
    pub fn keep(&mut self, model: &Model) {
        let key = (self.identity(model.path()), model.node().map(String::from));
        self.models.entry(key).or_insert_with(|| model.clone());
    }

    pub fn decomposition(&mut self, written: &str) -> Result<Decomposition, Error> {
        let path = files::resolve(&self.folder, written);
        let identity = self.identity(&path);
        if let Some(decomposition) = self.decompositions.get(&identity) {
            return Ok(decomposition.clone());
        }
        let read = files::read(&path, limits::SCENE_BYTES)
            .and_then(|bytes| Decomposition::from_bytes(&bytes).map_err(|e| Error::new(e.to_string()).in_file(&path)));
        // A decomposition's file is found by its value, so no two stand-ins are quite the same size.
        let size = Vec3::splat(1.0 + self.decompositions.len() as f32 * 1e-5);
        let stand_in = || {
            let hulls = Shape::Cuboid { size }.to_mesh().into_iter().collect();
            Decomposition::from_hulls(hulls).expect("a box is a hull")
        };
        let decomposition = self.or_stand_in(&path, read, stand_in)?;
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
        let buffers = self.trees.values().flatten().flat_map(|tree| &tree.files);
        self.models.values().flat_map(Model::files).chain(buffers).chain(self.decompositions.keys())
    }
}
