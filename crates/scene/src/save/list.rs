//! How a file's entities or joints differ from a world's.

use std::collections::HashMap;

use hecs::Entity;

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
    pub kind: Kind,
    /// For each table of the file, its name there and its name now. `None` if it is gone.
    pub names: Vec<(&'a str, Option<&'a str>)>,
    /// The tables that differ, by their place in the file, with their old keys and their new.
    changed: HashMap<usize, [Vec<Key>; 2]>,
    added: Vec<Data>,
}

impl<'a> Comparison<'a> {
    /// `spawned` has the entities that were made from `old`, if any were.
    pub fn new<S: Spec>(
        kind: Kind,
        old: &'a [S],
        spawned: &[Entity],
        new: &'a [(Entity, S)],
        assets: &mut Assets,
    ) -> Self {
        let mut by_entity: HashMap<Entity, &(Entity, S)> = new.iter().map(|pair| (pair.0, pair)).collect();
        let mut matches: Vec<_> = (0..old.len()).map(|index| by_entity.remove(spawned.get(index)?)).collect();
        let mut rest: HashMap<&str, &(Entity, S)> = by_entity.into_values().map(|pair| (pair.1.name(), pair)).collect();
        for (found, spec) in matches.iter_mut().zip(old) {
            *found = found.or_else(|| rest.remove(spec.name()));
        }

        let pairs = || old.iter().zip(&matches).map(|(old, new)| (old, new.map(|pair| &pair.1)));
        let changed = pairs().enumerate().filter_map(|(index, (old, new))| {
            new.filter(|&new| new != old).map(|new| (index, [old.keys(assets), new.keys(assets)]))
        });
        Self {
            kind,
            names: pairs().map(|(old, new)| (old.name(), new.map(S::name))).collect(),
            changed: changed.collect(),
            added: new
                .iter()
                .filter(|pair| rest.contains_key(pair.1.name()))
                .map(|pair| Data::Table(pair.1.keys(assets)))
                .collect(),
        }
    }

    pub fn apply(&self, root: &Node, edits: &mut Edits) {
        if let Some(list) = root.get(self.kind.word()) {
            let mut shifted = false;
            for (index, (table, (_, name))) in list.items().iter().zip(&self.names).enumerate() {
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
            edits.remove_items(list, |index| self.names.get(index).is_some_and(|(_, name)| name.is_none()));
        }
        edits.append(root, self.kind.word(), &self.added);
    }
}
