//! Skeletons, and the vertices that follow them.

mod clip;
mod ragdoll;

use std::sync::{Arc, OnceLock};

use glam::{Mat3, Mat4, Vec3};
use topple_physics::ragdoll::RagdollDesc;
use topple_physics::{Invalid, Transform};

pub use clip::Clip;
pub(crate) use clip::{Channel, Interpolation, Target};
pub use ragdoll::Ragdolled;

/// A [`Model`](crate::Model)'s skeleton, the weights of its vertices, and its animations.
///
/// A *pose* has a [`Transform`] for each bone, relative to its parent. *Bone matrices* are the same in the model's
/// space. Vertices are numbered as in the model's mesh, which is in the rest pose.
///
/// ```no_run
/// let fox = topple_scene::Model::load("fox.glb")?;
/// let skin = fox.skin().expect("the fox is rigged");
/// let mut pose = skin.rest_pose();
/// skin.clips()[0].sample(0.25, &mut pose);
/// for (position, normal) in skin.deform(&skin.bone_matrices(&pose)) {
///     println!("{position} {normal}");
/// }
/// # Ok::<(), topple_scene::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[doc(alias("Skeleton", "Skeleton3D", "SkinnedMeshRenderer", "Armature"))]
pub struct Skin {
    pub(crate) bones: Vec<Bone>,
    pub(crate) clips: Vec<Clip>,
    /// A bone, and the matrix from a vertex's stored place to that bone's space. Meshes may bind one bone differently.
    pub(crate) bindings: Vec<(usize, Mat4)>,
    pub(crate) vertices: Vec<BoundVertex>,
    /// A binding and its weight, for one vertex after another.
    pub(crate) influences: Vec<(u32, f32)>,
    pub(crate) fitted: OnceLock<Result<Arc<RagdollDesc>, Invalid>>,
}

/// One bone of a [`Skin`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bone {
    /// Unique in the skin.
    pub name: String,
    /// Always an earlier bone.
    pub parent: Option<usize>,
    /// Where the file poses it, relative to its parent.
    pub rest: Transform,
    /// Where it was when the mesh was bound to it, in the space of the file's stored vertices. That need not be the
    /// model's space. A bone that no mesh is bound to has its rest matrix.
    pub bind: Mat4,
}

/// A vertex as it was bound.
#[derive(Clone, Debug)]
pub(crate) struct BoundVertex {
    pub position: Vec3,
    pub normal: Vec3,
    pub influences: std::ops::Range<usize>,
}

impl Skin {
    /// The joints of all the file's skins, the rigid parts that it animates, and every node above those.
    pub fn bones(&self) -> &[Bone] {
        &self.bones
    }

    /// The animations that move any of its bones.
    pub fn clips(&self) -> &[Clip] {
        &self.clips
    }

    /// The bones that a vertex follows, with weights that add up to 1. A rigid part, such as a sword in a hand,
    /// follows the bone that it hangs from. A vertex outside the skeleton has none.
    ///
    /// # Panics
    ///
    /// If the model has no such vertex.
    pub fn weights(&self, vertex: usize) -> impl Iterator<Item = (usize, f32)> {
        let influences = &self.influences[self.vertices[vertex].influences.clone()];
        influences.iter().map(|&(binding, weight)| (self.bindings[binding as usize].0, weight))
    }

    /// Each bone's [`rest`](Bone::rest).
    pub fn rest_pose(&self) -> Vec<Transform> {
        self.bones.iter().map(|bone| bone.rest).collect()
    }

    /// Where a pose puts each bone in the model's space. Bones past the end of `pose` are at rest.
    pub fn bone_matrices(&self, pose: &[Transform]) -> Vec<Mat4> {
        let mut matrices: Vec<Mat4> = Vec::with_capacity(self.bones.len());
        for (index, bone) in self.bones.iter().enumerate() {
            let local = pose.get(index).unwrap_or(&bone.rest).to_matrix();
            matrices.push(bone.parent.map_or(local, |parent| matrices[parent] * local));
        }
        matrices
    }

    /// The position and the normal of each vertex, by linear blend skinning. A normal is zero where the file has none.
    ///
    /// # Panics
    ///
    /// If there are fewer matrices than bones.
    pub fn deform(&self, bone_matrices: &[Mat4]) -> impl ExactSizeIterator<Item = (Vec3, Vec3)> + use<'_> {
        let palette: Vec<Mat4> = self.bindings.iter().map(|&(bone, binding)| bone_matrices[bone] * binding).collect();
        self.vertices.iter().map(move |vertex| {
            let influences = self.influences[vertex.influences.clone()].iter();
            let weighted = influences.map(|&(binding, weight)| palette[binding as usize] * weight);
            let blend = weighted.reduce(|sum, next| sum + next).unwrap_or(Mat4::IDENTITY);
            // The cofactors turn a normal as the inverse transpose does, with no division.
            let Mat3 { x_axis: x, y_axis: y, z_axis: z } = Mat3::from_mat4(blend);
            let normal = Mat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * vertex.normal;
            let position = (blend * vertex.position.extend(1.0)).truncate();
            (position, normal.normalize_or_zero() * x.dot(y.cross(z)).signum())
        })
    }
}
