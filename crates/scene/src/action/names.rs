//! The entity and joint names that actions refer to and introduce.

use std::collections::HashSet;

use crate::document::Node;
use crate::instance::instance_prefixes;
use crate::kind::Kind;

/// A name that is written in an action's table.
pub(crate) struct NameReference<'a> {
    pub kind: Kind,
    pub name: &'a str,
    /// Whether it is the end of a joint that may be a coupling, and so may name a joint instead.
    pub may_be_joint: bool,
    /// The string value that holds the name.
    pub node: &'a Node,
}

/// The name at a path of keys in an action's table, if there is one.
fn name_at<'a>(action: &'a Node, kind: Kind, path: &[&str]) -> Option<NameReference<'a>> {
    let node = path.iter().try_fold(action, |node, key| node.get(key))?;
    Some(NameReference { kind, name: node.text()?, node, may_be_joint: false })
}

/// The names of the entities and joints that must exist when an action runs.
pub(crate) fn referenced_names(action: &Node) -> impl Iterator<Item = NameReference<'_>> {
    const ENTITY_PATHS: [&[&str]; 3] = [&["entity"], &["set", "parent"], &["spawn", "parent"]];
    const END_PATHS: [[&str; 2]; 4] = [["set", "a"], ["set", "b"], ["join", "a"], ["join", "b"]];
    let entities = ENTITY_PATHS.into_iter().filter_map(|path| name_at(action, Kind::Entity, path));
    let lists = ["set", "spawn"].into_iter().filter_map(|key| action.get(key)?.get("ignores"));
    let ignored = lists.flat_map(Node::items).filter_map(|node| name_at(node, Kind::Entity, &[]));
    let ends = END_PATHS.iter().filter_map(|path| match action.get(path[0])?.get("type").and_then(Node::text) {
        Some("coupling") => name_at(action, Kind::Joint, path),
        Some(_) => name_at(action, Kind::Entity, path),
        None => Some(NameReference { may_be_joint: true, ..name_at(action, Kind::Entity, path)? }),
    });
    entities.chain(ignored).chain(ends).chain(name_at(action, Kind::Joint, &["joint"]))
}

/// The names that actions add to the world, by spawning or renaming.
pub(crate) struct IntroducedNames<'a> {
    names: HashSet<(Kind, &'a str)>,
    /// The entities that actions make into instances or ragdolls. Any name below one of these may exist.
    instances: HashSet<&'a str>,
}

impl<'a> IntroducedNames<'a> {
    pub fn new(actions: impl Iterator<Item = &'a Node>) -> Self {
        let mut names = HashSet::new();
        let mut instances = HashSet::new();
        for action in actions {
            let target_kind = if action.get("joint").is_some() { Kind::Joint } else { Kind::Entity };
            for (kind, key) in [(Kind::Entity, "spawn"), (Kind::Joint, "join"), (target_kind, "set")] {
                if let Some(reference) = name_at(action, kind, &[key, "name"]) {
                    names.insert((kind, reference.name));
                }
            }
            for (key, name_path) in [("spawn", &["spawn", "name"][..]), ("set", &["entity"])] {
                let has_pieces =
                    action.get(key).is_some_and(|table| table.get("instance").or(table.get("ragdoll")).is_some());
                if has_pieces && let Some(reference) = name_at(action, Kind::Entity, name_path) {
                    instances.insert(reference.name);
                }
            }
        }
        Self { names, instances }
    }

    /// Whether the actions can produce `name`: directly, with an `@step` suffix, or as a piece of an instance.
    pub fn contains(&self, kind: Kind, name: &str) -> bool {
        let is_introduced = |name: &str| self.names.contains(&(kind, name));
        let is_instance =
            |root: &str| self.instances.contains(root) || self.instances.contains(without_step_suffix(root));
        is_introduced(name) || is_introduced(without_step_suffix(name)) || instance_prefixes(name).any(is_instance)
    }

    /// The names of one kind, in no particular order.
    pub fn names(&self, kind: Kind) -> impl Iterator<Item = &'a str> {
        self.names.iter().filter(move |(name_kind, _)| *name_kind == kind).map(|(_, name)| *name)
    }
}

/// Removes the `@step` suffix that a repeating `spawn` or `join` adds to keep its names unique.
fn without_step_suffix(name: &str) -> &str {
    match name.rsplit_once('@') {
        Some((stem, step)) if step.starts_with(|first: char| first.is_ascii_digit()) => stem,
        _ => name,
    }
}
