//! How long each step of a run took.

use std::collections::BTreeMap;
use std::ops::RangeBounds;
use std::time::Duration;

use topple_physics::{PhysicsSystem, Stats};

/// What was measured in one step.
#[derive(Clone, Copy)]
pub(crate) struct StepTime {
    pub stats: Stats,
    /// The time of the game's tick and the scene's actions.
    pub game: Duration,
}

impl StepTime {
    pub fn total(&self) -> Duration {
        self.game + self.stats.times.total()
    }
}

/// The times of the steps on the timeline, by step.
#[derive(Default)]
pub(crate) struct StepTimes(BTreeMap<u64, StepTime>);

impl StepTimes {
    /// Call this after a newly simulated step. It drops the steps that are no longer on the timeline.
    pub(super) fn record(&mut self, physics: &PhysicsSystem, game: Duration) {
        let step = physics.step_count();
        self.0 = self.0.split_off(physics.history().start());
        // This drops the steps from `step` on.
        self.0.split_off(&step);
        self.0.insert(step, StepTime { stats: physics.stats(), game });
    }

    /// Call this after a step was replayed. It keeps the time of a step that has been measured before.
    pub(super) fn record_replayed(&mut self, physics: &PhysicsSystem) {
        self.0.entry(physics.step_count()).or_insert_with(|| StepTime { stats: physics.stats(), game: Duration::ZERO });
    }

    pub fn get(&self, step: u64) -> Option<&StepTime> {
        self.0.get(&step)
    }

    pub fn iter(&self) -> impl Iterator<Item = (u64, &StepTime)> {
        self.0.iter().map(|(&step, time)| (step, time))
    }

    /// The step in `steps` that took longest.
    pub fn slowest(&self, steps: impl RangeBounds<u64>) -> Option<(u64, &StepTime)> {
        self.0.range(steps).max_by_key(|(_, time)| time.total()).map(|(&step, time)| (step, time))
    }
}
