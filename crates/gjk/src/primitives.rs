//! Shapes with an analytic support function. Any length may be zero, which gives a degenerate shape.

use glam::{DVec2, Vec3};

use crate::error::{check_length, check_points};
use crate::support::normalize_or_y;
use crate::{Aabb, ShapeError, Support};

/// A box centred on its origin.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(alias("Box", "BoxCollider", "BoxShape3D"))]
pub struct Cuboid {
    half_size: Vec3,
}

impl Cuboid {
    /// A box with these full lengths along X, Y and Z. Fails if a length is negative or not finite.
    pub fn new(full_size: Vec3) -> Result<Self, ShapeError> {
        for length in full_size.to_array() {
            check_length("a box's size", length)?;
        }
        Ok(Self { half_size: full_size * 0.5 })
    }
}

impl Support for Cuboid {
    #[inline]
    fn support(&self, direction: Vec3) -> Vec3 {
        self.half_size.copysign(direction)
    }

    #[inline]
    fn bounds(&self) -> Aabb {
        Aabb::centered(self.half_size)
    }

    #[inline]
    fn core_support(&self, direction: Vec3) -> Vec3 {
        self.support(direction)
    }

    #[inline]
    fn core_box(&self) -> Option<Vec3> {
        Some(self.half_size)
    }
}

/// A sphere centred on its origin. Under a non-uniform scale it is an ellipsoid.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(alias("Ball", "SphereCollider", "SphereShape3D"))]
pub struct Sphere {
    radius: f32,
}

impl Sphere {
    /// A sphere of this radius; 0 gives a point. Fails if the radius is negative or not finite.
    pub fn new(radius: f32) -> Result<Self, ShapeError> {
        Ok(Self { radius: check_length("a sphere's radius", radius)? })
    }

    pub(crate) const POINT: Self = Self { radius: 0.0 };
}

impl Support for Sphere {
    #[inline]
    fn support(&self, direction: Vec3) -> Vec3 {
        normalize_or_y(direction) * self.radius
    }

    #[inline]
    fn bounds(&self) -> Aabb {
        Aabb::centered(Vec3::splat(self.radius))
    }

    #[inline]
    fn rounding(&self) -> f32 {
        self.radius
    }

    #[inline]
    fn core_support(&self, _: Vec3) -> Vec3 {
        Vec3::ZERO
    }

    #[inline]
    fn core_box(&self) -> Option<Vec3> {
        Some(Vec3::ZERO)
    }
}

/// A capsule along Y, centred on its origin.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(alias("CapsuleCollider", "CapsuleShape3D"))]
pub struct Capsule {
    radius: f32,
    half_segment: f32,
}

impl Capsule {
    /// A capsule whose `total_height` includes both caps. Fails if a length is negative or not finite, or if the
    /// height is less than twice the radius.
    pub fn new(radius: f32, total_height: f32) -> Result<Self, ShapeError> {
        let radius = check_length("a capsule's radius", radius)?;
        let height = check_length("a capsule's height", total_height)?;
        if height * 0.5 < radius {
            return Err(ShapeError::CapsuleTooShort { radius, height });
        }
        Ok(Self { radius, half_segment: height * 0.5 - radius })
    }
}

impl Support for Capsule {
    #[inline]
    fn support(&self, direction: Vec3) -> Vec3 {
        self.core_support(direction) + normalize_or_y(direction) * self.radius
    }

    #[inline]
    fn bounds(&self) -> Aabb {
        Aabb::centered(Vec3::new(self.radius, self.radius + self.half_segment, self.radius))
    }

    #[inline]
    fn rounding(&self) -> f32 {
        self.radius
    }

    #[inline]
    fn core_support(&self, direction: Vec3) -> Vec3 {
        Vec3::new(0.0, self.half_segment.copysign(direction.y), 0.0)
    }

    #[inline]
    fn core_box(&self) -> Option<Vec3> {
        Some(Vec3::new(0.0, self.half_segment, 0.0))
    }
}

/// A cylinder along Y, centred on its origin.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(alias = "CylinderShape3D")]
pub struct Cylinder {
    radius: f32,
    half_height: f32,
}

impl Cylinder {
    /// A cylinder of this radius and full height. Fails if either is negative or not finite.
    pub fn new(radius: f32, height: f32) -> Result<Self, ShapeError> {
        let radius = check_length("a cylinder's radius", radius)?;
        Ok(Self { radius, half_height: check_length("a cylinder's height", height)? * 0.5 })
    }
}

impl Support for Cylinder {
    #[inline]
    fn support(&self, direction: Vec3) -> Vec3 {
        let outward = DVec2::new(direction.x.into(), direction.z.into());
        let length = outward.length();
        let rim = if length > 0.0 { outward * (f64::from(self.radius) / length) } else { DVec2::ZERO };
        Vec3::new(rim.x as f32, self.half_height.copysign(direction.y), rim.y as f32)
    }

    #[inline]
    fn bounds(&self) -> Aabb {
        Aabb::centered(Vec3::new(self.radius, self.half_height, self.radius))
    }

    #[inline]
    fn core_support(&self, direction: Vec3) -> Vec3 {
        self.support(direction)
    }
}

/// A triangle, solid from both sides.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Triangle {
    corners: [Vec3; 3],
}

impl Triangle {
    /// A triangle with these corners, which may be collinear or equal. Fails if a corner is not finite.
    pub fn new(a: Vec3, b: Vec3, c: Vec3) -> Result<Self, ShapeError> {
        let corners = [a, b, c];
        check_points(&corners)?;
        Ok(Self { corners })
    }
}

impl Support for Triangle {
    #[inline]
    fn support(&self, direction: Vec3) -> Vec3 {
        // Heights are relative to the first corner, so that a small triangle far from its origin loses no precision.
        let [a, b, c] = self.corners;
        let height_b = (b - a).dot(direction);
        let height_c = (c - a).dot(direction);
        // The index is computed without branches: 0 unless B or C is above A.
        let higher_of_b_and_c = 1 + usize::from(height_c > height_b);
        let either_is_above_a = (height_b > 0.0) | (height_c > 0.0);
        self.corners[higher_of_b_and_c * usize::from(either_is_above_a)]
    }

    #[inline]
    fn bounds(&self) -> Aabb {
        Aabb::around(&self.corners)
    }

    #[inline]
    fn core_support(&self, direction: Vec3) -> Vec3 {
        self.support(direction)
    }
}
