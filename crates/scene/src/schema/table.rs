//! The keys of any component, derived from the component's `table!` in the physics crate.

use topple_physics::table::{List, Row, Slot, Table};
use topple_physics::{LockedAxes, Mass};

use super::value::{ReadResult, SceneValue, choose, expected, is_off};
use super::{KeyVisitor, shape};
use crate::assets::Assets;
use crate::document::{Data, Entry, KeyValue, Node, Style, Value};

impl KeyVisitor<'_> {
    /// Reads or writes a component as a subtable. A value of `false` removes the component.
    pub fn component<T: Table>(&mut self, name: &'static str, component: &mut Option<T>) {
        if let Some(node) = self.node(name) {
            *component = (!is_off(node)).then(|| component.take().unwrap_or_else(T::blank));
        }
        if let Some(table) = component {
            self.subtable(name, table);
        }
    }

    fn subtable(&mut self, name: &'static str, table: &mut dyn Table) {
        self.write_key(name, |assets| Some(Data::Table(write(assets, table))));
        if let Some(node) = self.node(name)
            && let Err(error) = KeyVisitor::read(node, self.assets, |keys| keys.rows(table, no_custom_rows))
        {
            self.report(error.context(name));
        }
    }

    /// Reads or writes each row of `table`. `custom_row` sees each row first, and returns true if it has handled it.
    pub fn rows(&mut self, table: &mut dyn Table, mut custom_row: impl FnMut(&mut Self, &Row) -> bool) {
        // Some rows apply only to certain types of joint or field.
        let mut type_keys = Vec::new();
        let mut other_types_keys = Vec::new();
        table.walk(&mut |row, slot| {
            match row.applies {
                Some(false) => return other_types_keys.push(row.key),
                Some(true) => type_keys.push(row.key),
                None => {}
            }
            if !custom_row(self, row) {
                self.slot(row, slot);
            }
        });
        self.reject_unread(&other_types_keys, || format!("this type, which has `{}`", type_keys.join("`, `")));
    }

    fn slot(&mut self, row: &Row, slot: Slot<'_>) {
        let name = row.key;
        let unit = if row.unit.is_angle { 1_f64.to_radians() } else { 1.0 };
        match slot {
            Slot::Flag(value) => _ = self.key(name, value),
            Slot::Count(value) => _ = self.key(name, value),
            Slot::Number(value) => _ = self.key_in_units(name, value, unit),
            Slot::Vector(value) => _ = self.key_in_units(name, value, unit),
            Slot::Rotation(value) => _ = self.key(name, value),
            Slot::Range(value) => _ = self.key_in_units(name, value, unit),
            Slot::Layers(value) => _ = self.key(name, value),
            Slot::Axes(value) => _ = self.key(name, value),
            Slot::Freedom(value) => _ = self.key_in_units(name, value, unit),
            Slot::Mass(value) => visit_mass(self, value),
            Slot::Shape(value) => shape::visit(self, value),
            // A file refers to an entity by name. The caller handles such a row, because only it can resolve names.
            Slot::Entity(_) => {}
            Slot::Choice(value) => {
                let mut index = value.index();
                let words: Vec<_> = value.words().iter().copied().zip(0..).collect();
                self.choice(name, &mut index, &words);
                value.choose(index);
            }
            Slot::Optional(value) => {
                if let Some(node) = self.node(name) {
                    value.turn(!is_off(node), row);
                }
                if let Some(slot) = value.value() {
                    self.slot(row, slot);
                }
            }
            Slot::Table(table) => self.subtable(name, table),
            Slot::List(list) => self.list(row, list),
        }
    }

    /// Reads or writes a list. A list that is read replaces the old one.
    ///
    /// Each item is visited as if it were the only key of a table, so that items are converted like any other value.
    fn list(&mut self, row: &Row, list: &mut dyn List) {
        self.write_key(row.key, |assets| {
            let count = list.count();
            let item = |index| KeyVisitor::written_keys(assets, |keys| keys.slot(row, list.item(index))).pop();
            let items: Vec<_> = (0..count).filter_map(item).map(|key| key.data).collect();
            Some(Data::List(items))
        });
        let Some(node) = self.node(row.key).filter(|_| self.has(row.key)) else { return };
        let Value::List(items, _) = &node.value else {
            return self.fail(row.key, format!("`{}` must be a list, not {}", row.key, node.describe()));
        };
        list.reset(items.len(), row);
        for (index, item @ &Node { start, end, .. }) in items.iter().enumerate() {
            let entry = Entry { key: row.key.into(), start, key_start: start, node: item.clone() };
            let single_key_table = Node { value: Value::Table(vec![entry], Style::Inline), start, end };
            if let Err(error) =
                KeyVisitor::read(&single_key_table, self.assets, |keys| keys.slot(row, list.item(index)))
            {
                return self.report(error);
            }
        }
    }
}

/// The argument of [`KeyVisitor::rows`] for a table that needs no special handling.
fn no_custom_rows(_: &mut KeyVisitor, _: &Row) -> bool {
    false
}

/// The keys of `table`, with those at their default marked.
fn write(assets: &mut Assets, table: &mut dyn Table) -> Vec<KeyValue> {
    let defaults = table
        .defaults()
        .map(|mut default| KeyVisitor::written_keys(assets, |keys| keys.rows(&mut *default, no_custom_rows)));
    let mut keys = KeyVisitor::written_keys(assets, |keys| keys.rows(table, no_custom_rows));
    for key in &mut keys {
        key.is_default = defaults.iter().all(|defaults| KeyValue::find(defaults, &key.name) == Some(&key.data));
    }
    keys
}

/// In a scene file `mass = 1` is the automatic mass, so exactly 1 kg is written as `total_mass = 1`.
fn visit_mass(keys: &mut KeyVisitor, mass: &mut Mass) {
    let (key, amount) = match *mass {
        Mass::Total(1.0) => ("total_mass", 1.0),
        Mass::Total(kilograms) => ("mass", kilograms),
        Mass::Density(density) => ("density", density),
        _ => ("mass", 1.0_f32),
    };
    keys.write_key(key, |_| amount.write(1.0));
    match (keys.get("mass"), keys.get("total_mass"), keys.get("density")) {
        (None, None, None) => {}
        (Some(1.0_f32), None, None) => *mass = Mass::Auto,
        (Some(kilograms), None, None) | (None, Some(kilograms), None) => *mass = Mass::Total(kilograms),
        (None, None, Some(density)) => *mass = Mass::Density(density),
        (Some(_), Some(_), _) => keys.fail("total_mass", "give `mass` or `total_mass`, not both"),
        (Some(_), None, Some(_)) => keys.fail("density", "give `mass` or `density`, not both"),
        (None, Some(_), Some(_)) => keys.fail("density", "give `total_mass` or `density`, not both"),
    }
}

const AXES: [(&str, LockedAxes); 6] = [
    ("x", LockedAxes::X),
    ("y", LockedAxes::Y),
    ("z", LockedAxes::Z),
    ("rot_x", LockedAxes::ROT_X),
    ("rot_y", LockedAxes::ROT_Y),
    ("rot_z", LockedAxes::ROT_Z),
];

impl SceneValue for LockedAxes {
    fn read(node: &Node, _: f64) -> ReadResult<'_, Self> {
        let Value::List(items, _) = &node.value else { return expected(node, "a list such as [\"y\", \"rot_x\"]") };
        items.iter().try_fold(Self::NONE, |lock, item| Ok(lock | choose(item, &AXES)?))
    }

    fn write(&self, _: f64) -> Option<Data> {
        let locked = AXES.iter().filter(|(_, axis)| self.contains(*axis));
        Some(Data::List(locked.map(|(name, _)| Data::Text((*name).into())).collect()))
    }
}
