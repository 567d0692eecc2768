//! The lists of a file, and how messages point at their tables.

use std::collections::HashMap;

use crate::assets::Assets;
use crate::document::{self, Fault, Node, Value};
use crate::error::{no_such, quoted};
use crate::limits;
use crate::schema::Keys;

pub(super) struct Lists<'a> {
    pub entities: &'a [Node],
    pub joints: &'a [Node],
    pub overrides: &'a [Node],
    pub actions: &'a [Node],
}

pub(super) type Index<'a> = HashMap<&'a str, usize>;

pub(super) fn lists<'a>(root: &'a Node, assets: &mut Assets) -> Result<Lists<'a>, Fault> {
    // A later version may have keys that this one does not know, so it is asked first.
    if let Some(version) = root.get("version").filter(|version| !matches!(version.value, Value::Number(1.0))) {
        let message = format!("`version` is {}, and this release of Topple reads version 1", version.describe());
        return Err(Fault::new(version.start, message));
    }
    if let Some(gravity) = root.get("gravity") {
        return Err(Fault::new(gravity.start, "unknown key `gravity`; set it in physics.toml, or in an `action`"));
    }
    Keys::read(root, assets, |keys| {
        ["version", "entity", "joint", "override", "action"].into_iter().for_each(|key| _ = keys.node(key))
    })?;
    let list = |name| match root.get(name) {
        None | Some(Node { value: Value::Null, .. }) => Ok(&[][..]),
        Some(Node { value: Value::List(items, _), .. }) => match items.get(limits::ENTITIES) {
            None => Ok(&items[..]),
            Some(extra) => {
                Err(Fault::new(extra.start, format!("`{name}` has more than the limit of {}", limits::ENTITIES)))
            }
        },
        Some(other) => {
            let message = format!("`{name}` must be a list of tables, such as [[{name}]], not {}", other.describe());
            Err(Fault::new(other.start, message))
        }
    };
    Ok(Lists {
        entities: list("entity")?,
        joints: list("joint")?,
        overrides: list("override")?,
        actions: list("action")?,
    })
}

/// Reads each table of a list, with its number from 1.
pub(super) fn each<T>(
    tables: &[Node],
    what: &str,
    mut read: impl FnMut(usize, &Node) -> Result<T, Fault>,
) -> Result<Vec<T>, Fault> {
    let read = |(number, table)| read(number, table).map_err(|fault| fault.within(label(what, number, table)));
    (1..).zip(tables).map(read).collect()
}

pub(super) fn label(what: &str, number: usize, table: &Node) -> String {
    let text = |key| table.get(key).and_then(Node::text).map(quoted);
    match (text("name"), text("entity").or(text("joint"))) {
        (Some(name), _) => format!("{what} {name}"),
        (None, Some(target)) => format!("{what} #{number}, on {target}"),
        (None, None) => format!("{what} #{number}"),
    }
}

pub(super) fn index<'a>(
    names: impl Iterator<Item = &'a str>,
    tables: &[&Node],
    what: &str,
    text: &str,
) -> Result<Index<'a>, Fault> {
    let at = |i: usize| tables[i].get("name").unwrap_or(tables[i]).start;
    let mut index = HashMap::with_capacity(tables.len());
    for (i, name) in names.enumerate() {
        if let Some(first) = index.insert(name, i) {
            let line = document::line_at(text, at(first));
            return Err(Fault::new(at(i), format!("the {what} name {} is already used on line {line}", quoted(name))));
        }
    }
    Ok(index)
}

pub(super) fn unknown<'a>(name: &str, node: &Node, what: &str, known: impl Iterator<Item = &'a str>) -> Fault {
    let mut known: Vec<&str> = known.collect();
    known.sort_unstable();
    Fault::new(node.start, no_such(what, name, known))
}
