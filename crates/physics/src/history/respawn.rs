//! Brings entities back.

use hecs::{Entity, World};
use rustc_hash::FxHashSet;

/// An empty entity for each of the `old` handles: that very one where its slot is free, and else a new one.
pub(crate) fn respawn(world: &mut World, old: &[Entity]) -> Vec<Entity> {
    if old.is_empty() {
        return Vec::new();
    }
    // `spawn_at` would despawn whatever has the slot.
    let mut free: FxHashSet<u32> = old.iter().map(|entity| entity.id()).collect();
    let range = old.iter().map(|entity| entity.id()).min().unwrap_or(0)..;
    let used = world.archetypes().flat_map(|archetype| archetype.ids());
    used.filter(|&id| range.contains(id)).for_each(|id| _ = free.remove(id));
    let kept: Vec<bool> = old.iter().map(|entity| free.remove(&entity.id())).collect();
    old.iter().zip(&kept).filter(|(_, kept)| **kept).for_each(|(&entity, _)| world.spawn_at(entity, ()));
    old.iter().zip(kept).map(|(&entity, kept)| if kept { entity } else { world.spawn(()) }).collect()
}
