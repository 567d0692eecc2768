//! topple-gjk against parry3d, on the same shapes and poses.
//!
//! `cargo bench -p topple-bench --bench gjk` prints the speed tables; name some of [`PARTS`] after `--` to run only
//! those. `-- oracle` counts both libraries' wrong answers on ten million pairs instead, which takes minutes.

#[path = "../../../gjk/tests/gjk/lattice.rs"]
mod lattice;
mod oracle;
mod prepare;
mod queries;
mod scenes;

use std::process::ExitCode;

use serde::Serialize;
use topple_bench::{Filter, Table, write_json};
use topple_gjk::Support;

use queries::Query;
use scenes::BenchShape;

const PARTS: [&str; 7] =
    ["intersect", "distance", "penetration", "intersect_cached", "distance_cached", "prepare", "oracle"];

/// One row of the JSON report. Its times are in nanoseconds per call.
#[derive(Serialize)]
struct Row {
    /// The query, followed by the shapes' kinds for primitives. `name` and `vertices` together identify a row.
    name: String,
    /// The number of vertices of each hull, or 0 for primitives.
    vertices: usize,
    topple: f64,
    parry: f64,
}

/// One query's table, and its rows for the JSON.
struct Report {
    query: Query,
    table: Table,
    rows: Vec<Row>,
}

impl Report {
    fn add(&mut self, shapes: &str, vertices: usize, a: &BenchShape<impl Support>, b: &BenchShape<impl Support>) {
        let times = self.query.measure(a, b);
        let topple = times[0];
        let parry = times[1];
        let (name, label) = match vertices {
            0 => (format!("{}_{shapes}", self.query.name()), shapes.replace('_', ", ")),
            _ => (self.query.name().to_string(), format!("{shapes} of {vertices}")),
        };
        let cells = [label, format!("{topple:.0}"), format!("{parry:.0}"), format!("{:.1}×", parry / topple)];
        self.table.row(cells.into_iter().chain(times.get(2).map(|uncached| format!("{uncached:.0}"))));
        self.rows.push(Row { name, vertices, topple, parry });
    }
}

fn main() -> ExitCode {
    let filter = Filter::from_args();
    if !filter.benching() {
        return ExitCode::SUCCESS;
    }
    if let Some(word) = filter.unknown(&PARTS) {
        eprintln!("no part is called {word}; there are: {}", PARTS.join(", "));
        return ExitCode::from(2);
    }
    if std::env::args().any(|arg| arg == "oracle") {
        return oracle::run();
    }

    let hulls = [8, 32, 256, 4096].map(|count| (count, scenes::hull(count, 1), scenes::hull(count, 2)));
    let cuboid = scenes::cuboid();
    let sphere = scenes::sphere();
    let capsule = scenes::capsule();
    let cylinder = scenes::cylinder();
    let triangle = scenes::triangle();
    let mut rows = Vec::new();
    for query in Query::ALL.into_iter().filter(|query| filter.wants(query.name())) {
        let headers = [&format!("`{}`, ns", query.name()), "Topple", "parry", "Speed-up", "Topple, no cache"];
        let table = Table::new(&headers[..4 + usize::from(query.is_cached())]);
        let mut report = Report { query, table, rows };
        for (count, a, b) in &hulls {
            report.add("hulls", *count, a, b);
        }
        if !query.is_cached() {
            report.add("box_box", 0, &cuboid, &cuboid);
            report.add("box_triangle", 0, &cuboid, &triangle);
            report.add("box_capsule", 0, &cuboid, &capsule);
            report.add("box_cylinder", 0, &cuboid, &cylinder);
            report.add("cylinder_cylinder", 0, &cylinder, &cylinder);
            report.add("capsule_capsule", 0, &capsule, &capsule);
            report.add("box_sphere", 0, &cuboid, &sphere);
            report.add("sphere_sphere", 0, &sphere, &sphere);
        }
        println!("{}", report.table);
        rows = report.rows;
    }
    if filter.wants("prepare") {
        rows.extend(prepare::run());
    }
    match write_json("gjk", &rows) {
        Ok(path) => eprintln!("Wrote {}", path.display()),
        Err(error) => {
            eprintln!("cannot write gjk.json: {error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
