//! Hiding and locking. They help with editing, and are no part of the level.

use std::collections::HashSet;

use hecs::Entity;

use super::session::Session;

/// It holds for an entity's descendants too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mark {
    /// Not drawn, and so not picked.
    Hidden,
    /// Not picked in the picture, moved by a handle or deleted.
    Locked,
}

impl Session {
    pub fn has_mark(&self, entity: Entity, mark: Mark) -> bool {
        self.marks[mark as usize].contains(&entity)
    }

    /// All that `mark` holds for.
    pub fn marked(&self, mark: Mark) -> HashSet<Entity> {
        self.family(&Vec::from_iter(self.marks[mark as usize].iter().copied()))
    }

    /// Marks `entities`, or if all of them are marked takes that back.
    pub fn toggle_mark(&mut self, entities: &[Entity], mark: Mark) {
        let marked = &mut self.marks[mark as usize];
        if entities.iter().all(|entity| marked.contains(entity)) {
            entities.iter().for_each(|entity| _ = marked.remove(entity));
        } else {
            marked.extend(entities);
        }
    }

    pub fn clear_marks(&mut self, mark: Mark) {
        self.marks[mark as usize].clear();
    }

    /// The selection, less what is locked.
    pub(super) fn unlocked_selection(&self) -> Vec<Entity> {
        let locked = self.marked(Mark::Locked);
        self.selection.iter().copied().filter(|entity| !locked.contains(entity)).collect()
    }
}
