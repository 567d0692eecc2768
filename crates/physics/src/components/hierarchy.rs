use std::fmt;

use hecs::{Entity, World};
use serde::{Deserialize, Serialize};

use crate::{Transform, TransformComponent, limits};

/// Makes the entity's transform relative to another entity's.
///
/// A collider with no body of its own joins the body of its nearest ancestor that has one. If the parent is
/// despawned, the child stays where it is and loses this component; [`despawn_tree`] despawns both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[doc(alias = "ChildOf")]
pub struct Parent(pub Entity);

/// The entity's name in problems, explanations, saves and recordings.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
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

/// Excludes an entity from the search for edits that every step makes, which saves time in large worlds.
///
/// The entity is still simulated and updated, and its spawn and despawn are noticed. After any other edit, call
/// [`mark_changed`](crate::PhysicsSystem::mark_changed).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unwatched;

/// The entity's transform in world space, through its ancestors. `None` if it has no [`Transform`], or if
/// its ancestors form a cycle or number more than [`limits::DEPTH`].
pub fn world_transform(world: &World, entity: Entity) -> Option<Transform> {
    Transform::in_world::<Transform>(world, entity)
}

impl Transform {
    /// The entity's world transform, as [`world_transform`] gives it, in a game that has its own transform type.
    pub fn in_world<T: TransformComponent>(world: &World, entity: Entity) -> Option<Self> {
        compose::<T>(world, entity, limits::DEPTH)
    }
}

/// Multiplies the transforms of an entity and its ancestors. Returns `None` if it has more than `depth` ancestors.
fn compose<T: TransformComponent>(world: &World, entity: Entity, depth: usize) -> Option<Transform> {
    let local = world.get::<&T>(entity).ok()?.to_transform();
    match world.get::<&Parent>(entity).map(|parent| parent.0) {
        Ok(parent) if world.satisfies::<&T>(parent) => {
            Some(compose::<T>(world, parent, depth.checked_sub(1)?)? * local)
        }
        _ => Some(local),
    }
}

/// Despawns `root` and all of its descendants.
///
/// Each call looks at every entity that has a [`Parent`], so for many roots use [`despawn_trees`].
#[doc(alias = "despawn_recursive", alias = "queue_free", alias = "Destroy")]
pub fn despawn_tree(world: &mut World, root: Entity) {
    despawn_trees(world, [root]);
}

/// Despawns each of `roots` and all of their descendants, with one pass over every entity that has a [`Parent`].
///
/// ```
/// use topple_physics::{Parent, despawn_trees, hecs::World};
///
/// let mut world = World::new();
/// let ships = [world.spawn(()), world.spawn(())];
/// world.spawn((Parent(ships[1]),));
/// despawn_trees(&mut world, ships);
/// assert!(world.is_empty());
/// ```
pub fn despawn_trees(world: &mut World, roots: impl IntoIterator<Item = Entity>) {
    let mut links: Vec<(Entity, Entity)> =
        world.query_mut::<(&Parent, Entity)>().into_iter().map(|(parent, child)| (parent.0, child)).collect();
    links.sort_by_key(|&(parent, _)| parent);
    let mut to_despawn: Vec<Entity> = roots.into_iter().collect();
    while let Some(entity) = to_despawn.pop() {
        if world.despawn(entity).is_ok() {
            let first = links.partition_point(|&(parent, _)| parent < entity);
            let children = links[first..].iter().take_while(|&&(parent, _)| parent == entity);
            to_despawn.extend(children.map(|&(_, child)| child));
        }
    }
}
