//! One shape under its pose.

use glam::{DVec3, Vec3, Vec3A};
use wide::{f32x4, f64x4};

use crate::support::unit;
use crate::{Aabb, Pose, Support};

/// Whether the parts of a scale, none negative, differ only by rounding, so that a ball stays a ball. False for NaN.
#[inline(always)]
pub(crate) fn equal_scale(scale: Vec3A) -> bool {
    let first = Vec3A::splat(scale.x);
    (scale - first).abs().cmple(first * 3e-7).all()
}

pub(crate) struct Placed<'a, S: ?Sized> {
    shape: &'a S,
    /// The columns of rotation times scale.
    columns: [f64x4; 3],
    /// Its rows, shrunk so that a direction stays in the range of `f32` whatever the scale.
    rows: [f32x4; 3],
    /// An unequal scale distorts a shape's rounding, which then has to be part of its support.
    distorted: bool,
    pub position: DVec3,
    pub radius: f64,
    /// The middle of its bounds, from `position`.
    pub center: DVec3,
    /// Half the diagonal of its scaled bounds.
    pub size: f64,
}

impl<S: ?Sized> Clone for Placed<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: ?Sized> Copy for Placed<'_, S> {}

impl<'a, S: Support + ?Sized> Placed<'a, S> {
    #[inline(always)]
    pub fn new(shape: &'a S, bounds: Aabb, pose: &Pose) -> Self {
        let (q, scale) = (pose.rotation.as_dquat(), pose.scale.as_dvec3());
        let (xx, yy, zz, ww) = (q.x * q.x, q.y * q.y, q.z * q.z, q.w * q.w);
        let (xy, xz, yz, w) = (q.x * q.y, q.x * q.z, q.y * q.z, q.xyz() * q.w);
        // Each is half a column of the rotation, times the quaternion's squared length.
        let halves = [
            f64x4::from_array([0.5 * ((ww + xx) - (yy + zz)), xy + w.z, xz - w.y, 0.0]),
            f64x4::from_array([xy - w.z, 0.5 * ((ww + yy) - (xx + zz)), yz + w.x, 0.0]),
            f64x4::from_array([xz + w.y, yz - w.x, 0.5 * ((ww + zz) - (xx + yy)), 0.0]),
        ];
        let stretch = scale * (2.0 / ((ww + xx) + (yy + zz)));
        let columns = [halves[0] * stretch.x, halves[1] * stretch.y, halves[2] * stretch.z];

        let shrink = 1.0 / (scale.abs().element_sum() + 1e-100);
        let narrow = |column: f64x4| {
            let [x, y, z, w] = (column * shrink).to_array();
            f32x4::from_array([x as f32, y as f32, z as f32, w as f32])
        };
        let [x, y, z, _] = f32x4::transpose([narrow(columns[0]), narrow(columns[1]), narrow(columns[2]), f32x4::ZERO]);

        let rounding = shape.rounding();
        let distorted = rounding != 0.0 && !equal_scale(Vec3A::from(pose.scale).abs());
        let placed = Self {
            shape,
            columns,
            rows: [x, y, z],
            distorted,
            position: pose.position.as_dvec3(),
            radius: if distorted { 0.0 } else { f64::from(rounding) * scale.x.abs() },
            center: DVec3::ZERO,
            size: (bounds.half_size().as_dvec3() * scale).length(),
        };
        Self { center: unpack(placed.turn(bounds.center().as_dvec3())), ..placed }
    }

    pub fn moved(self, shift: DVec3) -> Self {
        Self { position: self.position + shift, ..self }
    }

    /// The core's farthest point along a direction in the world, in the shape's own space.
    #[inline(always)]
    pub fn support(&self, direction: Vec3) -> Vec3 {
        // Starting from +0 leaves no -0, whose sign would break a tie one way for (A, B) and the other for (B, A).
        let local = self.rows[0].mul_add(f32x4::splat(direction.x), f32x4::ZERO);
        let local = self.rows[1].mul_add(f32x4::splat(direction.y), local);
        let [x, y, z, _] = self.rows[2].mul_add(f32x4::splat(direction.z), local).to_array();
        let local = Vec3::new(x, y, z);
        if self.distorted { self.shape.support(unit(local)) } else { self.shape.core_support(local) }
    }

    /// A point of the shape's own space, scaled and rotated.
    #[inline(always)]
    pub fn turn(&self, point: DVec3) -> f64x4 {
        let [x, y, z] = self.columns;
        z.mul_add(f64x4::splat(point.z), y.mul_add(f64x4::splat(point.y), x * point.x))
    }

    /// A point of the shape's own space, in the world.
    #[inline(always)]
    pub fn world_point(&self, point: DVec3) -> DVec3 {
        unpack(self.turn(point)) + self.position
    }
}

#[inline(always)]
pub(super) fn unpack(lanes: f64x4) -> DVec3 {
    let [x, y, z, _] = lanes.to_array();
    DVec3::new(x, y, z)
}
