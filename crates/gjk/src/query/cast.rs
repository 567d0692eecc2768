//! Rays and moving shapes.

use glam::{DVec3, Vec3};

use super::contact::finish_penetration;
use crate::solver::gjk::{self, End};
use crate::solver::{Pair, Simplex, Source};
use crate::{Pose, Sphere, Support};

/// Even a graze halves the way left at each advance.
const MAX_ADVANCES: usize = 64;

/// Where a cast first touches, from [`cast_ray`] or [`time_of_impact`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias("RayIntersection", "ShapeCastHit", "RaycastHit"))]
pub struct Hit {
    /// When, in lengths of the ray's direction or in the velocities' unit of time. 0 if it starts inside, or
    /// starts in touch and moves inwards.
    pub t: f32,
    /// Where, in the world at that time.
    pub point: Vec3,
    /// The unit normal there: out of the shape that a ray hit, or from A to B. If the cast starts inside, it is the
    /// shortest way out, as in [`penetration`](crate::penetration).
    pub normal: Vec3,
}

/// The first point `origin + direction * t` of a solid shape, for `t` from 0 to `max_t`, which may be infinite.
///
/// `None` if the ray misses, or if it or the pose is not finite.
///
/// ```
/// use topple_gjk::glam::Vec3;
/// use topple_gjk::{Cuboid, Pose, cast_ray};
///
/// let cube = Cuboid::new(Vec3::splat(2.0))?;
/// let hit = cast_ray(&cube, &Pose::IDENTITY, Vec3::new(0.5, 4.0, 0.0), Vec3::NEG_Y, 100.0).unwrap();
/// assert_eq!((hit.t, hit.point, hit.normal), (3.0, Vec3::new(0.5, 1.0, 0.0), Vec3::Y));
/// # Ok::<(), topple_gjk::ShapeError>(())
/// ```
#[doc(alias("cast_ray_and_get_normal", "Raycast", "intersect_ray"))]
pub fn cast_ray(
    shape: &(impl Support + ?Sized),
    pose: &Pose,
    origin: Vec3,
    direction: Vec3,
    max_t: f32,
) -> Option<Hit> {
    let pair = Pair::new(shape, pose, &Sphere::POINT, &Pose::from_position(origin))?;
    let (t, _, normal) = advance(&pair, direction.as_dvec3(), max_t)?;
    Some(Hit { t: t as f32, point: (origin.as_dvec3() + direction.as_dvec3() * t).as_vec3(), normal })
}

/// The first touch of two shapes that move in straight lines without turning, for `t` from 0 to `max_t`, which may
/// be infinite. However fast or thin they are, they cannot pass through each other unseen.
///
/// `None` if they do not touch in that time, or if a pose or a velocity is not finite.
///
/// ```
/// use topple_gjk::glam::Vec3;
/// use topple_gjk::{Cuboid, Pose, Sphere, time_of_impact};
///
/// let (bullet, pane) = (Sphere::new(0.01)?, Cuboid::new(Vec3::new(0.0, 2.0, 2.0))?);
/// let window = Pose::from_position(Vec3::X * 8.01);
/// let hit = time_of_impact(&bullet, &Pose::IDENTITY, Vec3::X * 800.0, &pane, &window, Vec3::ZERO, 1.0 / 60.0);
/// assert!((hit.unwrap().t - 0.01).abs() < 1e-6);
/// # Ok::<(), topple_gjk::ShapeError>(())
/// ```
#[doc(alias("cast_shapes", "sweep", "SweepTest", "cast_motion"))]
pub fn time_of_impact(
    a: &(impl Support + ?Sized),
    pose_a: &Pose,
    velocity_a: Vec3,
    b: &(impl Support + ?Sized),
    pose_b: &Pose,
    velocity_b: Vec3,
    max_t: f32,
) -> Option<Hit> {
    let pair = Pair::new(a, pose_a, b, pose_b)?;
    let (t, point, normal) = advance(&pair, velocity_b.as_dvec3() - velocity_a.as_dvec3(), max_t)?;
    Some(Hit { t: t as f32, point: (point + velocity_a.as_dvec3() * t).as_vec3(), normal })
}

/// Moves B again and again up to a plane that separates it from A, which can never overshoot. Returns the time, the
/// point of A and the normal.
fn advance<A: Support + ?Sized, B: Support + ?Sized>(
    start: &Pair<A, B>,
    velocity: DVec3,
    max_t: f32,
) -> Option<(f64, DVec3, Vec3)> {
    if !velocity.is_finite() || max_t.is_nan() || max_t < 0.0 {
        return None;
    }
    let (mut t, mut normal, mut advances) = (0.0, DVec3::ZERO, 0);
    loop {
        let pair = start.with_b_moved(velocity * t);
        let mut simplex = Simplex::<Source>::default();
        let guess = if advances == 0 { pair.a_to_b } else { normal * pair.span() };
        let end = gjk::run(&pair, &mut simplex, guess, pair.tolerance, f64::INFINITY);
        let length = simplex.nearest.length();
        let mut gap = 0.0;
        if end != End::Near {
            let across = simplex.nearest / -length;
            gap = pair.gap_along(across) - pair.radius();
            // Across a gap of next to nothing the last plane is the better normal.
            if gap > pair.tolerance || length > 100.0 * pair.tolerance {
                normal = across;
            }
        }
        let touching = gap <= pair.tolerance || gap.is_nan();
        if touching && advances == 0 {
            let contact = finish_penetration(&pair, &simplex, if end == End::Near { end } else { End::OutOfSteps })?;
            // Shapes that only touch cannot meet again once they part or slide, since both are convex.
            let only_touches = f64::from(contact.depth) <= pair.tolerance;
            let parts_or_slides = velocity.dot(contact.normal.as_dvec3()) > -1e-6 * velocity.length();
            if only_touches && parts_or_slides {
                return None;
            }
            return Some((0.0, contact.point_a.as_dvec3(), contact.normal));
        }
        // Running out of advances means that the gap was still closing, so it is no miss.
        if touching || advances == MAX_ADVANCES {
            let point = pair.a.world_point(simplex.witnesses().0) + normal * pair.a.radius;
            return Some((t, point, normal.as_vec3() + 0.0));
        }
        let closing = -velocity.dot(normal);
        if closing <= 0.0 || gap - pair.tolerance > closing * (f64::from(max_t.min(f32::MAX)) - t) {
            return None;
        }
        t = (t + gap / closing).min(f64::from(max_t));
        advances += 1;
    }
}
