//! A cache of the mesh and hull files that a scene refers to, so that each file is read once.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::Vec3;
use topple_physics::{Decomposition, Mesh, Shape};

use crate::error::unknown_name_message;
use crate::import::{self, Tree};
use crate::{Error, Model, Warning, files, limits};

/// The meshes and convex decompositions that have been loaded for one scene.
#[derive(Clone, Default)]
pub(crate) struct Assets {
    /// The folder that relative paths start from.
    pub folder: PathBuf,
    /// If true, a file that cannot be read gives a stand-in and a warning instead of an error.
    pub is_lenient: bool,
    pub warnings: Vec<Warning>,
    /// The names of the collision systems of all the glTF files so far. The first has layer 1, the next 2, and so on.
    pub collision_systems: Vec<String>,
    /// The text of every stand-in warning so far, so that each is reported once.
    reported_stand_ins: HashSet<String>,
    /// The canonical form of each path. It saves a system call for each of the many entities that share a path.
    canonical_paths: HashMap<PathBuf, PathBuf>,
    /// Keyed by canonical path and glTF node name. The name is `None` for a whole file.
    models: HashMap<(PathBuf, Option<String>), Model>,
    trees: HashMap<PathBuf, Result<Arc<Tree>, Error>>,
    decompositions: HashMap<PathBuf, Decomposition>,
    /// The meshes that are written out in the scene's text, by mesh id.
    inline_meshes: HashMap<u64, Mesh>,
    /// The total so far, which [`limits::SCENE_TRIANGLES`] bounds.
    triangle_count: usize,
    /// The ids of the inline meshes that `triangle_count` includes.
    counted_inline_meshes: HashSet<u64>,
}

impl Assets {
    /// A copy of the cache whose relative paths start from `folder`.
    pub fn in_folder(&self, folder: &Path) -> Self {
        Self { folder: folder.to_owned(), ..self.clone() }
    }

    /// An empty cache that gives stand-ins for files that cannot be read.
    pub fn lenient() -> Self {
        Self { is_lenient: true, ..Self::default() }
    }

    /// [`files::canonical`], cached.
    pub fn canonical(&mut self, path: &Path) -> PathBuf {
        self.canonical_paths.entry(path.to_owned()).or_insert_with(|| files::canonical(path)).clone()
    }

    /// The model of a whole mesh file, or of one node of a glTF file.
    pub fn model(&mut self, written_path: &str, node: Option<&str>) -> Result<Model, Error> {
        let path = files::resolve(&self.folder, written_path);
        let key = (self.canonical(&path), node.map(String::from));
        if let Some(model) = self.models.get(&key) {
            return Ok(model.clone());
        }
        let model = match node {
            Some(node) => self.node_model(&path, node),
            None => self.whole_model(&path),
        };
        let model = self.or_stand_in(&path, model, || Model::stand_in(&path, node))?;
        self.models.insert(key, model.clone());
        Ok(model)
    }

    /// If the cache is lenient, replaces an error with a stand-in and records a warning.
    fn or_stand_in<T>(
        &mut self,
        path: &Path,
        read: Result<T, Error>,
        stand_in: impl FnOnce() -> T,
    ) -> Result<T, Error> {
        match read {
            Err(error) if self.is_lenient => {
                let warning = Warning::stand_in(path, &error);
                if self.reported_stand_ins.insert(warning.to_string()) {
                    self.warnings.push(warning);
                }
                Ok(stand_in())
            }
            read => read,
        }
    }

    /// The model of a whole mesh file. A file that cannot be read is an error, even if the cache is lenient.
    pub fn whole_model(&mut self, path: &Path) -> Result<Model, Error> {
        let key = (self.canonical(path), None);
        if let Some(model) = self.models.get(&key).filter(|model| !model.is_stand_in()) {
            return Ok(model.clone());
        }
        let model = Model::load(path)?;
        self.count_triangles(model.mesh().triangles().len()).map_err(|message| Error::new(message).in_file(path))?;
        self.add_model(&model);
        self.warnings.extend_from_slice(model.warnings());
        Ok(model)
    }

    /// The model of the glTF node called `name`.
    fn node_model(&mut self, path: &Path, name: &str) -> Result<Model, Error> {
        // Reading the tree adds the model of each node to the cache.
        let tree = self.tree(path)?;
        let key = (self.canonical(path), Some(name.to_owned()));
        if let Some(model) = self.models.get(&key) {
            return Ok(model.clone());
        }
        let mut same_name = tree.nodes.iter().filter(|node| node.name == name);
        if let Some(error) = same_name.find_map(|node| node.mesh_error.as_ref()) {
            return Err(error.clone().in_file(path));
        }
        // Finding the nearest name is slow, and a lenient load may have many missing nodes. So it suggests no name.
        let candidates = tree.nodes.iter().filter(|node| !self.is_lenient && node.mesh.is_some());
        let message = unknown_name_message("node with a mesh", name, candidates.map(|node| &*node.name));
        Err(Error::new(message).in_file(path))
    }

    /// The node tree of a glTF file. An error is cached too.
    pub fn tree(&mut self, path: &Path) -> Result<Arc<Tree>, Error> {
        let canonical = self.canonical(path);
        if let Some(tree) = self.trees.get(&canonical) {
            return tree.clone();
        }
        let tree = import::read_tree(path).and_then(|tree| {
            self.count_triangles(tree.triangle_count).map_err(|message| Error::new(message).in_file(path))?;
            for model in tree.nodes.iter().filter_map(|node| node.mesh.as_ref()) {
                self.add_model(model);
            }
            self.warnings.extend(tree.warnings.iter().map(|message| Warning::about(path, message)));
            Ok(Arc::new(tree))
        });
        self.trees.insert(canonical, tree.clone());
        tree
    }

    /// Counts a mesh that is written out in the scene's text against the triangle limits.
    ///
    /// Each mesh counts once, because an action's table is read again every time that the action runs.
    pub fn count_inline_mesh(&mut self, mesh: &Mesh) -> Result<(), String> {
        if mesh.triangles().len() > limits::TRIANGLES {
            return Err(format!("makes more than the limit of {} triangles", limits::TRIANGLES));
        }
        if !self.counted_inline_meshes.contains(&mesh.id()) {
            self.count_triangles(mesh.triangles().len())?;
            self.counted_inline_meshes.insert(mesh.id());
        }
        Ok(())
    }

    fn count_triangles(&mut self, triangles: usize) -> Result<(), String> {
        if self.triangle_count + triangles > limits::SCENE_TRIANGLES {
            return Err(format!("takes the scene past the limit of {} triangles", limits::SCENE_TRIANGLES));
        }
        self.triangle_count += triangles;
        Ok(())
    }

    /// A loaded model that has a skin and this mesh. If several do, the one whose path sorts first.
    pub fn skinned_model_with(&self, mesh: &Mesh) -> Option<Model> {
        let matching = self.models.iter().filter(|(_, model)| model.skin().is_some() && model.mesh() == mesh);
        matching.min_by_key(|(key, _)| *key).map(|(_, model)| model.clone())
    }

    /// Adds a model that is already loaded, so that its file is not read again.
    pub fn add_model(&mut self, model: &Model) {
        let key = (self.canonical(model.path()), model.node().map(String::from));
        self.models.entry(key).or_insert_with(|| model.clone());
    }

    /// The convex decomposition that is stored in a hulls file.
    pub fn decomposition(&mut self, written_path: &str) -> Result<Decomposition, Error> {
        let path = files::resolve(&self.folder, written_path);
        let canonical = self.canonical(&path);
        if let Some(decomposition) = self.decompositions.get(&canonical) {
            return Ok(decomposition.clone());
        }
        let read = files::read(&path, limits::SCENE_BYTES)
            .and_then(|bytes| Decomposition::from_bytes(&bytes).map_err(|e| Error::new(e.to_string()).in_file(&path)));
        // `decomposition_path` finds a file by comparing hulls, so each stand-in gets a slightly different size.
        let size = Vec3::splat(1.0 + self.decompositions.len() as f32 * 1e-5);
        let stand_in = || {
            let hulls = Shape::Cuboid { size }.to_mesh().into_iter().collect();
            Decomposition::from_hulls(hulls).expect("a box is a hull")
        };
        let decomposition = self.or_stand_in(&path, read, stand_in)?;
        self.decompositions.insert(canonical, decomposition.clone());
        Ok(decomposition)
    }

    /// The path, as the scene would write it, of the file that a decomposition was read from, if there is one.
    pub fn decomposition_path(&self, decomposition: &Decomposition) -> Option<String> {
        let paths = self.decompositions.iter().filter(|(_, known)| *known == decomposition).map(|(path, _)| path);
        paths.min().map(|path| files::relative(&self.folder, path))
    }

    /// Returns one shared copy for all equal inline meshes, so that the physics crate cooks the mesh once.
    pub fn deduplicate(&mut self, mesh: Mesh) -> Mesh {
        let known = self.inline_meshes.entry(mesh.id()).or_insert_with(|| mesh.clone());
        if *known == mesh { known.clone() } else { mesh }
    }

    /// Every file that has been read or looked for. A path may repeat.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        let buffers = self.trees.values().flatten().flat_map(|tree| &tree.files);
        self.models.values().flat_map(Model::files).chain(buffers).chain(self.decompositions.keys())
    }
}
