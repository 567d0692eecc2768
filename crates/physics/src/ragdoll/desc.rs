//! A ragdoll as plain data.

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::skeleton::{Bone, validate_bones};
use crate::rules::{AMOUNT, Faults, MASS};
use crate::{Collider, Invalid, Joint, Transform};

/// What a [`Ragdoll`](super::Ragdoll) is spawned from. Edit it freely, and store it with serde.
///
/// Its lengths are in the model's own units: the entity that it is spawned under scales it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
#[doc(alias = "PhysicsAsset", alias = "RagdollSettings")]
pub struct RagdollDesc {
    /// The whole skeleton, in the order of a pose.
    pub bones: Vec<Bone>,
    /// The bodies. The first is the root, as a rule the pelvis.
    pub parts: Vec<Part>,
    /// The pairs of parts that do not collide, beside those that a joint holds together.
    pub ignored_pairs: Vec<[usize; 2]>,
}

/// One body of a ragdoll.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
#[doc(alias = "PhysicalBone3D")]
pub struct Part {
    /// The bone whose origin and axes it has.
    pub bone: usize,
    /// In kilograms.
    pub mass: f32,
    /// Its shape, in its own axes, with its friction and layers.
    pub collider: Collider,
    /// `None` for the root alone.
    pub joint: Option<PartJoint>,
}

/// How a part hangs from another, at its own origin. Angles are in radians.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct PartJoint {
    /// An earlier part.
    pub parent: usize,
    /// The joint's axes in the part's own. X is the axis of a hinge, or of a ball joint's twist.
    pub frame: Quat,
    /// The same in the parent's axes. The joint is at zero where the two agree.
    pub parent_frame: Quat,
    /// The least and the greatest turn about X.
    pub twist: [f32; 2],
    /// How far it may turn either way about Y, and about Z. `None` makes it a hinge.
    pub swing: Option<[f32; 2]>,
    /// Its friction, as a share of the torque that would hold all that hangs from it out level.
    pub friction: f32,
}

impl RagdollDesc {
    /// With `mass` kilograms in all, shared out as before. It is an error if the result is not valid.
    pub fn with_mass(mut self, mass: f32) -> Result<Self, Invalid> {
        Faults::first(|faults| faults.test("mass", &mass, &MASS))?;
        let sum: f32 = self.parts.iter().map(|part| part.mass).sum();
        self.parts.iter_mut().for_each(|part| part.mass *= mass / sum);
        self.validate().map(|()| self)
    }

    /// The part that carries the bone of this name.
    pub fn part_of(&self, bone: &str) -> Option<usize> {
        self.bones.iter().find(|known| known.name == bone)?.part
    }

    /// Whether `part` is `ancestor` or hangs from it, as a hand does from an upper arm.
    pub fn hangs_from(&self, part: usize, ancestor: usize) -> bool {
        let parent = |&part: &usize| self.parts.get(part)?.joint.map(|joint| joint.parent).filter(|&up| up < part);
        std::iter::successors(Some(part), parent).any(|above| above == ancestor)
    }

    /// The first thing that keeps it from being spawned.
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
            let within = |fault: Invalid| Invalid::new(&format!("parts[{index}].{}", fault.field), fault.reason);
            self.validate_part(index, part).map_err(within)?;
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
        [self.frame, self.parent_frame]
            .iter()
            .try_for_each(|&turn| Transform::IDENTITY.with_rotation(turn).validate())?;
        if self.swing.is_some_and(|swing| !swing.iter().all(|angle| *angle > 0.0 && *angle < std::f32::consts::PI)) {
            return Err(Invalid::new("swing", "must be above 0 and below half a turn"));
        }
        Faults::first(|faults| faults.test("friction", &self.friction, &AMOUNT))?;
        let hinge = Joint::hinge(hecs::Entity::DANGLING, None, Vec3::ZERO, Vec3::X).with_limits(self.twist);
        hinge.validate().map_err(|fault| Invalid::new("twist", fault.reason))
    }

    /// The turn from the frame in the parent to that in the part, when the part is turned by `turn` in its parent.
    pub(super) fn deflection(&self, turn: Quat) -> Quat {
        (self.parent_frame.normalize().inverse() * turn * self.frame).normalize()
    }

    /// Widens the limits, where that is needed to allow a deflection. A hinge stays one.
    pub(super) fn allow(&mut self, deflection: Quat) {
        let ([low, high], swing) = (self.twist, swing_of(deflection));
        let middle = 0.5 * (low + high);
        let twist = middle + twist_of(deflection * Quat::from_rotation_x(-middle));
        self.twist = [low.min(twist), high.max(twist)];
        if let Some([y, z]) = self.swing {
            let excess = (swing.y / y).hypot(swing.z / z).max(1.0);
            self.swing = Some([y, z].map(|angle| (angle * excess).min(WIDEST_SWING.max(angle))));
        }
    }
}

/// Near half a turn of swing, the twist has no meaning.
const WIDEST_SWING: f32 = 2.9;

/// The angle about X in a turn.
pub(super) fn twist_of(turn: Quat) -> f32 {
    2.0 * (turn.x * turn.w.signum()).atan2(turn.w.abs())
}

/// What is left of a turn without its twist, as an axis scaled by the angle.
pub(super) fn swing_of(turn: Quat) -> Vec3 {
    let swing = turn * Quat::from_rotation_x(-twist_of(turn));
    (swing * swing.w.signum()).to_scaled_axis()
}
