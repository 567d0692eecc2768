//! How many dimensions a point set fills, and the hull of one that fills only two.

use glam::{DVec3, Vec3};

use super::exact;
use crate::Aabb;

#[derive(Clone, Copy)]
pub(super) enum Span {
    Point,
    Line([Vec3; 2]),
    /// Exactly in one plane, which is not parallel to the axis `across`.
    Plane {
        across: usize,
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
        let normal = |p| DVec3::from_array([0, 1, 2].map(|axis| exact::turn([a, b, p], axis)));
        let c = farthest(points, |p| normal(p).abs().element_sum());
        let normal = normal(c);
        if normal == DVec3::ZERO {
            return Self::Line([a, b]);
        }
        let d = farthest(points, |p| exact::height([a, b, c], p).abs());
        let height = exact::height([a, b, c], d);
        if height == 0.0 {
            return Self::Plane { across: normal.abs().max_position() };
        }
        let bounds = Aabb::around(points);
        let rounding = 4.0 * f64::from(f32::EPSILON * bounds.max.max(-bounds.min).max_element());
        // Far from its origin, a set only a few roundings wide is still as solid as it can be.
        let flat = height.abs() / normal.length() <= rounding.min(1e-2 * a.as_dvec3().distance(b.as_dvec3()));
        Self::Solid { seed: if height < 0.0 { [a, b, c, d] } else { [b, a, c, d] }, flat }
    }
}

fn farthest(points: &[Vec3], measure: impl Fn(Vec3) -> f64) -> Vec3 {
    let measured = points.iter().map(|&point| (measure(point), point));
    measured.fold((0.0, points[0]), |best, next| if next.0 > best.0 { next } else { best }).1
}

/// The outline of a flat set by Andrew's monotone chain, with a fan of triangles for each side.
pub(super) fn polygon(points: &[Vec3], across: usize) -> (Vec<Vec3>, Vec<[u32; 3]>) {
    // Adding zero turns -0 into 0, which the total order would tell apart.
    let key = |p: &Vec3, step: usize| p[(across + step) % 3] + 0.0;
    let mut sorted = points.to_vec();
    sorted.sort_unstable_by(|p, q| key(p, 1).total_cmp(&key(q, 1)).then(key(p, 2).total_cmp(&key(q, 2))));
    sorted.dedup();

    let mut outline = Vec::new();
    for _ in 0..2 {
        let start = outline.len();
        for &point in &sorted {
            while let [.., a, b] = outline[start..]
                && exact::turn([a, b, point], across) <= 0.0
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
