//! Keeps the number of [`Debris`] entities within the budget.

use hecs::{Entity, World};

use super::edits::Edits;
use crate::bodies::Id;
use crate::features::Announcement;
use crate::{Debris, TransformComponent, despawn_trees};

pub(super) fn count(world: &World) -> usize {
    world.archetypes().filter(|archetype| archetype.has::<Debris>()).map(|archetype| archetype.len() as usize).sum()
}

impl<T: TransformComponent> Edits<'_, T> {
    /// Despawns the debris that matters least. A piece counts by its size, times its place in the order of arrival.
    pub fn remove_excess_debris(&mut self) {
        let bodies = self.bodies;
        let entities = self.world.query_mut::<Entity>().with::<&Debris>().into_iter();
        let mut oldest_first: Vec<Id> = entities.filter_map(|entity| bodies.find(entity)).collect();
        oldest_first.sort_unstable_by_key(|&id| bodies[id].serial);
        let worth = |(place, id): (usize, Id)| {
            let priority = bodies[id].parts.debris.as_ref().map_or(1.0, |debris| debris.priority);
            (priority * bodies[id].size.radius * (place + 1) as f32, id)
        };
        let mut ranked: Vec<(f32, Id)> = oldest_first.into_iter().enumerate().map(worth).collect();
        ranked.sort_by(|(a, _), (b, _)| a.total_cmp(b));
        ranked.truncate(ranked.len().saturating_sub(bodies.settings().max_debris as usize));

        let removed = || ranked.iter().map(|&(_, id)| bodies[id].entity);
        self.announcements.extend(removed().map(|entity| (entity, Announcement::DebrisRemoved)));
        despawn_trees(self.world, removed());
    }
}
