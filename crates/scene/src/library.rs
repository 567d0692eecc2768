//! The files that instances name, each read once.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use topple_physics::Collider;

use crate::assets::Assets;
use crate::authored::Authored;
use crate::contents::Contents;
use crate::document::{self, Fault, Node};
use crate::prefab::Pieces;
use crate::schema::EntitySpec;
use crate::{Error, Prefab, Warning, authored, files, import, is_mesh_file, limits};

#[derive(Clone, Default)]
pub(crate) struct Library {
    known: HashMap<PathBuf, Entry>,
    /// The scene files that are being read, each inside the one before.
    open: Vec<Open>,
    /// In all the known files.
    pieces: usize,
    /// A cycle or a limit has been met, for which there is no stand-in.
    is_refused: bool,
}

#[derive(Clone)]
struct Entry {
    pieces: Arc<Pieces>,
    /// The files that it places itself.
    places: HashSet<PathBuf>,
    /// 1 if it places none.
    depth: usize,
}

#[derive(Clone)]
struct Open {
    identity: PathBuf,
    places: HashSet<PathBuf>,
}

impl Prefab {
    /// Reads a glTF, GLB or scene file. An OBJ or STL file is a single piece.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let mut assets = Assets::default();
        let pieces = Library::default().get(path.as_ref(), &mut assets)?;
        Ok(Self { pieces, warnings: assets.warnings.into() })
    }
}

impl Library {
    /// The same files, for a scene that is the file at `path`.
    pub fn inside(&self, path: Option<&Path>) -> Self {
        let open = path.map(|path| Open { identity: files::identity(path), places: HashSet::new() });
        Self { open: open.into_iter().collect(), is_refused: false, ..self.clone() }
    }

    pub fn contents(&mut self, root: &Node, text: &str, assets: &mut Assets) -> Result<Contents, Fault> {
        Contents::read(root, text, assets, &mut |path, assets| self.get(path, assets))
    }

    pub fn get(&mut self, path: &Path, assets: &mut Assets) -> Result<Arc<Pieces>, Error> {
        let identity = assets.identity(path);
        if let Some(start) = self.open.iter().position(|open| self.leads_to(&identity, &open.identity)) {
            let mut cycle: Vec<&Path> = self.open[start..].iter().map(|open| &*open.identity).collect();
            cycle
                .extend([&*identity].into_iter().chain((identity != cycle[0]).then_some(cycle[0])).collect::<Vec<_>>());
            let names: Vec<_> =
                cycle.iter().map(|file| file.file_name().unwrap_or_default().to_string_lossy()).collect();
            return Err(
                self.refuse(path, format!("is placed inside itself, which makes a cycle: {}", names.join(" → ")))
            );
        }
        if self.open.len() + self.known.get(&identity).map_or(1, |entry| entry.depth) > limits::NESTING {
            return Err(self.refuse(path, format!("is nested deeper than the limit of {} files", limits::NESTING)));
        }
        if !self.known.contains_key(&identity) {
            self.open.push(Open { identity: identity.clone(), places: HashSet::new() });
            let read = self.read(path, assets).map_err(|error| error.in_file(path));
            let places = self.open.pop().map(|open| open.places).unwrap_or_default();
            let pieces = match read {
                Err(error) if assets.is_lenient && !self.is_refused => {
                    assets.warnings.push(Warning::stand_in(path, &error));
                    Pieces { path: path.to_owned(), is_missing: true, ..Pieces::default() }
                }
                read => read?,
            };
            self.pieces += pieces.entities.len() + pieces.joints.len();
            if self.pieces > limits::PIECES {
                return Err(self.refuse(path, format!("takes the scene past the limit of {} pieces", limits::PIECES)));
            }
            let depth = 1 + places.iter().map(|file| self.known[file].depth).max().unwrap_or(0);
            self.known.insert(identity.clone(), Entry { pieces: Arc::new(pieces), places, depth });
        }
        let pieces = Arc::clone(&self.known[&identity].pieces);
        if let Some(open) = self.open.last_mut() {
            open.places.insert(identity);
        }
        Ok(pieces)
    }

    fn refuse(&mut self, path: &Path, message: String) -> Error {
        self.is_refused = true;
        Error::new(message).in_file(path)
    }

    /// Whether `from` is `to`, or is known to place it at any depth, as when a scene is saved over its own prefab.
    fn leads_to(&self, from: &PathBuf, to: &PathBuf) -> bool {
        let (mut pending, mut seen) = (vec![from], HashSet::from([from]));
        while let Some(file) = pending.pop().filter(|_| self.known.contains_key(to)) {
            pending.extend(
                self.known.get(file).into_iter().flat_map(|entry| &entry.places).filter(|&next| seen.insert(next)),
            );
        }
        seen.contains(to)
    }

    fn read(&mut self, path: &Path, assets: &mut Assets) -> Result<Pieces, Error> {
        if import::is_gltf(path) {
            let Authored { entities, joints, warnings } = authored::read(&*assets.tree(path)?)?;
            assets.warnings.extend(warnings.into_iter().map(|text| Warning::new(Error::new(text).in_file(path))));
            return Ok(Pieces::new(path, entities, joints));
        }
        if is_mesh_file(path) {
            let (model, name) = (assets.whole_model(path)?, path.file_stem().unwrap_or_default().to_string_lossy());
            let (mesh, collider) = (Some(model.mesh().clone()), Some(Collider::triangles()));
            let piece = EntitySpec { mesh, model: Some(model), collider, ..EntitySpec::named(name.into()) };
            return Ok(Pieces::new(path, vec![piece], Vec::new()));
        }

        let (text, format) = document::read(path)?;
        let outer = std::mem::replace(&mut assets.folder, files::folder_of(path).to_owned());
        let contents = document::parse(&text, format).and_then(|root| self.contents(&root, &text, assets));
        assets.folder = outer;
        let mut contents = contents.map_err(|fault| fault.locate(&text))?;
        if !contents.actions.is_empty() {
            contents.warnings.push(Warning::new(Error::new("its actions are left out where it is an instance")));
        }
        assets.warnings.extend(contents.warnings.drain(..).map(|warning| warning.in_file(path)));
        let (entities, joints) = contents.flatten();
        Ok(Pieces::new(path, entities, joints))
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.known.values().map(|entry| &entry.pieces.path)
    }
}
