//! What a world holds, in the terms of a scene file.

use std::collections::{HashMap, HashSet};

use hecs::{Component, Entity, World};
use topple_physics::{Joint, Name, Parent, TransformComponent};

use crate::Piece;
use crate::action::Kind;
use crate::schema::{EntitySpec, JointSpec};

pub(super) struct Captured {
    pub entities: Vec<EntitySpec>,
    pub joints: Vec<JointSpec>,
    /// For each of those entities, and each of those joints.
    pub found: [Vec<Found>; 2],
}

/// What tells which part of a file something is.
pub(super) struct Found {
    pub entity: Entity,
    pub piece: Option<Piece>,
}

impl Captured {
    pub fn new<T: TransformComponent>(world: &World) -> Self {
        let entities = named::<T>(world, Kind::Entity);
        let names: HashMap<Entity, String> = entities.iter().cloned().collect();
        let found = |entity| Found { entity, piece: world.get::<&Piece>(entity).ok().as_deref().cloned() };
        let entity = |(entity, name)| {
            let parent = world.get::<&Parent>(entity).ok().and_then(|parent| names.get(&parent.0).cloned());
            (found(entity), EntitySpec { name, parent, ..EntitySpec::capture::<T>(world, entity) })
        };
        // A joint goes when either end does, even if no step has removed it yet.
        let joint = |(entity, name)| {
            let joint = *world.get::<&Joint>(entity).ok()?;
            let b = match joint.b {
                Some(b) => Some(names.get(&b)?.clone()),
                None => None,
            };
            Some((found(entity), JointSpec::new(name, names.get(&joint.a)?.clone(), b, joint)))
        };
        let (found_entities, entities) = entities.into_iter().map(entity).unzip();
        let (found_joints, joints) = named::<Joint>(world, Kind::Joint).into_iter().filter_map(joint).unzip();
        Self { entities, joints, found: [found_entities, found_joints] }
    }
}

/// The entities with a `T`, oldest first. One with no name, or with an older one's, gets a numbered name.
fn named<T: Component>(world: &World, kind: Kind) -> Vec<(Entity, String)> {
    let mut query = world.query::<(Entity, Option<&Name>)>().with::<&T>();
    let mut entities: Vec<_> = query.iter().map(|(entity, name)| (entity, name.map_or("", |name| &name.0))).collect();
    entities.sort_unstable_by_key(|(entity, _)| entity.id());

    let given: HashSet<&str> = entities.iter().map(|(_, name)| *name).collect();
    let mut used = HashSet::from([""]);
    let mut numbers: HashMap<&str, usize> = HashMap::new();
    let mut unique = |name| {
        if used.insert(name) {
            return name.to_owned();
        }
        let (stem, first) = if name.is_empty() { (kind.word(), 0) } else { (name, 1) };
        let number = numbers.entry(stem).or_insert(first);
        loop {
            *number += 1;
            let numbered = format!("{stem} {number}");
            if !given.contains(&*numbered) {
                return numbered;
            }
        }
    };
    entities.into_iter().map(|(entity, name)| (entity, unique(name))).collect()
}
