//! Makes the hull of a cylinder or a cone roll and stand as the round shape would.

use glam::{Quat, Vec3};

use crate::geometry::CylinderOrCone;
use crate::px;

use crate::tuning::round::{CAP_FRACTION, CAP_TILT, ROLLING_TILT, STANDING_TILT};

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
/// The other shape must have its flat faces square to its own axes.
///
/// PhysX picks four of the hull's corners, often all on one half of the cap, and a stack of cans then topples.
pub(super) fn spread_on_cap(patch: &mut px::ContactPatch<'_>, side: usize, shape: CylinderOrCone) -> bool {
    let deepest = patch.points().min_by(|a, b| a.separation.total_cmp(&b.separation));
    let Some(deepest) = deepest.filter(|_| patch.point_count() == 4) else { return false };
    let frame = patch.solid(side).frame();
    let other = patch.solid(1 - side);
    let towards_other = if side == 0 { deepest.normal } else { -deepest.normal };
    let cap_height = shape.half_height.copysign((frame.rotation * Vec3::Y).dot(towards_other));
    let radius = shape.radius_at(cap_height);
    let cap_normal = frame.rotation * Vec3::Y * cap_height.signum();
    let face_normal = nearest_axis(other.frame().rotation, towards_other);
    let is_flat = |normal: Vec3| normal.cross(towards_other).length() < CAP_TILT;
    if radius == 0.0 || !is_flat(cap_normal) || !is_flat(face_normal) {
        return false;
    }

    // The gap widens along this. The first point is the rim's lowest, unless the cap lies level.
    let slope = (cap_normal - face_normal).reject_from_normalized(cap_normal);
    let first = if slope.length() > STANDING_TILT { -slope.normalize() } else { frame.rotation * Vec3::X };
    let second = cap_normal.cross(first);
    let cap_centre = frame.position + frame.rotation * Vec3::Y * cap_height;
    let lift = -face_normal * (deepest.separation.abs() + radius);
    let mut points = [(Vec3::ZERO, 0.0); 4];
    for (point, direction) in std::iter::zip(&mut points, [first, -first, second, -second]) {
        // Each point of the rim is dropped onto the other shape, and ends on an edge of that where the cap overhangs.
        let on_rim = cap_centre + direction * (CAP_FRACTION * radius);
        let Some(nearest) = other.nearest(on_rim + lift) else { return false };
        let from_centre = nearest.point - cap_centre;
        let across = from_centre.reject_from_normalized(cap_normal);
        let separation = deepest.separation + slope.dot(cap_centre + across - deepest.position);
        let is_on_face = (from_centre.dot(cap_normal) - separation).abs() < STANDING_TILT * radius;
        if !is_on_face || across.length() > radius * (1.0 + CAP_TILT) {
            return false;
        }
        *point = (cap_centre + across, separation);
    }
    let mut points = points.into_iter();
    patch.shift(|_| points.next());
    true
}

/// Of a frame's axes and their opposites, the one that is nearest to `direction`.
fn nearest_axis(rotation: Quat, direction: Vec3) -> Vec3 {
    let local = rotation.inverse() * direction;
    let index = local.abs().max_position();
    rotation * Vec3::AXES[index] * local[index].signum()
}
