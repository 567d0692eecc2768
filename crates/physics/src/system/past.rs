//! Keeps what is no part of the simulation's state, and is needed of earlier steps: poses, and the game's components.

use hecs::{Component, World};

use super::PhysicsSystem;
use crate::history::Poses;
use crate::sync::Syncer;
use crate::{EntityMap, TransformComponent};

impl<T> PhysicsSystem<T> {
    #[inline]
    pub(crate) fn poses(&self) -> Option<&Poses> {
        self.poses.as_deref()
    }
}

impl<T: TransformComponent> PhysicsSystem<T> {
    /// Has [`rewind`](Self::rewind) and [`seek`](Self::seek) restore one of the game's own components too, to what it
    /// was as [`fixed_update`](Self::fixed_update) returned. Call it once for each type, before the first step.
    ///
    /// An entity that has such a component comes and goes with a rewind even if it has no physics. Each step clones
    /// each such component, so put what is large behind an `Arc`. Saves and recordings do not hold them.
    ///
    /// ```
    /// use topple_physics::{hecs::World, *};
    ///
    /// #[derive(Clone)]
    /// struct Health(u32);
    ///
    /// let (mut physics, mut world) = (PhysicsSystem::new(PhysicsSystemConfig::from_toml("history = 30")?)?, World::new());
    /// physics.rewind_component::<Health>();
    /// let hero = world.spawn((Transform::IDENTITY, Character::default(), Health(100)));
    /// physics.fixed_update(&mut world, 1.0 / 60.0)?;
    /// world.despawn(hero)?;
    /// physics.fixed_update(&mut world, 1.0 / 60.0)?;
    ///
    /// physics.rewind(&mut world, 1)?;
    /// assert_eq!(world.get::<&Health>(hero)?.0, 100);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "register", alias = "rollback_component_with_clone")]
    pub fn rewind_component<C: Component + Clone>(&mut self) {
        self.ledger.register::<C>();
    }

    fn write_ledger(&mut self, world: &mut World) {
        if let Some(timeline) = self.history.timeline.as_ref().filter(|_| !self.ledger.is_empty()) {
            self.ledger.write(world, self.bodies().steps(), *timeline.steps().start(), Syncer::list_untracked);
        }
    }

    /// Step 0 is the world as it is first synced. `was_empty` is whether it had nothing before this sync.
    pub(super) fn keep_start(&mut self, world: &mut World, was_empty: bool) {
        if was_empty || !self.ledger.holds(0) {
            self.write_ledger(world);
        }
        if let Some(poses) = self.poses.as_mut().filter(|_| was_empty) {
            poses.restart(self.simulation.bodies(), self.simulation.origin());
            self.simulation.output().1.trail.clear();
        }
    }

    /// After changes that were taken in with no step.
    pub(super) fn keep_sync(&mut self) {
        if let Some(poses) = &mut self.poses {
            poses.note_sync(self.simulation.bodies());
            self.simulation.output().1.trail.clear();
        }
    }

    pub(super) fn keep_step(&mut self, world: &mut World, paused: bool) {
        self.write_ledger(world);
        if let Some(poses) = &mut self.poses {
            poses.note_step(self.simulation.bodies(), paused);
            self.simulation.output().1.trail.clear();
        }
    }

    /// After a load, which the past does not lead to.
    pub(super) fn restart_past(&mut self, world: &mut World) {
        self.ledger.clear();
        self.write_ledger(world);
        self.poses.iter_mut().for_each(|poses| poses.restart(self.simulation.bodies(), self.simulation.origin()));
    }

    /// After a seek, whose `map` it adds to.
    pub(super) fn follow_seek(&mut self, world: &mut World, map: &mut EntityMap) {
        let (bodies, step) = (self.simulation.bodies(), self.bodies().steps());
        let exact = bodies.settings().exact && self.history.diverged_at.is_none();
        self.poses.iter_mut().for_each(|poses| poses.follow(bodies, self.simulation.origin(), exact));
        let revived = self.ledger.revive(world, step);
        // The ledger has the new handles of the untracked by now.
        self.ledger.restore(world, step, |then| map.listed.get(&then).copied().unwrap_or(then));
        map.listed.extend(revived);
    }
}
