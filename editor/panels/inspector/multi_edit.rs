//! Editing several entities at once. The inspector shows the last selected entity, and each change to it is applied to
//! the others.

use egui::Ui;
use glam::{Quat, Vec3};
use hecs::Entity;
use topple_physics::table::{Row, Slot, Table};
use topple_physics::{Collider, Layers, LockedAxes, Mass, Shape};
use topple_scene::{rotation_from_degrees, rotation_to_degrees};

use super::shape;
use crate::edit::{Record, Session};

/// How many selected entities are compared in each frame, which bounds the cost of a large selection.
const MAX_COMPARED: usize = 200;
/// The index of the joint in [`tables`].
const JOINT_TABLE: usize = 2;

/// An owned copy of the value in a table's [`Slot`].
#[derive(PartialEq)]
enum Value {
    Flag(bool),
    Count(u32),
    Number(f32),
    Vector(Vec3),
    Rotation(Quat),
    Range([f32; 2]),
    Layers(Layers),
    Axes(LockedAxes),
    Mass(Mass),
    Shape(Shape),
    Choice(usize),
    Optional(Option<Box<Value>>),
    Table(Vec<Value>),
    List(Vec<Value>),
    /// A value that is never copied between entities, such as a joint's bodies.
    PerEntity,
}

impl Value {
    fn of(slot: Slot<'_>) -> Self {
        match slot {
            Slot::Flag(flag) => Self::Flag(*flag),
            Slot::Count(count) => Self::Count(*count),
            Slot::Number(value) => Self::Number(*value),
            Slot::Vector(vector) => Self::Vector(*vector),
            Slot::Rotation(rotation) => Self::Rotation(*rotation),
            Slot::Range(range) => Self::Range(*range),
            Slot::Layers(layers) => Self::Layers(*layers),
            Slot::Axes(axes) => Self::Axes(*axes),
            Slot::Mass(mass) => Self::Mass(*mass),
            Slot::Shape(shape) => Self::Shape(shape.clone()),
            Slot::Choice(choice) => Self::Choice(choice.index()),
            Slot::Optional(inner) => Self::Optional(inner.value().map(|slot| Box::new(Self::of(slot)))),
            Slot::Table(table) => Self::Table(values(table)),
            Slot::List(list) => Self::List((0..list.count()).map(|index| Self::of(list.item(index))).collect()),
            _ => Self::PerEntity,
        }
    }

    /// Writes the parts of this value that differ from `old` into `slot`. With no `old`, writes the whole value.
    fn write(&self, old: Option<&Self>, row: &Row, slot: Slot<'_>) {
        match (self, old, slot) {
            _ if Some(self) == old => {}
            (&Self::Vector(new), Some(&Self::Vector(old)), Slot::Vector(target)) => {
                *target = merge_changed_axes(old, new, *target)
            }
            (&Self::Rotation(new), Some(&Self::Rotation(old)), Slot::Rotation(target)) => {
                *target = merge_changed_angles(old, new, *target)
            }
            (Self::Layers(new), Some(Self::Layers(old)), Slot::Layers(target)) if (old.0 ^ new.0).count_ones() == 1 => {
                let toggled = old.0 ^ new.0;
                target.0 = (target.0 & !toggled) | (new.0 & toggled);
            }
            (&Self::Axes(new), Some(&Self::Axes(old)), Slot::Axes(target)) => {
                use LockedAxes as L;
                for axis in [L::X, L::Y, L::Z, L::ROT_X, L::ROT_Y, L::ROT_Z] {
                    if old.contains(axis) != new.contains(axis) {
                        target.set(axis, new.contains(axis));
                    }
                }
            }
            (Self::Shape(new), Some(Self::Shape(old)), Slot::Shape(target)) => shape::follow(old, new, target),
            (Self::Shape(new), _, Slot::Shape(target)) => *target = new.clone(),
            (Self::Flag(new), _, Slot::Flag(target)) => *target = *new,
            (Self::Count(new), _, Slot::Count(target)) => *target = *new,
            (Self::Number(new), _, Slot::Number(target)) => *target = *new,
            (Self::Vector(new), _, Slot::Vector(target)) => *target = *new,
            (Self::Rotation(new), _, Slot::Rotation(target)) => *target = *new,
            (Self::Range(new), _, Slot::Range(target)) => *target = *new,
            (Self::Layers(new), _, Slot::Layers(target)) => *target = *new,
            (Self::Axes(new), _, Slot::Axes(target)) => *target = *new,
            (Self::Mass(new), _, Slot::Mass(target)) => *target = *new,
            (Self::Choice(new), _, Slot::Choice(target)) => target.choose(*new),
            (Self::Optional(new), old, Slot::Optional(target)) => {
                let old = match old {
                    Some(Self::Optional(old)) if target.value().is_some() => old.as_deref(),
                    _ => None,
                };
                target.turn(new.is_some(), row);
                if let (Some(new), Some(target)) = (new, target.value()) {
                    new.write(old, row, target);
                }
            }
            (Self::Table(new), Some(Self::Table(old)), Slot::Table(target)) => {
                write_rows(target, new, Some(old), |_| true)
            }
            (Self::Table(new), _, Slot::Table(target)) => write_rows(target, new, None, |_| true),
            (Self::List(new), Some(Self::List(old)), Slot::List(target)) if new.len() == old.len() => {
                let items = new.iter().zip(old).take(target.count()).enumerate();
                for (index, (new, old)) in items {
                    new.write(Some(old), row, target.item(index));
                }
            }
            (Self::List(new), _, Slot::List(target)) => {
                target.reset(new.len(), row);
                for (index, new) in new.iter().enumerate() {
                    new.write(None, row, target.item(index));
                }
            }
            _ => {}
        }
    }
}

fn values(table: &mut dyn Table) -> Vec<Value> {
    let mut values = Vec::new();
    table.walk(&mut |row, slot| {
        values.push(if matches!(row.key, "a" | "b") { Value::PerEntity } else { Value::of(slot) })
    });
    values
}

fn write_rows(table: &mut dyn Table, new: &[Value], old: Option<&[Value]>, includes: impl Fn(&Row) -> bool) {
    let mut pairs = new.iter().enumerate().map(|(index, new)| (new, old.and_then(|old| old.get(index))));
    table.walk(&mut |row, slot| {
        if let Some((new, old)) = pairs.next()
            && row.applies != Some(false)
            && includes(row)
        {
            new.write(old, row, slot);
        }
    });
}

/// `target`, with the components that differ between `old` and `new` taken from `new`.
fn merge_changed_axes(old: Vec3, new: Vec3, target: Vec3) -> Vec3 {
    Vec3::select(old.cmpeq(new), target, new)
}

/// `target`, with the Euler angles that differ between `old` and `new` taken from `new`.
fn merge_changed_angles(old: Quat, new: Quat, target: Quat) -> Quat {
    if old == new {
        return target;
    }
    let [old, new, target] = [old, new, target].map(rotation_to_degrees);
    rotation_from_degrees(Vec3::select((old - new).abs().cmplt(Vec3::splat(1e-3)), target, new))
}

/// Adds the component to `target`, or removes it, if the edit from `old` to `new` did that.
fn mirror_presence<T: Clone>(old: &Option<T>, new: &Option<T>, target: &mut Option<T>) {
    if old.is_some() != new.is_some() && target.is_some() != new.is_some() {
        target.clone_from(new);
    }
}

macro_rules! tables {
    ($($key:ident: $extra:ident,)*) => {
        /// The record's components as tables, in the same order for every record.
        fn tables(record: &mut Record) -> Vec<Option<&mut dyn Table>> {
            fn of<T: Table>(component: &mut Option<T>) -> Option<&mut dyn Table> {
                component.as_mut().map(|component| component as _)
            }
            vec![of(&mut record.body), of(&mut record.collider), of(&mut record.joint), $(of(&mut record.$key),)*]
        }

        fn mirror_extras(old: &Record, new: &Record, target: &mut Record) {
            $(mirror_presence(&old.$key, &new.$key, &mut target.$key);)*
        }
    };
}
topple_physics::with_extras!(tables);

fn all_values(record: &Record) -> Vec<Option<Vec<Value>>> {
    tables(&mut record.clone()).into_iter().map(|table| table.map(values)).collect()
}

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
