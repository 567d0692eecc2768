//! What exact mode, a recording and a rewind cost, beside Rapier's snapshots.

use serde_json::{Value, json};
use topple_bench::{Filter, Table, cpu_time, median};

use super::{ms, ratio, show};
use crate::engines::{Engine, Rapier, Topple};
use crate::race::{DRIFT, EngineFactory, FALLEN_THROUGH, hash, on_threads, race};
use crate::scenes::{self, Scene};

pub const ROWS: &[&str] = &["exact", "recording", "rewind"];

/// The steps that a rewind goes back.
const REWIND_STEPS: usize = 8;

pub fn run(filter: &Filter) -> Vec<Value> {
    let mut report = Report {
        table: Table::new(&["Row", "Scene", "With", "Without", "Ratio", "Note"]),
        snapshots: Table::new(&["Scene", "Snapshot", "Restore", "Restore and 8 steps, against 8 steps", "Size, kB"]),
        rows: Vec::new(),
    };
    for (name, scene, steps) in [("pile", scenes::pile(4096, 16), 120), ("200 bodies", scenes::pile(200, 6), 600)] {
        if filter.wants("exact") || filter.wants("recording") {
            report.step_costs(name, &scene, steps);
        }
        if filter.wants("rewind") {
            on_threads(1, || report.rewind(name, &scene));
        }
    }
    if filter.wants("exact") {
        report.exact_drift("pyramid", &scenes::pyramids(1), 300);
        report.exact_drift("stack", &scenes::stack(), 600);
    }
    show("History, in milliseconds a step (for rewind: for 8 steps)", &report.table);
    show("Rapier's snapshots, in milliseconds", &report.snapshots);
    report.rows
}

struct Report {
    table: Table,
    snapshots: Table,
    rows: Vec<Value>,
}

/// The times of one rewind trial, in milliseconds.
struct RewindTrial {
    /// Topple's rewind, and simulating the steps again.
    rewound: f64,
    /// The same number of steps in Topple with no history.
    baseline: f64,
    rapier_snapshot: f64,
    rapier_restore: f64,
    /// Rapier's restore and steps, divided by its steps alone.
    rapier_ratio: f64,
}

/// Steps `engine`, and returns the CPU time in milliseconds.
fn advance(engine: &mut dyn Engine, steps: usize) -> f64 {
    let seconds = cpu_time(|| {
        for _ in 0..steps {
            engine.step();
        }
    });
    seconds * 1e3
}

fn exact(scene: &Scene) -> Box<dyn Engine> {
    Box::new(Topple::with_config(scene, |config| config.exact = true))
}

impl Report {
    /// Adds a row, and returns its JSON object so that the caller can add fields.
    fn add(&mut self, name: &str, scene: &str, with: f64, without: f64, note: String) -> &mut Value {
        self.table.row([name.to_owned(), scene.to_owned(), ms(with), ms(without), ratio(with / without), note]);
        self.rows.push_mut(json!({ "name": name, "scene": scene, "threads": 1, "topple": with, "plain": without }))
    }

    fn step_costs(&mut self, name: &str, scene: &Scene, steps: usize) {
        eprintln!("running exact and recording on {name}");
        let folder = tempfile::tempdir().expect("a temporary folder can be made");
        let path = folder.path().join("run");
        let recording = || -> Box<dyn Engine> {
            let mut topple = Topple::unsynced(scene, |_| {});
            topple.physics.record(&path).expect("the recording can be written");
            Box::new(topple)
        };
        let factories: [EngineFactory; 3] = [&|| Box::new(Topple::new(scene, 1)), &|| exact(scene), &recording];
        let outcomes = race(scene, FALLEN_THROUGH, 1, 30..30 + steps, &factories);
        let size = path.metadata().expect("the recording was written").len();
        self.add("exact", name, outcomes[1].ms, outcomes[0].ms, String::new());
        self.add(
            "recording",
            name,
            outcomes[2].ms,
            outcomes[0].ms,
            format!("{} kB for {} steps", size / 1000, steps + 30),
        );
    }

    fn exact_drift(&mut self, name: &str, scene: &Scene, steps: usize) {
        eprintln!("running exact on {name}");
        let outcomes = race(scene, DRIFT, 1, 0..steps, &[&|| Box::new(Topple::new(scene, 1)), &|| exact(scene)]);
        let drift = outcomes[1].check;
        self.add("exact", name, outcomes[1].ms, outcomes[0].ms, format!("drift {drift:.4} m"))["drift"] = drift.into();
    }

    /// Rewinds once from each offset within a checkpoint interval, since the cost depends on the offset.
    fn rewind(&mut self, name: &str, scene: &Scene) {
        eprintln!("running rewind on {name}");
        let mut topple = Topple::with_config(scene, |config| {
            config.exact = true;
            config.history = 2 * REWIND_STEPS as u32;
        });
        let mut plain = Topple::new(scene, 1);
        let mut rapier = Rapier::new(scene);
        let interval = topple.physics.config().checkpoint_interval as usize;
        let mut trials = Vec::new();
        let mut snapshot = Vec::new();
        // A stride that shares no factor with the interval visits every offset once.
        let visits_all = |stride: &usize| (1..interval).all(|trial| !(trial * stride).is_multiple_of(interval));
        let stride = (REWIND_STEPS..).find(visits_all).expect("some stride is coprime with the interval");
        for trial in 0..interval {
            let wait = if trial == 0 { 48 } else { stride - REWIND_STEPS };
            advance(&mut topple, wait + REWIND_STEPS);
            advance(&mut plain, wait);
            advance(&mut rapier, wait);

            let from = topple.physics.step_count() - REWIND_STEPS as u64;
            let before = hash(&topple.poses());
            let rewind_ms =
                cpu_time(|| _ = topple.physics.rewind(&mut topple.world, from).expect("the step is in the history"))
                    * 1e3;
            let rewound = rewind_ms + advance(&mut topple, REWIND_STEPS);
            let baseline = advance(&mut plain, REWIND_STEPS);
            assert_eq!(hash(&topple.poses()), before, "a rewound run must repeat");

            let save = cpu_time(|| snapshot = rapier.snapshot()) * 1e3;
            let rapier_straight = advance(&mut rapier, REWIND_STEPS);
            let restore = cpu_time(|| rapier.restore(&snapshot)) * 1e3;
            let rapier_ratio = (restore + advance(&mut rapier, REWIND_STEPS)) / rapier_straight;
            trials.push(RewindTrial {
                rewound,
                baseline,
                rapier_snapshot: save,
                rapier_restore: restore,
                rapier_ratio,
            });
        }
        let rewound = trials.iter().map(|trial| trial.rewound).sum::<f64>() / interval as f64;
        let baseline = trials.iter().map(|trial| trial.baseline).sum::<f64>() / interval as f64;
        let save = median(trials.iter().map(|trial| trial.rapier_snapshot));
        let restore = median(trials.iter().map(|trial| trial.rapier_restore));
        let rapier_ratio = median(trials.iter().map(|trial| trial.rapier_ratio));
        let worst = trials.iter().map(|trial| trial.rewound / trial.baseline).fold(0.0, f64::max);

        let row = self.add("rewind", name, rewound, baseline, format!("at worst {}", ratio(worst)));
        row["rapier_snapshot"] = save.into();
        row["rapier_restore"] = restore.into();
        let size = (snapshot.len() / 1000).to_string();
        self.snapshots.row([name.to_owned(), ms(save), ms(restore), ratio(rapier_ratio), size]);
    }
}
