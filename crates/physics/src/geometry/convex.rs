//! Makes any point set into a hull that PhysX takes: at most 255 corners and faces, and not flat.

use glam::Vec3;
use topple_gjk::Hull;

use crate::{Mesh, px};

/// A hull that was moved to the origin and scaled to a unit across, where PhysX's tolerances are right.
pub(super) struct Cooked {
    pub mesh: px::ConvexMesh,
    pub centre: Vec3,
    pub size: f32,
}

/// A hull of this many corners has at most 252 faces.
const SAFE_CORNERS: usize = 128;

/// The least thickness of a needle. The faces of a thinner one are lost in PhysX's rounding.
const NEEDLE: f32 = 2e-3;

pub(super) fn cook(mesh: &Mesh, mirrored: bool) -> Option<Cooked> {
    let (centre, size) = (mesh.aabb().center(), mesh.aabb().size().max_element());
    // A single point becomes a grain a millimetre across.
    let size = if size > 1e-12 { size } else { 1.0 };
    // PhysX is faster with a hull that needs no scale, and one of about unit size cooks as well as it is.
    let size = if (0.25..=4.0).contains(&size) { 1.0 } else { size };
    let flip = Vec3::new(if mirrored { -1.0 } else { 1.0 }, 1.0, 1.0);
    let points: Vec<Vec3> = mesh.hull().vertices().iter().map(|point| (*point - centre) / size * flip).collect();
    let attempts = [(255, 2e-4), (SAFE_CORNERS, 2e-4), (SAFE_CORNERS, 1e-3), (32, 1e-2)];
    let mesh = attempts.into_iter().find_map(|(corners, thickness)| {
        let points = thickened(&points, thickness);
        px::ConvexMesh::cook(&reduced(
            &points,
            if points.len() > corners { corners.min(SAFE_CORNERS) } else { corners },
        ))
    })?;
    Some(Cooked { mesh, centre, size })
}

fn farthest(points: &[Vec3], measure: impl Fn(Vec3) -> f32) -> Vec3 {
    points.iter().copied().max_by(|a, b| measure(*a).total_cmp(&measure(*b))).unwrap_or_default()
}

/// The points, doubled across each direction in which they span less than `thickness`.
fn thickened(points: &[Vec3], thickness: f32) -> Vec<Vec3> {
    let start = farthest(points, |point| point.distance_squared(points[0]));
    let long = (farthest(points, |point| point.distance_squared(start)) - start).normalize_or(Vec3::X);
    let across = |point: Vec3| (point - start).reject_from_normalized(long);
    let wide = across(farthest(points, |point| across(point).length_squared()));
    let is_needle = wide.length() < NEEDLE && points.iter().any(|point| point.distance(start) > 0.1);
    let thickness = if is_needle { thickness.max(NEEDLE) } else { thickness };
    let wide = if wide.length() > 1e-6 { wide.normalize() } else { long.any_orthonormal_vector() };
    let mut points = points.to_vec();
    for axis in [long.cross(wide), wide, long] {
        let span = farthest(&points, |point| point.dot(axis)).dot(axis)
            - farthest(&points, |point| -point.dot(axis)).dot(axis);
        if span < thickness {
            let half = axis * 0.5 * thickness;
            points = points.iter().flat_map(|point| [*point - half, *point + half]).collect();
        }
    }
    points
}

/// At most `corners` of the points, chosen so that their hull loses little: first the extremes along the axes,
/// which keep the bounds, then in rounds those that lie farthest outside the hull so far.
fn reduced(points: &[Vec3], corners: usize) -> Vec<Vec3> {
    if points.len() <= corners {
        return points.to_vec();
    }
    let mut kept: Vec<Vec3> = Vec::new();
    let Ok(whole) = Hull::new(points) else { return kept };
    let extreme = |direction: Vec3| topple_gjk::Support::support(&whole, direction);
    let mut wanted: Vec<(f32, Vec3)> =
        Vec3::AXES.iter().flat_map(|&axis| [axis, -axis]).map(|d| (1.0, extreme(d))).collect();
    loop {
        let before = kept.len();
        let round = (before / 8).max(6);
        wanted.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, point) in wanted.iter().take_while(|(outside, _)| *outside > 1e-6) {
            if kept.len() < corners.min(before + round) && !kept.contains(point) {
                kept.push(*point);
            }
        }
        let Some(hull) = Hull::new(&kept).ok().filter(|_| kept.len() > before && kept.len() < corners) else {
            return kept;
        };
        let faces = hull.triangles().iter().map(|triangle| triangle.map(|index| hull.vertices()[index as usize]));
        let mut planes: Vec<(Vec3, Vec3)> =
            faces.map(|[a, b, c]| (a, (b - a).cross(c - a).normalize_or_zero())).collect();
        if hull.volume() <= 0.0 {
            // The extremes of a slanted needle or plate have no inside yet: look out to all sides.
            let (origin, along) = (kept[0], (kept[kept.len() - 1] - kept[0]).normalize_or(Vec3::X));
            let sides = planes.first().map_or_else(|| along.any_orthonormal_pair(), |plane| (plane.1, plane.1));
            planes = [sides.0, -sides.0, sides.1, -sides.1].map(|normal| (origin, normal)).to_vec();
        }
        wanted = planes
            .iter()
            .map(|&(on, normal)| (extreme(normal), on, normal))
            .map(|(p, on, n)| ((p - on).dot(n), p))
            .collect();
    }
}
