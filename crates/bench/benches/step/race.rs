//! Steps engines side by side, and watches what each does to the scene.

use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;

use topple_bench::{Samples, cpu_time, time};

use crate::allocations;
use crate::engines::Engine;
use crate::scenes::{Pose, Scene};

/// Builds one contender's copy of the scene.
pub type Maker<'a> = &'a (dyn Fn() -> Box<dyn Engine> + Sync);

/// A figure that shows whether the work was done right, and what to call it.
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
pub const LOST: Check = Check { name: "fell through", decimals: 0, measure: Scene::lost };
pub const STRETCHED: Check = Check { name: "stretch, %", decimals: 1, measure: Scene::stretch };
pub const GAP: Check = Check { name: "gap, mm", decimals: 1, measure: Scene::gap };
pub const SPILLED: Check = Check { name: "spilled", decimals: 0, measure: Scene::spilled };
pub const PROGRESS: Check = Check { name: "way made, m", decimals: 1, measure: Scene::progress };
pub const DRIVEN: Check = Check { name: "way made, m", decimals: 1, measure: Scene::distance };

/// A row of the benchmark that steps a scene.
#[derive(Clone, Copy)]
pub struct Course {
    pub name: &'static str,
    pub steps: usize,
    pub check: Check,
    pub scene: fn() -> Scene,
}

impl Course {
    pub const fn new(name: &'static str, steps: usize, check: Check, scene: fn() -> Scene) -> Self {
        Self { name, steps, check, scene }
    }

    /// Races on so many threads.
    pub fn run(&self, scene: &Scene, threads: usize, makers: &[Maker]) -> Vec<Outcome> {
        eprintln!("running {}, threads: {threads}", self.name);
        on_threads(threads, || race(scene, self.check, threads, 0..self.steps, makers))
    }
}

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
    /// Of the last poses.
    pub hash: u64,
    pub events: usize,
    /// Rust allocations in the last ten steps.
    pub allocations: usize,
}

/// Whether the command line says `--alone`: only Topple runs, as under `--quick`.
pub fn alone() -> bool {
    std::env::args().any(|arg| arg == "--alone")
}

/// Whether the command line says `--quick`: each row once instead of three times, and on one thread only.
pub fn quick() -> bool {
    alone() || std::env::args().any(|arg| arg == "--quick")
}

/// The thread counts of a row that is run on more than one.
pub fn thread_counts() -> &'static [usize] {
    if quick() { &[1] } else { &[1, 2] }
}

/// Runs `work` as one of a pool of threads, so that Rapier has that many and pays for no hand-over.
pub fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("threads start").install(work)
}

/// Steps up to the end of `timed`, with the contenders taking turns at each step.
///
/// On one thread that is done three times, by the thread's CPU time. On more it is done once, by the clock.
pub fn race(scene: &Scene, check: Check, threads: usize, timed: Range<usize>, makers: &[Maker]) -> Vec<Outcome> {
    let runs = if quick() || threads > 1 { 1 } else { 3 };
    let mut outcomes = vec![Outcome::default(); makers.len()];
    let mut samples = vec![Vec::new(); makers.len()];
    for _ in 0..runs {
        samples.iter_mut().for_each(|runs| runs.push(Samples(Vec::with_capacity(timed.len()))));
        let mut engines: Vec<_> = makers.iter().map(|make| make()).collect();
        engines.iter_mut().for_each(|engine| (0..timed.start).for_each(|_| engine.step()));
        outcomes.iter_mut().for_each(|outcome| (outcome.allocations, outcome.asleep_at) = (0, None));
        for step in timed.clone() {
            // The first to go changes, so that none always inherits the same neighbour's cache.
            for who in (0..makers.len()).map(|turn| (step + turn) % makers.len()) {
                let (before, work) = (allocations::count(), || engines[who].step());
                let seconds = if threads == 1 { cpu_time(work) } else { time(work) };
                outcomes[who].allocations += if step + 10 < timed.end { 0 } else { allocations::count() - before };
                samples[who].last_mut().expect("a run has begun").0.push(seconds);
            }
            for (outcome, engine) in outcomes.iter_mut().zip(&engines) {
                let poses = engine.poses();
                let is_finite = poses.iter().all(|pose| pose.0.is_finite() && pose.1.is_finite());
                let figure = if is_finite { (check.measure)(scene, &poses) } else { f32::INFINITY };
                outcome.check = outcome.check.max(figure);
                outcome.asleep_at = engine.is_asleep().then(|| outcome.asleep_at.unwrap_or(step + 1));
            }
        }
        for (outcome, engine) in outcomes.iter_mut().zip(&engines) {
            (outcome.hash, outcome.events) = (hash(&engine.poses()), engine.events());
        }
    }
    for (outcome, runs) in outcomes.iter_mut().zip(&samples) {
        let steps = Samples::medians(runs);
        (outcome.ms, outcome.worst_ms) = (steps.mean() * 1e3, steps.worst() * 1e3);
    }
    outcomes
}

/// The same function for every engine, so that equal hashes mean equal poses, bit for bit.
pub fn hash(poses: &[Pose]) -> u64 {
    let mut hasher = DefaultHasher::new();
    for (position, rotation) in poses {
        position.to_array().iter().chain(&rotation.to_array()).for_each(|value| hasher.write_u32(value.to_bits()));
    }
    hasher.finish()
}
