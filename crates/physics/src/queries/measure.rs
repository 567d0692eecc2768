//! The distance between two colliders in the scene, and the depth of their overlap.

use glam::Vec3;
use topple_gjk::{self as gjk, Pose};

use crate::bodies::{Bodies, Id};
use crate::geometry::{SubShape, SubShapeKind};
use crate::overlap::Convex;
use crate::{Transform, px};

/// A gap or an overlap below this counts as touching, in metres. The solver leaves errors of this size.
pub(super) const TOUCH_TOLERANCE: f32 = 1e-3;

/// The shortest move that takes one shape out of another.
#[derive(Clone, Copy)]
pub(super) struct Penetration {
    /// The unit direction of the move.
    pub normal: Vec3,
    /// The length of the move, in metres.
    pub depth: f32,
}

/// One sub-shape of a collider, placed in the world.
#[derive(Clone, Copy)]
struct PlacedShape<'a> {
    sub_shape: &'a SubShape,
    /// The world transform of the collider's entity.
    transform: &'a Transform,
    solid: px::PosedGeometry<'a>,
}

impl PlacedShape<'_> {
    fn convex(&self) -> Convex {
        Convex::of_sub_shape(self.sub_shape, self.transform)
    }
}

fn sub_shapes(bodies: &Bodies, id: Id) -> impl Iterator<Item = PlacedShape<'_>> {
    let node = &bodies[id];
    let sub_shapes = node.attached.iter().flat_map(|shapes| shapes.sub_shapes());
    sub_shapes.zip(bodies.solids(id)).map(|(sub_shape, solid)| PlacedShape { sub_shape, transform: &node.world, solid })
}

/// Each sub-shape of the collider `a` with each sub-shape of the collider `b`.
fn sub_shape_pairs(bodies: &Bodies, a: Id, b: Id) -> impl Iterator<Item = (PlacedShape<'_>, PlacedShape<'_>)> {
    sub_shapes(bodies, a).flat_map(move |first| sub_shapes(bodies, b).map(move |second| (first, second)))
}

/// The move that takes the collider `a` out of the collider `b`, for their deepest pair of sub-shapes.
pub(super) fn penetration(bodies: &Bodies, a: Id, b: Id) -> Option<Penetration> {
    sub_shape_pairs(bodies, a, b)
        .filter_map(|(first, second)| sub_shape_penetration(first, second))
        .max_by(|first, second| first.depth.total_cmp(&second.depth))
}

/// The move that takes `a` out of `b`. Two triangle meshes have none.
fn sub_shape_penetration(a: PlacedShape<'_>, b: PlacedShape<'_>) -> Option<Penetration> {
    match (a.sub_shape.is_convex(), b.sub_shape.is_convex()) {
        (true, true) => {
            // PhysX's depth for two convex shapes can be centimetres too large.
            let found = b.convex().penetration(&a.convex())?;
            Some(Penetration { normal: found.normal, depth: found.depth })
        }
        (true, false) => mesh_penetration(a, b),
        (false, true) => {
            let reversed = mesh_penetration(b, a)?;
            Some(Penetration { normal: -reversed.normal, ..reversed })
        }
        (false, false) => None,
    }
}

/// The move that takes a convex shape out of a triangle mesh.
fn mesh_penetration(convex: PlacedShape<'_>, mesh: PlacedShape<'_>) -> Option<Penetration> {
    match mesh.solid.penetration(&convex.solid) {
        Some((normal, depth)) => Some(Penetration { normal, depth }),
        None => penetration_from_behind(&convex.convex(), &mesh.solid),
    }
}

/// The move that takes `convex` to the front of the triangles that cut through it and have its centre behind them.
/// PhysX ignores such triangles.
fn penetration_from_behind(convex: &Convex, mesh: &px::PosedGeometry<'_>) -> Option<Penetration> {
    let pose = convex.pose();
    let bounds = gjk::aabb(convex.shape(), pose);
    let mut deepest: Option<Penetration> = None;
    mesh.triangles_in(bounds, &mut Vec::new(), |[a, b, c]| {
        let Ok(triangle) = gjk::Triangle::new(a, b, c) else { return };
        let Some(normal) = (b - a).cross(c - a).try_normalize() else { return };
        let deepest_point = convex.shape().support(pose.scale * (pose.rotation.inverse() * -normal));
        let depth = normal.dot(a - pose.position - pose.rotation * (pose.scale * deepest_point));
        let is_centre_behind = normal.dot(a - bounds.center()) > 0.0;
        let is_deepest = deepest.is_none_or(|deepest| depth > deepest.depth);
        if is_centre_behind && is_deepest {
            let cut = gjk::penetration(convex.shape(), pose, &triangle, &Pose::IDENTITY);
            if cut.is_some_and(|cut| cut.depth > TOUCH_TOLERANCE) {
                deepest = Some(Penetration { normal, depth });
            }
        }
    });
    deepest
}

/// The distance between two colliders, or 0 if they overlap. Of two triangle meshes, one counts as its convex hull.
pub(super) fn distance(bodies: &Bodies, a: Id, b: Id) -> f32 {
    let mut least = f32::INFINITY;
    for (first, second) in sub_shape_pairs(bodies, a, b) {
        let distance = if first.sub_shape.is_convex() {
            distance_from_convex(&first.convex(), second)
        } else {
            distance_from_convex(&second.convex(), first)
        };
        least = least.min(distance);
    }
    least
}

fn distance_from_convex(convex: &Convex, other: PlacedShape<'_>) -> f32 {
    let sub_shape = other.sub_shape;
    let SubShapeKind::Triangles(mesh, scale) = &sub_shape.kind else {
        return convex.distance(&other.convex()).distance;
    };
    let bounds = gjk::aabb(convex.shape(), convex.pose());
    let world_vertex = |index: u32| {
        let local = sub_shape.position + sub_shape.rotation * (mesh.positions()[index as usize] * *scale);
        other.transform.rigid().transform_point(local)
    };
    let mut least = f32::INFINITY;
    for indices in mesh.triangles() {
        let [a, b, c] = indices.map(world_vertex);
        // The gap between the two bounding boxes is a lower bound, and spares most triangles a run of GJK.
        let box_gap = (a.min(b).min(c) - bounds.max).max(bounds.min - a.max(b).max(c)).max(Vec3::ZERO);
        if box_gap.length() < least
            && let Ok(triangle) = gjk::Triangle::new(a, b, c)
        {
            least = gjk::distance(convex.shape(), convex.pose(), &triangle, &Pose::IDENTITY).distance.min(least);
        }
    }
    least
}
