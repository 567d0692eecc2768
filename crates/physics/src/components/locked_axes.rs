use std::ops::BitOr;

use glam::{BVec3, Vec3};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};

/// The world axes along or about which a body may not move. Combine them with `|`.
// Not `bitflags`, whose `contains` takes `&self` and would break `LockedAxes::contains(a, b)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(transparent)]
#[doc(alias = "RigidbodyConstraints", alias = "axis_lock")]
pub struct LockedAxes(pub(crate) u8);

impl LockedAxes {
    /// Nothing is locked.
    pub const NONE: Self = Self(0);
    /// No movement along X.
    pub const X: Self = Self(1);
    /// No movement along Y.
    pub const Y: Self = Self(2);
    /// No movement along Z.
    pub const Z: Self = Self(4);
    /// No rotation about X.
    pub const ROT_X: Self = Self(8);
    /// No rotation about Y.
    pub const ROT_Y: Self = Self(16);
    /// No rotation about Z.
    pub const ROT_Z: Self = Self(32);
    /// No movement along any axis.
    pub const TRANSLATION: Self = Self(7);
    /// No rotation about any axis.
    pub const ROTATION: Self = Self(56);

    /// Whether all of `axes` are locked.
    pub const fn contains(self, axes: Self) -> bool {
        self.0 & axes.0 == axes.0
    }

    /// Locks or frees `axes`.
    pub fn set(&mut self, axes: Self, locked: bool) {
        self.0 = if locked { self.0 | axes.0 } else { self.0 & !axes.0 };
    }

    pub(crate) fn from_bits(bits: u8) -> Option<Self> {
        (bits < 64).then_some(Self(bits))
    }

    /// The given linear and angular velocity, with their components on locked axes set to zero.
    pub(crate) fn constrain(self, linear: Vec3, angular: Vec3) -> (Vec3, Vec3) {
        let zero_locked =
            |bits: u8, v: Vec3| Vec3::select(BVec3::new(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0), Vec3::ZERO, v);
        (zero_locked(self.0, linear), zero_locked(self.0 >> 3, angular))
    }
}

impl BitOr for LockedAxes {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl<'de> Deserialize<'de> for LockedAxes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_bits(u8::deserialize(deserializer)?)
            .ok_or_else(|| D::Error::custom("there are only six axes to lock"))
    }
}
