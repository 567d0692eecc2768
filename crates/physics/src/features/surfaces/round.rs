//! Makes the hull of a cylinder or a cone roll as the round shape would.

use glam::Vec3;

use crate::geometry::Lathe;
use crate::px;

/// With its cap tilted by less than this sine, it may rock onto any part of the rim, and so keeps its other points.
const NEARLY_FLAT: f32 = 0.3;

/// Moves each point from a corner of the hull to where the round shape comes nearest to the other side. The push then
/// goes through the axis, however the hull is turned.
pub(super) fn make_round(patch: &mut px::Patch<'_>, side: usize, lathe: Lathe) {
    let frame = patch.solid(side).frame();
    let axis = frame.rotation * Vec3::Y;
    let deepest = patch.points().map(|point| point.separation).fold(f32::INFINITY, f32::min);
    patch.shift(|px::Point { position, normal, separation }| {
        let (across, tilt) = axis.cross(normal).normalize_and_length();
        let from_centre = position - frame.position;
        let (aside, radius) = (from_centre.dot(across), lathe.radius_at(from_centre.dot(axis)));
        let outward = if side == 0 { normal } else { -normal }.reject_from_normalized(axis);
        // A point on the far half of a cap is not one that it rolls on.
        let rolls = (tilt > NEARLY_FLAT || (tilt > 0.02 && separation <= deepest))
            && aside.abs() < 0.5 * radius
            && from_centre.dot(outward) > 0.0;
        rolls.then(|| {
            let sag = radius - (radius * radius - aside * aside).sqrt();
            (position - across * aside + outward * (sag / tilt), separation - tilt * sag)
        })
    });
}
