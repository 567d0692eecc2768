//! Steps engines side by side, and measures each one's speed and accuracy.

use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;

use topple_bench::{Samples, cpu_time, time};

use crate::allocations;
use crate::engines::Engine;
use crate::scenes::{Pose, Scene};

/// Builds one contender's copy of the scene.
pub type EngineFactory<'a> = &'a (dyn Fn() -> Box<dyn Engine> + Sync);

/// A named measure of how correctly a scene was simulated.
#[derive(Clone, Copy)]
pub struct Check {
    pub name: &'static str,
    pub decimals: usize,
    pub measure: fn(&Scene, &[Pose]) -> f32,
}

impl Check {
    pub fn show(&self, outcome: &Outcome) -> String {
        format!("{:.1$}", outcome.check, self.decimals)
    }
}

pub const DRIFT: Check = Check { name: "drift, m", decimals: 4, measure: Scene::drift };
pub const FALLEN_THROUGH: Check = Check { name: "fell through", decimals: 0, measure: Scene::fallen_through };
pub const STRETCHED: Check = Check { name: "stretch, %", decimals: 1, measure: Scene::stretch };
pub const GAP: Check = Check { name: "gap, mm", decimals: 1, measure: Scene::gap };
pub const SPILLED: Check = Check { name: "spilled", decimals: 0, measure: Scene::spilled };
pub const CHARACTER_DISTANCE: Check = Check { name: "distance, m", decimals: 1, measure: Scene::character_distance };
pub const BODY_DISTANCE: Check = Check { name: "distance, m", decimals: 1, measure: Scene::body_distance };

/// A row of the benchmark that steps a scene.
#[derive(Clone, Copy)]
pub struct Case {
    pub name: &'static str,
    pub steps: usize,
    pub check: Check,
    pub scene: fn() -> Scene,
}

impl Case {
    pub const fn new(name: &'static str, steps: usize, check: Check, scene: fn() -> Scene) -> Self {
        Self { name, steps, check, scene }
    }

    /// Runs the engines side by side on `threads` threads, and returns an outcome for each.
    pub fn run(&self, scene: &Scene, threads: usize, factories: &[EngineFactory]) -> Vec<Outcome> {
        eprintln!("running {}, threads: {threads}", self.name);
        on_threads(threads, || race(scene, self.check, threads, 0..self.steps, factories))
    }
}

/// What one engine's run of a scene measured.
#[derive(Clone, Default)]
pub struct Outcome {
    /// The mean step, in milliseconds.
    pub ms: f64,
    /// The slowest step, in milliseconds.
    pub worst_ms: f64,
    /// The largest value of the check in any step.
    pub check: f32,
    /// The step from which every body slept to the end.
    pub asleep_at: Option<usize>,
    /// The hash of the final poses.
    pub hash: u64,
    pub events: usize,
    /// Rust allocations in the last ten steps.
    pub allocations: usize,
}

/// Whether the command line says `--alone`: only Topple runs, as under `--quick`.
pub fn alone() -> bool {
    std::env::args().any(|arg| arg == "--alone")
}

/// Whether the command line says `--quick`: each row runs once instead of three times, and on one thread only.
pub fn quick() -> bool {
    alone() || std::env::args().any(|arg| arg == "--quick")
}

/// The thread counts of a row that also runs with several threads.
pub fn thread_counts() -> &'static [usize] {
    if quick() { &[1] } else { &[1, 2] }
}

/// Runs `work` inside a pool of `threads` threads, so that Rapier has that many and pays for no switch into the pool.
pub fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("threads start").install(work)
}

/// Steps up to the end of `timed`, with the contenders taking turns at each step.
///
/// With one thread, the scene runs three times and is timed by CPU time. With more, it runs once, by the wall clock.
pub fn race(
    scene: &Scene,
    check: Check,
    threads: usize,
    timed: Range<usize>,
    factories: &[EngineFactory],
) -> Vec<Outcome> {
    let runs = if quick() || threads > 1 { 1 } else { 3 };
    let mut outcomes = vec![Outcome::default(); factories.len()];
    let mut samples = vec![Vec::new(); factories.len()];
    for _ in 0..runs {
        for runs in &mut samples {
            runs.push(Samples(Vec::with_capacity(timed.len())));
        }
        let mut engines: Vec<_> = factories.iter().map(|make| make()).collect();
        for engine in &mut engines {
            for _ in 0..timed.start {
                engine.step();
            }
        }
        for outcome in &mut outcomes {
            outcome.allocations = 0;
            outcome.asleep_at = None;
        }
        for step in timed.clone() {
            // The order rotates, so that no engine always starts with the same other engine's data in the cache.
            for index in (0..factories.len()).map(|turn| (step + turn) % factories.len()) {
                let before = allocations::count();
                let work = || engines[index].step();
                let seconds = if threads == 1 { cpu_time(work) } else { time(work) };
                if step + 10 >= timed.end {
                    outcomes[index].allocations += allocations::count() - before;
                }
                samples[index].last_mut().expect("a run has begun").0.push(seconds);
            }
            for (outcome, engine) in outcomes.iter_mut().zip(&engines) {
                let poses = engine.poses();
                let is_finite = poses.iter().all(|pose| pose.position.is_finite() && pose.rotation.is_finite());
                let value = if is_finite { (check.measure)(scene, &poses) } else { f32::INFINITY };
                outcome.check = outcome.check.max(value);
                outcome.asleep_at = engine.is_asleep().then(|| outcome.asleep_at.unwrap_or(step + 1));
            }
        }
        for (outcome, engine) in outcomes.iter_mut().zip(&engines) {
            outcome.hash = hash(&engine.poses());
            outcome.events = engine.events();
        }
    }
    for (outcome, runs) in outcomes.iter_mut().zip(&samples) {
        let steps = Samples::medians(runs);
        outcome.ms = steps.mean() * 1e3;
        outcome.worst_ms = steps.worst() * 1e3;
    }
    outcomes
}

/// Hashes the bits of the poses. Every engine uses this function, so equal hashes mean equal poses.
pub fn hash(poses: &[Pose]) -> u64 {
    let mut hasher = DefaultHasher::new();
    for pose in poses {
        for value in pose.position.to_array().into_iter().chain(pose.rotation.to_array()) {
            hasher.write_u32(value.to_bits());
        }
    }
    hasher.finish()
}
