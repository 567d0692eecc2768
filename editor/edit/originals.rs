//! The pieces of instances and ragdolls as their files define them, with no overrides.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use hecs::{Entity, World};
use topple_physics::{Name, Parent, Transform, world_transform};
use topple_scene::{Instance, Piece, RagdollSource, Scene};

use super::record::Record;

/// A piece as its file defines it. The entities that its components refer to are not the level's.
#[derive(Clone)]
pub(super) struct Original {
    pub record: Record,
    /// The piece that is its parent. `None` stands for the root.
    pub parent: Option<String>,
    /// The pieces that it ignores.
    pub ignores: Vec<String>,
}

/// The pieces under one root.
struct Pieces {
    /// What the pieces were made from.
    source: (Option<Instance>, Option<RagdollSource>, Transform),
    /// By the piece's name, and whether it has a transform. A joint has none.
    by_name: HashMap<(String, bool), Original>,
}

impl Pieces {
    /// Spawns the pieces of `root` into a world of their own. `pose` is the root's world transform.
    fn new(scene: &Scene, root: &Record, pose: Transform) -> Self {
        let mut world = World::new();
        if let Some(instance) = &root.instance {
            if let Ok(prefab) = scene.clone().load_prefab(instance.path(), None) {
                prefab.spawn(&mut world, "root", pose);
            }
        } else if let (Some(model), Some(ragdoll), Some(local)) = (&root.model, root.ragdoll, root.transform) {
            // A ragdoll is generated for its root's own scale, and then placed by the whole transform.
            let parent = world.spawn((pose.with_scale(pose.scale / local.scale),));
            let local = Transform::IDENTITY.with_scale(local.scale);
            let root = world.spawn((Name::new("root"), Parent(parent), local, model.clone(), ragdoll));
            RagdollSource::update::<Transform>(&mut world, root, None);
        }
        let piece_name = |entity: Entity| Some(world.get::<&Piece>(entity).ok()?.name().to_owned());
        let original = |record: Record| {
            let key = (record.piece.as_ref()?.name().to_owned(), record.transform.is_some());
            let parent = record.parent.and_then(|parent| piece_name(parent.0));
            let ignores =
                record.ignores.iter().flat_map(|ignores| &ignores.0).filter_map(|&other| piece_name(other)).collect();
            Some((key, Original { record, parent, ignores }))
        };
        let by_name = world.iter().map(Record::from).filter_map(original).collect();
        Self { source: (root.instance.clone(), root.ragdoll, pose), by_name }
    }
}

/// A cache of the original pieces, by their root. Replace it when a file has been read again.
#[derive(Default)]
pub(super) struct Originals(RefCell<HashMap<Entity, Rc<Pieces>>>);

impl Originals {
    /// The original of `piece`, and the root of the instance or ragdoll that it belongs to.
    pub fn of(&self, scene: &Scene, world: &World, piece: &Record) -> Option<(Entity, Original)> {
        let key = (piece.piece.as_ref()?.name().to_owned(), piece.transform.is_some());
        let start = piece.parent.map(|parent| parent.0).or(piece.joint.map(|joint| joint.a));
        let ancestors = std::iter::successors(start, |&entity| Some(world.get::<&Parent>(entity).ok()?.0));
        let mut roots = ancestors
            .take(topple_physics::limits::DEPTH)
            .filter(|&entity| world.satisfies::<hecs::Or<&Instance, &RagdollSource>>(entity));
        roots.find_map(|root| Some((root, self.pieces(scene, world, root)?.by_name.get(&key)?.clone())))
    }

    fn pieces(&self, scene: &Scene, world: &World, root: Entity) -> Option<Rc<Pieces>> {
        let record = Record::of(world, root)?;
        if record.instance.as_ref().is_some_and(Instance::is_unpacked) {
            return None;
        }
        let pose = world_transform(world, root)?;
        let source = (record.instance.clone(), record.ragdoll, pose);
        let mut cache = self.0.borrow_mut();
        if cache.get(&root).is_none_or(|pieces| pieces.source != source) {
            cache.insert(root, Rc::new(Pieces::new(scene, &record, pose)));
        }
        cache.get(&root).cloned()
    }
}
