//! Exact orientation predicates: rounding never changes the sign of a result.

use glam::Vec3;
use robust::{Coord, Coord3D};

/// The signed height of `point` above the triangle, times twice the triangle's area.
///
/// Positive on the side from which the triangle looks counter-clockwise, and zero in its plane.
pub(super) fn height([a, b, c]: [Vec3; 3], point: Vec3) -> f64 {
    let coord = |p: Vec3| Coord3D { x: p.x, y: p.y, z: p.z };
    -robust::orient3d(coord(a), coord(b), coord(c), coord(point))
}

/// The component along `axis` of the triangle's normal: twice its signed area as seen down that axis.
pub(super) fn signed_area([a, b, c]: [Vec3; 3], axis: usize) -> f64 {
    let coord = |p: Vec3| Coord { x: p[(axis + 1) % 3], y: p[(axis + 2) % 3] };
    robust::orient2d(coord(a), coord(b), coord(c))
}
