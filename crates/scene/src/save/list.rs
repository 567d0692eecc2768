//! How a file's entities or joints differ from a world's.

use std::collections::{HashMap, HashSet};

use crate::action::Kind;
use crate::assets::Assets;
use crate::document::{Data, Edits, Key, Node};
use crate::schema::{EntitySpec, JointSpec};

pub(super) trait Spec: PartialEq {
    fn name(&self) -> &str;
    fn keys(&self, assets: &mut Assets) -> Vec<Key>;
}

impl Spec for EntitySpec {
    fn name(&self) -> &str {
        &self.name
    }

    fn keys(&self, assets: &mut Assets) -> Vec<Key> {
        self.write(assets)
    }
}

impl Spec for JointSpec {
    fn name(&self) -> &str {
        &self.name
    }

    fn keys(&self, assets: &mut Assets) -> Vec<Key> {
        self.write(assets)
    }
}

pub(super) struct Comparison<'a> {
    kind: Kind,
    /// For each table of the file, its name now. `None` if it is gone.
    names: Vec<Option<&'a str>>,
    /// The tables that differ, by their place in the file, with their old keys and their new.
    changed: HashMap<usize, [Vec<Key>; 2]>,
    added: Vec<Data>,
}

impl<'a> Comparison<'a> {
    /// `old` are the file's own, and `matches` has the place of each in `new`. The `pieces` of that have no table.
    pub fn new<S: Spec>(
        kind: Kind,
        old: &'a [S],
        matches: &[Option<usize>],
        new: &'a [S],
        pieces: &HashSet<usize>,
        assets: &mut Assets,
    ) -> Self {
        let matches: Vec<Option<usize>> =
            matches[..old.len()].iter().map(|at| at.filter(|at| !pieces.contains(at))).collect();
        let kept: HashSet<usize> = matches.iter().flatten().copied().collect();
        let added = new.iter().enumerate().filter(|(index, _)| !kept.contains(index) && !pieces.contains(index));

        let pairs = || old.iter().zip(&matches).map(|(old, index)| (old, index.map(|index| &new[index])));
        let changed = pairs().enumerate().filter_map(|(index, (old, new))| {
            new.filter(|&new| new != old).map(|new| (index, [old.keys(assets), new.keys(assets)]))
        });
        Self {
            kind,
            names: pairs().map(|(_, new)| new.map(S::name)).collect(),
            changed: changed.collect(),
            added: added.map(|(_, spec)| Data::Table(spec.keys(assets))).collect(),
        }
    }

    pub fn apply(&self, root: &Node, edits: &mut Edits) {
        if let Some(list) = root.get(self.kind.word()) {
            let mut shifted = false;
            for (index, (table, name)) in list.items().iter().zip(&self.names).enumerate() {
                let Some(name) = name else {
                    shifted = true;
                    continue;
                };
                let [old, new] =
                    self.changed.get(&index).map_or([&[][..]; 2], |keys| keys.each_ref().map(Vec::as_slice));
                if shifted && table.get("name").and_then(Node::text).is_none() {
                    // It is known by its number in the list, which is about to change.
                    let name = [Key::new("name", Data::Text((*name).into()))];
                    edits.update(table, old.get(1..).unwrap_or_default(), if new.is_empty() { &name } else { new });
                } else if !new.is_empty() {
                    edits.update(table, old, new);
                }
            }
            edits.remove_items(list, |index| self.names.get(index).is_some_and(Option::is_none));
        }
        edits.append(root, self.kind.word(), &self.added);
    }
}
