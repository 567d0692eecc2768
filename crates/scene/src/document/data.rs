//! Values to be written to a file, and their TOML and JSON syntax.

use std::fmt::Write;

use super::tree::{Format, Node, Value};
use crate::error::is_unsafe_to_print;

/// A value to be written. Unlike a parsed [`Value`], it has no position or style.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Data {
    Bool(bool),
    Number(f64),
    Text(String),
    List(Vec<Data>),
    Table(Vec<KeyValue>),
}

/// A key of a table, with its value.
#[derive(Clone, Debug)]
pub(crate) struct KeyValue {
    pub name: String,
    pub data: Data,
    /// The value is the default. The key is not added to a table, but it is updated if the table already has it.
    pub is_default: bool,
}

impl KeyValue {
    pub fn new(name: &str, data: Data) -> Self {
        Self { name: name.into(), data, is_default: false }
    }

    /// The value of the key called `name`.
    pub fn find<'a>(keys: &'a [KeyValue], name: &str) -> Option<&'a Data> {
        keys.iter().find(|key| key.name == name).map(|key| &key.data)
    }

    /// Formats `name = value` for TOML, or `"name": value` for JSON.
    pub fn print(name: &str, data: &Data, format: Format) -> String {
        match format {
            Format::Toml => format!("{name} = {}", data.print(format)),
            Format::Json => format!("\"{name}\": {}", data.print(format)),
        }
    }

    /// Formats each key that is not at its default.
    pub fn print_all(keys: &[KeyValue], format: Format) -> impl Iterator<Item = String> {
        keys.iter().filter(|key| !key.is_default).map(move |key| Self::print(&key.name, &key.data, format))
    }
}

impl PartialEq for KeyValue {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.data == other.data
    }
}

impl Data {
    /// Converts a parsed value. JSON's `null` gives `None`, and is dropped from lists and tables.
    pub fn from_node(node: &Node) -> Option<Self> {
        Some(match &node.value {
            Value::Bool(value) => Self::Bool(*value),
            Value::Number(number) => Self::Number(*number),
            Value::Text(text) => Self::Text(text.to_string()),
            Value::List(items, _) => Self::List(items.iter().filter_map(Self::from_node).collect()),
            Value::Table(entries, _) => Self::Table(
                entries.iter().filter_map(|e| Some(KeyValue::new(&e.key, Self::from_node(&e.node)?))).collect(),
            ),
            Value::Null => return None,
        })
    }

    /// The keys of a table. Empty for any other value.
    pub fn keys(&self) -> &[KeyValue] {
        if let Self::Table(keys) = self { keys } else { &[] }
    }

    /// Formats the value on one line.
    pub fn print(&self, format: Format) -> String {
        match self {
            Self::Bool(value) => value.to_string(),
            Self::Number(number) => print_number(*number, format),
            Self::Text(text) => print_text(text),
            Self::List(items) => format!("[{}]", items.iter().map(|i| i.print(format)).collect::<Vec<_>>().join(", ")),
            Self::Table(keys) => match KeyValue::print_all(keys, format).collect::<Vec<_>>().join(", ") {
                keys if keys.is_empty() => "{}".into(),
                keys => format!("{{ {keys} }}"),
            },
        }
    }
}

fn print_number(number: f64, format: Format) -> String {
    let sign = if number < 0.0 { "-" } else { "" };
    match format {
        Format::Toml if number.is_nan() => "nan".into(),
        Format::Json if number.is_nan() => "NaN".into(),
        Format::Toml if number.is_infinite() => format!("{sign}inf"),
        Format::Json if number.is_infinite() => format!("{sign}Infinity"),
        // Adding zero turns −0 into 0.
        _ => format!("{:?}", number + 0.0).trim_end_matches(".0").into(),
    }
}

/// Quotes a string, using only the escapes that TOML and JSON share.
fn print_text(text: &str) -> String {
    let mut printed = String::from('"');
    for c in text.chars() {
        let _ = match c {
            '"' | '\\' => write!(printed, "\\{c}"),
            c if is_unsafe_to_print(c) => write!(printed, "\\u{:04x}", u32::from(c)),
            c => printed.write_char(c),
        };
    }
    printed + "\""
}
