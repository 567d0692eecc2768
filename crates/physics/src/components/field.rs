use glam::Vec3;

use super::extra::Extra;
use super::table::{Repair, Unit, row};
use crate::Invalid;
use crate::rules::{DIRECTION, LENGTH, MASS, NON_NEGATIVE, SIGNED, VELOCITY};

table! {
    /// Pulls, pushes or floats the dynamic bodies that overlap the entity's [`Collider`](crate::Collider).
    ///
    /// That collider acts as a sensor, whatever its `sensor` field says. Its layers choose which bodies are affected.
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

    /// The kind of field: radial, directional or water.
    pub kind: FieldKind = kind => { row: row("Type").key("type") }
    /// How strongly the field pushes: in m/s², or in newtons if `by_force` is set.
    ///
    /// A [`Radial`](FieldKind::Radial) field pushes away from the entity's origin, so a negative strength pulls. A
    /// [`Directional`](FieldKind::Directional) field pushes along `direction`.
    pub strength: f32 = 0.0 => {
        with: with_strength(f32),
        rule: SIGNED,
        row: row("Strength").unit(if field.by_force { Unit::FORCE } else { Unit::ACCELERATION }).shown(!field.is_water()),
    }
    /// The direction of a [`Directional`](FieldKind::Directional) field, in the entity's local axes. Its length is
    /// ignored.
    pub direction: Vec3 = Vec3::Y => {
        with: with_direction(Vec3),
        rule: DIRECTION,
        row: row("Direction").shown(field.kind == FieldKind::Directional),
    }
    /// Whether `strength` is a force, which moves heavy bodies less, and not an acceleration.
    pub by_force: bool = false => { with: with_by_force(bool), row: row("Apply as force").shown(!field.is_water()) }
    /// The distance from the entity's origin at which `strength` has faded linearly to zero.
    ///
    /// A [`Radial`](FieldKind::Radial) field measures it to a body's nearest point. It pushes harder on that side, and so
    /// turns a body that is large for the distance.
    pub falloff: Option<f32> = None => {
        with: with_falloff(f32),
        rule: LENGTH,
        row: row("Falloff").unit(Unit::METRES).optional("none", 5.0).shown(!field.is_water()),
    }
    /// Whether a solid collider shields what it hides from the entity's origin, as a wall does from a blast.
    pub cover: bool = false => { with: with_cover(bool), row: row("Stopped by cover").shown(!field.is_water()) }
    /// The linear drag: a body's velocity relative to `flow` decays as e^(−drag·t).
    ///
    /// In water, that is the rate for a body that is afloat or all under, along its most
    /// streamlined direction. It is greater in a direction in which more of the body faces the flow.
    pub drag: f32 = kind.default_drag() => { with: with_drag(f32), rule: NON_NEGATIVE as "field.drag", row: row("Drag") }
    /// The angular drag: a body's angular velocity decays as e^(−angular_drag·t). In water it is scaled as `drag` is.
    pub angular_drag: f32 = kind.default_drag() => {
        with: with_angular_drag(f32),
        rule: NON_NEGATIVE as "field.angular_drag",
        row: row("Angular drag"),
    }
    /// The velocity of the air or water along the world's axes. If the entity's body moves, its velocity is added.
    pub flow: Vec3 = Vec3::ZERO => { with: with_flow(Vec3), rule: VELOCITY, row: row("Flow").unit(Unit::SPEED) }
    /// The density of [`Water`](FieldKind::Water), in kg/m³.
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
        /// Pushes in one direction: wind or a lift shaft.
        Directional = "directional",
        /// Fills the region with water, which lifts each body by the weight that it displaces.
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

    /// Checks every field, and returns the first value that the simulation would reject.
    pub fn validate(&self) -> Result<(), Invalid> {
        self.first_fault()
    }

    fn is_water(&self) -> bool {
        self.kind == FieldKind::Water
    }
}

impl FieldKind {
    fn default_drag(self) -> f32 {
        if self == Self::Water { 2.0 } else { 0.0 }
    }
}

impl Extra for Field {
    type Edit = Self;

    const IS_REGION: bool = true;
}
