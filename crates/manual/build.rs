//! Turns each Rust block of the README and the manual into a test, so that the pages need no hidden set-up lines.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// The pages whose examples run as doctests of the crate `topple`, in `editor/manual.rs`.
const DOCTEST_PAGES: [&str; 2] = ["editor", "levels"];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=../../README.md");
    println!("cargo::rerun-if-changed=../../docs");
    let mut pages = vec![PathBuf::from("../../README.md")];
    for entry in fs::read_dir("../../docs")? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "md") {
            pages.push(path);
        }
    }
    pages.sort();
    let mut tests = String::new();
    for page in pages {
        let name = page.file_stem().unwrap_or_default().to_string_lossy().to_lowercase().replace('-', "_");
        if !DOCTEST_PAGES.contains(&&*name) {
            add_examples(&name, &fs::read_to_string(page)?, &mut tests);
        }
    }
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("examples.rs"), tests)
}

/// Appends a function to `tests` for each Rust block. Each is named for its page and line, as in `bodies_12`.
fn add_examples(page: &str, text: &str, tests: &mut String) {
    let mut lines = text.lines().zip(1..);
    while let Some((fence, line_number)) = lines.find(|(line, _)| line.starts_with("```rust")) {
        let code: Vec<&str> = lines.by_ref().map(|(line, _)| line).take_while(|&line| line != "```").collect();
        let code = code.join("\n");
        let body = if code.contains("fn main()") {
            format!("{code}\nmain()")
        } else {
            format!("{PRELUDE}\n{{\n{code}\n}}\nOk(())")
        };
        let attribute = if fence.contains("no_run") { "" } else { "#[test]" };
        _ = writeln!(
            tests,
            "{attribute} fn {page}_{line_number}() -> Result<(), Box<dyn std::error::Error>> {{\n{body}\n}}"
        );
    }
}

/// The set-up code for an example that has no `main`. It must match `docs/setup.md`.
const PRELUDE: &str = "
use topple_physics::{glam::*, hecs::World, *};

let mut world = World::new();
let mut physics = PhysicsSystem::new(PhysicsSystemConfig::default())?;
physics.set_simulating(true);
";
