//! Keeps actions true to the entities and joints that they name.

use std::collections::HashMap;

use super::wanted::{Matches, Wanted};
use crate::action::{Given, Kind, names_used};
use crate::contents::Contents;
use crate::document::{Data, Edits, Node};

/// Writes the new names into the actions, and says of each whether something that it names is gone.
pub(super) fn follow(list: &Node, old: &Contents, wanted: &Wanted, matches: &Matches, edits: &mut Edits) -> Vec<bool> {
    let actions = list.items();
    let mut kept: HashMap<(Kind, &str), String> = HashMap::new();
    let entities = old.entities.iter().zip(&matches[0]);
    kept.extend(
        entities.filter_map(|(spec, at)| Some(((Kind::Entity, &*spec.name), wanted.entities[(*at)?].name.clone()))),
    );
    let joints = old.joints.iter().zip(&matches[1]);
    kept.extend(joints.filter_map(|(spec, at)| Some(((Kind::Joint, &*spec.name), wanted.joints[(*at)?].name.clone()))));
    let unmatched = old.unmatched.keys();
    kept.extend(
        unmatched.filter_map(|(kind, name)| Some(((*kind, &**name), wanted.unmatched(old, matches, *kind, name)?))),
    );

    for (kind, name, node) in actions.iter().flat_map(names_used) {
        if let Some(new) = kept.get(&(kind, name)).filter(|new| **new != name) {
            edits.replace(node, &Data::Text(new.clone()));
        }
    }

    // A spawn that goes takes with it the actions on what it spawned.
    let mut orphans = vec![false; actions.len()];
    loop {
        let staying = actions.iter().zip(&orphans).filter(|(_, orphan)| !**orphan);
        let given = Given::by(staying.map(|(action, _)| action));
        let is_gone = |(kind, name, _)| !kept.contains_key(&(kind, name)) && !given.has(kind, name);
        let found: Vec<bool> = actions.iter().map(|action| names_used(action).any(is_gone)).collect();
        if found == orphans {
            return orphans;
        }
        orphans = found;
    }
}
