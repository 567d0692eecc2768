//! A small convex collider around many points.

use glam::{IVec3, Vec3};
use topple_physics::{Mesh, Shape};

use crate::space::Bounds;

/// The hull of the farthest of `points` in 26 directions, which is short enough to write into a scene file.
pub(crate) fn small_hull(points: &[Vec3]) -> Option<Shape> {
    let bounds = points.iter().fold(Bounds::EMPTY, |bounds, &point| bounds.including(point));
    let size = (bounds.max - bounds.min).max(Vec3::splat(1e-6));
    let mut corners = Vec::new();
    for index in (0..27).filter(|&index| index != 13) {
        let direction = (IVec3::new(index % 3, index / 3 % 3, index / 9) - 1).as_vec3() / size;
        let farthest = *points.iter().max_by(|a, b| a.dot(direction).total_cmp(&b.dot(direction)))?;
        if !corners.contains(&farthest) {
            corners.push(farthest);
        }
    }
    Mesh::new(corners, Vec::new()).ok().map(Shape::Hull)
}
