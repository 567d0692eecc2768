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
    /// was as [`fixed_update`](Self::fixed_update) returned, or [`begin_update`](Self::begin_update). Call it once for
    /// each type, before the first step.
    ///
    /// An entity that has such a component comes and goes with a rewind even if it has no physics. Each step clones
    /// each such component, so put what is large behind an `Arc`. Saves and recordings do not hold them:
    /// after a load, insert them and [`sync`](Self::sync).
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

    pub(super) fn write_ledger(&mut self, world: &mut World, step: u64, replace: bool) {
        if let Some(timeline) = self.history.timeline.as_ref().filter(|_| !self.ledger.is_empty()) {
            let (bodies, oldest) = (self.simulation.bodies(), *timeline.steps().start());
            self.ledger.write((world, bodies), oldest..=step, replace, Syncer::list_untracked);
        }
    }

    /// A run starts from the world as it is first synced, and so does one that was loaded. `is_first` is whether this
    /// sync gave a run that has had no step its first entities.
    pub(super) fn keep_start(&mut self, world: &mut World, is_first: bool) {
        if is_first || !self.ledger.holds(self.bodies().steps()) {
            self.write_ledger(world, self.bodies().steps(), is_first);
        }
        if let Some(poses) = self.poses.as_mut().filter(|_| is_first) {
            poses.restart(self.simulation.bodies(), self.simulation.origin());
            self.simulation.output().1.trail.clear();
        }
    }

    /// After changes that were taken in with no step.
    pub(super) fn keep_sync(&mut self) {
        if let Some(poses) = &mut *self.poses {
            poses.note_sync(self.simulation.bodies());
            self.simulation.output().1.trail.clear();
        }
    }

    /// After a load, which the past does not lead to.
    pub(super) fn restart_past(&mut self) {
        self.ledger.clear();
        self.poses.iter_mut().for_each(|poses| poses.restart(self.simulation.bodies(), self.simulation.origin()));
    }

    /// After a seek, whose `map` it adds to.
    pub(super) fn follow_seek(&mut self, world: &mut World, map: &mut EntityMap) {
        let (bodies, step) = (self.simulation.bodies(), self.bodies().steps());
        let exact = bodies.settings().exact && self.history.diverged_at.is_none();
        self.poses.iter_mut().for_each(|poses| poses.follow(bodies, self.simulation.origin(), exact));
        let revived = self.ledger.revive(world, step);
        self.ledger.restore(world, step, &map.by_serial);
        map.listed.extend(revived);
    }
}
