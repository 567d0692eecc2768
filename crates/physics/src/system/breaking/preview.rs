//! Lines that show how an entity would break, for an editor.

use glam::Vec3;
use hecs::Entity;

use super::pieces::fragments;
use crate::features::anchor_outlines;
use crate::{DebugLine, LineKind, PhysicsSystem};

impl<T> PhysicsSystem<T> {
    /// Appends the cracks that a blow at its centre would make in a [`Breakable`](crate::Breakable), and the outline of
    /// each anchor of a [`Structure`](crate::Structure). Both are worked out anew in each call.
    pub fn breaking_lines(&self, entity: Entity, lines: &mut Vec<DebugLine>) {
        let bodies = self.bodies();
        let Some((id, node)) = self.placed(entity) else { return };
        let mut outline = |kind: LineKind, corners: &[Vec3]| {
            let edges = corners.iter().zip(corners.iter().cycle().skip(1));
            lines.extend(edges.map(|(&from, &to)| DebugLine { from, to, kind, entity }));
        };
        if node.parts.structure.is_some() {
            for corners in anchor_outlines(bodies, id) {
                outline(LineKind::Anchor, &corners);
                outline(LineKind::Anchor, &[corners[0], corners[2], corners[1], corners[3]]);
            }
        }

        let Some(breakable) = node.parts.breakable.as_deref().filter(|breakable| !breakable.whole) else { return };
        let mut colliders = bodies.subtree_in_body(id);
        colliders.retain(|&member| bodies[member].is_convex_solid());
        for &collider in &colliders {
            let member = &bodies[collider];
            let count = if colliders.len() == 1 || collider == id { breakable.pieces } else { 1 };
            let centre = bodies.bounds(collider).map_or(member.world.position, |bounds| bounds.center());
            for fragment in fragments(member, centre, count) {
                for face in fragment.solid.placed(&member.world).faces.iter().filter(|face| !face.is_cut) {
                    outline(LineKind::Crack, &face.corners.iter().map(|corner| corner.as_vec3()).collect::<Vec<_>>());
                }
            }
        }
    }
}
