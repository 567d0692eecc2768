//! Hiding and locking entities. Both are editing aids, and are not saved with the level.

use std::collections::HashSet;

use hecs::{Entity, World};

use super::entities::with_descendants;

/// An editing flag on an entity, which also applies to its descendants.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mark {
    /// The entity is not drawn, and cannot be picked in the viewport.
    Hidden,
    /// The entity cannot be picked in the viewport, moved by the gizmo or deleted.
    Locked,
}

/// The entities that the user has hidden or locked.
#[derive(Default)]
pub(crate) struct Marks {
    /// Indexed by [`Mark`].
    sets: [HashSet<Entity>; 2],
}

impl Marks {
    /// Whether `entity` itself has `mark`, whatever its ancestors have.
    pub fn has(&self, entity: Entity, mark: Mark) -> bool {
        self.sets[mark as usize].contains(&entity)
    }

    /// The entities that have `mark`, and their descendants.
    pub fn affected(&self, world: &World, mark: Mark) -> HashSet<Entity> {
        let marked: Vec<_> = self.sets[mark as usize].iter().copied().collect();
        with_descendants(world, &marked)
    }

    /// Those of `entities` that are not locked.
    pub(super) fn unlocked(&self, world: &World, entities: &[Entity]) -> Vec<Entity> {
        let locked = self.affected(world, Mark::Locked);
        entities.iter().copied().filter(|entity| !locked.contains(entity)).collect()
    }

    /// Gives `entities` the mark, or removes it if they all have it already.
    pub fn toggle(&mut self, entities: &[Entity], mark: Mark) {
        let marked = &mut self.sets[mark as usize];
        if entities.iter().all(|entity| marked.contains(entity)) {
            for entity in entities {
                marked.remove(entity);
            }
        } else {
            marked.extend(entities);
        }
    }

    pub fn clear(&mut self, mark: Mark) {
        self.sets[mark as usize].clear();
    }

    /// Remaps the entity handles, after the world has been replaced.
    pub(super) fn map_entities(&mut self, mut map: impl FnMut(Entity) -> Entity) {
        for marked in &mut self.sets {
            *marked = marked.drain().map(&mut map).collect();
        }
    }
}
