//! The keys of `[[joint]]`.

use hecs::Entity;
use topple_physics::{Joint, JointKind};

use super::Keys;
use super::keys::refusal;
use crate::assets::Assets;
use crate::document::{Fault, Key, Node};

const KINDS: [(&str, JointKind); 7] = [
    ("fixed", JointKind::Fixed),
    ("ball", JointKind::Ball),
    ("hinge", JointKind::Hinge),
    ("slider", JointKind::Slider),
    ("rod", JointKind::Rod),
    ("rope", JointKind::Rope),
    ("spring", JointKind::Spring),
];

const PIVOT_KEYS: [&str; 6] = ["anchor", "axis", "limits", "swing_limit", "motor_speed", "motor_force"];
const LENGTH_KEYS: [&str; 5] = ["anchor_a", "anchor_b", "length", "stiffness", "damping"];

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
        let has_length = LENGTH_KEYS.iter().any(|key| table.get(key).is_some());
        Self::blank(String::new(), if has_length { JointKind::Rope } else { JointKind::Hinge }).read(table, assets)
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
        joint.validate().map_err(|invalid| refusal(table, &invalid))
    }

    fn keys(&mut self, keys: &mut Keys) {
        keys.key("name", &mut self.name);
        let mut kind = self.joint.kind;
        if keys.choice("type", &mut kind, &KINDS) && kind != self.joint.kind {
            self.joint = Joint::new(kind, Entity::DANGLING, None);
        }
        keys.key("a", &mut self.a);
        keys.key("b", &mut self.b);

        let joint = &mut self.joint;
        if kind.has_length() {
            keys.key("anchor_a", &mut joint.anchor_a);
            keys.key("anchor_b", &mut joint.anchor_b);
            keys.key("length", &mut joint.length);
            keys.key("stiffness", &mut joint.stiffness);
            keys.key("damping", &mut joint.damping);
        } else {
            keys.key("anchor", &mut joint.anchor);
            keys.key("axis", &mut joint.axis);
            if kind == JointKind::Slider {
                keys.key("limits", &mut joint.limits);
                keys.key("motor_speed", &mut joint.motor_speed);
            } else {
                keys.degrees("limits", &mut joint.limits);
                keys.degrees("motor_speed", &mut joint.motor_speed);
            }
            keys.key("motor_force", &mut joint.motor_force);
            keys.degrees("swing_limit", &mut joint.swing_limit);
        }
        let (own, other) =
            if kind.has_length() { (&LENGTH_KEYS[..], &PIVOT_KEYS[..]) } else { (&PIVOT_KEYS[..], &LENGTH_KEYS[..]) };
        keys.exclude(other, || format!("this type, which has `{}`", own.join("`, `")));
        keys.key("break_force", &mut joint.break_force);
        keys.key("collide", &mut joint.collide);
    }
}
