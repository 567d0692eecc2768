//! The main table: Topple against Rapier, each at its defaults, on scenes that are left to settle.

use serde_json::{Value, json};
use topple_bench::{Filter, Table};

use super::{asleep, ms, ratio, show};
use crate::engines::{Rapier, Topple};
use crate::race::{Course, DRIFT, GAP, LOST, Outcome, SPILLED, thread_counts};
use crate::scenes::suite;

pub const COURSES: &[Course] = &[
    Course::new("wall", 600, DRIFT, || suite::wall(50)),
    Course::new("tall_wall", 300, DRIFT, || suite::wall(100)),
    Course::new("many_walls", 300, DRIFT, || suite::many_walls(7)),
    Course::new("dropped_pyramid", 400, DRIFT, suite::dropped_pyramid),
    Course::new("plank_tower", 600, DRIFT, suite::plank_tower),
    Course::new("joint_grid", 300, GAP, suite::joint_grid),
    Course::new("ragdolls", 400, GAP, suite::ragdolls),
    Course::new("washer", 400, SPILLED, suite::washer),
    Course::new("compounds", 400, LOST, suite::compounds),
    Course::new("convex_on_mesh", 400, LOST, suite::convex_on_mesh),
    Course::new("game", 600, LOST, suite::game),
    Course::new("walls_and_ragdolls", 300, GAP, suite::walls_and_ragdolls),
];

/// So many of the first make up the geometric mean. The last only mixes two of them.
const AVERAGED: usize = 11;

/// The word that asks for all of them.
pub const ROWS: &[&str] = &["suite"];

const HEADS: [&str; 8] =
    ["Row", "Topple", "Rapier", "Speed against Rapier", "Worst step", "Check", "Its worst", "Asleep at step"];

pub fn run(filter: &Filter) -> Vec<Value> {
    let mut rows = Vec::new();
    for &threads in thread_counts() {
        let (mut table, mut speeds) = (Table::new(&HEADS), Vec::new());
        for (index, course) in COURSES.iter().enumerate() {
            if !(filter.wants(course.name) || filter.wants("suite")) {
                continue;
            }
            let scene = &(course.scene)();
            let outcomes = course.run(
                scene,
                threads,
                &[&|| Box::new(Topple::new(scene, threads)), &|| Box::new(Rapier::new(scene))],
            );
            let (topple, rapier) = (&outcomes[0], &outcomes[1]);
            table.row(cells(course, topple, rapier));
            rows.push(to_json(course, threads, topple, rapier));
            speeds.extend((index < AVERAGED).then_some(rapier.ms / topple.ms));
        }
        let on = if threads == 1 { "one thread".to_owned() } else { format!("{threads} threads") };
        show(&format!("Milliseconds a step on {on}, with sleep on. Pairs are Topple's, then Rapier's"), &table);
        if speeds.len() == AVERAGED {
            let mean = speeds.iter().product::<f64>().powf(1.0 / AVERAGED as f64);
            println!("The geometric mean of the first {AVERAGED} speeds is {}\n", ratio(mean));
            rows.push(json!({ "name": "geometric_mean", "threads": threads, "speed": mean }));
        }
    }
    rows
}

fn cells(course: &Course, topple: &Outcome, rapier: &Outcome) -> [String; HEADS.len()] {
    let pair = |cell: &dyn Fn(&Outcome) -> String| format!("{}; {}", cell(topple), cell(rapier));
    [
        course.name.to_owned(),
        ms(topple.ms),
        ms(rapier.ms),
        ratio(rapier.ms / topple.ms),
        pair(&|outcome| ms(outcome.worst_ms)),
        course.check.name.to_owned(),
        pair(&|outcome| course.check.show(outcome)),
        pair(&asleep),
    ]
}

fn to_json(course: &Course, threads: usize, topple: &Outcome, rapier: &Outcome) -> Value {
    json!({
        "name": course.name,
        "threads": threads,
        "topple": topple.ms,
        "rapier": rapier.ms,
        "worst": { "topple": topple.worst_ms, "rapier": rapier.worst_ms },
        "check": { "name": course.check.name, "topple": topple.check, "rapier": rapier.check },
        "asleep_at": { "topple": topple.asleep_at, "rapier": rapier.asleep_at },
        "events": { "topple": topple.events, "rapier": rapier.events },
        "hash": format!("{:016x}", topple.hash),
    })
}
