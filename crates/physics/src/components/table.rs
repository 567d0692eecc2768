//! A component's fields as rows that scene files and the inspector walk. It is no part of the API.
//!
//! The macro `table!` declares a struct and its rows at once.

use glam::{Quat, Vec3};
use hecs::Entity;

use super::{Freedom, Layers, LockedAxes, Mass};
use crate::rules::Faults;
use crate::{Invalid, Shape};

pub trait Table {
    /// Shows `visit` each public field in turn. A change of its kind gives all fields that kind's defaults.
    fn walk(&mut self, visit: &mut dyn FnMut(&Row, Slot<'_>));

    /// Its defaults, and those of its kind. A value need not be written down if it is the same in both.
    fn defaults(&self) -> [Box<dyn Table>; 2];

    /// With each field at its default.
    fn blank() -> Self
    where
        Self: Sized;
}

pub(crate) trait Repair: Table + Clone {
    /// The defaults of its kind.
    fn own_defaults(&self) -> Self;

    /// Swaps each bad value for that of `good`.
    fn repair(&mut self, good: &Self, faults: &mut Faults);

    fn first_fault(&self) -> Result<(), Invalid> {
        Faults::first(|faults| self.clone().repair(&self.own_defaults(), faults))
    }
}

/// What is known of a field beside its value.
#[derive(Clone, Copy)]
pub struct Row {
    /// In a scene file.
    pub key: &'static str,
    /// In the inspector.
    pub label: &'static str,
    pub unit: Unit,
    /// What the inspector keeps each number within.
    pub range: [f32; 2],
    /// Whether this kind of thing has the key at all. `None` if every kind has.
    pub applies: Option<bool>,
    /// Whether the inspector shows it.
    pub shown: bool,
    /// Whether the inspector folds it away.
    pub advanced: bool,
    /// Of an optional field: what it means to be off, and the number that it starts at when turned on.
    pub off: &'static str,
    pub first: f32,
}

/// A row with this label, whose key is its field's name.
pub(crate) const fn row(label: &'static str) -> Row {
    let range = [f32::MIN, f32::MAX];
    Row {
        key: "",
        label,
        unit: Unit::NONE,
        range,
        applies: None,
        shown: true,
        advanced: false,
        off: "none",
        first: 0.0,
    }
}

impl Row {
    pub(crate) const fn key(self, key: &'static str) -> Self {
        Self { key, ..self }
    }

    pub(crate) const fn unit(self, unit: Unit) -> Self {
        Self { unit, ..self }
    }

    pub(crate) const fn applies(self, applies: bool) -> Self {
        Self { applies: Some(applies), shown: self.shown && applies, ..self }
    }

    pub(crate) const fn shown(self, shown: bool) -> Self {
        Self { shown: self.shown && shown, ..self }
    }

    pub(crate) const fn advanced(self) -> Self {
        Self { advanced: true, ..self }
    }

    pub(crate) const fn optional(self, off: &'static str, first: f32) -> Self {
        Self { off, first, ..self }
    }
}

#[derive(Clone, Copy)]
pub struct Unit {
    pub symbol: &'static str,
    /// How much a drag of one pixel changes it, as shown.
    pub step: f32,
    /// Whether people see it in degrees, where the API has radians.
    pub is_angle: bool,
}

impl Unit {
    pub const NONE: Self = Self::new("", 0.01);
    pub const METRES: Self = Self::new(" m", 0.02);
    pub const SPEED: Self = Self::new(" m/s", 0.05);
    pub const ACCELERATION: Self = Self::new(" m/s²", 0.05);
    pub const KILOGRAMS: Self = Self::new(" kg", 0.05);
    pub const DENSITY: Self = Self::new(" kg/m³", 2.0);
    pub const FORCE: Self = Self::new(" N", 1.0);
    pub const TORQUE: Self = Self::new(" N·m", 1.0);
    pub const SECONDS: Self = Self::new(" s", 0.005);
    pub const ANGLE: Self = Self { is_angle: true, ..Self::new("°", 0.5) };
    pub const SPIN: Self = Self { symbol: "°/s", ..Self::ANGLE };

    pub const fn new(symbol: &'static str, step: f32) -> Self {
        Self { symbol, step, is_angle: false }
    }
}

/// A field's value. A new variant does not compile until scene files and the inspector both take it.
pub enum Slot<'a> {
    Flag(&'a mut bool),
    Count(&'a mut u32),
    Number(&'a mut f32),
    Vector(&'a mut Vec3),
    Rotation(&'a mut Quat),
    /// A low and a high number.
    Range(&'a mut [f32; 2]),
    Layers(&'a mut Layers),
    Axes(&'a mut LockedAxes),
    Freedom(&'a mut Freedom),
    Mass(&'a mut Mass),
    Shape(&'a mut Shape),
    Entity(&'a mut Entity),
    Choice(&'a mut dyn Choice),
    Optional(&'a mut dyn Optional),
    Table(&'a mut dyn Table),
    List(&'a mut dyn List),
}

/// One of a few words.
pub trait Choice {
    fn words(&self) -> &'static [&'static str];
    fn index(&self) -> usize;
    fn choose(&mut self, index: usize);
}

pub trait Optional {
    fn value(&mut self) -> Option<Slot<'_>>;
    /// Keeps any value that it has, if `on`.
    fn turn(&mut self, on: bool, row: &Row);
}

/// Any number of values of one type, which share a row.
pub trait List {
    fn count(&self) -> usize;
    fn item(&mut self, index: usize) -> Slot<'_>;
    /// Leaves it `count` items, each as a new one starts.
    fn reset(&mut self, count: usize, row: &Row);
    /// Adds a copy of the last item, or a first one.
    fn grow(&mut self, row: &Row);
    fn discard(&mut self, index: usize);
}

/// A type that a public field may have.
pub(crate) trait Value: Identical + Sized {
    fn slot(&mut self) -> Slot<'_>;

    /// What an optional field starts at.
    fn first(row: &Row) -> Self;

    /// For one that has fields of its own. See [`Repair::repair`].
    fn repair_within(&mut self, _good: Option<&Self>, _faults: &mut Faults) {}
}

/// Equality under which a zero differs from its negative, as it does in a state's hash.
pub(crate) trait Identical: PartialEq {
    fn is(&self, other: &Self) -> bool {
        self == other
    }
}

macro_rules! values {
    ($($slot:ident($type:ty): $first:expr $(, by $bits:expr)?;)*) => {$(
        impl Value for $type {
            fn slot(&mut self) -> Slot<'_> {
                Slot::$slot(self)
            }

            fn first(row: &Row) -> Self {
                ($first)(row.first)
            }
        }

        impl Identical for $type {$(
            fn is(&self, other: &Self) -> bool {
                ($bits)(*self).map(f32::to_bits) == ($bits)(*other).map(f32::to_bits)
            }
        )?}
    )*};
}

values! {
    Flag(bool): |_| true;
    Count(u32): |first| first as u32;
    Number(f32): |first| first, by |number: f32| [number];
    Vector(Vec3): Vec3::splat, by <[f32; 3]>::from;
    Rotation(Quat): |_| Quat::IDENTITY, by <[f32; 4]>::from;
    Range([f32; 2]): |first: f32| [-first, first], by |range: [f32; 2]| range;
    Layers(Layers): |_| Layers::DEFAULT;
    Axes(LockedAxes): |_| LockedAxes::NONE;
    Mass(Mass): Mass::Total;
    Shape(Shape): |_| Shape::MeshBox;
    Entity(Entity): |_| Entity::DANGLING;
}

impl<T: Identical> Identical for Option<T> {
    fn is(&self, other: &Self) -> bool {
        self.as_ref().zip(other.as_ref()).map_or(self.is_none() && other.is_none(), |(own, other)| own.is(other))
    }
}

impl<T: Value> Value for Option<T> {
    fn slot(&mut self) -> Slot<'_> {
        Slot::Optional(self)
    }

    fn first(row: &Row) -> Self {
        Some(T::first(row))
    }

    fn repair_within(&mut self, good: Option<&Self>, faults: &mut Faults) {
        self.iter_mut().for_each(|value| value.repair_within(good.and_then(Option::as_ref), faults));
    }
}

impl<T: Value> Optional for Option<T> {
    fn value(&mut self) -> Option<Slot<'_>> {
        self.as_mut().map(T::slot)
    }

    fn turn(&mut self, on: bool, row: &Row) {
        *self = on.then(|| self.take().unwrap_or_else(|| T::first(row)));
    }
}

impl<T: Identical> Identical for Vec<T> {
    fn is(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().zip(other).all(|(own, other)| own.is(other))
    }
}

impl<T: Value + Clone> Value for Vec<T> {
    fn slot(&mut self) -> Slot<'_> {
        Slot::List(self)
    }

    fn first(_: &Row) -> Self {
        Self::new()
    }

    fn repair_within(&mut self, good: Option<&Self>, faults: &mut Faults) {
        for (index, item) in self.iter_mut().enumerate() {
            let known = faults.0.len();
            item.repair_within(good.and_then(|good| good.get(index)), faults);
            faults.0[known..].iter_mut().for_each(|fault| fault.field = format!("[{index}].{}", fault.field));
        }
    }
}

impl<T: Value + Clone> List for Vec<T> {
    fn count(&self) -> usize {
        self.len()
    }

    fn item(&mut self, index: usize) -> Slot<'_> {
        self[index].slot()
    }

    fn reset(&mut self, count: usize, row: &Row) {
        *self = vec![T::first(row); count];
    }

    fn grow(&mut self, row: &Row) {
        self.push(self.last().cloned().unwrap_or_else(|| T::first(row)));
    }

    fn discard(&mut self, index: usize) {
        self.remove(index);
    }
}

/// Repairs what a field holds. A fault in an item of a list is named as in `wheels[2].radius`.
pub(crate) fn repair_field<T: Value>(value: &mut T, good: &T, field: &str, faults: &mut Faults) {
    let known = faults.0.len();
    value.repair_within(Some(good), faults);
    let of_items = faults.0[known..].iter_mut().filter(|fault| fault.field.starts_with('['));
    of_items.for_each(|fault| fault.field.insert_str(0, field));
}

/// Reads a field that is there, so that one which is not can be told from a `None`.
pub(crate) fn given<'de, D: serde::Deserializer<'de>, T: serde::Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}
