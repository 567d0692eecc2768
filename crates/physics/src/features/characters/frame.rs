//! The axes in which a character's step is worked out: those in which its up is +Y.

use glam::{Mat3, Quat, Vec3};

use crate::{Aabb, Transform};

/// The turn from those axes to the world's. Most characters have none, and then it costs nothing and rounds nothing.
#[derive(Clone, Copy)]
pub(super) struct Frame(Option<Quat>);

/// The least turn that takes one unit vector to another. It is good to the last bits even where they are near.
fn arc(from: Vec3, to: Vec3) -> Quat {
    let turn = from.cross(to).extend(0.5 * (from + to).length_squared());
    if turn.w > 1e-10 { Quat::from_vec4(turn.normalize()) } else { Quat::from_rotation_arc(from, to) }
}

/// `rotation`, tilted so that its +Y is the unit `up`.
pub(super) fn stand_up(rotation: Quat, up: Vec3) -> Quat {
    let own = rotation * Vec3::Y;
    if own.distance_squared(up) < 1e-12 { rotation } else { (arc(own, up) * rotation).normalize() }
}

impl Frame {
    pub fn of(up: Vec3) -> Self {
        Self((up.x != 0.0 || up.z != 0.0 || up.y < 0.0).then(|| arc(Vec3::Y, up.normalize())))
    }

    /// The unit up, unless it is +Y.
    pub fn up(self) -> Option<Vec3> {
        self.0.map(|turn| (turn * Vec3::Y).normalize())
    }

    #[inline]
    pub fn local(self, vector: Vec3) -> Vec3 {
        self.0.map_or(vector, |turn| turn.inverse() * vector)
    }

    #[inline]
    pub fn world(self, vector: Vec3) -> Vec3 {
        self.0.map_or(vector, |turn| turn * vector)
    }

    /// A pose in the world, as seen from `origin`.
    #[inline]
    pub fn local_pose(self, pose: Transform, origin: Vec3) -> Transform {
        let rotation = self.0.map_or(pose.rotation, |turn| (turn.inverse() * pose.rotation).normalize());
        Transform { position: self.local(pose.position - origin), rotation, ..pose }
    }

    /// The box in the world around a region that is seen from `origin`.
    #[inline]
    pub fn world_bounds(self, region: Aabb, origin: Vec3) -> Aabb {
        let Some(turn) = self.0 else { return Aabb { min: region.min + origin, max: region.max + origin } };
        let (centre, half) = (origin + turn * region.center(), Mat3::from_quat(turn).abs() * region.half_size());
        Aabb { min: centre - half, max: centre + half }
    }

    /// The part of a turn in the world that is about up.
    pub fn twist(self, turn: Quat) -> Quat {
        let axis = self.world(Vec3::Y * self.local(turn.xyz()).y);
        Quat::from_vec4(axis.extend(turn.w).normalize_or(glam::Vec4::W))
    }
}
