//! Skeletons and skinned vertices.

mod clip;
mod ragdoll;

use std::sync::{Arc, OnceLock};

use glam::{Mat3, Mat4, Vec3};
use topple_physics::ragdoll::RagdollDesc;
use topple_physics::{Invalid, Transform};

pub use clip::Clip;
pub(crate) use clip::{Channel, Interpolation, Property};
pub use ragdoll::RagdollSource;

/// A [`Model`](crate::Model)'s skeleton, the weights of its vertices, and its animations.
///
/// A *pose* has a [`Transform`] for each bone, relative to its parent. *Bone matrices* give each bone's
/// transform in the model's space. Vertices are numbered as in the model's mesh, which is in the rest pose.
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
    /// A bone may have several bindings, because each mesh can bind it with a different matrix.
    pub(crate) bindings: Vec<Binding>,
    pub(crate) vertices: Vec<BoundVertex>,
    /// The influences of all the vertices, in order of vertex.
    pub(crate) influences: Vec<Influence>,
    /// The ragdoll of 1 kg that fits this skin, computed on first use.
    pub(crate) fitted: OnceLock<Result<Arc<RagdollDesc>, Invalid>>,
}

/// One bone of a [`Skin`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bone {
    /// The bone's name, which is unique in its skin.
    pub name: String,
    /// The index of the parent bone, which is always lower than this bone's.
    pub parent: Option<usize>,
    /// The bone's transform in the file's pose, relative to its parent.
    pub rest: Transform,
    /// The bone's matrix when the mesh was bound to it, in the space of the file's stored vertices. That space may
    /// differ from the model's. For a bone that no mesh is bound to, this is its rest matrix.
    pub bind: Mat4,
}

/// A vertex in the bind pose.
#[derive(Clone, Debug)]
pub(crate) struct BoundVertex {
    pub position: Vec3,
    pub normal: Vec3,
    /// A range of `Skin::influences`.
    pub influences: std::ops::Range<usize>,
}

/// How a mesh is bound to one bone.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Binding {
    pub bone: usize,
    /// Transforms a vertex from the bind pose to the bone's space.
    pub inverse_bind: Mat4,
}

/// The weight of one bone on one vertex.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Influence {
    /// An index into `Skin::bindings`.
    pub binding: u32,
    pub weight: f32,
}

impl Skin {
    /// The skeleton: the joints of all the file's skins, its animated rigid parts, and all their ancestors.
    pub fn bones(&self) -> &[Bone] {
        &self.bones
    }

    /// The animations that move at least one bone.
    pub fn clips(&self) -> &[Clip] {
        &self.clips
    }

    /// The bones that influence a vertex, with weights that add up to 1.
    ///
    /// A rigid part, such as a sword in a hand, follows the bone that it is attached to. A vertex outside the skeleton
    /// has no weights.
    ///
    /// # Panics
    ///
    /// If the model has no such vertex.
    pub fn weights(&self, vertex: usize) -> impl Iterator<Item = (usize, f32)> {
        let influences = &self.influences[self.vertices[vertex].influences.clone()];
        influences.iter().map(|influence| (self.bindings[influence.binding as usize].bone, influence.weight))
    }

    /// The pose that the file has: the [`rest`](Bone::rest) transform of each bone.
    pub fn rest_pose(&self) -> Vec<Transform> {
        self.bones.iter().map(|bone| bone.rest).collect()
    }

    /// Each bone's matrix in the model's space, for a pose. Bones beyond the end of `pose` use their rest transform.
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
        let palette: Vec<Mat4> =
            self.bindings.iter().map(|binding| bone_matrices[binding.bone] * binding.inverse_bind).collect();
        self.vertices.iter().map(move |vertex| {
            let influences = self.influences[vertex.influences.clone()].iter();
            let weighted = influences.map(|influence| palette[influence.binding as usize] * influence.weight);
            let blend = weighted.reduce(|sum, next| sum + next).unwrap_or(Mat4::IDENTITY);
            // The cofactor matrix is the inverse transpose times the determinant, and needs no division.
            let Mat3 { x_axis: x, y_axis: y, z_axis: z } = Mat3::from_mat4(blend);
            let normal = Mat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * vertex.normal;
            let position = (blend * vertex.position.extend(1.0)).truncate();
            (position, normal.normalize_or_zero() * x.dot(y.cross(z)).signum())
        })
    }
}
