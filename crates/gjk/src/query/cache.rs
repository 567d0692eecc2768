//! What one frame's query leaves for the next.

use glam::Vec3;

use super::ball::BallContact;
use super::contact::{find_distance, finish_penetration};
use crate::solver::gjk::{self, End};
use crate::solver::{Pair, Simplex, Tag};
use crate::{Distance, Penetration, Pose, Support};

/// Keep one for a pair of shapes that you test every frame, and each query starts where the last one ended.
///
/// It holds only directions to try first, so it cannot make an answer wrong: after a teleport, or with other shapes,
/// it merely saves nothing. It is 52 bytes and owns no memory.
///
/// ```
/// use topple_gjk::glam::Vec3;
/// use topple_gjk::{Cuboid, PairCache, Pose, Sphere};
///
/// let (door, ball) = (Cuboid::new(Vec3::ONE)?, Sphere::new(0.5)?);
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
    /// Those that found the last simplex, or the one that separated the shapes.
    directions: [Vec3; 4],
    len: u32,
}

impl PairCache {
    /// A cache that knows nothing yet.
    pub const fn new() -> Self {
        Self { directions: [Vec3::ZERO; 4], len: 0 }
    }

    /// As [`has_intersect`](crate::has_intersect).
    pub fn has_intersect(
        &mut self,
        a: &(impl Support + ?Sized),
        pose_a: &Pose,
        b: &(impl Support + ?Sized),
        pose_b: &Pose,
    ) -> bool {
        if let Some(contact) = BallContact::new(a, pose_a, b, pose_b) {
            return contact.has_intersect();
        }
        let Some(pair) = Pair::within_reach(a, pose_a, b, pose_b) else { return false };
        self.run::<_, _, Vec3>(&pair, pair.touching()).1.is_hit()
    }

    /// As [`distance`](crate::distance).
    pub fn distance(
        &mut self,
        a: &(impl Support + ?Sized),
        pose_a: &Pose,
        b: &(impl Support + ?Sized),
        pose_b: &Pose,
    ) -> Distance {
        if let Some(contact) = BallContact::new(a, pose_a, b, pose_b) {
            return contact.distance();
        }
        let Some(pair) = Pair::new(a, pose_a, b, pose_b) else { return Distance::NOWHERE };
        let mut simplex = gjk::resume(&pair, self.directions());
        let distance = find_distance(&pair, &mut simplex, pair.a_to_b);
        self.remember(&simplex);
        distance
    }

    /// As [`penetration`](crate::penetration). The cache shortens the test for overlap, not the search for the depth.
    pub fn penetration(
        &mut self,
        a: &(impl Support + ?Sized),
        pose_a: &Pose,
        b: &(impl Support + ?Sized),
        pose_b: &Pose,
    ) -> Option<Penetration> {
        if let Some(contact) = BallContact::new(a, pose_a, b, pose_b) {
            return contact.penetration();
        }
        let pair = Pair::within_reach(a, pose_a, b, pose_b)?;
        let (simplex, end) = self.run(&pair, pair.tolerance);
        finish_penetration(&pair, &simplex, end)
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
    ) -> (Simplex<T>, End) {
        let (mut simplex, guess) = match self.directions() {
            [] => (Simplex::default(), pair.a_to_b),
            [axis] => (Simplex::default(), axis.as_dvec3() * pair.span()),
            directions => (gjk::resume(pair, directions), pair.a_to_b),
        };
        let end = gjk::run(pair, &mut simplex, guess, near, pair.touching());
        match end {
            End::Far(axis) => (self.directions[0], self.len) = (axis.normalize_or_zero().as_vec3(), 1),
            _ => self.remember(&simplex),
        }
        (simplex, end)
    }

    #[inline(always)]
    fn remember<T: Tag + Into<Vec3>>(&mut self, simplex: &Simplex<T>) {
        self.directions = std::array::from_fn(|index| simplex.vertices[index].tag.into());
        // A shape of the user's that returned a NaN must not spoil later queries.
        self.len = if simplex.nearest.is_finite() { simplex.len as u32 } else { 0 };
    }
}
