//! Fits a ragdoll to a skin.

use std::sync::Arc;

use topple_physics::Invalid;
use topple_physics::ragdoll::{RagdollDesc, Skeleton};

use super::Skin;

/// How many poses are sampled from each clip, to learn how the joints bend.
const SAMPLES_PER_CLIP: usize = 8;
/// Only this many clips are sampled, which bounds the time that fitting takes.
const MAX_SAMPLED_CLIPS: usize = 64;

/// The component that the `ragdoll` key of a scene file adds to an entity with a skinned [`Model`](crate::Model).
///
/// The entity has a child body for each major bone. [`Ragdoll::find`](topple_physics::ragdoll::Ragdoll::find) takes
/// control of those bodies.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RagdollSource {
    /// The total mass of the ragdoll's bodies, in kilograms. The default is 70.
    pub mass: f32,
    /// The entity is a piece of an instance. Its bodies are pieces of the same instance, and are not generated again.
    pub(crate) is_nested: bool,
}

impl Default for RagdollSource {
    fn default() -> Self {
        Self { mass: 70.0, is_nested: false }
    }
}

impl Skin {
    /// The input for fitting a ragdoll: the skin's bones, its weighted vertices, and poses sampled from its clips.
    pub fn skeleton(&self) -> Skeleton {
        let mut skeleton = Skeleton::new();
        for bone in &self.bones {
            skeleton.add_bone(&bone.name, bone.parent, bone.rest);
        }
        for (vertex, (position, _)) in self.deform(&self.bone_matrices(&[])).enumerate() {
            skeleton.add_vertex(position, self.weights(vertex));
        }
        for clip in self.clips.iter().take(MAX_SAMPLED_CLIPS) {
            for sample in 0..SAMPLES_PER_CLIP {
                let mut pose = self.rest_pose();
                clip.sample(clip.duration() * sample as f32 / SAMPLES_PER_CLIP as f32, &mut pose);
                skeleton.add_pose(&pose);
            }
        }
        skeleton
    }

    /// A ragdoll of `mass` kilograms, as [`RagdollDesc::fit`] makes it. Only the first call does the fitting.
    pub fn ragdoll(&self, mass: f32) -> Result<RagdollDesc, Invalid> {
        RagdollDesc::clone(self.fitted().as_ref().map_err(Invalid::clone)?).with_mass(mass)
    }

    /// For Topple's editor: the cached ragdoll of 1 kg that [`ragdoll`](Self::ragdoll) scales to a mass.
    #[doc(hidden)]
    pub fn fitted(&self) -> &Result<Arc<RagdollDesc>, Invalid> {
        self.fitted.get_or_init(|| RagdollDesc::fit(&self.skeleton(), 1.0).map(Arc::new))
    }
}
