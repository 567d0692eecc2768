//! The pose of a joint's frame in `a` relative to its frame in `b`, as six coordinates, and their gradients.

use std::f32::consts::{PI, TAU};

use glam::{Quat, Vec2, Vec3};

use crate::Transform;

/// The coordinate of the twist about X.
pub(super) const TWIST: usize = 3;
/// The coordinate of the swing about Y.
pub(super) const SWING_Y: usize = 4;
/// The coordinate of the swing about Z.
pub(super) const SWING_Z: usize = 5;

/// Whether a coordinate is a translation, and not an angle.
#[inline]
pub(super) fn is_linear(axis: usize) -> bool {
    axis < TWIST
}

/// The frame in `a`, as seen from the frame in `b`.
///
/// Coordinates 0 to 2 are the translation along X, Y and Z. The rotation is split into a twist about X and then a
/// swing of that axis. Coordinate 3 is the twist angle, and 4 and 5 are the Y and Z of the swing's rotation vector.
pub(super) struct RelativePose {
    /// The frames in `a` and in `b`, in world space.
    pub frames: [Transform; 2],
    pub translation: Vec3,
    /// Its `w` is not negative.
    pub rotation: Quat,
}

/// The swing as the parts of a quaternion.
pub(super) struct HalfSwing {
    /// The Y and Z of the swing's axis, times the sine of half its angle.
    pub sine: Vec2,
    /// The cosine of half its angle.
    pub cosine: f32,
}

impl RelativePose {
    /// From the frames in `a` and in `b`, in world space.
    #[inline]
    pub fn of(frames: [Transform; 2]) -> Self {
        let world_to_b = frames[1].rotation.conjugate();
        let rotation = shortest(world_to_b * frames[0].rotation);
        let translation = world_to_b * (frames[0].position - frames[1].position);
        Self { frames, translation, rotation }
    }

    /// From a joint's own frames in world space, and its model's `frame_rotation`.
    pub fn of_rotated(frames: [Transform; 2], frame_rotation: Quat) -> Self {
        Self::of(frames.map(|frame| frame.with_rotation(frame.rotation * frame_rotation)))
    }

    /// Takes a vector from the axes of the frame in `b` to the world's axes.
    #[inline]
    pub fn to_world(&self, vector: Vec3) -> Vec3 {
        self.frames[1].rotation * vector
    }

    /// The twist angle, within half a turn of `reference`.
    pub fn twist(&self, reference: f32) -> f32 {
        wrap_angle(2.0 * self.rotation.x.atan2(self.rotation.w), reference)
    }

    #[inline]
    pub fn half_swing(&self) -> HalfSwing {
        let [x, y, z, w] = self.rotation.to_array();
        let cosine = (w * w + x * x).sqrt();
        // At a swing of half a turn the twist is undefined, and is taken as zero.
        let sine = if cosine > 1e-6 { Vec2::new(w * y - x * z, w * z + x * y) / cosine } else { Vec2::new(y, z) };
        HalfSwing { sine, cosine }
    }

    /// The Y and Z of the swing's rotation vector.
    pub fn swing(&self) -> Vec2 {
        let HalfSwing { sine, cosine } = self.half_swing();
        sine.normalize_or_zero() * 2.0 * sine.length().atan2(cosine)
    }

    /// One of the six coordinates. The twist is given within half a turn of `twist_reference`.
    pub fn coordinate(&self, axis: usize, twist_reference: f32) -> f32 {
        match axis {
            0..TWIST => self.translation[axis],
            TWIST => self.twist(twist_reference),
            _ => self.swing()[axis - SWING_Y],
        }
    }

    /// The gradient of a coordinate, in world space.
    /// Its dot product with the linear or angular velocity of `a` relative to `b` is the coordinate's rate of change.
    pub fn gradient(&self, axis: usize) -> Vec3 {
        match axis {
            0..TWIST => self.to_world(Vec3::AXES[axis]),
            TWIST => self.to_world(self.local_twist_gradient()),
            _ => self.swing_gradient(self.swing(), Vec2::AXES[axis - SWING_Y]),
        }
    }

    /// The gradient of the twist, in the axes of the frame in `b`.
    #[inline]
    pub fn local_twist_gradient(&self) -> Vec3 {
        let axis_of_a = self.rotation * Vec3::X;
        // The true gradient grows without bound as the swing nears half a turn.
        (axis_of_a + Vec3::X) / (1.0 + axis_of_a.x).max(0.05)
    }

    /// The gradient of `swing · direction`, in world space. `swing` is the value of [`Self::swing`].
    pub fn swing_gradient(&self, swing: Vec2, direction: Vec2) -> Vec3 {
        let angle = swing.length();
        if angle < 1e-3 {
            return self.to_world(Vec3::new(0.0, direction.x, direction.y));
        }
        let radial = swing / angle;
        let tangent = radial.perp();
        let HalfSwing { sine, cosine } = self.half_swing();
        let sine = sine.length();
        // The cotangent of the whole angle, which is kept finite near half a turn.
        let cotangent = (cosine * cosine - sine * sine) / (2.0 * sine * cosine.max(0.1));
        let in_plane = radial * radial.dot(direction) + tangent * tangent.dot(direction) * angle * cotangent;
        self.to_world(Vec3::new(tangent.dot(direction) * angle, in_plane.x, in_plane.y))
    }

    /// The rotation vector that leads from `start` to the relative rotation, in the axes of the frame in `b`.
    pub fn rotation_from(&self, start: Quat) -> Vec3 {
        let difference = shortest(self.rotation * start.conjugate());
        difference.xyz().normalize_or_zero() * 2.0 * difference.xyz().length().atan2(difference.w)
    }
}

/// Of the two quaternions for a rotation, the one whose angle is at most half a turn.
#[inline]
fn shortest(rotation: Quat) -> Quat {
    if rotation.w < 0.0 { -rotation } else { rotation }
}

/// Adds or takes off whole turns, until the angle is within half a turn of `reference`.
pub(super) fn wrap_angle(angle: f32, reference: f32) -> f32 {
    if (angle - reference).abs() <= PI { angle } else { angle - TAU * ((angle - reference) / TAU).round() }
}
