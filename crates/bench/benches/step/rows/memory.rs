//! Resident memory at 100,000 bodies. Each engine gets a fresh process, where no freed memory waits for reuse.

use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};
use topple_bench::{Filter, Table};

use super::{ratio, show};
use crate::engines::{Engine, RawPhysx, Topple};
use crate::scenes::{self, Scene};

pub const ROWS: &[&str] = &["memory"];

/// One row of the table, measured by one child process for each engine.
struct MemoryCase {
    name: &'static str,
    /// How raw PhysX shares its shapes.
    shapes: &'static str,
    /// The values of [`CHILD_VARIABLE`] for Topple's process and for raw PhysX's.
    children: [&'static str; 2],
}

const CASES: [MemoryCase; 3] = [
    MemoryCase { name: "memory", shapes: "one for each body", children: ["topple", "unshared"] },
    MemoryCase { name: "memory_shared", shapes: "one for all cubes", children: ["topple", "shared"] },
    MemoryCase { name: "memory_varied", shapes: "no two are equal", children: ["topple varied", "unshared varied"] },
];

/// The environment variable that names the engine and the scene for a child process to measure.
const CHILD_VARIABLE: &str = "TOPPLE_BENCH_MEMORY";

pub fn run(filter: &Filter) -> Vec<Value> {
    if !filter.wants("memory") {
        return Vec::new();
    }
    eprintln!("running memory");
    let measure = |engine: &str| -> Option<f64> {
        let output = Command::new(env::current_exe().ok()?).env(CHILD_VARIABLE, engine).output().ok()?;
        String::from_utf8(output.stdout).ok()?.trim().parse().ok()
    };
    let mut table = Table::new(&["Row", "Raw PhysX's shapes", "Topple, with the hecs world", "Raw PhysX", "Ratio"]);
    let mut rows = Vec::new();
    for MemoryCase { name, shapes, children } in CASES {
        let [Some(topple), Some(physx)] = children.map(measure) else {
            eprintln!("skipped memory: a child process could not read its memory use from /proc");
            return Vec::new();
        };
        table.row([name.into(), shapes.into(), format!("{topple:.0}"), format!("{physx:.0}"), ratio(topple / physx)]);
        rows.push(json!({ "name": name, "threads": 1, "unit": "MB", "topple": topple, "physx": physx }));
    }
    show("Resident memory of the idle scene, in MB", &table);
    rows
}

/// If this is a child process of [`run`], prints its engine's memory use in MB and returns true.
pub fn run_as_child() -> bool {
    let Ok(name) = env::var(CHILD_VARIABLE) else { return false };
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
    for _ in 0..120 {
        engine.step();
    }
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
