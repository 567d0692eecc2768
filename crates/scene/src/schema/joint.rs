//! The keys of `[[joint]]`.

use hecs::Entity;
use topple_physics::{Freedom, Joint, JointKind};

use super::Keys;
use super::keys::refusal;
use super::plain::{Plain, Read, choose, wanted};
use crate::assets::Assets;
use crate::document::{Data, Fault, Key, Node, Value};

/// A joint with names for its ends.
#[derive(Clone, PartialEq)]
pub(crate) struct JointSpec {
    pub name: String,
    pub a: String,
    pub b: Option<String>,
    /// Its own ends mean nothing.
    joint: Joint,
}

impl JointSpec {
    pub fn new(name: String, a: String, b: Option<String>, mut joint: Joint) -> Self {
        (joint.a, joint.b) = (Entity::DANGLING, None);
        Self { name, a, b, joint }
    }

    fn blank(name: String, kind: JointKind) -> Self {
        Self { name, a: String::new(), b: None, joint: Joint::new(kind, Entity::DANGLING, None) }
    }

    /// A new joint, called `name` unless the table has one.
    pub fn from_table(name: String, table: &Node, assets: &mut Assets) -> Result<Self, Fault> {
        let mut spec = Self::blank(name, JointKind::Fixed);
        Keys::read(table, assets, |keys| {
            keys.require(&["type", "a"], "it");
            spec.keys(keys);
        })?;
        Ok(spec)
    }

    /// Lays a table's keys over it.
    pub fn read(&mut self, table: &Node, assets: &mut Assets) -> Result<(), Fault> {
        Keys::read(table, assets, |keys| self.keys(keys))
    }

    /// Finds the faults that a table has whatever joint it is laid over.
    pub fn try_keys(table: &Node, assets: &mut Assets) -> Result<(), Fault> {
        let tries = JointKind::ALL.iter().map(|&kind| Self::blank(String::new(), kind).read(table, assets).err());
        let Some(mut faults) = tries.collect::<Option<Vec<Fault>>>() else { return Ok(()) };
        // The kind that has the key says what is wrong with its value.
        let telling = faults.iter().position(|fault| !fault.message.contains("does not apply"));
        Err(faults.swap_remove(telling.unwrap_or(0)))
    }

    pub fn write(&self, assets: &mut Assets) -> Vec<Key> {
        let default = Self::blank(String::new(), self.joint.kind);
        let mut keys = Keys::write(assets, self, &default, |keys, spec| spec.keys(keys));
        keys.iter_mut().filter(|key| key.name == "type").for_each(|key| key.is_default = false);
        keys
    }

    pub fn between(&self, a: Entity, b: Option<Entity>) -> Joint {
        let mut joint = self.joint;
        (joint.a, joint.b) = (a, b);
        joint
    }

    /// Refuses what the simulation would not take. `table` is where it was read from.
    pub fn validate(&self, table: &Node) -> Result<(), Fault> {
        let same_ends = self.b.as_ref() == Some(&self.a);
        let joint = self.between(Entity::DANGLING, same_ends.then_some(Entity::DANGLING));
        joint.validate().map_err(|invalid| {
            let within = invalid.field.split_once('.').and_then(|(key, _)| table.get(key));
            refusal(within.unwrap_or(table), &invalid)
        })
    }

    fn keys(&mut self, keys: &mut Keys) {
        keys.key("name", &mut self.name);
        keys.rows(&mut self.joint, |keys, row| {
            match row.key {
                "a" => keys.key("a", &mut self.a),
                "b" => keys.key("b", &mut self.b),
                _ => return false,
            };
            true
        });
    }
}

impl Plain for Freedom {
    fn read(node: &Node, unit: f64) -> Read<'_, Self> {
        match node.value {
            Value::List(..) => Plain::read(node, unit).map(Self::Limited),
            _ => choose(node, &[("locked", Self::Locked), ("free", Self::Free)])
                .or_else(|_| wanted(node, "\"locked\", \"free\" or a low and a high value")),
        }
    }

    fn write(&self, unit: f64) -> Option<Data> {
        match self {
            Self::Limited(limits) => limits.write(unit),
            Self::Free => Some(Data::Text("free".into())),
            _ => Some(Data::Text("locked".into())),
        }
    }
}
