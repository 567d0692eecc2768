//! Two posed shapes as one support function.

use glam::{DVec3, Vec3};

use super::placed::{Placed, unpack};
use crate::{Aabb, Pose, Support};

/// The gap that counts as touching, as a part of the pair's size: several times what `f32` rounding can cause.
pub(crate) const TOUCHING: f64 = 1e-6;
/// The same as a part of the distance between the shapes, for those with no size: well above `f64` rounding.
const TOUCHING_FAR: f64 = 1e-13;

/// A point of the difference, with as much of where it came from as the query needs.
#[derive(Clone, Copy, Default)]
pub(crate) struct Vertex<T> {
    pub point: DVec3,
    pub tag: T,
}

pub(crate) trait Tag: Copy + Default {
    fn new(source: Source) -> Self;
}

/// Each shape's own point, and the direction in the world that found them.
#[derive(Clone, Copy, Default)]
pub(crate) struct Source {
    pub a: Vec3,
    pub b: Vec3,
    pub direction: Vec3,
}

impl Tag for () {
    #[inline(always)]
    fn new(_: Source) {}
}

/// The direction alone, which is all that a cache keeps.
impl Tag for Vec3 {
    #[inline(always)]
    fn new(source: Source) -> Self {
        source.direction
    }
}

impl From<Source> for Vec3 {
    #[inline(always)]
    fn from(source: Source) -> Self {
        source.direction
    }
}

impl Tag for Source {
    #[inline(always)]
    fn new(source: Source) -> Self {
        source
    }
}

/// The difference of two shapes' cores. Swapping the shapes negates every point of it exactly.
pub(crate) struct Pair<'a, A: ?Sized, B: ?Sized> {
    pub a: Placed<'a, A>,
    pub b: Placed<'a, B>,
    /// A's position from B's.
    offset: DVec3,
    /// The middle of B's bounds from that of A's.
    pub a_to_b: DVec3,
    /// Brings a point of the difference to a length of about 1 at most.
    shrink: f64,
    pub tolerance: f64,
}

impl<'a, A: Support + ?Sized, B: Support + ?Sized> Pair<'a, A, B> {
    /// `None` if a pose or a shape's bounds are not finite.
    #[inline(always)]
    pub fn new(a: &'a A, pose_a: &Pose, b: &'a B, pose_b: &Pose) -> Option<Self> {
        Self::finite(Placed::new(a, a.bounds(), pose_a), Placed::new(b, b.bounds(), pose_b))
    }

    /// Also `None` if the shapes cannot touch however they are turned, as with most pairs that a game asks about.
    #[inline(always)]
    pub fn within_reach(a: &'a A, pose_a: &Pose, b: &'a B, pose_b: &Pose) -> Option<Self> {
        let (bounds_a, bounds_b) = (a.bounds(), b.bounds());
        let squared_reach = |bounds: Aabb, pose: &Pose| {
            (bounds.max.max(-bounds.min).as_dvec3() * pose.scale.as_dvec3()).length_squared()
        };
        // The square of a sum is at most twice the sum of the squares; the rest covers the tolerance.
        let limit = 2.001 * (squared_reach(bounds_a, pose_a) + squared_reach(bounds_b, pose_b));
        if pose_a.position.as_dvec3().distance_squared(pose_b.position.as_dvec3()) > limit {
            return None;
        }
        Self::finite(Placed::new(a, bounds_a, pose_a), Placed::new(b, bounds_b, pose_b))
    }

    #[inline(always)]
    fn finite(a: Placed<'a, A>, b: Placed<'a, B>) -> Option<Self> {
        let pair = Self::of(a, b, a.position - b.position);
        // Every input has a part in the tolerance, and a NaN or an infinity survives the trip.
        pair.tolerance.is_finite().then_some(pair)
    }

    #[inline(always)]
    fn of(a: Placed<'a, A>, b: Placed<'a, B>, offset: DVec3) -> Self {
        let a_to_b = (b.center - a.center) - offset;
        let (size, apart) = (a.size + b.size, a_to_b.abs().element_sum());
        let tolerance = TOUCHING * size + TOUCHING_FAR * apart;
        Self { a, b, offset, a_to_b, shrink: 1.0 / (size + apart + 1e-100), tolerance }
    }

    /// The same pair after B has moved by `shift`. The tolerance never shrinks, as the rounding of the move stays.
    pub fn with_b_moved(&self, shift: DVec3) -> Self {
        let moved = Self::of(self.a, self.b.moved(shift), self.offset - shift);
        Self { tolerance: self.tolerance.max(moved.tolerance), ..moved }
    }

    pub fn swapped(&self) -> Pair<'a, B, A> {
        Pair::of(self.b, self.a, -self.offset)
    }

    /// The sum of the roundings that the cores leave out.
    #[inline(always)]
    pub fn radius(&self) -> f64 {
        self.a.radius + self.b.radius
    }

    /// The greatest distance between the cores at which the shapes touch.
    #[inline(always)]
    pub fn touching(&self) -> f64 {
        self.radius() + self.tolerance
    }

    /// No point of the difference is farther than this from the origin.
    #[inline(always)]
    pub fn span(&self) -> f64 {
        self.a.size + self.b.size + self.a_to_b.abs().element_sum()
    }

    /// The farthest point along `direction`, whose length is that of some point of the difference.
    #[inline(always)]
    pub fn support<T: Tag>(&self, direction: DVec3) -> Vertex<T> {
        self.support_unit(direction * self.shrink)
    }

    /// The farthest point along `direction`, whose length is about 1 at most.
    #[inline(always)]
    pub fn support_unit<T: Tag>(&self, direction: DVec3) -> Vertex<T> {
        let direction = direction.as_vec3();
        let (a, b) = (self.a.support(direction), self.b.support(-direction));
        let point = unpack(self.a.turn(a.as_dvec3()) - self.b.turn(b.as_dvec3())) + self.offset;
        Vertex { point, tag: T::new(Source { a, b, direction }) }
    }

    /// How far B's core lies beyond A's along a unit direction; negative if their shadows on it overlap.
    #[inline]
    pub fn gap_along(&self, direction: DVec3) -> f64 {
        -self.support_unit::<()>(direction).point.dot(direction)
    }
}
