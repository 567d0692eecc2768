//! A ragdoll as plain data.

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::skeleton::{Bone, validate_bones};
use crate::rules::{Faults, MASS, NON_NEGATIVE};
use crate::{Collider, Invalid, Joint, Transform};

/// The description from which a [`Ragdoll`](super::Ragdoll) is spawned. Edit it freely, and store it with serde.
///
/// Its lengths are in the model's own units. The ragdoll's root entity scales them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
#[doc(alias = "PhysicsAsset", alias = "RagdollSettings")]
pub struct RagdollDesc {
    /// Every bone of the skeleton, in the order that poses use.
    pub bones: Vec<Bone>,
    /// The bodies. The first is the root part, which is usually the pelvis.
    pub parts: Vec<Part>,
    /// Pairs of parts that do not collide. Two parts that share a joint never collide, and need not be listed.
    pub ignored_pairs: Vec<[usize; 2]>,
}

/// One body of a ragdoll.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
#[doc(alias = "PhysicalBone3D")]
pub struct Part {
    /// The index of the bone that gives the part its origin and axes.
    pub bone: usize,
    /// The part's mass, in kilograms.
    pub mass: f32,
    /// The part's shape in its own space, with its friction and layers.
    pub collider: Collider,
    /// The joint to the parent part. Only the root part has `None`.
    pub joint: Option<PartJoint>,
}

/// The joint between a part and its parent. It is at the part's origin, and its angles are in radians.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct PartJoint {
    /// The index of the parent part, which must come before this part.
    pub parent: usize,
    /// The joint's axes in the part's space. X is the axis of a hinge, or of a ball joint's twist.
    pub frame: Quat,
    /// The joint's axes in the parent's space. The joint's angles are zero where the two frames line up.
    pub parent_frame: Quat,
    /// The lower and upper limit of the rotation about X.
    pub twist: [f32; 2],
    /// How far the part may swing to either side about Y, and about Z. `None` makes the joint a hinge.
    pub swing: Option<[f32; 2]>,
    /// The friction torque, as a fraction of the torque that holds the part and its descendants horizontal.
    pub friction: f32,
}

impl RagdollDesc {
    /// Scales the parts' masses so that they add up to `mass` kilograms. It is an error if the result is not valid.
    pub fn with_mass(mut self, mass: f32) -> Result<Self, Invalid> {
        Faults::first(|faults| faults.test("mass", &mass, &MASS))?;
        let sum: f32 = self.parts.iter().map(|part| part.mass).sum();
        for part in &mut self.parts {
            part.mass *= mass / sum;
        }
        self.validate()?;
        Ok(self)
    }

    /// The index of the part that moves the bone with this name.
    pub fn part_of(&self, bone: &str) -> Option<usize> {
        self.bones.iter().find(|other| other.name == bone)?.part
    }

    /// Whether `part` is `ancestor` or a descendant of it, as a hand is of an upper arm.
    pub fn hangs_from(&self, part: usize, ancestor: usize) -> bool {
        let parent = |&part: &usize| self.parts.get(part)?.joint.map(|joint| joint.parent).filter(|&up| up < part);
        std::iter::successors(Some(part), parent).any(|above| above == ancestor)
    }

    /// Checks that a ragdoll can be spawned from this description, and returns the first error.
    pub fn validate(&self) -> Result<(), Invalid> {
        validate_bones(&self.bones)?;
        let count = self.parts.len();
        if count == 0 {
            return Err(Invalid::new("parts", "must hold at least one part"));
        }
        if let Some(bone) = self.bones.iter().find(|bone| bone.part.is_some_and(|part| part >= count)) {
            return Err(Invalid::new("part", format!("of the bone {:?} must be one of the {count}", bone.name)));
        }
        if let Some(pair) = self.ignored_pairs.iter().find(|&&[a, b]| a == b || a.max(b) >= count) {
            return Err(Invalid::new("ignored_pairs", format!("must each be two of the {count} parts, not {pair:?}")));
        }
        for (index, part) in self.parts.iter().enumerate() {
            let with_path = |fault: Invalid| Invalid::new(&format!("parts[{index}].{}", fault.field), fault.reason);
            self.validate_part(index, part).map_err(with_path)?;
        }
        Ok(())
    }

    fn validate_part(&self, index: usize, part: &Part) -> Result<(), Invalid> {
        if self.bones.get(part.bone).is_none_or(|bone| bone.part != Some(index)) {
            return Err(Invalid::new("bone", "must be a bone whose `part` is this one"));
        }
        Faults::first(|faults| faults.test("mass", &part.mass, &MASS))?;
        part.collider.validate()?;
        if part.collider.shape.needs_mesh() {
            return Err(Invalid::new("collider", "must have a shape of its own, and not be made from a mesh"));
        }
        match part.joint {
            None if index == 0 => Ok(()),
            Some(joint) if joint.parent < index => joint.validate(),
            _ => Err(Invalid::new("joint", "must name an earlier part, for every part but the first")),
        }
    }
}

impl PartJoint {
    fn validate(&self) -> Result<(), Invalid> {
        for frame in [self.frame, self.parent_frame] {
            Transform::IDENTITY.with_rotation(frame).validate()?;
        }
        if self.swing.is_some_and(|swing| !swing.iter().all(|angle| *angle > 0.0 && *angle < std::f32::consts::PI)) {
            return Err(Invalid::new("swing", "must be above 0 and below half a turn"));
        }
        Faults::first(|faults| faults.test("friction", &self.friction, &NON_NEGATIVE))?;
        let hinge = Joint::hinge(hecs::Entity::DANGLING, None, Vec3::ZERO, Vec3::X).with_limits(self.twist);
        hinge.validate().map_err(|fault| Invalid::new("twist", fault.reason))
    }

    /// The rotation between the joint's two frames, when the part has `rotation` relative to its parent.
    pub(super) fn joint_rotation(&self, rotation: Quat) -> Quat {
        (self.parent_frame.normalize().inverse() * rotation * self.frame).normalize()
    }

    /// Widens the limits as far as is needed to allow `joint_rotation`. A hinge stays a hinge.
    pub(super) fn widen_limits(&mut self, joint_rotation: Quat) {
        let [low, high] = self.twist;
        let swing = swing_vector(joint_rotation);
        // Measuring from the middle of the range keeps the angle from wrapping around inside the range.
        let middle = 0.5 * (low + high);
        let twist = middle + twist_angle(joint_rotation * Quat::from_rotation_x(-middle));
        self.twist = [low.min(twist), high.max(twist)];
        if let Some([y, z]) = self.swing {
            let excess = (swing.y / y).hypot(swing.z / z).max(1.0);
            self.swing = Some([y, z].map(|angle| (angle * excess).min(MAX_SWING.max(angle))));
        }
    }
}

/// In radians. A swing limit is never widened past this, because the twist is undefined at a swing of 180°.
const MAX_SWING: f32 = 2.9;

/// The angle of a rotation's twist about X.
pub(super) fn twist_angle(rotation: Quat) -> f32 {
    2.0 * (rotation.x * rotation.w.signum()).atan2(rotation.w.abs())
}

/// The part of a rotation that is not twist about X, as an axis scaled by the angle.
fn swing_vector(rotation: Quat) -> Vec3 {
    let swing = rotation * Quat::from_rotation_x(-twist_angle(rotation));
    (swing * swing.w.signum()).to_scaled_axis()
}
