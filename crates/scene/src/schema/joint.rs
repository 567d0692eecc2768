//! The keys of `[[joint]]`.

use hecs::{Entity, World};
use topple_physics::{Freedom, Joint, JointKind};

use super::KeyVisitor;
use super::keys::{invalid_value_error, most_specific_error};
use super::value::{ReadResult, SceneValue, choose, expected};
use crate::assets::Assets;
use crate::document::{Data, KeyValue, Node, TextError, Value};
use crate::kind::Kind;

/// A joint as a scene file describes it, with names in place of entities.
#[derive(Clone, PartialEq)]
pub(crate) struct JointSpec {
    pub name: String,
    pub a: String,
    /// `None` is the world.
    pub b: Option<String>,
    /// The joint's settings. Its `a` and `b` are placeholders, and a coupling's ratio is in the file's units.
    joint: Joint,
}

impl JointSpec {
    pub fn new(name: String, a: String, b: Option<String>, mut joint: Joint) -> Self {
        joint.a = Entity::DANGLING;
        joint.b = None;
        Self { name, a, b, joint }
    }

    /// The description of a joint that is in `world`.
    pub fn capture(world: &World, name: String, a: String, b: Option<String>, mut joint: Joint) -> Self {
        let unit = ratio_unit(world, &joint);
        if unit != 1.0 {
            // The shortest number that loads as the same ratio is the one that the file had.
            let exact = f64::from(joint.ratio) / unit;
            let mut rounded = (0..9).filter_map(|decimals| format!("{exact:.decimals$e}").parse::<f32>().ok());
            joint.ratio =
                rounded.find(|&ratio| (f64::from(ratio) * unit) as f32 == joint.ratio).unwrap_or(exact as f32);
        }
        Self::new(name, a, b, joint)
    }

    /// Whether `a` and `b` name entities, or other joints as those of a coupling do.
    pub fn end_kind(&self) -> Kind {
        if self.joint.kind == JointKind::Coupling { Kind::Joint } else { Kind::Entity }
    }

    fn blank(name: String, kind: JointKind) -> Self {
        Self { name, a: String::new(), b: None, joint: Joint::new(kind, Entity::DANGLING, None) }
    }

    /// Reads a new joint. It is called `name` unless the table has a `name` key.
    pub fn from_table(name: String, table: &Node, assets: &mut Assets) -> Result<Self, TextError> {
        let mut spec = Self::blank(name, JointKind::Fixed);
        KeyVisitor::read(table, assets, |keys| {
            keys.require(&["type", "a"], "it");
            spec.visit(keys);
        })?;
        Ok(spec)
    }

    /// Applies the keys of a table to the joint. Settings that the table does not mention are unchanged.
    pub fn read(&mut self, table: &Node, assets: &mut Assets) -> Result<(), TextError> {
        KeyVisitor::read(table, assets, |keys| self.visit(keys))
    }

    /// Checks a table that will be applied to a joint of unknown type. It is an error if it fits no type.
    pub fn check_keys(table: &Node, assets: &mut Assets) -> Result<(), TextError> {
        let mut errors = Vec::new();
        for &kind in JointKind::ALL.iter() {
            match Self::blank(String::new(), kind).read(table, assets) {
                Ok(()) => return Ok(()),
                Err(error) => errors.push(error),
            }
        }
        Err(most_specific_error(errors))
    }

    /// The joint's keys, with those at the default for its type marked.
    pub fn write(&self, assets: &mut Assets) -> Vec<KeyValue> {
        let default = Self::blank(String::new(), self.joint.kind);
        let mut keys = KeyVisitor::write(assets, self, &default, |keys, spec| spec.visit(keys));
        // `type` is required, so it is always written.
        for key in keys.iter_mut().filter(|key| key.name == "type") {
            key.is_default = false;
        }
        keys
    }

    /// The component for this joint between the entities `a` and `b`. A coupling's joints must be in `world` already.
    pub fn to_joint(&self, world: &World, a: Entity, b: Option<Entity>) -> Joint {
        let mut joint = self.joint;
        joint.a = a;
        joint.b = b;
        joint.ratio = (f64::from(joint.ratio) * ratio_unit(world, &joint)) as f32;
        joint
    }

    /// The joint's settings, with placeholders for its entities.
    pub fn settings(&self) -> Joint {
        self.joint
    }

    /// Refuses a joint that the simulation would refuse. Errors point into `table`, which the joint was read from.
    pub fn validate(&self, table: &Node) -> Result<(), TextError> {
        let same_ends = self.b.as_ref() == Some(&self.a);
        // Any two entities will do, so long as they are the same only if the names are.
        let other = Entity::from_bits(1 << 32).filter(|_| !same_ends).unwrap_or(Entity::DANGLING);
        let mut joint = self.joint;
        joint.b = self.b.as_ref().map(|_| other);
        joint.validate().map_err(|invalid| {
            let subtable = invalid.field.split_once('.').and_then(|(key, _)| table.get(key));
            invalid_value_error(subtable.unwrap_or(table), &invalid)
        })
    }

    fn visit(&mut self, keys: &mut KeyVisitor) {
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

/// What a file's `ratio` is multiplied by to give the component's. A file has a hinge's angle in degrees.
fn ratio_unit(world: &World, joint: &Joint) -> f64 {
    let turns = |end: Entity| world.get::<&Joint>(end).is_ok_and(|end| end.turns());
    let unit = |end: Entity| if turns(end) { 1_f64.to_radians() } else { 1.0 };
    joint.b.filter(|_| joint.kind == JointKind::Coupling).map_or(1.0, |b| unit(joint.a) / unit(b))
}

impl SceneValue for Freedom {
    fn read(node: &Node, unit: f64) -> ReadResult<'_, Self> {
        match node.value {
            Value::List(..) => SceneValue::read(node, unit).map(Self::Limited),
            _ => choose(node, &[("locked", Self::Locked), ("free", Self::Free)])
                .or_else(|_| expected(node, "\"locked\", \"free\" or a low and a high value")),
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
