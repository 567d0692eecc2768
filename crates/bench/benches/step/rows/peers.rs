//! Topple beside raw PhysX and Rapier with sleep off: what the sync and each feature cost.

use serde_json::{Value, json};
use topple_bench::{Filter, Table, interleave_cpu};

use super::{ms, ratio, show};
use crate::engines::{Engine, Rapier, RawPhysx, Topple};
use crate::race::{
    BODY_DISTANCE, CHARACTER_DISTANCE, Case, DRIFT, EngineFactory, FALLEN_THROUGH, Outcome, STRETCHED, hash,
    on_threads, thread_counts,
};
use crate::scenes::{self, Scene};

/// The first [`THREADED_CASES`] cases show the cost of the sync.
pub const CASES: &[Case] = &[
    Case::new("pyramid", 300, DRIFT, || scenes::pyramids(1)),
    Case::new("pile", 300, FALLEN_THROUGH, || scenes::pile(4096, 16)),
    Case::new("terrain", 300, FALLEN_THROUGH, scenes::terrain),
    Case::new("stack", 600, DRIFT, scenes::stack),
    Case::new("ten_pyramids", 15, DRIFT, || scenes::pyramids(10)),
    Case::new("events", 100, FALLEN_THROUGH, || Scene { events: true, ..scenes::pile(4096, 16) }),
    Case::new("chains", 300, STRETCHED, || scenes::chains(100, 1.0)),
    Case::new("weighted_chain", 600, STRETCHED, || scenes::chains(1, 20.0)),
    Case::new("characters", 150, CHARACTER_DISTANCE, scenes::characters),
    Case::new("cars", 300, BODY_DISTANCE, scenes::cars),
];

/// This many cases from the start of the list are also run on two threads.
const THREADED_CASES: usize = 3;

pub const ROWS: &[&str] = &["rays"];

struct Row {
    name: &'static str,
    threads: usize,
    check_name: &'static str,
    check_decimals: usize,
    topple: Outcome,
    /// `None` for characters and cars, whose controllers belong to Topple and not to PhysX.
    physx: Option<Outcome>,
    rapier: Outcome,
}

pub fn run(filter: &Filter) -> Vec<Value> {
    let mut rows = Vec::new();
    for (index, case) in CASES.iter().enumerate().filter(|(_, case)| filter.wants(case.name)) {
        let threads = if index < THREADED_CASES { thread_counts() } else { &[1] };
        rows.extend(threads.iter().map(|&threads| steps_row(case, threads)));
    }
    if filter.wants("rays") {
        rows.push(on_threads(1, rays_row));
    }
    show("Milliseconds a step (for rays: for all 10,000)", &speed_table(&rows));
    show("What the runs did", &check_table(&rows));
    rows.iter().map(Row::to_json).collect()
}

fn steps_row(case: &Case, threads: usize) -> Row {
    let Case { name, check, .. } = *case;
    let scene = &(case.scene)();
    let factories: [EngineFactory; 3] =
        [&|| Box::new(Topple::new(scene, threads)), &|| Box::new(Rapier::new(scene)), &|| {
            Box::new(RawPhysx::new(scene, threads))
        }];
    let factories = if scene.characters.is_empty() && scene.cars == 0 { &factories[..] } else { &factories[..2] };
    let outcomes = case.run(scene, threads, factories);
    let topple = outcomes[0].clone();
    let rapier = outcomes[1].clone();
    let physx = outcomes.get(2).cloned();
    Row { name, threads, check_name: check.name, check_decimals: check.decimals, topple, physx, rapier }
}

/// Casts rays at the terrain once its rubble has landed.
fn rays_row() -> Row {
    eprintln!("running rays");
    let scene = scenes::terrain();
    let rays = &scenes::rays();
    let mut engines: [Box<dyn Engine>; 3] =
        [Box::new(Topple::new(&scene, 1)), Box::new(RawPhysx::new(&scene, 1)), Box::new(Rapier::new(&scene))];
    for engine in &mut engines {
        for _ in 0..150 {
            engine.step();
            // PhysX builds a fresh tree at its first query. A game casts in every step, so its tree is a refitted one.
            engine.cast(&rays[..1]);
        }
    }
    let [mut a, mut b, mut c] = engines.each_ref().map(|engine| move || _ = engine.cast(rays));
    let samples = interleave_cpu(60, &mut [&mut a, &mut b, &mut c]);
    let [topple, physx, rapier] = [0, 1, 2].map(|index| {
        let before = crate::allocations::count();
        let check = engines[index].cast(rays) as f32;
        let allocations = crate::allocations::count() - before;
        let ms = samples[index].median() * 1e3;
        let hash = hash(&engines[index].poses());
        Outcome { ms, check, hash, allocations, ..Outcome::default() }
    });
    Row { name: "rays", threads: 1, check_name: "hits", check_decimals: 0, topple, physx: Some(physx), rapier }
}

fn speed_table(rows: &[Row]) -> Table {
    let headers = ["Row", "Threads", "Topple", "Raw PhysX", "Rapier", "Time against PhysX", "Speed against Rapier"];
    let mut table = Table::new(&headers);
    for row in rows {
        table.row([
            row.name.to_owned(),
            row.threads.to_string(),
            ms(row.topple.ms),
            row.physx.as_ref().map(|physx| ms(physx.ms)).unwrap_or_default(),
            ms(row.rapier.ms),
            row.physx.as_ref().map(|physx| ratio(row.topple.ms / physx.ms)).unwrap_or_default(),
            ratio(row.rapier.ms / row.topple.ms),
        ]);
    }
    table
}

fn check_table(rows: &[Row]) -> Table {
    let headers = ["Row", "Threads", "Check", "Topple", "Raw PhysX", "Rapier", "Topple's hash", "Allocations"];
    let mut table = Table::new(&headers);
    for row in rows {
        let decimals = row.check_decimals;
        let counts_events = row.topple.events > 0;
        let cell = |outcome: &Outcome| match counts_events {
            true => outcome.events.to_string(),
            false => format!("{:.decimals$}", outcome.check),
        };
        let matches_physx = row.physx.as_ref().is_some_and(|physx| physx.hash == row.topple.hash);
        table.row([
            row.name.to_owned(),
            row.threads.to_string(),
            if counts_events { "events" } else { row.check_name }.to_owned(),
            cell(&row.topple),
            row.physx.as_ref().map(cell).unwrap_or_default(),
            cell(&row.rapier),
            format!("{:08x}{}", row.topple.hash >> 32, if matches_physx { " = PhysX's" } else { "" }),
            row.topple.allocations.to_string(),
        ]);
    }
    table
}

impl Row {
    fn to_json(&self) -> Value {
        let mut row = json!({ "name": self.name, "threads": self.threads, "topple": self.topple.ms });
        if let Some(physx) = &self.physx {
            row["physx"] = physx.ms.into();
        }
        row["rapier"] = self.rapier.ms.into();
        if self.check_name == DRIFT.name {
            row["drift"] = self.topple.check.into();
        }
        row["hash"] = format!("{:016x}", self.topple.hash).into();
        row["allocations"] = self.topple.allocations.into();
        row
    }
}
