//! The handles of entities that a rewind had to respawn under a new one.

use hecs::Entity;

/// Each handle that such an entity has had, so that an [`EntityMap`](crate::EntityMap) can be asked for any of them.
#[derive(Default)]
pub(crate) struct Aliases(Vec<Alias>);

struct Alias {
    /// The serial of the entity's node.
    serial: u64,
    entity: Entity,
    /// The last step at which the node is known to have existed.
    last_seen: u64,
}

impl Aliases {
    /// Notes that the node `serial`, which exists at `step`, has had the handle `entity`.
    pub fn add(&mut self, serial: u64, entity: Entity, step: u64) {
        self.0.push(Alias { serial, entity, last_seen: step });
    }

    /// Each node serial with each handle that it has had, oldest first.
    pub fn iter(&self) -> impl Iterator<Item = (u64, Entity)> {
        self.0.iter().map(|alias| (alias.serial, alias.entity))
    }

    /// Forgets the nodes that have not existed since before the step `oldest`.
    ///
    /// `exists` says by serial whether a node exists at the step `now`.
    pub fn expire(&mut self, oldest: u64, now: u64, exists: impl Fn(u64) -> bool) {
        for alias in self.0.iter_mut().filter(|alias| exists(alias.serial)) {
            alias.last_seen = now;
        }
        self.0.retain(|alias| alias.last_seen >= oldest);
    }

    /// Forgets `first_serial` and all later serials, since they are about to be given to other nodes.
    pub fn forget_from(&mut self, first_serial: u64) {
        self.0.retain(|alias| alias.serial < first_serial);
    }
}
