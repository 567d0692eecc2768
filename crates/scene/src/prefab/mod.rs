//! A file's entities and joints, ready to be instantiated any number of times.

mod ragdoll;
mod space;

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hecs::{Entity, EntityBuilder, World};
use topple_physics::ragdoll::RagdollDesc;
use topple_physics::{Name, Transform, TransformComponent};

use crate::instance::piece_name;
use crate::kind::{Kind, PerKind};
use crate::schema::{EntitySpec, JointSpec};
use crate::{Instance, Piece, Warning};
use space::position_factor;
pub(crate) use space::{WorldSpaceValues, changes_directions, world_transforms};

/// A template to spawn into a world: a glTF file's node tree with its physics, or a scene file's entities and joints.
///
/// The `instance` key of a scene file refers to a prefab. Clones and spawned instances share the prefab's data.
///
/// ```no_run
/// use topple_physics::Transform;
///
/// let door = topple_scene::Prefab::load("door.glb")?;
/// let mut world = hecs::World::new();
/// door.spawn(&mut world, "front", Transform::IDENTITY);
/// door.spawn(&mut world, "back", Transform::from_xyz(0.0, 0.0, -8.0));
/// # Ok::<(), topple_scene::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias("PackedScene", "SceneRoot", "GLTFDocument"))]
pub struct Prefab {
    pub(crate) data: Arc<PrefabData>,
    pub(crate) warnings: Arc<[Warning]>,
}

/// The pieces of a prefab, with the coordinates and the names that they have in the prefab's file.
#[derive(Default)]
pub(crate) struct PrefabData {
    pub path: PathBuf,
    pub entities: Vec<EntitySpec>,
    pub joints: Vec<JointSpec>,
    /// For each entity, the index of its parent.
    pub parents: Vec<Option<usize>>,
    /// For each entity, the indices of those that it ignores.
    pub ignored: Vec<Option<Vec<usize>>>,
    /// For each joint, the entities that it connects.
    pub joint_ends: Vec<JointEnds>,
    /// The file could not be read, and there are no pieces.
    pub is_missing: bool,
    /// The ragdoll that the pieces were generated from. `None` if they were read from the file.
    pub ragdoll: Option<Arc<RagdollDesc>>,
}

/// The two ends of a joint, as indices into [`PrefabData::entities`]. Those of a coupling are into its joints.
#[derive(Clone, Copy)]
pub(crate) struct JointEnds {
    pub a: usize,
    /// `None` is the world.
    pub b: Option<usize>,
}

impl PrefabData {
    /// Panics if a parent or a joint refers to a name that is not among `entities` or `joints`.
    pub fn new(path: &Path, entities: Vec<EntitySpec>, joints: Vec<JointSpec>) -> Self {
        let index: HashMap<&String, usize> = entities.iter().map(|spec| &spec.name).zip(0..).collect();
        let parents = entities.iter().map(|spec| spec.parent.as_ref().map(|name| index[name])).collect();
        let indices_of = |names: &Vec<String>| names.iter().filter_map(|name| index.get(name).copied()).collect();
        let ignored = entities.iter().map(|spec| spec.ignores.as_ref().map(indices_of)).collect();
        let indices = PerKind { entities: index, joints: joints.iter().map(|spec| &spec.name).zip(0..).collect() };
        let ends_of = |spec: &JointSpec| {
            let index = &indices[spec.end_kind()];
            JointEnds { a: index[&spec.a], b: spec.b.as_ref().map(|name| index[name]) }
        };
        let joint_ends = joints.iter().map(ends_of).collect();
        Self { path: path.to_owned(), entities, joints, parents, ignored, joint_ends, is_missing: false, ragdoll: None }
    }

    /// Whether both are the same prefab. Two ragdolls of one skin are the same, whatever their mass and scale.
    pub fn is_same(&self, other: &Self) -> bool {
        match (&self.ragdoll, &other.ragdoll) {
            (Some(ragdoll), Some(other_ragdoll)) => Arc::ptr_eq(ragdoll, other_ragdoll),
            _ => std::ptr::eq(self, other),
        }
    }

    /// Whether the file and all the prefabs nested in it could be read.
    pub fn is_complete(&self) -> bool {
        // The root of a missing nested prefab has a stand-in model and no mesh.
        !self.is_missing && self.entities.iter().all(|spec| spec.mesh.is_some() || spec.model.is_none())
    }

    /// The names that the entities or the joints have in the prefab's file.
    pub fn local_names(&self, kind: Kind) -> impl Iterator<Item = &str> {
        let entities = if kind == Kind::Entity { &self.entities[..] } else { &[] };
        let joints = if kind == Kind::Joint { &self.joints[..] } else { &[] };
        entities.iter().map(|spec| &*spec.name).chain(joints.iter().map(|spec| &*spec.name))
    }

    /// The default names of the pieces in the instance called `root_name`.
    pub fn piece_names(&self, root_name: &str) -> PerKind<Vec<String>> {
        let names = |kind| self.local_names(kind).map(|name| piece_name(root_name, name)).collect();
        PerKind { entities: names(Kind::Entity), joints: names(Kind::Joint) }
    }

    /// An entity of the instance called `root_name`, before overrides. `entity_names` names the others.
    pub fn entity(&self, index: usize, root_name: &str, entity_names: &[String]) -> EntitySpec {
        let local = &self.entities[index];
        let parent = self.parents[index].map_or(root_name, |parent| &entity_names[parent]);
        let ignores = self.ignored[index].as_ref().map(|list| list.iter().map(|&i| entity_names[i].clone()).collect());
        EntitySpec { name: piece_name(root_name, &local.name), parent: Some(parent.into()), ignores, ..local.clone() }
    }

    /// A joint of the instance called `root_name`, before overrides. `names` gives the names of its ends.
    pub fn joint(&self, index: usize, root_name: &str, root: &Transform, names: &PerKind<Vec<String>>) -> JointSpec {
        let ends = self.joint_ends[index];
        let mut joint = self.placed_joint(index, root);
        let names = &names[joint.end_kind()];
        joint.name = piece_name(root_name, &joint.name);
        joint.a = names[ends.a].clone();
        joint.b = ends.b.map(|b| names[b].clone());
        joint
    }

    /// A joint with its names as in the file, and its values for an instance whose world transform is `root`.
    pub fn placed_joint(&self, index: usize, root: &Transform) -> JointSpec {
        let local = self.joints[index].clone();
        let JointEnds { a, b } = self.joint_ends[index];
        let Some(b) = b.filter(|_| local.end_kind() == Kind::Joint) else { return local.transformed(root) };
        let mut coupling = local.settings();
        coupling.ratio *= position_factor(&self.joints[a], root) / position_factor(&self.joints[b], root);
        JointSpec::new(local.name, local.a, local.b, coupling)
    }

    /// Spawns the pieces below `root`, and returns them. `root_transform` is the world transform of `root`.
    pub fn spawn<T: TransformComponent>(
        &self,
        world: &mut World,
        root: Entity,
        root_name: &str,
        root_transform: &Transform,
    ) -> PerKind<Vec<Entity>> {
        let names = self.piece_names(root_name).entities;
        let mut builder = EntityBuilder::new();
        let mut entities = Vec::with_capacity(self.entities.len());
        for (index, local) in self.entities.iter().enumerate() {
            builder.add(Piece(local.name.clone()));
            let spec = self.entity(index, root_name, &names).transformed(root_transform);
            entities.push(spec.spawn::<T>(world, &mut builder));
        }
        for (&entity, parent) in entities.iter().zip(&self.parents) {
            EntitySpec::set_parent(world, entity, Some(parent.map_or(root, |parent| entities[parent])));
        }
        for (&entity, ignored) in entities.iter().zip(&self.ignored) {
            let Some(ignored) = ignored else { continue };
            EntitySpec::set_ignores(world, entity, Some(ignored.iter().map(|&index| entities[index]).collect()));
        }

        let spawn_joint = |local: &JointSpec| {
            world.spawn((Name(piece_name(root_name, &local.name)), Piece(local.name.clone()), local.settings()))
        };
        let joints = self.joints.iter().map(spawn_joint).collect();
        let spawned = PerKind { entities, joints };
        for (index, ends) in self.joint_ends.iter().enumerate() {
            let spec = self.placed_joint(index, root_transform);
            let candidates = &spawned[spec.end_kind()];
            let joint = spec.to_joint(world, candidates[ends.a], ends.b.map(|b| candidates[b]));
            _ = world.insert_one(spawned.joints[index], joint);
        }
        spawned
    }
}

impl Prefab {
    /// The path that the prefab was loaded from.
    pub fn path(&self) -> &Path {
        &self.data.path
    }

    /// What was skipped or replaced in the prefab's file, and in the prefabs nested in it.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Spawns a root entity called `name` with an [`Instance`], and returns it. Each piece is spawned below the root,
    /// and is called `name/PIECE`.
    ///
    /// Every entity gets a transform component of type `T`.
    #[doc(alias = "instantiate")]
    pub fn spawn<T: TransformComponent>(&self, world: &mut World, name: &str, transform: T) -> Entity {
        let root_transform = transform.to_transform();
        let root = world.spawn((Name::new(name), transform, Instance::new(self.path().to_owned())));
        self.data.spawn::<T>(world, root, name, &root_transform);
        root
    }
}

impl fmt::Debug for Prefab {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Prefab").field(&self.path()).finish()
    }
}
