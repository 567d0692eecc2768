//! A ball against a rounded box, which needs no search: the box's nearest point is the ball's centre, clamped.

use glam::{Vec3, Vec3A, Vec4};

use crate::solver::{TOUCHING, equal_scale};
use crate::{Distance, Penetration, Pose, Support};

/// Within these, no square below leaves the range of `f32`. Anything else, NaN included, is left to the search.
const LEAST: f32 = 1e-9;
const MOST: f32 = 1e9;

/// Two shapes' signed distance. Once inlined, only the fields that a query reads are worked out.
pub(super) struct BallContact {
    /// Negative if they overlap.
    gap: f32,
    touching: bool,
    normal: Vec3A,
    /// The nearest point of each core, and each rounding.
    cores: [(Vec3A, f32); 2],
    /// A point in both shapes, if they touch.
    common: Vec3A,
}

impl BallContact {
    /// `None` unless one shape is a ball and the other has a [`Support::core_box`], even after scaling.
    #[inline(always)]
    pub fn new(a: &(impl Support + ?Sized), pose_a: &Pose, b: &(impl Support + ?Sized), pose_b: &Pose) -> Option<Self> {
        let (core_a, core_b) = (a.core_box()?, b.core_box()?);
        if core_b == Vec3::ZERO {
            Self::of(core_a, a.rounding(), pose_a, b.rounding(), pose_b)
        } else if core_a == Vec3::ZERO {
            let back = Self::of(core_b, b.rounding(), pose_b, a.rounding(), pose_a)?;
            Some(Self { normal: -back.normal, cores: [back.cores[1], back.cores[0]], ..back })
        } else {
            None
        }
    }

    #[inline(always)]
    fn of(core: Vec3, rounding: f32, pose: &Pose, radius: f32, ball: &Pose) -> Option<Self> {
        let (position, center) = (Vec3A::from(pose.position), Vec3A::from(ball.position));
        let (scale, ball_scale) = (Vec3A::from(pose.scale).abs(), Vec3A::from(ball.scale).abs());
        let is_point = core == Vec3::ZERO;
        let round = (equal_scale(scale) | (rounding == 0.0) & !is_point) & equal_scale(ball_scale);
        let (rounding, radius) = (rounding * scale.x, radius * ball_scale.x);
        let offset = center - position;
        let (turn, ball_turn) = (pose.rotation.length_squared(), ball.rotation.length_squared());

        let half_size = if is_point { Vec3A::ZERO } else { Vec3A::from(core) * scale };
        let (axis, w) = (Vec3A::from_vec4(pose.rotation.into()), pose.rotation.w);
        // Forwards for a `way` of 1 and back for -1. A point has no way up, so two balls need neither.
        let rotate = |way: f32, vector: Vec3A| {
            let across = axis.cross(vector);
            if is_point { vector } else { vector + (across * (w * way) + axis.cross(across)) * (2.0 / turn) }
        };
        let ball_size = radius * 3f32.sqrt();
        let size = ball_size + if is_point { rounding * 3f32.sqrt() } else { (half_size + rounding).length() };

        let local = rotate(-1.0, offset);
        let mut nearest = if is_point { Vec3A::ZERO } else { local.max(-half_size).min(half_size) };
        let beyond = local - nearest;
        let mut length = beyond.length();
        let checked = Vec4::new(turn, ball_turn, size, size + length);
        if !(round & (checked.cmpgt(Vec4::splat(LEAST)) & checked.cmplt(Vec4::splat(MOST))).all()) {
            return None;
        }
        let touching = length <= (rounding + radius) + TOUCHING as f32 * size;
        let normal = if length > LEAST * LEAST {
            rotate(1.0, beyond) / length
        } else {
            // The centre is in the core, and leaves by the nearest face.
            let heights = local.abs() - half_size;
            let axis = if heights.y == heights.max_element() { 1 } else { heights.max_position() };
            length = heights[axis];
            let outward = Vec3A::AXES[axis] * 1f32.copysign(local[axis]);
            nearest -= outward * length;
            rotate(1.0, outward)
        };
        let cores = [(position + rotate(1.0, nearest), rounding), (center, radius)];
        // Dividing the line between the cores as the radii do gives a point in both shapes.
        let share = if (length > 0.0) & (radius > 0.0) { radius / (rounding + radius) } else { 0.0 };
        let common = center - normal * (length * share);
        Some(Self { gap: length - (rounding + radius), touching, normal, cores, common })
    }

    #[inline(always)]
    pub fn has_intersect(&self) -> bool {
        self.touching
    }

    #[inline(always)]
    pub fn distance(&self) -> Distance {
        if !self.touching {
            let (point_a, point_b) = self.surface_points();
            return Distance { distance: self.gap, point_a, point_b };
        }
        Distance { distance: 0.0, point_a: self.common.into(), point_b: self.common.into() }
    }

    #[inline(always)]
    pub fn penetration(&self) -> Option<Penetration> {
        let (point_a, point_b) = self.surface_points();
        // Adding zero turns -0 into 0.
        let (depth, normal) = ((-self.gap).max(0.0) + 0.0, (self.normal + 0.0).into());
        self.touching.then_some(Penetration { depth, normal, point_a, point_b })
    }

    #[inline(always)]
    fn surface_points(&self) -> (Vec3, Vec3) {
        let [(a, radius_a), (b, radius_b)] = self.cores;
        ((a + self.normal * radius_a).into(), (b - self.normal * radius_b).into())
    }
}
