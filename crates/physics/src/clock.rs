//! The accumulator that turns frame times into fixed steps.

use std::time::Duration;

use crate::{Invalid, limits};

/// Counts how many fixed steps each frame should run, and how far between two steps the frame should be drawn.
///
/// ```
/// # use std::time::Duration;
/// let mut clock = topple_physics::FixedClock::new(50.0)?;
/// assert_eq!(clock.advance(Duration::from_millis(50)), 2);
/// assert!((clock.alpha() - 0.5).abs() < 1e-4);
/// // After a long stall, the time beyond the cap is dropped and not caught up.
/// assert_eq!(clock.advance(Duration::from_secs(60)), 5);
/// assert_eq!(clock.advance(Duration::ZERO), 0);
/// # Ok::<(), topple_physics::Invalid>(())
/// ```
#[derive(Clone, Debug)]
#[doc(alias = "timestep", alias = "fixedDeltaTime", alias = "accumulator")]
pub struct FixedClock {
    /// The length of a step, in seconds.
    period: f64,
    /// The time that has passed but has not been stepped yet, as a fraction of a step.
    accumulator: f64,
    max_steps: u32,
}

impl FixedClock {
    /// A clock of `hz` steps a second, from 1 to a million, that runs at most 5 steps in a frame.
    pub fn new(hz: f32) -> Result<Self, Invalid> {
        if !limits::DT.contains(&hz.recip()) {
            return Err(Invalid::new("hz", format!("must be from 1 to 1e6, not {hz}")));
        }
        Ok(Self { period: f64::from(hz).recip(), ..Self::default() })
    }

    /// Sets the most steps that one frame may run, at least 1.
    #[must_use]
    pub fn with_max_steps(mut self, max_steps: u32) -> Self {
        self.max_steps = max_steps.max(1);
        self
    }

    /// The `dt` to give to [`fixed_update`](crate::PhysicsSystem::fixed_update).
    pub fn dt(&self) -> f32 {
        self.period as f32
    }

    /// Adds a frame's time, and returns the number of steps to run now.
    pub fn advance(&mut self, elapsed: Duration) -> u32 {
        self.accumulator += elapsed.as_secs_f64() / self.period;
        let steps = self.accumulator.floor();
        self.accumulator -= steps;
        (steps as u32).min(self.max_steps)
    }

    /// How far the frame lies past the last step, from 0 to 1, for
    /// [`interpolated`](crate::PhysicsSystem::interpolated).
    pub fn alpha(&self) -> f32 {
        self.accumulator as f32
    }
}

impl Default for FixedClock {
    /// 60 steps a second.
    fn default() -> Self {
        Self { period: 1.0 / 60.0, accumulator: 0.0, max_steps: 5 }
    }
}
