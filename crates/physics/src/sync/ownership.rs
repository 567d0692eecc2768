//! Makes sure that a system serves only one world, and that a world has only one system.

use std::sync::atomic::Ordering;

use hecs::World;

use super::Syncer;
use super::handle::Handle;
use crate::Invalid;
use crate::bodies::Bodies;

/// A component that no entity has. The address of its empty column identifies a world.
struct WorldMarker(#[expect(dead_code, reason = "a column of no size has no address")] u8);

/// A number that no other live world has. hecs exposes no id for a world, but a column that never grows never moves.
fn world_id(world: &mut World) -> usize {
    let column_address =
        |world: &World| world.archetypes().find_map(|archetype| Some(archetype.get::<&WorldMarker>()?.as_ptr().addr()));
    column_address(world).unwrap_or_else(|| {
        world.reserve::<(WorldMarker,)>(1);
        column_address(world).unwrap_or_default()
    })
}

fn count_handles(world: &World) -> usize {
    world.archetypes().filter(|archetype| archetype.has::<Handle>()).map(|archetype| archetype.len() as usize).sum()
}

impl Syncer {
    /// Makes `world` this system's world, and finds its despawns. Call it before each [`Self::collect`].
    ///
    /// It is an error if a newer system has taken the world over. Unless the system `may_switch_world`, it is also an
    /// error if the system still has entities in another world.
    pub fn claim(&mut self, world: &mut World, bodies: &Bodies, may_switch_world: bool) -> Result<(), Invalid> {
        let world_id = world_id(world);
        self.find_despawns(bodies);
        let is_other_world = self.shared.world_id.load(Ordering::Relaxed) != world_id;
        // `World::take` moves a handle into or out of a world without dropping it, so only the count shows that.
        self.has_stray_handles = is_other_world || count_handles(world) + self.despawned.len() != bodies.len();
        if !self.has_stray_handles {
            return Ok(());
        }

        let mut own_handles = 0;
        let mut other_system = None;
        for handle in world.query_mut::<&Handle>() {
            own_handles += usize::from(self.owns(handle));
            other_system = other_system.or_else(|| self.other_system(handle, world_id));
        }
        // A new system may take a world over from an old one. The error comes if the old one is then used again.
        if other_system.is_some() && !is_other_world && self.shared.is_replaced.load(Ordering::Relaxed) {
            let reason = "has been taken over by another PhysicsSystem; a world can have only one";
            return Err(Invalid::new("world", reason));
        }
        let has_entities_elsewhere = own_handles + self.despawned.len() < bodies.len();
        if is_other_world && !may_switch_world && has_entities_elsewhere {
            let reason = "is not the one that this PhysicsSystem simulates; make a system for each world, or clear or \
                          drop the first world";
            return Err(Invalid::new("world", reason));
        }
        if let Some(other_system) = other_system {
            other_system.is_replaced.store(true, Ordering::Relaxed);
        }
        self.shared.is_replaced.store(false, Ordering::Relaxed);
        self.shared.world_id.store(world_id, Ordering::Relaxed);
        Ok(())
    }
}

impl Drop for Syncer {
    fn drop(&mut self) {
        self.shared.world_id.store(0, Ordering::Relaxed);
    }
}
