//! Detects that `World::take` has moved an [`Unwatched`] entity's handle to another entity, without visiting each one.

use hecs::{Entity, World};

use super::handle::Handle;
use crate::Unwatched;
use crate::bodies::Bodies;

/// The rows of each archetype of unwatched entities, as of the last check. Indexed as `World::archetypes` is.
#[derive(Default)]
pub(super) struct UnwatchedRows(Vec<ArchetypeRows>);

#[derive(Default)]
struct ArchetypeRows {
    /// The entity slot in each row. hecs gives these as a slice, so they are quick to compare.
    slots: Vec<u32>,
    /// The entity in each row, with its generation.
    entities: Vec<Entity>,
}

impl UnwatchedRows {
    /// Records the present rows. Returns whether each handle is still on the entity that it was given to.
    pub fn check_handles(&mut self, world: &World, bodies: &Bodies) -> bool {
        let mut all_in_place = true;
        self.0.resize_with(world.archetypes().len(), ArchetypeRows::default);
        for (archetype, rows) in world.archetypes().zip(&mut self.0) {
            if !archetype.has::<Unwatched>() {
                continue;
            }
            let Some(handles) = archetype.get::<&Handle>() else { continue };
            let slots = archetype.ids();
            // A spawn always appends a row. So if the slots are in their old order, only the last entity can be new.
            if slots == rows.slots && rows.entities.last().is_none_or(|&last| world.contains(last)) {
                continue;
            }
            slots.clone_into(&mut rows.slots);
            rows.entities.resize(slots.len(), Entity::DANGLING);
            for (row, entity) in rows.entities.iter_mut().enumerate() {
                let is_in_row = |entity: Entity| entity.id() == slots[row] && world.contains(entity);
                if !is_in_row(*entity) {
                    *entity = bodies.get(handles[row].id).map_or(Entity::DANGLING, |node| node.entity);
                    all_in_place &= is_in_row(*entity);
                }
            }
        }
        all_in_place
    }
}
