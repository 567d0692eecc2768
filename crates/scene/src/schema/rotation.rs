//! Converts rotations to and from Euler angles in degrees.

use glam::{DMat3, DQuat, DVec3, Quat, Vec3};

use super::value::{ReadResult, SceneValue, expected};
use crate::document::{Data, Node};

/// The rotation for a scene file's three angles, in degrees: about the fixed X, Y and Z axes, in that order.
///
/// ```
/// use glam::Vec3;
///
/// let rotation = topple_scene::rotation_from_degrees(Vec3::new(90.0, 90.0, 0.0));
/// assert!((rotation * Vec3::Y).abs_diff_eq(Vec3::X, 1e-6));
/// ```
pub fn rotation_from_degrees(angles: Vec3) -> Quat {
    let [x, y, z] = angles.as_dvec3().to_array().map(f64::to_radians);
    (DQuat::from_rotation_z(z) * DQuat::from_rotation_y(y) * DQuat::from_rotation_x(x)).as_quat()
}

/// The inverse of [`rotation_from_degrees`]. Two sets of angles give each rotation, and it returns the smaller set.
pub fn rotation_to_degrees(rotation: Quat) -> Vec3 {
    let m = DMat3::from_quat(rotation.as_dquat().normalize());
    let cos_y = m.x_axis.x.hypot(m.x_axis.y);
    let y = (-m.x_axis.z).atan2(cos_y);
    // At ±90° about Y, the X and Z axes coincide (gimbal lock). The whole rotation about them is then given to X.
    let is_regular = cos_y > 1e-6;
    let x = if is_regular { m.y_axis.z.atan2(m.z_axis.z) } else { (-m.z_axis.y).atan2(m.y_axis.y) };
    let z = if is_regular { m.x_axis.y.atan2(m.x_axis.x) } else { 0.0 };
    let angles = DVec3::new(x, y, z).map(f64::to_degrees);
    let equivalent = DVec3::new(angles.x + 180.0, 180.0 - angles.y, angles.z + 180.0);
    let equivalent = equivalent.map(|angle| if angle > 180.0 { angle - 360.0 } else { angle });
    let smallest = if equivalent.abs().element_sum() + 1e-3 < angles.abs().element_sum() { equivalent } else { angles };
    // Adding zero turns −0 into 0.
    smallest.as_vec3() + Vec3::ZERO
}

/// The largest difference in a quaternion component that counts as equal. It covers a few `f32` rounding errors.
const ROTATION_TOLERANCE: f32 = 3e-7;

impl SceneValue for Quat {
    fn read(node: &Node, unit: f64) -> ReadResult<'_, Self> {
        match node.items().len() {
            3 => Vec3::read(node, unit).map(rotation_from_degrees),
            4 => SceneValue::read(node, unit).map(Self::from_array),
            _ => expected(node, "3 angles in degrees, or the 4 numbers of a quaternion"),
        }
    }

    /// Writes angles, which are easier to read, if hundredths of a degree give this rotation. Otherwise a quaternion.
    fn write(&self, unit: f64) -> Option<Data> {
        let angles = (rotation_to_degrees(*self) * 100.0).round() / 100.0;
        let rounded = rotation_from_degrees(angles);
        let is_same =
            [rounded, -rounded].iter().any(|rounded| rounded.abs_diff_eq(self.normalize(), ROTATION_TOLERANCE));
        if is_same { angles.write(unit) } else { self.to_array().write(unit) }
    }
}
