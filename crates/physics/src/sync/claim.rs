//! Keeps a system to one world, and a world to one system.

use std::sync::atomic::Ordering;

use hecs::World;

use super::Syncer;
use super::handle::Handle;
use crate::Invalid;
use crate::bodies::Bodies;

/// No entity has this. It only gives a world a column.
struct Mark(#[expect(dead_code, reason = "a column of no size has no address")] u8);

/// A number that no other living world has. hecs gives a world no id, but a column that never grows never moves.
fn identity(world: &mut World) -> usize {
    let find = |world: &World| world.archetypes().find_map(|archetype| Some(archetype.get::<&Mark>()?.as_ptr().addr()));
    find(world).unwrap_or_else(|| {
        world.reserve::<(Mark,)>(1);
        find(world).unwrap_or_default()
    })
}

impl Syncer {
    /// Takes `world` for this system's, unless that would mix two worlds or two systems. With `leaving`, the system's
    /// last world may still have entities. Call it before each [`Self::collect`].
    pub fn claim(&mut self, world: &mut World, bodies: &Bodies, leaving: bool) -> Result<(), Invalid> {
        let identity = identity(world);
        self.find_despawns(bodies);
        let moved = self.bin.world.load(Ordering::Relaxed) != identity;
        // A handle that was carried into or out of this world was never dropped, and shows only in the count.
        let handles: usize = world.archetypes().filter(|a| a.has::<Handle>()).map(|a| a.len() as usize).sum();
        self.has_strays = moved || handles + self.gone.len() != bodies.len();
        if !self.has_strays {
            return Ok(());
        }
        let (mut own, mut rival) = (0, None);
        for handle in world.query_mut::<&Handle>() {
            own += usize::from(self.owns(handle));
            rival = rival.or_else(|| self.rival(handle, identity));
        }
        // A new system takes a world over from an old one. It is the old one's return that makes them two.
        if rival.is_some() && !moved && self.bin.ousted.load(Ordering::Relaxed) {
            return Err(Invalid::new(
                "world",
                "has been taken over by another PhysicsSystem; a world can have only one",
            ));
        }
        if moved && !leaving && own + self.gone.len() < bodies.len() {
            let reason = "is not the one that this PhysicsSystem simulates; make a system for each world, or clear or \
                          drop the first world";
            return Err(Invalid::new("world", reason));
        }
        rival.iter().for_each(|rival| rival.ousted.store(true, Ordering::Relaxed));
        self.bin.ousted.store(false, Ordering::Relaxed);
        self.bin.world.store(identity, Ordering::Relaxed);
        Ok(())
    }
}

impl Drop for Syncer {
    fn drop(&mut self) {
        self.bin.world.store(0, Ordering::Relaxed);
    }
}
