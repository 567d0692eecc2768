//! Drops ghost contacts: those that would trip a body on the seam between two flush colliders.
//!
//! PhysX makes contacts with each shape separately, and a little before the shapes touch. So the edge of the next tile
//! can stop a body that is only sliding or rolling over it.

use glam::{Vec3, Vec3Swizzles};

use crate::bodies::{Bodies, Id, Node};
use crate::geometry::{SubShape, SubShapeKind};
use crate::tuning::surfaces::{
    EDGE_TOLERANCE, FACET_WIDTH, MAX_FLUSH_STEP, MAX_NEIGHBOUR_SHAPES, MAX_PENETRATION, PARALLEL_COSINE,
};
use crate::{Aabb, BodyKind, Collider, Transform, px};

/// Whether a body is static or kinematic, and not a character. Only such bodies have their seams smoothed.
fn is_scenery(body: &Node) -> bool {
    body.kind() != Some(BodyKind::Dynamic) && body.parts.character.is_none()
}

/// Drops the ghost contacts on the edges of one shape of the patch: the first if `side` is 0, and else the second.
pub(super) fn drop_ghost_contacts(bodies: &Bodies, patch: &mut px::ContactPatch<'_>, side: usize) {
    let (ground_id, mover_id, normal_sign) = if side == 0 { (patch.a, patch.b, 1.0) } else { (patch.b, patch.a, -1.0) };
    let (Some(ground), Some(mover)) = (&bodies[ground_id].attached, &bodies[mover_id].attached) else { return };
    let ground_body = &bodies[ground.owning_body];
    if !is_scenery(ground_body) {
        return;
    }
    let ground_solid = patch.solid(side);
    // This is `Some` if the moving shape is a cylinder or a cone.
    let mover_radius = mover
        .sub_shapes()
        .next()
        .filter(|sub_shape| sub_shape.cylinder_or_cone().is_some())
        .and_then(SubShape::rolling_radius);
    let facet_width = mover_radius.map_or(0.0, |radius| FACET_WIDTH * radius);
    let margin = |point: &px::ContactPoint| point.separation.abs() + EDGE_TOLERANCE + facet_width;
    let is_near_edge = |point: &px::ContactPoint| {
        may_be_on_edge(&ground.collider, &ground.shapes[0].0, &ground_solid.frame(), point, margin(point))
    };
    // Where a side of a cylinder's hull lies across an edge, PhysX may report the far end of that side, and not the
    // edge.
    let position_on_edge = |point: &px::ContactPoint| {
        let far_out = |radius: f32| point.position + point.normal * normal_sign * 10.0 * radius;
        match mover_radius.and_then(|radius| ground_solid.nearest(far_out(radius))) {
            Some(nearest) if nearest.point.distance(point.position) < margin(point) => nearest.point,
            _ => point.position,
        }
    };

    let around = |point: px::ContactPoint| Aabb { min: point.position, max: point.position }.grown(margin(&point));
    let Some(mut region) = patch.points().filter(is_near_edge).map(around).reduce(Aabb::union) else { return };
    if ground_body.kind() == Some(BodyKind::Kinematic) {
        // The query tree holds kinematic bodies at their target poses, so the search also covers where this one is
        // going.
        let displacement = bodies.velocity_at(ground_id, region.center()) * bodies.dt();
        region = region.union(Aabb { min: region.min + displacement, max: region.max + displacement });
    }

    let mover_centre = patch.solid(1 - side).frame().position;
    let tick = bodies.tick();
    bodies.scene().visit(region, px::QueryMask::SOLIDS, |neighbour_id: Id| {
        let Some(neighbour) = &bodies[neighbour_id].attached else { return };
        let neighbour_body = &bodies[neighbour.owning_body];
        let is_solid = neighbour.collider.can_collide_with(&mover.collider)
            && bodies.ignoring(neighbour_id, mover_id).is_none()
            && (ground.collider.one_way || !neighbour.collider.one_way);
        let has_many_hulls = neighbour.shapes.len() > MAX_NEIGHBOUR_SHAPES && neighbour.shapes[0].0.is_convex();
        if !is_scenery(neighbour_body) || !is_solid || has_many_hulls {
            return;
        }
        let pose = neighbour_body.world_before(tick);
        for solid in neighbour.shapes.iter().map(|(_, shape)| shape.solid(&pose)) {
            if (neighbour_id == ground_id && solid.is_shape_of(&ground_solid)) || !solid.bounds().intersects(region) {
                continue;
            }
            patch.retain(|point| {
                let sphere = px::Geometry::sphere(margin(&point));
                let at_point = Transform::from_position(point.position);
                if !is_near_edge(&point) || !solid.overlaps(&sphere.at(&at_point)) {
                    return true;
                }
                let normal = point.normal * normal_sign;
                is_ghost(&ground_solid, &solid, position_on_edge(&point), normal, mover_centre) != Some(true)
            });
        }
    });
}

/// A quick test that spares most contacts on boxes and terrain the search for neighbours.
///
/// `first` is the collider's first sub-shape, and `frame` is the pose of the PhysX shape.
fn may_be_on_edge(
    collider: &Collider,
    first: &SubShape,
    frame: &Transform,
    point: &px::ContactPoint,
    margin: f32,
) -> bool {
    let from_centre = || frame.rotation.inverse() * (point.position - frame.position);
    match (&first.kind, &collider.shape) {
        (SubShapeKind::Cuboid(half), _) => from_centre().abs().cmpgt(*half - margin).bitmask().count_ones() >= 2,
        (SubShapeKind::Triangles(_, scale), crate::Shape::Heightfield(terrain)) => {
            terrain.is_near_border((from_centre() / *scale).xz(), margin / scale.xz().abs())
        }
        (SubShapeKind::Sphere(_) | SubShapeKind::Capsule { .. }, _) => false,
        _ => true,
    }
}

/// Whether the contact near `point` is on an edge of `ground` that is flush with a face of `neighbour`.
///
/// `normal` points out of `ground`. Returns `None` if one of the two faces at the seam cannot be found.
fn is_ghost(
    ground: &px::PosedGeometry<'_>,
    neighbour: &px::PosedGeometry<'_>,
    point: Vec3,
    normal: Vec3,
    mover_centre: Vec3,
) -> Option<bool> {
    let edge = ground.nearest(point)?.point;
    let rounding = 1e-6 * edge.abs().max_element();

    // Find the neighbour's face that the moving body sees, close to the edge if possible.
    let faces_mover =
        |hit: &px::SurfaceHit| hit.distance > 1e-4 + rounding && hit.normal.dot(mover_centre - hit.point) > 0.0;
    let viewpoints = [edge + (mover_centre - edge).clamp_length_max(5.0 * EDGE_TOLERANCE), mover_centre];
    let neighbour_face = viewpoints.into_iter().find_map(|from| neighbour.nearest(from).filter(faces_mover))?;
    let up = neighbour_face.normal;
    let edge_height = up.dot(edge - neighbour_face.point);
    let seam = edge - up * edge_height;
    if normal.dot(up) > PARALLEL_COSINE
        || edge_height.abs() > MAX_PENETRATION
        || neighbour.nearest(seam)?.distance > EDGE_TOLERANCE
    {
        return Some(false);
    }

    // Find the ground's own face just past the edge. A wall has none there, and on a ridge the ray misses it.
    let towards_neighbour = normal.reject_from_normalized(up).try_normalize()?;
    let ray_origin = seam - towards_neighbour * EDGE_TOLERANCE + up * MAX_PENETRATION;
    let ground_face = ground.ray(ray_origin, -up, 3.0 * MAX_PENETRATION).filter(|hit| hit.distance > 0.0)?;
    let step_height = ground_face.normal.dot(ground_face.point - seam) / ground_face.normal.dot(up);
    Some(normal.dot(ground_face.normal) < PARALLEL_COSINE && step_height <= MAX_FLUSH_STEP + rounding)
}
