//! A scene file, loaded.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::Vec3;
use hecs::{Entity, EntityBuilder, World};
use topple_physics::{Collider, Name, RigidBody, Transform, TransformComponent};

use crate::action::Kind;
use crate::assets::Assets;
use crate::contents::{Contents, Placement};
use crate::document::{Edits, Fault, Format, Node, Pass};
use crate::library::Library;
use crate::schema::{EntitySpec, JointSpec};
use crate::{Error, Model, Piece, Player, Prefab, Warning, document, files, is_mesh_file};

/// The entities, joints and actions of a TOML or JSON file, checked and with their meshes loaded.
///
/// It keeps the file's text, so that [`save`](Self::save) changes only what differs. The default is an empty
/// scene, which saves any `World` as a new file.
#[derive(Clone, Default)]
#[doc(alias("PackedScene", "Prefab", "Level"))]
pub struct Scene {
    path: Option<PathBuf>,
    pub(crate) text: Arc<str>,
    pub(crate) format: Format,
    pub(crate) contents: Arc<Contents>,
    pub(crate) assets: Assets,
    pub(crate) library: Library,
    pub(crate) entities: Vec<Entity>,
    pub(crate) joints: Vec<Entity>,
}

type Reader = fn(&mut Library, &Node, &str, &mut Assets) -> Result<Contents, Fault>;

impl Scene {
    /// Reads a scene file. A mesh file gives that mesh a little above a floor.
    #[doc(alias = "LoadScene")]
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        if is_mesh_file(path) {
            Self::dropping(Model::load(path)?)
        } else {
            Self::read(path, Assets::default(), Library::contents)
        }
    }

    /// As [`load`](Self::load), for an editor: a box stands in for a mesh, hulls or instance file that cannot be
    /// read, and a [warning](Warning::missing_file) has its path. A save keeps all that the scene says of it.
    pub fn load_lenient(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        if is_mesh_file(path) { Self::load(path) } else { Self::read(path, Assets::lenient(), Library::contents) }
    }

    /// Reads only the actions of a scene file, to play them on a world from elsewhere, such as a save.
    pub fn load_actions(path: impl AsRef<Path>) -> Result<Player, Error> {
        let path = path.as_ref();
        let reader: Reader = |library, root, _, assets| {
            Contents::read_actions(root, assets, &mut |path, assets| library.get(path, assets))
        };
        Ok(if is_mesh_file(path) { Self::default() } else { Self::read(path, Assets::default(), reader)? }.player())
    }

    /// Reads TOML text, whose paths are relative to `folder`.
    pub fn from_toml(text: &str, folder: impl AsRef<Path>) -> Result<Self, Error> {
        Self::parse(text, Format::Toml, None, Assets::default().in_folder(folder.as_ref()), Library::contents)
    }

    /// The same, with stand-ins as in [`load_lenient`](Self::load_lenient).
    pub fn from_toml_lenient(text: &str, folder: impl AsRef<Path>) -> Result<Self, Error> {
        Self::parse(text, Format::Toml, None, Assets::lenient().in_folder(folder.as_ref()), Library::contents)
    }

    fn read(path: &Path, assets: Assets, reader: Reader) -> Result<Self, Error> {
        let (text, format) = document::read(path)?;
        Self::parse(&text, format, Some(path), assets.in_folder(files::folder_of(path)), reader)
    }

    pub(crate) fn parse(
        text: &str,
        format: Format,
        path: Option<&Path>,
        mut assets: Assets,
        reader: Reader,
    ) -> Result<Self, Error> {
        let mut library = Library::default().inside(path);
        let contents = document::parse(text, format).and_then(|root| reader(&mut library, &root, text, &mut assets));
        let mut contents = contents.map_err(|fault| path.into_iter().fold(fault.locate(text), Error::in_file))?;
        let own = contents.warnings.drain(..).map(|warning| path.into_iter().fold(warning, Warning::in_file));
        contents.warnings = assets.warnings.drain(..).chain(own).collect();
        let (path, contents) = (path.map(Path::to_owned), Arc::new(contents));
        Ok(Self { path, text: text.into(), format, contents, assets, library, ..Self::default() })
    }

    fn dropping(model: Model) -> Result<Self, Error> {
        let (path, bounds) = (model.path().to_owned(), model.mesh().aabb());
        let across = bounds.size().max_element();
        let thickness = (across / 4.0).ceil().max(1.0);
        let floor = EntitySpec {
            transform: Transform::from_xyz(0.0, -thickness / 2.0, 0.0),
            collider: Some(Collider::cuboid(Vec3::new(20.0, 1.0, 20.0) * thickness)),
            ..EntitySpec::named("floor".into())
        };
        let mut assets = Assets::default().in_folder(files::folder_of(&path));
        assets.keep(&model);
        let stem = path.file_stem().map(|stem| stem.to_string_lossy()).filter(|stem| stem != "floor");
        let dropped = EntitySpec {
            transform: Transform::from_position(
                Vec3::Y * across.clamp(0.05, 1.0) - bounds.center().with_y(bounds.min.y),
            ),
            mesh: Some(model.mesh().clone()),
            model: Some(model),
            body: Some(RigidBody::dynamic()),
            collider: Some(Collider::mesh_box()),
            ..EntitySpec::named(stem.map_or("model".into(), String::from))
        };

        // By way of text, so that it is checked and saved like any other scene.
        let tables = [floor, dropped].map(|spec| document::Data::Table(spec.write(&mut assets)));
        let mut text = Edits::new("", Format::Toml, Pass::Add);
        text.append(&document::parse("", Format::Toml).map_err(|fault| fault.locate(""))?, "entity", &tables);
        Self::parse(&text.finish(), Format::Toml, None, assets, Library::contents)
            .map_err(|e| Error::new(e.message()).in_file(&path))
    }

    /// As [`Prefab::load`], for a world that this scene will save as the file `saved_as`. The scene keeps the file as
    /// it was read, so that a save finds how the pieces differ from that, and not from a later export.
    pub fn load_prefab(&mut self, path: impl AsRef<Path>, saved_as: Option<&Path>) -> Result<Prefab, Error> {
        let (mut assets, mut library) = (self.assets.clone(), self.library.inside(saved_as));
        assets.is_lenient = false;
        let pieces = library.get(path.as_ref(), &mut assets)?;
        if !pieces.is_whole() {
            return Prefab::load(path);
        }
        let warnings = assets.warnings.drain(..).collect();
        assets.is_lenient = self.assets.is_lenient;
        (self.assets, self.library) = (assets, library);
        Ok(Prefab { pieces, warnings })
    }

    /// Adds the scene to a world. Each entity gets a [`Name`] and a [`Transform`], and each joint is an entity
    /// with a `Name` and a [`Joint`](topple_physics::Joint).
    #[doc(alias = "instantiate")]
    pub fn spawn(&mut self, world: &mut World) {
        self.spawn_with_transform::<Transform>(world);
    }

    /// As [`spawn`](Self::spawn), for a game with a transform type of its own.
    pub fn spawn_with_transform<T: TransformComponent>(&mut self, world: &mut World) {
        let Contents { entities, parents, placements, .. } = &*self.contents;
        let mut pieces = [HashMap::new(), HashMap::new()];
        for Placement { pieces: file, slots, .. } in placements {
            for (kind, pieces) in pieces.iter_mut().enumerate() {
                let named = slots[kind].iter().zip(file.own_names(kind));
                pieces.extend(named.filter_map(|(slot, name)| Some((slot.index?, Piece(name.into())))));
            }
        }

        let mut builder = EntityBuilder::new();
        let entity = |(index, spec): (usize, &EntitySpec)| {
            pieces[0].remove(&index).map(|piece| builder.add(piece));
            spec.spawn::<T>(world, &mut builder)
        };
        self.entities = entities.iter().enumerate().map(entity).collect();
        for (parent, &entity) in parents.iter().zip(&self.entities) {
            EntitySpec::set_parent(world, entity, parent.map(|parent| self.entities[parent]));
        }

        let named: HashMap<&String, Entity> =
            entities.iter().map(|spec| &spec.name).zip(self.entities.iter().copied()).collect();
        let joint = |(index, spec): (usize, &JointSpec)| {
            pieces[1].remove(&index).map(|piece| builder.add(piece));
            builder.add(Name::new(&spec.name)).add(spec.between(named[&spec.a], spec.b.as_ref().map(|b| named[b])));
            world.spawn(builder.build())
        };
        self.joints = self.contents.live_joints().map(joint).collect();
    }

    /// What loading went on past: physics of a glTF file that cannot be honoured, names of pieces that an instance
    /// no longer has, and files that have a stand-in.
    pub fn warnings(&self) -> &[Warning] {
        &self.contents.warnings
    }

    /// The entities of the last [`spawn`](Self::spawn), without the joints: the file's own in its order, and then
    /// the pieces of its instances.
    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    /// The joints of the last [`spawn`](Self::spawn), in the file's order.
    pub fn joints(&self) -> &[Entity] {
        &self.joints
    }

    /// The entity of the last [`spawn`](Self::spawn) that the file calls `name`. The search is linear.
    #[doc(alias("get_node", "find_child"))]
    pub fn find(&self, name: &str) -> Result<Entity, Error> {
        let names = || self.contents.entities.iter().map(|spec| &*spec.name);
        let found = names().zip(&self.entities).find(|(known, _)| *known == name);
        found.map(|(_, entity)| *entity).ok_or_else(|| {
            let error = Error::new(crate::error::no_such("entity", name, names()));
            if let Some(path) = &self.path { error.in_file(path) } else { error }
        })
    }

    /// The scene file. `None` if it came from text or from a mesh file.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Every file that it was made from: watch these to reload it when one changes.
    pub fn files(&self) -> Vec<PathBuf> {
        let mut files: Vec<PathBuf> = self.assets.files().chain(self.library.files()).cloned().collect();
        files.sort();
        files.dedup();
        files.splice(0..0, self.path.clone());
        files
    }

    /// A player for its actions.
    pub fn player(&self) -> Player {
        Player::new(Arc::clone(&self.contents.actions), self.assets.clone())
    }

    /// A player whose actions also reach the entities and joints that have been renamed in `world` since
    /// [`spawn`](Self::spawn), as they would after a save and a reload.
    pub fn player_for(&self, world: &World) -> Player {
        let mut player = self.player();
        let entities = self.contents.entities.iter().map(|spec| (Kind::Entity, &spec.name)).zip(&self.entities);
        let joints = self.contents.live_joints().map(|(_, spec)| (Kind::Joint, &spec.name)).zip(&self.joints);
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
