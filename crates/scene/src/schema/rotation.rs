//! Rotations as three angles in degrees.

use glam::{DMat3, DQuat, DVec3, Quat, Vec3};

use super::plain::{Plain, Read, wanted};
use crate::document::{Data, Node};

/// The rotation that a scene file means by three angles: about the fixed X, Y and Z axes, in that order.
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

/// The inverse of [`rotation_from_degrees`]. Of the angles that give a rotation, it takes the smallest.
pub fn rotation_to_degrees(rotation: Quat) -> Vec3 {
    let m = DMat3::from_quat(rotation.as_dquat().normalize());
    let level = m.x_axis.x.hypot(m.x_axis.y);
    let y = (-m.x_axis.z).atan2(level);
    // At a quarter turn about Y the other two axes line up, and X takes the whole of their turn.
    let (x, z) = match level > 1e-6 {
        true => (m.y_axis.z.atan2(m.z_axis.z), m.x_axis.y.atan2(m.x_axis.x)),
        false => ((-m.z_axis.y).atan2(m.y_axis.y), 0.0),
    };
    let angles = DVec3::new(x, y, z).map(f64::to_degrees);
    let other = DVec3::new(angles.x + 180.0, 180.0 - angles.y, angles.z + 180.0);
    let other = other.map(|angle| if angle > 180.0 { angle - 360.0 } else { angle });
    let smallest = if other.abs().element_sum() + 1e-3 < angles.abs().element_sum() { other } else { angles };
    smallest.as_vec3() + Vec3::ZERO
}

/// The rounding of a few products of floats.
const SAME_ROTATION: f32 = 3e-7;

impl Plain for Quat {
    fn read(node: &Node, unit: f64) -> Read<'_, Self> {
        match node.items().len() {
            3 => Vec3::read(node, unit).map(rotation_from_degrees),
            4 => Plain::read(node, unit).map(Self::from_array),
            _ => wanted(node, "3 angles in degrees, or the 4 numbers of a quaternion"),
        }
    }

    /// Angles where round ones give this rotation, since people can read those. Otherwise the quaternion.
    fn write(&self, unit: f64) -> Option<Data> {
        let angles = (rotation_to_degrees(*self) * 100.0).round() / 100.0;
        let rounded = rotation_from_degrees(angles);
        let is_same = [rounded, -rounded].iter().any(|rounded| rounded.abs_diff_eq(self.normalize(), SAME_ROTATION));
        if is_same { angles.write(unit) } else { self.to_array().write(unit) }
    }
}
