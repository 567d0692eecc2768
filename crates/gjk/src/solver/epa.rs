//! The depth of cores that overlap, by the expanding polytope algorithm.

use glam::DVec3;

use super::gjk::{self, LEAST_GAIN};
use super::polytope::Polytope;
use super::{Pair, Simplex, Source, Vertex};
use crate::Support;

/// A vertex this near a face's plane, as a part of the tolerance, is in it.
const LEVEL: f64 = 1e-5;
const MAX_DESCENTS: usize = 64;

/// Moving B by `depth` along `normal` leaves the cores touching.
pub(crate) struct Exit {
    /// Negative if they are apart already.
    pub depth: f64,
    pub normal: DVec3,
    /// The points, each in its shape's own space, that then meet.
    pub witnesses: (DVec3, DVec3),
}

/// The shortest way out, from a simplex that is within the tolerance of the origin.
pub(crate) fn solve<A: Support + ?Sized, B: Support + ?Sized>(pair: &Pair<A, B>, simplex: &Simplex<Source>) -> Exit {
    // Where several ways tie, working in a fixed order makes (A, B) and (B, A) choose the same one.
    let order = |size: f64, DVec3 { x, y, z }| [x, y, z, size];
    if order(pair.a.size, pair.a_to_b) >= order(pair.b.size, DVec3::ZERO) {
        return expand(pair, simplex);
    }
    let vertices = simplex.vertices.map(|Vertex { point, tag }| Vertex {
        point: -point,
        tag: Source { a: tag.b, b: tag.a, direction: -tag.direction },
    });
    let exit = expand(&pair.swapped(), &Simplex { vertices, len: simplex.len, nearest: -simplex.nearest });
    Exit { depth: exit.depth, normal: -exit.normal, witnesses: (exit.witnesses.1, exit.witnesses.0) }
}

fn expand<A: Support + ?Sized, B: Support + ?Sized>(pair: &Pair<A, B>, simplex: &Simplex<Source>) -> Exit {
    let mut corners = simplex.vertices;
    for len in simplex.len..4 {
        let normal = square_to(&corners[..len], pair.a_to_b);
        corners[len] = pair.support_unit(normal);
        if (corners[len].point - corners[0].point).dot(normal) <= pair.tolerance {
            // Nothing lies beyond the simplex on this side, so the origin is on the surface.
            return Exit { depth: corners[len].point.dot(normal), normal, witnesses: simplex.witnesses() };
        }
    }

    let mut best = (f64::INFINITY, DVec3::Y);
    let mut polytope = Polytope::default();
    let mut sound = polytope.start(corners);
    let mut floor = f64::NEG_INFINITY;
    while sound.is_some() {
        let (face, normal, distance) = polytope.nearest_face();
        // A convex surface only moves away from the origin as it grows.
        if distance < floor - pair.tolerance && floor > 0.0 {
            break;
        }
        floor = distance;
        let vertex = pair.support_unit(normal);
        let depth = vertex.point.dot(normal);
        if depth - distance <= pair.tolerance {
            return Exit { depth, normal, witnesses: polytope.witnesses(face) };
        }
        if depth < best.0 {
            best = (depth, normal);
        }
        sound = polytope.grow(face, vertex, LEVEL * pair.tolerance);
    }
    descend(pair, best.1)
}

/// A unit direction at right angles to a point, a segment or a triangle, on the side of `toward`.
fn square_to(corners: &[Vertex<Source>], toward: DVec3) -> DVec3 {
    let normal = match corners {
        [a, b] => (b.point - a.point).normalize_or(DVec3::Y).any_orthonormal_vector(),
        [a, b, c] => (b.point - a.point).cross(c.point - a.point).normalize_or(DVec3::Y),
        _ => toward.normalize_or(DVec3::Y),
    };
    if normal.dot(toward) < 0.0 { -normal } else { normal }
}

/// Improves on the best direction of a polytope that could not finish, as when two round shapes share a centre and
/// nearly every way out is as good.
///
/// B is moved clear along the direction, and the line between the closest points is the next one. That is never
/// worse, and the depth along it is measured, so the move returned always separates the shapes.
#[cold]
fn descend<A: Support + ?Sized, B: Support + ?Sized>(pair: &Pair<A, B>, normal: DVec3) -> Exit {
    let clearance = 1e3 * pair.tolerance;
    let mut exit = Exit { depth: -pair.gap_along(normal), normal, witnesses: Default::default() };
    for _ in 0..MAX_DESCENTS {
        let clear = pair.with_b_moved(exit.normal * (exit.depth + clearance));
        let mut simplex = Simplex::default();
        gjk::run(&clear, &mut simplex, exit.normal * clearance, 0.0, f64::INFINITY);
        exit.witnesses = simplex.witnesses();
        let normal = (-simplex.nearest).normalize_or(exit.normal);
        let gain = exit.depth + pair.gap_along(normal);
        if gain > 0.0 {
            (exit.depth, exit.normal) = (exit.depth - gain, normal);
        }
        if gain <= LEAST_GAIN * pair.tolerance {
            break;
        }
    }
    exit
}
