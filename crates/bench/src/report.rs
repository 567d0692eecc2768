//! Choosing rows, and writing them as Markdown and JSON.

use std::path::{Path, PathBuf};
use std::{env, fmt, fs, io};

use serde::Serialize;

/// The rows that the command line asks for: `cargo bench --bench step -- pile terrain`.
#[derive(Clone, Debug)]
pub struct Filter {
    words: Vec<String>,
    benching: bool,
}

impl Filter {
    /// Reads the process's arguments.
    pub fn from_args() -> Self {
        let (flags, words): (Vec<_>, Vec<_>) = env::args().skip(1).partition(|arg| arg.starts_with('-'));
        Self { words, benching: flags.iter().any(|flag| flag == "--bench") }
    }

    /// Whether `cargo bench` started this process.
    ///
    /// False under `cargo test --all-targets`, which also starts benchmarks but should not wait for them.
    pub fn benching(&self) -> bool {
        self.benching
    }

    /// Whether to run `row`: the command line names it, or names no row at all.
    pub fn wants(&self, row: &str) -> bool {
        self.words.is_empty() || self.words.iter().any(|word| word == row)
    }

    /// The first argument that is not one of `rows`.
    pub fn unknown(&self, rows: &[&str]) -> Option<&str> {
        self.words.iter().map(String::as_str).find(|word| !rows.contains(word))
    }
}

/// A Markdown table. It prints with aligned columns. All columns but the first are right-aligned.
#[derive(Clone, Debug)]
pub struct Table {
    lines: Vec<Vec<String>>,
}

impl Table {
    /// A table with these column headers.
    pub fn new(headers: &[&str]) -> Self {
        Self { lines: vec![headers.iter().map(|header| header.to_string()).collect()] }
    }

    /// Adds a row. Panics unless the row has a cell for each column.
    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        let cells: Vec<String> = cells.into_iter().collect();
        assert_eq!(cells.len(), self.lines[0].len(), "a row needs a cell for each column");
        self.lines.push(cells);
    }

    /// Whether the table has no rows below its header.
    pub fn is_empty(&self) -> bool {
        self.lines.len() == 1
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |column: usize| self.lines.iter().map(|line| line[column].chars().count()).fold(1, usize::max);
        let widths: Vec<usize> = (0..self.lines[0].len()).map(width).collect();
        for (index, line) in self.lines.iter().enumerate() {
            write!(f, "| {:<1$} |", line[0], widths[0])?;
            for (cell, width) in line.iter().zip(&widths).skip(1) {
                write!(f, " {cell:>width$} |")?;
            }
            writeln!(f)?;
            if index == 0 {
                write!(f, "|{}|", "-".repeat(widths[0] + 2))?;
                for width in &widths[1..] {
                    write!(f, "{}:|", "-".repeat(width + 1))?;
                }
                writeln!(f)?;
            }
        }
        Ok(())
    }
}

/// Writes `rows` as a JSON list to `target/bench/NAME.json`, and returns that path.
pub fn write_json<T: Serialize>(name: &str, rows: &[T]) -> io::Result<PathBuf> {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap_or(Path::new("."));
    let target = env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into());
    let folder = workspace.join(target).join("bench");
    fs::create_dir_all(&folder)?;
    let path = folder.join(format!("{name}.json"));
    fs::write(&path, serde_json::to_string_pretty(rows)? + "\n")?;
    Ok(path)
}
