//! The settings of a system.

mod parse;

use std::path::PathBuf;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::Invalid;
use crate::rules::{Faults, NON_NEGATIVE, Rule, VELOCITY};

/// The settings of a [`PhysicsSystem`](crate::PhysicsSystem). Every key of its TOML form is optional.
///
/// ```
/// use topple_physics::PhysicsSystemConfig;
///
/// let mut config = PhysicsSystemConfig::from_toml("gravity = [0, -1.62, 0]")?;
/// config.threads = 4;
/// # Ok::<(), topple_physics::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct PhysicsSystemConfig {
    /// The engine that simulates.
    pub backend: Backend,
    /// The acceleration of gravity, in m/s².
    #[serde(deserialize_with = "parse::vector")]
    pub gravity: Vec3,
    /// How many threads do the work; 1, the default, is the calling thread alone. Results do not depend on it.
    pub threads: u32,
    /// The host on which the PhysX Visual Debugger (PVD) listens.
    pub pvd_host: String,
    /// The PVD's port, usually 5425. No connection is tried without one.
    pub pvd_port: Option<u16>,
    /// How long to wait for the connection to the PVD, in milliseconds.
    pub pvd_timeout: u32,
    /// A file to write the PVD's stream to, instead of a port.
    pub pvd_file: Option<PathBuf>,
    /// Whether a restored run repeats bit for bit, at some cost in each step.
    pub exact: bool,
    /// How many steps back [`rewind`](crate::PhysicsSystem::rewind) can reach. 0 keeps no history.
    pub history: u32,
    /// How many steps back [`at_step`](crate::PhysicsSystem::at_step) can reach, if not as many as `history`.
    pub query_history: Option<u32>,
    /// The steps between two checkpoints of `exact` and `history`. More make a step cheaper and a rewind dearer.
    pub checkpoint_interval: u32,
    /// Reports events for every pair and body, whether they ask or not.
    pub all_events: bool,
    /// Has [`explain_motion`](crate::PhysicsSystem::explain_motion) answer for every dynamic body, whether it asks or not.
    pub explain_all: bool,
    /// How many [`Debris`](crate::Debris) entities there may be. Past that, the oldest and smallest are despawned.
    pub max_debris: u32,
    /// The `[solver]` table.
    pub solver: SolverConfig,
}

/// An engine that can simulate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Backend {
    /// NVIDIA PhysX 5, on the CPU.
    #[default]
    PhysX,
}

/// How contacts and joints are solved. The defaults were chosen by measurement.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SolverConfig {
    /// The method that solves them.
    pub kind: SolverKind,
    /// The fewest position iterations that any body gets, from 1 to 255. With `exact`, at least 8 are used.
    pub position_iterations: u32,
    /// The velocity iterations of every body, from 0 to 255.
    pub velocity_iterations: u32,
    /// The position iterations of bodies that have a joint, and of all that touches them. A linkage whose joints
    /// give way gets more.
    pub joint_iterations: u32,
    /// Configs and saves of release 0.1 may have this key. It has no effect.
    #[serde(skip_serializing)]
    pub(crate) stabilization: RetiredFlag,
    /// How far outside a shape its contacts start, in metres.
    pub contact_offset: f32,
    /// The speed below which a hit along gravity does not bounce, in m/s. Across gravity it is a tenth of this.
    pub bounce_threshold: f32,
    /// The mean speed over a second below which a body counts as at rest, in m/s.
    pub sleep_speed: f32,
}

/// A stored `true` or `false` that is read and then dropped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(from = "bool")]
pub(crate) struct RetiredFlag;

impl From<bool> for RetiredFlag {
    fn from(_: bool) -> Self {
        Self
    }
}

/// A method of solving contacts and joints.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum SolverKind {
    /// Temporal Gauss-Seidel: each iteration is a substep.
    #[default]
    Tgs,
    /// Projected Gauss-Seidel, which needs more iterations and reports less true impulses.
    Pgs,
}

impl Default for PhysicsSystemConfig {
    fn default() -> Self {
        Self {
            backend: Backend::PhysX,
            gravity: Vec3::new(0.0, -9.81, 0.0),
            threads: 1,
            pvd_host: "127.0.0.1".to_owned(),
            pvd_port: None,
            pvd_timeout: 5,
            pvd_file: None,
            exact: false,
            history: 0,
            query_history: None,
            checkpoint_interval: 12,
            all_events: false,
            explain_all: false,
            max_debris: 1000,
            solver: SolverConfig::default(),
        }
    }
}

impl Default for SolverConfig {
    fn default() -> Self {
        Self {
            kind: SolverKind::Tgs,
            position_iterations: 4,
            velocity_iterations: 1,
            joint_iterations: 8,
            stabilization: RetiredFlag,
            contact_offset: 0.02,
            bounce_threshold: 0.5,
            sleep_speed: 0.0175,
        }
    }
}

const COUNT: Rule<u32> = Rule::new(|n| (1..=255).contains(n), "from 1 to 255");
const POSITIVE: Rule<f32> = Rule::new(|v| *v > 0.0 && *v <= 1e6, "above 0 and at most 1e6");

impl PhysicsSystemConfig {
    /// Returns an error for the first setting that is out of range.
    pub fn validate(&self) -> Result<(), Invalid> {
        let solver = &self.solver;
        Faults::first(|faults| {
            faults.test("gravity", &self.gravity, &VELOCITY);
            faults.test("threads", &self.threads, &COUNT);
            faults.test("pvd_port", &self.pvd_port.unwrap_or(1), &Rule::new(|port| *port > 0, "from 1 to 65535"));
            faults.test("pvd_timeout", &self.pvd_timeout, &Rule::new(|ms| *ms <= 60_000, "at most 60000 milliseconds"));
            // A body needs a few steps in one scene to fall asleep.
            let interval = Rule::new(|n| (4..=10_000).contains(n), "from 4 to 10000");
            faults.test("checkpoint_interval", &self.checkpoint_interval, &interval);
            faults.test("solver.position_iterations", &solver.position_iterations, &COUNT);
            faults.test(
                "solver.velocity_iterations",
                &solver.velocity_iterations,
                &Rule::new(|n| *n <= 255, "at most 255"),
            );
            faults.test("solver.joint_iterations", &solver.joint_iterations, &COUNT);
            let offset = Rule::new(|v| (1e-6..=1.0).contains(v), "from 1e-6 to 1");
            faults.test("solver.contact_offset", &solver.contact_offset, &offset);
            faults.test("solver.bounce_threshold", &solver.bounce_threshold, &POSITIVE);
            faults.test("solver.sleep_speed", &solver.sleep_speed, &NON_NEGATIVE);
        })
    }
}
