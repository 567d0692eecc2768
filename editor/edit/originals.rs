//! The pieces of instances and ragdolls as their files define them, with no overrides.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use hecs::{Entity, World};
use topple_physics::{Joint, Name, Parent, Transform, world_transform};
use topple_scene::{Instance, Piece, RagdollSource, Scene};

use super::entities::with_descendants;
use super::record::{Record, Snapshot};

/// Identifies a piece within its instance. A joint and an entity may have the same name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PieceKey {
    pub name: String,
    is_joint: bool,
}

impl PieceKey {
    pub(super) fn of(world: &World, entity: Entity) -> Option<Self> {
        let name = world.get::<&Piece>(entity).ok()?.name().to_owned();
        Some(Self { name, is_joint: !world.satisfies::<&Transform>(entity) })
    }
}

/// The pieces under one root, as they are spawned into a world of their own. Their references are to that world.
pub(super) struct Original {
    /// The root's components and world transform, which the pieces were made from.
    source: (Option<Instance>, Option<RagdollSource>, Transform),
    pub root: Entity,
    pub records: Snapshot,
    pub keys: HashMap<Entity, PieceKey>,
    by_key: HashMap<PieceKey, Entity>,
}

impl Original {
    /// `pose` is the world transform of `root`.
    fn new(scene: &Scene, root: &Record, pose: Transform) -> Option<Self> {
        let mut world = World::new();
        let spawned = match &root.instance {
            Some(instance) => scene.clone().load_prefab(instance.path(), None).ok()?.spawn(&mut world, "root", pose),
            None => {
                // A ragdoll is generated for its root's own scale, and then placed by the whole transform.
                let local = Transform::IDENTITY.with_scale(root.transform?.scale);
                let parent = world.spawn((pose.with_scale(pose.scale / local.scale),));
                let spawned =
                    world.spawn((Name::new("root"), Parent(parent), local, root.model.clone()?, root.ragdoll?));
                RagdollSource::update::<Transform>(&mut world, spawned, None);
                spawned
            }
        };
        let records = Snapshot::of(&world);
        let keys: HashMap<_, _> =
            records.0.keys().filter_map(|&entity| Some((entity, PieceKey::of(&world, entity)?))).collect();
        let by_key = keys.iter().map(|(&entity, key)| (key.clone(), entity)).collect();
        Some(Self { source: (root.instance.clone(), root.ragdoll, pose), root: spawned, records, keys, by_key })
    }

    pub fn record(&self, key: &PieceKey) -> Option<&Record> {
        self.records.0.get(self.by_key.get(key)?)
    }

    /// Whether `entity` of the level, which is under the level's `root`, stands for `original`.
    pub fn matches(&self, original: Entity, world: &World, root: Entity, entity: Entity) -> bool {
        match self.keys.get(&original) {
            Some(key) => PieceKey::of(world, entity).as_ref() == Some(key),
            None => entity == root,
        }
    }

    /// The level's entity for the root, and for each piece that is still under the level's `root`.
    pub fn in_level(&self, world: &World, root: Entity) -> HashMap<Entity, Entity> {
        let subtree = with_descendants(world, &[root]);
        let mut joints = world.query::<(Entity, &Joint)>();
        let joints = joints.iter().filter(|(_, joint)| subtree.contains(&joint.a)).map(|(entity, _)| entity);
        let matched = |entity| Some((*self.by_key.get(&PieceKey::of(world, entity)?)?, entity));
        subtree.iter().copied().chain(joints).filter_map(matched).chain([(self.root, root)]).collect()
    }
}

/// A cache of the originals, by their root in the level. Replace it when a file has been read again.
#[derive(Default)]
pub(super) struct Originals(RefCell<HashMap<Entity, Rc<Original>>>);

impl Originals {
    /// The root of the instance or the ragdoll that `piece` belongs to, and its original.
    pub fn of_piece(&self, scene: &Scene, world: &World, piece: Entity) -> Option<(Entity, Rc<Original>)> {
        let key = PieceKey::of(world, piece)?;
        let parent_of = |entity: Entity| Some(world.get::<&Parent>(entity).ok()?.0);
        let start = parent_of(piece).or_else(|| Some(world.get::<&Joint>(piece).ok()?.a));
        let ancestors = std::iter::successors(start, |&entity| parent_of(entity)).take(topple_physics::limits::DEPTH);
        let mut originals = ancestors.filter_map(|root| Some((root, self.of_root(scene, world, root)?)));
        originals.find(|(_, original)| original.record(&key).is_some())
    }

    /// `None` unless `root` is a ragdoll, or an instance that has not been unpacked.
    pub fn of_root(&self, scene: &Scene, world: &World, root: Entity) -> Option<Rc<Original>> {
        let is_packed = world.get::<&Instance>(root).is_ok_and(|instance| !instance.is_unpacked());
        if !is_packed && !world.satisfies::<&RagdollSource>(root) {
            return None;
        }
        let record = Record::of(world, root)?;
        // The file of an instance is missing if a placeholder stands for it.
        if record.model.as_ref().is_some_and(|model| model.is_stand_in()) {
            return None;
        }
        let pose = world_transform(world, root)?;
        let source = (record.instance.clone(), record.ragdoll, pose);
        let mut cache = self.0.borrow_mut();
        if cache.get(&root).is_none_or(|original| original.source != source) {
            cache.insert(root, Rc::new(Original::new(scene, &record, pose)?));
        }
        cache.get(&root).cloned()
    }
}
