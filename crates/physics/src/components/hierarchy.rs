use std::fmt;

use hecs::{Entity, World};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Transform, TransformComponent};
use crate::limits;

/// Makes the entity's transform relative to another entity's.
///
/// A collider with no body of its own joins the body of its nearest ancestor that has one. If the parent is
/// despawned, the child stays where it is and loses this component; [`despawn_tree`] takes both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Parent(pub Entity);

/// What problems, explanations, saves and recordings call the entity.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Name(pub String);

impl Name {
    /// A name from any kind of string.
    pub fn new(name: impl Into<String>) -> Self {
        Self(name.into())
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Opts an entity out of the search for edits that every step makes, for large worlds.
///
/// It is still simulated and written to, and its spawn and despawn are seen. After any other edit, call
/// [`mark_changed`](crate::PhysicsSystem::mark_changed).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Unwatched;

/// The entity's transform in world space, through its ancestors. `None` if it has no [`Transform`], or if
/// its ancestors form a cycle or number more than [`limits::DEPTH`].
pub fn world_transform(world: &World, entity: Entity) -> Option<Transform> {
    Transform::in_world::<Transform>(world, entity)
}

impl Transform {
    /// As [`world_transform`], for a game with a transform type of its own.
    pub fn in_world<T: TransformComponent>(world: &World, entity: Entity) -> Option<Self> {
        compose::<T>(world, entity, limits::DEPTH)
    }
}

fn compose<T: TransformComponent>(world: &World, entity: Entity, depth: usize) -> Option<Transform> {
    let local = world.get::<&T>(entity).ok()?.to_transform();
    match world.get::<&Parent>(entity).map(|parent| parent.0) {
        Ok(parent) if world.satisfies::<&T>(parent) => {
            Some(compose::<T>(world, parent, depth.checked_sub(1)?)? * local)
        }
        _ => Some(local),
    }
}

/// Despawns `root` and all of its descendants. Its cost is linear in the entities that have a [`Parent`].
pub fn despawn_tree(world: &mut World, root: Entity) {
    let mut children: FxHashMap<Entity, Vec<Entity>> = FxHashMap::default();
    for (child, parent) in world.query_mut::<(Entity, &Parent)>() {
        children.entry(parent.0).or_default().push(child);
    }
    let mut seen = FxHashSet::default();
    let mut doomed = vec![root];
    while let Some(entity) = doomed.pop() {
        if seen.insert(entity) && world.despawn(entity).is_ok() {
            doomed.extend(children.remove(&entity).unwrap_or_default());
        }
    }
}
