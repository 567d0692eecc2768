//! Arrows, and those that show which way a field pushes.

use glam::{Affine3A, Vec3};
use topple_physics::{Field, FieldKind, Transform};

use crate::render::Line;
use crate::space::Bounds;

const PUSH: [u8; 4] = [225, 240, 255, 220];
const FLOW: [u8; 4] = [120, 225, 255, 220];

pub(super) fn arrow(start: Vec3, end: Vec3, color: [u8; 4]) -> [Line; 5] {
    let (along, head) = ((end - start).normalize_or(Vec3::Y), start.distance(end) * 0.2);
    let (u, v) = along.any_orthonormal_pair();
    let barb = |side: Vec3| end + (side * 0.4 - along) * head;
    [start, barb(u), barb(-u), barb(v), barb(-v)].map(|start| Line { start, end, color })
}

/// `matrix` takes the region's `bounds` into the world.
pub(super) fn draw_field(lines: &mut Vec<Line>, field: &Field, pose: Transform, bounds: Bounds, matrix: Affine3A) {
    let center = matrix.transform_point3(bounds.center());
    // Halfway to the corners, which is within a round region too.
    for place in bounds.corners().map(|corner| matrix.transform_point3(corner).midpoint(center)) {
        let push = match field.kind {
            FieldKind::Radial => place - pose.position,
            FieldKind::Directional => pose.rotation * field.direction,
            _ => Vec3::ZERO,
        };
        for (way, color) in [(push * field.strength, PUSH), (field.flow * field.drag, FLOW)] {
            let Some(way) = way.try_normalize() else { continue };
            let across = ((bounds.max - bounds.min) / matrix.inverse().transform_vector3(way).abs()).min_element();
            let half = way * across * 0.1;
            lines.extend(arrow(place - half, place + half, color).into_iter().filter(|_| half.is_finite()));
        }
    }
}
