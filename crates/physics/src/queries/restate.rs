//! Writes a joint anew for the poses that its ends have come to.

use std::f32::consts::{PI, TAU};

use glam::{Quat, Vec3};
use hecs::Entity;

use crate::{Joint, JointFrame, JointKind, PhysicsSystem, Transform};

impl<T> PhysicsSystem<T> {
    /// The entity's joint as it must be written to hold in the same way if it were bound now, for storing a level
    /// that has been simulated. Its anchor, axis, limits and length are those of the last step or sync.
    ///
    /// `None` if the entity has no joint that is bound. A ball joint's round swing is then measured from where it is
    /// now, unless it has frames.
    pub fn restated_joint(&self, entity: Entity) -> Option<Joint> {
        let nodes = self.bodies();
        let record = nodes[nodes.find(entity)?].parts.joint.as_deref()?;
        let (mut joint, binding) = (record.joint, record.binding?);
        if joint.kind.has_length() {
            joint.length.get_or_insert(binding.distance);
            return Some(joint);
        }
        // An anchor and an axis cannot say where zero is for these.
        let has_shape =
            joint.kind == JointKind::Generic || joint.motor_rotation.is_some() || joint.swing_limit_z.is_some();
        if joint.has_frame() || has_shape {
            let scales = [nodes[record.a].world.scale, record.b.map_or(Vec3::ONE, |b| nodes[b].world.scale)];
            for (side, frame) in [&mut joint.frame_a, &mut joint.frame_b].into_iter().enumerate() {
                let bound = binding.frames[side];
                frame.get_or_insert(JointFrame::new(bound.position / scales[side], bound.rotation));
            }
            return Some(joint);
        }
        let a = nodes[record.a].world.rigid() * binding.frames[0];
        let b = record.b.map_or(Transform::IDENTITY, |b| nodes[b].world.rigid()) * binding.frames[1];
        let axis = b.rotation * Vec3::X;
        let used = match joint.kind {
            JointKind::Slider => (a.position - b.position).dot(axis),
            _ => twist(
                a.rotation * b.rotation.inverse(),
                axis,
                joint.limits.map_or(0.0, |[low, high]| low.midpoint(high)),
            ),
        };
        if used.abs() > ROUNDING {
            joint.limits.iter_mut().flatten().chain(&mut joint.motor_target).for_each(|value| *value -= used);
        }
        joint.anchor = joint.anchor.map(|old| if old.abs_diff_eq(a.position, ROUNDING) { old } else { a.position });
        if !joint.axis.normalize().abs_diff_eq(axis, ROUNDING) {
            joint.axis = axis;
        }
        Some(joint)
    }
}

/// A value that has changed by less stays as it was written.
const ROUNDING: f32 = 1e-6;

/// The angle of `turn` about `axis`, within half a turn of `near`.
fn twist(turn: Quat, axis: Vec3, near: f32) -> f32 {
    (2.0 * turn.xyz().dot(axis).atan2(turn.w) - near + PI).rem_euclid(TAU) - PI + near
}
