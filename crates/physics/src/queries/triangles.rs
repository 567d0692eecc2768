//! Corrects the results of PhysX's queries on triangle meshes.

use glam::Vec3;

use crate::geometry::{SubShape, SubShapeKind, triangle};
use crate::{Aabb, Transform, px};

/// The point of a sub-shape that is nearest to `point`, if it is within `max_distance`. `solid` is `sub_shape` as placed
/// in the world.
pub(super) fn nearest_point(
    sub_shape: &SubShape,
    solid: &px::PosedGeometry<'_>,
    point: Vec3,
    max_distance: f32,
) -> Option<px::SurfaceHit> {
    let mut nearest = solid.nearest(point)?;
    // PhysX searches a mesh in its unscaled space, so under a non-uniform scale it may not find the nearest point.
    // Its point does lie on the surface, so only the triangles that are at least as near need to be searched.
    if let SubShapeKind::Triangles(_, scale) = sub_shape.kind
        && scale.abs() != Vec3::splat(scale.x.abs())
    {
        let region = Aabb { min: point, max: point }.grown(nearest.distance.min(max_distance) + 1e-3);
        solid.triangles_in(region, &mut Vec::new(), |corners| {
            let on_triangle = triangle::nearest(&corners, point);
            if on_triangle.distance(point) < nearest.distance {
                nearest = px::SurfaceHit::near(point, on_triangle);
            }
        });
        nearest.triangle = solid.nearest(nearest.point)?.triangle;
    }
    (nearest.distance <= max_distance).then_some(nearest)
}

/// A convex piece that moves in a straight line.
pub(super) struct Sweep<'a> {
    pub sub_shape: &'a SubShape,
    pub start: Transform,
    /// The unit direction of the motion.
    pub direction: Vec3,
}

impl Sweep<'_> {
    /// Gives `hit` the normal of the triangle that the piece lands on, if it lands on a face of one of the `solids`.
    ///
    /// PhysX tests each triangle alone, so a piece that arrives at a shallow angle may get the normal of an internal
    /// edge.
    pub fn with_face_normal<'a>(
        &self,
        hit: px::SurfaceHit,
        solids: impl Iterator<Item = px::PosedGeometry<'a>>,
    ) -> px::SurfaceHit {
        if hit.distance == 0.0 || matches!(self.sub_shape.kind, SubShapeKind::Sphere(_) | SubShapeKind::Capsule { .. })
        {
            return hit;
        }
        let position = self.start.position + self.direction * hit.distance;
        let to_local = self.start.rotation.inverse();
        // The error of PhysX's sweep, which grows with the piece's size, plus the rounding of the coordinates.
        let tolerance = 1e-3 * hit.point.distance(position) + 1e-6 * (hit.distance + position.abs().max_element());
        let region = Aabb { min: hit.point, max: hit.point }.grown(4.0 * tolerance);
        let mut best_normal: Option<Vec3> = None;
        for solid in solids {
            solid.triangles_in(region, &mut Vec::new(), |corners| {
                let Some(normal) = triangle::front(&corners) else { return };
                let faces_piece = normal.dot(self.direction) < 0.0;
                if !faces_piece {
                    return;
                }
                let clearance = normal.dot(position - corners[0]) - self.sub_shape.reach(to_local * -normal);
                let is_most_alike = best_normal.is_none_or(|best| normal.dot(hit.normal) > best.dot(hit.normal));
                if clearance > -tolerance && is_most_alike {
                    best_normal = Some(normal);
                }
            });
        }
        px::SurfaceHit { normal: best_normal.unwrap_or(hit.normal), ..hit }
    }
}
