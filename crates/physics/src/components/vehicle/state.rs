//! What a vehicle remembers from step to step.

use glam::{Vec2, Vec3};
use hecs::Entity;
use serde::{Deserialize, Serialize};

use crate::components::table::Identical;
use crate::rules::within;
use crate::{Invalid, limits};

/// A wheel after a step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct WheelState {
    /// In radians to the left.
    pub steer: f32,
    /// In radians a second, forwards.
    pub spin: f32,
    /// How far it has rolled, in radians within one turn.
    pub angle: f32,
    /// How far it is pushed up, from 0 to its `travel`.
    pub compression: f32,
    /// What the ground carries of it, in newtons.
    pub load: f32,
    /// The tyre's force ahead and to the left, in newtons.
    pub traction: Vec2,
    /// How fast its tread slides over the ground, ahead and to the left, in m/s.
    pub slip: Vec2,
    /// Whether the tyre is past its grip.
    pub skidding: bool,
    /// `None` in the air.
    pub contact: Option<WheelContact>,
    /// How far a tyre that holds has been drawn from its place, ahead and to the left.
    pub(crate) stretch: Vec2,
}

/// Where a wheel is on the ground.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct WheelContact {
    /// The collider's entity.
    pub entity: Entity,
    /// In world space.
    pub point: Vec3,
    /// Out of the ground.
    pub normal: Vec3,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct VehicleMemory {
    pub wheels: Vec<WheelState>,
    /// Where the steering has got to, from −1 to 1.
    pub steer: f32,
    pub speed: f32,
    pub gear: i32,
    pub rpm: f32,
    /// The seconds left of a shift.
    pub shifting: f32,
    /// The linear and angular velocity that gravity and the wheels alone would have left the body with.
    pub expected: Option<[Vec3; 2]>,
    /// What all else, such as cargo or a trailer, has lately added to those in a step.
    pub outside: [Vec3; 2],
}

impl Clone for VehicleMemory {
    fn clone(&self) -> Self {
        Self { wheels: self.wheels.clone(), ..*self }
    }

    /// Keeps the room that it has, so that a step allocates nothing.
    fn clone_from(&mut self, source: &Self) {
        let mut wheels = std::mem::take(&mut self.wheels);
        wheels.clone_from(&source.wheels);
        *self = Self { wheels, ..*source };
    }
}

impl Identical for VehicleMemory {
    fn is(&self, other: &Self) -> bool {
        self.is_blank() && other.is_blank()
    }
}

impl VehicleMemory {
    pub fn is_blank(&self) -> bool {
        self.wheels.is_empty()
    }

    pub fn contacts(&mut self) -> impl Iterator<Item = &mut WheelContact> {
        self.wheels.iter_mut().filter_map(|wheel| wheel.contact.as_mut())
    }

    /// What a vehicle takes from a memory that was assigned to it, which may come from another world.
    pub fn assigned_over(&self, own: &Self) -> Option<Self> {
        (!self.is_blank() && self != own && self.validate().is_ok()).then(|| self.portable())
    }

    /// Without the entities of this world.
    pub fn portable(&self) -> Self {
        Self { wheels: self.wheels.iter().map(|wheel| WheelState { contact: None, ..*wheel }).collect(), ..*self }
    }

    /// Checks one that has come from outside, or from values at their limits.
    pub fn validate(&self) -> Result<(), Invalid> {
        let sound = |vector: Vec3| within(vector, limits::FORCE);
        let wheel = |wheel: &WheelState| {
            [Vec3::new(wheel.steer, wheel.spin, wheel.angle), wheel.traction.extend(wheel.load)].into_iter().all(sound)
                && [wheel.slip.extend(wheel.compression), wheel.stretch.extend(0.0)].into_iter().all(sound)
                && wheel.contact.is_none_or(|contact| sound(contact.point) && sound(contact.normal))
        };
        let velocities = self.expected.iter().flatten().chain(&self.outside);
        let is_sound = self.wheels.iter().all(wheel)
            && self.steer.abs() <= 1.0
            && velocities.copied().chain([Vec3::new(self.speed, self.rpm, self.shifting)]).all(sound);
        if is_sound { Ok(()) } else { Err(Invalid::new("vehicle", "remembers a value that is not possible")) }
    }
}
