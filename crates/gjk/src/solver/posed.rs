//! One shape under its pose.

use glam::{DVec3, Vec3, Vec3A};
use wide::{f32x4, f64x4};

use crate::support::normalize_or_y;
use crate::{Aabb, Pose, Support};

/// Whether a non-negative scale is uniform to within rounding, so that a sphere stays a sphere. False for NaN.
#[inline(always)]
pub(crate) fn is_uniform_scale(scale: Vec3A) -> bool {
    let first = Vec3A::splat(scale.x);
    (scale - first).abs().cmple(first * 3e-7).all()
}

/// A shape with its pose, prepared for support queries in world space.
pub(crate) struct PosedShape<'a, S: ?Sized> {
    shape: &'a S,
    /// The columns of the matrix rotation × scale.
    columns: [f64x4; 3],
    /// The rows of rotation × scale, normalized so that a direction stays in the range of `f32` whatever the scale.
    rows: [f32x4; 3],
    /// Whether a non-uniform scale distorts the shape's rounding. If so, the whole shape is used as the core.
    distorted: bool,
    pub position: DVec3,
    /// The scaled rounding radius, or 0 if the rounding is distorted.
    pub radius: f64,
    /// The centre of the shape's bounds, relative to `position`.
    pub center: DVec3,
    /// Half the diagonal of the shape's scaled bounds.
    pub size: f64,
}

impl<S: ?Sized> Clone for PosedShape<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: ?Sized> Copy for PosedShape<'_, S> {}

impl<'a, S: Support + ?Sized> PosedShape<'a, S> {
    #[inline(always)]
    pub fn new(shape: &'a S, bounds: Aabb, pose: &Pose) -> Self {
        let q = pose.rotation.as_dquat();
        let scale = pose.scale.as_dvec3();
        let xx = q.x * q.x;
        let yy = q.y * q.y;
        let zz = q.z * q.z;
        let ww = q.w * q.w;
        let xy = q.x * q.y;
        let xz = q.x * q.z;
        let yz = q.y * q.z;
        let w = q.xyz() * q.w;
        // Each entry is half a column of the rotation matrix, times the quaternion's squared length.
        let half_columns = [
            f64x4::from_array([0.5 * ((ww + xx) - (yy + zz)), xy + w.z, xz - w.y, 0.0]),
            f64x4::from_array([xy - w.z, 0.5 * ((ww + yy) - (xx + zz)), yz + w.x, 0.0]),
            f64x4::from_array([xz + w.y, yz - w.x, 0.5 * ((ww + zz) - (xx + yy)), 0.0]),
        ];
        let column_scale = scale * (2.0 / ((ww + xx) + (yy + zz)));
        let columns =
            [half_columns[0] * column_scale.x, half_columns[1] * column_scale.y, half_columns[2] * column_scale.z];

        let row_scale = 1.0 / (scale.abs().element_sum() + 1e-100);
        let to_f32 = |column: f64x4| {
            let [x, y, z, w] = (column * row_scale).to_array();
            f32x4::from_array([x as f32, y as f32, z as f32, w as f32])
        };
        let [x, y, z, _] = f32x4::transpose([to_f32(columns[0]), to_f32(columns[1]), to_f32(columns[2]), f32x4::ZERO]);

        let rounding = shape.rounding();
        let distorted = rounding != 0.0 && !is_uniform_scale(Vec3A::from(pose.scale).abs());
        let posed = Self {
            shape,
            columns,
            rows: [x, y, z],
            distorted,
            position: pose.position.as_dvec3(),
            radius: if distorted { 0.0 } else { f64::from(rounding) * scale.x.abs() },
            center: DVec3::ZERO,
            size: (bounds.half_size().as_dvec3() * scale).length(),
        };
        Self { center: unpack(posed.rotate_and_scale(bounds.center().as_dvec3())), ..posed }
    }

    pub fn moved(self, shift: DVec3) -> Self {
        Self { position: self.position + shift, ..self }
    }

    /// The core's support point in local space, for a direction in world space.
    #[inline(always)]
    pub fn support(&self, direction: Vec3) -> Vec3 {
        // Starting from +0 leaves no -0, whose sign would break a tie one way for (A, B) and the other for (B, A).
        let local = self.rows[0].mul_add(f32x4::splat(direction.x), f32x4::ZERO);
        let local = self.rows[1].mul_add(f32x4::splat(direction.y), local);
        let [x, y, z, _] = self.rows[2].mul_add(f32x4::splat(direction.z), local).to_array();
        let local = Vec3::new(x, y, z);
        if self.distorted { self.shape.support(normalize_or_y(local)) } else { self.shape.core_support(local) }
    }

    /// Scales and rotates a local point, without translating it.
    #[inline(always)]
    pub fn rotate_and_scale(&self, point: DVec3) -> f64x4 {
        let [x, y, z] = self.columns;
        z.mul_add(f64x4::splat(point.z), y.mul_add(f64x4::splat(point.y), x * point.x))
    }

    /// Transforms a local point to world space.
    #[inline(always)]
    pub fn world_point(&self, point: DVec3) -> DVec3 {
        unpack(self.rotate_and_scale(point)) + self.position
    }
}

#[inline(always)]
pub(super) fn unpack(lanes: f64x4) -> DVec3 {
    let [x, y, z, _] = lanes.to_array();
    DVec3::new(x, y, z)
}
