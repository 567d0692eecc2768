//! How a joint's frame in `a` lies in its frame in `b`, as six coordinates, and how those change.

use std::f32::consts::{PI, TAU};

use glam::{Quat, Vec2, Vec3};

use crate::Transform;

/// The coordinates are the shift along X, Y and Z, the twist about X, and the Y and Z of the rotation vector of the
/// swing that follows that twist.
pub(super) struct Offset {
    /// In world space.
    pub frames: [Transform; 2],
    pub shift: Vec3,
    /// Its `w` is not negative.
    pub turn: Quat,
}

impl Offset {
    #[inline]
    pub fn of(frames: [Transform; 2]) -> Self {
        let back = frames[1].rotation.conjugate();
        let turn = back * frames[0].rotation;
        Self { frames, shift: back * (frames[0].position - frames[1].position), turn: shortest(turn) }
    }

    /// From the axes of the frame in `b` to the world's.
    #[inline]
    pub fn world(&self, vector: Vec3) -> Vec3 {
        self.frames[1].rotation * vector
    }

    /// Within half a turn of `near`.
    pub fn twist(&self, near: f32) -> f32 {
        wrap(2.0 * self.turn.x.atan2(self.turn.w), near)
    }

    /// The swing's axis, in Y and Z, times the sine of half its angle; and the cosine.
    #[inline]
    pub fn half_swing(&self) -> (Vec2, f32) {
        let [x, y, z, w] = self.turn.to_array();
        let cosine = (w * w + x * x).sqrt();
        let sine = if cosine > 1e-6 { Vec2::new(w * y - x * z, w * z + x * y) / cosine } else { Vec2::new(y, z) };
        (sine, cosine)
    }

    pub fn swing(&self) -> Vec2 {
        let (sine, cosine) = self.half_swing();
        sine.normalize_or_zero() * 2.0 * sine.length().atan2(cosine)
    }

    /// `near` is for the twist.
    pub fn coordinate(&self, axis: usize, near: f32) -> f32 {
        match axis {
            0..3 => self.shift[axis],
            3 => self.twist(near),
            _ => self.swing()[axis - 4],
        }
    }

    /// In world space. A coordinate changes by its dot product with the velocity of `a` against `b`, linear or angular.
    pub fn gradient(&self, axis: usize) -> Vec3 {
        match axis {
            0..3 => self.world(Vec3::AXES[axis]),
            3 => {
                let own = self.turn * Vec3::X;
                self.world((own + Vec3::X) / (1.0 + own.x).max(0.05))
            }
            _ => self.swing_gradient(self.swing(), Vec2::AXES[axis - 4]),
        }
    }

    /// That of the part of `swing` in the direction `along`.
    pub fn swing_gradient(&self, swing: Vec2, along: Vec2) -> Vec3 {
        let angle = swing.length();
        if angle < 1e-3 {
            return self.world(Vec3::new(0.0, along.x, along.y));
        }
        let (out, (sine, cosine)) = (swing / angle, self.half_swing());
        let (around, sine) = (out.perp(), sine.length());
        let cotangent = (cosine * cosine - sine * sine) / (2.0 * sine * cosine.max(0.1));
        let flat = out * out.dot(along) + around * around.dot(along) * angle * cotangent;
        self.world(Vec3::new(around.dot(along) * angle, flat.x, flat.y))
    }

    /// The rotation vector that leads from `from` to its turn, in the axes of the frame in `b`.
    pub fn turn_from(&self, from: Quat) -> Vec3 {
        let turn = shortest(self.turn * from.conjugate());
        turn.xyz().normalize_or_zero() * 2.0 * turn.xyz().length().atan2(turn.w)
    }
}

#[inline]
fn shortest(turn: Quat) -> Quat {
    if turn.w < 0.0 { -turn } else { turn }
}

/// The same angle, within half a turn of `near`.
pub(super) fn wrap(angle: f32, near: f32) -> f32 {
    if (angle - near).abs() <= PI { angle } else { angle - TAU * ((angle - near) / TAU).round() }
}
