//! Queries on the bounding boxes of posed shapes.

use glam::{DVec3, Vec3};

use crate::solver::Pair;
use crate::{Aabb, Pose, Sphere, Support};

/// The tight world-space bounding box of a posed shape. Its corners are NaN if the pose is not finite.
#[doc(alias("compute_aabb", "get_aabb"))]
pub fn aabb(shape: &(impl Support + ?Sized), pose: &Pose) -> Aabb {
    let Some(pair) = Pair::new(shape, pose, &Sphere::POINT, &Pose::IDENTITY) else {
        return Aabb { min: Vec3::NAN, max: Vec3::NAN };
    };
    let extent = |sign: f64| DVec3::from_array(DVec3::AXES.map(|axis| pair.radius() - pair.gap_along(axis * sign)));
    Aabb { min: -extent(-1.0).as_vec3(), max: extent(1.0).as_vec3() }
}

/// Whether the tight world-space bounding boxes of two posed shapes overlap or touch.
///
/// This is true whenever [`has_intersect`](crate::has_intersect) is. It is no faster than `has_intersect`, so there is
/// no gain in calling it first.
///
/// ```
/// use topple_gjk::glam::Vec3;
/// use topple_gjk::{Pose, Sphere, aabb_intersect, has_intersect};
///
/// let ball = Sphere::new(1.0)?;
/// let corner = Pose::from_position(Vec3::splat(1.5));
/// assert!(aabb_intersect(&ball, &Pose::IDENTITY, &ball, &corner));
/// assert!(!has_intersect(&ball, &Pose::IDENTITY, &ball, &corner));
/// # Ok::<(), topple_gjk::ShapeError>(())
/// ```
pub fn aabb_intersect(a: &(impl Support + ?Sized), pose_a: &Pose, b: &(impl Support + ?Sized), pose_b: &Pose) -> bool {
    Pair::new(a, pose_a, b, pose_b).is_some_and(|pair| {
        // Twice the tolerance, so that rounding cannot separate the boxes of shapes that touch.
        let touching = pair.touching_distance() + pair.tolerance;
        DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).all(|axis| pair.gap_along(axis) <= touching)
    })
}
