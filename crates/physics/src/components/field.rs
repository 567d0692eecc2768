use glam::Vec3;

use super::rules::{AMOUNT, Faults, MASS, RATE, SIGNED};
use crate::Invalid;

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
#[non_exhaustive]
pub struct Field {
    /// What it does.
    pub kind: FieldKind,
    /// For [`Radial`](FieldKind::Radial), the push away from the entity's origin, so a negative one pulls; for
    /// [`Directional`](FieldKind::Directional), the push along `direction`. In m/s², or in newtons with `by_force`.
    pub strength: f32,
    /// For [`Directional`](FieldKind::Directional): in the entity's own axes, of any length.
    pub direction: Vec3,
    /// Whether `strength` is a force, which moves heavy bodies less, and not an acceleration.
    pub by_force: bool,
    /// The distance from the entity's origin at which `strength` has faded linearly to nothing.
    pub falloff: Option<f32>,
    /// A body's speed relative to `flow` decays as e^(−drag·t); in water, by the share of it that is submerged.
    pub drag: f32,
    /// The same for spin.
    pub angular_drag: f32,
    /// The velocity of the air or water, in world space.
    pub flow: Vec3,
    /// For [`Water`](FieldKind::Water), in kilograms a cubic metre.
    pub density: f32,
}

/// What a [`Field`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FieldKind {
    /// Pushes away from the entity's origin or pulls towards it: an explosion or a tractor beam.
    Radial,
    /// Pushes one way: wind or a lift shaft.
    Directional,
    /// Buoys each body up by the weight of what it displaces. The surface is the region's highest point.
    Water,
}

impl Field {
    /// A field of this kind with no strength. Water has a density of 1,000 and a drag of 2.
    pub fn new(kind: FieldKind) -> Self {
        let drag = if kind == FieldKind::Water { 2.0 } else { 0.0 };
        Self {
            kind,
            strength: 0.0,
            direction: Vec3::Y,
            by_force: false,
            falloff: None,
            drag,
            angular_drag: drag,
            flow: Vec3::ZERO,
            density: 1000.0,
        }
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

    builders! {
        with_strength: strength = f32,
        with_direction: direction = Vec3,
        with_by_force: by_force = bool,
        with_falloff: falloff = Some(f32),
        with_drag: drag = f32,
        with_angular_drag: angular_drag = f32,
        with_flow: flow = Vec3,
        with_density: density = f32,
    }

    /// The first value that the simulation would not take.
    pub fn validate(&self) -> Result<(), Invalid> {
        Faults::first(|faults| { *self }.repair(&Self::new(self.kind), faults))
    }

    pub(crate) fn repair(&mut self, good: &Self, faults: &mut Faults) {
        faults.check("strength", &mut self.strength, good.strength, &SIGNED);
        faults.check("direction", &mut self.direction, good.direction, &super::rules::DIRECTION);
        faults.check_some("falloff", &mut self.falloff, good.falloff, &super::rules::LENGTH);
        faults.check("field.drag", &mut self.drag, good.drag, &AMOUNT);
        faults.check("field.angular_drag", &mut self.angular_drag, good.angular_drag, &AMOUNT);
        faults.check("flow", &mut self.flow, good.flow, &RATE);
        faults.check("field.density", &mut self.density, good.density, &MASS);
    }
}
