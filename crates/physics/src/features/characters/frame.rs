//! The axes in which a character's step is computed: those in which its up is +Y.

use glam::{Mat3, Quat, Vec3, Vec4};

use crate::{Aabb, Transform};

/// Converts between world axes and axes in which a character's up is +Y.
#[derive(Clone, Copy)]
pub(super) struct UpFrame {
    /// From local axes to world axes. `None` if up is +Y, so that most characters pay no time and no rounding for it.
    rotation: Option<Quat>,
}

/// The shortest rotation from one unit vector to another. Unlike glam's, it is accurate for nearly equal vectors.
fn shortest_arc(from: Vec3, to: Vec3) -> Quat {
    let unnormalized = from.cross(to).extend(0.5 * (from + to).length_squared());
    if unnormalized.w > 1e-10 { Quat::from_vec4(unnormalized.normalize()) } else { Quat::from_rotation_arc(from, to) }
}

/// Tilts `rotation` so that its +Y is the unit vector `up`.
pub(super) fn align_up(rotation: Quat, up: Vec3) -> Quat {
    let current_up = rotation * Vec3::Y;
    if current_up.distance_squared(up) < 1e-12 {
        return rotation;
    }
    (shortest_arc(current_up, up) * rotation).normalize()
}

impl UpFrame {
    /// `up` is in world space, and may have any length but zero.
    pub fn new(up: Vec3) -> Self {
        let is_tilted = up.x != 0.0 || up.z != 0.0 || up.y < 0.0;
        Self { rotation: is_tilted.then(|| shortest_arc(Vec3::Y, up.normalize())) }
    }

    /// The unit up vector in world space, or `None` if it is +Y.
    pub fn up(self) -> Option<Vec3> {
        self.rotation.map(|rotation| (rotation * Vec3::Y).normalize())
    }

    #[inline]
    pub fn to_local(self, vector: Vec3) -> Vec3 {
        self.rotation.map_or(vector, |rotation| rotation.inverse() * vector)
    }

    #[inline]
    pub fn to_world(self, vector: Vec3) -> Vec3 {
        self.rotation.map_or(vector, |rotation| rotation * vector)
    }

    /// Converts a pose in world space to local axes, relative to `origin`.
    #[inline]
    pub fn local_pose(self, pose: Transform, origin: Vec3) -> Transform {
        let rotation = self.rotation.map_or(pose.rotation, |frame| (frame.inverse() * pose.rotation).normalize());
        Transform { position: self.to_local(pose.position - origin), rotation, ..pose }
    }

    /// The bounds in world space of a region that is in local axes, relative to `origin`.
    #[inline]
    pub fn world_bounds(self, region: Aabb, origin: Vec3) -> Aabb {
        let Some(rotation) = self.rotation else {
            return Aabb { min: region.min + origin, max: region.max + origin };
        };
        let centre = origin + rotation * region.center();
        let half_size = Mat3::from_quat(rotation).abs() * region.half_size();
        Aabb { min: centre - half_size, max: centre + half_size }
    }

    /// The part of a rotation in world space that is about the up axis.
    pub fn twist(self, rotation: Quat) -> Quat {
        let axis = self.to_world(Vec3::Y * self.to_local(rotation.xyz()).y);
        Quat::from_vec4(axis.extend(rotation.w).normalize_or(Vec4::W))
    }
}

/// The horizontal part of a vector in local axes, as a unit vector or zero.
pub(super) fn horizontal_direction(vector: Vec3) -> Vec3 {
    vector.with_y(0.0).normalize_or_zero()
}
