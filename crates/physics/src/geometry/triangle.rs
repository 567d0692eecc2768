//! Tests between a point and a triangle.

use glam::Vec3;

/// Whether `point` projects onto the triangle along its `normal`.
pub(crate) fn is_within(&[a, b, c]: &[Vec3; 3], normal: Vec3, point: Vec3) -> bool {
    [(a, b), (b, c), (c, a)].iter().all(|&(from, to)| (to - from).cross(point - from).dot(normal) >= 0.0)
}

/// The unit normal on the side from which the triangle winds counter-clockwise. `None` if the triangle has no area.
pub(crate) fn front(&[a, b, c]: &[Vec3; 3]) -> Option<Vec3> {
    (b - a).cross(c - a).try_normalize()
}

/// The point of the triangle that is nearest to `point`.
pub(crate) fn nearest(corners @ &[a, b, c]: &[Vec3; 3], point: Vec3) -> Vec3 {
    if let Some(normal) = front(corners).filter(|&normal| is_within(corners, normal, point)) {
        return point - normal * normal.dot(point - a);
    }
    let on_edge = |(from, to): (Vec3, Vec3)| {
        let fraction = (point - from).dot(to - from) / from.distance_squared(to).max(f32::MIN_POSITIVE);
        from.lerp(to, fraction.clamp(0.0, 1.0))
    };
    let nearer = |p: Vec3, q: Vec3| if q.distance_squared(point) < p.distance_squared(point) { q } else { p };
    [(a, b), (b, c), (c, a)].map(on_edge).into_iter().fold(a, nearer)
}
