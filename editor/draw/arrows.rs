//! Arrows, including those that show a field's force and flow.

use glam::{Affine3A, Vec3};
use topple_physics::{Field, FieldKind, Transform};

use crate::render::Line;
use crate::space::Bounds;

const FORCE_COLOR: [u8; 4] = [225, 240, 255, 220];
const FLOW_COLOR: [u8; 4] = [120, 225, 255, 220];

pub(super) fn arrow(start: Vec3, end: Vec3, color: [u8; 4]) -> [Line; 5] {
    let along = (end - start).normalize_or(Vec3::Y);
    let head = start.distance(end) * 0.2;
    let (u, v) = along.any_orthonormal_pair();
    let barb = |side: Vec3| end + (side * 0.4 - along) * head;
    [start, barb(u), barb(-u), barb(v), barb(-v)].map(|start| Line { start, end, color })
}

/// Draws a field's arrows. `matrix` transforms the region's local `bounds` to world space.
pub(super) fn draw_field(lines: &mut Vec<Line>, field: &Field, pose: Transform, bounds: Bounds, matrix: Affine3A) {
    let center = matrix.transform_point3(bounds.center());
    // The arrows are halfway between the centre and the corners, which is inside a round region too.
    for position in bounds.corners().map(|corner| matrix.transform_point3(corner).midpoint(center)) {
        let force = match field.kind {
            FieldKind::Radial => position - pose.position,
            FieldKind::Directional => pose.rotation * field.direction,
            _ => Vec3::ZERO,
        };
        for (direction, color) in [(force * field.strength, FORCE_COLOR), (field.flow * field.drag, FLOW_COLOR)] {
            let Some(direction) = direction.try_normalize() else { continue };
            let extent =
                ((bounds.max - bounds.min) / matrix.inverse().transform_vector3(direction).abs()).min_element();
            let half = direction * extent * 0.1;
            if half.is_finite() {
                lines.extend(arrow(position - half, position + half, color));
            }
        }
    }
}
