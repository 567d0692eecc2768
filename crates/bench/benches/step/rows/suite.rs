//! The main table: Topple against Rapier, each at its defaults, on scenes that are left to settle.

use serde_json::{Value, json};
use topple_bench::{Filter, Table};

use super::{asleep, ms, ratio, show};
use crate::engines::{Rapier, Topple};
use crate::race::{Case, DRIFT, FALLEN_THROUGH, GAP, Outcome, SPILLED};
use crate::scenes::{Scene, suite};

pub const CASES: &[Case] = &[
    Case::new("wall", 600, DRIFT, || suite::wall(50)),
    Case::new("tall_wall", 300, DRIFT, || suite::wall(100)),
    Case::new("many_walls", 300, DRIFT, || suite::many_walls(7)),
    Case::new("dropped_pyramid", 400, DRIFT, suite::dropped_pyramid),
    Case::new("plank_tower", 600, DRIFT, suite::plank_tower),
    Case::new("joint_grid", 300, GAP, suite::joint_grid),
    Case::new("ragdolls", 400, GAP, suite::ragdolls),
    Case::new("washer", 400, SPILLED, suite::washer),
    Case::new("compounds", 400, FALLEN_THROUGH, suite::compounds),
    Case::new("convex_on_mesh", 400, FALLEN_THROUGH, suite::convex_on_mesh),
    Case::new("game", 600, FALLEN_THROUGH, suite::game),
    Case::new("walls_and_ragdolls", 300, GAP, suite::walls_and_ragdolls),
    Case::new("whole_game", 600, FALLEN_THROUGH, suite::whole_game),
];

/// This many cases from the start of the list make up the geometric mean. The others mix what those have.
const AVERAGED: usize = 11;

/// One way of running every case, which makes one table.
struct Variant {
    /// The word that selects all of its rows.
    name: &'static str,
    threads: usize,
    sleep: bool,
    title: &'static str,
}

const VARIANTS: [Variant; 3] = [
    Variant { name: "suite", threads: 1, sleep: true, title: "one thread, with sleep on" },
    Variant { name: "suite_threads", threads: 2, sleep: true, title: "two threads, with sleep on" },
    Variant { name: "suite_awake", threads: 1, sleep: false, title: "one thread, with sleep off" },
];

pub const ROWS: &[&str] = &[VARIANTS[0].name, VARIANTS[1].name, VARIANTS[2].name];

const HEADERS: [&str; 8] =
    ["Row", "Topple", "Rapier", "Speed against Rapier", "Worst step", "Check", "Its worst", "Asleep at step"];

pub fn run(filter: &Filter) -> Vec<Value> {
    VARIANTS.iter().flat_map(|variant| run_variant(variant, filter)).collect()
}

fn run_variant(variant: &Variant, filter: &Filter) -> Vec<Value> {
    let &Variant { threads, sleep, title, .. } = variant;
    let is_main = threads == 1 && sleep;
    let mut rows = Vec::new();
    let mut table = Table::new(&HEADERS);
    let mut speeds = Vec::new();
    for (index, case) in CASES.iter().enumerate() {
        if !(filter.wants(variant.name) || (is_main && filter.wants(case.name))) {
            continue;
        }
        let scene = &Scene { sleep, ..(case.scene)() };
        let outcomes =
            case.run(scene, threads, &[&|| Box::new(Topple::new(scene, threads)), &|| Box::new(Rapier::new(scene))]);
        let topple = &outcomes[0];
        let rapier = &outcomes[1];
        table.row(cells(case, topple, rapier));
        rows.push(to_json(case, variant, topple, rapier));
        if index < AVERAGED {
            speeds.push(rapier.ms / topple.ms);
        }
    }
    show(&format!("Milliseconds a step on {title}. Pairs are Topple's, then Rapier's"), &table);
    if speeds.len() == AVERAGED {
        let mean = speeds.iter().product::<f64>().powf(1.0 / AVERAGED as f64);
        println!("The geometric mean of the first {AVERAGED} speeds is {}\n", ratio(mean));
        rows.push(json!({ "name": "geometric_mean", "threads": threads, "sleep": sleep, "speed": mean }));
    }
    rows
}

fn cells(case: &Case, topple: &Outcome, rapier: &Outcome) -> [String; HEADERS.len()] {
    let pair = |cell: &dyn Fn(&Outcome) -> String| format!("{}; {}", cell(topple), cell(rapier));
    [
        case.name.to_owned(),
        ms(topple.ms),
        ms(rapier.ms),
        ratio(rapier.ms / topple.ms),
        pair(&|outcome| ms(outcome.worst_ms)),
        case.check.name.to_owned(),
        pair(&|outcome| case.check.show(outcome)),
        pair(&asleep),
    ]
}

fn to_json(case: &Case, variant: &Variant, topple: &Outcome, rapier: &Outcome) -> Value {
    json!({
        "name": case.name,
        "threads": variant.threads,
        "sleep": variant.sleep,
        "topple": topple.ms,
        "rapier": rapier.ms,
        "worst": { "topple": topple.worst_ms, "rapier": rapier.worst_ms },
        "check": { "name": case.check.name, "topple": topple.check, "rapier": rapier.check },
        "asleep_at": { "topple": topple.asleep_at, "rapier": rapier.asleep_at },
        "events": { "topple": topple.events, "rapier": rapier.events },
        "hash": format!("{:016x}", topple.hash),
    })
}
