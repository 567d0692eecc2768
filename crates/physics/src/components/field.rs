use glam::Vec3;

use super::extra::Extra;
use super::table::{Repair, Unit, row};
use crate::Invalid;
use crate::rules::{AMOUNT, DIRECTION, LENGTH, MASS, RATE, SIGNED};

table! {
    /// Pulls, pushes or floats the dynamic bodies that overlap the entity's [`Collider`](crate::Collider).
    ///
    /// That collider is a sensor whatever its own flag says, and its layers choose which bodies are affected.
    ///
    /// ```
    /// use topple_physics::{Collider, Field, Transform, glam::Vec3, hecs::World};
    ///
    /// let mut world = World::new();
    /// world.spawn((Transform::from_xyz(0.0, -2.0, 0.0), Collider::cuboid(Vec3::new(50.0, 4.0, 50.0)), Field::water()));
    /// ```
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[doc(alias = "Effector", alias = "buoyancy", alias = "wind")]
    pub struct Field as field, built by Field, kind(kind: FieldKind = FieldKind::Radial);

    /// What it does.
    pub kind: FieldKind = kind => { row: row("Type").key("type") }
    /// For [`Radial`](FieldKind::Radial), the push away from the entity's origin, so a negative one pulls; for
    /// [`Directional`](FieldKind::Directional), the push along `direction`. In m/s², or in newtons with `by_force`.
    pub strength: f32 = 0.0 => {
        with: with_strength(f32),
        rule: SIGNED,
        row: row("Strength").unit(if field.by_force { Unit::FORCE } else { Unit::ACCELERATION }).shown(!field.is_water()),
    }
    /// For [`Directional`](FieldKind::Directional): in the entity's own axes, of any length.
    pub direction: Vec3 = Vec3::Y => {
        with: with_direction(Vec3),
        rule: DIRECTION,
        row: row("Direction").shown(field.kind == FieldKind::Directional),
    }
    /// Whether `strength` is a force, which moves heavy bodies less, and not an acceleration.
    pub by_force: bool = false => { with: with_by_force(bool), row: row("Is a force").shown(!field.is_water()) }
    /// The distance from the entity's origin at which `strength` has faded linearly to nothing.
    pub falloff: Option<f32> = None => {
        with: with_falloff(f32),
        rule: LENGTH,
        row: row("Falloff").unit(Unit::METRES).optional("none", 5.0).shown(!field.is_water()),
    }
    /// A body's speed relative to `flow` decays as e^(−drag·t); in water, by the share of it that is submerged.
    pub drag: f32 = kind.drag() => { with: with_drag(f32), rule: AMOUNT as "field.drag", row: row("Drag") }
    /// The same for spin.
    pub angular_drag: f32 = kind.drag() => {
        with: with_angular_drag(f32),
        rule: AMOUNT as "field.angular_drag",
        row: row("Angular drag"),
    }
    /// The velocity of the air or water, in world space.
    pub flow: Vec3 = Vec3::ZERO => { with: with_flow(Vec3), rule: RATE, row: row("Flow").unit(Unit::SPEED) }
    /// For [`Water`](FieldKind::Water), in kilograms a cubic metre.
    pub density: f32 = 1000.0 => {
        with: with_density(f32),
        rule: MASS as "field.density",
        row: row("Density").unit(Unit::DENSITY).shown(field.is_water()),
    }
}

choices! {
    /// What a [`Field`] does.
    pub enum FieldKind {
        /// Pushes away from the entity's origin or pulls towards it: an explosion or a tractor beam.
        Radial = "radial",
        /// Pushes one way: wind or a lift shaft.
        Directional = "directional",
        /// Buoys each body up by the weight of what it displaces. The surface is the region's highest point.
        Water = "water",
    }
}

impl Field {
    /// A field of this kind with no strength. Water has a density of 1,000 and a drag of 2.
    pub fn new(kind: FieldKind) -> Self {
        Self::of_kind(kind)
    }

    /// Accelerates bodies away from the entity's origin, or towards it if `strength` is negative.
    pub fn radial(strength: f32) -> Self {
        Self { strength, ..Self::new(FieldKind::Radial) }
    }

    /// Accelerates bodies along `direction`.
    pub fn directional(direction: Vec3, strength: f32) -> Self {
        Self { direction, strength, ..Self::new(FieldKind::Directional) }
    }

    /// Still water.
    pub fn water() -> Self {
        Self::new(FieldKind::Water)
    }

    /// The first value that the simulation would not take.
    pub fn validate(&self) -> Result<(), Invalid> {
        self.first_fault()
    }

    fn is_water(&self) -> bool {
        self.kind == FieldKind::Water
    }
}

impl FieldKind {
    fn drag(self) -> f32 {
        if self == Self::Water { 2.0 } else { 0.0 }
    }
}

impl Extra for Field {
    type Edit = Self;
}
