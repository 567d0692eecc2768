//! Spawns entities under the handles that they had before.

use hecs::{Entity, World};
use rustc_hash::FxHashSet;

/// Spawns an empty entity for each of `old_handles`: under that handle if its slot is free, else under a new one.
///
/// Where several handles share a slot, the first gets it. The cost is linear in the world's slots.
pub(crate) fn respawn(world: &mut World, old_handles: &[Entity]) -> Vec<Entity> {
    if old_handles.is_empty() {
        return Vec::new();
    }
    let mut free_slots = free_slots_among(world, old_handles);
    let is_reused: Vec<bool> = old_handles.iter().map(|handle| free_slots.remove(&handle.id())).collect();
    let reused = old_handles.iter().zip(&is_reused).filter(|(_, is_reused)| **is_reused);
    spawn_all_at(world, reused.map(|(handle, _)| *handle).collect());
    let handles = old_handles.iter().zip(is_reused);
    handles.map(|(&handle, is_reused)| if is_reused { handle } else { world.spawn(()) }).collect()
}

/// The slots of `handles` that no live or reserved entity has.
fn free_slots_among(world: &mut World, handles: &[Entity]) -> FxHashSet<u32> {
    // An entity from `reserve_entity` is in no archetype until the world is flushed.
    world.flush();
    let mut slots: FxHashSet<u32> = handles.iter().map(|handle| handle.id()).collect();
    let lowest = handles.iter().map(|handle| handle.id()).min().unwrap_or(0);
    for id in world.archetypes().flat_map(|archetype| archetype.ids()) {
        if *id >= lowest {
            slots.remove(id);
        }
    }
    slots
}

/// Spawns empty entities under `handles`, whose slots must be free and distinct.
///
/// Each call of `World::spawn_at` searches the whole free list. So this moves the handles to the end of that list,
/// from where `World::spawn` takes them.
fn spawn_all_at(world: &mut World, mut handles: Vec<Entity>) {
    // After `World::clear` a slot may not exist. `spawn_at` creates all the slots up to the one that it is given.
    let Some(highest) = (0..handles.len()).max_by_key(|&index| handles[index].id()) else { return };
    world.spawn_at(handles.swap_remove(highest), ());
    if handles.is_empty() {
        return;
    }
    let slots: FxHashSet<u32> = handles.iter().map(|handle| handle.id()).collect();
    let mut free_list: Vec<Entity> = world.freelist().filter(|free| !slots.contains(&free.id())).collect();
    free_list.extend(handles.iter().rev());
    world.set_freelist(&free_list);
    for handle in handles {
        let spawned = world.spawn(());
        assert_eq!(spawned, handle, "hecs spawns from the end of its free list");
    }
}
