//! The main table: Topple against Rapier, each at its defaults, on scenes that are left to settle.

use serde_json::{Value, json};
use topple_bench::{Filter, Table};

use super::{asleep, ms, ratio, show};
use crate::engines::{Rapier, Topple};
use crate::race::{Case, DRIFT, FALLEN_THROUGH, GAP, Outcome, SPILLED, thread_counts};
use crate::scenes::suite;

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
];

/// This many cases from the start of the list make up the geometric mean. The last case only combines two others.
const AVERAGED: usize = 11;

/// The name that selects every case of this table.
pub const ROWS: &[&str] = &["suite"];

const HEADERS: [&str; 8] =
    ["Row", "Topple", "Rapier", "Speed against Rapier", "Worst step", "Check", "Its worst", "Asleep at step"];

pub fn run(filter: &Filter) -> Vec<Value> {
    let mut rows = Vec::new();
    for &threads in thread_counts() {
        let mut table = Table::new(&HEADERS);
        let mut speeds = Vec::new();
        for (index, case) in CASES.iter().enumerate() {
            if !(filter.wants(case.name) || filter.wants("suite")) {
                continue;
            }
            let scene = &(case.scene)();
            let outcomes = case.run(
                scene,
                threads,
                &[&|| Box::new(Topple::new(scene, threads)), &|| Box::new(Rapier::new(scene))],
            );
            let topple = &outcomes[0];
            let rapier = &outcomes[1];
            table.row(cells(case, topple, rapier));
            rows.push(to_json(case, threads, topple, rapier));
            if index < AVERAGED {
                speeds.push(rapier.ms / topple.ms);
            }
        }
        let thread_label = if threads == 1 { "one thread".to_owned() } else { format!("{threads} threads") };
        show(
            &format!("Milliseconds a step on {thread_label}, with sleep on. Pairs are Topple's, then Rapier's"),
            &table,
        );
        if speeds.len() == AVERAGED {
            let mean = speeds.iter().product::<f64>().powf(1.0 / AVERAGED as f64);
            println!("The geometric mean of the first {AVERAGED} speeds is {}\n", ratio(mean));
            rows.push(json!({ "name": "geometric_mean", "threads": threads, "speed": mean }));
        }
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

fn to_json(case: &Case, threads: usize, topple: &Outcome, rapier: &Outcome) -> Value {
    json!({
        "name": case.name,
        "threads": threads,
        "topple": topple.ms,
        "rapier": rapier.ms,
        "worst": { "topple": topple.worst_ms, "rapier": rapier.worst_ms },
        "check": { "name": case.check.name, "topple": topple.check, "rapier": rapier.check },
        "asleep_at": { "topple": topple.asleep_at, "rapier": rapier.asleep_at },
        "events": { "topple": topple.events, "rapier": rapier.events },
        "hash": format!("{:016x}", topple.hash),
    })
}
