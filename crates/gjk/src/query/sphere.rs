//! A sphere against a rounded box, in closed form: the box's nearest point is the sphere's centre, clamped to the box.

use glam::{Vec3, Vec3A, Vec4};

use crate::solver::{RELATIVE_TOLERANCE, is_uniform_scale};
use crate::{Distance, Penetration, Pose, Support};

/// Between these bounds, no squared length overflows or underflows `f32`. Other inputs, including NaN, go to GJK.
const MIN_MAGNITUDE: f32 = 1e-9;
const MAX_MAGNITUDE: f32 = 1e9;

/// The closest features of a sphere and a rounded box. After inlining, only the fields that a query reads are computed.
pub(super) struct SphereContact {
    /// The signed distance, which is negative if the shapes overlap.
    gap: f32,
    touching: bool,
    /// The unit direction from A to B.
    normal: Vec3A,
    core_a: CorePoint,
    core_b: CorePoint,
    /// A point in both shapes, if they touch.
    shared_point: Vec3A,
}

/// The point of a shape's core that is nearest the other shape, in world space.
#[derive(Clone, Copy)]
struct CorePoint {
    point: Vec3A,
    /// The distance from the core to the shape's surface.
    radius: f32,
}

impl SphereContact {
    /// `None` unless one shape is a sphere and the other has a [`Support::core_box`], even after scaling.
    #[inline(always)]
    pub fn new(a: &(impl Support + ?Sized), pose_a: &Pose, b: &(impl Support + ?Sized), pose_b: &Pose) -> Option<Self> {
        let core_a = a.core_box()?;
        let core_b = b.core_box()?;
        if core_b == Vec3::ZERO {
            Self::box_and_sphere(core_a, a.rounding(), pose_a, b.rounding(), pose_b)
        } else if core_a == Vec3::ZERO {
            let swapped = Self::box_and_sphere(core_b, b.rounding(), pose_b, a.rounding(), pose_a)?;
            Some(Self { normal: -swapped.normal, core_a: swapped.core_b, core_b: swapped.core_a, ..swapped })
        } else {
            None
        }
    }

    #[inline(always)]
    fn box_and_sphere(core: Vec3, rounding: f32, pose: &Pose, radius: f32, sphere_pose: &Pose) -> Option<Self> {
        let position = Vec3A::from(pose.position);
        let center = Vec3A::from(sphere_pose.position);
        let scale = Vec3A::from(pose.scale).abs();
        let sphere_scale = Vec3A::from(sphere_pose.scale).abs();
        let is_point = core == Vec3::ZERO;
        // A non-uniform scale distorts anything round, so only a box with sharp edges may have one.
        let is_sharp_box = (rounding == 0.0) & !is_point;
        let undistorted = (is_uniform_scale(scale) | is_sharp_box) & is_uniform_scale(sphere_scale);
        let rounding = rounding * scale.x;
        let radius = radius * sphere_scale.x;
        let offset = center - position;
        let quat_length_squared = pose.rotation.length_squared();
        let sphere_quat_length_squared = sphere_pose.rotation.length_squared();

        let half_size = if is_point { Vec3A::ZERO } else { Vec3A::from(core) * scale };
        let axis = Vec3A::from_vec4(pose.rotation.into());
        let w = pose.rotation.w;
        // A `sign` of 1 rotates from local to world space, and -1 back. Two spheres need no rotation.
        let rotate = |sign: f32, vector: Vec3A| {
            let cross = axis.cross(vector);
            if is_point {
                vector
            } else {
                vector + (cross * (w * sign) + axis.cross(cross)) * (2.0 / quat_length_squared)
            }
        };
        // A shape's size is half the diagonal of its bounds, as in GJK's tolerance.
        let sphere_size = radius * 3f32.sqrt();
        let size = sphere_size + if is_point { rounding * 3f32.sqrt() } else { (half_size + rounding).length() };

        let local = rotate(-1.0, offset);
        let mut nearest = if is_point { Vec3A::ZERO } else { local.max(-half_size).min(half_size) };
        let separation = local - nearest;
        let mut length = separation.length();
        let magnitudes = Vec4::new(quat_length_squared, sphere_quat_length_squared, size, size + length);
        let in_range =
            (magnitudes.cmpgt(Vec4::splat(MIN_MAGNITUDE)) & magnitudes.cmplt(Vec4::splat(MAX_MAGNITUDE))).all();
        if !(undistorted & in_range) {
            return None;
        }
        let touching = length <= (rounding + radius) + RELATIVE_TOLERANCE as f32 * size;
        let normal = if length > MIN_MAGNITUDE * MIN_MAGNITUDE {
            rotate(1.0, separation) / length
        } else {
            // The sphere's centre is inside the box's core, so the normal is that of the nearest face. Y wins a tie.
            let heights = local.abs() - half_size;
            let axis = if heights.y == heights.max_element() { 1 } else { heights.max_position() };
            length = heights[axis];
            let outward = Vec3A::AXES[axis] * 1f32.copysign(local[axis]);
            nearest -= outward * length;
            rotate(1.0, outward)
        };
        let core_a = CorePoint { point: position + rotate(1.0, nearest), radius: rounding };
        let core_b = CorePoint { point: center, radius };
        // Dividing the segment between the cores in the ratio of the radii gives a point in both shapes.
        let fraction = if (length > 0.0) & (radius > 0.0) { radius / (rounding + radius) } else { 0.0 };
        let shared_point = center - normal * (length * fraction);
        Some(Self { gap: length - (rounding + radius), touching, normal, core_a, core_b, shared_point })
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
        Distance { distance: 0.0, point_a: self.shared_point.into(), point_b: self.shared_point.into() }
    }

    #[inline(always)]
    pub fn penetration(&self) -> Option<Penetration> {
        let (point_a, point_b) = self.surface_points();
        // Adding zero turns -0 into 0.
        let depth = (-self.gap).max(0.0) + 0.0;
        let normal = (self.normal + 0.0).into();
        self.touching.then_some(Penetration { depth, normal, point_a, point_b })
    }

    #[inline(always)]
    fn surface_points(&self) -> (Vec3, Vec3) {
        let point_a = self.core_a.point + self.normal * self.core_a.radius;
        let point_b = self.core_b.point - self.normal * self.core_b.radius;
        (point_a.into(), point_b.into())
    }
}
