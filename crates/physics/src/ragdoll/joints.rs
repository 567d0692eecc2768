//! Builds the [`Joint`] of a part, limp or driven.

use glam::{Quat, Vec3};
use hecs::Entity;

use super::desc::{PartJoint, twist_angle};
use super::mass::PartMass;
use crate::{Joint, JointFrame, JointKind, Transform};

/// In radians a second: the natural frequency of a motor of strength 1, high enough to keep up with a walk.
const MOTOR_FREQUENCY: f32 = 90.0;
/// A motor of strength 1 has this multiple of the torque that holds its load horizontal against gravity.
const MOTOR_GRAVITY_FACTOR: f32 = 4.0;
/// In radians a second squared. A motor of strength 1 also has the torque to accelerate its load at this rate.
const MOTOR_ACCELERATION: f32 = 600.0;
/// In radians: how far a driven hinge may swing off its axis, since animations do not keep to one axis exactly.
const DRIVEN_HINGE_SWING: f32 = 0.1;
/// In m/s². Friction and motors are sized for the Earth's gravity, whatever the scene's is.
const GRAVITY: f32 = 9.81;

/// The mean size of a scale's three components.
pub(super) fn mean_scale(scale: Vec3) -> f32 {
    scale.abs().element_sum() / 3.0
}

/// Everything that a part's [`Joint`] is made from.
pub(super) struct JointBuilder {
    pub joint: PartJoint,
    pub mass: PartMass,
    pub body: Entity,
    pub parent_body: Entity,
    /// The joint's position in the parent part's space.
    pub anchor: Vec3,
    /// The world scale of the ragdoll's root entity.
    pub scale: Vec3,
}

impl JointBuilder {
    /// A joint with only limits and friction. `rotation` is the part's present rotation relative to its parent.
    ///
    /// The joint is adjusted to allow that rotation, so a part that an animation took past its limits does not snap
    /// back.
    pub fn limp(mut self, rotation: Quat) -> Joint {
        let joint_rotation = self.joint.joint_rotation(rotation);
        if self.joint.swing.is_none() {
            let twist = Quat::from_rotation_x(twist_angle(joint_rotation));
            self.joint.frame = (self.joint.frame * joint_rotation.inverse() * twist).normalize();
        }
        self.joint.widen_limits(joint_rotation);
        self.with_limits_only().with_friction(self.joint.friction * self.gravity_torque())
    }

    /// A joint whose motor pulls the part to `rotation`, relative to its parent.
    ///
    /// `earlier` is an earlier target rotation and its age in seconds, which give the target's angular velocity.
    pub fn driven(mut self, rotation: Quat, earlier: Option<(Quat, f32)>, strength: f32) -> Joint {
        let target = self.joint.joint_rotation(rotation);
        let frequency = MOTOR_FREQUENCY * strength;
        self.joint.swing.get_or_insert([DRIVEN_HINGE_SWING; 2]);
        self.joint.widen_limits(target);
        // The motor's damping makes the part lag a moving target by 2 / frequency seconds, so the target is moved that
        // far ahead. It is the pose at the end of the step, so it is half a step ahead already.
        let lead = earlier.map_or(Vec3::ZERO, |(earlier_rotation, seconds)| {
            let change = target * self.joint.joint_rotation(earlier_rotation).inverse();
            let steps_ahead = (2.0 / frequency / seconds - 0.5).max(0.0);
            ((change * change.w.signum()).to_scaled_axis() * steps_ahead).clamp_length_max(1.0)
        });
        let inertia = self.mass.subtree_inertia * mean_scale(self.scale).powi(2);
        self.with_limits_only()
            .with_motor_rotation(self.mirrored(Quat::from_scaled_axis(lead) * target))
            .with_motor_stiffness(inertia * frequency * frequency)
            .with_motor_damping(2.0 * inertia * frequency)
            .with_motor_force(strength * (MOTOR_GRAVITY_FACTOR * self.gravity_torque() + MOTOR_ACCELERATION * inertia))
    }

    /// The torque that holds the part and its descendants horizontal.
    fn gravity_torque(&self) -> f32 {
        self.mass.subtree_moment * mean_scale(self.scale) * GRAVITY
    }

    /// Mirrors a rotation as the root's scale does. Joint frames do not follow a mirroring scale by themselves.
    fn mirrored(&self, rotation: Quat) -> Quat {
        (Transform::IDENTITY.with_scale(self.scale.signum()) * Transform::IDENTITY.with_rotation(rotation)).rotation
    }

    /// The hinge or ball joint with its frames and limits, and with no friction or motor.
    fn with_limits_only(&self) -> Joint {
        let PartJoint { frame, parent_frame, twist: [low, high], swing, .. } = self.joint;
        let kind = if swing.is_some() { JointKind::Ball } else { JointKind::Hinge };
        let is_twist_mirrored = self.scale.y * self.scale.z < 0.0;
        let mut joint = Joint::new(kind, self.body, self.parent_body)
            .with_frame_a(JointFrame::new(Vec3::ZERO, self.mirrored(frame)))
            .with_frame_b(JointFrame::new(self.anchor, self.mirrored(parent_frame)))
            .with_limits(if is_twist_mirrored { [-high, -low] } else { [low, high] });
        joint.swing_limit = swing.map(|[y, _]| y);
        joint.swing_limit_z = swing.map(|[_, z]| z);
        joint
    }
}
