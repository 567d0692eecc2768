//! From a skin to a ragdoll.

use std::sync::Arc;

use topple_physics::Invalid;
use topple_physics::ragdoll::{RagdollDesc, Skeleton};

use super::Skin;

/// So many moments of each of so many clips show how the joints bend.
const MOMENTS: usize = 8;
const CLIPS: usize = 64;

/// The component that `ragdoll` in a scene file gives: the entity's skinned [`Model`](crate::Model) has a body for each
/// bone that matters, as its children. [`Ragdoll::find`](topple_physics::ragdoll::Ragdoll::find) takes control of them.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ragdolled {
    /// Of all its bodies, in kilograms; 70 by default.
    pub mass: f32,
    /// It is a piece of an instance, and its bodies are pieces of that too.
    pub(crate) is_nested: bool,
}

impl Default for Ragdolled {
    fn default() -> Self {
        Self { mass: 70.0, is_nested: false }
    }
}

impl Skin {
    /// Its bones and weighted vertices, and poses from its clips.
    pub fn skeleton(&self) -> Skeleton {
        let mut skeleton = Skeleton::new();
        self.bones.iter().for_each(|bone| _ = skeleton.add_bone(&bone.name, bone.parent, bone.rest));
        for (vertex, (position, _)) in self.deform(&self.bone_matrices(&[])).enumerate() {
            skeleton.add_vertex(position, self.weights(vertex));
        }
        for (clip, moment) in self.clips.iter().take(CLIPS).flat_map(|clip| (0..MOMENTS).map(move |n| (clip, n))) {
            let mut pose = self.rest_pose();
            clip.sample(clip.duration() * moment as f32 / MOMENTS as f32, &mut pose);
            skeleton.add_pose(&pose);
        }
        skeleton
    }

    /// A ragdoll of `mass` kilograms, as [`RagdollDesc::fit`] makes it. Only the first call does the fitting.
    pub fn ragdoll(&self, mass: f32) -> Result<RagdollDesc, Invalid> {
        RagdollDesc::clone(self.fitted().as_ref().map_err(Invalid::clone)?).with_mass(mass)
    }

    /// For Topple's editor: the same, of 1 kg.
    #[doc(hidden)]
    pub fn fitted(&self) -> &Result<Arc<RagdollDesc>, Invalid> {
        self.fitted.get_or_init(|| RagdollDesc::fit(&self.skeleton(), 1.0).map(Arc::new))
    }
}
