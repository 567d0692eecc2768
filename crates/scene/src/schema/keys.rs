//! Visits the keys of one table, either to read the table or to write it.

use topple_physics::Invalid;

use super::value::{ReadResult, SceneValue, choose};
use crate::assets::Assets;
use crate::document::{Data, KeyValue, Node, TextError, Value};
use crate::error::{nearest_word, quoted};

/// Reads or writes the keys of one table.
///
/// When reading, each key that the table has overwrites the value that is passed in, and other values are unchanged.
/// When writing, the values that are passed in are collected as keys.
pub(crate) struct KeyVisitor<'a> {
    pub assets: &'a mut Assets,
    /// The table that is being read. `None` when writing.
    table: Option<&'a Node>,
    /// The keys that have been visited. Any other key in the table is unknown.
    known: Vec<&'static str>,
    /// The first error. Reading continues after it, because a misspelt key may be its cause and is reported instead.
    error: Option<TextError>,
    written_keys: Vec<KeyValue>,
}

impl<'a> KeyVisitor<'a> {
    /// Reads `table` with `visit`. A key that `visit` does not visit is an error.
    pub fn read(table: &'a Node, assets: &'a mut Assets, visit: impl FnOnce(&mut Self)) -> Result<(), TextError> {
        if !matches!(table.value, Value::Table(..)) {
            return Err(TextError::new(table.start, format!("must be a table, not {}", table.describe())));
        }
        let known = Vec::with_capacity(24);
        let mut keys = Self { assets, table: Some(table), known, error: None, written_keys: Vec::new() };
        visit(&mut keys);
        if let Some(entry) = table.entries().iter().find(|entry| !keys.known.contains(&&*entry.key)) {
            let nearest = nearest_word(&entry.key, keys.known).unwrap_or_default();
            let message = format!("unknown key {}; the nearest known key is `{nearest}`", quoted(&entry.key));
            return Err(TextError::new(entry.key_start, message));
        }
        keys.error.map_or(Ok(()), Err)
    }

    /// The keys that `visit` writes.
    pub fn written_keys(assets: &mut Assets, visit: impl FnOnce(&mut KeyVisitor)) -> Vec<KeyValue> {
        let mut keys = KeyVisitor { assets, table: None, known: Vec::new(), error: None, written_keys: Vec::new() };
        visit(&mut keys);
        keys.written_keys
    }

    /// The keys that `visit` writes for `value`. Those that equal the keys for `default` are marked as defaults.
    pub fn write<T: Clone>(
        assets: &mut Assets,
        value: &T,
        default: &T,
        visit: impl Fn(&mut KeyVisitor, &mut T),
    ) -> Vec<KeyValue> {
        let mut keys = KeyVisitor::written_keys(assets, |keys| visit(keys, &mut value.clone()));
        let defaults = KeyVisitor::written_keys(assets, |keys| visit(keys, &mut default.clone()));
        for key in &mut keys {
            key.is_default = KeyValue::find(&defaults, &key.name) == Some(&key.data);
        }
        keys
    }

    pub fn is_writing(&self) -> bool {
        self.table.is_none()
    }

    /// Marks a key as known, and returns its unconverted value, which may be `null`.
    pub fn node(&mut self, name: &'static str) -> Option<&'a Node> {
        self.known.push(name);
        self.table?.get(name)
    }

    /// Whether the table has the key with a value other than `null`. It does not mark the key as known.
    pub fn has(&self, name: &str) -> bool {
        self.table.and_then(|table| table.get(name)).is_some_and(|node| !matches!(node.value, Value::Null))
    }

    /// When writing, adds a key if `data` returns a value. When reading, it does nothing.
    pub fn write_key(&mut self, name: &str, data: impl FnOnce(&mut Assets) -> Option<Data>) {
        if self.is_writing()
            && let Some(data) = data(self.assets)
        {
            self.written_keys.push(KeyValue::new(name, data));
        }
    }

    /// Reads a key into `value`, or writes `value` as a key. Returns whether a value was read.
    pub fn key<T: SceneValue>(&mut self, name: &'static str, value: &mut T) -> bool {
        self.key_in_units(name, value, 1.0)
    }

    /// Like [`key`](Self::key), where the value in the API is the number in the file times `unit`.
    pub fn key_in_units<T: SceneValue>(&mut self, name: &'static str, value: &mut T, unit: f64) -> bool {
        self.write_key(name, |_| value.write(unit));
        let Some(read) = self.parse(name, |node| T::read(node, unit)) else { return false };
        *value = read;
        true
    }

    /// Reads a key that is never written.
    pub fn get<T: SceneValue>(&mut self, name: &'static str) -> Option<T> {
        self.parse(name, |node| T::read(node, 1.0))
    }

    /// Like [`key`](Self::key), for a value that is written as one of the words in `choices`.
    pub fn choice<T: Copy + PartialEq>(&mut self, name: &'static str, value: &mut T, choices: &[(&str, T)]) -> bool {
        let word = || choices.iter().find(|(_, choice)| choice == value).map(|(word, _)| Data::Text((*word).into()));
        self.write_key(name, |_| word());
        let Some(read) = self.parse(name, |node| choose(node, choices)) else { return false };
        *value = read;
        true
    }

    /// Converts a key's value with `read`, and reports a mismatch. A `null` that `read` refuses counts as absent.
    fn parse<T>(&mut self, name: &'static str, read: impl FnOnce(&'a Node) -> ReadResult<'a, T>) -> Option<T> {
        let node = self.node(name)?;
        let mismatch = match read(node) {
            Ok(value) => return Some(value),
            Err(_) if matches!(node.value, Value::Null) => return None,
            Err(mismatch) => mismatch,
        };
        let part = if std::ptr::eq(node, mismatch.node) { "" } else { "each item of " };
        let message = format!("{part}`{name}` must be {}, not {}", mismatch.expected, mismatch.node.describe());
        self.report(TextError::new(mismatch.node.start, message));
        None
    }

    /// Keeps the first error, except that an error in the text takes precedence over an invalid value.
    pub fn report(&mut self, error: TextError) {
        if self.error.as_ref().is_none_or(|first| first.is_invalid_value && !error.is_invalid_value) {
            self.error = Some(error);
        }
    }

    /// Reports an error at a key, or at the table if it does not have the key.
    pub fn fail(&mut self, name: &str, message: impl Into<String>) {
        if let Some(table) = self.table {
            self.report(TextError::new(table.get(name).unwrap_or(table).start, message));
        }
    }

    /// Unwraps what the physics crate built from the key `name`, or reports that it refused the value.
    pub fn check_valid<T>(&mut self, name: &str, result: Result<T, Invalid>) -> Option<T> {
        let table = self.table?;
        match result {
            Ok(value) => Some(value),
            Err(invalid) => {
                let offset = table.get(name).unwrap_or(table).start;
                self.report(TextError { offset, message: invalid.to_string(), is_invalid_value: true });
                None
            }
        }
    }

    /// Reports the first of `names` that the table lacks. `subject` starts the message.
    pub fn require(&mut self, names: &[&str], subject: &str) {
        if let Some(name) = names.iter().find(|name| !self.has(name)) {
            self.fail(name, format!("{subject} needs `{name}`"));
        }
    }

    /// Reports each of `names` that the table has but that was not visited. `what` describes what they do not apply to.
    pub fn reject_unread(&mut self, names: &[&'static str], what: impl Fn() -> String) {
        for name in names {
            if self.has(name) && !self.known.contains(name) {
                self.fail(name, format!("`{name}` does not apply to {}", what()));
            }
        }
        self.known.extend(names);
    }
}

/// Converts a value that the physics crate refuses to an error at its key in `table`.
pub(super) fn invalid_value_error(table: &Node, invalid: &Invalid) -> TextError {
    // The field is a path, such as `mass`, `engine.gears` or `wheels[1].radius`.
    let key = invalid.field.rsplit('.').next().unwrap_or_default();
    let (node, name) = match list_item(table, &invalid.field) {
        Some(item) => (item.get(key).unwrap_or(item), &*invalid.field),
        None => {
            let in_subtable = || table.entries().iter().find_map(|entry| entry.node.get(key));
            (table.get(key).or_else(in_subtable).unwrap_or(table), key)
        }
    };
    // The reason ends with the refused value in the API's units. The message shows the number in the file instead.
    let reason = match (&node.value, invalid.reason.rsplit_once(", not ")) {
        (Value::Number(_), Some((rule, _))) => format!("{rule}, not {}", node.describe()),
        _ => invalid.reason.clone(),
    };
    TextError::new(node.start, format!("`{name}` {reason}"))
}

/// The list item that a field path such as `wheels[1].radius` refers to.
fn list_item<'a>(table: &'a Node, field: &str) -> Option<&'a Node> {
    let (list_key, rest) = field.split_once('[')?;
    let (index, _) = rest.split_once(']')?;
    table.get(list_key)?.items().get(index.parse::<usize>().ok()?)
}

/// Picks the error to report for a table that fits no shape or no type of joint, from the error for each of those.
///
/// The most useful error is that of the shape or type that has the key, because it is about the key's value.
pub(super) fn most_specific_error(mut errors: Vec<TextError>) -> TextError {
    let index = errors.iter().position(|error| !error.message.contains("does not apply"));
    errors.swap_remove(index.unwrap_or(0))
}
