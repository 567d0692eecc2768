//! Unique names for nodes, bones and animations, which a glTF file may repeat or omit.

use std::collections::{HashMap, HashSet};

/// Names are truncated to this many bytes, which leaves room for instance prefixes within the limit on names.
const MAX_LENGTH: usize = 200;

/// Truncates a name at the first character boundary at or after [`MAX_LENGTH`].
pub(super) fn truncate(name: &str) -> &str {
    let end = name.char_indices().map(|(offset, _)| offset).find(|&offset| offset >= MAX_LENGTH);
    &name[..end.unwrap_or(name.len())]
}

/// Makes names unique. The first use of a name keeps it, and later uses become `name 2`, `name 3` and so on.
///
/// An empty name is replaced by `fallback`.
pub(crate) fn unique_names<'a>(names: impl Iterator<Item = &'a str>, fallback: &'a str) -> Vec<String> {
    let names: Vec<&str> = names.map(truncate).collect();
    let existing: HashSet<&str> = names.iter().copied().collect();
    let mut counts: HashMap<&str, usize> = HashMap::new();
    // If the file uses `fallback` as a real name, the empty names start at `fallback 2`.
    if existing.contains(fallback) {
        counts.insert("", 1);
    }
    let mut generated = HashSet::new();
    let make_unique = |name: &'a str| {
        let stem = if name.is_empty() { fallback } else { name };
        let count = counts.entry(name).or_default();
        loop {
            *count += 1;
            if *count == 1 {
                return stem.to_owned();
            }
            let numbered = format!("{stem} {count}");
            if !existing.contains(&*numbered) && generated.insert(numbered.clone()) {
                return numbered;
            }
        }
    };
    names.into_iter().map(make_unique).collect()
}
