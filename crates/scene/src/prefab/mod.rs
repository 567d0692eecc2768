//! A file's entities and joints, ready to be placed any number of times.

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
use crate::schema::{EntitySpec, JointSpec};
use crate::{Instance, Piece, Warning};
pub(crate) use space::{InWorldSpace, world_transforms};

/// A glTF file's tree of nodes with its physics, or a scene file's entities and joints, to place in a world.
/// It is what `instance` names in a scene file. Clones share their data, and so do all that are spawned from it.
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
    pub(crate) pieces: Arc<Pieces>,
    pub(crate) warnings: Arc<[Warning]>,
}

/// In the file's own space, under the file's own names.
#[derive(Default)]
pub(crate) struct Pieces {
    pub path: PathBuf,
    pub entities: Vec<EntitySpec>,
    pub joints: Vec<JointSpec>,
    pub parents: Vec<Option<usize>>,
    pub ends: Vec<(usize, Option<usize>)>,
    /// The file could not be read, and there are no pieces.
    pub is_missing: bool,
    /// What they were made from, if they are a ragdoll's and not the file's own.
    pub ragdoll: Option<Arc<RagdollDesc>>,
}

impl Pieces {
    /// Every parent and every end of a joint must be among `entities`.
    pub fn new(path: &Path, entities: Vec<EntitySpec>, joints: Vec<JointSpec>) -> Self {
        let index: HashMap<&String, usize> = entities.iter().map(|spec| &spec.name).zip(0..).collect();
        let parents = entities.iter().map(|spec| spec.parent.as_ref().map(|name| index[name])).collect();
        let ends = joints.iter().map(|spec| (index[&spec.a], spec.b.as_ref().map(|name| index[name]))).collect();
        Self { path: path.to_owned(), entities, joints, parents, ends, is_missing: false, ragdoll: None }
    }

    /// Whether the two are the same pieces. A ragdoll's stay the same at another mass or size.
    pub fn is_same(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || self.ragdoll.as_ref().zip(other.ragdoll.as_ref()).is_some_and(|(a, b)| Arc::ptr_eq(a, b))
    }

    /// Whether the file could be read, and so could all that it places.
    pub fn is_whole(&self) -> bool {
        !self.is_missing && self.entities.iter().all(|spec| spec.mesh.is_some() || spec.model.is_none())
    }

    /// What the file calls its entities, for a `kind` of 0, or its joints.
    pub fn own_names(&self, kind: usize) -> impl Iterator<Item = &str> {
        let entities = self.entities.iter().map(|spec| &*spec.name).take_while(move |_| kind == 0);
        entities.chain(self.joints.iter().map(|spec| &*spec.name).take_while(move |_| kind != 0))
    }

    /// What its entities are called under the instance `root`.
    pub fn names(&self, root: &str) -> Vec<String> {
        self.entities.iter().map(|spec| piece_name(root, &spec.name)).collect()
    }

    /// An entity as the instance `root` has it with no override, if the others are called `names`.
    pub fn entity(&self, index: usize, root: &str, names: &[String]) -> EntitySpec {
        let (own, parent) = (&self.entities[index], self.parents[index].map_or(root, |parent| &names[parent]));
        EntitySpec { name: piece_name(root, &own.name), parent: Some(parent.into()), ..own.clone() }
    }

    /// The same of a joint.
    pub fn joint(&self, index: usize, root: &str, names: &[String]) -> JointSpec {
        let (mut joint, (a, b)) = (self.joints[index].clone(), self.ends[index]);
        (joint.name, joint.a, joint.b) = (piece_name(root, &joint.name), names[a].clone(), b.map(|b| names[b].clone()));
        joint
    }

    /// Spawns the entities and the joints under `root`, which is at `at` in the world.
    pub fn spawn<T: TransformComponent>(
        &self,
        world: &mut World,
        root: Entity,
        name: &str,
        at: &Transform,
    ) -> [Vec<Entity>; 2] {
        let (names, mut builder) = (self.names(name), EntityBuilder::new());
        let entity = |index: usize| {
            builder.add(Piece(self.entities[index].name.clone()));
            self.entity(index, name, &names).placed(at).spawn::<T>(world, &mut builder)
        };
        let entities: Vec<Entity> = (0..self.entities.len()).map(entity).collect();
        for (&entity, parent) in entities.iter().zip(&self.parents) {
            EntitySpec::set_parent(world, entity, Some(parent.map_or(root, |parent| entities[parent])));
        }
        let joint = |(own, &(a, b)): (&JointSpec, &(usize, Option<usize>))| {
            let joint = own.clone().placed(at).between(entities[a], b.map(|b| entities[b]));
            world.spawn((Name(piece_name(name, &own.name)), Piece(own.name.clone()), joint))
        };
        let joints = self.joints.iter().zip(&self.ends).map(joint).collect();
        [entities, joints]
    }
}

impl Prefab {
    /// The path that it was loaded from.
    pub fn path(&self) -> &Path {
        &self.pieces.path
    }

    /// What could not be honoured, in this file and in those that it places.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Spawns an entity called `name` with an [`Instance`], and under it each piece, called `name/PIECE`.
    /// The type of `transform` is the one that all of them get.
    #[doc(alias = "instantiate")]
    pub fn spawn<T: TransformComponent>(&self, world: &mut World, name: &str, transform: T) -> Entity {
        let at = transform.to_transform();
        let root = world.spawn((Name::new(name), transform, Instance::new(self.path().to_owned())));
        self.pieces.spawn::<T>(world, root, name, &at);
        root
    }
}

impl fmt::Debug for Prefab {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Prefab").field(&self.path()).finish()
    }
}
