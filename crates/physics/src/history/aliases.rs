//! The handles that rewinds have given entities in place of those that the history has for them.

use std::ops::RangeBounds;

use hecs::Entity;

#[derive(Default)]
pub(crate) struct Aliases(Vec<Alias>);

struct Alias {
    serial: u64,
    entity: Entity,
    /// The last step at which its node is known to have been there.
    seen: u64,
}

impl Aliases {
    pub fn add(&mut self, serial: u64, entity: Entity, step: u64) {
        self.0.push(Alias { serial, entity, seen: step });
    }

    /// Each serial with a handle that it has had, oldest first.
    pub fn iter(&self) -> impl Iterator<Item = (u64, Entity)> {
        self.0.iter().map(|alias| (alias.serial, alias.entity))
    }

    /// Notes the nodes that are there `now`, and forgets those that have not been since before `oldest`.
    pub fn expire(&mut self, oldest: u64, now: u64, is_there: impl Fn(u64) -> bool) {
        self.0.iter_mut().filter(|alias| is_there(alias.serial)).for_each(|alias| alias.seen = now);
        self.0.retain(|alias| alias.seen >= oldest);
    }

    /// For serials that will be given out again.
    pub fn forget(&mut self, serials: impl RangeBounds<u64>) {
        self.0.retain(|alias| !serials.contains(&alias.serial));
    }
}
