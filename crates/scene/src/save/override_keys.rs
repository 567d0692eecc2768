//! Works out the keys of one override, from the keys of the piece in its prefab and in the world.

use crate::document::{Data, KeyValue, Node, Value};
use crate::kind::Kind;

/// Which table of an override is being compared.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Level<'a> {
    /// The `[[override]]` table itself.
    Top(Kind),
    /// The table of one component of an entity, such as `body`.
    Component(&'a str),
}

/// An override table that is already in the file.
#[derive(Clone, Copy)]
pub(super) struct ExistingTable<'a> {
    pub node: &'a Node,
    /// All the keys that the piece or component had when it was loaded, with the override applied.
    pub keys: &'a [KeyValue],
}

/// The keys that are written in `table`, with the values that they have in `loaded`. Any other key is `false`.
pub(super) fn keys_as_written(table: &Node, loaded: &[KeyValue]) -> Vec<KeyValue> {
    let value = |name: &str, node: &Node| match KeyValue::find(loaded, name) {
        Some(Data::Table(keys)) => Data::Table(keys_as_written(node, keys)),
        Some(data) => data.clone(),
        None => Data::Bool(false),
    };
    table.entries().iter().map(|entry| KeyValue::new(&entry.key, value(&entry.key, &entry.node))).collect()
}

/// The keys that an override needs to turn `base` into `new`.
///
/// A key of the `existing` table is kept if its value has not been edited, even if the value equals that of `base`.
pub(super) fn override_keys(
    base: &[KeyValue],
    new: &[KeyValue],
    existing: Option<ExistingTable>,
    level: Level,
) -> Vec<KeyValue> {
    let comparison = Comparison { base, new, existing, level };
    if comparison.replaces_collider() {
        let with_shape = |key: &KeyValue| KeyValue { is_default: key.is_default && key.name != "shape", ..key.clone() };
        return new.iter().map(with_shape).collect();
    }

    let mut keys = Vec::new();
    for key in new {
        let is_reset = comparison.is_reset_by_type(&key.name);
        if is_reset || comparison.must_write(&key.name) {
            // A joint's `is_default` flags refer to the defaults of its type, which is what a new type starts from.
            let is_default = key.is_default && is_reset && level == Level::Top(Kind::Joint);
            keys.push(KeyValue { is_default, ..KeyValue::new(&key.name, comparison.value_to_write(key)) });
        }
    }
    // `false` removes a key that the base has.
    for name in comparison.removed_keys() {
        if !comparison.is_reset_by_type(name) && !comparison.is_superseded(name) {
            keys.push(KeyValue::new(name, Data::Bool(false)));
        }
    }
    // A `false` that is already written stays, even if the base has nothing for it to remove.
    for entry in existing.map_or(&[][..], |table| table.node.entries()) {
        let is_absent = KeyValue::find(base, &entry.key).is_none() && KeyValue::find(new, &entry.key).is_none();
        if is_absent && matches!(entry.node.value, Value::Bool(false)) {
            keys.push(KeyValue::new(&entry.key, Data::Bool(false)));
        }
    }
    keys
}

/// The arguments of [`override_keys`].
struct Comparison<'a> {
    base: &'a [KeyValue],
    new: &'a [KeyValue],
    existing: Option<ExistingTable<'a>>,
    level: Level<'a>,
}

impl Comparison<'_> {
    /// The key's value in the text of the existing override.
    fn written(&self, name: &str) -> Option<&Node> {
        self.existing?.node.get(name)
    }

    /// The key's value when the scene was loaded.
    fn loaded(&self, name: &str) -> Option<&Data> {
        KeyValue::find(self.existing?.keys, name)
    }

    fn differs_from_base(&self, name: &str) -> bool {
        KeyValue::find(self.base, name) != KeyValue::find(self.new, name)
    }

    fn must_write(&self, name: &str) -> bool {
        let is_written_and_unedited =
            self.written(name).is_some() && self.loaded(name) == KeyValue::find(self.new, name);
        self.differs_from_base(name) || is_written_and_unedited
    }

    /// The keys that `base` has and `new` does not.
    fn removed_keys(&self) -> impl Iterator<Item = &str> {
        self.base.iter().map(|key| &*key.name).filter(|name| KeyValue::find(self.new, name).is_none())
    }

    /// Whether the override needs a collider `shape`. That key replaces the whole collider, so all keys are written.
    fn replaces_collider(&self) -> bool {
        self.level == Level::Component("collider")
            && (self.written("shape").is_some()
                || self.differs_from_base("shape")
                || self.removed_keys().next().is_some())
    }

    /// Whether a change of `type` resets the key to its default. It does for a field and a joint, but not for a body.
    fn is_reset_by_type(&self, name: &str) -> bool {
        self.level != Level::Component("body") && self.differs_from_base("type") && !["name", "a", "b"].contains(&name)
    }

    /// Whether another key takes the place of this one. A file may not have both, even if one is `false`.
    fn is_superseded(&self, name: &str) -> bool {
        let has_frame = || KeyValue::find(self.new, "frame_a").or(KeyValue::find(self.new, "frame_b")).is_some();
        match self.level {
            Level::Component("body") => ["mass", "total_mass", "density"].contains(&name),
            Level::Top(Kind::Joint) => ["anchor", "axis"].contains(&name) && has_frame(),
            _ => false,
        }
    }

    fn value_to_write(&self, key: &KeyValue) -> Data {
        let Data::Table(new_keys) = &key.data else { return key.data.clone() };
        let written = self.written(&key.name);
        let loaded = self.loaded(&key.name);
        if let Some(node) = written
            && loaded == Some(&key.data)
        {
            return Data::Table(keys_as_written(node, new_keys));
        }
        let Some(Data::Table(base_keys)) = KeyValue::find(self.base, &key.name) else { return key.data.clone() };
        if self.level == Level::Top(Kind::Entity) && key.name != "mesh" {
            // The table of a component is merged with the base's, so only the differences are written.
            let existing = written.zip(loaded).map(|(node, data)| ExistingTable { node, keys: data.keys() });
            return Data::Table(override_keys(base_keys, new_keys, existing, Level::Component(&key.name)));
        }
        // Any other table is written whole, with its default values.
        Data::Table(new_keys.iter().map(|key| KeyValue::new(&key.name, key.data.clone())).collect())
    }
}
