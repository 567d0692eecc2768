//! Chooses an earlier step to run queries against.

use std::fmt;
use std::ops::RangeInclusive;

use super::view::{PastTime, View};
use crate::{Error, Filter, Invalid, PhysicsSystem, Transform};

/// The world as it was at an earlier step, for queries. [`at_step`](PhysicsSystem::at_step) makes one at no cost.
///
/// Each query finds what the query of the same name on [`PhysicsSystem`] found just after that step. So a hit may name
/// an entity that has since been despawned. Positions are relative to the current [`origin`](PhysicsSystem::origin).
#[doc(alias = "lag_compensation", alias = "LagCompensation", alias = "backward_reconciliation")]
pub struct Past<'a, T = Transform> {
    physics: &'a PhysicsSystem<T>,
    step: u64,
    /// The fraction of the time from `step` to the next step.
    alpha: f32,
}

/// # Queries into the past
impl<T> PhysicsSystem<T> {
    /// The steps that [`at_step`](Self::at_step) can reach.
    ///
    /// The config's [`query_history`](crate::PhysicsSystemConfig::query_history) says how many are kept. A load or a
    /// seek forward discards the earlier ones.
    pub fn query_history(&self) -> RangeInclusive<u64> {
        self.poses().map_or(self.step_count()..=self.step_count(), |poses| poses.steps())
    }

    /// The world as it was just after `step`. It is an error if the step is not in the
    /// [`query_history`](Self::query_history).
    ///
    /// ```
    /// use topple_physics::{glam::Vec3, hecs::World, *};
    ///
    /// let mut physics = PhysicsSystem::new(PhysicsSystemConfig::from_toml("history = 60")?)?;
    /// let mut world = World::new();
    /// let body = RigidBody::kinematic().with_velocity(Vec3::X * 6.0);
    /// let runner = world.spawn((Transform::IDENTITY, body, Collider::sphere(0.3)));
    /// physics.set_simulating(true);
    /// for _ in 0..45 {
    ///     physics.fixed_update(&mut world, 1.0 / 60.0)?;
    /// }
    /// let hit = physics.at_step(30)?.cast_ray(Vec3::new(3.0, 0.0, 5.0), -Vec3::Z, 100.0, &Filter::default());
    /// assert_eq!(hit.map(|hit| hit.entity), Some(runner));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn at_step(&self, step: u64) -> Result<Past<'_, T>, Error> {
        self.between_steps(step, 0.0)
    }

    /// The world interpolated between `step` and the next step, as a player saw it drawn. `alpha` is from 0 to 1.
    ///
    /// A collider that was teleported, added or removed in the next step stays as it was at `step` until `alpha` is 1.
    pub fn between_steps(&self, step: u64, alpha: f32) -> Result<Past<'_, T>, Error> {
        if !(0.0..=1.0).contains(&alpha) {
            return Err(Invalid::new("alpha", format!("must be from 0 to 1, not {alpha}")).into());
        }
        let held = self.query_history();
        let last_step = if alpha > 0.0 { step.saturating_add(1) } else { step };
        for step in [step, last_step] {
            if !held.contains(&step) {
                return Err(Error::NotInHistory { step, held });
            }
        }
        if alpha == 1.0 {
            return Ok(Past { physics: self, step: last_step, alpha: 0.0 });
        }
        Ok(Past { physics: self, step, alpha })
    }
}

impl<T> Past<'_, T> {
    pub(super) fn view<'a>(&'a self, filter: &'a Filter<'a>) -> View<'a> {
        // With no stored poses, the only step in reach is the current one.
        let past = self.physics.poses().map(|poses| PastTime { poses, step: self.step, alpha: self.alpha });
        View { past, ..self.physics.view(filter) }
    }
}

impl<T> fmt::Debug for Past<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Past").field("step", &self.step).field("alpha", &self.alpha).finish_non_exhaustive()
    }
}
