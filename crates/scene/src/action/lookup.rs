//! Finds entities and joints by name while actions run.

use std::collections::HashMap;

use hecs::{Component, Entity, World};
use topple_physics::{Joint, Name};

use crate::kind::{Kind, PerKind};

/// A cache of entities and joints by name. Every hit is verified, because a game may edit the world between steps.
#[derive(Clone, Default)]
pub(super) struct NameLookup {
    cache: PerKind<HashMap<String, Entity>>,
    /// The cache has been rebuilt since it was last invalidated, so a name that is not in it does not exist.
    is_complete: bool,
    /// The new name of everything that an editor has renamed, by its name in the scene file.
    renames: PerKind<HashMap<String, String>>,
}

impl NameLookup {
    /// Makes the next miss rebuild the cache. Call this whenever names may have been added without [`Self::add`].
    pub fn invalidate(&mut self) {
        self.is_complete = false;
    }

    pub fn add(&mut self, kind: Kind, name: String, entity: Entity) {
        self.cache[kind].insert(name, entity);
    }

    pub fn rename(&mut self, kind: Kind, old: &str, new: &str) {
        self.renames[kind].insert(old.into(), new.into());
    }

    /// Finds what an action refers to by its name in the scene file, following any rename.
    pub fn resolve<T: Component>(&mut self, world: &World, kind: Kind, name: &str) -> Option<Entity> {
        if let Some(new_name) = self.renames[kind].get(name).cloned()
            && let Some(entity) = self.find::<T>(world, kind, &new_name)
        {
            return Some(entity);
        }
        // Something else that has been renamed to `name` is not what the action refers to.
        let is_taken_by_rename = self.renames[kind].values().any(|new_name| new_name == name);
        if is_taken_by_rename { None } else { self.find::<T>(world, kind, name) }
    }

    /// Finds the entity or joint that is called `name` now. An entity must have a transform of type `T`.
    pub fn find<T: Component>(&mut self, world: &World, kind: Kind, name: &str) -> Option<Entity> {
        let is_current = |entity: &Entity| {
            let has_kind = world.satisfies::<&Joint>(*entity) == (kind == Kind::Joint);
            has_kind && world.get::<&Name>(*entity).is_ok_and(|current| current.0 == name)
        };
        let found = self.cache[kind].get(name).copied().filter(is_current);
        if found.is_some() || self.is_complete {
            return found;
        }
        self.cache = PerKind { entities: index_by_name::<T>(world), joints: index_by_name::<Joint>(world) };
        self.is_complete = true;
        self.find::<T>(world, kind, name)
    }
}

/// The named entities that have a component `C`.
fn index_by_name<C: Component>(world: &World) -> HashMap<String, Entity> {
    world.query::<(Entity, &Name)>().with::<&C>().iter().map(|(entity, name)| (name.0.clone(), entity)).collect()
}
