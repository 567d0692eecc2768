//! The pose that an animation gives a ragdoll's parts.

use glam::{Mat4, Vec3};

use super::desc::RagdollDesc;
use super::skeleton::{Bone, model_matrices, rigid_transform};
use crate::Transform;

/// The transform of each part of a ragdoll relative to its root entity, and how each part is moving.
///
/// [`RagdollDesc::pose`] makes one.
#[derive(Clone, Debug, PartialEq)]
pub struct RagdollPose {
    pub(super) parts: Vec<Transform>,
    pub(super) earlier: Option<EarlierPose>,
    velocity: Vec3,
}

/// Where the parts were a short time ago, which gives their velocities.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct EarlierPose {
    pub parts: Vec<Transform>,
    pub seconds_ago: f32,
}

impl RagdollDesc {
    /// The pose of the parts, given each bone's transform relative to its parent.
    ///
    /// Bones past the end of `bones` are at rest, so an empty slice gives the rest pose.
    pub fn pose(&self, bones: &[Transform]) -> RagdollPose {
        let matrices = model_matrices(&self.bones, bones);
        let parts = self.parts.iter().map(|part| matrices.get(part.bone).map(rigid_transform).unwrap_or_default());
        RagdollPose { parts: parts.collect(), earlier: None, velocity: Vec3::ZERO }
    }

    /// Each bone's matrix relative to the root entity, for skinning, with the parts at transforms that you supply.
    ///
    /// Use this in place of [`Ragdoll::bone_matrices`](super::Ragdoll::bone_matrices) to draw between two steps. `part`
    /// gives a part's transform by its index. A part for which it gives `None` moves with its parent.
    pub fn bone_matrices(&self, part: impl Fn(usize) -> Option<Transform>, bones: &[Transform]) -> Vec<Mat4> {
        let animated = model_matrices(&self.bones, bones);
        // For each part, the matrix that takes its bones from their animated pose to where the part really is.
        let mut corrections: Vec<Mat4> = Vec::with_capacity(self.parts.len());
        for (index, desc) in self.parts.iter().enumerate() {
            let correction = match (part(index), animated.get(desc.bone)) {
                (Some(actual), Some(animated)) => {
                    actual.rigid().to_matrix() * rigid_transform(animated).to_matrix().inverse()
                }
                _ => desc.joint.and_then(|joint| corrections.get(joint.parent).copied()).unwrap_or(Mat4::IDENTITY),
            };
            corrections.push(correction);
        }
        let corrected = |(bone, matrix): (&Bone, Mat4)| {
            bone.part.and_then(|part| corrections.get(part)).map_or(matrix, |correction| *correction * matrix)
        };
        self.bones.iter().zip(animated).map(corrected).collect()
    }
}

impl RagdollPose {
    /// Moves and rotates the whole pose within the root entity, as root motion does. The scale is ignored.
    #[must_use]
    pub fn placed(mut self, transform: Transform) -> Self {
        let earlier_parts = self.earlier.iter_mut().flat_map(|earlier| &mut earlier.parts);
        for part in self.parts.iter_mut().chain(earlier_parts) {
            *part = transform.rigid() * *part;
        }
        self
    }

    /// Gives each part the velocity that takes it from the pose `earlier` to this pose in `seconds`.
    #[must_use]
    pub fn after(self, earlier: &Self, seconds: f32) -> Self {
        let is_usable = seconds > 0.0 && earlier.parts.len() == self.parts.len();
        Self { earlier: is_usable.then(|| EarlierPose { parts: earlier.parts.clone(), seconds_ago: seconds }), ..self }
    }

    /// Adds a world-space velocity to every part, such as the velocity of the character that carried the model.
    #[must_use]
    pub fn with_velocity(self, velocity: Vec3) -> Self {
        Self { velocity, ..self }
    }

    /// Each part's transform, relative to the root entity.
    pub fn parts(&self) -> &[Transform] {
        &self.parts
    }

    /// The world-space velocity of a local `point` of a part, and the part's angular velocity.
    ///
    /// `root` is the world transform of the root entity.
    pub(super) fn velocities(&self, root: &Transform, part: usize, point: Vec3) -> (Vec3, Vec3) {
        let Some(earlier) = &self.earlier else { return (self.velocity, Vec3::ZERO) };
        let before = *root * earlier.parts[part];
        let now = *root * self.parts[part];
        let displacement = now.transform_point(point) - before.transform_point(point);
        let rotation = now.rotation * before.rotation.inverse();
        let linear = self.velocity + displacement / earlier.seconds_ago;
        let angular = (rotation * rotation.w.signum()).to_scaled_axis() / earlier.seconds_ago;
        (linear, angular)
    }
}
