//! Hiding and locking entities. Both are editing aids, and are not saved with the level.

use std::collections::HashSet;

use hecs::Entity;

use super::session::Session;

/// An editing flag on an entity, which also applies to its descendants.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mark {
    /// The entity is not drawn, and cannot be picked in the viewport.
    Hidden,
    /// The entity cannot be picked in the viewport, moved by the gizmo or deleted.
    Locked,
}

impl Session {
    /// Whether `entity` itself has `mark`, whatever its ancestors have.
    pub fn has_mark(&self, entity: Entity, mark: Mark) -> bool {
        self.marks[mark as usize].contains(&entity)
    }

    /// The entities that have `mark`, and their descendants.
    pub fn marked(&self, mark: Mark) -> HashSet<Entity> {
        self.subtree(&Vec::from_iter(self.marks[mark as usize].iter().copied()))
    }

    /// Gives `entities` the mark, or removes it if they all have it already.
    pub fn toggle_mark(&mut self, entities: &[Entity], mark: Mark) {
        let marked = &mut self.marks[mark as usize];
        if entities.iter().all(|entity| marked.contains(entity)) {
            for entity in entities {
                marked.remove(entity);
            }
        } else {
            marked.extend(entities);
        }
    }

    pub fn clear_marks(&mut self, mark: Mark) {
        self.marks[mark as usize].clear();
    }

    /// The selected entities that are not locked.
    pub(super) fn unlocked_selection(&self) -> Vec<Entity> {
        let locked = self.marked(Mark::Locked);
        self.selection.iter().copied().filter(|entity| !locked.contains(entity)).collect()
    }
}
