//! The inspector's rows for any component, generated from its table in the physics crate.

use egui::Ui;
use glam::{Quat, Vec3};
use topple_physics::table::{List, Optional, Row, Slot, Table};
use topple_physics::{Freedom, LockedAxes, Mass};
use topple_scene::{rotation_from_degrees, rotation_to_degrees};

use super::shape;
use crate::panels::form::{self, Unit};

/// Draws a row itself and returns `None`, or returns the slot to have it drawn in the default way.
pub(super) type CustomRow<'a> = &'a mut dyn for<'s> FnMut(&mut Ui, &Row, Slot<'s>) -> Option<Slot<'s>>;

/// Shows the common rows, then `extra_rows`, then the advanced rows in a collapsed section.
pub(super) fn rows(ui: &mut Ui, table: &mut dyn Table, custom: CustomRow<'_>, extra_rows: impl FnOnce(&mut Ui)) {
    let mut draw = |ui: &mut Ui, advanced: bool| {
        let mut has_others = false;
        table.walk(&mut |row, slot| {
            has_others |= row.shown && row.advanced != advanced;
            if row.shown
                && row.advanced == advanced
                && let Some(slot) = custom(ui, row, slot)
            {
                value(ui, row, slot);
            }
        });
        has_others
    };
    let has_more = draw(ui, false);
    extra_rows(ui);
    if has_more {
        form::more(ui, "More", |ui| _ = draw(ui, true));
    }
}

/// Shows only the row with this key.
pub(in crate::panels) fn one(ui: &mut Ui, table: &mut dyn Table, key: &str) {
    table.walk(&mut |row, slot| {
        if row.key == key {
            value(ui, row, slot);
        }
    });
}

fn value(ui: &mut Ui, row: &Row, slot: Slot<'_>) {
    let label = row.label;
    let unit = Unit::of(row);
    match slot {
        Slot::Flag(flag) => form::switch(ui, label, flag),
        Slot::Count(count) => form::count(ui, label, count, 0..=100),
        Slot::Number(number) => form::number(ui, label, number, unit),
        Slot::Vector(vector) => form::vector(ui, label, vector, unit),
        Slot::Rotation(quat) => rotation(ui, label, quat),
        Slot::Range(range) => form::row(ui, label, |ui| range_fields(ui, range, &unit)),
        Slot::Layers(layers) => form::layers(ui, label, &mut layers.0),
        Slot::Axes(lock) => {
            locks(ui, "Lock position", lock, [LockedAxes::X, LockedAxes::Y, LockedAxes::Z]);
            locks(ui, "Lock rotation", lock, [LockedAxes::ROT_X, LockedAxes::ROT_Y, LockedAxes::ROT_Z]);
        }
        Slot::Freedom(axis) => freedom(ui, row, axis),
        Slot::Mass(amount) => mass(ui, amount, 1.0),
        Slot::Shape(form) => _ = shape::form(ui, form, None),
        // Only joints refer to entities, and their section draws those rows itself.
        Slot::Entity(_) => {}
        Slot::Choice(choice) => {
            let mut index = choice.index();
            let words = choice.words().iter().copied().zip(0..).collect::<Vec<_>>();
            form::variant(ui, label, &mut index, &words);
            choice.choose(index);
        }
        Slot::Optional(inner) => optional(ui, row, inner),
        Slot::Table(table) => _ = ui.push_id(label, |ui| ui.indent(label, |ui| rows(ui, table, &mut plain, |_| {}))),
        Slot::List(items) => _ = ui.push_id(row.key, |ui| list(ui, row, items)),
    }
}

/// Shows a list's length with buttons that change it, and then its items. An item that is a table is collapsed.
fn list(ui: &mut Ui, row: &Row, items: &mut dyn List) {
    let mut removed = None;
    form::row(ui, row.label, |ui| {
        ui.label(items.count().to_string());
        if ui.button("+").on_hover_text("Add a copy of the last").clicked() {
            items.grow(row);
        }
        if ui.add_enabled(items.count() > 0, egui::Button::new("-")).on_hover_text("Remove the last").clicked() {
            removed = Some(items.count() - 1);
        }
    });
    for index in 0..items.count() {
        match items.item(index) {
            Slot::Table(table) => {
                ui.collapsing(format!("{} [{index}]", row.label), |ui| {
                    rows(ui, table, &mut plain, |_| {});
                    if ui.button("Remove").clicked() && removed.is_none() {
                        removed = Some(index);
                    }
                });
            }
            slot => _ = ui.push_id(index, |ui| value(ui, &Row { label: "", ..*row }, slot)),
        }
    }
    if let Some(index) = removed {
        items.discard(index);
    }
}

/// A [`CustomRow`] that leaves every row to the default.
pub(super) fn plain<'s>(_: &mut Ui, _: &Row, slot: Slot<'s>) -> Option<Slot<'s>> {
    Some(slot)
}

/// Shows a checkbox for an optional value. A number or a range goes beside it, and anything larger below.
pub(super) fn optional(ui: &mut Ui, row: &Row, inner: &mut dyn Optional) {
    let is_below = form::row(ui, row.label, |ui| {
        let mut on = inner.value().is_some();
        if ui.checkbox(&mut on, "").changed() {
            inner.turn(on, row);
        }
        match inner.value() {
            None => _ = ui.weak(row.off),
            Some(Slot::Number(number)) => _ = Unit::of(row).field(ui, ui.available_width(), number),
            Some(Slot::Range(range)) => range_fields(ui, range, &Unit::of(row)),
            Some(_) => return true,
        }
        false
    });
    if let Some(slot) = inner.value()
        && is_below
    {
        ui.push_id(row.key, |ui| value(ui, &Row { label: "", ..*row }, slot));
    }
}

fn freedom(ui: &mut Ui, row: &Row, axis: &mut Freedom) {
    let limited = if matches!(axis, Freedom::Limited(_)) { *axis } else { Freedom::Limited([-row.first, row.first]) };
    form::variant(ui, row.label, axis, &[("locked", Freedom::Locked), ("free", Freedom::Free), ("limited", limited)]);
    if let Freedom::Limited(range) = axis {
        ui.push_id(row.key, |ui| form::row(ui, "", |ui| range_fields(ui, range, &Unit::of(row))));
    }
}

fn range_fields(ui: &mut Ui, range: &mut [f32; 2], unit: &Unit) {
    let width = (ui.available_width() - ui.spacing().item_spacing.x) / 2.0;
    for end in range {
        unit.field(ui, width, end);
    }
}

/// Shows a rotation as Euler angles. Many sets of angles give the same rotation, so the last typed set is remembered to
/// keep the fields from jumping.
pub(super) fn rotation(ui: &mut Ui, label: &str, rotation: &mut Quat) {
    let id = ui.scope_id().with(("angles", label));
    let typed = ui.data(|data| data.get_temp::<(Quat, Vec3)>(id)).filter(|(then, _)| then == rotation);
    let before = typed.map_or_else(|| rotation_to_degrees(*rotation), |(_, degrees)| degrees);
    let mut degrees = before;
    form::vector(ui, label, &mut degrees, Unit::new(0.5, "°"));
    if degrees.to_array().map(f32::to_bits) != before.to_array().map(f32::to_bits) {
        let degrees = degrees.map(|angle| if angle.is_finite() { angle } else { 0.0 });
        *rotation = rotation_from_degrees(degrees);
        ui.data_mut(|data| data.insert_temp(id, (*rotation, degrees)));
    }
}

fn locks(ui: &mut Ui, label: &str, lock: &mut LockedAxes, axes: [LockedAxes; 3]) {
    form::row(ui, label, |ui| {
        for (axis, name) in axes.into_iter().zip(["X", "Y", "Z"]) {
            let mut locked = lock.contains(axis);
            ui.checkbox(&mut locked, name);
            lock.set(axis, locked);
        }
    });
}

/// The rows for a body's mass and density. `total` is the mass that the simulation has worked out.
pub(super) fn mass(ui: &mut Ui, mass: &mut Mass, total: f32) {
    let (mut kilograms, mut density) = match *mass {
        Mass::Total(given) => (given, None),
        Mass::Density(given) => (total, Some(given)),
        _ => (total, None),
    };
    let shown = kilograms;
    match density {
        Some(_) => form::read_only(ui, "Mass", format!("{} kg", form::format_number(kilograms.into()))),
        None => form::number(ui, "Mass", &mut kilograms, Unit::new(0.05, " kg").at_least(0.001)),
    }
    // A mass that the user enters is no longer automatic.
    let mut is_automatic = *mass == Mass::Auto && kilograms == shown;
    if density.is_none() {
        form::row(ui, "Automatic mass", |ui| {
            ui.checkbox(&mut is_automatic, "").on_hover_text("1 kg, or what the colliders' densities come to");
        });
    }
    form::optional(ui, "Density", &mut density, "from the mass", 500.0, Unit::DENSITY);
    *mass = match density {
        Some(density) => Mass::Density(density),
        None if is_automatic => Mass::Auto,
        None => Mass::Total(kilograms),
    };
}
