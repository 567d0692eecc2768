//! What exact mode, a recording and a rewind cost, beside Rapier's snapshots.

use serde_json::{Value, json};
use topple_bench::{Filter, Table, cpu_time, median};

use super::{ms, ratio, show};
use crate::engines::{Engine, Rapier, Topple};
use crate::race::{DRIFT, LOST, Maker, hash, on_threads, race};
use crate::scenes::{self, Scene};

pub const ROWS: &[&str] = &["exact", "recording", "rewind"];

/// The steps that a rewind goes back.
const BACK: usize = 8;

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

fn exact(scene: &Scene) -> Box<dyn Engine> {
    Box::new(Topple::with_config(scene, |config| config.exact = true))
}

impl Report {
    /// Returns the row of the JSON report, for adding to.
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
        let makers: [Maker; 3] = [&|| Box::new(Topple::new(scene, 1)), &|| exact(scene), &recording];
        let outcomes = race(scene, LOST, 1, 30..30 + steps, &makers);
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

    /// Rewinds once from each place between two checkpoints, since the cost depends on that.
    fn rewind(&mut self, name: &str, scene: &Scene) {
        eprintln!("running rewind on {name}");
        let mut topple = Topple::with_config(scene, |config| (config.exact, config.history) = (true, 2 * BACK as u32));
        let (mut plain, mut rapier) = (Topple::new(scene, 1), Rapier::new(scene));
        let advance = |engine: &mut dyn Engine, steps| cpu_time(|| (0..steps).for_each(|_| engine.step())) * 1e3;
        let interval = topple.physics.config().checkpoint_interval as usize;
        let (mut trials, mut snapshot) = (Vec::new(), Vec::new());
        // A stride that shares no factor with the interval visits every place once.
        let visits_all = |stride: &usize| (1..interval).all(|trial| !(trial * stride).is_multiple_of(interval));
        let stride = (BACK..).find(visits_all).expect("there are primes enough");
        for trial in 0..interval {
            let wait = if trial == 0 { 48 } else { stride - BACK };
            advance(&mut topple, wait + BACK);
            advance(&mut plain, wait);
            advance(&mut rapier, wait);

            let (from, before) = (topple.physics.step_count() - BACK as u64, hash(&topple.poses()));
            let back =
                cpu_time(|| _ = topple.physics.rewind(&mut topple.world, from).expect("the history reaches")) * 1e3;
            let (rewound, straight) = (back + advance(&mut topple, BACK), advance(&mut plain, BACK));
            assert_eq!(hash(&topple.poses()), before, "a rewound run must repeat");

            let save = cpu_time(|| snapshot = rapier.snapshot()) * 1e3;
            let rapier_straight = advance(&mut rapier, BACK);
            let restore = cpu_time(|| rapier.restore(&snapshot)) * 1e3;
            trials.push([rewound, straight, save, restore, (restore + advance(&mut rapier, BACK)) / rapier_straight]);
        }
        let column = |index: usize| trials.iter().map(move |trial| trial[index]);
        let [rewound, straight] = [0, 1].map(|index| column(index).sum::<f64>() / interval as f64);
        let [save, restore, rapier_ratio] = [2, 3, 4].map(|index| median(column(index)));
        let worst = trials.iter().map(|trial| trial[0] / trial[1]).fold(0.0, f64::max);

        let row = self.add("rewind", name, rewound, straight, format!("at worst {}", ratio(worst)));
        (row["rapier_snapshot"], row["rapier_restore"]) = (save.into(), restore.into());
        let size = (snapshot.len() / 1000).to_string();
        self.snapshots.row([name.to_owned(), ms(save), ms(restore), ratio(rapier_ratio), size]);
    }
}
