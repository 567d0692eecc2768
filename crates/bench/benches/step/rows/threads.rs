//! What a second thread takes off the game's: the step in halves, and rays in a batch.

use serde_json::{Value, json};
use topple_bench::{Filter, Table, cpu_time, interleave, time};

use super::{ms, ratio, show};
use crate::engines::{Engine, Topple};
use crate::race::hash;
use crate::scenes::{self, DT};

pub const ROWS: &[&str] = &["background", "ray_batch"];

pub fn run(filter: &Filter) -> Vec<Value> {
    let (mut table, mut rows) = (Table::new(&["Row", "The game's thread", "The plain calls", "Ratio"]), Vec::new());
    let measures: [fn() -> [f64; 2]; 2] = [background, ray_batch];
    for (&name, measure) in ROWS.iter().zip(measures).filter(|(name, _)| filter.wants(name)) {
        eprintln!("running {name}");
        let [with, without] = measure().map(|seconds| seconds * 1e3);
        table.row([name.to_owned(), ms(with), ms(without), ratio(with / without)]);
        rows.push(json!({ "name": name, "threads": 2, "with": with, "without": without }));
    }
    show("Milliseconds with 2 threads", &table);
    rows
}

/// The time that the game's thread works in `begin_update` and `end_update`, and that which `fixed_update` takes.
fn background() -> [f64; 2] {
    const STEPS: usize = 150;
    let scene = scenes::pile(4096, 16);
    let [mut halves, mut whole] = [(); 2].map(|()| Topple::new(&scene, 2));
    let mut sums = [0.0; 2];
    for _ in 0..STEPS {
        sums[0] += cpu_time(|| {
            halves.physics.begin_update(&mut halves.world, DT).expect("the step is valid");
            halves.physics.end_update(&mut halves.world).expect("the step is valid");
        });
        sums[1] += time(|| whole.step());
    }
    assert_eq!(hash(&halves.poses()), hash(&whole.poses()), "the halves came out otherwise");
    sums.map(|sum| sum / STEPS as f64)
}

/// The time of `cast_rays`, and of the same rays one by one.
fn ray_batch() -> [f64; 2] {
    let (mut topple, rays) = (Topple::new(&scenes::terrain(), 2), scenes::rays());
    (0..150).for_each(|_| topple.step());
    let batch: Vec<_> = rays.iter().map(|&(origin, direction)| (origin, direction, 100.0)).collect();
    let mut together = || _ = std::hint::black_box(topple.physics.cast_rays(&batch, &Default::default()));
    let samples = interleave(60, &mut [&mut together, &mut || _ = topple.cast(&rays)]);
    [samples[0].median(), samples[1].median()]
}
