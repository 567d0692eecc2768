//! Where an animation wants the parts.

use glam::{Mat4, Vec3};

use super::desc::RagdollDesc;
use super::skeleton::{Bone, matrices, rigid};
use crate::Transform;

/// Where each part of a ragdoll is, relative to its root entity, and how it moves. [`RagdollDesc::pose`] makes one.
#[derive(Clone, Debug, PartialEq)]
pub struct RagdollPose {
    pub(super) parts: Vec<Transform>,
    /// Where they were, and how many seconds ago.
    pub(super) earlier: Option<(Vec<Transform>, f32)>,
    velocity: Vec3,
}

impl RagdollDesc {
    /// The parts under a transform for each bone, relative to its parent. Bones past the end of `bones` are at rest.
    pub fn pose(&self, bones: &[Transform]) -> RagdollPose {
        let matrices = matrices(&self.bones, bones);
        let parts = self.parts.iter().map(|part| matrices.get(part.bone).map(rigid).unwrap_or_default()).collect();
        RagdollPose { parts, earlier: None, velocity: Vec3::ZERO }
    }

    /// As [`Ragdoll::bone_matrices`](super::Ragdoll::bone_matrices), for parts that are elsewhere, such as between two
    /// steps. `part` gives each one's transform by its index. One that has none goes with its parent.
    pub fn bone_matrices(&self, part: impl Fn(usize) -> Option<Transform>, bones: &[Transform]) -> Vec<Mat4> {
        let posed = matrices(&self.bones, bones);
        // Each part takes all its bones from where the pose has it to where it is.
        let mut carries: Vec<Mat4> = Vec::with_capacity(self.parts.len());
        for (index, own) in self.parts.iter().enumerate() {
            let ends = part(index).zip(posed.get(own.bone));
            let carry = ends.map(|(now, posed)| now.rigid().to_matrix() * rigid(posed).to_matrix().inverse());
            carries.push(carry.or_else(|| carries.get(own.joint?.parent).copied()).unwrap_or(Mat4::IDENTITY));
        }
        let carried = |(bone, matrix): (&Bone, Mat4)| {
            bone.part.and_then(|part| carries.get(part)).map_or(matrix, |carry| *carry * matrix)
        };
        self.bones.iter().zip(posed).map(carried).collect()
    }
}

impl RagdollPose {
    /// Moves and turns the whole of it within the root entity, as a walk does. The scale is left out.
    #[must_use]
    pub fn placed(mut self, place: Transform) -> Self {
        let earlier = self.earlier.iter_mut().flat_map(|(parts, _)| parts);
        self.parts.iter_mut().chain(earlier).for_each(|part| *part = place.rigid() * *part);
        self
    }

    /// Gives each part the motion that brought it here from `earlier`, `seconds` ago.
    #[must_use]
    pub fn after(self, earlier: &Self, seconds: f32) -> Self {
        let tells = seconds > 0.0 && earlier.parts.len() == self.parts.len();
        Self { earlier: tells.then(|| (earlier.parts.clone(), seconds)), ..self }
    }

    /// Adds a velocity in world space to that motion, such as that of a character that carried the model.
    #[must_use]
    pub fn with_velocity(self, velocity: Vec3) -> Self {
        Self { velocity, ..self }
    }

    /// Each part's transform.
    pub fn parts(&self) -> &[Transform] {
        &self.parts
    }

    /// The velocity of a point of a part, and its spin, with the root entity at `root`.
    pub(super) fn motion(&self, root: &Transform, part: usize, point: Vec3) -> (Vec3, Vec3) {
        let Some((earlier, seconds)) = &self.earlier else { return (self.velocity, Vec3::ZERO) };
        let [then, now] = [earlier[part], self.parts[part]].map(|part| *root * part);
        let turn = now.rotation * then.rotation.inverse();
        let way = now.transform_point(point) - then.transform_point(point);
        (self.velocity + way / *seconds, (turn * turn.w.signum()).to_scaled_axis() / *seconds)
    }
}
