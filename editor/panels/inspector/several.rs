//! Editing several entities at once. The inspector shows the last, and what changes in that changes in the others.

use egui::Ui;
use glam::{Quat, Vec3};
use hecs::Entity;
use topple_physics::table::{Row, Slot, Table};
use topple_physics::{Collider, Layers, LockedAxes, Mass, Shape};
use topple_scene::{rotation_from_degrees, rotation_to_degrees};

use super::shape;
use crate::edit::{Record, Session};

/// How many of the selection are searched for differences in each frame.
const MOST_COMPARED: usize = 200;

/// A copy of what a slot holds.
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
    /// What each entity keeps to itself.
    Own,
}

impl Value {
    fn of(slot: Slot<'_>) -> Self {
        match slot {
            Slot::Flag(flag) => Self::Flag(*flag),
            Slot::Count(count) => Self::Count(*count),
            Slot::Number(number) => Self::Number(*number),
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
            _ => Self::Own,
        }
    }

    /// Writes the parts of it that differ from `old`, or with no `old` all of it.
    fn write(&self, old: Option<&Self>, row: &Row, slot: Slot<'_>) {
        match (self, old, slot) {
            _ if Some(self) == old => {}
            (&Self::Vector(new), Some(&Self::Vector(old)), Slot::Vector(own)) => *own = by_axis(old, new, *own),
            (&Self::Rotation(new), Some(&Self::Rotation(old)), Slot::Rotation(own)) => *own = by_angle(old, new, *own),
            (Self::Layers(new), Some(Self::Layers(old)), Slot::Layers(own)) if (old.0 ^ new.0).count_ones() == 1 => {
                own.0 ^= (own.0 ^ new.0) & (old.0 ^ new.0)
            }
            (&Self::Axes(new), Some(&Self::Axes(old)), Slot::Axes(own)) => {
                use LockedAxes as L;
                let axes = [L::X, L::Y, L::Z, L::ROT_X, L::ROT_Y, L::ROT_Z].into_iter();
                axes.filter(|&axis| old.contains(axis) != new.contains(axis))
                    .for_each(|axis| own.set(axis, new.contains(axis)));
            }
            (Self::Shape(new), Some(Self::Shape(old)), Slot::Shape(own)) => shape::follow(old, new, own),
            (Self::Shape(new), _, Slot::Shape(own)) => *own = new.clone(),
            (Self::Flag(new), _, Slot::Flag(own)) => *own = *new,
            (Self::Count(new), _, Slot::Count(own)) => *own = *new,
            (Self::Number(new), _, Slot::Number(own)) => *own = *new,
            (Self::Vector(new), _, Slot::Vector(own)) => *own = *new,
            (Self::Rotation(new), _, Slot::Rotation(own)) => *own = *new,
            (Self::Range(new), _, Slot::Range(own)) => *own = *new,
            (Self::Layers(new), _, Slot::Layers(own)) => *own = *new,
            (Self::Axes(new), _, Slot::Axes(own)) => *own = *new,
            (Self::Mass(new), _, Slot::Mass(own)) => *own = *new,
            (Self::Choice(new), _, Slot::Choice(own)) => own.choose(*new),
            (Self::Optional(new), old, Slot::Optional(own)) => {
                let old = match old {
                    Some(Self::Optional(old)) if own.value().is_some() => old.as_deref(),
                    _ => None,
                };
                own.turn(new.is_some(), row);
                new.iter().zip(own.value()).for_each(|(new, own)| new.write(old, row, own));
            }
            (Self::Table(new), Some(Self::Table(old)), Slot::Table(own)) => write_rows(own, new, Some(old), |_| true),
            (Self::Table(new), _, Slot::Table(own)) => write_rows(own, new, None, |_| true),
            (Self::List(new), Some(Self::List(old)), Slot::List(own)) if new.len() == old.len() => {
                let items = new.iter().zip(old).take(own.count()).enumerate();
                items.for_each(|(index, (new, old))| new.write(Some(old), row, own.item(index)));
            }
            (Self::List(new), _, Slot::List(own)) => {
                own.reset(new.len(), row);
                new.iter().enumerate().for_each(|(index, new)| new.write(None, row, own.item(index)));
            }
            _ => {}
        }
    }
}

fn values(table: &mut dyn Table) -> Vec<Value> {
    let mut values = Vec::new();
    table.walk(&mut |row, slot| values.push(if matches!(row.key, "a" | "b") { Value::Own } else { Value::of(slot) }));
    values
}

fn write_rows(table: &mut dyn Table, new: &[Value], old: Option<&[Value]>, counts: impl Fn(&Row) -> bool) {
    let mut pairs = new.iter().enumerate().map(|(index, new)| (new, old.and_then(|old| old.get(index))));
    table.walk(&mut |row, slot| {
        if let Some((new, old)) = pairs.next().filter(|_| row.applies != Some(false) && counts(row)) {
            new.write(old, row, slot);
        }
    });
}

fn by_axis(old: Vec3, new: Vec3, own: Vec3) -> Vec3 {
    Vec3::select(old.cmpeq(new), own, new)
}

fn by_angle(old: Quat, new: Quat, own: Quat) -> Quat {
    if old == new {
        return own;
    }
    let [old, new, own] = [old, new, own].map(rotation_to_degrees);
    rotation_from_degrees(Vec3::select((old - new).abs().cmplt(Vec3::splat(1e-3)), own, new))
}

/// Adds or removes a component as that was done to the last entity.
fn follow_presence<T: Clone>(old: &Option<T>, new: &Option<T>, own: &mut Option<T>) {
    if old.is_some() != new.is_some() && own.is_some() != new.is_some() {
        own.clone_from(new);
    }
}

macro_rules! tables {
    ($($key:ident: $extra:ident,)*) => {
        /// In the same order for any record.
        fn tables(record: &mut Record) -> Vec<Option<&mut dyn Table>> {
            fn of<T: Table>(component: &mut Option<T>) -> Option<&mut dyn Table> {
                component.as_mut().map(|component| component as _)
            }
            vec![of(&mut record.body), of(&mut record.collider), of(&mut record.joint), $(of(&mut record.$key),)*]
        }

        fn follow_extras(old: &Record, new: &Record, own: &mut Record) {
            $(follow_presence(&old.$key, &new.$key, &mut own.$key);)*
        }
    };
}
topple_physics::with_extras!(tables);

fn all_values(record: &Record) -> Vec<Option<Vec<Value>>> {
    tables(&mut record.clone()).into_iter().map(|table| table.map(values)).collect()
}

/// The other selected entities, changed as the last was from `old` to `new`. One that cannot be is left out.
pub(super) fn followers(session: &Session, old: &Record, new: &Record) -> Vec<(Entity, Record)> {
    let (old_values, new_values) = (all_values(old), all_values(new));
    let shapes = old.collider.as_ref().zip(new.collider.as_ref()).map(|(old, new)| (&old.shape, &new.shape));
    let new_kind = shapes.filter(|(old, new)| shape::name(old) != shape::name(new)).map(|(_, new)| shape::name(new));
    let follow = |&entity: &Entity| {
        let before = Record::of(&session.world, entity)?;
        let mut own = before.clone();
        for ((table, old), new) in tables(&mut own).into_iter().zip(&old_values).zip(&new_values) {
            if let (Some(table), Some(old), Some(new)) = (table, old, new) {
                write_rows(table, new, Some(old), |_| true);
            }
        }
        // Another kind of shape is fitted to each entity, and a joint of another kind is no copy of this one.
        if let Some((kind, mut collider)) = new_kind.zip(before.collider.clone()) {
            shape::fit(&mut collider, kind, own.mesh.as_ref());
            own.collider = Some(collider);
        }
        if [old, new, &before].map(|record| record.joint.map(|joint| joint.kind)).windows(2).any(|two| two[0] != two[1])
        {
            own.joint = before.joint;
        }
        let Some(transform) = &mut own.transform else { return Some((entity, own)) };
        if let Some((old, new)) = old.transform.zip(new.transform) {
            transform.position = by_axis(old.position, new.position, transform.position);
            transform.rotation = by_angle(old.rotation, new.rotation, transform.rotation);
            transform.scale = by_axis(old.scale, new.scale, transform.scale);
        }
        follow_presence(&old.body, &new.body, &mut own.body);
        follow_presence(&old.collider, &new.collider, &mut own.collider);
        follow_extras(old, new, &mut own);
        if old.color != new.color {
            own.color = new.color;
        }
        if own.mesh.is_some() && own.body.is_some() && before.body.is_none() {
            own.collider.get_or_insert_with(Collider::mesh_box);
        }
        let is_solid = own.body.is_some() || own.collider.is_some();
        let lacks_collider =
            own.collider.is_none() && (own.field.is_some() || (own.mesh.is_some() && own.body.is_some()));
        let lacks_mesh =
            own.mesh.is_none() && own.collider.as_ref().is_some_and(|collider| collider.shape.needs_mesh());
        (!(own.character.is_some() && is_solid || lacks_collider || lacks_mesh)).then_some((entity, own))
    };
    session.selection.iter().rev().skip(1).filter_map(follow).collect()
}

/// Names the fields in which the selection differs. Returns its entities with the last's value, if one is clicked.
pub(super) fn differences(ui: &mut Ui, session: &Session) -> Vec<(Entity, Record)> {
    let records =
        session.selection.iter().rev().filter_map(|&entity| Some((entity, Record::of(&session.world, entity)?)));
    let Some((_, mut last)) = records.clone().next() else { return Vec::new() };
    let wanted = all_values(&last);
    let others: Vec<_> = records.clone().skip(1).take(MOST_COMPARED).map(|(_, record)| all_values(&record)).collect();
    let mut differing = Vec::new();
    for (number, table) in tables(&mut last).into_iter().enumerate() {
        let (Some(table), Some(wanted), mut index) = (table, &wanted[number], 0) else { continue };
        table.walk(&mut |row, _| {
            let differs =
                others.iter().flat_map(|other| &other[number]).any(|other| other.get(index) != wanted.get(index));
            // The kind of a joint decides what its other fields mean.
            differing.extend((differs && row.shown && (number, row.key) != (2, "type")).then_some((number, *row)));
            index += 1;
        });
    }
    let mut chosen = None;
    ui.horizontal_wrapped(|ui| {
        ui.weak(format!(
            "A change goes to all {}.{}",
            session.selection.len(),
            if differing.is_empty() { "" } else { " They differ in" }
        ));
        for (number, row) in differing {
            if ui.small_button(row.label.to_lowercase()).on_hover_text("Give all of them the value below").clicked() {
                chosen = wanted[number].as_ref().map(|values| (number, row.key, values));
            }
        }
    });
    let Some((number, key, values)) = chosen else { return Vec::new() };
    let matched = |(entity, mut record): (Entity, Record)| {
        write_rows(tables(&mut record).swap_remove(number)?, values, None, |row| row.key == key);
        let lacks_mesh =
            record.mesh.is_none() && record.collider.as_ref().is_some_and(|collider| collider.shape.needs_mesh());
        (!lacks_mesh).then_some((entity, record))
    };
    records.filter_map(matched).collect()
}
