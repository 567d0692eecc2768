//! The rows, with one module for each table. Each `run` prints its table and returns its rows of the JSON report.

pub mod alone;
pub mod breaking;
pub mod history;
pub mod idle;
pub mod memory;
pub mod peers;
pub mod suite;
pub mod threads;

use topple_bench::Table;

use crate::race::Outcome;

fn show(title: &str, table: &Table) {
    if !table.is_empty() {
        println!("{title}\n\n{table}");
    }
}

/// Formats a time in milliseconds with about three significant digits.
fn ms(time: f64) -> String {
    let decimals = [100.0, 10.0, 1.0].iter().filter(|&&limit| time.abs() < limit).count();
    format!("{time:.decimals$}")
}

fn ratio(ratio: f64) -> String {
    format!("{ratio:.2}×")
}

fn asleep(outcome: &Outcome) -> String {
    outcome.asleep_at.map_or("never".to_owned(), |step| step.to_string())
}
