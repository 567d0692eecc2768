use glam::{Vec3, Vec3A};

/// An axis-aligned bounding box.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(alias("Bounds", "BoundingBox"))]
pub struct Aabb {
    /// The corner with the smallest coordinates.
    pub min: Vec3,
    /// The corner with the largest coordinates.
    pub max: Vec3,
}

impl Aabb {
    /// The box with this half size, centred on the origin.
    #[inline]
    pub(crate) fn centered(half_size: Vec3) -> Self {
        Self { min: -half_size, max: half_size }
    }

    /// The smallest box that contains `points`. With no points the box is inverted, and contains nothing.
    #[inline]
    pub(crate) fn around(points: &[Vec3]) -> Self {
        Self::from_points(points.iter().copied()).unwrap_or(Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY })
    }

    /// The smallest box that contains all of `points`, or `None` if there are no points.
    #[inline]
    pub fn from_points(points: impl IntoIterator<Item = Vec3>) -> Option<Self> {
        points.into_iter().map(|point| Self { min: point, max: point }).reduce(Self::union)
    }

    /// The centre of the box.
    #[inline]
    pub fn center(&self) -> Vec3 {
        self.min * 0.5 + self.max * 0.5
    }

    /// The box's length along each axis.
    #[inline]
    pub fn size(&self) -> Vec3 {
        self.max - self.min
    }

    /// The smallest box that contains both boxes.
    #[inline]
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// Whether the two boxes overlap or touch.
    #[inline]
    pub fn intersects(self, other: Self) -> bool {
        // In SIMD this takes one branch. With six, a scan of many boxes is slowed by wrong predictions.
        let is_at_most = |a: Vec3, b: Vec3| Vec3A::from(a).cmple(b.into());
        (is_at_most(self.min, other.max) & is_at_most(other.min, self.max)).all()
    }

    /// This box with each face moved out by `margin`.
    #[inline]
    #[must_use]
    pub fn grown(self, margin: f32) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// Half the box's length along each axis.
    #[inline]
    pub fn half_size(&self) -> Vec3 {
        self.max * 0.5 - self.min * 0.5
    }
}
