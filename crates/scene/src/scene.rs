//! A loaded scene file.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::Vec3;
use hecs::{Entity, EntityBuilder, World};
use topple_physics::{Collider, Name, RigidBody, Transform, TransformComponent};

use crate::assets::Assets;
use crate::contents::Contents;
use crate::document::{EditPass, Edits, Format, Node, TextError};
use crate::kind::{Kind, PerKind};
use crate::prefab_cache::PrefabCache;
use crate::schema::EntitySpec;
use crate::{Error, Model, Piece, Player, Prefab, Warning, document, files, is_mesh_file};

/// The entities, joints and actions of a TOML or JSON file, validated and with their meshes loaded.
///
/// A scene keeps the file's text, so that [`save`](Self::save) changes only the values that differ. The default scene
/// is empty, and can save any `World` as a new file.
#[derive(Clone, Default)]
#[doc(alias("PackedScene", "Prefab", "Level"))]
pub struct Scene {
    path: Option<PathBuf>,
    pub(crate) text: Arc<str>,
    pub(crate) format: Format,
    pub(crate) contents: Arc<Contents>,
    pub(crate) assets: Assets,
    pub(crate) prefabs: PrefabCache,
    /// The entities from the latest spawn, one for each of `contents.entities`.
    pub(crate) entities: Vec<Entity>,
    /// The joints from the latest spawn, one for each of `contents.spawned_joints()`.
    pub(crate) joints: Vec<Entity>,
}

/// Reads the contents from a parsed file and its text.
type ReadContents = fn(&mut PrefabCache, &Node, &str, &mut Assets) -> Result<Contents, TextError>;

impl Scene {
    /// Reads a scene file. For a mesh file, it makes a scene with that mesh as a dynamic body above a floor.
    #[doc(alias = "LoadScene")]
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        if is_mesh_file(path) {
            Self::from_model(Model::load(path)?)
        } else {
            Self::read(path, Assets::default(), PrefabCache::read_contents)
        }
    }

    /// Like [`load`](Self::load), for an editor: a mesh, hulls or prefab file that cannot be read is not an error.
    ///
    /// A box stands in for the file, and a [warning](Warning::missing_file) has its path. Saving keeps everything that
    /// the scene says about the file.
    pub fn load_lenient(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        if is_mesh_file(path) {
            Self::load(path)
        } else {
            Self::read(path, Assets::lenient(), PrefabCache::read_contents)
        }
    }

    /// Reads only the actions of a scene file, to play them on another world, such as one from a physics save.
    pub fn load_actions(path: impl AsRef<Path>) -> Result<Player, Error> {
        let path = path.as_ref();
        let read_contents: ReadContents = |prefabs, root, _, assets| {
            Contents::read_actions_only(root, assets, &mut |path, assets| prefabs.get(path, assets))
        };
        Ok(if is_mesh_file(path) { Self::default() } else { Self::read(path, Assets::default(), read_contents)? }
            .player())
    }

    /// Reads TOML text, whose paths are relative to `folder`.
    pub fn from_toml(text: &str, folder: impl AsRef<Path>) -> Result<Self, Error> {
        Self::parse(text, Format::Toml, None, Assets::default().in_folder(folder.as_ref()), PrefabCache::read_contents)
    }

    /// Like [`from_toml`](Self::from_toml), with stand-ins as in [`load_lenient`](Self::load_lenient).
    pub fn from_toml_lenient(text: &str, folder: impl AsRef<Path>) -> Result<Self, Error> {
        Self::parse(text, Format::Toml, None, Assets::lenient().in_folder(folder.as_ref()), PrefabCache::read_contents)
    }

    fn read(path: &Path, assets: Assets, read_contents: ReadContents) -> Result<Self, Error> {
        let (text, format) = document::read(path)?;
        Self::parse(&text, format, Some(path), assets.in_folder(files::folder_of(path)), read_contents)
    }

    pub(crate) fn parse(
        text: &str,
        format: Format,
        path: Option<&Path>,
        mut assets: Assets,
        read_contents: ReadContents,
    ) -> Result<Self, Error> {
        let mut prefabs = PrefabCache::default().for_scene(path);
        let contents =
            document::parse(text, format).and_then(|root| read_contents(&mut prefabs, &root, text, &mut assets));
        let mut contents = contents.map_err(|error| match path {
            Some(path) => error.locate(text).in_file(path),
            None => error.locate(text),
        })?;
        let scene_warnings = contents.warnings.drain(..).map(|warning| match path {
            Some(path) => warning.in_file(path),
            None => warning,
        });
        contents.warnings = assets.warnings.drain(..).chain(scene_warnings).collect();
        let path = path.map(Path::to_owned);
        Ok(Self { path, text: text.into(), format, contents: Arc::new(contents), assets, prefabs, ..Self::default() })
    }

    /// A scene in which the model is a dynamic body that drops onto a floor.
    fn from_model(model: Model) -> Result<Self, Error> {
        let path = model.path().to_owned();
        let bounds = model.mesh().aabb();
        let extent = bounds.size().max_element();
        let thickness = (extent / 4.0).ceil().max(1.0);
        let floor = EntitySpec {
            transform: Transform::from_xyz(0.0, -thickness / 2.0, 0.0),
            collider: Some(Collider::cuboid(Vec3::new(20.0, 1.0, 20.0) * thickness)),
            ..EntitySpec::named("floor".into())
        };
        let mut assets = Assets::default().in_folder(files::folder_of(&path));
        assets.add_model(&model);
        assets.warnings.extend_from_slice(model.warnings());
        let stem = path.file_stem().map(|stem| stem.to_string_lossy()).filter(|stem| stem != "floor");
        let body = EntitySpec {
            transform: Transform::from_position(
                Vec3::Y * extent.clamp(0.05, 1.0) - bounds.center().with_y(bounds.min.y),
            ),
            mesh: Some(model.mesh().clone()),
            model: Some(model),
            body: Some(RigidBody::dynamic()),
            collider: Some(Collider::mesh_box()),
            ..EntitySpec::named(stem.map_or("model".into(), String::from))
        };

        // The scene is written as text and parsed, so that it is validated and saved like any other.
        let tables = [floor, body].map(|spec| document::Data::Table(spec.write(&mut assets)));
        let mut text = Edits::new("", Format::Toml, EditPass::Add);
        text.append(&document::parse("", Format::Toml).map_err(|error| error.locate(""))?, "entity", &tables);
        Self::parse(&text.finish(), Format::Toml, None, assets, PrefabCache::read_contents)
            .map_err(|e| Error::new(e.message()).in_file(&path))
    }

    /// Like [`Prefab::load`], for a prefab to spawn into a world that this scene will save to the file `saved_as`.
    ///
    /// The scene keeps the prefab as it was read. So a save compares the pieces with that version of the prefab's file,
    /// even if the file has been exported again since. A glTF file's collision systems get the layers that they have
    /// in the rest of the scene.
    pub fn load_prefab(&mut self, path: impl AsRef<Path>, saved_as: Option<&Path>) -> Result<Prefab, Error> {
        let mut assets = self.assets.clone();
        let mut prefabs = self.prefabs.for_scene(saved_as);
        assets.is_lenient = false;
        let data = prefabs.get(path.as_ref(), &mut assets)?;
        if !data.is_complete() {
            return Prefab::load(path);
        }
        let warnings = assets.warnings.drain(..).collect();
        assets.is_lenient = self.assets.is_lenient;
        self.assets = assets;
        self.prefabs = prefabs;
        Ok(Prefab { data, warnings })
    }

    /// Adds the scene to a world. Each entity gets a [`Name`] and a [`Transform`], and each joint is an entity
    /// with a `Name` and a [`Joint`](topple_physics::Joint).
    #[doc(alias = "instantiate")]
    pub fn spawn(&mut self, world: &mut World) {
        self.spawn_with_transform::<Transform>(world);
    }

    /// Like [`spawn`](Self::spawn), for a game with a transform type of its own.
    pub fn spawn_with_transform<T: TransformComponent>(&mut self, world: &mut World) {
        let mut pieces = self.piece_components();
        let mut builder = EntityBuilder::new();

        self.entities = Vec::with_capacity(self.contents.entities.len());
        for (index, spec) in self.contents.entities.iter().enumerate() {
            if let Some(piece) = pieces.entities.remove(&index) {
                builder.add(piece);
            }
            self.entities.push(spec.spawn::<T>(world, &mut builder));
        }
        for (parent, &entity) in self.contents.parents.iter().zip(&self.entities) {
            EntitySpec::set_parent(world, entity, parent.map(|parent| self.entities[parent]));
        }

        let names = self.contents.entities.iter().map(|spec| &spec.name);
        let by_name: HashMap<&String, Entity> = names.zip(self.entities.iter().copied()).collect();
        for (spec, &entity) in self.contents.entities.iter().zip(&self.entities) {
            let Some(names) = &spec.ignores else { continue };
            let ignored = names.iter().filter_map(|name| by_name.get(name).copied());
            EntitySpec::set_ignores(world, entity, Some(ignored.collect()));
        }
        self.joints.clear();
        let mut couplings = Vec::new();
        for (index, spec) in self.contents.spawned_joints() {
            if let Some(piece) = pieces.joints.remove(&index) {
                builder.add(piece);
            }
            let joint = match spec.end_kind() {
                Kind::Entity => spec.to_joint(world, by_name[&spec.a], spec.b.as_ref().map(|b| by_name[b])),
                Kind::Joint => {
                    couplings.push((self.joints.len(), spec));
                    spec.settings()
                }
            };
            self.joints.push(world.spawn(builder.add(Name::new(&spec.name)).add(joint).build()));
        }

        // A coupling may come before the joints that it names.
        if !couplings.is_empty() {
            let names = self.contents.spawned_joints().map(|(_, spec)| &spec.name);
            let by_name: HashMap<&String, Entity> = names.zip(self.joints.iter().copied()).collect();
            for (index, spec) in couplings {
                let coupling = spec.to_joint(world, by_name[&spec.a], spec.b.as_ref().map(|b| by_name[b]));
                _ = world.insert_one(self.joints[index], coupling);
            }
        }
    }

    /// The [`Piece`] component of each entity and joint that belongs to an instance, by its index in the contents.
    fn piece_components(&self) -> PerKind<HashMap<usize, Piece>> {
        let mut pieces: PerKind<HashMap<usize, Piece>> = PerKind::default();
        for instance in &self.contents.instances {
            for kind in Kind::ALL {
                for (slot, name) in instance.slots[kind].iter().zip(instance.prefab.local_names(kind)) {
                    if let Some(index) = slot.index {
                        pieces[kind].insert(index, Piece(name.into()));
                    }
                }
            }
        }
        pieces
    }

    /// The problems that did not stop the scene from loading: unsupported physics in a glTF file, references to pieces
    /// that an instance no longer has, and files that were replaced by stand-ins.
    pub fn warnings(&self) -> &[Warning] {
        &self.contents.warnings
    }

    /// The entities from the latest [`spawn`](Self::spawn), without the joints. The file's own entities come first, in
    /// order, followed by the pieces of its instances.
    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    /// The joints from the latest [`spawn`](Self::spawn), in the file's order.
    pub fn joints(&self) -> &[Entity] {
        &self.joints
    }

    /// The entity from the latest [`spawn`](Self::spawn) that is called `name` in the file. The search is linear.
    #[doc(alias("get_node", "find_child"))]
    pub fn find(&self, name: &str) -> Result<Entity, Error> {
        let names = || self.contents.entities.iter().map(|spec| &*spec.name);
        let found = names().zip(&self.entities).find(|(known, _)| *known == name);
        found.map(|(_, entity)| *entity).ok_or_else(|| {
            let error = Error::new(crate::error::unknown_name_message("entity", name, names()));
            if let Some(path) = &self.path { error.in_file(path) } else { error }
        })
    }

    /// The path of the scene file. `None` if the scene was made from a string or from a mesh file.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Every file that the scene was loaded from. Watch these to reload the scene when one changes.
    pub fn files(&self) -> Vec<PathBuf> {
        let mut files: Vec<PathBuf> = self.assets.files().chain(self.prefabs.files()).cloned().collect();
        files.sort();
        files.dedup();
        files.splice(0..0, self.path.clone());
        files
    }

    /// A new player for the scene's actions.
    pub fn player(&self) -> Player {
        Player::new(Arc::clone(&self.contents.actions), self.assets.clone())
    }

    /// Like [`player`](Self::player), but the actions follow any entity or joint that has been renamed in `world` since
    /// [`spawn`](Self::spawn), as they would after a save and a reload.
    pub fn player_for(&self, world: &World) -> Player {
        let mut player = self.player();
        let entities = self.contents.entities.iter().map(|spec| (Kind::Entity, &spec.name)).zip(&self.entities);
        let joints = self.contents.spawned_joints().map(|(_, spec)| (Kind::Joint, &spec.name)).zip(&self.joints);
        for ((kind, old), &entity) in entities.chain(joints) {
            if let Some(new) = world.get::<&Name>(entity).ok().filter(|new| new.0 != *old) {
                player.rename(kind, old, &new.0);
            }
        }
        player
    }
}

impl fmt::Debug for Scene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entities = self.contents.entities.len();
        f.debug_struct("Scene").field("path", &self.path).field("entities", &entities).finish_non_exhaustive()
    }
}
