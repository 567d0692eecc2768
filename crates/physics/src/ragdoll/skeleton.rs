//! The bones, vertices and sample poses that a ragdoll is fitted to.

use glam::{Mat4, Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::rules::{DIRECTION, Faults, POSITION};
use crate::{Invalid, Transform};

/// A model's bones and skinned vertices, from any loader. [`RagdollDesc::fit`](super::RagdollDesc::fit) reads it.
///
/// A *pose* is a slice with a [`Transform`] for each bone, relative to that bone's parent. Bones past the end of the
/// slice are at rest.
#[derive(Clone, Debug)]
pub struct Skeleton {
    pub(super) bones: Vec<Bone>,
    pub(super) weights: Vec<VertexWeight>,
    pub(super) poses: Vec<Vec<Transform>>,
    pub(super) up: Vec3,
}

/// The influence of one bone on one vertex.
#[derive(Clone, Debug)]
pub(super) struct VertexWeight {
    pub position: Vec3,
    pub bone: usize,
    /// The bone's weight, divided by the greatest weight that the vertex has.
    pub relative_weight: f32,
}

/// One bone of a skeleton.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Bone {
    /// The name that the bone's entity gets. It does not affect the fitting.
    pub name: String,
    /// The index of the parent bone, which must come before this one.
    pub parent: Option<usize>,
    /// The bone's transform in the rest pose, relative to its parent.
    pub rest: Transform,
    /// The index of the part that moves this bone, once the ragdoll is fitted. A bone above all the parts has none.
    pub part: Option<usize>,
}

impl Default for Skeleton {
    fn default() -> Self {
        Self { bones: Vec::new(), weights: Vec::new(), poses: Vec::new(), up: Vec3::Y }
    }
}

impl Skeleton {
    /// A skeleton with no bones, whose model stands along +Y.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the model's up direction in the rest pose.
    #[must_use]
    pub fn with_up(self, up: Vec3) -> Self {
        Self { up, ..self }
    }

    /// Adds a bone and returns its index. Add its parent first. `rest` is relative to that parent.
    pub fn add_bone(&mut self, name: impl Into<String>, parent: Option<usize>, rest: Transform) -> usize {
        self.bones.push(Bone { name: name.into(), parent, rest, part: None });
        self.bones.len() - 1
    }

    /// Adds a vertex at its rest position in the model's space. `weights` has the index and weight of each of its
    /// bones.
    pub fn add_vertex(&mut self, position: Vec3, weights: impl IntoIterator<Item = (usize, f32)>) {
        let first = self.weights.len();
        let weights = weights.into_iter().filter(|&(_, weight)| weight > 0.0);
        self.weights.extend(weights.map(|(bone, weight)| VertexWeight { position, bone, relative_weight: weight }));
        let added = &mut self.weights[first..];
        let heaviest = added.iter().fold(0.0, |max: f32, weight| max.max(weight.relative_weight));
        for weight in added {
            weight.relative_weight /= heaviest;
        }
    }

    /// Adds a sample pose from one of the model's animations.
    ///
    /// A few poses show the fitting how the knees and elbows bend, and which parts must pass through each other.
    pub fn add_pose(&mut self, pose: &[Transform]) {
        self.poses.push(pose.to_vec());
    }

    pub(super) fn validate(&self) -> Result<(), Invalid> {
        validate_bones(&self.bones)?;
        if let Some(VertexWeight { bone, .. }) = self.weights.iter().find(|weight| weight.bone >= self.bones.len()) {
            return Err(Invalid::new("weights", format!("name bone {bone}, and there are {}", self.bones.len())));
        }
        Faults::first(|faults| {
            faults.test("up", &self.up, &DIRECTION)
                && self.weights.iter().all(|weight| faults.test("position", &weight.position, &POSITION))
        })
    }
}

pub(super) fn validate_bones(bones: &[Bone]) -> Result<(), Invalid> {
    for (index, Bone { name, parent, rest, .. }) in bones.iter().enumerate() {
        if parent.is_some_and(|parent| parent >= index) {
            return Err(Invalid::new("parent", format!("of the bone {name:?} must be an earlier bone")));
        }
        if !rest.to_matrix().is_finite() {
            return Err(Invalid::new("rest", format!("of the bone {name:?} must be finite, with a rotation")));
        }
    }
    Ok(())
}

/// The matrix of each bone in the model's space, in a pose.
pub(super) fn model_matrices(bones: &[Bone], pose: &[Transform]) -> Vec<Mat4> {
    let mut matrices: Vec<Mat4> = Vec::with_capacity(bones.len());
    for (index, bone) in bones.iter().enumerate() {
        let local = pose.get(index).unwrap_or(&bone.rest).to_matrix();
        let parent = bone.parent.and_then(|parent| matrices.get(parent));
        matrices.push(parent.map_or(local, |parent| *parent * local));
    }
    matrices
}

/// The position and rotation of a bone's matrix. A bone that is scaled to zero gets the identity rotation.
pub(super) fn rigid_transform(matrix: &Mat4) -> Transform {
    let x = matrix.x_axis.truncate();
    let y = matrix.y_axis.truncate();
    let axes = y.try_normalize().and_then(|y| Some((x.reject_from_normalized(y).try_normalize()?, y)));
    let rotation = axes.map_or(Quat::IDENTITY, |(x, y)| Quat::from_rotation_axes(x, y, x.cross(y)).normalize());
    Transform::from_position(matrix.w_axis.truncate()).with_rotation(rotation)
}
