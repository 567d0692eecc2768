use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::rules::{FORCE, Faults, POSITION};

/// A one-shot command for a body. A force or an impulse acts at the given point, or else at the centre of mass.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Push {
    Force(Vec3, Option<Vec3>),
    Impulse(Vec3, Option<Vec3>),
    Torque(Vec3),
    AngularImpulse(Vec3),
    Wake,
    Sleep,
    Teleport,
}

impl Push {
    /// Whether the command's values are valid. The first invalid value is added to `faults`.
    pub fn is_valid(&self, faults: &mut Faults) -> bool {
        let (field, load, point) = match self {
            Self::Force(force, point) => ("force", force, point),
            Self::Impulse(impulse, point) => ("impulse", impulse, point),
            Self::Torque(torque) => ("torque", torque, &None),
            Self::AngularImpulse(impulse) => ("angular_impulse", impulse, &None),
            Self::Wake | Self::Sleep | Self::Teleport => return true,
        };
        faults.test(field, load, &FORCE) && point.is_none_or(|point| faults.test("point", &point, &POSITION))
    }
}
