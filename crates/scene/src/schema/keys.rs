//! Walks the keys of one table, to read it or to write it.

use topple_physics::Invalid;

use super::plain::{Plain, Read, choose};
use crate::assets::Assets;
use crate::document::{Data, Fault, Key, Node, Value};
use crate::error::{nearest, quoted};

/// Reading lays the keys that a table has over the values given, and leaves the rest. Writing lists the values.
pub(crate) struct Keys<'a> {
    pub assets: &'a mut Assets,
    /// What is being read. `None` while writing.
    table: Option<&'a Node>,
    known: Vec<&'static str>,
    /// The first one. Reading goes on, since a misspelt key further on may be its cause.
    fault: Option<Fault>,
    written: Vec<Key>,
}

impl<'a> Keys<'a> {
    pub fn read(table: &'a Node, assets: &'a mut Assets, list: impl FnOnce(&mut Self)) -> Result<(), Fault> {
        if !matches!(table.value, Value::Table(..)) {
            return Err(Fault::new(table.start, format!("must be a table, not {}", table.describe())));
        }
        let known = Vec::with_capacity(24);
        let mut keys = Self { assets, table: Some(table), known, fault: None, written: Vec::new() };
        list(&mut keys);
        if let Some(entry) = table.entries().iter().find(|entry| !keys.known.contains(&&*entry.key)) {
            let nearest = nearest(&entry.key, keys.known).unwrap_or_default();
            let message = format!("unknown key {}; the nearest known key is `{nearest}`", quoted(&entry.key));
            return Err(Fault::new(entry.key_start, message));
        }
        keys.fault.map_or(Ok(()), Err)
    }

    /// The keys that `list` writes.
    pub fn written(assets: &mut Assets, list: impl FnOnce(&mut Keys)) -> Vec<Key> {
        let mut keys = Keys { assets, table: None, known: Vec::new(), fault: None, written: Vec::new() };
        list(&mut keys);
        keys.written
    }

    /// The keys of `value`, with those marked that `default` has too.
    pub fn write<T: Clone>(assets: &mut Assets, value: &T, default: &T, list: impl Fn(&mut Keys, &mut T)) -> Vec<Key> {
        let [mut keys, defaults] =
            [value, default].map(|value| Keys::written(assets, |keys| list(keys, &mut value.clone())));
        for key in &mut keys {
            key.is_default = Key::find(&defaults, &key.name) == Some(&key.data);
        }
        keys
    }

    pub fn is_writing(&self) -> bool {
        self.table.is_none()
    }

    /// The value of a key as it is written, `null` included.
    pub fn node(&mut self, name: &'static str) -> Option<&'a Node> {
        self.known.push(name);
        self.table?.get(name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.table.and_then(|table| table.get(name)).is_some_and(|node| !matches!(node.value, Value::Null))
    }

    /// While writing, adds a key.
    pub fn put(&mut self, name: &str, data: impl FnOnce(&mut Assets) -> Option<Data>) {
        if self.is_writing() {
            self.written.extend(data(self.assets).map(|data| Key::new(name, data)));
        }
    }

    /// Reads or writes a key. True if it was read.
    pub fn key<T: Plain>(&mut self, name: &'static str, value: &mut T) -> bool {
        self.in_units(name, value, 1.0)
    }

    /// `unit` is the size of the file's unit in the API's.
    pub fn in_units<T: Plain>(&mut self, name: &'static str, value: &mut T, unit: f64) -> bool {
        self.put(name, |_| value.write(unit));
        self.parse(name, |node| T::read(node, unit)).map(|read| *value = read).is_some()
    }

    /// The value of a key that is only ever read.
    pub fn get<T: Plain>(&mut self, name: &'static str) -> Option<T> {
        self.parse(name, |node| T::read(node, 1.0))
    }

    pub fn choice<T: Copy + PartialEq>(&mut self, name: &'static str, value: &mut T, choices: &[(&str, T)]) -> bool {
        self.put(name, |_| choices.iter().find(|choice| choice.1 == *value).map(|choice| Data::Text(choice.0.into())));
        self.parse(name, |node| choose(node, choices)).map(|read| *value = read).is_some()
    }

    fn parse<T>(&mut self, name: &'static str, read: impl FnOnce(&'a Node) -> Read<'a, T>) -> Option<T> {
        let node = self.node(name)?;
        let mismatch = match read(node) {
            Ok(value) => return Some(value),
            Err(_) if matches!(node.value, Value::Null) => return None,
            Err(mismatch) => mismatch,
        };
        let part = if std::ptr::eq(node, mismatch.node) { "" } else { "each item of " };
        let message = format!("{part}`{name}` must be {}, not {}", mismatch.wanted, mismatch.node.describe());
        self.report(Fault::new(mismatch.node.start, message));
        None
    }

    pub fn report(&mut self, fault: Fault) {
        if self.fault.as_ref().is_none_or(|first| first.is_value && !fault.is_value) {
            self.fault = Some(fault);
        }
    }

    /// A fault at a key, or at the table if it lacks the key.
    pub fn fail(&mut self, name: &str, message: impl Into<String>) {
        if let Some(table) = self.table {
            self.report(Fault::new(table.get(name).unwrap_or(table).start, message));
        }
    }

    /// What physics made of some keys, or a fault if it refused them.
    pub fn accept<T>(&mut self, name: &str, made: Result<T, Invalid>) -> Option<T> {
        let table = self.table?;
        let fault = |invalid: Invalid| Fault::new(table.get(name).unwrap_or(table).start, invalid.to_string());
        made.map_err(|invalid| self.report(Fault { is_value: true, ..fault(invalid) })).ok()
    }

    pub fn require(&mut self, names: &[&str], by: &str) {
        if let Some(name) = names.iter().find(|name| !self.has(name)) {
            self.fail(name, format!("{by} needs `{name}`"));
        }
    }

    /// Refuses those of `names` that were given and not read, since they belong to another kind of thing.
    pub fn exclude(&mut self, names: &[&'static str], what: impl Fn() -> String) {
        for name in names {
            if self.has(name) && !self.known.contains(name) {
                self.fail(name, format!("`{name}` does not apply to {}", what()));
            }
        }
        self.known.extend(names);
    }
}

/// A value that physics refuses, as a fault at its key in `table`.
pub(super) fn refusal(table: &Node, invalid: &Invalid) -> Fault {
    let name = invalid.field.rsplit('.').next().unwrap_or_default();
    let item = invalid
        .field
        .split_once('[')
        .and_then(|(list, rest)| table.get(list)?.items().get(rest.split_once(']')?.0.parse::<usize>().ok()?));
    let inner = table.entries().iter().find_map(|entry| entry.node.get(name));
    let node = item.map_or(table.get(name).or(inner), |item| item.get(name).or(Some(item))).unwrap_or(table);
    let name = if item.is_some() { &invalid.field } else { name };
    // The file has degrees and doubles, so its own number is the one to show.
    let reason = match (&node.value, invalid.reason.rsplit_once(", not ")) {
        (Value::Number(_), Some((rule, _))) => format!("{rule}, not {}", node.describe()),
        _ => invalid.reason.clone(),
    };
    Fault::new(node.start, format!("`{name}` {reason}"))
}
