//! Makes the hull of a cylinder or a cone roll as the round shape would.

use glam::Vec3;

use crate::geometry::CylinderOrCone;
use crate::px;

/// The sine of the tilt between the axis and the contact normal, above which the shape is rolling. With less tilt it
/// may rock onto any part of its rim, so only its deepest point is moved.
const ROLLING_TILT: f32 = 0.3;
/// The sine of the tilt below which the shape stands on its cap. No point is then moved.
const STANDING_TILT: f32 = 0.02;

/// Moves each contact point from a vertex of the hull to where the round shape comes nearest to the other shape.
///
/// The contact force then passes through the axis, however the hull is rotated. `side` is 0 if `shape` is the first
/// shape of the patch, and 1 if it is the second.
pub(super) fn make_round(patch: &mut px::ContactPatch<'_>, side: usize, shape: CylinderOrCone) {
    let frame = patch.solid(side).frame();
    let axis = frame.rotation * Vec3::Y;
    if std::env::var_os("DBG").is_some() && patch.a.max(patch.b) < 9 { eprintln!("P {} {} {}: {:?}", patch.a, patch.b, side, patch.points().map(|p| { let l = frame.rotation.inverse()*(p.position-frame.position); format!("({:.1} {:.1} s{:.2} n{:.3})", l.x*1e3,l.z*1e3,p.separation*1e3, p.normal.cross(Vec3::Y).length())}).collect::<Vec<_>>()); } //DBG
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
