//! The names in an action, and finding what has them.

use std::collections::{HashMap, HashSet};

use hecs::{Component, Entity, World};
use topple_physics::{Joint, Name};

use crate::document::Node;
use crate::instance::prefixes;

/// Entities and joints have names of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Entity,
    Joint,
}

impl Kind {
    pub fn word(self) -> &'static str {
        match self {
            Self::Entity => "entity",
            Self::Joint => "joint",
        }
    }
}

fn name_at<'a>(action: &'a Node, kind: Kind, path: &[&str]) -> Option<(Kind, &'a str, &'a Node)> {
    let node = path.iter().try_fold(action, |node, key| node.get(key))?;
    Some((kind, node.text()?, node))
}

/// The names by which an action's table refers to other things.
pub(crate) fn names_used(action: &Node) -> impl Iterator<Item = (Kind, &str, &Node)> {
    const ENTITIES: [&[&str]; 7] = [
        &["entity"],
        &["set", "parent"],
        &["set", "a"],
        &["set", "b"],
        &["spawn", "parent"],
        &["join", "a"],
        &["join", "b"],
    ];
    let entities = ENTITIES.into_iter().filter_map(|path| name_at(action, Kind::Entity, path));
    entities.chain(name_at(action, Kind::Joint, &["joint"]))
}

/// The names that actions bring into the world.
pub(crate) struct Given<'a> {
    names: HashSet<(Kind, &'a str)>,
    /// Those that are instances or ragdolls, and so bring the names below theirs.
    instances: HashSet<&'a str>,
}

impl<'a> Given<'a> {
    pub fn by(actions: impl Iterator<Item = &'a Node> + Clone) -> Self {
        let with_pieces = |action: &'a Node| {
            let brings = |table: &&Node| table.get("instance").or(table.get("ragdoll")).is_some();
            let spawned = action.get("spawn").filter(brings).and_then(|spawn| spawn.get("name"));
            spawned.into_iter().chain(action.get("set").filter(brings).and(action.get("entity")))
        };
        let instances = actions.clone().flat_map(with_pieces);
        Self { names: actions.flat_map(names_given).collect(), instances: instances.filter_map(Node::text).collect() }
    }

    pub fn has(&self, kind: Kind, name: &str) -> bool {
        [name, stem(name)].iter().any(|name| self.names.contains(&(kind, name)))
            || prefixes(name).flat_map(|root| [root, stem(root)]).any(|root| self.instances.contains(root))
    }

    pub fn names(&self, kind: Kind) -> impl Iterator<Item = &'a str> {
        self.names.iter().filter(move |name| name.0 == kind).map(|name| name.1)
    }
}

fn names_given(action: &Node) -> impl Iterator<Item = (Kind, &str)> {
    let target = if action.get("joint").is_some() { Kind::Joint } else { Kind::Entity };
    let places = [(Kind::Entity, "spawn"), (Kind::Joint, "join"), (target, "set")];
    places
        .into_iter()
        .filter_map(|(kind, key)| name_at(action, kind, &[key, "name"]))
        .map(|(kind, name, _)| (kind, name))
}

/// Finds things by name in a world that anyone may edit between steps.
#[derive(Clone, Default)]
pub(super) struct Directory {
    known: [HashMap<String, Entity>; 2],
    /// The world has been searched in this step, so a name that is not known is not there.
    is_fresh: bool,
    /// What an editor has renamed, by its name in the file.
    renamed: [HashMap<String, String>; 2],
}

impl Directory {
    pub fn begin_step(&mut self) {
        self.is_fresh = false;
    }

    pub fn add(&mut self, kind: Kind, name: String, entity: Entity) {
        self.known[kind as usize].insert(name, entity);
    }

    pub fn rename(&mut self, kind: Kind, old: &str, new: &str) {
        self.renamed[kind as usize].insert(old.into(), new.into());
    }

    /// What an action means by a name.
    pub fn resolve<T: Component>(&mut self, world: &World, kind: Kind, name: &str) -> Option<Entity> {
        let renamed = &self.renamed[kind as usize];
        let (new, is_anothers) = (renamed.get(name).cloned(), renamed.values().any(|new| new == name));
        let found = new.and_then(|new| self.find::<T>(world, kind, &new));
        if found.is_some() || is_anothers { found } else { self.find::<T>(world, kind, name) }
    }

    /// An entity counts if it has a transform, of type `T`.
    pub fn find<T: Component>(&mut self, world: &World, kind: Kind, name: &str) -> Option<Entity> {
        let still_named = |entity: &Entity| {
            let is_kind = world.satisfies::<&Joint>(*entity) == (kind == Kind::Joint);
            is_kind && world.get::<&Name>(*entity).is_ok_and(|known| known.0 == name)
        };
        let found = self.known[kind as usize].get(name).copied().filter(still_named);
        if found.is_some() || self.is_fresh {
            return found;
        }
        let owned = |(entity, name): (Entity, &Name)| (name.0.clone(), entity);
        self.known = [
            world.query::<(Entity, &Name)>().with::<&T>().iter().map(owned).collect(),
            world.query::<(Entity, &Name)>().with::<&Joint>().iter().map(owned).collect(),
        ];
        self.is_fresh = true;
        self.find::<T>(world, kind, name)
    }
}

/// A name without the `@step` by which a spawn that repeats tells its entities apart.
fn stem(name: &str) -> &str {
    let parts = name.rsplit_once('@').filter(|(_, step)| step.starts_with(|first: char| first.is_ascii_digit()));
    parts.map_or(name, |(stem, _)| stem)
}
