//! A transform with no padding, for what every entity keeps.

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::Transform;

/// A [`Quat`] is aligned to 16 bytes, so an optional [`Transform`] takes 64 bytes. An optional `Packed` takes 44.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(from = "(Vec3, [f32; 4], Vec3)", into = "(Vec3, [f32; 4], Vec3)")]
pub(crate) struct Packed {
    pub pose: Pose,
    scale: Vec3,
}

/// A position and a rotation.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pose {
    pub position: Vec3,
    pub rotation: [f32; 4],
}

impl Pose {
    #[inline]
    pub fn of(transform: &Transform) -> Self {
        Self { position: transform.position, rotation: transform.rotation.to_array() }
    }

    #[inline]
    pub fn with_scale(self, scale: Vec3) -> Transform {
        Transform { position: self.position, rotation: Quat::from_array(self.rotation), scale }
    }
}

impl Packed {
    #[inline]
    pub fn of(transform: Transform) -> Self {
        Self { pose: Pose::of(&transform), scale: transform.scale }
    }

    #[inline]
    pub fn get(self) -> Transform {
        self.pose.with_scale(self.scale)
    }
}

impl From<(Vec3, [f32; 4], Vec3)> for Packed {
    fn from((position, rotation, scale): (Vec3, [f32; 4], Vec3)) -> Self {
        Self { pose: Pose { position, rotation }, scale }
    }
}

impl From<Packed> for (Vec3, [f32; 4], Vec3) {
    fn from(Packed { pose, scale }: Packed) -> Self {
        (pose.position, pose.rotation, scale)
    }
}
