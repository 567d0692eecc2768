//! Turns each Rust block of the README and the manual into a test, so that the pages need no hidden set-up lines.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// These run as doctests of the crate `topple`, in `editor/manual.rs`.
const ELSEWHERE: [&str; 2] = ["editor", "levels"];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=../../README.md");
    println!("cargo::rerun-if-changed=../../docs");
    let mut pages = vec![PathBuf::from("../../README.md")];
    for entry in fs::read_dir("../../docs")? {
        pages.extend(Some(entry?.path()).filter(|path| path.extension().is_some_and(|ending| ending == "md")));
    }
    pages.sort();
    let mut tests = String::new();
    for page in pages {
        let name = page.file_stem().unwrap_or_default().to_string_lossy().to_lowercase().replace('-', "_");
        if !ELSEWHERE.contains(&&*name) {
            add_examples(&name, &fs::read_to_string(page)?, &mut tests);
        }
    }
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("examples.rs"), tests)
}

/// Each is named for its page and line, as in `bodies_12`.
fn add_examples(page: &str, text: &str, tests: &mut String) {
    let mut lines = text.lines().zip(1..);
    while let Some((fence, number)) = lines.find(|(line, _)| line.starts_with("```rust")) {
        let code: Vec<&str> = lines.by_ref().map(|(line, _)| line).take_while(|&line| line != "```").collect();
        let code = code.join("\n");
        let body = if code.contains("fn main()") {
            format!("{code}\nmain()")
        } else {
            format!("{PRELUDE}\n{{\n{code}\n}}\nOk(())")
        };
        let test = if fence.contains("no_run") { "" } else { "#[test]" };
        _ = writeln!(tests, "{test} fn {page}_{number}() -> Result<(), Box<dyn std::error::Error>> {{\n{body}\n}}");
    }
}

/// As `docs/setup.md` gives it.
const PRELUDE: &str = "
use topple_physics::{glam::*, hecs::World, *};

let mut world = World::new();
let mut physics = PhysicsSystem::new(PhysicsSystemConfig::default())?;
physics.set_simulating(true);
";
