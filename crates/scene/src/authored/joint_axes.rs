//! Maps the six axes of a glTF joint to those of a scene joint.

use std::f32::consts::{PI, TAU};

use glam::{Quat, Vec3};

use super::joint_limits::{ANGULAR, Range};

/// The scene file's key for each of the six axes.
pub(super) const AXIS_KEYS: [&str; 6] = ["x", "y", "z", "rot_x", "rot_y", "rot_z"];

/// In metres. A joint's limits must be finite, so an open-ended linear limit is clamped to this.
pub(super) const MAX_LINEAR_LIMIT: f32 = 1e6;

/// Converts the axes and values of a glTF joint to those of a scene joint, whose main axis is always X.
#[derive(Clone, Copy)]
pub(super) struct AxisMapping {
    /// The glTF axis that becomes X. The next two axes, in cyclic order, become Y and Z.
    pub main_axis: usize,
    /// −1 if the two ends are swapped, so that the scene joint measures the opposite motion. Otherwise 1.
    pub sign: f32,
}

impl AxisMapping {
    /// The scene file's key for a glTF axis.
    pub fn key(&self, axis: usize) -> &'static str {
        let first_axis = axis / 3 * 3;
        AXIS_KEYS[first_axis + (axis + 3 - self.main_axis % 3) % 3]
    }

    /// The rotation that takes X to the main axis, and Y and Z to the next two.
    pub fn rotation(&self) -> Quat {
        Quat::from_axis_angle(Vec3::ONE.normalize(), (self.main_axis % 3) as f32 * TAU / 3.0)
    }

    /// A position or a velocity on a glTF axis, in the scene file's direction and units.
    pub fn value(&self, axis: usize, value: f32) -> f32 {
        self.sign * if axis < ANGULAR { value } else { value.to_degrees() }
    }

    /// A limit on a glTF axis, clamped to what a scene joint accepts, in the scene file's direction and units.
    pub fn range(&self, axis: usize, range: Range) -> Range {
        let bound = if axis < ANGULAR {
            MAX_LINEAR_LIMIT
        } else if axis == self.main_axis && range[1] - range[0] <= TAU {
            TAU
        } else {
            PI - 1e-6
        };
        let [from, to] = range.map(|limit| self.value(axis, limit.clamp(-bound, bound)));
        [from.min(to), from.max(to)]
    }
}
