//! Warm starting of GJK from the previous query on the same pair.

use glam::Vec3;

use super::contact::{find_distance, finish_penetration};
use super::sphere::SphereContact;
use crate::solver::gjk::{self, Termination};
use crate::solver::{Pair, Simplex, Tag};
use crate::{Distance, Penetration, Pose, Support};

/// Warm-start data for a pair of shapes that you test every frame. Each query starts where the previous one ended.
///
/// The cache holds only directions to try first, so it cannot make an answer wrong. After a teleport, or with other
/// shapes, it just saves no time. It is 52 bytes and does not allocate.
///
/// ```
/// use topple_gjk::glam::Vec3;
/// use topple_gjk::{Cuboid, PairCache, Pose, Sphere};
///
/// let door = Cuboid::new(Vec3::ONE)?;
/// let ball = Sphere::new(0.5)?;
/// let mut cache = PairCache::new();
/// let arrival = (0..60).find(|&frame| {
///     let pose = Pose::from_position(Vec3::X * (5.0 - 0.25 * frame as f32));
///     cache.has_intersect(&door, &Pose::IDENTITY, &ball, &pose)
/// });
/// assert_eq!(arrival, Some(16));
/// # Ok::<(), topple_gjk::ShapeError>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct PairCache {
    /// The search directions that produced the last simplex, or the single axis that separated the shapes.
    directions: [Vec3; 4],
    len: u32,
}

impl PairCache {
    /// An empty cache.
    pub const fn new() -> Self {
        Self { directions: [Vec3::ZERO; 4], len: 0 }
    }

    /// Whether two shapes overlap or touch: a warm-started [`has_intersect`](crate::has_intersect).
    pub fn has_intersect(
        &mut self,
        a: &(impl Support + ?Sized),
        pose_a: &Pose,
        b: &(impl Support + ?Sized),
        pose_b: &Pose,
    ) -> bool {
        if let Some(contact) = SphereContact::new(a, pose_a, b, pose_b) {
            return contact.has_intersect();
        }
        let Some(pair) = Pair::if_may_touch(a, pose_a, b, pose_b) else { return false };
        let (_, termination) = self.run::<_, _, Vec3>(&pair, pair.touching_distance());
        termination.is_hit()
    }

    /// The gap between two shapes and their closest points: a warm-started [`distance`](crate::distance).
    pub fn distance(
        &mut self,
        a: &(impl Support + ?Sized),
        pose_a: &Pose,
        b: &(impl Support + ?Sized),
        pose_b: &Pose,
    ) -> Distance {
        if let Some(contact) = SphereContact::new(a, pose_a, b, pose_b) {
            return contact.distance();
        }
        let Some(pair) = Pair::new(a, pose_a, b, pose_b) else { return Distance::NON_FINITE };
        let mut simplex = gjk::warm_start(&pair, self.directions());
        let distance = find_distance(&pair, &mut simplex, pair.a_to_b);
        self.store(&simplex);
        distance
    }

    /// The shortest translation that separates two shapes: a warm-started [`penetration`](crate::penetration).
    ///
    /// The cache speeds up the overlap test, but not the search for the depth.
    pub fn penetration(
        &mut self,
        a: &(impl Support + ?Sized),
        pose_a: &Pose,
        b: &(impl Support + ?Sized),
        pose_b: &Pose,
    ) -> Option<Penetration> {
        if let Some(contact) = SphereContact::new(a, pose_a, b, pose_b) {
            return contact.penetration();
        }
        let pair = Pair::if_may_touch(a, pose_a, b, pose_b)?;
        let (simplex, termination) = self.run(&pair, pair.tolerance);
        finish_penetration(&pair, &simplex, termination)
    }

    #[inline]
    fn directions(&self) -> &[Vec3] {
        &self.directions[..self.len as usize]
    }

    #[inline(always)]
    fn run<A: Support + ?Sized, B: Support + ?Sized, T: Tag + Into<Vec3>>(
        &mut self,
        pair: &Pair<A, B>,
        near: f64,
    ) -> (Simplex<T>, Termination) {
        let (mut simplex, guess) = match self.directions() {
            [] => (Simplex::default(), pair.a_to_b),
            [axis] => (Simplex::default(), axis.as_dvec3() * pair.max_length()),
            directions => (gjk::warm_start(pair, directions), pair.a_to_b),
        };
        let termination = gjk::run(pair, &mut simplex, guess, near, pair.touching_distance());
        match termination {
            Termination::Far(axis) => {
                self.directions[0] = axis.normalize_or_zero().as_vec3();
                self.len = 1;
            }
            _ => self.store(&simplex),
        }
        (simplex, termination)
    }

    #[inline(always)]
    fn store<T: Tag + Into<Vec3>>(&mut self, simplex: &Simplex<T>) {
        self.directions = std::array::from_fn(|index| simplex.vertices[index].tag.into());
        // A user-defined shape that returned a NaN must not spoil later queries.
        self.len = if simplex.nearest.is_finite() { simplex.len as u32 } else { 0 };
    }
}
