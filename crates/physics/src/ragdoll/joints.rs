//! The joint of a part, limp or driven.

use glam::{Quat, Vec3};
use hecs::Entity;

use super::bulk::spread;
use super::desc::{PartJoint, RagdollDesc, twist_of};
use crate::{Joint, JointFrame, JointKind, Transform};

/// How fast a joint of strength 1 springs back, in radians a second.
const BRISKNESS: f32 = 90.0;
/// Its greatest torque holds its load out level so many times over, and also gives it this spin in a second.
const HOLD: f32 = 4.0;
const SPIN_UP: f32 = 600.0;
/// How far a driven hinge may give sideways, in radians.
const PLAY: f32 = 0.1;
/// A part turns about every axis as if its mass were spread so many times more widely. With the true inertia of a thin
/// limb, the solver leaves joints several times further past their limits.
const STOUTNESS: f32 = 2.5;
const GRAVITY: f32 = 9.81;

/// What hangs from a part's joint at rest, in the model's units.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Load {
    /// The part's own centre of mass, and its moment of inertia about any axis.
    pub centre: Vec3,
    pub own_inertia: f32,
    /// The sums of each mass times its distance from the joint, and times the square of that.
    moment: f32,
    inertia: f32,
}

impl Load {
    pub fn of_each(desc: &RagdollDesc) -> Vec<Self> {
        let (rest, mut loads) = (desc.pose(&[]).parts, vec![Self::default(); desc.parts.len()]);
        for (index, part) in desc.parts.iter().enumerate() {
            let (centre, gyration) = spread(&part.collider);
            let gyration = STOUTNESS * gyration;
            (loads[index].centre, loads[index].own_inertia) = (centre, part.mass * gyration);
            for above in (0..=index).filter(|&above| desc.hangs_from(index, above)) {
                let square = rest[index].transform_point(centre).distance_squared(rest[above].position) + gyration;
                loads[above].moment += part.mass * square.sqrt();
                loads[above].inertia += part.mass * square;
            }
        }
        loads
    }
}

/// The mean of a scale.
pub(super) fn size(scale: Vec3) -> f32 {
    scale.abs().element_sum() / 3.0
}

/// All that a part's [`Joint`] is made from.
pub(super) struct Socket {
    pub joint: PartJoint,
    pub load: Load,
    /// The part, and its parent.
    pub ends: [Entity; 2],
    /// Where it is in the parent.
    pub anchor: Vec3,
    /// That of the root entity in the world.
    pub scale: Vec3,
}

impl Socket {
    /// It allows the `turn` that the part has in its parent, so that an animation which left the limits does not snap.
    pub fn limp(mut self, turn: Quat) -> Joint {
        let deflection = self.joint.deflection(turn);
        if self.joint.swing.is_none() {
            let about_axis = Quat::from_rotation_x(twist_of(deflection));
            self.joint.frame = (self.joint.frame * deflection.inverse() * about_axis).normalize();
        }
        self.joint.allow(deflection);
        self.bare().with_friction(self.joint.friction * self.weight())
    }

    /// Pulls the part to the `turn` in its parent that it should have, and that it should have had some seconds ago.
    pub fn driven(mut self, turn: Quat, earlier: Option<(Quat, f32)>, strength: f32) -> Joint {
        let (target, rate) = (self.joint.deflection(turn), BRISKNESS * strength);
        self.joint.swing.get_or_insert([PLAY; 2]);
        self.joint.allow(target);
        // The damping holds it back as if the target were at rest, so the target leads by as much. To aim at the end of
        // the step is a lead of half a step already.
        let lead = earlier.map_or(Vec3::ZERO, |(turn, seconds)| {
            let step = target * self.joint.deflection(turn).inverse();
            ((step * step.w.signum()).to_scaled_axis() * (2.0 / rate / seconds - 0.5).max(0.0)).clamp_length_max(1.0)
        });
        let inertia = self.load.inertia * size(self.scale).powi(2);
        self.bare()
            .with_motor_rotation(self.mirrored(Quat::from_scaled_axis(lead) * target))
            .with_motor_stiffness(inertia * rate * rate)
            .with_motor_damping(2.0 * inertia * rate)
            .with_motor_force(strength * (HOLD * self.weight() + SPIN_UP * inertia))
    }

    /// The torque that holds its load out level.
    fn weight(&self) -> f32 {
        self.load.moment * size(self.scale) * GRAVITY
    }

    /// A joint's frames do not follow a mirroring scale by themselves.
    fn mirrored(&self, turn: Quat) -> Quat {
        (Transform::IDENTITY.with_scale(self.scale.signum()) * Transform::IDENTITY.with_rotation(turn)).rotation
    }

    fn bare(&self) -> Joint {
        let PartJoint { frame, parent_frame, twist: [low, high], swing, .. } = self.joint;
        let kind = if swing.is_some() { JointKind::Ball } else { JointKind::Hinge };
        let mut joint = Joint::new(kind, self.ends[0], self.ends[1])
            .with_frame_a(JointFrame::new(Vec3::ZERO, self.mirrored(frame)))
            .with_frame_b(JointFrame::new(self.anchor, self.mirrored(parent_frame)))
            .with_limits(if self.scale.y * self.scale.z < 0.0 { [-high, -low] } else { [low, high] });
        (joint.swing_limit, joint.swing_limit_z) = (swing.map(|swing| swing[0]), swing.map(|swing| swing[1]));
        joint
    }
}
