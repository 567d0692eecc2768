//! Editing several entities at once. The inspector shows the last selected entity, and each change to it is applied to
//! the others.

use egui::Ui;
use hecs::Entity;
use topple_physics::Collider;

use super::shape;
use crate::edit::fields::{JOINT_TABLE, all_values, merge_changed_angles, merge_changed_axes, tables, write_rows};
use crate::edit::{Record, Session};

/// How many selected entities are compared in each frame, which bounds the cost of a large selection.
const MAX_COMPARED: usize = 200;
/// Adds the component to `target`, or removes it, if the edit from `old` to `new` did that.
fn mirror_presence<T: Clone>(old: &Option<T>, new: &Option<T>, target: &mut Option<T>) {
    if old.is_some() != new.is_some() && target.is_some() != new.is_some() {
        target.clone_from(new);
    }
}

macro_rules! extras {
    ($($key:ident: $extra:ident,)*) => {
        fn mirror_extras(old: &Record, new: &Record, target: &mut Record) {
            $(mirror_presence(&old.$key, &new.$key, &mut target.$key);)*
        }
    };
}
topple_physics::with_extras!(extras);

/// Applies the edit from `old` to `new` to the other selected entities. Leaves out those that it would make invalid.
pub(super) fn apply_to_others(session: &Session, old: &Record, new: &Record) -> Vec<(Entity, Record)> {
    let old_values = all_values(old);
    let new_values = all_values(new);
    let shapes = old.collider.as_ref().zip(new.collider.as_ref()).map(|(old, new)| (&old.shape, &new.shape));
    let new_kind = shapes.filter(|(old, new)| shape::name(old) != shape::name(new)).map(|(_, new)| shape::name(new));
    let follow = |&entity: &Entity| {
        let before = Record::of(&session.world, entity)?;
        let mut target = before.clone();
        for ((table, old), new) in tables(&mut target).into_iter().zip(&old_values).zip(&new_values) {
            if let (Some(table), Some(old), Some(new)) = (table, old, new) {
                write_rows(table, new, Some(old), |_| true);
            }
        }
        if old.ignores != new.ignores {
            target.ignores.clone_from(&new.ignores);
        }
        // Only the edited dimensions of a shape are copied.
        if let Some((old, new)) = shapes.filter(|(old, new)| old != new)
            && let (Some(own), Some(collider)) = (&before.collider, &mut target.collider)
        {
            collider.shape = own.shape.clone();
            shape::follow(old, new, &mut collider.shape);
        }
        // A new kind of shape is fitted to each entity separately.
        if let Some((kind, mut collider)) = new_kind.zip(before.collider.clone()) {
            shape::fit(&mut collider, kind, target.mesh.as_ref());
            target.collider = Some(collider);
        }
        // A joint only takes the edit if it is of the same kind as the edited one, before and after.
        let kind = |record: &Record| record.joint.map(|joint| joint.kind);
        if kind(old) != kind(new) || kind(new) != kind(&before) {
            target.joint = before.joint;
        }
        let Some(transform) = &mut target.transform else { return Some((entity, target)) };
        if let Some((old, new)) = old.transform.zip(new.transform) {
            transform.position = merge_changed_axes(old.position, new.position, transform.position);
            transform.rotation = merge_changed_angles(old.rotation, new.rotation, transform.rotation);
            transform.scale = merge_changed_axes(old.scale, new.scale, transform.scale);
        }
        mirror_presence(&old.body, &new.body, &mut target.body);
        mirror_presence(&old.collider, &new.collider, &mut target.collider);
        mirror_extras(old, new, &mut target);
        if old.color != new.color {
            target.color = new.color;
        }
        if target.mesh.is_some() && target.body.is_some() && before.body.is_none() {
            target.collider.get_or_insert_with(Collider::mesh_box);
        }
        is_consistent(&target).then_some((entity, target))
    };
    session.selection.iter().rev().skip(1).filter_map(follow).collect()
}

/// Whether the record's collider needs a mesh that the record does not have.
fn lacks_mesh(record: &Record) -> bool {
    record.mesh.is_none() && record.collider.as_ref().is_some_and(|collider| collider.shape.needs_mesh())
}

/// Whether the record's components can be on one entity together.
fn is_consistent(record: &Record) -> bool {
    let is_solid = record.body.is_some() || record.collider.is_some();
    let is_solid_character = record.character.is_some() && is_solid;
    let needs_collider = record.field.is_some() || (record.mesh.is_some() && record.body.is_some());
    let lacks_collider = needs_collider && record.collider.is_none();
    !(is_solid_character || lacks_collider || lacks_mesh(record))
}

/// Shows a button for each field in which the selected entities differ. If one is clicked, returns the entities with
/// that field set to the last entity's value.
pub(super) fn differences(ui: &mut Ui, session: &Session) -> Vec<(Entity, Record)> {
    let records =
        session.selection.iter().rev().filter_map(|&entity| Some((entity, Record::of(&session.world, entity)?)));
    let Some((_, mut last)) = records.clone().next() else { return Vec::new() };
    let last_values = all_values(&last);
    let others: Vec<_> = records.clone().skip(1).take(MAX_COMPARED).map(|(_, record)| all_values(&record)).collect();
    let mut differing = Vec::new();
    for (table_index, table) in tables(&mut last).into_iter().enumerate() {
        let (Some(table), Some(last_values)) = (table, &last_values[table_index]) else { continue };
        let mut index = 0;
        table.walk(&mut |row, _| {
            let differs = others
                .iter()
                .flat_map(|other| &other[table_index])
                .any(|other| other.get(index) != last_values.get(index));
            // A joint's kind decides what its other fields mean, so it cannot be copied alone.
            let is_joint_kind = table_index == JOINT_TABLE && row.key == "type";
            if differs && row.shown && !is_joint_kind {
                differing.push((table_index, *row));
            }
            index += 1;
        });
    }
    let mut chosen = None;
    ui.horizontal_wrapped(|ui| {
        ui.weak(format!(
            "Edits apply to all {}.{}",
            session.selection.len(),
            if differing.is_empty() { "" } else { " They differ in" }
        ));
        for (table_index, row) in differing {
            if ui.small_button(row.label.to_lowercase()).on_hover_text("Set all of them to the value below").clicked() {
                chosen = last_values[table_index].as_ref().map(|values| (table_index, row.key, values));
            }
        }
    });
    let Some((table_index, key, values)) = chosen else { return Vec::new() };
    let unify = |(entity, mut record): (Entity, Record)| {
        write_rows(tables(&mut record).swap_remove(table_index)?, values, None, |row| row.key == key);
        (!lacks_mesh(&record)).then_some((entity, record))
    };
    records.filter_map(unify).collect()
}
