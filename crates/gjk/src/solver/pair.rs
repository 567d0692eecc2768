//! Two posed shapes as one support function.

use glam::{DVec3, Vec3};

use super::posed::{PosedShape, unpack};
use crate::{Aabb, Pose, Support};

/// The gap that counts as touching, as a fraction of the pair's size: several times the `f32` rounding error.
pub(crate) const RELATIVE_TOLERANCE: f64 = 1e-6;
/// Extra tolerance, as a fraction of the distance between the shapes, for shapes with no size. It is well above the
/// `f64` rounding error.
const TOLERANCE_PER_DISTANCE: f64 = 1e-13;

/// A point of the Minkowski difference, with a tag that records its source.
#[derive(Clone, Copy, Default)]
pub(crate) struct Vertex<T> {
    pub point: DVec3,
    pub tag: T,
}

/// The part of a [`Source`] that a query keeps with each vertex. A smaller tag makes the simplex cheaper to copy.
pub(crate) trait Tag: Copy + Default {
    fn new(source: Source) -> Self;
}

/// The source of a vertex: each shape's local support point, and the world-space search direction.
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

/// The Minkowski difference of two shapes' cores. Swapping the shapes negates every point of it exactly.
pub(crate) struct Pair<'a, A: ?Sized, B: ?Sized> {
    pub a: PosedShape<'a, A>,
    pub b: PosedShape<'a, B>,
    /// A's position relative to B's.
    offset: DVec3,
    /// The vector from the centre of A's bounds to the centre of B's.
    pub a_to_b: DVec3,
    /// A factor that scales any point of the Minkowski difference to a length of at most about 1.
    direction_scale: f64,
    /// The gap that counts as touching, and the accuracy of distances.
    pub tolerance: f64,
}

impl<'a, A: Support + ?Sized, B: Support + ?Sized> Pair<'a, A, B> {
    /// Poses both shapes. `None` if a pose or a shape's bounds are not finite.
    #[inline(always)]
    pub fn new(a: &'a A, pose_a: &Pose, b: &'a B, pose_b: &Pose) -> Option<Self> {
        Self::if_finite(PosedShape::new(a, a.bounds(), pose_a), PosedShape::new(b, b.bounds(), pose_b))
    }

    /// Poses both shapes, unless their bounding spheres are clearly apart, as they are for most pairs in a game.
    ///
    /// Also `None` if a pose or a shape's bounds are not finite.
    #[inline(always)]
    pub fn if_may_touch(a: &'a A, pose_a: &Pose, b: &'a B, pose_b: &Pose) -> Option<Self> {
        let bounds_a = a.bounds();
        let bounds_b = b.bounds();
        let bounding_radius_squared = |bounds: Aabb, pose: &Pose| {
            (bounds.max.max(-bounds.min).as_dvec3() * pose.scale.as_dvec3()).length_squared()
        };
        // The square of a sum is at most twice the sum of the squares. The extra 0.001 covers the tolerance.
        let limit = 2.001 * (bounding_radius_squared(bounds_a, pose_a) + bounding_radius_squared(bounds_b, pose_b));
        if pose_a.position.as_dvec3().distance_squared(pose_b.position.as_dvec3()) > limit {
            return None;
        }
        Self::if_finite(PosedShape::new(a, bounds_a, pose_a), PosedShape::new(b, bounds_b, pose_b))
    }

    #[inline(always)]
    fn if_finite(a: PosedShape<'a, A>, b: PosedShape<'a, B>) -> Option<Self> {
        let pair = Self::with_offset(a, b, a.position - b.position);
        // The tolerance depends on every input, so any NaN or infinity propagates to it.
        pair.tolerance.is_finite().then_some(pair)
    }

    #[inline(always)]
    fn with_offset(a: PosedShape<'a, A>, b: PosedShape<'a, B>, offset: DVec3) -> Self {
        let a_to_b = (b.center - a.center) - offset;
        let size = a.size + b.size;
        let center_distance = a_to_b.abs().element_sum();
        let tolerance = RELATIVE_TOLERANCE * size + TOLERANCE_PER_DISTANCE * center_distance;
        Self { a, b, offset, a_to_b, direction_scale: 1.0 / (size + center_distance + 1e-100), tolerance }
    }

    /// This pair with B translated by `shift`. The tolerance never shrinks, since the move's rounding error remains.
    pub fn with_b_moved(&self, shift: DVec3) -> Self {
        let moved = Self::with_offset(self.a, self.b.moved(shift), self.offset - shift);
        Self { tolerance: self.tolerance.max(moved.tolerance), ..moved }
    }

    pub fn swapped(&self) -> Pair<'a, B, A> {
        Pair::with_offset(self.b, self.a, -self.offset)
    }

    /// The sum of the two shapes' rounding radii.
    #[inline(always)]
    pub fn radius(&self) -> f64 {
        self.a.radius + self.b.radius
    }

    /// The greatest distance between the cores at which the shapes touch.
    #[inline(always)]
    pub fn touching_distance(&self) -> f64 {
        self.radius() + self.tolerance
    }

    /// An upper bound on the length of any point of the Minkowski difference.
    #[inline(always)]
    pub fn max_length(&self) -> f64 {
        self.a.size + self.b.size + self.a_to_b.abs().element_sum()
    }

    /// The support point along `direction`, which may be as long as any point of the Minkowski difference.
    #[inline(always)]
    pub fn support<T: Tag>(&self, direction: DVec3) -> Vertex<T> {
        self.support_normalized(direction * self.direction_scale)
    }

    /// The support point along `direction`, which must have a length of at most about 1.
    #[inline(always)]
    pub fn support_normalized<T: Tag>(&self, direction: DVec3) -> Vertex<T> {
        let direction = direction.as_vec3();
        let a = self.a.support(direction);
        let b = self.b.support(-direction);
        let point = unpack(self.a.rotate_and_scale(a.as_dvec3()) - self.b.rotate_and_scale(b.as_dvec3())) + self.offset;
        Vertex { point, tag: T::new(Source { a, b, direction }) }
    }

    /// How far B's core lies beyond A's along a unit direction. Negative if their projections on it overlap.
    #[inline]
    pub fn gap_along(&self, direction: DVec3) -> f64 {
        -self.support_normalized::<()>(direction).point.dot(direction)
    }
}
