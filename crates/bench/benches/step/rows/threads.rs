//! What a second thread saves or costs: in a background step, a batch of rays, a small scene and a large one.

use serde_json::{Value, json};
use topple_bench::{Filter, Table, cpu_time, interleave, time};
use topple_physics::Phase;

use super::{ms, ratio, show};
use crate::engines::{Engine, Topple};
use crate::race::hash;
use crate::scenes::{self, DT, Scene};

pub const ROWS: &[&str] = &["background", "ray_batch", "small_scene", "large_scene", "own_share"];

pub fn run(filter: &Filter) -> Vec<Value> {
    let mut table = Table::new(&["Row", "With", "Without", "Ratio"]);
    let mut rows = Vec::new();
    let measures: [fn() -> [f64; 2]; 5] = [background, ray_batch, small_scene, large_scene, own_share];
    for (&name, measure) in ROWS.iter().zip(measures).filter(|(name, _)| filter.wants(name)) {
        eprintln!("running {name}");
        let [with, without] = measure().map(|seconds| seconds * 1e3);
        table.row([name.to_owned(), ms(with), ms(without), ratio(with / without)]);
        rows.push(json!({ "name": name, "threads": 2, "with": with, "without": without }));
    }
    show("Milliseconds with 2 threads", &table);
    rows
}

/// The CPU time of the game's thread in `begin_update` and `end_update`, then the wall-clock time of `fixed_update`.
fn background() -> [f64; 2] {
    const STEPS: usize = 150;
    let scene = scenes::pile(4096, 16);
    let [mut in_background, mut in_foreground] = [(); 2].map(|()| Topple::new(&scene, 2));
    let mut sums = [0.0; 2];
    for _ in 0..STEPS {
        sums[0] += cpu_time(|| {
            in_background.physics.begin_update(&mut in_background.world, DT).expect("the step is valid");
            in_background.physics.end_update(&mut in_background.world).expect("the step is valid");
        });
        sums[1] += time(|| in_foreground.step());
    }
    assert_eq!(hash(&in_background.poses()), hash(&in_foreground.poses()), "the background step gave different poses");
    sums.map(|sum| sum / STEPS as f64)
}

/// The time of `cast_rays`, and of the same rays one by one.
fn ray_batch() -> [f64; 2] {
    let mut topple = Topple::new(&scenes::terrain(), 2);
    let rays = scenes::rays();
    for _ in 0..150 {
        topple.step();
    }
    let batch: Vec<_> = rays.iter().map(|ray| (ray.origin, ray.direction, 100.0)).collect();
    let mut batched = || _ = std::hint::black_box(topple.physics.cast_rays(&batch, &Default::default()));
    let samples = interleave(60, &mut [&mut batched, &mut || _ = topple.cast(&rays)]);
    [samples[0].median(), samples[1].median()]
}

fn small_scene() -> [f64; 2] {
    on_two_threads_and_one(&scenes::pile(100, 5), 600)
}

fn large_scene() -> [f64; 2] {
    on_two_threads_and_one(&scenes::pile(4096, 16), 150)
}

/// The mean step by the wall clock.
fn on_two_threads_and_one(scene: &Scene, steps: usize) -> [f64; 2] {
    let [mut on_two, mut on_one] = [2, 1].map(|threads| Topple::new(scene, threads));
    let samples = interleave(steps, &mut [&mut || on_two.step(), &mut || on_one.step()]);
    assert_eq!(hash(&on_two.poses()), hash(&on_one.poses()), "the threads changed the poses");
    [samples[0].mean(), samples[1].mean()]
}

/// On one thread, the time of `pile`'s phases around PhysX's step, and that of its whole step.
fn own_share() -> [f64; 2] {
    const STEPS: usize = 300;
    let mut topple = Topple::new(&scenes::pile(4096, 16), 1);
    let mut sums = [0.0; 2];
    for _ in 0..STEPS {
        topple.step();
        let times = topple.physics.stats().times;
        sums[0] += (times.total() - times[Phase::Solver]).as_secs_f64();
        sums[1] += times.total().as_secs_f64();
    }
    sums.map(|sum| sum / STEPS as f64)
}
