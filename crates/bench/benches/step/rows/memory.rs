//! Resident memory at 100,000 bodies. Each engine gets a fresh process, where no freed memory waits for reuse.

use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};
use topple_bench::{Filter, Table};

use super::{ratio, show};
use crate::engines::{Engine, RawPhysx, Topple};
use crate::scenes::{self, Scene};

pub const ROWS: &[&str] = &["memory"];

/// Each row's name, what raw PhysX does in it, and its two children.
const CASES: [(&str, &str, [&str; 2]); 3] = [
    ("memory", "one for each body", ["topple", "unshared"]),
    ("memory_shared", "one for all cubes", ["topple", "shared"]),
    ("memory_varied", "no two are equal", ["topple varied", "unshared varied"]),
];

/// Names the engine and the scene that a child process is to measure.
const CHILD: &str = "TOPPLE_BENCH_MEMORY";

pub fn run(filter: &Filter) -> Vec<Value> {
    if !filter.wants("memory") {
        return Vec::new();
    }
    eprintln!("running memory");
    let measure = |engine: &str| -> Option<f64> {
        let output = Command::new(env::current_exe().ok()?).env(CHILD, engine).output().ok()?;
        String::from_utf8(output.stdout).ok()?.trim().parse().ok()
    };
    let mut table = Table::new(&["Row", "Raw PhysX's shapes", "Topple, with the hecs world", "Raw PhysX", "Ratio"]);
    let mut rows = Vec::new();
    for (name, shapes, children) in CASES {
        let [Some(topple), Some(physx)] = children.map(measure) else {
            eprintln!("skipped memory: a child process could not read its own from /proc");
            return Vec::new();
        };
        table.row([name.into(), shapes.into(), format!("{topple:.0}"), format!("{physx:.0}"), ratio(topple / physx)]);
        rows.push(json!({ "name": name, "threads": 1, "unit": "MB", "topple": topple, "physx": physx }));
    }
    show("Resident memory of the idle scene, in MB", &table);
    rows
}

/// If this process is such a child, prints what its engine takes and returns true.
pub fn serve() -> bool {
    let Ok(name) = env::var(CHILD) else { return false };
    let (engine, scene) = match name.strip_suffix(" varied") {
        Some(engine) => (engine, scenes::idle_varied()),
        None => (&*name, scenes::idle()),
    };
    let build = |scene: &Scene| -> Box<dyn Engine> {
        match engine {
            "topple" => Box::new(Topple::new(scene, 1)),
            "shared" => Box::new(RawPhysx::new(scene, 1)),
            _ => Box::new(RawPhysx::unshared(scene)),
        }
    };
    // Pages in the code, and starts PhysX.
    build(&scenes::stack()).step();
    let before = resident_megabytes();
    let mut engine = build(&scene);
    (0..120).for_each(|_| engine.step());
    if let (Some(before), Some(after)) = (before, resident_megabytes()) {
        println!("{}", after - before);
    }
    true
}

/// `None` on systems other than Linux.
fn resident_megabytes() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?.split_whitespace().next()?;
    Some(kibibytes.parse::<f64>().ok()? * 1024.0 / 1e6)
}
