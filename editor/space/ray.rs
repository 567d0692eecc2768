//! Rays, and their intersections with planes, lines and triangles.

use glam::{Affine3A, Vec3};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Ray {
    pub origin: Vec3,
    /// Distances along the ray are in multiples of this vector's length.
    pub direction: Vec3,
}

impl Ray {
    pub fn at(self, distance: f32) -> Vec3 {
        self.origin + self.direction * distance
    }

    pub fn transformed(self, matrix: Affine3A) -> Self {
        Self { origin: matrix.transform_point3(self.origin), direction: matrix.transform_vector3(self.direction) }
    }

    /// The intersection with a plane. `None` if the ray is parallel to the plane or points away from it.
    pub fn plane(self, point: Vec3, normal: Vec3) -> Option<Vec3> {
        let slope = self.direction.dot(normal);
        let distance = (point - self.origin).dot(normal) / slope;
        (slope.abs() > 1e-3 && distance > 0.0).then(|| self.at(distance))
    }

    /// The distance from `point`, along `axis`, at which that line is closest to the ray. Both directions must have
    /// length 1.
    pub fn along_line(self, point: Vec3, axis: Vec3) -> Option<f32> {
        let cos = self.direction.dot(axis);
        let offset = self.origin - point;
        let along = (offset.dot(axis) - cos * offset.dot(self.direction)) / (1.0 - cos * cos);
        let in_front = (axis * along - offset).dot(self.direction) > 0.0;
        (1.0 - cos * cos > 1e-4 && in_front).then_some(along)
    }

    /// The distance to a triangle, which is hit from either side.
    pub fn triangle(self, [a, b, c]: [Vec3; 3]) -> Option<f32> {
        let ab = b - a;
        let ac = c - a;
        let offset = self.origin - a;
        let p = self.direction.cross(ac);
        let q = offset.cross(ab);
        let scale = ab.dot(p).recip();
        let u = offset.dot(p) * scale;
        let v = self.direction.dot(q) * scale;
        let distance = ac.dot(q) * scale;
        (u >= -1e-6 && v >= -1e-6 && u + v <= 1.0 + 1e-6 && distance > 0.0 && distance.is_finite()).then_some(distance)
    }
}
