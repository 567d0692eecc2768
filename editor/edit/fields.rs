//! Comparing and copying the single fields of components, through their tables.

use glam::{Quat, Vec3};
use topple_physics::table::{Row, Slot, Table};
use topple_physics::{Layers, LockedAxes, Mass, Shape};
use topple_scene::{rotation_from_degrees, rotation_to_degrees};

use super::record::Record;

/// Two numbers that differ by less than this, or by this fraction of the larger, differ only by rounding.
const ROUNDING: f32 = 1e-4;

/// The index of the joint in [`tables`].
pub(crate) const JOINT_TABLE: usize = 2;

/// An owned copy of the value in a table's [`Slot`].
#[derive(PartialEq)]
pub(crate) enum Value {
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

    /// Whether the two values are equal but for rounding.
    pub(super) fn is_near(&self, other: &Self) -> bool {
        let is_near = |a: f32, b: f32| (a - b).abs() <= ROUNDING * a.abs().max(b.abs()).max(1.0);
        match (self, other) {
            (Self::Vector(a), Self::Vector(b)) => (0..3).all(|axis| is_near(a[axis], b[axis])),
            (&Self::Rotation(a), &Self::Rotation(b)) => a.abs_diff_eq(b, ROUNDING) || a.abs_diff_eq(-b, ROUNDING),
            (Self::Range(a), Self::Range(b)) => is_near(a[0], b[0]) && is_near(a[1], b[1]),
            (Self::Number(a), Self::Number(b)) => (a - b).abs() <= ROUNDING * a.abs(),
            (Self::Optional(Some(a)), Self::Optional(Some(b))) => a.is_near(b),
            (Self::Table(a), Self::Table(b)) | (Self::List(a), Self::List(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.is_near(b))
            }
            _ => self == other,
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

pub(crate) fn write_rows(table: &mut dyn Table, new: &[Value], old: Option<&[Value]>, includes: impl Fn(&Row) -> bool) {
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
pub(crate) fn merge_changed_axes(old: Vec3, new: Vec3, target: Vec3) -> Vec3 {
    Vec3::select(old.cmpeq(new), target, new)
}

/// `target`, with the Euler angles that differ between `old` and `new` taken from `new`.
pub(crate) fn merge_changed_angles(old: Quat, new: Quat, target: Quat) -> Quat {
    if old == new {
        return target;
    }
    let [old, new, target] = [old, new, target].map(rotation_to_degrees);
    rotation_from_degrees(Vec3::select((old - new).abs().cmplt(Vec3::splat(1e-3)), target, new))
}

/// Repeats the edit from `old` to `new` on `target`, for the fields that `includes` accepts.
pub(super) fn copy_changed_fields<T: Table + Clone>(old: &T, new: &T, target: &mut T, includes: impl Fn(&Row) -> bool) {
    write_rows(target, &values(&mut new.clone()), Some(&values(&mut old.clone())), includes);
}

/// Repeats the edit from `old` to `new` on a component that may have other values than `old`.
fn merge<T: Table + Clone + PartialEq>(old: &Option<T>, new: &Option<T>, target: &mut Option<T>) {
    match (old, new, &mut *target) {
        _ if old == new => {}
        (Some(old), Some(new), Some(target)) if target != old => copy_changed_fields(old, new, target, |_| true),
        _ => target.clone_from(new),
    }
}

macro_rules! tables {
    ($($key:ident: $extra:ident,)*) => {
        tables! { @all body: Body, collider: Collider, joint: Joint, $($key: $extra,)* }
    };
    (@all $($key:ident: $name:ident,)*) => {
        /// The name of each of [`tables`].
        pub(super) const TABLE_NAMES: &[&str] = &[$(stringify!($name)),*];

        /// The record's components as tables, in the same order for every record.
        pub(crate) fn tables(record: &mut Record) -> Vec<Option<&mut dyn Table>> {
            vec![$(record.$key.as_mut().map(|component| component as &mut dyn Table)),*]
        }

        /// Copies the whole component with this index in [`tables`], or removes it if `from` has none.
        pub(super) fn copy_table(index: usize, from: &Record, to: &mut Record) {
            $(if TABLE_NAMES[index] == stringify!($name) {
                to.$key.clone_from(&from.$key);
            })*
        }

        /// `target`, after the edit from `old` to `new`. A component with a table gets only the fields that changed.
        pub(super) fn merged(old: &Record, new: &Record, target: &Record) -> Record {
            let mut result = target.clone();
            result.take_changed_components(old, new);
            $(
                result.$key.clone_from(&target.$key);
                merge(&old.$key, &new.$key, &mut result.$key);
            )*
            result
        }
    };
}
topple_physics::with_extras!(tables);

pub(crate) fn all_values(record: &Record) -> Vec<Option<Vec<Value>>> {
    tables(&mut record.clone()).into_iter().map(|table| table.map(values)).collect()
}
