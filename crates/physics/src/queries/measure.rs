//! The gap between two colliders in the scene, or the depth of their overlap.

use glam::Vec3;
use topple_gjk::{self as gjk, Pose};

use crate::bodies::{Bodies, Id};
use crate::geometry::{Form, Piece};
use crate::overlap::Convex;
use crate::{Transform, px};

/// A gap below this is the solver's slack.
pub(super) const TOUCH: f32 = 1e-3;

/// The way and the distance that take the collider `a` out of `b`, for their deepest pair of shapes.
pub(super) fn depth(bodies: &Bodies, a: Id, b: Id) -> Option<(Vec3, f32)> {
    let shapes = |id: Id| {
        let (node, holder) = (&bodies[id], bodies.holder(id));
        node.built
            .iter()
            .flat_map(|built| &built.shapes)
            .map(move |(piece, shape)| (piece, &node.world, shape.solid(&holder.world)))
    };
    let depths = shapes(a).flat_map(|(own, at, solid)| {
        shapes(b).filter_map(move |(other, there, theirs)| match (own.is_convex(), other.is_convex()) {
            // PhysX's own figure can be centimetres too large.
            (true, true) => Convex::of_piece(other, there)
                .penetration(&Convex::of_piece(own, at))
                .map(|way| (way.normal, way.depth)),
            (true, false) => theirs.penetration(&solid).or_else(|| sunk(&Convex::of_piece(own, at), &theirs)),
            (false, true) => solid
                .penetration(&theirs)
                .or_else(|| sunk(&Convex::of_piece(other, there), &solid))
                .map(|(way, depth)| (-way, depth)),
            (false, false) => None,
        })
    });
    depths.max_by(|p, q| p.1.total_cmp(&q.1))
}

pub(super) fn gap(bodies: &Bodies, a: Id, b: Id) -> f32 {
    let pieces = |id: Id| {
        let node = &bodies[id];
        node.built.iter().flat_map(|built| &built.shapes).map(|(piece, _)| (piece, &node.world))
    };
    let pairs = pieces(a).flat_map(|first| {
        pieces(b).map(move |second| if first.0.is_convex() { (first, second) } else { (second, first) })
    });
    pairs.map(|(own, other)| gap_to(&Convex::of_piece(own.0, own.1), other.0, other.1)).fold(f32::INFINITY, f32::min)
}

/// The way and the distance to the front of the triangles that cut through `own`. PhysX sees none that has the
/// middle of `own` behind it.
fn sunk(own: &Convex, surface: &px::Solid<'_>) -> Option<(Vec3, f32)> {
    let (bounds, mut deepest) = (gjk::aabb(own.shape(), own.pose()), None::<(Vec3, f32)>);
    surface.triangles_in(bounds, &mut Vec::new(), |[a, b, c]| {
        let (Ok(triangle), Some(front)) = (gjk::Triangle::new(a, b, c), (b - a).cross(c - a).try_normalize()) else {
            return;
        };
        let pose = own.pose();
        let local = own.shape().support(pose.scale * (pose.rotation.inverse() * -front));
        let depth = front.dot(a - pose.position - pose.rotation * (pose.scale * local));
        let cuts =
            || gjk::penetration(own.shape(), pose, &triangle, &Pose::IDENTITY).is_some_and(|cut| cut.depth > TOUCH);
        if front.dot(a - bounds.center()) > 0.0 && deepest.is_none_or(|(_, most)| depth > most) && cuts() {
            deepest = Some((front, depth));
        }
    });
    deepest
}

fn gap_to(own: &Convex, piece: &Piece, frame: &Transform) -> f32 {
    let Form::Triangles(mesh, scale) = &piece.form else {
        return own.distance(&Convex::of_piece(piece, frame)).distance;
    };
    let bounds = gjk::aabb(own.shape(), own.pose());
    let place = |index: u32| {
        frame.rigid().transform_point(piece.position + piece.rotation * (mesh.positions()[index as usize] * *scale))
    };
    mesh.triangles().iter().fold(f32::INFINITY, |least, triangle| {
        let [a, b, c] = triangle.map(place);
        let apart = (a.min(b).min(c) - bounds.max).max(bounds.min - a.max(b).max(c)).max(Vec3::ZERO);
        let triangle = gjk::Triangle::new(a, b, c).ok().filter(|_| apart.length() < least);
        triangle.map_or(least, |triangle| {
            gjk::distance(own.shape(), own.pose(), &triangle, &Pose::IDENTITY).distance.min(least)
        })
    })
}
