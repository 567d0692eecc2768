//! Overlap, distance and penetration.

use glam::{DVec3, Vec3};

use super::ball::BallContact;
use crate::solver::gjk::{self, End};
use crate::solver::{Pair, Simplex, Source, epa};
use crate::{Pose, Support};

/// How far apart two shapes are, from [`distance`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias = "ClosestPoints")]
pub struct Distance {
    /// The length of the gap: 0 if the shapes touch or overlap, infinite if a pose is not finite.
    pub distance: f32,
    /// The point of A nearest to B, in the world. If they overlap, a point in both; NaN if a pose is not finite.
    pub point_a: Vec3,
    /// The point of B nearest to A, in the same way.
    pub point_b: Vec3,
}

impl Distance {
    pub(super) const NOWHERE: Self = Self { distance: f32::INFINITY, point_a: Vec3::NAN, point_b: Vec3::NAN };
}

/// How far two shapes overlap, from [`penetration`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias = "Contact")]
pub struct Penetration {
    /// The length of the least move that leaves the shapes just touching.
    pub depth: f32,
    /// The unit direction of that move for B, so from A to B.
    pub normal: Vec3,
    /// The point of A that is deepest in B, in the world.
    pub point_a: Vec3,
    /// The point of B that is deepest in A. The move takes it to `point_a`.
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
    match BallContact::new(a, pose_a, b, pose_b) {
        Some(contact) => contact.has_intersect(),
        None => search_intersect(a, pose_a, b, pose_b),
    }
}

/// Out of line, as are its siblings, so that a query on a ball does not pay for its stack frame.
#[inline(never)]
fn search_intersect(a: &(impl Support + ?Sized), pose_a: &Pose, b: &(impl Support + ?Sized), pose_b: &Pose) -> bool {
    let Some(pair) = Pair::within_reach(a, pose_a, b, pose_b) else { return false };
    gjk::run(&pair, &mut Simplex::<()>::default(), pair.a_to_b, pair.touching(), pair.touching()).is_hit()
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
    match BallContact::new(a, pose_a, b, pose_b) {
        Some(contact) => contact.distance(),
        None => search_distance(a, pose_a, b, pose_b),
    }
}

#[inline(never)]
fn search_distance(a: &(impl Support + ?Sized), pose_a: &Pose, b: &(impl Support + ?Sized), pose_b: &Pose) -> Distance {
    let Some(pair) = Pair::new(a, pose_a, b, pose_b) else { return Distance::NOWHERE };
    find_distance(&pair, &mut Simplex::default(), pair.a_to_b)
}

/// The least move that separates two shapes. `None` if they are apart or a pose is not finite; shapes that only touch
/// have a depth of 0.
///
/// ```
/// use topple_gjk::glam::Vec3;
/// use topple_gjk::{Capsule, Cuboid, Pose, penetration};
///
/// let (floor, player) = (Cuboid::new(Vec3::new(20.0, 1.0, 20.0))?, Capsule::new(0.25, 2.0)?);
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
    match BallContact::new(a, pose_a, b, pose_b) {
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
    let pair = Pair::within_reach(a, pose_a, b, pose_b)?;
    let mut simplex = Simplex::default();
    let end = gjk::run(&pair, &mut simplex, pair.a_to_b, pair.tolerance, pair.touching());
    finish_penetration(&pair, &simplex, end)
}

#[inline(always)]
pub(super) fn find_distance<A: Support + ?Sized, B: Support + ?Sized>(
    pair: &Pair<A, B>,
    simplex: &mut Simplex<Source>,
    guess: DVec3,
) -> Distance {
    let end = gjk::run(pair, simplex, guess, pair.touching(), f64::INFINITY);
    let (a, b) = simplex.witnesses();
    let (a, b) = (pair.a.world_point(a), pair.b.world_point(b));
    let length = simplex.nearest.length();
    let normal = simplex.nearest * (-1.0 / length);
    if end == End::Converged || (end == End::OutOfSteps && pair.gap_along(normal) > pair.touching()) {
        let (point_a, point_b) = ((a + normal * pair.a.radius).as_vec3(), (b - normal * pair.b.radius).as_vec3());
        return Distance { distance: (length - pair.radius()) as f32, point_a, point_b };
    }
    let share = if pair.radius() > 0.0 { pair.a.radius / pair.radius() } else { 0.5 };
    let point = (a * (1.0 - share) + b * share).as_vec3();
    Distance { distance: 0.0, point_a: point, point_b: point }
}

/// Turns a run from the tolerance to the touching distance into the answer.
#[inline(always)]
pub(super) fn finish_penetration<A: Support + ?Sized, B: Support + ?Sized>(
    pair: &Pair<A, B>,
    simplex: &Simplex<Source>,
    end: End,
) -> Option<Penetration> {
    if matches!(end, End::Far(_)) {
        return None;
    }
    let length = simplex.nearest.length();
    let exit = match end {
        End::Near => epa::solve(pair, simplex),
        End::Converged if length > pair.touching() => return None,
        // Only the roundings overlap.
        _ => epa::Exit { depth: -length, normal: simplex.nearest / -length, witnesses: simplex.witnesses() },
    };
    Some(Penetration {
        depth: (exit.depth + pair.radius()).max(0.0) as f32,
        // Adding zero turns -0 into 0.
        normal: exit.normal.as_vec3() + 0.0,
        point_a: (pair.a.world_point(exit.witnesses.0) + exit.normal * pair.a.radius).as_vec3(),
        point_b: (pair.b.world_point(exit.witnesses.1) - exit.normal * pair.b.radius).as_vec3(),
    })
}
