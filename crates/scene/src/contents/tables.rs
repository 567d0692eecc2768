//! The top-level lists of a scene file, and how error messages refer to their tables.

use std::collections::HashMap;

use crate::assets::Assets;
use crate::document::{self, Node, TextError, Value};
use crate::error::{quoted, unknown_name_message};
use crate::limits;
use crate::schema::KeyVisitor;

/// The tables of `[[entity]]`, `[[joint]]`, `[[override]]` and `[[action]]`.
pub(super) struct Lists<'a> {
    pub entities: &'a [Node],
    pub joints: &'a [Node],
    pub overrides: &'a [Node],
    pub actions: &'a [Node],
}

/// The index of each entity, or of each joint, by its name.
pub(super) type NameIndex<'a> = HashMap<&'a str, usize>;

pub(super) fn read_lists<'a>(root: &'a Node, assets: &mut Assets) -> Result<Lists<'a>, TextError> {
    // The version is checked first, because a later version may have keys that this one would report as unknown.
    if let Some(version) = root.get("version").filter(|version| !matches!(version.value, Value::Number(1.0))) {
        let message = format!("`version` is {}, and this release of Topple reads version 1", version.describe());
        return Err(TextError::new(version.start, message));
    }
    if let Some(gravity) = root.get("gravity") {
        return Err(TextError::new(gravity.start, "unknown key `gravity`; set it in physics.toml, or in an `action`"));
    }
    KeyVisitor::read(root, assets, |keys| {
        // Looking a key up marks it as known. Any other key is an error.
        for key in ["version", "entity", "joint", "override", "action"] {
            keys.node(key);
        }
    })?;
    let list = |name| match root.get(name) {
        None | Some(Node { value: Value::Null, .. }) => Ok(&[][..]),
        Some(Node { value: Value::List(items, _), .. }) => match items.get(limits::ENTITIES) {
            None => Ok(&items[..]),
            Some(extra) => {
                Err(TextError::new(extra.start, format!("`{name}` has more than the limit of {}", limits::ENTITIES)))
            }
        },
        Some(other) => {
            let message = format!("`{name}` must be a list of tables, such as [[{name}]], not {}", other.describe());
            Err(TextError::new(other.start, message))
        }
    };
    Ok(Lists {
        entities: list("entity")?,
        joints: list("joint")?,
        overrides: list("override")?,
        actions: list("action")?,
    })
}

/// Calls `read` with each table and its number, counted from 1. An error gets the label of its table.
pub(super) fn read_each<T>(
    tables: &[Node],
    what: &str,
    mut read: impl FnMut(usize, &Node) -> Result<T, TextError>,
) -> Result<Vec<T>, TextError> {
    let read = |(number, table)| read(number, table).map_err(|fault| fault.context(table_label(what, number, table)));
    (1..).zip(tables).map(read).collect()
}

/// How a message refers to a table: by its name, or else by its number. `what` is the key of its list.
pub(super) fn table_label(what: &str, number: usize, table: &Node) -> String {
    let text = |key| table.get(key).and_then(Node::text).map(quoted);
    match (text("name"), text("entity").or(text("joint"))) {
        (Some(name), _) => format!("{what} {name}"),
        (None, Some(target)) => format!("{what} #{number}, on {target}"),
        (None, None) => format!("{what} #{number}"),
    }
}

/// Indexes the names, and refuses a duplicate. `tables` has the table that each name was read from.
pub(super) fn index_names<'a>(
    names: impl Iterator<Item = &'a str>,
    tables: &[&Node],
    what: &str,
    text: &str,
) -> Result<NameIndex<'a>, TextError> {
    let name_offset = |i: usize| tables[i].get("name").unwrap_or(tables[i]).start;
    let mut index = HashMap::with_capacity(tables.len());
    for (i, name) in names.enumerate() {
        if let Some(first) = index.insert(name, i) {
            let line = document::line_at(text, name_offset(first));
            let message = format!("the {what} name {} is already used on line {line}", quoted(name));
            return Err(TextError::new(name_offset(i), message));
        }
    }
    Ok(index)
}

/// The error for a reference at `node` to a name that does not exist. It suggests the nearest of `known`.
pub(super) fn unknown_name_error<'a>(
    name: &str,
    node: &Node,
    what: &str,
    known: impl Iterator<Item = &'a str>,
) -> TextError {
    let mut known: Vec<&str> = known.collect();
    known.sort_unstable();
    TextError::new(node.start, unknown_name_message(what, name, known))
}
