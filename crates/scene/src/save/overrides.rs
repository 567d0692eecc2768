//! How a file's overrides differ from those that a world's instances need.

use super::list::Spec;
use super::wanted::{Matches, Placed, Wanted};
use crate::action::Kind;
use crate::assets::Assets;
use crate::contents::{Contents, Slot};
use crate::document::{Data, Edits, Key, Node, Value};
use crate::instance::piece_name;
use crate::prefab::InWorldSpace;

const LIST: &str = "override";

pub(super) struct Overrides {
    /// For each table of the file, its old keys and its new. `None` if it goes.
    tables: Vec<Option<[Vec<Key>; 2]>>,
    added: Vec<Data>,
}

/// One piece: as its file has it, as it was loaded, and as it is wanted.
struct Versions<'a, S> {
    base: S,
    was: Option<&'a S>,
    now: Option<&'a S>,
    /// Its override, by its place in the file.
    table: Option<usize>,
    /// It would be gone even with no override, since its parent or an end of it is.
    is_carried_off: bool,
}

impl Overrides {
    pub fn new(root: &Node, old: &Contents, wanted: &Wanted, matches: &Matches, assets: &mut Assets) -> Self {
        let tables = root.get(LIST).map_or(&[][..], Node::items);
        // One that matches nothing stays for as long as its instance does.
        let unmatched = |table: &Node| {
            let target = |kind: Kind| Some((kind, table.get(kind.word())?.text()?));
            let (kind, name) = target(Kind::Entity).or(target(Kind::Joint))?;
            Some(retargeted(kind, name, &wanted.unmatched(old, matches, kind, name)?))
        };
        let mut overrides = Self { tables: tables.iter().map(unmatched).collect(), added: Vec::new() };

        let mut before = vec![None; wanted.instances.len()];
        for (placement, instance) in old.placements.iter().zip(wanted.successors(old, matches)) {
            instance.into_iter().for_each(|instance| before[instance] = Some(placement));
        }
        for (Placed { root, pieces, at, slots }, before) in wanted.instances.iter().zip(before) {
            let root = &wanted.entities[*root].name;
            let slot = |kind: usize, piece: usize| before.map_or(Slot::default(), |before| before.slots[kind][piece]);
            let name = |(slot, key): (&Option<usize>, &str)| {
                slot.map_or_else(|| piece_name(root, key), |at| wanted.entities[at].name.clone())
            };
            let names: Vec<String> = slots[0].iter().zip(pieces.own_names(0)).map(name).collect();
            let is_gone = |piece: usize| slots[0][piece].is_none();
            for (piece, now) in slots[0].iter().enumerate() {
                let versions = Versions {
                    base: pieces.entity(piece, root, &names).placed(at),
                    was: slot(0, piece).index.map(|index| &old.entities[index]),
                    now: now.map(|index| &wanted.entities[index]),
                    table: slot(0, piece).table,
                    is_carried_off: pieces.parents[piece].is_some_and(is_gone),
                };
                overrides.compare(Kind::Entity, &versions, tables, assets);
            }
            for (piece, (now, &(a, b))) in slots[1].iter().zip(&pieces.ends).enumerate() {
                let versions = Versions {
                    base: pieces.joint(piece, root, &names).placed(at),
                    was: slot(1, piece).index.map(|index| &old.joints[index]),
                    now: now.map(|index| &wanted.joints[index]),
                    table: slot(1, piece).table,
                    is_carried_off: is_gone(a) || b.is_some_and(is_gone),
                };
                overrides.compare(Kind::Joint, &versions, tables, assets);
            }
        }
        overrides
    }

    fn compare<S: Spec>(&mut self, kind: Kind, piece: &Versions<S>, tables: &[Node], assets: &mut Assets) {
        let target = Key::new(kind.word(), Data::Text(piece.base.name().into()));
        let table = piece.table.map(|index| (index, &tables[index]));
        let written = |table: &'_ Node| table.get(kind.word()).and_then(Node::text).unwrap_or_default().to_owned();
        let removes = |table: &Node| table.get("remove").is_some_and(|node| matches!(node.value, Value::Bool(true)));
        match (table, piece.was, piece.now) {
            (Some((index, table)), None, None) if piece.is_carried_off || removes(table) => {
                self.tables[index] = Some(retargeted(kind, &written(table), piece.base.name()));
            }
            (.., None) if piece.is_carried_off => {}
            (.., None) => self.added.push(Data::Table(vec![target, Key::new("remove", Data::Bool(true))])),
            (Some((index, table)), Some(was), Some(now)) => {
                let [base, was, now] = [&piece.base, was, now].map(|spec| spec.keys(assets));
                if was == now {
                    self.tables[index] = Some(retargeted(kind, &written(table), piece.base.name()));
                    return;
                }
                let (mut old, mut new) =
                    (as_written(table, &was), changes(&base, &now, Some((table, &was)), Level::Top(kind)));
                if !new.is_empty() {
                    old.retain(|key| key.name != kind.word() && key.name != "remove");
                    old.push(Key::new(kind.word(), Data::Text(written(table))));
                    new.push(target);
                    self.tables[index] = Some([old, new]);
                }
            }
            (.., Some(now)) if *now == piece.base => {}
            (.., Some(now)) => {
                let keys = changes(&piece.base.keys(assets), &now.keys(assets), None, Level::Top(kind));
                if !keys.is_empty() {
                    self.added.push(Data::Table([target].into_iter().chain(keys).collect()));
                }
            }
        }
    }

    pub fn apply(&self, root: &Node, edits: &mut Edits) {
        if let Some(list) = root.get(LIST) {
            for (table, [old, new]) in
                list.items().iter().zip(&self.tables).filter_map(|(table, keys)| Some((table, keys.as_ref()?)))
            {
                edits.update(table, old, new);
            }
            edits.remove_items(list, |index| self.tables.get(index).is_some_and(Option::is_none));
        }
        edits.append(root, LIST, &self.added);
    }
}

/// The edit of a table that changes only the name of its piece.
fn retargeted(kind: Kind, old: &str, new: &str) -> [Vec<Key>; 2] {
    [old, new].map(|name| vec![Key::new(kind.word(), Data::Text(name.into()))])
}

/// The keys that a table has, with the values that they were read as.
fn as_written(table: &Node, read: &[Key]) -> Vec<Key> {
    let value = |name: &str, node: &Node| match Key::find(read, name) {
        Some(Data::Table(keys)) => Data::Table(as_written(node, keys)),
        Some(data) => data.clone(),
        None => Data::Bool(false),
    };
    table.entries().iter().map(|entry| Key::new(&entry.key, value(&entry.key, &entry.node))).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Level<'a> {
    Top(Kind),
    /// One of an entity's tables, by its key.
    Component(&'a str),
}

/// The keys that turn `base` into `now`. Of a table that is there, and was read as these keys, all that has not been
/// edited stays too, even where it says what the base does.
fn changes(base: &[Key], now: &[Key], written: Option<(&Node, &[Key])>, level: Level) -> Vec<Key> {
    let node = |name: &str| written.and_then(|(table, _)| table.get(name));
    let was = |name: &str| written.and_then(|(_, was)| Key::find(was, name));
    let differs = |name: &str| Key::find(base, name) != Key::find(now, name);
    let is_due = |name: &str| match node(name) {
        Some(_) => differs(name) || was(name) == Key::find(now, name),
        None => differs(name),
    };
    let gone = || base.iter().map(|key| &*key.name).filter(|name| Key::find(now, name).is_none());

    // A collider that is given a `shape` starts anew, as does a field or a joint that is given another `type`.
    if level == Level::Component("collider") && (node("shape").is_some() || differs("shape") || gone().next().is_some())
    {
        return now
            .iter()
            .map(|key| Key { is_default: key.is_default && key.name != "shape", ..key.clone() })
            .collect();
    }
    let is_new_type = level != Level::Component("body") && differs("type");
    let is_reset = |name: &str| is_new_type && !["name", "a", "b"].contains(&name);

    let change = |key: &Key| {
        let data = match (Key::find(base, &key.name), &key.data) {
            (_, Data::Table(keys))
                if was(&key.name) == Some(&key.data)
                    && let Some(node) = node(&key.name) =>
            {
                Data::Table(as_written(node, keys))
            }
            (Some(Data::Table(old)), Data::Table(new)) if level == Level::Top(Kind::Entity) && key.name != "mesh" => {
                let written = node(&key.name).zip(was(&key.name).map(Data::keys));
                Data::Table(changes(old, new, written, Level::Component(&key.name)))
            }
            (Some(Data::Table(_)), Data::Table(new)) => {
                Data::Table(new.iter().map(|key| Key::new(&key.name, key.data.clone())).collect())
            }
            (_, data) => data.clone(),
        };
        // A joint's keys are marked against the defaults of its own type, which is what a new type starts from.
        let is_default = key.is_default && is_reset(&key.name) && level == Level::Top(Kind::Joint);
        Key { is_default, ..Key::new(&key.name, data) }
    };
    let kept_off = written.into_iter().flat_map(|(table, _)| table.entries()).filter(|entry| {
        matches!(entry.node.value, Value::Bool(false))
            && [base, now].iter().all(|keys| Key::find(keys, &entry.key).is_none())
    });
    // A key that takes the place of another leaves no room for that one, even as `false`.
    let has = |names: [&str; 2]| names.iter().any(|name| Key::find(now, name).is_some());
    let is_replaced = |name: &str| match level {
        Level::Component("body") => ["mass", "total_mass", "density"].contains(&name),
        Level::Top(Kind::Joint) => ["anchor", "axis"].contains(&name) && has(["frame_a", "frame_b"]),
        _ => false,
    };
    let off = gone().filter(|name| !is_reset(name) && !is_replaced(name));
    let off = off.chain(kept_off.map(|entry| &*entry.key)).map(|name| Key::new(name, Data::Bool(false)));
    now.iter().filter(|key| is_reset(&key.name) || is_due(&key.name)).map(change).chain(off).collect()
}
