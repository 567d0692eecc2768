//! The keys of any component, from its table in the physics crate.

use topple_physics::table::{List, Row, Slot, Table};
use topple_physics::{LockedAxes, Mass};

use super::plain::{Plain, Read, choose, is_off, wanted};
use super::{Keys, shape};
use crate::assets::Assets;
use crate::document::{Data, Entry, Key, Node, Style, Value};

impl Keys<'_> {
    /// A component that has a table of its own. `false` takes it away.
    pub fn component<T: Table>(&mut self, name: &'static str, component: &mut Option<T>) {
        if let Some(node) = self.node(name) {
            *component = (!is_off(node)).then(|| component.take().unwrap_or_else(T::blank));
        }
        component.iter_mut().for_each(|table| self.subtable(name, table));
    }

    fn subtable(&mut self, name: &'static str, table: &mut dyn Table) {
        self.put(name, |assets| Some(Data::Table(write(assets, table))));
        if let Some(node) = self.node(name)
            && let Err(fault) = Keys::read(node, self.assets, |keys| keys.rows(table, own))
        {
            self.report(fault.within(name));
        }
    }

    /// Reads or writes each row of `table`, other than those that `special` says it has seen to.
    pub fn rows(&mut self, table: &mut dyn Table, mut special: impl FnMut(&mut Self, &Row) -> bool) {
        let (mut particular, mut foreign) = (Vec::new(), Vec::new());
        table.walk(&mut |row, slot| {
            match row.applies {
                Some(false) => return foreign.push(row.key),
                Some(true) => particular.push(row.key),
                None => {}
            }
            if !special(self, row) {
                self.slot(row, slot);
            }
        });
        self.exclude(&foreign, || format!("this type, which has `{}`", particular.join("`, `")));
    }

    fn slot(&mut self, row: &Row, slot: Slot<'_>) {
        let (name, unit) = (row.key, if row.unit.is_angle { 1_f64.to_radians() } else { 1.0 });
        match slot {
            Slot::Flag(value) => _ = self.key(name, value),
            Slot::Count(value) => _ = self.key(name, value),
            Slot::Number(value) => _ = self.in_units(name, value, unit),
            Slot::Vector(value) => _ = self.in_units(name, value, unit),
            Slot::Rotation(value) => _ = self.key(name, value),
            Slot::Range(value) => _ = self.in_units(name, value, unit),
            Slot::Layers(value) => _ = self.key(name, value),
            Slot::Axes(value) => _ = self.key(name, value),
            Slot::Freedom(value) => _ = self.in_units(name, value, unit),
            Slot::Mass(value) => mass(self, value),
            Slot::Shape(value) => shape::keys(self, value),
            // A file has a name for it, which only the table's owner can look up.
            Slot::Entity(_) => {}
            Slot::Choice(value) => {
                let (mut index, words) = (value.index(), value.words().iter().copied().zip(0..).collect::<Vec<_>>());
                self.choice(name, &mut index, &words);
                value.choose(index);
            }
            Slot::Optional(value) => {
                self.node(name).inspect(|node| value.turn(!is_off(node), row));
                value.value().into_iter().for_each(|slot| self.slot(row, slot));
            }
            Slot::Table(table) => self.subtable(name, table),
            Slot::List(list) => self.list(row, list),
        }
    }

    /// A list that is given takes the place of the old one. Each item is taken as the lone key of a table would be.
    fn list(&mut self, row: &Row, list: &mut dyn List) {
        self.put(row.key, |assets| {
            let count = list.count();
            let item = |index| Keys::written(assets, |keys| keys.slot(row, list.item(index))).pop();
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
            let lone = Node { value: Value::Table(vec![entry], Style::Inline), start, end };
            if let Err(fault) = Keys::read(&lone, self.assets, |keys| keys.slot(row, list.item(index))) {
                return self.report(fault);
            }
        }
    }
}

/// No row is special.
fn own(_: &mut Keys, _: &Row) -> bool {
    false
}

/// The keys of `table`, with those marked that need not be written.
fn write(assets: &mut Assets, table: &mut dyn Table) -> Vec<Key> {
    let defaults = table.defaults().map(|mut default| Keys::written(assets, |keys| keys.rows(&mut *default, own)));
    let mut keys = Keys::written(assets, |keys| keys.rows(table, own));
    for key in &mut keys {
        key.is_default = defaults.iter().all(|defaults| Key::find(defaults, &key.name) == Some(&key.data));
    }
    keys
}

/// In a scene file `mass = 1` is the automatic mass, so exactly 1 kg is written as `total_mass = 1`.
fn mass(keys: &mut Keys, mass: &mut Mass) {
    let (key, amount) = match *mass {
        Mass::Total(1.0) => ("total_mass", 1.0),
        Mass::Total(kilograms) => ("mass", kilograms),
        Mass::Density(density) => ("density", density),
        _ => ("mass", 1.0_f32),
    };
    keys.put(key, |_| amount.write(1.0));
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

impl Plain for LockedAxes {
    fn read(node: &Node, _: f64) -> Read<'_, Self> {
        let Value::List(items, _) = &node.value else { return wanted(node, "a list such as [\"y\", \"rot_x\"]") };
        items.iter().try_fold(Self::NONE, |lock, item| Ok(lock | choose(item, &AXES)?))
    }

    fn write(&self, _: f64) -> Option<Data> {
        let locked = AXES.iter().filter(|(_, axis)| self.contains(*axis));
        Some(Data::List(locked.map(|(name, _)| Data::Text((*name).into())).collect()))
    }
}
