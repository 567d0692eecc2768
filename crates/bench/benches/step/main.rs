//! The cost of a step: Topple through `fixed_update`, raw PhysX at the same settings, and Rapier.
//!
//! `cargo bench -p topple-bench --bench step [-- [--quick | --alone] ROW...]` prints Markdown tables and writes
//! `target/bench/step.json`. `--quick` runs each row once, and not three times. `--alone` also skips the other engines, for a
//! profiler. `suite`, `suite_threads` and `suite_awake` are whole tables. The method is in `docs/performance.md`.

mod allocations;
mod engines;
mod race;
mod rows;
mod scenes;

use std::process::ExitCode;

use topple_bench::{Filter, write_json};

use crate::rows::{alone, breaking, history, idle, memory, peers, suite, threads};

fn main() -> ExitCode {
    let filter = Filter::from_args();
    if memory::run_as_child() || !filter.benching() {
        return ExitCode::SUCCESS;
    }
    let mut names = suite::ROWS.to_vec();
    names.extend(suite::CASES.iter().chain(peers::CASES).map(|case| case.name));
    if !race::alone() {
        names.extend([peers::ROWS, threads::ROWS, idle::ROWS, history::ROWS, memory::ROWS, breaking::ROWS].concat());
    }
    if let Some(word) = filter.unknown(&names) {
        eprintln!("error: no row is called `{word}`. The rows are: {}", names.join(", "));
        return ExitCode::FAILURE;
    }
    if race::alone() {
        alone::run(&filter);
        return ExitCode::SUCCESS;
    }

    let rows = [suite::run, peers::run, threads::run, idle::run, history::run, memory::run, breaking::run]
        .map(|run| run(&filter))
        .concat();
    match write_json("step", &rows) {
        Ok(path) => {
            eprintln!("wrote {}", path.display());
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: could not write target/bench/step.json: {error}");
            ExitCode::FAILURE
        }
    }
}
