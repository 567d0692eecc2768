//! Names for nodes and animations, which a file may repeat or leave out.

use std::collections::{HashMap, HashSet};

/// Longer names are cut, to leave room for the path of an instance.
const LENGTH: usize = 200;

pub(super) fn cut(name: &str) -> &str {
    &name[..name.char_indices().map(|(at, _)| at).find(|&at| at >= LENGTH).unwrap_or(name.len())]
}

/// The first of each name keeps it, and later ones get `name 2`, `name 3`. An empty one is `fallback`.
pub(crate) fn unique<'a>(names: impl Iterator<Item = &'a str>, fallback: &'a str) -> Vec<String> {
    let names: Vec<&str> = names.map(cut).collect();
    let given: HashSet<&str> = names.iter().copied().collect();
    let mut counts: HashMap<&str, usize> = HashMap::new();
    // A name that the file gives is never taken from it by one that it left out.
    if given.contains(fallback) {
        counts.insert("", 1);
    }
    let mut made = HashSet::new();
    let name = |name: &'a str| {
        let (stem, count) = (if name.is_empty() { fallback } else { name }, counts.entry(name).or_default());
        loop {
            *count += 1;
            if *count == 1 {
                return stem.to_owned();
            }
            let numbered = format!("{stem} {count}");
            if !given.contains(&*numbered) && made.insert(numbered.clone()) {
                return numbered;
            }
        }
    };
    names.into_iter().map(name).collect()
}
