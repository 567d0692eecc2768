//! Reads the `[[override]]` tables.

use std::collections::HashMap;

use super::tables::read_each;
use crate::assets::Assets;
use crate::document::{Node, TextError, Value};
use crate::error::quoted;
use crate::kind::Kind;
use crate::schema::{EntitySpec, JointSpec, KeyVisitor};

/// The keys that belong to the override itself. All its other keys are applied to the piece.
const HEADER_KEYS: [&str; 3] = ["entity", "joint", "remove"];

/// A change to one piece of an instance.
pub(super) struct Override {
    pub kind: Kind,
    /// The default name of the piece: `INSTANCE/PIECE`.
    pub target: String,
    /// The table to apply to the piece. `None` if the override removes the piece.
    pub keys: Option<Node>,
    /// Whether the piece exists.
    pub is_used: bool,
}

impl Override {
    fn read(table: &Node, assets: &mut Assets) -> Result<Self, TextError> {
        let header = filter_keys(table, |key| HEADER_KEYS.contains(&key));
        let piece_keys = filter_keys(table, |key| !HEADER_KEYS.contains(&key));
        let mut entity = None;
        let mut joint = None;
        let mut remove = false;
        KeyVisitor::read(&header, assets, |keys| {
            entity = keys.get("entity");
            joint = keys.get("joint");
            keys.key("remove", &mut remove);
        })?;
        let (kind, target) = match (entity, joint) {
            (Some(target), None) => (Kind::Entity, target),
            (None, Some(target)) => (Kind::Joint, target),
            _ => {
                let message = "it needs either `entity` or `joint`, to name a piece of an instance";
                return Err(TextError::new(table.start, message));
            }
        };
        if remove && let Some(entry) = piece_keys.entries().first() {
            let message = format!("{} does not apply with `remove`", quoted(&entry.key));
            return Err(TextError::new(entry.key_start, message));
        }
        if let Some(ragdoll) = piece_keys.get("ragdoll") {
            return Err(TextError::new(ragdoll.start, "`ragdoll` cannot be overridden; override its bodies instead"));
        }
        // The keys are checked here so that a typo is reported even if the piece is missing.
        match kind {
            Kind::Entity => EntitySpec::check_keys(&piece_keys, assets)?,
            Kind::Joint => JointSpec::check_keys(&piece_keys, assets)?,
        }
        Ok(Self { kind, target, keys: (!remove).then_some(piece_keys), is_used: false })
    }
}

/// A copy of a table with only the keys that `keep` accepts.
fn filter_keys(table: &Node, keep: impl Fn(&str) -> bool) -> Node {
    let mut filtered = table.clone();
    if let Value::Table(entries, _) = &mut filtered.value {
        entries.retain(|entry| keep(&entry.key));
    }
    filtered
}

/// The overrides of a scene file.
pub(super) struct Overrides {
    /// In the file's order.
    pub list: Vec<Override>,
    by_target: HashMap<(Kind, String), usize>,
}

impl Overrides {
    /// Reads the tables, and refuses a second override for the same piece.
    pub fn read(tables: &[Node], assets: &mut Assets) -> Result<Self, TextError> {
        let list = read_each(tables, "override", |_, table| Override::read(table, assets))?;
        let mut by_target = HashMap::new();
        for (index, (Override { kind, target, .. }, table)) in list.iter().zip(tables).enumerate() {
            if by_target.insert((*kind, target.clone()), index).is_some() {
                return Err(TextError::new(table.start, format!("{} has an override already", quoted(target))));
            }
        }
        Ok(Self { list, by_target })
    }

    /// Marks the override for the piece called `target` as used, and returns its index.
    pub fn mark_used(&mut self, kind: Kind, target: String) -> Option<usize> {
        let index = *self.by_target.get(&(kind, target))?;
        self.list[index].is_used = true;
        Some(index)
    }
}
