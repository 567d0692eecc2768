//! The lines of a whole scene: its shapes, bounds, joints and contacts.

use glam::Vec3;

use crate::debug::marks::{MARK_SIZE, cross};
use crate::debug::{DebugLine, DebugOptions, LineKind, joint};
use crate::geometry::{SubShape, SubShapeKind};
use crate::{BodyKind, PhysicsSystem};

impl<T> PhysicsSystem<T> {
    /// Appends a wireframe of the simulated scene to `lines`. The cost is linear in the number of colliders.
    #[doc(alias = "DebugRenderPipeline", alias = "gizmos")]
    pub fn debug_lines(&self, options: DebugOptions, lines: &mut Vec<DebugLine>) {
        let bodies = self.bodies();
        for (id, node) in bodies.iter() {
            let mut draw =
                |kind: LineKind, from: Vec3, to: Vec3| lines.push(DebugLine { from, to, kind, entity: node.entity });
            if let Some(attached) = node.attached.as_ref().filter(|_| options.shapes) {
                let body = &bodies[attached.owning_body];
                let kind = match body.kind() {
                    _ if attached.collider.sensor => LineKind::Sensor,
                    Some(BodyKind::Dynamic) if body.awake().is_some() => LineKind::Awake,
                    Some(BodyKind::Dynamic) => LineKind::Asleep,
                    Some(BodyKind::Kinematic) => LineKind::Kinematic,
                    _ => LineKind::Static,
                };
                let to_world = |point: Vec3| node.world.position + node.world.rotation * point;
                for (sub_shape, _) in &attached.shapes {
                    sub_shape.outline(|from, to| draw(kind, to_world(from), to_world(to)));
                }
            }
            if options.aabbs
                && let Some(bounds) = bodies.bounds(id)
            {
                let sub_shape = SubShape {
                    position: bounds.center(),
                    ..SubShape::new(SubShapeKind::Cuboid(bounds.size() * 0.5), 0.0)
                };
                sub_shape.outline(|from, to| draw(LineKind::Aabb, from, to));
            }
            if options.joints {
                joint::draw(bodies, node, &mut |from, to| draw(LineKind::Joint, from, to));
            }
        }
        if !options.contacts {
            return;
        }
        for contact in self.contacts() {
            let mut line =
                |from: Vec3, to: Vec3| lines.push(DebugLine { from, to, kind: LineKind::Contact, entity: contact.a });
            cross(contact.point, &mut line);
            line(contact.point, contact.point + contact.normal * 5.0 * MARK_SIZE);
        }
    }
}
