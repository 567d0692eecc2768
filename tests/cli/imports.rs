//! No two modules import each other, directly or through others.
//!
//! An import is a path in a `use` or in code, followed through re-exports to the module that defines the item.
//! Tests and comments do not count.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// The segments of a path, starting at the crate's root.
type ModulePath = Vec<String>;

/// The identifiers and punctuation of a source file, up to its test module.
fn tokens(source: &str) -> Vec<String> {
    let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap_or_default();
    let mut tokens = Vec::new();
    for line in code.lines().filter_map(|line| line.split("//").next()) {
        let is_word = |character: &char| character.is_alphanumeric() || *character == '_';
        let characters: Vec<char> = line.chars().collect();
        let runs = characters.chunk_by(|a, b| (is_word(a) && is_word(b)) || [*a, *b] == [':'; 2]);
        tokens.extend(runs.map(String::from_iter).filter(|token| !token.trim().is_empty()));
    }
    tokens
}

/// Reads a path, or a tree of paths in braces, and adds each to `found` with the name that it is imported as.
fn read_tree(tokens: &mut &[String], mut route: ModulePath, found: &mut Vec<(String, ModulePath)>) {
    while let Some(token) = tokens.split_off_first() {
        if token == "{" {
            while tokens.first().is_some_and(|next| next != "}") {
                read_tree(tokens, route.clone(), found);
                if tokens.first().is_some_and(|next| next == ",") {
                    tokens.split_off_first();
                }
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
struct Crate(BTreeMap<ModulePath, Vec<String>>);

impl Crate {
    fn read(folder: &str) -> Self {
        let mut modules = BTreeMap::new();
        let mut stack = vec![(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder), ModulePath::new())];
        while let Some((folder, route)) = stack.pop() {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                let name = path.file_stem().unwrap().to_string_lossy().into_owned();
                let inner = [&route[..], std::slice::from_ref(&name)].concat();
                match name.as_str() {
                    "tests" => {}
                    _ if path.is_dir() => stack.push((path, inner)),
                    _ if path.extension().is_none_or(|extension| extension != "rs") => {}
                    "lib" | "mod" => _ = modules.insert(route.clone(), tokens(&fs::read_to_string(path).unwrap())),
                    _ => _ = modules.insert(inner, tokens(&fs::read_to_string(path).unwrap())),
                }
            }
        }
        Self(modules)
    }

    /// Each path in `module` that leads into the crate, made absolute, with its name if a `use` gives it one.
    fn paths(&self, module: &[String]) -> Vec<(Option<String>, ModulePath)> {
        let mut rest = &self.0[module][..];
        let mut before = "";
        let mut paths = Vec::new();
        while let [first, second, ..] = rest {
            // `pub(in crate::panels)` imports nothing.
            let is_import = before != "in" && before != "::" && (second == "::" || before == "use");
            if !is_import {
                before = first;
                rest = &rest[1..];
                continue;
            }
            let mut found = Vec::new();
            read_tree(&mut rest, ModulePath::new(), &mut found);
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
    fn defining_module(
        &self,
        route: &[String],
        paths: &BTreeMap<&ModulePath, Vec<(Option<String>, ModulePath)>>,
    ) -> ModulePath {
        let depth = (0..=route.len()).rfind(|&depth| self.0.contains_key(&route[..depth])).unwrap();
        let module = route[..depth].to_vec();
        let rest = &route[depth..];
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
        imported.filter(|next| next != route).map_or(module, |next| self.defining_module(&next, paths))
    }

    /// Every pair of a module and a module that it imports from.
    fn imports(&self) -> BTreeSet<(ModulePath, ModulePath)> {
        let paths: BTreeMap<_, _> = self.0.keys().map(|module| (module, self.paths(module))).collect();
        let all = paths.iter().flat_map(|(&module, own)| own.iter().map(move |(_, path)| (module, path)));
        all.map(|(module, path)| (module.clone(), self.defining_module(path, &paths))).collect()
    }
}

fn from_root(module: &[String], path: ModulePath) -> ModulePath {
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

/// The imports that form a cycle among the direct children of `parent`. Each child includes its submodules.
fn cycles(imports: &BTreeSet<(ModulePath, ModulePath)>, parent: &[String]) -> Vec<String> {
    let child = |module: &ModulePath| module.strip_prefix(parent)?.first().cloned();
    let edges = imports.iter().filter_map(|(from, to)| Some((child(from)?, child(to)?, from, to)));
    let edges: Vec<_> = edges.filter(|(a, b, ..)| a != b).collect();
    let reaches = |start: &String, goal: &String| {
        let mut seen = BTreeSet::new();
        let mut stack = vec![start];
        while let Some(next) = stack.pop() {
            stack.extend(edges.iter().filter(|(a, b, ..)| a == next && seen.insert(b)).map(|edge| &edge.1));
        }
        seen.contains(goal)
    };
    let on_cycle = edges.iter().filter(|(a, b, ..)| reaches(b, a));
    on_cycle.map(|(.., from, to)| format!("{} imports {}", from.join("::"), to.join("::"))).collect()
}

#[track_caller]
fn assert_none(cycles: Vec<String>) {
    assert!(cycles.is_empty(), "these imports form a cycle:\n{}", cycles.join("\n"));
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
