//! The map from saved entities to present ones that a load, a rewind or a seek returns.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use hecs::Entity;
use rustc_hash::FxHashMap;

use crate::bodies::Dormant;

/// Says which entity each saved one has become, after a load, a rewind or a seek.
#[derive(Clone, Default)]
pub struct EntityMap {
    /// From saved handles to present ones, for all entities but the `unchanged` ones.
    pub(crate) listed: HashMap<Entity, Entity>,
    /// The nodes that a rewind left alone. Each of their entities maps to itself.
    pub(crate) unchanged: Dormant,
    /// The entity that the restore assigned to each node, by serial. The `unchanged` nodes are not included.
    pub(crate) by_serial: FxHashMap<u64, Entity>,
    /// The entities of `unchanged`. The set is built on first use, since its cost is linear in the scenery.
    unchanged_entities: OnceLock<HashSet<Entity>>,
}

impl EntityMap {
    /// The entity that `saved` has become. `None` if `saved` did not exist at the step that was restored.
    ///
    /// After a rewind or a seek, `saved` may be any handle that the entity has had in this world. An entity with
    /// neither physics nor a registered component is not in the map, and keeps its handle.
    pub fn get(&self, saved: Entity) -> Option<Entity> {
        if let Some(&entity) = self.listed.get(&saved) {
            return Some(entity);
        }
        let unchanged = self.unchanged_entities.get_or_init(|| self.unchanged.iter().map(|node| node.entity).collect());
        unchanged.get(&saved).copied()
    }

    /// Each saved entity with the one that it has become, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (Entity, Entity)> + '_ {
        let unchanged = self.unchanged.iter().map(|node| (node.entity, node.entity));
        self.listed.iter().map(|(saved, now)| (*saved, *now)).chain(unchanged)
    }
}

impl std::fmt::Debug for EntityMap {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
