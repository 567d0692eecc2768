//! What a ragdoll is fitted to.

use glam::{Mat4, Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::rules::{DIRECTION, Faults, PLACE};
use crate::{Invalid, Transform};

/// Bones, and the vertices that follow them, from any loader. See [`RagdollDesc::fit`](super::RagdollDesc::fit).
///
/// A *pose* has a [`Transform`] for each bone, relative to its parent. Bones past the end of one are at rest.
#[derive(Clone, Debug)]
pub struct Skeleton {
    pub(super) bones: Vec<Bone>,
    /// A vertex, a bone and its share of that vertex's weight.
    pub(super) weights: Vec<(Vec3, usize, f32)>,
    pub(super) poses: Vec<Vec<Transform>>,
    pub(super) up: Vec3,
}

/// One bone of a skeleton.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Bone {
    /// It names the bone's entity, and plays no part in the fitting.
    pub name: String,
    /// An earlier bone.
    pub parent: Option<usize>,
    /// Relative to its parent.
    pub rest: Transform,
    /// The part that carries it, once it has been fitted. A bone above all the parts has none.
    pub part: Option<usize>,
}

impl Default for Skeleton {
    fn default() -> Self {
        Self { bones: Vec::new(), weights: Vec::new(), poses: Vec::new(), up: Vec3::Y }
    }
}

impl Skeleton {
    /// One with no bones, whose model stands along +Y.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the way in which the model stands at rest.
    #[must_use]
    pub fn with_up(self, up: Vec3) -> Self {
        Self { up, ..self }
    }

    /// Adds a bone after its parent, and gives its index. `rest` is relative to that parent.
    pub fn add_bone(&mut self, name: impl Into<String>, parent: Option<usize>, rest: Transform) -> usize {
        self.bones.push(Bone { name: name.into(), parent, rest, part: None });
        self.bones.len() - 1
    }

    /// Adds a vertex where the rest pose puts it in the model's space, with the index and weight of each of its bones.
    pub fn add_vertex(&mut self, position: Vec3, weights: impl IntoIterator<Item = (usize, f32)>) {
        let first = self.weights.len();
        let weights = weights.into_iter().filter(|&(_, weight)| weight > 0.0);
        self.weights.extend(weights.map(|(bone, weight)| (position, bone, weight)));
        let heaviest = self.weights[first..].iter().fold(0.0, |most: f32, entry| most.max(entry.2));
        self.weights[first..].iter_mut().for_each(|entry| entry.2 /= heaviest);
    }

    /// Adds a pose from one of the model's animations. A few show which way its knees and elbows bend, and which parts
    /// must pass through each other.
    pub fn add_pose(&mut self, pose: &[Transform]) {
        self.poses.push(pose.to_vec());
    }

    pub(super) fn validate(&self) -> Result<(), Invalid> {
        validate_bones(&self.bones)?;
        if let Some((_, bone, _)) = self.weights.iter().find(|entry| entry.1 >= self.bones.len()) {
            return Err(Invalid::new("weights", format!("name bone {bone}, and there are {}", self.bones.len())));
        }
        Faults::first(|faults| {
            faults.test("up", &self.up, &DIRECTION)
                && self.weights.iter().all(|entry| faults.test("position", &entry.0, &PLACE))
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

/// Where a pose puts each bone in the model's space.
pub(super) fn matrices(bones: &[Bone], pose: &[Transform]) -> Vec<Mat4> {
    let mut matrices: Vec<Mat4> = Vec::with_capacity(bones.len());
    for (index, bone) in bones.iter().enumerate() {
        let local = pose.get(index).unwrap_or(&bone.rest).to_matrix();
        matrices.push(bone.parent.and_then(|parent| matrices.get(parent)).map_or(local, |above| *above * local));
    }
    matrices
}

/// A bone's place and turn. One that is scaled to nothing has no turn.
pub(super) fn rigid(matrix: &Mat4) -> Transform {
    let [x, y] = [matrix.x_axis, matrix.y_axis].map(|axis| axis.truncate());
    let axes = y.try_normalize().and_then(|y| Some((x.reject_from_normalized(y).try_normalize()?, y)));
    let rotation = axes.map_or(Quat::IDENTITY, |(x, y)| Quat::from_rotation_axes(x, y, x.cross(y)).normalize());
    Transform::from_position(matrix.w_axis.truncate()).with_rotation(rotation)
}
