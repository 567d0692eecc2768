//! The bounds of the values that the simulation takes. Each is far beyond real use, and near enough
//! that PhysX's arithmetic stays finite.

use std::ops::RangeInclusive;

/// The largest coordinate or size, in metres.
pub const COORDINATE: f32 = 1e7;
/// The largest component of a velocity or an acceleration.
pub const SPEED: f32 = 1e6;
/// The largest component of a force, torque or impulse.
pub const FORCE: f32 = 1e15;
/// A mass in kilograms, or a density in kilograms a cubic metre.
pub const MASS: RangeInclusive<f32> = 1e-9..=1e12;
/// The magnitude of a scale.
pub const SCALE: RangeInclusive<f32> = 1e-6..=1e6;
/// The time step, in seconds.
pub const DT: RangeInclusive<f32> = 1e-6..=1.0;
/// How many ancestors an entity may have.
pub const DEPTH: usize = 256;
/// How many shapes a dynamic or kinematic body may have. A collider is one, or one for each of its hulls.
pub const SHAPES: usize = 65_535;
/// How many neighbours the crowded shapes of a scene may have in all, which is about 700 bodies in one place. A body
/// that is spawned or teleported past this waits, with a [`Problem`](crate::Problem), until there is room.
pub const CROWD_NEIGHBOURS: usize = 500_000;
/// How many colliders the sensors of a scene may see in all. A sensor past this sees nothing, and has a
/// [`Problem`](crate::Problem), until there is room.
pub const SENSOR_OVERLAPS: usize = 500_000;
