//! Topple beside raw PhysX and Rapier with sleep off: what the sync and each feature cost.

use serde_json::{Value, json};
use topple_bench::{Filter, Table, interleave_cpu};

use super::{ms, ratio, show};
use crate::engines::{Engine, Rapier, RawPhysx, Topple};
use crate::race::{Course, DRIFT, DRIVEN, LOST, Maker, Outcome, PROGRESS, STRETCHED, hash, on_threads, thread_counts};
use crate::scenes::{self, Scene};

/// The first [`THREADED`] show the cost of the sync.
pub const COURSES: &[Course] = &[
    Course::new("pyramid", 300, DRIFT, || scenes::pyramids(1)),
    Course::new("pile", 300, LOST, || scenes::pile(4096, 16)),
    Course::new("terrain", 300, LOST, scenes::terrain),
    Course::new("stack", 600, DRIFT, scenes::stack),
    Course::new("ten_pyramids", 15, DRIFT, || scenes::pyramids(10)),
    Course::new("events", 100, LOST, || Scene { events: true, ..scenes::pile(4096, 16) }),
    Course::new("chains", 300, STRETCHED, || scenes::chains(100, 1.0)),
    Course::new("weighted_chain", 600, STRETCHED, || scenes::chains(1, 20.0)),
    Course::new("characters", 150, PROGRESS, scenes::characters),
    Course::new("cars", 300, DRIVEN, scenes::cars),
];

/// So many of them are also run on two threads.
const THREADED: usize = 3;

pub const ROWS: &[&str] = &["rays"];

struct Row {
    name: &'static str,
    threads: usize,
    check: (&'static str, usize),
    topple: Outcome,
    /// Raw PhysX has no part in the rows of characters and cars: their controllers are Topple's own.
    physx: Option<Outcome>,
    rapier: Outcome,
}

pub fn run(filter: &Filter) -> Vec<Value> {
    let mut rows = Vec::new();
    for (index, course) in COURSES.iter().enumerate().filter(|(_, course)| filter.wants(course.name)) {
        let threads = if index < THREADED { thread_counts() } else { &[1] };
        rows.extend(threads.iter().map(|&threads| steps_row(course, threads)));
    }
    if filter.wants("rays") {
        rows.push(on_threads(1, rays_row));
    }
    show("Milliseconds a step (for rays: for all 10,000)", &speed_table(&rows));
    show("What the runs did", &check_table(&rows));
    rows.iter().map(Row::to_json).collect()
}

fn steps_row(course: &Course, threads: usize) -> Row {
    let (Course { name, check, .. }, scene) = (*course, &(course.scene)());
    let makers: [Maker; 3] = [&|| Box::new(Topple::new(scene, threads)), &|| Box::new(Rapier::new(scene)), &|| {
        Box::new(RawPhysx::new(scene, threads))
    }];
    let makers = if scene.walkers.is_empty() && !scene.cars { &makers[..] } else { &makers[..2] };
    let outcomes = course.run(scene, threads, makers);
    let (topple, rapier, physx) = (outcomes[0].clone(), outcomes[1].clone(), outcomes.get(2).cloned());
    Row { name, threads, check: (check.name, check.decimals), topple, physx, rapier }
}

/// Casts over the terrain once its rubble has landed.
fn rays_row() -> Row {
    eprintln!("running rays");
    let (scene, rays) = (scenes::terrain(), &scenes::rays());
    let mut engines: [Box<dyn Engine>; 3] =
        [Box::new(Topple::new(&scene, 1)), Box::new(RawPhysx::new(&scene, 1)), Box::new(Rapier::new(&scene))];
    for engine in &mut engines {
        for _ in 0..150 {
            engine.step();
            // PhysX builds a fresh tree at its first query. A game casts all along, and has a refitted one.
            engine.cast(&rays[..1]);
        }
    }
    let [mut a, mut b, mut c] = engines.each_ref().map(|engine| move || _ = engine.cast(rays));
    let samples = interleave_cpu(60, &mut [&mut a, &mut b, &mut c]);
    let [topple, physx, rapier] = [0, 1, 2].map(|who| {
        let before = crate::allocations::count();
        let check = engines[who].cast(rays) as f32;
        let allocations = crate::allocations::count() - before;
        let (ms, hash) = (samples[who].median() * 1e3, hash(&engines[who].poses()));
        Outcome { ms, check, hash, allocations, ..Outcome::default() }
    });
    Row { name: "rays", threads: 1, check: ("hits", 0), topple, physx: Some(physx), rapier }
}

fn speed_table(rows: &[Row]) -> Table {
    let heads = ["Row", "Threads", "Topple", "Raw PhysX", "Rapier", "Time against PhysX", "Speed against Rapier"];
    let mut table = Table::new(&heads);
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
    let heads = ["Row", "Threads", "Check", "Topple", "Raw PhysX", "Rapier", "Topple's hash", "Allocations"];
    let mut table = Table::new(&heads);
    for row in rows {
        let ((name, decimals), counts_events) = (row.check, row.topple.events > 0);
        let cell = |outcome: &Outcome| match counts_events {
            true => outcome.events.to_string(),
            false => format!("{:.decimals$}", outcome.check),
        };
        let as_physx = row.physx.as_ref().is_some_and(|physx| physx.hash == row.topple.hash);
        table.row([
            row.name.to_owned(),
            row.threads.to_string(),
            if counts_events { "events" } else { name }.to_owned(),
            cell(&row.topple),
            row.physx.as_ref().map(cell).unwrap_or_default(),
            cell(&row.rapier),
            format!("{:08x}{}", row.topple.hash >> 32, if as_physx { " = PhysX's" } else { "" }),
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
        if self.check.0 == DRIFT.name {
            row["drift"] = self.topple.check.into();
        }
        row["hash"] = format!("{:016x}", self.topple.hash).into();
        row["allocations"] = self.topple.allocations.into();
        row
    }
}
