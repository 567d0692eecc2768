//! Keeps actions true to the entities and joints that they name.

use std::collections::{HashMap, HashSet};

use super::list::Comparison;
use crate::action::{Kind, names_given, names_used, stem};
use crate::document::{Data, Edits, Node};

/// Writes the new names into the actions, and says of each whether something that it names is gone.
pub(super) fn follow(list: &Node, comparisons: [&Comparison; 2], edits: &mut Edits) -> Vec<bool> {
    let actions = list.items();
    let names = comparisons.iter().flat_map(|list| list.names.iter().map(|(old, new)| ((list.kind, *old), *new)));
    let kept: HashMap<(Kind, &str), &str> = names.filter_map(|(old, new)| Some((old, new?))).collect();

    for (kind, name, node) in actions.iter().flat_map(names_used) {
        if let Some(new) = kept.get(&(kind, name)).filter(|new| **new != name) {
            edits.replace(node, &Data::Text((*new).into()));
        }
    }

    // A spawn that goes takes with it the actions on what it spawned.
    let mut orphans = vec![false; actions.len()];
    loop {
        let staying = actions.iter().zip(&orphans).filter(|(_, orphan)| !**orphan);
        let given: HashSet<_> = staying.flat_map(|(action, _)| names_given(action)).collect();
        let is_given = |kind: Kind, name: &str| given.contains(&(kind, name)) || given.contains(&(kind, stem(name)));
        let is_gone = |(kind, name, _)| !kept.contains_key(&(kind, name)) && !is_given(kind, name);
        let found: Vec<bool> = actions.iter().map(|action| names_used(action).any(is_gone)).collect();
        if found == orphans {
            return orphans;
        }
        orphans = found;
    }
}
