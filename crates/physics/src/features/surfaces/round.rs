//! Makes the hull of a cylinder or a cone roll and stand as the round shape would.

use glam::Vec3;

use crate::geometry::CylinderOrCone;
use crate::px;

use crate::tuning::round::{CAP_FRACTION, ROLLING_TILT, STANDING_TILT};

/// Moves each contact point from a vertex of the hull to where the round shape comes nearest to the other shape.
///
/// The contact force then passes through the axis, however the hull is rotated. `side` is 0 if `shape` is the first
/// shape of the patch, and 1 if it is the second.
pub(super) fn make_round(patch: &mut px::ContactPatch<'_>, side: usize, shape: CylinderOrCone) {
    let frame = patch.solid(side).frame();
    let axis = frame.rotation * Vec3::Y;
    let deepest = patch.points().map(|point| point.separation).fold(f32::INFINITY, f32::min);
    patch.shift(|px::ContactPoint { position, normal, separation }| {
        let (tangent, tilt) = axis.cross(normal).normalize_and_length();
        let from_centre = position - frame.position;
        let tangent_offset = from_centre.dot(tangent);
        let radius = shape.radius_at(from_centre.dot(axis));
        let towards_other = if side == 0 { normal } else { -normal };
        let outward = towards_other.reject_from_normalized(axis);

        let is_tilted = tilt > ROLLING_TILT || (tilt > STANDING_TILT && separation <= deepest);
        // The shape does not roll on a point in the far half of a cap.
        let is_on_rolling_side = tangent_offset.abs() < 0.5 * radius && from_centre.dot(outward) > 0.0;
        if !(is_tilted && is_on_rolling_side) {
            return None;
        }
        // How much further out the circle reaches than the vertex.
        let sagitta = radius - (radius * radius - tangent_offset * tangent_offset).sqrt();
        let position = position - tangent * tangent_offset + outward * (sagitta / tilt);
        Some((position, separation - tilt * sagitta))
    });
}

/// Spreads the four contact points of a shape that stands on its cap evenly around that. False if it does not stand so.
///
/// PhysX picks four of the hull's corners, often all on one half of the cap, and a stack of cans then topples.
pub(super) fn spread_on_cap(patch: &mut px::ContactPatch<'_>, side: usize, shape: CylinderOrCone) -> bool {
    let Some(first) = patch.points().next().filter(|_| patch.point_count() == 4) else { return false };
    let frame = patch.solid(side).frame();
    let axis = frame.rotation * Vec3::Y;
    let towards_other = if side == 0 { first.normal } else { -first.normal };
    let cap_height = shape.half_height.copysign(axis.dot(towards_other));
    let radius = shape.radius_at(cap_height);
    if axis.cross(first.normal).length() > STANDING_TILT || radius == 0.0 {
        return false;
    }

    // Each point of the rim is dropped onto the other shape, and ends on an edge of that where the cap overhangs.
    let cap_centre = frame.position + axis * cap_height;
    let lift = -towards_other * (first.separation.abs() + STANDING_TILT * 4.0 * radius);
    let other = patch.solid(1 - side);
    let mut points = [(Vec3::ZERO, 0.0); 4];
    for (point, direction) in std::iter::zip(&mut points, [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z]) {
        let on_rim = cap_centre + frame.rotation * direction * (CAP_FRACTION * radius);
        let Some(nearest) = other.nearest(on_rim + lift) else { return false };
        let from_centre = nearest.point - cap_centre;
        let separation = from_centre.dot(axis) / towards_other.dot(axis);
        let is_under_cap = from_centre.reject_from_normalized(axis).length() <= radius;
        if !is_under_cap || (separation - first.separation).abs() > 2.0 * STANDING_TILT * radius {
            return false;
        }
        *point = (nearest.point, separation);
    }
    let mut points = points.into_iter();
    patch.shift(|_| points.next());
    true
}
