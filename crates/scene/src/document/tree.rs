//! The tree that both parsers build, and its bounds.

use std::ops::Range;

use super::fault::Fault;
use crate::error::quoted;
use crate::limits;

/// No scene nests deeper, and the parsers recurse.
pub(super) const DEPTH: usize = 16;
/// No table of a scene has more keys, and looking for a repeated one is quadratic.
const KEYS: usize = 128;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Format {
    #[default]
    Toml,
    Json,
}

/// How a table or a list is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Style {
    /// In braces or brackets.
    Inline,
    /// Under `[header]` or `[[header]]` lines. The top of a TOML file counts.
    Header,
    /// Only as the start of keys such as `body.mass`.
    Dotted,
    /// Only as the start of a longer header.
    Implied,
}

#[derive(Clone, Debug)]
pub(crate) enum Value {
    Bool(bool),
    Number(f64),
    Text(Box<str>),
    List(Vec<Node>, Style),
    Table(Vec<Entry>, Style),
    /// JSON's `null`, which reads as an absent key.
    Null,
}

/// A value and its bytes in the text. Those of a table under a header are the header's.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub value: Value,
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub key: Box<str>,
    /// Where the key starts, with any dotted parts before it.
    pub start: u32,
    /// Where the key's own part starts.
    pub key_start: u32,
    pub node: Node,
}

impl Node {
    pub(super) fn new(value: Value, span: Range<usize>) -> Self {
        Self { value, start: span.start as u32, end: span.end as u32 }
    }

    pub fn span(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The entries of a table, or none.
    pub fn entries(&self) -> &[Entry] {
        if let Value::Table(entries, _) = &self.value { entries } else { &[] }
    }

    /// The items of a list, or none.
    pub fn items(&self) -> &[Node] {
        if let Value::List(items, _) = &self.value { items } else { &[] }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().iter().find(|entry| &*entry.key == key).map(|entry| &entry.node)
    }

    pub fn text(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    pub fn style(&self) -> Style {
        if let Value::List(_, style) | Value::Table(_, style) = self.value { style } else { Style::Inline }
    }

    /// What it is, to follow "not" in a message.
    pub fn describe(&self) -> String {
        match &self.value {
            Value::Bool(value) => value.to_string(),
            Value::Number(number) => format!("{number:?}").trim_end_matches(".0").into(),
            Value::Text(text) => format!("the text {}", quoted(text)),
            Value::List(items, _) => format!("a list of {}", items.len()),
            Value::Table(..) => "a table".into(),
            Value::Null => "null".into(),
        }
    }
}

pub(super) fn too_many_tokens(at: usize) -> Fault {
    let (tokens, entities) = (limits::SCENE_TOKENS, limits::ENTITIES);
    let message =
        format!("is past the limit of {tokens} keys, values and marks, which is room for {entities} entities");
    Fault::new(at as u32, message)
}

pub(super) fn too_deep(at: usize) -> Fault {
    Fault::new(at as u32, format!("values are nested deeper than the limit of {DEPTH}"))
}

pub(super) fn insert(entries: &mut Vec<Entry>, entry: Entry) -> Result<(), Fault> {
    if entries.iter().any(|other| other.key == entry.key) {
        return Err(Fault::new(entry.start, format!("the key {} is given twice", quoted(&entry.key))));
    }
    if entries.len() == KEYS {
        return Err(Fault::new(entry.start, format!("a table has more than the limit of {KEYS} keys")));
    }
    // Most tables hold a few keys, and there may be millions of them.
    entries.reserve_exact(1);
    entries.push(entry);
    Ok(())
}
