//! Notices an [`Unwatched`] entity that `World::take` has carried over to another, without a look at each one.

use hecs::{Entity, World};

use super::handle::Handle;
use crate::Unwatched;
use crate::bodies::Bodies;

/// By archetype, the unwatched entities in the order of their rows, as they last were.
#[derive(Default)]
pub(super) struct Rows(Vec<Archetype>);

#[derive(Default)]
struct Archetype {
    ids: Vec<u32>,
    entities: Vec<Entity>,
}

impl Rows {
    /// Whether each handle is still on the entity that it was given to.
    ///
    /// A spawn takes a new last row. So where the ids are in their old order, the last row speaks for all.
    pub fn are_sound(&mut self, world: &World, bodies: &Bodies) -> bool {
        let mut sound = true;
        self.0.resize_with(world.archetypes().len(), Archetype::default);
        for (archetype, seen) in world.archetypes().zip(&mut self.0).filter(|(held, _)| held.has::<Unwatched>()) {
            let (Some(handles), ids) = (archetype.get::<&Handle>(), archetype.ids()) else { continue };
            if ids == seen.ids && seen.entities.last().is_none_or(|&last| world.contains(last)) {
                continue;
            }
            ids.clone_into(&mut seen.ids);
            seen.entities.resize(ids.len(), Entity::DANGLING);
            for (row, entity) in seen.entities.iter_mut().enumerate() {
                let is_here = |entity: Entity| entity.id() == ids[row] && world.contains(entity);
                if !is_here(*entity) {
                    *entity = bodies.get(handles[row].id).map_or(Entity::DANGLING, |node| node.entity);
                    sound &= is_here(*entity);
                }
            }
        }
        sound
    }
}
