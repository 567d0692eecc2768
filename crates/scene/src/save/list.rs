//! The differences between a file's `[[entity]]` or `[[joint]]` tables and the world that is being saved.

use std::collections::{HashMap, HashSet};

use crate::assets::Assets;
use crate::document::{Data, Edits, KeyValue, Node};
use crate::kind::Kind;
use crate::schema::{EntitySpec, JointSpec};

/// What saving needs from both an [`EntitySpec`] and a [`JointSpec`].
pub(super) trait Spec: PartialEq {
    fn name(&self) -> &str;
    fn keys(&self, assets: &mut Assets) -> Vec<KeyValue>;
}

impl Spec for EntitySpec {
    fn name(&self) -> &str {
        &self.name
    }

    fn keys(&self, assets: &mut Assets) -> Vec<KeyValue> {
        self.write(assets)
    }
}

impl Spec for JointSpec {
    fn name(&self) -> &str {
        &self.name
    }

    fn keys(&self, assets: &mut Assets) -> Vec<KeyValue> {
        self.write(assets)
    }
}

/// The keys that a table has now, and the keys that it must have.
pub(super) struct TableChange {
    pub old: Vec<KeyValue>,
    pub new: Vec<KeyValue>,
}

/// The edits that one list of the file needs.
pub(super) struct ListDiff<'a> {
    kind: Kind,
    /// For each table of the list, its new name. `None` if the table is to be removed.
    new_names: Vec<Option<&'a str>>,
    /// The tables that differ, by their index in the list.
    changed: HashMap<usize, TableChange>,
    added: Vec<Data>,
}

impl<'a> ListDiff<'a> {
    /// Compares the file's tables, `old`, with the world's entities or joints, `new`.
    ///
    /// `matches` has the index in `new` of each of `old`. `pieces` has the indices in `new` of the pieces of
    /// instances, which get no table.
    pub fn new<S: Spec>(
        kind: Kind,
        old: &'a [S],
        matches: &[Option<usize>],
        new: &'a [S],
        pieces: &HashSet<usize>,
        assets: &mut Assets,
    ) -> Self {
        let mut diff = Self { kind, new_names: Vec::new(), changed: HashMap::new(), added: Vec::new() };
        let mut has_table = HashSet::new();
        for (table_index, old_spec) in old.iter().enumerate() {
            let matched = matches[table_index].filter(|index| !pieces.contains(index));
            diff.new_names.push(matched.map(|index| new[index].name()));
            let Some(index) = matched else { continue };
            has_table.insert(index);
            if new[index] != *old_spec {
                diff.changed
                    .insert(table_index, TableChange { old: old_spec.keys(assets), new: new[index].keys(assets) });
            }
        }
        for (index, spec) in new.iter().enumerate() {
            if !has_table.contains(&index) && !pieces.contains(&index) {
                diff.added.push(Data::Table(spec.keys(assets)));
            }
        }
        diff
    }

    pub fn apply(&self, root: &Node, edits: &mut Edits) {
        if let Some(list) = root.get(self.kind.key()) {
            self.update_tables(list, edits);
            edits.remove_items(list, |index| self.new_names.get(index).is_some_and(Option::is_none));
        }
        edits.append(root, self.kind.key(), &self.added);
    }

    fn update_tables(&self, list: &Node, edits: &mut Edits) {
        let mut follows_removed_table = false;
        for (index, (table, name)) in list.items().iter().zip(&self.new_names).enumerate() {
            let Some(name) = name else {
                follows_removed_table = true;
                continue;
            };
            // An unnamed table is named after its number in the list. If that number changes, the name is written out.
            let needs_name = follows_removed_table && table.get("name").and_then(Node::text).is_none();
            match self.changed.get(&index) {
                // `name` is the first key. Leaving it out of the old keys makes the update add it.
                Some(change) if needs_name => edits.update(table, &change.old[1..], &change.new),
                Some(change) => edits.update(table, &change.old, &change.new),
                None if needs_name => edits.update(table, &[], &[KeyValue::new("name", Data::Text((*name).into()))]),
                None => {}
            }
        }
    }
}
