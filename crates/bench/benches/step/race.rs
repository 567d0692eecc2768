//! Steps engines side by side, and watches what each does to the scene.

use std::hash::{DefaultHasher, Hasher};

use topple_bench::{Samples, interleave};

use crate::allocations;
use crate::engines::Engine;
use crate::scenes::{Pose, Scene};

/// The steps between two looks at the poses.
const STRETCH: usize = 10;

/// Builds one contender's copy of the scene.
pub type Maker<'a> = &'a (dyn Fn() -> Box<dyn Engine> + Sync);

/// A figure that shows whether the work was done right, and what to call it.
#[derive(Clone, Copy)]
pub struct Check {
    pub name: &'static str,
    pub decimals: usize,
    pub measure: fn(&Scene, &[Pose]) -> f32,
}

pub const DRIFT: Check = Check { name: "drift, m", decimals: 4, measure: Scene::drift };
pub const LOST: Check = Check { name: "fell through", decimals: 0, measure: Scene::lost };
pub const STRETCHED: Check = Check { name: "stretch, %", decimals: 1, measure: Scene::stretch };
pub const GAP: Check = Check { name: "gap, mm", decimals: 1, measure: Scene::gap };
pub const PROGRESS: Check = Check { name: "way made, m", decimals: 1, measure: Scene::progress };
pub const DRIVEN: Check = Check { name: "way made, m", decimals: 1, measure: Scene::distance };

#[derive(Clone, Default)]
pub struct Outcome {
    /// The mean step, in milliseconds.
    pub ms: f64,
    /// The largest value of the check along the way.
    pub check: f32,
    /// Of the last poses.
    pub hash: u64,
    pub events: usize,
    /// Rust allocations in the last ten steps.
    pub allocations: usize,
}

/// Whether the command line says `--quick`: each row once instead of three times, and on one thread only.
pub fn quick() -> bool {
    std::env::args().any(|arg| arg == "--quick")
}

/// Runs `work` as one of a pool of threads, so that Rapier has that many and pays for no hand-over.
pub fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("threads start").install(work)
}

/// Takes `warm_up` untimed steps and then `steps` timed ones, with the contenders taking turns at each.
pub fn race(scene: &Scene, check: Check, warm_up: usize, steps: usize, makers: &[Maker]) -> Vec<Outcome> {
    let runs = if quick() { 1 } else { 3 };
    let mut outcomes = vec![Outcome::default(); makers.len()];
    let mut samples = vec![vec![Samples::default(); runs]; makers.len()];
    for run in 0..runs {
        let mut engines: Vec<_> = makers.iter().map(|make| make()).collect();
        engines.iter_mut().for_each(|engine| (0..warm_up).for_each(|_| engine.step()));
        for _ in 0..steps / STRETCH {
            for (samples, new) in samples.iter_mut().zip(take_turns(&mut engines, &mut outcomes)) {
                samples[run].0.extend(new.0);
            }
            for (outcome, engine) in outcomes.iter_mut().zip(&engines) {
                let poses = engine.poses();
                outcome.check = outcome.check.max((check.measure)(scene, &poses));
                (outcome.hash, outcome.events) = (hash(&poses), engine.events());
            }
        }
    }
    for (outcome, runs) in outcomes.iter_mut().zip(&samples) {
        outcome.ms = Samples::mean_of_medians(runs) * 1e3;
    }
    outcomes
}

fn take_turns(engines: &mut [Box<dyn Engine>], outcomes: &mut [Outcome]) -> Vec<Samples> {
    let mut turns = Vec::new();
    for (engine, outcome) in engines.iter_mut().zip(outcomes) {
        outcome.allocations = 0;
        turns.push(move || {
            let before = allocations::count();
            engine.step();
            outcome.allocations += allocations::count() - before;
        });
    }
    interleave(STRETCH, &mut turns.iter_mut().map(|turn| turn as &mut dyn FnMut()).collect::<Vec<_>>())
}

/// The same function for every engine, so that equal hashes mean equal poses, bit for bit.
pub fn hash(poses: &[Pose]) -> u64 {
    let mut hasher = DefaultHasher::new();
    for (position, rotation) in poses {
        position.to_array().iter().chain(&rotation.to_array()).for_each(|value| hasher.write_u32(value.to_bits()));
    }
    hasher.finish()
}
