//! Records what is needed of earlier steps beside the timeline: collider poses, entity lifetimes and game components.

use hecs::{Component, World};

use super::PhysicsSystem;
use crate::history::{Lifetimes, PoseHistory};
use crate::{EntityMap, TransformComponent};

impl<T> PhysicsSystem<T> {
    #[inline]
    pub(crate) fn poses(&self) -> Option<&PoseHistory> {
        self.poses.as_deref()
    }
}

impl<T: TransformComponent> PhysicsSystem<T> {
    /// Registers one of the game's own component types, so that [`rewind`](Self::rewind) and [`seek`](Self::seek)
    /// restore it too. Call it once for each type, before the first step.
    ///
    /// The restored value is the one from when that step's [`fixed_update`](Self::fixed_update) or
    /// [`begin_update`](Self::begin_update) returned. A rewind spawns and despawns an entity that has a registered
    /// component, even if the entity has no physics.
    ///
    /// A transform or a physics component may be registered too. That matters only on entities without physics, since
    /// the others always get the values that the step gave them.
    ///
    /// Each step clones each registered component, so put large data behind an `Arc`. Saves and recordings do not hold
    /// these components: after a load, insert them and call [`sync`](Self::sync).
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
        self.components.register::<C, T>();
    }

    /// Records what a rewind to `step` needs of the world, beside the simulation's state.
    pub(super) fn record_world(&mut self, world: &mut World, step: u64) {
        self.record_lifetimes(world, step);
        self.record_components(world, step, true);
    }

    fn record_lifetimes(&mut self, world: &mut World, step: u64) {
        if let Some(timeline) = &self.history.timeline {
            self.lifetimes.scan::<T>(world, step, *timeline.steps().start());
        }
    }

    fn record_components(&mut self, world: &mut World, step: u64, replace: bool) {
        if let Some(timeline) = &self.history.timeline
            && !self.components.is_empty()
        {
            let oldest = *timeline.steps().start();
            self.components.record(world, self.simulation.bodies(), oldest..=step, replace);
        }
    }

    /// Records the entities that the last publish has stopped tracking and left alive.
    pub(super) fn record_releases(&mut self, world: &mut World) {
        for (serial, entity) in self.syncer.released.drain(..) {
            if self.history.timeline.is_some() {
                self.lifetimes.note_release::<T>(world, serial, entity, self.simulation.bodies().steps());
            }
        }
    }

    /// Records the world that a run starts from: the world at the first sync, or at the first sync after a load.
    ///
    /// `is_first` is whether the simulation had no steps and no nodes before this sync.
    pub(super) fn record_start(&mut self, world: &mut World, is_first: bool) {
        let step = self.bodies().steps();
        if is_first {
            self.record_world(world, step);
            if let Some(poses) = &mut *self.poses {
                poses.restart(self.simulation.bodies(), self.simulation.origin());
                self.simulation.output().1.change_log.clear();
            }
        } else if !self.components.has_step(step) {
            self.record_components(world, step, false);
        }
    }

    /// Tells the pose history of the changes that were applied without a step.
    pub(super) fn record_synced_poses(&mut self) {
        if let Some(poses) = &mut *self.poses {
            poses.record_sync(self.simulation.bodies());
            self.simulation.output().1.change_log.clear();
        }
    }

    /// Forgets the earlier steps after a load, since they do not lead to the loaded state.
    pub(super) fn restart_past(&mut self, world: &mut World) {
        self.components.clear();
        self.lifetimes = Lifetimes::default();
        self.record_lifetimes(world, self.bodies().steps());
        if let Some(poses) = &mut *self.poses {
            poses.restart(self.simulation.bodies(), self.simulation.origin());
        }
    }

    /// Brings the pose history and the game's components to the step that a seek has reached.
    ///
    /// Adds the untracked entities that had a registered component to `map`.
    pub(super) fn follow_seek(&mut self, world: &mut World, map: &mut EntityMap) {
        let bodies = self.simulation.bodies();
        let step = bodies.steps();
        if let Some(poses) = &mut *self.poses {
            let is_exact = bodies.settings().exact && self.history.diverged_at.is_none();
            poses.follow_seek(bodies, self.simulation.origin(), is_exact);
        }
        map.listed.extend(self.components.respawn_missing(world, step));
        self.components.restore(world, step, &map.by_serial);
        if self.components.overwrites_transforms() {
            self.syncer.mirror_moved::<T>(world, bodies);
        }
        self.record_lifetimes(world, step);
    }
}
