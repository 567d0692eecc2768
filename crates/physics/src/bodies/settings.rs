//! The part of a config that decides what a run does, and so is stored with it.

use serde::{Deserialize, Serialize};

use crate::{PhysicsSystemConfig, SolverConfig, tuning};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Settings {
    pub solver: SolverConfig,
    pub exact: bool,
    pub checkpoint_interval: u32,
    pub all_events: bool,
    #[serde(default = "default_max_debris")]
    pub max_debris: u32,
    /// This one is not stored, since whoever opens a file chooses it.
    #[serde(skip)]
    pub explain_all: bool,
}

fn default_max_debris() -> u32 {
    PhysicsSystemConfig::default().max_debris
}

impl Settings {
    pub fn of(config: &PhysicsSystemConfig) -> Self {
        let PhysicsSystemConfig { solver, exact, checkpoint_interval, all_events, max_debris, explain_all, .. } =
            *config;
        Self { solver, exact, checkpoint_interval, all_events, max_debris, explain_all }
    }

    pub fn apply_to(self, config: &mut PhysicsSystemConfig) {
        config.solver = self.solver;
        config.exact = self.exact;
        config.checkpoint_interval = self.checkpoint_interval;
        config.all_events = self.all_events;
        config.max_debris = self.max_debris;
    }

    /// Whether bodies move alike under both settings. A load may turn events on in mid-run.
    pub fn runs_like(&self, other: &Self) -> bool {
        *self == Self { all_events: self.all_events, explain_all: self.explain_all, ..*other }
    }

    /// The fewest position iterations that any body gets.
    pub fn iterations(&self) -> u32 {
        self.solver.position_iterations.max(if self.exact { tuning::iterations::EXACT } else { 1 })
    }

    /// The gap within which two colliders touch, in metres.
    pub fn contact_distance(&self) -> f32 {
        2.0 * self.solver.contact_offset
    }
}
