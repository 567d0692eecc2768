//! What the benchmarks share: fair timing on a noisy machine, Markdown tables and the JSON report.

mod report;
mod timing;

pub use report::{Filter, Table, write_json};
pub use timing::{Samples, cpu_time, interleave, interleave_cpu, median, time};
