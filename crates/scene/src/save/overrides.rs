//! The differences between a file's `[[override]]` tables and the overrides that the world's instances need.

use super::list::{Spec, TableChange};
use super::override_keys::{ExistingTable, Level, keys_as_written, override_keys};
use super::target::{Matches, SaveTarget, TargetInstance};
use crate::assets::Assets;
use crate::contents::{Contents, LoadedInstance, PieceSlot};
use crate::document::{Data, Edits, KeyValue, Node, Value};
use crate::kind::Kind;
use crate::prefab::WorldSpaceValues;

const LIST_KEY: &str = "override";

/// The edits that the file's list of overrides needs.
pub(super) struct OverrideDiff {
    /// The change to each table of the list. `None` if the table is to be removed.
    changes: Vec<Option<TableChange>>,
    added: Vec<Data>,
}

/// The three versions of one piece that decide its override.
struct PieceVersions<'a, S> {
    /// The piece as its prefab defines it, with no override.
    base: S,
    /// The piece as it was loaded. `None` if it was removed or its instance is new.
    old: Option<&'a S>,
    /// The piece as the world has it. `None` if it has been despawned.
    new: Option<&'a S>,
    /// The index of the piece's `[[override]]` table, if it has one.
    override_index: Option<usize>,
    /// The piece's parent, or an entity of its joint, is removed. That removes the piece without an override.
    is_removed_implicitly: bool,
}

impl OverrideDiff {
    pub fn new(root: &Node, old: &Contents, target: &SaveTarget, matches: &Matches, assets: &mut Assets) -> Self {
        let tables = root.get(LIST_KEY).map_or(&[][..], Node::items);
        // The override of a missing piece is kept for as long as its instance exists.
        // Every other table starts out as removed, and stays only if `compare_piece` keeps it.
        let keep_if_piece_is_missing = |table: &Node| {
            let (kind, name) = Kind::ALL.into_iter().find_map(|kind| Some((kind, table.get(kind.key())?.text()?)))?;
            Some(rename_target(kind, name, &target.missing_piece_name(old, matches, kind, name)?))
        };
        let mut diff = Self { changes: tables.iter().map(keep_if_piece_is_missing).collect(), added: Vec::new() };

        let mut loaded_instances = vec![None; target.instances.len()];
        for (loaded, index) in target.match_instances(old, matches) {
            loaded_instances[index] = Some(loaded);
        }
        for (instance, loaded) in target.instances.iter().zip(loaded_instances) {
            diff.compare_instance(instance, loaded, old, target, tables, assets);
        }
        diff
    }

    /// Compares every piece of `instance`. `loaded` is the same instance in `old`, unless the instance is new.
    fn compare_instance(
        &mut self,
        instance: &TargetInstance,
        loaded: Option<&LoadedInstance>,
        old: &Contents,
        target: &SaveTarget,
        tables: &[Node],
        assets: &mut Assets,
    ) {
        let TargetInstance { root, prefab, root_transform, slots } = instance;
        let root_name = &target.entities[*root].name;
        let mut names = prefab.piece_names(root_name);
        for kind in Kind::ALL {
            for (name, slot) in names[kind].iter_mut().zip(&slots[kind]) {
                if let Some(index) = *slot {
                    name.clone_from(target.name(kind, index));
                }
            }
        }
        let loaded_slot =
            |kind: Kind, piece: usize| loaded.map_or(PieceSlot::default(), |loaded| loaded.slots[kind][piece]);
        let is_removed = |piece: usize| slots.entities[piece].is_none();

        for (piece, slot) in slots.entities.iter().enumerate() {
            let loaded = loaded_slot(Kind::Entity, piece);
            let versions = PieceVersions {
                base: prefab.entity(piece, root_name, &names.entities).transformed(root_transform),
                old: loaded.index.map(|index| &old.entities[index]),
                new: slot.map(|index| &target.entities[index]),
                override_index: loaded.override_index,
                is_removed_implicitly: prefab.parents[piece].is_some_and(is_removed),
            };
            self.compare_piece(Kind::Entity, &versions, tables, assets);
        }
        for (piece, (slot, ends)) in slots.joints.iter().zip(&prefab.joint_ends).enumerate() {
            let loaded = loaded_slot(Kind::Joint, piece);
            let versions = PieceVersions {
                base: prefab.joint(piece, root_name, root_transform, &names),
                old: loaded.index.map(|index| &old.joints[index]),
                new: slot.map(|index| &target.joints[index]),
                override_index: loaded.override_index,
                is_removed_implicitly: prefab.joints[piece].end_kind() == Kind::Entity
                    && (is_removed(ends.a) || ends.b.is_some_and(is_removed)),
            };
            self.compare_piece(Kind::Joint, &versions, tables, assets);
        }
    }

    /// Keeps, changes or adds the override of one piece. `tables` are the file's `[[override]]` tables.
    fn compare_piece<S: Spec>(&mut self, kind: Kind, piece: &PieceVersions<S>, tables: &[Node], assets: &mut Assets) {
        let name = piece.base.name();
        let written_name = |index: usize| tables[index].get(kind.key()).and_then(Node::text).unwrap_or_default();
        let has_remove =
            |index: usize| tables[index].get("remove").is_some_and(|node| matches!(node.value, Value::Bool(true)));
        match (piece.override_index, piece.old, piece.new) {
            // The piece was already removed when the scene was loaded.
            (Some(index), None, None) if piece.is_removed_implicitly || has_remove(index) => {
                self.changes[index] = Some(rename_target(kind, written_name(index), name));
            }
            (_, _, None) if piece.is_removed_implicitly => {}
            (_, _, None) => {
                self.added.push(Data::Table(vec![target_key(kind, name), KeyValue::new("remove", Data::Bool(true))]));
            }
            (Some(index), Some(old), Some(new)) => {
                let base_keys = piece.base.keys(assets);
                let old_keys = old.keys(assets);
                let new_keys = new.keys(assets);
                if old_keys == new_keys {
                    self.changes[index] = Some(rename_target(kind, written_name(index), name));
                    return;
                }
                let existing = ExistingTable { node: &tables[index], keys: &old_keys };
                let mut new = override_keys(&base_keys, &new_keys, Some(existing), Level::Top(kind));
                if new.is_empty() {
                    return;
                }
                new.push(target_key(kind, name));
                let mut old = keys_as_written(&tables[index], &old_keys);
                old.retain(|key| key.name != kind.key() && key.name != "remove");
                old.push(target_key(kind, written_name(index)));
                self.changes[index] = Some(TableChange { old, new });
            }
            (_, _, Some(new)) if *new == piece.base => {}
            (_, _, Some(new)) => {
                let mut keys = override_keys(&piece.base.keys(assets), &new.keys(assets), None, Level::Top(kind));
                if !keys.is_empty() {
                    keys.insert(0, target_key(kind, name));
                    self.added.push(Data::Table(keys));
                }
            }
        }
    }

    pub fn apply(&self, root: &Node, edits: &mut Edits) {
        if let Some(list) = root.get(LIST_KEY) {
            for (table, change) in list.items().iter().zip(&self.changes) {
                if let Some(change) = change {
                    edits.update(table, &change.old, &change.new);
                }
            }
            edits.remove_items(list, |index| self.changes.get(index).is_some_and(Option::is_none));
        }
        edits.append(root, LIST_KEY, &self.added);
    }
}

/// The `entity` or `joint` key that says which piece an override is for.
fn target_key(kind: Kind, name: &str) -> KeyValue {
    KeyValue::new(kind.key(), Data::Text(name.into()))
}

/// A change that keeps an override as it is, except for the name of its piece.
fn rename_target(kind: Kind, old_name: &str, new_name: &str) -> TableChange {
    TableChange { old: vec![target_key(kind, old_name)], new: vec![target_key(kind, new_name)] }
}
