//! The syntax tree that both parsers build, and the limits on its size.

use std::ops::Range;

use super::error::TextError;
use crate::error::quoted;
use crate::limits;

/// The deepest nesting of values. No valid scene is deeper, and the limit bounds the parsers' recursion.
pub(super) const MAX_DEPTH: usize = 16;
/// The most keys in one table. No valid scene has more, and the check for duplicates takes quadratic time.
const MAX_KEYS: usize = 128;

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
    /// Under a `[header]` or `[[header]]` line. The top-level table of a TOML file has this style too.
    Header,
    /// A table that exists only through dotted keys, as `body` does in `body.mass = 1`.
    Dotted,
    /// A table that exists only through a longer header, as `a` does in `[a.b]`.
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

/// A value and its byte range in the text. For a table under a header, the range is that of the header.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub value: Value,
    pub start: u32,
    pub end: u32,
}

/// One key of a table, with its value.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub key: Box<str>,
    /// The offset of the whole key. For `mass` in `body.mass`, it is the offset of `body`.
    pub start: u32,
    /// The offset of the last part of a dotted key. For any other key it equals `start`.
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

    /// The entries of a table. Empty for any other value.
    pub fn entries(&self) -> &[Entry] {
        if let Value::Table(entries, _) = &self.value { entries } else { &[] }
    }

    /// The items of a list. Empty for any other value.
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

    /// Describes the value, to complete a message such as "must be a number, not …".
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

pub(super) fn too_many_tokens(offset: usize) -> TextError {
    let tokens = limits::SCENE_TOKENS;
    let entities = limits::ENTITIES;
    let message =
        format!("is past the limit of {tokens} keys, values and marks, which is room for {entities} entities");
    TextError::new(offset as u32, message)
}

pub(super) fn too_deep(offset: usize) -> TextError {
    TextError::new(offset as u32, format!("values are nested deeper than the limit of {MAX_DEPTH}"))
}

/// Adds an entry to a table. It refuses a duplicate key, and a table that is full.
pub(super) fn insert_entry(entries: &mut Vec<Entry>, entry: Entry) -> Result<(), TextError> {
    if entries.iter().any(|other| other.key == entry.key) {
        return Err(TextError::new(entry.start, format!("the key {} is given twice", quoted(&entry.key))));
    }
    if entries.len() == MAX_KEYS {
        return Err(TextError::new(entry.start, format!("a table has more than the limit of {MAX_KEYS} keys")));
    }
    // No spare capacity: most tables have few keys, and a file may have millions of tables.
    entries.reserve_exact(1);
    entries.push(entry);
    Ok(())
}
