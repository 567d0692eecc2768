//! The state that a vehicle keeps from step to step.

use glam::{Vec2, Vec3};
use hecs::Entity;
use serde::{Deserialize, Serialize};

use crate::components::table::Identical;
use crate::rules::within;
use crate::{Invalid, limits};

/// The state of one wheel after a step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct WheelState {
    /// The steering angle, in radians. Positive is to the left.
    pub steer: f32,
    /// The angular speed about the axle, in radians a second. Positive rolls forwards.
    pub spin: f32,
    /// The rotation about the axle, in radians. It wraps after each full revolution.
    pub angle: f32,
    /// The suspension's compression, from 0 to the wheel's `travel`.
    pub compression: f32,
    /// The normal force between the wheel and the ground, in newtons.
    pub load: f32,
    /// The tyre's friction force, in newtons: x is forwards and y is to the left.
    pub traction: Vec2,
    /// How fast the tread slides over the ground, in m/s: x is forwards and y is to the left.
    pub slip: Vec2,
    /// Whether the tyre has exceeded its grip and is skidding.
    pub skidding: bool,
    /// Where the wheel touches the ground, or `None` if it is in the air.
    pub contact: Option<WheelContact>,
    /// The elastic stretch of a gripping tyre, in metres: x is forwards and y is to the left.
    pub(crate) stretch: Vec2,
}

/// The contact between a wheel and the ground.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct WheelContact {
    /// The entity of the collider that the wheel stands on.
    pub entity: Entity,
    /// The contact point, in world space.
    pub point: Vec3,
    /// The contact normal, in world space. It points out of the ground.
    pub normal: Vec3,
    /// On triangles or a heightfield, the index of the triangle, as in a ray's [`Hit`](crate::Hit).
    #[serde(default)]
    pub triangle: Option<u32>,
}

/// All that the simulation writes to a vehicle. The names of the fields are stored in files.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct VehicleState {
    pub wheels: Vec<WheelState>,
    /// The steering after smoothing by `steer_time`, from −1 to 1.
    pub steer: f32,
    /// The forward speed over the ground, in m/s.
    pub speed: f32,
    pub gear: i32,
    pub rpm: f32,
    /// The seconds until the present gear change is over.
    pub shifting: f32,
    /// The linear and angular velocity that gravity and the wheels alone would have given the body in the last step.
    pub expected: Option<[Vec3; 2]>,
    /// A running mean of the linear and angular velocity that other forces, such as cargo or a trailer, add in a step.
    pub outside: [Vec3; 2],
    /// A running mean of the ground's velocity, which the air is taken to share. It is kept through a jump.
    pub carrier: Option<Vec3>,
}

impl Clone for VehicleState {
    fn clone(&self) -> Self {
        Self { wheels: self.wheels.clone(), ..*self }
    }

    /// Reuses the allocation of `wheels`, so that a step allocates nothing.
    fn clone_from(&mut self, source: &Self) {
        let mut wheels = std::mem::take(&mut self.wheels);
        wheels.clone_from(&source.wheels);
        *self = Self { wheels, ..*source };
    }
}

impl Identical for VehicleState {
    fn is(&self, other: &Self) -> bool {
        self.is_blank() && other.is_blank()
    }
}

impl VehicleState {
    /// Whether the vehicle has not been stepped yet.
    pub fn is_blank(&self) -> bool {
        self.wheels.is_empty()
    }

    pub fn contacts(&mut self) -> impl Iterator<Item = &mut WheelContact> {
        self.wheels.iter_mut().filter_map(|wheel| wheel.contact.as_mut())
    }

    /// The state to adopt, if the game has replaced `current` with this one, which may come from another world.
    ///
    /// Returns `None` if this state is empty, unchanged or invalid.
    pub fn assigned_over(&self, current: &Self) -> Option<Self> {
        (!self.is_blank() && self != current && self.validate().is_ok()).then(|| self.portable())
    }

    /// A copy without the wheels' contacts, whose entities mean nothing in another world.
    pub fn portable(&self) -> Self {
        Self { wheels: self.wheels.iter().map(|wheel| WheelState { contact: None, ..*wheel }).collect(), ..*self }
    }

    /// Checks that all values are in range. A file, the game or extreme settings can all make them otherwise.
    pub fn validate(&self) -> Result<(), Invalid> {
        let in_range = |vector: Vec3| within(vector, limits::FORCE);
        let is_wheel_valid = |wheel: &WheelState| {
            in_range(Vec3::new(wheel.steer, wheel.spin, wheel.angle))
                && in_range(wheel.traction.extend(wheel.load))
                && in_range(wheel.slip.extend(wheel.compression))
                && in_range(wheel.stretch.extend(0.0))
                && wheel.contact.is_none_or(|contact| in_range(contact.point) && in_range(contact.normal))
        };
        let is_valid = self.wheels.iter().all(is_wheel_valid)
            && self.steer.abs() <= 1.0
            && in_range(Vec3::new(self.speed, self.rpm, self.shifting))
            && self.expected.iter().flatten().chain(&self.outside).chain(&self.carrier).copied().all(in_range);
        if is_valid { Ok(()) } else { Err(Invalid::new("vehicle", "remembers a value that is not possible")) }
    }
}
