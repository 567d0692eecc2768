//! Drops the contacts that would trip a body on the seam between two flush colliders.
//!
//! PhysX meets each shape alone, and a little before it is touched. So the edge of the next tile stands in the way of
//! a body that only slides or rolls past it.

use glam::Vec3;

use crate::bodies::{Bodies, Id, Node};
use crate::geometry::{Form, Piece};
use crate::{Aabb, BodyKind, Collider, Transform, px};

/// A contact within this of two faces is on an edge, and a neighbour within this of the edge joins it.
const EDGE: f32 = 0.01;
/// The width of a side of the hull of a cylinder or a cone, at most, for each metre of its radius.
const FACET: f32 = 0.12;
/// A step up of no more than this is flush.
const FLUSH: f32 = 0.002;
/// How deep in a surface a body may be and still slide on.
const SUNK: f32 = 0.03;
/// Two normals whose cosine is above this are the same.
const SAME: f32 = 0.99999;
/// A collider of more pieces is not searched for neighbours.
const MOST_PIECES: usize = 64;

fn is_fixture(holder: &Node) -> bool {
    holder.kind() != Some(BodyKind::Dynamic) && holder.parts.character.is_none()
}

/// For the shape on one `side` of the patch, if that does not give way.
pub(super) fn smooth(bodies: &Bodies, patch: &mut px::Patch<'_>, side: usize) {
    let (id, other, outward) = if side == 0 { (patch.a, patch.b, 1.0) } else { (patch.b, patch.a, -1.0) };
    let (Some(built), Some(visitor)) = (&bodies[id].built, &bodies[other].built) else { return };
    let holder = &bodies[built.holder];
    if !is_fixture(holder) {
        return;
    }
    let (own, tick) = (patch.solid(side), bodies.tick());
    let round = visitor.pieces().next().filter(|piece| piece.lathe().is_some()).and_then(Piece::rolling_radius);
    let facet = round.map_or(0.0, |radius| FACET * radius);
    let reach = |point: &px::Point| point.separation.abs() + EDGE + facet;
    let near =
        |point: &px::Point| may_be_on_edge(&built.collider, &built.shapes[0].0, &own.frame(), point, reach(point));
    // Where a side of a barrel's hull lies on an edge, PhysX may give the far end of that side.
    let to_edge = |point: &px::Point| {
        let extreme = round.and_then(|radius| own.nearest(point.position + point.normal * outward * 10.0 * radius));
        extreme
            .map(|touch| touch.point)
            .filter(|at| at.distance(point.position) < reach(point))
            .unwrap_or(point.position)
    };
    let region = |point: px::Point| Aabb { min: point.position, max: point.position }.grown(reach(&point));
    let Some(mut region) = patch.points().filter(near).map(region).reduce(Aabb::union) else { return };
    let moving = holder.kind() == Some(BodyKind::Kinematic);
    if moving {
        // The tree has kinematic bodies at their targets, so the search also goes where this one will be.
        let shift = bodies.velocity_at(id, region.center()) * bodies.dt();
        region = region.union(Aabb { min: region.min + shift, max: region.max + shift });
    }
    let centre = patch.solid(1 - side).frame().position;
    bodies.scene().visit(region, px::Mask::SOLIDS, |neighbour: Id| {
        let Some(theirs) = bodies[neighbour].built.as_ref().filter(|theirs| is_fixture(&bodies[theirs.holder])) else {
            return;
        };
        let is_solid = theirs.collider.meets(&visitor.collider) && (built.collider.one_way || !theirs.collider.one_way);
        if !is_solid || theirs.shapes.len() > MOST_PIECES {
            return;
        }
        let pose = bodies[theirs.holder].world_before(tick);
        for solid in theirs.shapes.iter().map(|(_, shape)| shape.solid(&pose)) {
            if neighbour != id || !solid.is_shape_of(&own) {
                patch.retain(|point| {
                    let (ball, place) = (px::Geometry::sphere(reach(&point)), Transform::from_position(point.position));
                    !(near(&point)
                        && solid.overlaps(&ball.at(&place))
                        && is_ghost(&own, &solid, to_edge(&point), point.normal * outward, centre) == Some(true))
                });
            }
        }
    });
}

/// A quick test that spares most contacts on boxes and terrain the search. `frame` is the PhysX shape's.
fn may_be_on_edge(collider: &Collider, first: &Piece, frame: &Transform, point: &px::Point, margin: f32) -> bool {
    let from_centre = || (frame.rotation.inverse() * (point.position - frame.position)).abs();
    match (&first.form, &collider.shape) {
        (Form::Cuboid(half), _) => from_centre().cmpgt(*half - margin).bitmask().count_ones() >= 2,
        (Form::Triangles(mesh, scale), crate::Shape::Heightfield(_)) => {
            let outside = from_centre().cmpgt(mesh.aabb().max * scale.abs() - margin);
            outside.test(0) || outside.test(2)
        }
        (Form::Sphere(_) | Form::Capsule { .. }, _) => false,
        _ => true,
    }
}

/// Whether a contact near `point`, which pushes out of `own` along `normal`, is on an edge that `neighbour` makes
/// level. The body's middle is at `centre`.
fn is_ghost(own: &px::Solid<'_>, neighbour: &px::Solid<'_>, point: Vec3, normal: Vec3, centre: Vec3) -> Option<bool> {
    let edge = own.nearest(point)?.point;
    let slack = 1e-6 * edge.abs().max_element();
    // The neighbour's face, as the body sees it: close to the edge if it can.
    let faces_body = |touch: &px::Touch| touch.distance > 1e-4 + slack && touch.normal.dot(centre - touch.point) > 0.0;
    let viewpoints = [edge + (centre - edge).clamp_length_max(5.0 * EDGE), centre];
    let face = viewpoints.into_iter().find_map(|from| neighbour.nearest(from).filter(faces_body))?;
    let (up, height) = (face.normal, face.normal.dot(edge - face.point));
    let level = edge - up * height;
    if normal.dot(up) > SAME || height.abs() > SUNK || neighbour.nearest(level)?.distance > EDGE {
        return Some(false);
    }
    // Its own face beyond the edge. A wall has none there, and on a ridge this looks the wrong way and finds none.
    let back = normal.reject_from_normalized(up).try_normalize()?;
    let beyond = own.ray(level - back * EDGE + up * SUNK, -up, 3.0 * SUNK).filter(|touch| touch.distance > 0.0)?;
    let step = beyond.normal.dot(beyond.point - level) / beyond.normal.dot(up);
    Some(normal.dot(beyond.normal) < SAME && step <= FLUSH + slack)
}
