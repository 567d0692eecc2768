//! Overlap, distance and penetration.

use glam::{DVec3, Vec3};

use super::sphere::SphereContact;
use crate::solver::gjk::{self, Termination};
use crate::solver::{Pair, Simplex, Source, epa};
use crate::{Pose, Support};

/// The gap between two shapes and their closest points, returned by [`distance`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias = "ClosestPoints")]
pub struct Distance {
    /// The length of the gap: 0 if the shapes touch or overlap, infinite if a pose is not finite.
    pub distance: f32,
    /// The point of A nearest to B, in world space.
    ///
    /// If the shapes overlap, this is a point inside both. It is NaN if a pose is not finite.
    pub point_a: Vec3,
    /// The point of B nearest to A, in world space.
    ///
    /// If the shapes overlap, this is a point inside both. It is NaN if a pose is not finite.
    pub point_b: Vec3,
}

impl Distance {
    /// The result for a pose that is not finite.
    pub(super) const NON_FINITE: Self = Self { distance: f32::INFINITY, point_a: Vec3::NAN, point_b: Vec3::NAN };
}

/// The depth and direction of two shapes' overlap, returned by [`penetration`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias = "Contact")]
pub struct Penetration {
    /// The length of the shortest translation that leaves the shapes just touching.
    pub depth: f32,
    /// The unit direction in which to move B to separate the shapes. It points from A to B.
    pub normal: Vec3,
    /// The point of A that is deepest in B, in world space.
    pub point_a: Vec3,
    /// The point of B that is deepest in A, in world space. Moving B by `normal * depth` takes it to `point_a`.
    pub point_b: Vec3,
}

/// Whether two shapes overlap or touch. False if a pose is not finite.
///
/// ```
/// use topple_gjk::glam::Vec3;
/// use topple_gjk::{Cuboid, Pose, has_intersect};
///
/// let cube = Cuboid::new(Vec3::ONE)?;
/// assert!(has_intersect(&cube, &Pose::IDENTITY, &cube, &Pose::from_position(Vec3::X)));
/// assert!(!has_intersect(&cube, &Pose::IDENTITY, &cube, &Pose::from_position(Vec3::X * 1.001)));
/// # Ok::<(), topple_gjk::ShapeError>(())
/// ```
#[doc(alias("intersection_test", "overlap", "intersect_shape"))]
pub fn has_intersect(a: &(impl Support + ?Sized), pose_a: &Pose, b: &(impl Support + ?Sized), pose_b: &Pose) -> bool {
    match SphereContact::new(a, pose_a, b, pose_b) {
        Some(contact) => contact.has_intersect(),
        None => search_intersect(a, pose_a, b, pose_b),
    }
}

/// The `search_*` functions are never inlined, so that a closed-form query does not pay for their stack frames.
#[inline(never)]
fn search_intersect(a: &(impl Support + ?Sized), pose_a: &Pose, b: &(impl Support + ?Sized), pose_b: &Pose) -> bool {
    let Some(pair) = Pair::if_may_touch(a, pose_a, b, pose_b) else { return false };
    gjk::run(&pair, &mut Simplex::<()>::default(), pair.a_to_b, pair.touching_distance(), pair.touching_distance())
        .is_hit()
}

/// The gap between two shapes and their closest points.
///
/// ```
/// use topple_gjk::glam::Vec3;
/// use topple_gjk::{Pose, Sphere, distance};
///
/// let ball = Sphere::new(1.0)?;
/// let gap = distance(&ball, &Pose::IDENTITY, &ball, &Pose::from_position(Vec3::Y * 5.0));
/// assert_eq!((gap.distance, gap.point_a, gap.point_b), (3.0, Vec3::Y, Vec3::Y * 4.0));
/// # Ok::<(), topple_gjk::ShapeError>(())
/// ```
#[doc(alias("closest_points", "ClosestPoint"))]
pub fn distance(a: &(impl Support + ?Sized), pose_a: &Pose, b: &(impl Support + ?Sized), pose_b: &Pose) -> Distance {
    match SphereContact::new(a, pose_a, b, pose_b) {
        Some(contact) => contact.distance(),
        None => search_distance(a, pose_a, b, pose_b),
    }
}

#[inline(never)]
fn search_distance(a: &(impl Support + ?Sized), pose_a: &Pose, b: &(impl Support + ?Sized), pose_b: &Pose) -> Distance {
    let Some(pair) = Pair::new(a, pose_a, b, pose_b) else { return Distance::NON_FINITE };
    find_distance(&pair, &mut Simplex::default(), pair.a_to_b)
}

/// The shortest translation that separates two shapes. Shapes that only touch have a depth of 0.
///
/// `None` if the shapes are apart or a pose is not finite.
///
/// ```
/// use topple_gjk::glam::Vec3;
/// use topple_gjk::{Capsule, Cuboid, Pose, penetration};
///
/// let floor = Cuboid::new(Vec3::new(20.0, 1.0, 20.0))?;
/// let player = Capsule::new(0.25, 2.0)?;
/// let mut pose = Pose::from_position(Vec3::new(3.0, 1.0, 0.0));
/// if let Some(contact) = penetration(&floor, &Pose::IDENTITY, &player, &pose) {
///     pose.position += contact.normal * contact.depth;
/// }
/// assert!(pose.position.abs_diff_eq(Vec3::new(3.0, 1.5, 0.0), 1e-5));
/// # Ok::<(), topple_gjk::ShapeError>(())
/// ```
#[doc(alias("contact", "ComputePenetration", "collide_shape", "epa"))]
pub fn penetration(
    a: &(impl Support + ?Sized),
    pose_a: &Pose,
    b: &(impl Support + ?Sized),
    pose_b: &Pose,
) -> Option<Penetration> {
    match SphereContact::new(a, pose_a, b, pose_b) {
        Some(contact) => contact.penetration(),
        None => search_penetration(a, pose_a, b, pose_b),
    }
}

#[inline(never)]
fn search_penetration(
    a: &(impl Support + ?Sized),
    pose_a: &Pose,
    b: &(impl Support + ?Sized),
    pose_b: &Pose,
) -> Option<Penetration> {
    let pair = Pair::if_may_touch(a, pose_a, b, pose_b)?;
    let mut simplex = Simplex::default();
    let termination = gjk::run(&pair, &mut simplex, pair.a_to_b, pair.tolerance, pair.touching_distance());
    finish_penetration(&pair, &simplex, termination)
}

#[inline(always)]
pub(super) fn find_distance<A: Support + ?Sized, B: Support + ?Sized>(
    pair: &Pair<A, B>,
    simplex: &mut Simplex<Source>,
    guess: DVec3,
) -> Distance {
    let termination = gjk::run(pair, simplex, guess, pair.touching_distance(), f64::INFINITY);
    let witnesses = simplex.witnesses();
    let a = pair.a.world_point(witnesses.a);
    let b = pair.b.world_point(witnesses.b);
    let length = simplex.nearest.length();
    let normal = simplex.nearest * (-1.0 / length);
    if termination == Termination::Converged
        || (termination == Termination::IterationLimit && pair.gap_along(normal) > pair.touching_distance())
    {
        let point_a = (a + normal * pair.a.radius).as_vec3();
        let point_b = (b - normal * pair.b.radius).as_vec3();
        return Distance { distance: (length - pair.radius()) as f32, point_a, point_b };
    }
    // Dividing the segment between the cores in the ratio of the radii gives a point in both shapes.
    let fraction = if pair.radius() > 0.0 { pair.a.radius / pair.radius() } else { 0.5 };
    let point = (a * (1.0 - fraction) + b * fraction).as_vec3();
    Distance { distance: 0.0, point_a: point, point_b: point }
}

/// Computes the penetration from a GJK run whose `near` was the tolerance and whose `far` was the touching distance.
#[inline(always)]
pub(super) fn finish_penetration<A: Support + ?Sized, B: Support + ?Sized>(
    pair: &Pair<A, B>,
    simplex: &Simplex<Source>,
    termination: Termination,
) -> Option<Penetration> {
    if matches!(termination, Termination::Far(_)) {
        return None;
    }
    let length = simplex.nearest.length();
    let separation = match termination {
        Termination::Near => epa::solve(pair, simplex),
        Termination::Converged if length > pair.touching_distance() => return None,
        // The cores are apart, and only the rounding around them overlaps.
        _ => epa::Separation { depth: -length, normal: simplex.nearest / -length, witnesses: simplex.witnesses() },
    };
    Some(Penetration {
        depth: (separation.depth + pair.radius()).max(0.0) as f32,
        // Adding zero turns -0 into 0.
        normal: separation.normal.as_vec3() + 0.0,
        point_a: (pair.a.world_point(separation.witnesses.a) + separation.normal * pair.a.radius).as_vec3(),
        point_b: (pair.b.world_point(separation.witnesses.b) - separation.normal * pair.b.radius).as_vec3(),
    })
}
