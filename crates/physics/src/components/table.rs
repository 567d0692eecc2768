//! Reflection over a component's fields, for scene files and the inspector. It is not part of the API.
//!
//! The macro `table!` declares a struct and its rows at once.

use glam::{Quat, Vec3};
use hecs::Entity;

use super::{Freedom, Layers, LockedAxes, Mass};
use crate::rules::Faults;
use crate::{Invalid, Shape};

/// A struct whose fields can be visited one by one.
pub trait Table {
    /// Calls `visit` on each public field in order. If `visit` changes the kind, all fields get that kind's defaults.
    fn walk(&mut self, visit: &mut dyn FnMut(&Row, Slot<'_>));

    /// The type's defaults, and the defaults of this value's kind. A field that equals both need not be stored.
    fn defaults(&self) -> [Box<dyn Table>; 2];

    /// A value with every field at its default.
    fn blank() -> Self
    where
        Self: Sized;
}

/// Validation for a [`Table`].
pub(crate) trait Repair: Table + Clone {
    /// The defaults of this value's kind.
    fn own_defaults(&self) -> Self;

    /// Replaces each invalid field by that of `good`, and adds an entry to `faults` for it.
    fn repair(&mut self, good: &Self, faults: &mut Faults);

    /// The first invalid field, as an error.
    fn first_fault(&self) -> Result<(), Invalid> {
        Faults::first(|faults| self.clone().repair(&self.own_defaults(), faults))
    }
}

/// The metadata of one field.
#[derive(Clone, Copy)]
pub struct Row {
    /// The field's key in a scene file.
    pub key: &'static str,
    /// The field's label in the inspector.
    pub label: &'static str,
    pub unit: Unit,
    /// The range to which the inspector clamps each number.
    pub range: [f32; 2],
    /// Whether the component's present kind has this field. `None` if every kind has it.
    pub applies: Option<bool>,
    /// Whether the inspector shows the field.
    pub shown: bool,
    /// Whether the inspector puts the field in its collapsed "More" section.
    pub advanced: bool,
    /// For an optional field, the text that says what `None` means.
    pub off: &'static str,
    /// The number that an optional field starts at when it is turned on, or that a list's first item starts at.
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

/// How the inspector shows and drags a number.
#[derive(Clone, Copy)]
pub struct Unit {
    pub symbol: &'static str,
    /// How much a drag of one pixel changes the displayed value.
    pub step: f32,
    /// Whether the value is shown in degrees, although the API has it in radians.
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

/// A mutable reference to a field's value. A new variant does not compile until scene files and the inspector handle
/// it.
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

/// An enum whose variants each have a name.
pub trait Choice {
    fn words(&self) -> &'static [&'static str];
    fn index(&self) -> usize;
    fn choose(&mut self, index: usize);
}

/// A field of type `Option<T>`.
pub trait Optional {
    fn value(&mut self) -> Option<Slot<'_>>;
    /// Makes the field `Some` if `on`, and otherwise `None`. A field that is already `Some` keeps its value.
    fn turn(&mut self, on: bool, row: &Row);
}

/// A field of type `Vec<T>`. Its items share one row.
pub trait List {
    fn count(&self) -> usize;
    fn item(&mut self, index: usize) -> Slot<'_>;
    /// Replaces the list by `count` items with their initial value.
    fn reset(&mut self, count: usize, row: &Row);
    /// Adds a copy of the last item, or an initial item if the list is empty.
    fn grow(&mut self, row: &Row);
    fn discard(&mut self, index: usize);
}

/// A type that a public field may have.
pub(crate) trait Value: Identical + Sized {
    fn slot(&mut self) -> Slot<'_>;

    /// The initial value of an optional field that is turned on, or of a new item of a list.
    fn first(row: &Row) -> Self;

    /// Repairs the nested fields, if the value has any. See [`Repair::repair`].
    fn repair_within(&mut self, _good: Option<&Self>, _faults: &mut Faults) {}
}

/// Bitwise equality: 0.0 differs from −0.0, as it does in the hash of a state.
pub(crate) trait Identical: PartialEq {
    fn is(&self, other: &Self) -> bool {
        self == other
    }
}

/// Implements [`Value`] and [`Identical`] from lines of `Slot(Type): initial value, by conversion to floats`.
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
        match (self, other) {
            (Some(a), Some(b)) => a.is(b),
            (None, None) => true,
            _ => false,
        }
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
        if let Some(value) = self {
            value.repair_within(good.and_then(Option::as_ref), faults);
        }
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
        self.len() == other.len() && self.iter().zip(other).all(|(a, b)| a.is(b))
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
            let old_fault_count = faults.0.len();
            item.repair_within(good.and_then(|good| good.get(index)), faults);
            for fault in &mut faults.0[old_fault_count..] {
                fault.field = format!("[{index}].{}", fault.field);
            }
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

/// Repairs the values nested in a field. A fault in an item of a list is named as in `wheels[2].radius`.
pub(crate) fn repair_field<T: Value>(value: &mut T, good: &T, field: &str, faults: &mut Faults) {
    let old_fault_count = faults.0.len();
    value.repair_within(Some(good), faults);
    for fault in &mut faults.0[old_fault_count..] {
        if fault.field.starts_with('[') {
            fault.field.insert_str(0, field);
        }
    }
}

/// Deserializes a field into `Some`, so that a missing field can be told from one whose value is `None`.
pub(crate) fn given<'de, D: serde::Deserializer<'de>, T: serde::Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}
