//! Mends what PhysX's queries say of triangles.

use glam::Vec3;

use crate::geometry::{Form, Piece, triangle};
use crate::{Aabb, Transform, px};

/// The point of `solid`, which is `piece`, that is nearest to `point`, if any is within `reach`.
pub(super) fn nearest(piece: &Piece, solid: &px::Solid<'_>, point: Vec3, reach: f32) -> Option<px::Touch> {
    let mut touch = solid.nearest(point)?;
    // PhysX searches a mesh in its unscaled space. What it finds is on the surface, and so bounds the search.
    if matches!(piece.form, Form::Triangles(_, scale) if scale.abs() != Vec3::splat(scale.x.abs())) {
        let region = Aabb { min: point, max: point }.grown(touch.distance.min(reach) + 1e-3);
        solid.triangles_in(region, &mut Vec::new(), |corners| {
            let on = triangle::nearest(&corners, point);
            if on.distance(point) < touch.distance {
                touch = px::Touch::near(point, on);
            }
        });
        touch.triangle = solid.nearest(touch.point)?.triangle;
    }
    (touch.distance <= reach).then_some(touch)
}

/// A cast of a piece from a frame, along a unit direction.
pub(super) struct Sweep<'a> {
    pub piece: &'a Piece,
    pub from: Transform,
    pub direction: Vec3,
}

impl Sweep<'_> {
    /// `touch` with the normal of the face that was met, where the piece lies on one.
    ///
    /// PhysX meets each triangle alone, so a piece that comes in at a shallow angle may be given an inner edge's.
    pub fn on_face<'a>(&self, touch: px::Touch, solids: impl Iterator<Item = px::Solid<'a>>) -> px::Touch {
        if touch.distance == 0.0 || matches!(self.piece.form, Form::Sphere(_) | Form::Capsule { .. }) {
            return touch;
        }
        let (position, undo) = (self.from.position + self.direction * touch.distance, self.from.rotation.inverse());
        let slack = 1e-3 * touch.point.distance(position) + 1e-6 * (touch.distance + position.abs().max_element());
        let (region, mut best) = (Aabb { min: touch.point, max: touch.point }.grown(4.0 * slack), None::<Vec3>);
        for solid in solids {
            solid.triangles_in(region, &mut Vec::new(), |corners| {
                let Some(front) = triangle::front(&corners).filter(|front| front.dot(self.direction) < 0.0) else {
                    return;
                };
                let height = front.dot(position - corners[0]) - self.piece.reach(undo * -front);
                if height > -slack && best.is_none_or(|best| front.dot(touch.normal) > best.dot(touch.normal)) {
                    best = Some(front);
                }
            });
        }
        px::Touch { normal: best.unwrap_or(touch.normal), ..touch }
    }
}
