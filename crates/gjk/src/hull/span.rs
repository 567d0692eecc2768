//! How many dimensions a point set spans, and the hull of a planar set.

use glam::{DVec3, Vec3};

use super::exact;
use crate::Aabb;

/// The affine span of a point set.
#[derive(Clone, Copy)]
pub(super) enum Span {
    Point,
    Line([Vec3; 2]),
    /// The points are exactly coplanar.
    Plane {
        /// The axis along which the plane's normal is largest, so that projecting along it keeps the points distinct.
        normal_axis: usize,
    },
    Solid {
        /// A large tetrahedron, whose last corner is below the triangle of the others.
        seed: [Vec3; 4],
        /// Whether the set's thickness is no more than the rounding of its coordinates.
        flat: bool,
    },
}

impl Span {
    pub(super) fn of(points: &[Vec3]) -> Self {
        let a = farthest(points, |p| p.as_dvec3().distance_squared(points[0].as_dvec3()));
        let b = farthest(points, |p| p.as_dvec3().distance_squared(a.as_dvec3()));
        if a == b {
            return Self::Point;
        }
        let normal = |p| DVec3::from_array([0, 1, 2].map(|axis| exact::signed_area([a, b, p], axis)));
        let c = farthest(points, |p| normal(p).abs().element_sum());
        let normal = normal(c);
        if normal == DVec3::ZERO {
            return Self::Line([a, b]);
        }
        let d = farthest(points, |p| exact::height([a, b, c], p).abs());
        let height = exact::height([a, b, c], d);
        if height == 0.0 {
            return Self::Plane { normal_axis: normal.abs().max_position() };
        }
        let bounds = Aabb::around(points);
        let rounding = 4.0 * f64::from(f32::EPSILON * bounds.max.max(-bounds.min).max_element());
        // Far from its origin, a whole set may be only a few rounding errors wide. It is flat only if also thin.
        let thickness = height.abs() / normal.length();
        let width = a.as_dvec3().distance(b.as_dvec3());
        let flat = thickness <= rounding.min(1e-2 * width);
        let seed = if height < 0.0 { [a, b, c, d] } else { [b, a, c, d] };
        Self::Solid { seed, flat }
    }
}

/// The first point with the greatest `measure`, which must not be negative.
fn farthest(points: &[Vec3], measure: impl Fn(Vec3) -> f64) -> Vec3 {
    let mut best_point = points[0];
    let mut best_value = 0.0;
    for &point in points {
        let value = measure(point);
        if value > best_value {
            best_point = point;
            best_value = value;
        }
    }
    best_point
}

/// The outline of a planar set by Andrew's monotone chain, with a fan of triangles for each side.
pub(super) fn polygon(points: &[Vec3], normal_axis: usize) -> (Vec<Vec3>, Vec<[u32; 3]>) {
    // Adding zero turns -0 into 0, which the total order would tell apart.
    let key = |p: &Vec3, step: usize| p[(normal_axis + step) % 3] + 0.0;
    let mut sorted = points.to_vec();
    sorted.sort_unstable_by(|p, q| key(p, 1).total_cmp(&key(q, 1)).then(key(p, 2).total_cmp(&key(q, 2))));
    sorted.dedup();

    let mut outline = Vec::new();
    for _ in 0..2 {
        let start = outline.len();
        for &point in &sorted {
            while let [.., a, b] = outline[start..]
                && exact::signed_area([a, b, point], normal_axis) <= 0.0
            {
                outline.pop();
            }
            outline.push(point);
        }
        outline.pop();
        sorted.reverse();
    }
    let triangles = (2..outline.len() as u32).flat_map(|i| [[0, i - 1, i], [0, i, i - 1]]).collect();
    (outline, triangles)
}
