//! Computes the transforms of skinned vertices. They depend only on the joints, and not on the node that has the mesh.

use glam::DMat4;
use gltf::json::mesh::{Primitive, Semantic};

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::root::item;
use crate::Error;

/// The most `JOINTS_n` and `WEIGHTS_n` sets that are read. Each set has four joints for each vertex.
const MAX_SETS: u32 = 16;

/// The joints and weights of one primitive, with its skin in the file's pose.
pub(super) struct Skinning<'a> {
    pub skin_index: usize,
    /// The node of each joint of the skin.
    joints: &'a [usize],
    inverse_binds: Option<Accessor<'a>>,
    /// The world matrix of each node of the file.
    world_matrices: &'a [Option<DMat4>],
    sets: Vec<WeightSet<'a>>,
}

/// One pair of `JOINTS_n` and `WEIGHTS_n` attributes.
struct WeightSet<'a> {
    joints: Accessor<'a>,
    weights: Accessor<'a>,
}

impl<'a> Skinning<'a> {
    /// `None` if the primitive has no joints. Its node's transform then applies to it.
    pub fn new(
        buffers: &'a Buffers,
        skin_index: usize,
        world_matrices: &'a [Option<DMat4>],
        primitive: &Primitive,
    ) -> Result<Option<Self>, Error> {
        let mut sets = Vec::new();
        for set in 0..MAX_SETS {
            let Some(joints) = Accessor::attribute(buffers, primitive, Semantic::Joints(set))? else { break };
            let Some(weights) = Accessor::attribute(buffers, primitive, Semantic::Weights(set))? else { break };
            sets.push(WeightSet { joints, weights });
        }
        if sets.is_empty() {
            return Ok(None);
        }
        let skin = item(&buffers.root.skins, skin_index, "skin")?;
        let inverse_binds = skin.inverse_bind_matrices.map(|accessor| Accessor::new(buffers, accessor)).transpose()?;
        Ok(Some(Self { skin_index, joints: &skin.joints, inverse_binds, world_matrices, sets }))
    }

    /// A vertex's joints and their weights, which add up to 1. A vertex with no weights follows its first joint.
    pub fn weights(&self, vertex: usize) -> Result<Vec<(usize, f64)>, Error> {
        let missing = || Error::new(format!("vertex {vertex} of a skinned mesh has no joints or weights"));
        let mut influences = Vec::with_capacity(4);
        for set in &self.sets {
            let joints = set.joints.get(vertex).ok_or_else(missing)?;
            let weights = set.weights.get(vertex).ok_or_else(missing)?;
            influences.extend((0..4).filter(|&i| weights[i] > 0.0).map(|i| (joints[i] as usize, weights[i])));
        }
        if influences.is_empty() {
            influences.push((self.sets[0].joints.get(vertex).ok_or_else(missing)?.x as usize, 1.0));
        }
        let total: f64 = influences.iter().map(|(_, weight)| weight).sum();
        for (_, weight) in &mut influences {
            *weight /= total;
        }
        Ok(influences)
    }

    /// The transform of a vertex: the weighted sum of its joint matrices.
    pub fn matrix(&self, vertex: usize) -> Result<DMat4, Error> {
        let mut blend = DMat4::ZERO;
        for (joint, weight) in self.weights(vertex)? {
            let (node, inverse_bind) = self.joint(joint)?;
            let world_matrix = item(self.world_matrices, node, "node")?
                .ok_or_else(|| Error::new(format!("has a cycle of nodes, at or above node {node}")))?;
            blend += world_matrix * inverse_bind * weight;
        }
        Ok(blend)
    }

    /// A joint's node, and its inverse bind matrix.
    pub fn joint(&self, joint: usize) -> Result<(usize, DMat4), Error> {
        let missing = |what: &str| Error::new(format!("skin {} has no {what} {joint}", self.skin_index));
        let node = *self.joints.get(joint).ok_or_else(|| missing("joint"))?;
        item(self.world_matrices, node, "node")?;
        let inverse_bind = self.inverse_binds.as_ref().map_or(Some(DMat4::IDENTITY), |matrices| matrices.matrix(joint));
        Ok((node, inverse_bind.ok_or_else(|| missing("inverse bind matrix for joint"))?))
    }
}
