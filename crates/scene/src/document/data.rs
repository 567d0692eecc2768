//! Values on their way into a file, and how they are printed.

use std::fmt::Write;

use super::tree::{Format, Node, Value};
use crate::error::steers;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Data {
    Bool(bool),
    Number(f64),
    Text(String),
    List(Vec<Data>),
    Table(Vec<Key>),
}

/// A key of a table, with its value.
#[derive(Clone, Debug)]
pub(crate) struct Key {
    pub name: String,
    pub data: Data,
    /// The file reads the same without it, so it is written only over a value that is there.
    pub is_default: bool,
}

impl Key {
    pub fn new(name: &str, data: Data) -> Self {
        Self { name: name.into(), data, is_default: false }
    }

    pub fn find<'a>(keys: &'a [Key], name: &str) -> Option<&'a Data> {
        keys.iter().find(|key| key.name == name).map(|key| &key.data)
    }

    /// `key = value`, in either format.
    pub fn print(name: &str, data: &Data, format: Format) -> String {
        match format {
            Format::Toml => format!("{name} = {}", data.print(format)),
            Format::Json => format!("\"{name}\": {}", data.print(format)),
        }
    }

    pub fn print_all(keys: &[Key], format: Format) -> impl Iterator<Item = String> {
        keys.iter().filter(|key| !key.is_default).map(move |key| Self::print(&key.name, &key.data, format))
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.data == other.data
    }
}

impl Data {
    /// A value as it was read, for a file in the other format.
    pub fn from_node(node: &Node) -> Option<Self> {
        Some(match &node.value {
            Value::Bool(value) => Self::Bool(*value),
            Value::Number(number) => Self::Number(*number),
            Value::Text(text) => Self::Text(text.to_string()),
            Value::List(items, _) => Self::List(items.iter().filter_map(Self::from_node).collect()),
            Value::Table(entries, _) => {
                Self::Table(entries.iter().filter_map(|e| Some(Key::new(&e.key, Self::from_node(&e.node)?))).collect())
            }
            Value::Null => return None,
        })
    }

    /// The keys of a table, or none.
    pub fn keys(&self) -> &[Key] {
        if let Self::Table(keys) = self { keys } else { &[] }
    }

    /// The value on one line.
    pub fn print(&self, format: Format) -> String {
        match self {
            Self::Bool(value) => value.to_string(),
            Self::Number(number) => print_number(*number, format),
            Self::Text(text) => print_text(text),
            Self::List(items) => format!("[{}]", items.iter().map(|i| i.print(format)).collect::<Vec<_>>().join(", ")),
            Self::Table(keys) => match Key::print_all(keys, format).collect::<Vec<_>>().join(", ") {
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
        _ => format!("{:?}", number + 0.0).trim_end_matches(".0").into(),
    }
}

/// A string in the escapes that TOML and JSON share.
fn print_text(text: &str) -> String {
    let mut printed = String::from('"');
    for c in text.chars() {
        let _ = match c {
            '"' | '\\' => write!(printed, "\\{c}"),
            c if steers(c) => write!(printed, "\\u{:04x}", u32::from(c)),
            c => printed.write_char(c),
        };
    }
    printed + "\""
}
