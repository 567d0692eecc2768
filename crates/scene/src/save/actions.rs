//! Updates a scene's actions when the entities and joints that they refer to are renamed or deleted.

use std::collections::HashMap;

use super::target::{Matches, SaveTarget};
use crate::action::{IntroducedNames, NameReference, referenced_names};
use crate::contents::Contents;
use crate::document::{Data, Edits, Node};
use crate::kind::Kind;

/// The new name of everything that still exists, by its kind and its old name.
type NewNames<'a> = HashMap<(Kind, &'a str), String>;

/// Writes the new names into the actions of `list`. Returns, for each action, whether it must be removed.
pub(super) fn update_names(
    list: &Node,
    old: &Contents,
    target: &SaveTarget,
    matches: &Matches,
    edits: &mut Edits,
) -> Vec<bool> {
    let new_names = new_names(old, target, matches);
    for NameReference { kind, name, node, may_be_joint } in list.items().iter().flat_map(referenced_names) {
        let of_joint = || new_names.get(&(Kind::Joint, name)).filter(|_| may_be_joint);
        if let Some(new_name) = new_names.get(&(kind, name)).or_else(of_joint)
            && new_name != name
        {
            edits.replace(node, &Data::Text(new_name.clone()));
        }
    }
    find_orphans(list.items(), &new_names)
}

fn new_names<'a>(old: &'a Contents, target: &SaveTarget, matches: &Matches) -> NewNames<'a> {
    let mut names = NewNames::new();
    for (spec, matched) in old.entities.iter().zip(&matches.entities) {
        if let Some(index) = *matched {
            names.insert((Kind::Entity, &spec.name), target.entities[index].name.clone());
        }
    }
    for (spec, matched) in old.joints.iter().zip(&matches.joints) {
        if let Some(index) = *matched {
            names.insert((Kind::Joint, &spec.name), target.joints[index].name.clone());
        }
    }
    for (kind, name) in old.missing_pieces.keys() {
        if let Some(new_name) = target.missing_piece_name(old, matches, *kind, name) {
            names.insert((*kind, name), new_name);
        }
    }
    names
}

/// For each action, whether it refers to something that no longer exists.
///
/// Removing a `spawn` action orphans the actions on what it spawned, so the search repeats until nothing changes.
fn find_orphans(actions: &[Node], new_names: &NewNames) -> Vec<bool> {
    let mut orphans = vec![false; actions.len()];
    loop {
        let remaining = actions.iter().zip(&orphans).filter(|(_, is_orphan)| !**is_orphan);
        let introduced = IntroducedNames::new(remaining.map(|(action, _)| action));
        let exists = |kind: Kind, name: &str| new_names.contains_key(&(kind, name)) || introduced.contains(kind, name);
        let is_known = |reference: NameReference| {
            exists(reference.kind, reference.name) || (reference.may_be_joint && exists(Kind::Joint, reference.name))
        };
        let is_orphan = |action: &Node| !referenced_names(action).all(is_known);
        let found: Vec<bool> = actions.iter().map(is_orphan).collect();
        if found == orphans {
            return orphans;
        }
        orphans = found;
    }
}
