//! Looking up entities in a world: their names, their descendants, and the joints.

use std::collections::{HashMap, HashSet};

use hecs::{Entity, World};
use topple_physics::{Joint, JointKind, Name, Parent};
use topple_scene::Piece;

/// The name that the panels show for an entity.
pub(crate) fn label(world: &World, entity: Entity) -> String {
    match world.get::<&Name>(entity) {
        Ok(name) => name.0.replace(char::is_control, " "),
        Err(_) => format!("entity {}", entity.id()),
    }
}

/// The instance part of a piece's name: `door` in `door/knob`. `None` if the piece has been renamed.
pub(crate) fn instance_prefix<'a>(name: &'a str, piece: &Piece) -> Option<&'a str> {
    name.strip_suffix(piece.name())?.strip_suffix('/')
}

/// Generates entity names that are not in use.
pub(super) struct UniqueNames {
    taken: HashSet<String>,
    /// The last suffix tried for each stem, so that naming many copies takes linear time.
    last_number: HashMap<String, u32>,
}

impl UniqueNames {
    pub fn of(world: &World) -> Self {
        Self { taken: world.query::<&Name>().iter().map(|name| name.0.clone()).collect(), last_number: HashMap::new() }
    }

    /// Makes a name free again.
    pub fn release(&mut self, name: &Name) {
        self.taken.remove(&name.0);
    }

    /// Returns `wanted` if it is free, and otherwise numbers it: `crate_2`, `crate_3` and so on.
    pub fn unique(&mut self, wanted: &str) -> Name {
        let numbered = wanted.rsplit_once('_').filter(|(_, number)| number.parse::<u32>().is_ok());
        let stem = numbered.map_or(wanted, |(stem, _)| stem);
        let mut name = wanted.to_owned();
        while !self.taken.insert(name.clone()) {
            let number = self.last_number.entry(stem.to_owned()).or_insert(1);
            *number += 1;
            name = format!("{stem}_{number}");
        }
        Name(name)
    }
}

/// `roots` and all their descendants.
pub(crate) fn with_descendants(world: &World, roots: &[Entity]) -> HashSet<Entity> {
    if roots.is_empty() {
        return HashSet::new();
    }
    let mut children: HashMap<Entity, Vec<Entity>> = HashMap::new();
    for (child, parent) in world.query::<(Entity, &Parent)>().iter() {
        children.entry(parent.0).or_default().push(child);
    }
    let mut subtree = HashSet::new();
    let mut stack = roots.to_vec();
    while let Some(entity) = stack.pop() {
        subtree.insert(entity);
        stack.extend(children.remove(&entity).unwrap_or_default());
    }
    subtree
}

/// The couplings come last, after the joints that they refer to.
pub(super) fn all_joints(world: &World) -> Vec<(Entity, Joint)> {
    let mut joints: Vec<_> = world.query::<(Entity, &Joint)>().iter().map(|(entity, joint)| (entity, *joint)).collect();
    joints.sort_by_key(|(_, joint)| joint.kind == JointKind::Coupling);
    joints
}
