//! Cooks any point set into a hull that PhysX accepts: with at most 255 vertices and faces, and not flat.

use glam::Vec3;
use topple_gjk::{Hull, Support};

use crate::{Mesh, px};

/// A hull that was cooked at the origin and at about unit size, for which PhysX's tolerances are right.
pub(super) struct Cooked {
    pub mesh: px::ConvexMesh,
    /// The offset that takes the cooked hull back to the original mesh.
    pub centre: Vec3,
    /// The scale that takes the cooked hull back to the original mesh.
    pub size: f32,
}

/// A hull with this many vertices has at most 252 faces, so it is always within PhysX's limit.
const SAFE_VERTEX_COUNT: usize = 128;

/// The least thickness of a needle-like hull of unit length. PhysX loses the faces of a thinner one to rounding.
const MIN_NEEDLE_THICKNESS: f32 = 2e-3;

/// The most vertices and the least thickness of each attempt at cooking. Each is coarser than the one before.
const ATTEMPTS: [(usize, f32); 4] = [(255, 2e-4), (SAFE_VERTEX_COUNT, 2e-4), (SAFE_VERTEX_COUNT, 1e-3), (32, 1e-2)];

/// Cooks the hull of `mesh`, flipped in X if `mirrored`. Returns `None` if PhysX refuses every attempt.
pub(super) fn cook(mesh: &Mesh, mirrored: bool) -> Option<Cooked> {
    let centre = mesh.aabb().center();
    let extent = mesh.aabb().size().max_element();
    // PhysX is faster with a hull that needs no scale, and a hull of about unit size cooks well as it is.
    // A single point cannot be scaled, and is thickened into a tiny box.
    let needs_scale = extent > 1e-12 && !(0.25..=4.0).contains(&extent);
    let size = if needs_scale { extent } else { 1.0 };
    let flip = Vec3::new(if mirrored { -1.0 } else { 1.0 }, 1.0, 1.0);
    let points: Vec<Vec3> = mesh.hull().vertices().iter().map(|point| (*point - centre) / size * flip).collect();
    let mesh = ATTEMPTS.into_iter().find_map(|(max_vertices, thickness)| {
        let points = thickened(&points, thickness);
        let max_vertices = if points.len() > max_vertices { max_vertices.min(SAFE_VERTEX_COUNT) } else { max_vertices };
        px::ConvexMesh::cook(&reduced(&points, max_vertices))
    })?;
    Some(Cooked { mesh, centre, size })
}

/// Points about the origin, reduced and thickened as cooking would, so that their hull has a volume and few faces.
pub(super) fn simplified(points: &[Vec3]) -> Vec<Vec3> {
    let size = 2.0 * points.iter().map(|point| point.abs().max_element()).fold(1e-12, f32::max);
    let (max_vertices, thickness) = ATTEMPTS[0];
    let at_unit_size: Vec<Vec3> = points.iter().map(|point| *point / size).collect();
    reduced(&thickened(&at_unit_size, thickness), max_vertices).into_iter().map(|point| point * size).collect()
}

/// The point for which `measure` is greatest.
fn farthest(points: &[Vec3], measure: impl Fn(Vec3) -> f32) -> Vec3 {
    points.iter().copied().max_by(|a, b| measure(*a).total_cmp(&measure(*b))).unwrap_or_default()
}

/// The points, each split into two along every direction in which the set is thinner than `thickness`.
fn thickened(points: &[Vec3], thickness: f32) -> Vec<Vec3> {
    let start = farthest(points, |point| point.distance_squared(points[0]));
    let length_axis = (farthest(points, |point| point.distance_squared(start)) - start).normalize_or(Vec3::X);
    let off_axis = |point: Vec3| (point - start).reject_from_normalized(length_axis);
    let width = off_axis(farthest(points, |point| off_axis(point).length_squared()));
    let is_needle = width.length() < MIN_NEEDLE_THICKNESS && points.iter().any(|point| point.distance(start) > 0.1);
    let thickness = if is_needle { thickness.max(MIN_NEEDLE_THICKNESS) } else { thickness };
    let width_axis = if width.length() > 1e-6 { width.normalize() } else { length_axis.any_orthonormal_vector() };
    let mut points = points.to_vec();
    for axis in [length_axis.cross(width_axis), width_axis, length_axis] {
        let max = farthest(&points, |point| point.dot(axis)).dot(axis);
        let min = farthest(&points, |point| -point.dot(axis)).dot(axis);
        if max - min < thickness {
            let offset = axis * 0.5 * thickness;
            points = points.iter().flat_map(|point| [*point - offset, *point + offset]).collect();
        }
    }
    points
}

/// A point that could be added to a reduced hull.
struct Candidate {
    point: Vec3,
    /// How far the point lies outside a face of the hull so far.
    distance: f32,
}

struct Plane {
    point: Vec3,
    normal: Vec3,
}

/// At most `max_vertices` of the points, chosen so that their hull loses little volume.
///
/// The extremes along the axes come first, which keeps the bounds. Each later round adds the points that lie farthest
/// outside the hull so far.
fn reduced(points: &[Vec3], max_vertices: usize) -> Vec<Vec3> {
    if points.len() <= max_vertices {
        return points.to_vec();
    }
    let mut kept: Vec<Vec3> = Vec::new();
    let Ok(full_hull) = Hull::new(points) else { return kept };
    let axes = Vec3::AXES.iter().flat_map(|&axis| [axis, -axis]);
    let mut candidates: Vec<Candidate> =
        axes.map(|axis| Candidate { point: full_hull.support(axis), distance: 1.0 }).collect();
    loop {
        let old_count = kept.len();
        let round_limit = max_vertices.min(old_count + (old_count / 8).max(6));
        candidates.sort_by(|a, b| b.distance.total_cmp(&a.distance));
        for candidate in candidates.iter().take_while(|candidate| candidate.distance > 1e-6) {
            if kept.len() < round_limit && !kept.contains(&candidate.point) {
                kept.push(candidate.point);
            }
        }
        if kept.len() == old_count || kept.len() >= max_vertices {
            return kept;
        }
        let Ok(hull) = Hull::new(&kept) else { return kept };
        let farthest_outside = |plane: &Plane| {
            let point = full_hull.support(plane.normal);
            Candidate { point, distance: (point - plane.point).dot(plane.normal) }
        };
        candidates = bounding_planes(&hull, &kept).iter().map(farthest_outside).collect();
    }
}

/// The planes beyond which to look for more points. `hull` is the hull of `points`.
fn bounding_planes(hull: &Hull, points: &[Vec3]) -> Vec<Plane> {
    let mut planes = hull.triangles().iter().map(|triangle| {
        let [a, b, c] = triangle.map(|index| hull.vertices()[index as usize]);
        Plane { point: a, normal: (b - a).cross(c - a).normalize_or_zero() }
    });
    if hull.volume() <= 0.0 {
        // The extremes of a slanted needle or plate enclose no volume yet, so the search looks out to all sides.
        let (first, second) = match planes.next() {
            Some(plane) => (plane.normal, plane.normal),
            None => (points[points.len() - 1] - points[0]).normalize_or(Vec3::X).any_orthonormal_pair(),
        };
        return [first, -first, second, -second].map(|normal| Plane { point: points[0], normal }).into();
    }
    planes.collect()
}
