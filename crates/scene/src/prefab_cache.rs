//! A cache of the prefab files that instances refer to, so that each file is read once.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use topple_physics::Collider;

use crate::assets::Assets;
use crate::authored::Authored;
use crate::contents::Contents;
use crate::document::{self, Node, TextError};
use crate::prefab::PrefabData;
use crate::schema::EntitySpec;
use crate::{Error, Prefab, Warning, authored, files, import, is_mesh_file, limits};

/// The prefabs that have been loaded for one scene. It also detects cycles and enforces the limits on nesting.
#[derive(Clone, Default)]
pub(crate) struct PrefabCache {
    /// Keyed by canonical path.
    loaded: HashMap<PathBuf, LoadedFile>,
    /// The files that are being read. Each is a prefab of the file before it.
    stack: Vec<OpenFile>,
    /// The number of entities and joints in all the loaded files.
    piece_count: usize,
    /// A cycle was found or a limit was exceeded. That is an error even in a lenient load.
    has_fatal_error: bool,
}

#[derive(Clone)]
struct LoadedFile {
    prefab: Arc<PrefabData>,
    /// The canonical paths of the prefabs that this file instantiates directly.
    nested: HashSet<PathBuf>,
    /// The levels of nesting, this file included.
    depth: usize,
}

#[derive(Clone)]
struct OpenFile {
    canonical: PathBuf,
    /// The canonical paths of the prefabs that this file has instantiated so far.
    nested: HashSet<PathBuf>,
}

impl Prefab {
    /// Reads a glTF, GLB, OBJ, STL or scene file. An OBJ or STL file gives a single piece.
    ///
    /// The collision systems of a glTF file get the layers from 1 up. To give those of several files different layers,
    /// load them all with one scene's [`load_prefab`](crate::Scene::load_prefab).
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let mut assets = Assets::default();
        let data = PrefabCache::default().get(path.as_ref(), &mut assets)?;
        Ok(Self { data, warnings: assets.warnings.into() })
    }
}

impl PrefabCache {
    /// A copy of the cache for reading the scene file at `path`. A prefab that refers to that file is then a cycle.
    pub fn for_scene(&self, path: Option<&Path>) -> Self {
        let scene_file = path.map(|path| OpenFile { canonical: files::canonical(path), nested: HashSet::new() });
        Self { stack: Vec::from_iter(scene_file), has_fatal_error: false, ..self.clone() }
    }

    /// Reads a parsed scene, and loads its prefabs through this cache.
    pub fn read_contents(&mut self, root: &Node, text: &str, assets: &mut Assets) -> Result<Contents, TextError> {
        Contents::read(root, text, assets, &mut |path, assets| self.get(path, assets))
    }

    /// The prefab at `path`, which is read if it is not in the cache.
    pub fn get(&mut self, path: &Path, assets: &mut Assets) -> Result<Arc<PrefabData>, Error> {
        let canonical = assets.canonical(path);
        if let Some(cycle) = self.describe_cycle(&canonical) {
            return Err(self.fatal_error(path, format!("is placed inside itself, which makes a cycle: {cycle}")));
        }
        let depth = self.stack.len() + self.loaded.get(&canonical).map_or(1, |file| file.depth);
        if depth > limits::NESTING {
            return Err(self.fatal_error(path, format!("is nested deeper than the limit of {} files", limits::NESTING)));
        }
        if !self.loaded.contains_key(&canonical) {
            let file = self.load(path, &canonical, assets)?;
            self.loaded.insert(canonical.clone(), file);
        }
        let prefab = Arc::clone(&self.loaded[&canonical].prefab);
        if let Some(outer) = self.stack.last_mut() {
            outer.nested.insert(canonical);
        }
        Ok(prefab)
    }

    /// The paths of all the prefab files in the cache.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.loaded.values().map(|file| &file.prefab.path)
    }

    /// The file names along the cycle that instantiating `canonical` would close, if it would close one.
    fn describe_cycle(&self, canonical: &PathBuf) -> Option<String> {
        let start = self.stack.iter().position(|open| self.reaches(canonical, &open.canonical))?;
        let first = &self.stack[start].canonical;
        let mut cycle: Vec<&PathBuf> = self.stack[start..].iter().map(|open| &open.canonical).collect();
        cycle.push(canonical);
        if canonical != first {
            cycle.push(first);
        }
        let names: Vec<_> = cycle.iter().map(|file| file.file_name().unwrap_or_default().to_string_lossy()).collect();
        Some(names.join(" → "))
    }

    /// Whether `from` is `to`, or instantiates `to` at any depth.
    ///
    /// A loaded file can instantiate an open one when a scene is saved over one of its own prefabs.
    fn reaches(&self, from: &PathBuf, to: &PathBuf) -> bool {
        if !self.loaded.contains_key(to) {
            return from == to;
        }
        let mut pending = vec![from];
        let mut seen = HashSet::from([from]);
        while let Some(path) = pending.pop() {
            if let Some(file) = self.loaded.get(path) {
                pending.extend(file.nested.iter().filter(|&nested| seen.insert(nested)));
            }
        }
        seen.contains(to)
    }

    fn fatal_error(&mut self, path: &Path, message: String) -> Error {
        self.has_fatal_error = true;
        Error::new(message).in_file(path)
    }

    /// Reads a file that is not in the cache. In a lenient load, an unreadable file gives a prefab with no pieces.
    fn load(&mut self, path: &Path, canonical: &Path, assets: &mut Assets) -> Result<LoadedFile, Error> {
        self.stack.push(OpenFile { canonical: canonical.to_owned(), nested: HashSet::new() });
        let result = self.read(path, assets).map_err(|error| error.in_file(path));
        let nested = self.stack.pop().map(|open| open.nested).unwrap_or_default();
        let prefab = match result {
            Err(error) if assets.is_lenient && !self.has_fatal_error => {
                assets.warnings.push(Warning::stand_in(path, &error));
                PrefabData { path: path.to_owned(), is_missing: true, ..PrefabData::default() }
            }
            result => result?,
        };
        self.piece_count += prefab.entities.len() + prefab.joints.len();
        if self.piece_count > limits::PIECES {
            return Err(self.fatal_error(path, format!("takes the scene past the limit of {} pieces", limits::PIECES)));
        }
        let depth = 1 + nested.iter().map(|file| self.loaded[file].depth).max().unwrap_or(0);
        Ok(LoadedFile { prefab: Arc::new(prefab), nested, depth })
    }

    fn read(&mut self, path: &Path, assets: &mut Assets) -> Result<PrefabData, Error> {
        if import::is_gltf(path) {
            read_gltf(path, assets)
        } else if is_mesh_file(path) {
            read_single_mesh(path, assets)
        } else {
            self.read_scene(path, assets)
        }
    }

    fn read_scene(&mut self, path: &Path, assets: &mut Assets) -> Result<PrefabData, Error> {
        let (text, format) = document::read(path)?;
        // The paths in the prefab are relative to its own folder.
        let outer_folder = std::mem::replace(&mut assets.folder, files::folder_of(path).to_owned());
        let contents = document::parse(&text, format).and_then(|root| self.read_contents(&root, &text, assets));
        assets.folder = outer_folder;

        let mut contents = contents.map_err(|error| error.locate(&text))?;
        if !contents.actions.is_empty() {
            contents.warnings.push(Warning::new(Error::new("its actions are left out where it is an instance")));
        }
        assets.warnings.extend(contents.warnings.drain(..).map(|warning| warning.in_file(path)));
        Ok(contents.to_prefab(path))
    }
}

fn read_gltf(path: &Path, assets: &mut Assets) -> Result<PrefabData, Error> {
    let tree = assets.tree(path)?;
    let Authored { entities, joints, warnings } = authored::read(&tree, &mut assets.collision_systems)?;
    assets.warnings.extend(warnings.into_iter().map(|message| Warning::about(path, message)));
    Ok(PrefabData::new(path, entities, joints))
}

/// An OBJ or STL file as one static triangle mesh, named after the file.
fn read_single_mesh(path: &Path, assets: &mut Assets) -> Result<PrefabData, Error> {
    let model = assets.whole_model(path)?;
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let piece = EntitySpec {
        mesh: Some(model.mesh().clone()),
        model: Some(model),
        collider: Some(Collider::triangles()),
        ..EntitySpec::named(name.into())
    };
    Ok(PrefabData::new(path, vec![piece], Vec::new()))
}
