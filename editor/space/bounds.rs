//! An axis-aligned box that may be empty.

use glam::{Affine3A, Vec3, Vec3A};

use super::Ray;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

impl Default for Bounds {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Bounds {
    pub const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    pub fn around(center: Vec3, half: f32) -> Self {
        Self { min: center - half, max: center + half }
    }

    pub fn is_empty(self) -> bool {
        !self.min.cmple(self.max).all()
    }

    pub fn including(self, point: Vec3) -> Self {
        self.union(Self { min: point, max: point })
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn center(self) -> Vec3 {
        self.min.midpoint(self.max)
    }

    pub fn corners(self) -> [Vec3; 8] {
        std::array::from_fn(|i| Vec3::select(glam::BVec3::new(i & 1 != 0, i & 2 != 0, i & 4 != 0), self.max, self.min))
    }

    /// The centre and radius of the box's bounding sphere. `None` if the box is empty or infinite.
    pub fn sphere(self) -> Option<(Vec3, f32)> {
        let radius = self.min.distance(self.max) / 2.0;
        (!self.is_empty() && radius.is_finite()).then(|| (self.center(), radius))
    }

    pub fn transformed(self, matrix: Affine3A) -> Self {
        if self.is_empty() {
            return self;
        }
        let center = matrix.transform_point3a(self.center().into());
        let half = matrix.matrix3.abs() * Vec3A::from((self.max - self.min) / 2.0);
        Self { min: (center - half).into(), max: (center + half).into() }
    }

    pub fn is_hit_by(self, ray: Ray) -> bool {
        // The margin gives a flat mesh some thickness.
        let margin = (self.max - self.min).max_element() * 1e-4;
        let [low, high] = [self.min - margin, self.max + margin].map(|side| (side - ray.origin) / ray.direction);
        low.min(high).max_element().max(0.0) <= low.max(high).min_element()
    }
}
