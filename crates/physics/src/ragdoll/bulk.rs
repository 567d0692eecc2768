//! Where the matter of a shape lies.

use glam::Vec3;
use topple_gjk::Hull;

use crate::{Collider, Shape};

/// The centre of a hull's volume or, if it is flat, of its corners.
pub(super) fn centroid(hull: &Hull) -> Vec3 {
    let mean = hull.vertices().iter().sum::<Vec3>() / hull.vertices().len() as f32;
    let (mut moment, mut volume) = (Vec3::ZERO, 0.0);
    for triangle in hull.triangles().iter().filter(|_| hull.volume() > 0.0) {
        let [a, b, c] = triangle.map(|index| hull.vertices()[index as usize] - mean);
        let share = a.dot(b.cross(c));
        (moment, volume) = (moment + (a + b + c) * 0.25 * share, volume + share);
    }
    if volume > 0.0 { mean + moment / volume } else { mean }
}

/// A collider's centre in its entity, and roughly the square of its radius of gyration.
pub(super) fn spread(collider: &Collider) -> (Vec3, f32) {
    let (centre, size) = match &collider.shape {
        Shape::Hull(points) => (centroid(points.hull()), points.aabb().size()),
        Shape::Capsule { radius, height } => (Vec3::ZERO, Vec3::splat(2.0 * radius).with_y(*height)),
        other => other.to_mesh().map(|mesh| (mesh.aabb().center(), mesh.aabb().size())).unwrap_or_default(),
    };
    (collider.offset + collider.rotation.normalize() * centre, size.length_squared() / 20.0)
}
