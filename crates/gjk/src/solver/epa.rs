//! The penetration depth of overlapping cores, by the expanding polytope algorithm (EPA).

use glam::DVec3;

use super::gjk::{self, MIN_GAIN};
use super::polytope::{NearestFace, Polytope};
use super::{Pair, Simplex, Source, Vertex, Witnesses};
use crate::Support;

/// A vertex within this fraction of the tolerance from a face's plane is coplanar, so rounding cannot remove that face.
const COPLANAR_FRACTION: f64 = 1e-5;
/// The iteration limit of [`refine_direction`], which bounds the time of a degenerate query.
const MAX_REFINEMENTS: usize = 64;

/// A translation of B, by `depth` along `normal`, that leaves the cores just touching.
pub(crate) struct Separation {
    /// Negative if the cores are already apart.
    pub depth: f64,
    pub normal: DVec3,
    /// The points that coincide after the translation.
    pub witnesses: Witnesses,
}

/// Finds the shortest separating translation, starting from a simplex that is within the tolerance of the origin.
pub(crate) fn solve<A: Support + ?Sized, B: Support + ?Sized>(
    pair: &Pair<A, B>,
    simplex: &Simplex<Source>,
) -> Separation {
    // Where several directions tie, a canonical order of the shapes makes (A, B) and (B, A) choose the same one.
    let order = |size: f64, DVec3 { x, y, z }| [x, y, z, size];
    if order(pair.a.size, pair.a_to_b) >= order(pair.b.size, DVec3::ZERO) {
        return expand(pair, simplex);
    }
    let vertices = simplex.vertices.map(|Vertex { point, tag }| Vertex {
        point: -point,
        tag: Source { a: tag.b, b: tag.a, direction: -tag.direction },
    });
    let separation = expand(&pair.swapped(), &Simplex { vertices, len: simplex.len, nearest: -simplex.nearest });
    Separation {
        depth: separation.depth,
        normal: -separation.normal,
        witnesses: Witnesses { a: separation.witnesses.b, b: separation.witnesses.a },
    }
}

fn expand<A: Support + ?Sized, B: Support + ?Sized>(pair: &Pair<A, B>, simplex: &Simplex<Source>) -> Separation {
    // Grow the simplex to a tetrahedron.
    let mut corners = simplex.vertices;
    for len in simplex.len..4 {
        let normal = perpendicular_to(&corners[..len], pair.a_to_b);
        corners[len] = pair.support_normalized(normal);
        if (corners[len].point - corners[0].point).dot(normal) <= pair.tolerance {
            // Nothing lies beyond the simplex on this side, so the origin is on the surface.
            return Separation { depth: corners[len].point.dot(normal), normal, witnesses: simplex.witnesses() };
        }
    }

    let mut best_depth = f64::INFINITY;
    let mut best_normal = DVec3::Y;
    let mut polytope = Polytope::default();
    let mut valid = polytope.start(corners);
    let mut previous_distance = f64::NEG_INFINITY;
    while valid.is_some() {
        let NearestFace { index: face, normal, distance } = polytope.nearest_face();
        // A convex surface only moves away from the origin as it grows, so a nearer face means rounding has broken it.
        if distance < previous_distance - pair.tolerance && previous_distance > 0.0 {
            break;
        }
        previous_distance = distance;
        let vertex = pair.support_normalized(normal);
        let depth = vertex.point.dot(normal);
        if depth - distance <= pair.tolerance {
            return Separation { depth, normal, witnesses: polytope.witnesses(face) };
        }
        if depth < best_depth {
            best_depth = depth;
            best_normal = normal;
        }
        valid = polytope.grow(face, vertex, COPLANAR_FRACTION * pair.tolerance);
    }
    refine_direction(pair, best_normal)
}

/// A unit direction perpendicular to a point, a segment or a triangle, on the side of `toward`.
fn perpendicular_to(corners: &[Vertex<Source>], toward: DVec3) -> DVec3 {
    let normal = match corners {
        [a, b] => (b.point - a.point).normalize_or(DVec3::Y).any_orthonormal_vector(),
        [a, b, c] => (b.point - a.point).cross(c.point - a.point).normalize_or(DVec3::Y),
        _ => toward.normalize_or(DVec3::Y),
    };
    if normal.dot(toward) < 0.0 { -normal } else { normal }
}

/// Improves the best direction of an EPA run that could not converge. That happens when two round shapes share a
/// centre, so that nearly every direction has the same depth.
///
/// Each iteration moves B clear of A along the direction, and takes the line between the closest points as the next
/// direction. The new direction is never worse. Its depth is measured, so the result always separates the shapes.
#[cold]
fn refine_direction<A: Support + ?Sized, B: Support + ?Sized>(pair: &Pair<A, B>, normal: DVec3) -> Separation {
    let clearance = 1e3 * pair.tolerance;
    let mut separation = Separation { depth: -pair.gap_along(normal), normal, witnesses: Default::default() };
    for _ in 0..MAX_REFINEMENTS {
        let moved_apart = pair.with_b_moved(separation.normal * (separation.depth + clearance));
        let mut simplex = Simplex::default();
        gjk::run(&moved_apart, &mut simplex, separation.normal * clearance, 0.0, f64::INFINITY);
        separation.witnesses = simplex.witnesses();
        let normal = (-simplex.nearest).normalize_or(separation.normal);
        let gain = separation.depth + pair.gap_along(normal);
        if gain > 0.0 {
            separation.depth -= gain;
            separation.normal = normal;
        }
        if gain <= MIN_GAIN * pair.tolerance {
            break;
        }
    }
    separation
}
