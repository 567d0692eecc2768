//! Rewrites a joint's definition for the current poses of its two bodies.

use glam::Vec3;
use hecs::Entity;

use crate::{Joint, JointFrame, JointKind, PhysicsSystem, Transform};

/// A smaller change is rounding, and the value keeps what the game wrote. In metres or radians.
const ROUNDING_TOLERANCE: f32 = 1e-6;

impl<T> PhysicsSystem<T> {
    /// A copy of the entity's joint that, if it were created at the bodies' current poses, would constrain them just
    /// as the existing joint does. Use it to store a level that has been simulated.
    ///
    /// Its anchor, axis, limits and length are as of the last step or sync. The swing limit of a ball joint with no
    /// frames is measured from the current pose.
    ///
    /// `None` if the entity has no joint, or if the joint has not yet been bound to its bodies.
    pub fn restated_joint(&self, entity: Entity) -> Option<Joint> {
        let bodies = self.bodies();
        let record = bodies[bodies.find(entity)?].parts.joint.as_deref()?;
        let mut joint = record.joint;
        let position = self.joint_state(entity)?.position;
        if record.is_coupling() {
            return Some(joint);
        }
        let binding = record.binding?;
        if joint.kind.has_length() {
            joint.length.get_or_insert(binding.distance);
            return Some(joint);
        }
        let transform_a = bodies[record.a].world;
        let transform_b = record.b.map_or(Transform::IDENTITY, |b| bodies[b].world);
        let [frame_a, frame_b] = binding.frames;
        if needs_frames(&joint) {
            joint.frame_a.get_or_insert(JointFrame::new(frame_a.position / transform_a.scale, frame_a.rotation));
            joint.frame_b.get_or_insert(JointFrame::new(frame_b.position / transform_b.scale, frame_b.rotation));
        } else {
            restate_anchor_and_axis(&mut joint, position, transform_a.rigid() * frame_a, transform_b.rigid() * frame_b);
        }
        Some(joint)
    }
}

/// Whether an anchor and an axis are too little to define the joint's zero pose.
fn needs_frames(joint: &Joint) -> bool {
    joint.has_frame()
        || joint.kind == JointKind::Generic
        || joint.motor_rotation.is_some()
        || joint.swing_limit_z.is_some()
}

/// Moves the anchor and the axis to the joint's two frames, which are given in world space. The limits and the motor's
/// target are shifted, since the current position becomes the joint's zero.
fn restate_anchor_and_axis(joint: &mut Joint, joint_position: f32, frame_a: Transform, frame_b: Transform) {
    let axis = frame_b.rotation * Vec3::X;
    if joint_position.abs() > ROUNDING_TOLERANCE {
        if let Some([low, high]) = &mut joint.limits {
            *low -= joint_position;
            *high -= joint_position;
        }
        if let Some(target) = &mut joint.motor_target {
            *target -= joint_position;
        }
    }
    if let Some(anchor) = &mut joint.anchor
        && !anchor.abs_diff_eq(frame_a.position, ROUNDING_TOLERANCE)
    {
        *anchor = frame_a.position;
    }
    if !joint.axis.normalize().abs_diff_eq(axis, ROUNDING_TOLERANCE) {
        joint.axis = axis;
    }
}
