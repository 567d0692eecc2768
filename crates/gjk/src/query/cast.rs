//! Ray casts and shape casts.

use glam::{DVec3, Vec3};

use super::contact::finish_penetration;
use crate::solver::gjk::{self, Termination};
use crate::solver::{Pair, Simplex, Source};
use crate::{Pose, Sphere, Support};

/// The iteration limit of a cast. It is ample, since even a grazing cast halves its remaining distance each time.
const MAX_ADVANCES: usize = 64;

/// The first contact of a cast, returned by [`cast_ray`] or [`time_of_impact`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias("RayIntersection", "ShapeCastHit", "RaycastHit"))]
pub struct Hit {
    /// The time of impact, in multiples of the ray's direction or in the velocities' unit of time. It is 0 if the cast
    /// starts inside, or starts in contact and moves inwards.
    pub t: f32,
    /// The contact point at the time of impact, in world space.
    pub point: Vec3,
    /// The unit contact normal: out of the shape that a ray hit, or from A to B. If the cast starts inside, this is the
    /// direction of least [`penetration`](crate::penetration).
    pub normal: Vec3,
}

/// Casts a ray against a solid shape. The ray is `origin + direction * t`, for `t` from 0 to `max_t`, which may be
/// infinite.
///
/// `None` if the ray misses, or if the ray or the pose is not finite.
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
    let Impact { t, normal, .. } = conservative_advancement(&pair, direction.as_dvec3(), max_t)?;
    Some(Hit { t: t as f32, point: (origin.as_dvec3() + direction.as_dvec3() * t).as_vec3(), normal })
}

/// The first contact of two shapes that move in straight lines without rotating, for `t` from 0 to `max_t`, which may
/// be infinite. No contact is missed, however fast or thin the shapes are.
///
/// `None` if they do not touch in that time, or if a pose or a velocity is not finite.
///
/// ```
/// use topple_gjk::glam::Vec3;
/// use topple_gjk::{Cuboid, Pose, Sphere, time_of_impact};
///
/// let bullet = Sphere::new(0.01)?;
/// let pane = Cuboid::new(Vec3::new(0.0, 2.0, 2.0))?;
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
    let Impact { t, point, normal } =
        conservative_advancement(&pair, velocity_b.as_dvec3() - velocity_a.as_dvec3(), max_t)?;
    Some(Hit { t: t as f32, point: (point + velocity_a.as_dvec3() * t).as_vec3(), normal })
}

/// The first contact of a cast in which A stands still.
struct Impact {
    t: f64,
    /// The contact point on A, in world space.
    point: DVec3,
    normal: Vec3,
}

/// Repeatedly moves B along `velocity` up to a plane that separates it from A, so B can never overshoot.
fn conservative_advancement<A: Support + ?Sized, B: Support + ?Sized>(
    start: &Pair<A, B>,
    velocity: DVec3,
    max_t: f32,
) -> Option<Impact> {
    if !velocity.is_finite() || max_t.is_nan() || max_t < 0.0 {
        return None;
    }
    let mut t = 0.0;
    let mut normal = DVec3::ZERO;
    let mut advances = 0;
    loop {
        let pair = start.with_b_moved(velocity * t);
        let mut simplex = Simplex::<Source>::default();
        let guess = if advances == 0 { pair.a_to_b } else { normal * pair.max_length() };
        let termination = gjk::run(&pair, &mut simplex, guess, pair.tolerance, f64::INFINITY);
        let length = simplex.nearest.length();
        let mut gap = 0.0;
        if termination != Termination::Near {
            let direction = simplex.nearest / -length;
            gap = pair.gap_along(direction) - pair.radius();
            // The direction across a tiny gap is noisy, so the previous plane's normal is kept there.
            if gap > pair.tolerance || length > 100.0 * pair.tolerance {
                normal = direction;
            }
        }
        let touching = gap <= pair.tolerance || gap.is_nan();
        if touching && advances == 0 {
            // The cast starts in contact. Unless the cores overlap, the simplex alone gives the contact.
            let termination = if termination == Termination::Near { termination } else { Termination::IterationLimit };
            let contact = finish_penetration(&pair, &simplex, termination)?;
            // Convex shapes that only touch cannot meet again once they separate or slide.
            let only_touches = f64::from(contact.depth) <= pair.tolerance;
            let separates_or_slides = velocity.dot(contact.normal.as_dvec3()) > -1e-6 * velocity.length();
            if only_touches && separates_or_slides {
                return None;
            }
            return Some(Impact { t: 0.0, point: contact.point_a.as_dvec3(), normal: contact.normal });
        }
        // At the iteration limit the gap was still closing, so that counts as a hit.
        if touching || advances == MAX_ADVANCES {
            let point = pair.a.world_point(simplex.witnesses().a) + normal * pair.a.radius;
            // Adding zero turns -0 into 0.
            return Some(Impact { t, point, normal: normal.as_vec3() + 0.0 });
        }
        let closing_speed = -velocity.dot(normal);
        let time_left = f64::from(max_t.min(f32::MAX)) - t;
        if closing_speed <= 0.0 || gap - pair.tolerance > closing_speed * time_left {
            return None;
        }
        t = (t + gap / closing_speed).min(f64::from(max_t));
        advances += 1;
    }
}
