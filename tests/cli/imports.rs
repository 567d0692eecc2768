//! No two modules import each other, directly or by way of others.
//!
//! An import is a path in a `use` or in code, followed through re-exports to the module that defines the item.
//! Tests and comments do not count.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// The names from the crate's root down.
type Route = Vec<String>;

/// The words and marks of a source, up to its tests.
fn tokens(source: &str) -> Vec<String> {
    let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap_or_default();
    let mut tokens = Vec::new();
    for line in code.lines().filter_map(|line| line.split("//").next()) {
        let is_word = |letter: &char| letter.is_alphanumeric() || *letter == '_';
        let letters: Vec<char> = line.chars().collect();
        let runs = letters.chunk_by(|a, b| (is_word(a) && is_word(b)) || [*a, *b] == [':'; 2]);
        tokens.extend(runs.map(String::from_iter).filter(|token| !token.trim().is_empty()));
    }
    tokens
}

/// Reads a path, or a tree of them in braces, and gives each with the name that it goes by.
fn read_tree(tokens: &mut &[String], mut route: Route, found: &mut Vec<(String, Route)>) {
    while let Some(token) = tokens.split_off_first() {
        if token == "{" {
            while tokens.first().is_some_and(|next| next != "}") {
                read_tree(tokens, route.clone(), found);
                tokens.first().filter(|next| *next == ",").inspect(|_| _ = tokens.split_off_first());
            }
            tokens.split_off_first();
            return;
        }
        route.push(token.clone());
        match *tokens {
            [next, rest @ ..] if next == "::" => *tokens = rest,
            [next, name, rest @ ..] if next == "as" => {
                *tokens = rest;
                return found.push((name.clone(), route));
            }
            _ => return found.push((token.clone(), route)),
        }
    }
}

/// The tokens of each module's file.
struct Crate(BTreeMap<Route, Vec<String>>);

impl Crate {
    fn read(folder: &str) -> Self {
        let mut modules = BTreeMap::new();
        let mut waiting = vec![(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder), Route::new())];
        while let Some((folder, route)) = waiting.pop() {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                let name = path.file_stem().unwrap().to_string_lossy().into_owned();
                let inner = [&route[..], std::slice::from_ref(&name)].concat();
                match name.as_str() {
                    "tests" => {}
                    _ if path.is_dir() => waiting.push((path, inner)),
                    _ if path.extension().is_none_or(|extension| extension != "rs") => {}
                    "lib" | "mod" => _ = modules.insert(route.clone(), tokens(&fs::read_to_string(path).unwrap())),
                    _ => _ = modules.insert(inner, tokens(&fs::read_to_string(path).unwrap())),
                }
            }
        }
        Self(modules)
    }

    /// Each path in `module` that leads into the crate, from its root; with its name, if a `use` gives it one.
    fn paths(&self, module: &[String]) -> Vec<(Option<String>, Route)> {
        let (mut rest, mut before, mut paths) = (&self.0[module][..], "", Vec::new());
        while let [first, second, ..] = rest {
            // `pub(in crate::panels)` imports nothing.
            let is_import = before != "in" && before != "::" && (second == "::" || before == "use");
            if !is_import {
                (before, rest) = (first, &rest[1..]);
                continue;
            }
            let mut found = Vec::new();
            read_tree(&mut rest, Route::new(), &mut found);
            for (name, path) in found {
                let is_child = self.0.contains_key(&[module, &path[..1]].concat());
                if is_child || ["crate", "super", "self"].contains(&path[0].as_str()) {
                    paths.push(((before == "use").then_some(name), from_root(module, path)));
                }
            }
            before = "";
        }
        paths
    }

    /// The module that defines what `route` names.
    fn home(&self, route: &[String], paths: &BTreeMap<&Route, Vec<(Option<String>, Route)>>) -> Route {
        let depth = (0..=route.len()).rfind(|&depth| self.0.contains_key(&route[..depth])).unwrap();
        let (module, rest) = (route[..depth].to_vec(), &route[depth..]);
        let Some(item) = rest.first().filter(|item| *item != "*") else { return module };
        let imported = paths[&module].iter().find_map(|(name, path)| {
            let from = &path[..path.len().checked_sub(1)?];
            match name.as_ref()? {
                name if name == item => Some([path, &rest[1..]].concat()),
                name if name == "*" && from.len() > depth && self.0.get(from)?.contains(item) => {
                    Some([from, rest].concat())
                }
                _ => None,
            }
        });
        imported.filter(|next| next != route).map_or(module, |next| self.home(&next, paths))
    }

    /// Which module imports from which.
    fn imports(&self) -> BTreeSet<(Route, Route)> {
        let paths: BTreeMap<_, _> = self.0.keys().map(|module| (module, self.paths(module))).collect();
        let all = paths.iter().flat_map(|(&module, own)| own.iter().map(move |(_, path)| (module, path)));
        all.map(|(module, path)| (module.clone(), self.home(path, &paths))).collect()
    }
}

fn from_root(module: &[String], path: Route) -> Route {
    let mut route = module.to_vec();
    for name in path {
        match name.as_str() {
            "crate" => route.clear(),
            "super" => _ = route.pop(),
            "self" => {}
            _ => route.push(name),
        }
    }
    route
}

/// The imports that lie on a cycle among the modules right under `parent`, each taken with all that is within it.
fn cycles(imports: &BTreeSet<(Route, Route)>, parent: &[String]) -> Vec<String> {
    let child = |module: &Route| module.strip_prefix(parent)?.first().cloned();
    let edges = imports.iter().filter_map(|(from, to)| Some((child(from)?, child(to)?, from, to)));
    let edges: Vec<_> = edges.filter(|(a, b, ..)| a != b).collect();
    let reaches = |start: &String, goal: &String| {
        let (mut seen, mut waiting) = (BTreeSet::new(), vec![start]);
        while let Some(next) = waiting.pop() {
            waiting.extend(edges.iter().filter(|(a, b, ..)| a == next && seen.insert(b)).map(|edge| &edge.1));
        }
        seen.contains(goal)
    };
    let on_cycle = edges.iter().filter(|(a, b, ..)| reaches(b, a));
    on_cycle.map(|(.., from, to)| format!("{} imports {}", from.join("::"), to.join("::"))).collect()
}

#[track_caller]
fn assert_none(cycles: Vec<String>) {
    assert!(cycles.is_empty(), "these imports go round in a circle:\n{}", cycles.join("\n"));
}

#[test]
fn the_editor_has_no_cycle_in_any_folder() {
    let editor = Crate::read("editor");
    let imports = editor.imports();
    assert_none(editor.0.keys().flat_map(|parent| cycles(&imports, parent)).collect());
}

#[test]
fn gjk_has_no_cycle() {
    assert_none(cycles(&Crate::read("crates/gjk/src").imports(), &[]));
}

#[test]
fn scene_has_no_cycle() {
    assert_none(cycles(&Crate::read("crates/scene/src").imports(), &[]));
}

#[test]
fn physics_has_no_cycle_at_its_top_or_among_its_features() {
    let imports = Crate::read("crates/physics/src").imports();
    assert_none([cycles(&imports, &[]), cycles(&imports, &["features".to_owned()])].concat());
}

#[test]
fn a_cycle_is_found_through_groups_re_exports_and_paths_in_code() {
    let sources = [
        ("", "pub use a::{inner::Thing as A}; pub use c::*;"),
        ("a", "mod inner; // use crate::d::D;"),
        ("a inner", "use super::super::{b::{self, B}, e};"),
        ("b", "fn f() { crate::C::new(); }"),
        ("c", "use crate::A; pub struct C;"),
        ("d", "use crate::a::inner::Thing;"),
        ("e", "#[cfg(test)]\nmod tests {\n use crate::A; }"),
    ];
    let modules = sources.map(|(route, code)| (route.split_whitespace().map(String::from).collect(), tokens(code)));
    assert_eq!(
        cycles(&Crate(modules.into()).imports(), &[]),
        ["a::inner imports b", "b imports c", "c imports a::inner"]
    );
}
