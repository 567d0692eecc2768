//! Skinned vertices. Their joints place them, and the node that holds their mesh plays no part.

use glam::DMat4;
use gltf::json::mesh::{Primitive, Semantic};
use gltf::json::validation::Checked::Valid;

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::root::item;
use crate::Error;

/// The most sets of four joints that a vertex follows.
const SETS: u32 = 16;

/// A skin in the pose that the file's nodes have, and how one primitive hangs on it.
pub(super) struct Skinning<'a> {
    pub index: usize,
    joints: &'a [usize],
    inverse_binds: Option<Accessor<'a>>,
    /// Where each node of the file is.
    nodes: &'a [Option<DMat4>],
    /// Each vertex's joints and their weights, four at a time.
    sets: Vec<[Accessor<'a>; 2]>,
}

impl<'a> Skinning<'a> {
    /// `None` if the primitive has no joints, and so stays with its node.
    pub fn new(
        buffers: &'a Buffers,
        index: usize,
        nodes: &'a [Option<DMat4>],
        primitive: &Primitive,
    ) -> Result<Option<Self>, Error> {
        let open = |semantic| Some(Accessor::new(buffers, primitive.attributes.get(&Valid(semantic))?.value()));
        let sets = (0..SETS).map_while(|set| open(Semantic::Joints(set)).zip(open(Semantic::Weights(set))));
        let sets = sets.map(|(joints, weights)| Ok([joints?, weights?])).collect::<Result<Vec<_>, Error>>()?;
        if sets.is_empty() {
            return Ok(None);
        }
        let skin = item(&buffers.root.skins, index, "skin")?;
        let inverse_binds = skin.inverse_bind_matrices.map(|accessor| Accessor::new(buffers, accessor)).transpose()?;
        Ok(Some(Self { index, joints: &skin.joints, inverse_binds, nodes, sets }))
    }

    /// A vertex's joints, with weights scaled to add up to 1. With no weight at all it follows its first joint.
    pub fn weights(&self, vertex: usize) -> Result<Vec<(usize, f64)>, Error> {
        let short = || Error::new(format!("vertex {vertex} of a skinned mesh has no joints or weights"));
        let mut found = Vec::with_capacity(4);
        for [joints, weights] in &self.sets {
            let (joints, weights) = joints.get(vertex).zip(weights.get(vertex)).ok_or_else(short)?;
            found.extend((0..4).filter(|&lane| weights[lane] > 0.0).map(|lane| (joints[lane] as usize, weights[lane])));
        }
        if found.is_empty() {
            found.push((self.sets[0][0].get(vertex).ok_or_else(short)?.x as usize, 1.0));
        }
        let total: f64 = found.iter().map(|(_, weight)| weight).sum();
        found.iter_mut().for_each(|(_, weight)| *weight /= total);
        Ok(found)
    }

    /// The blend of a vertex's joints.
    pub fn matrix(&self, vertex: usize) -> Result<DMat4, Error> {
        self.weights(vertex)?.into_iter().try_fold(DMat4::ZERO, |blend, (joint, weight)| {
            let (node, inverse_bind) = self.binding(joint)?;
            let place = item(self.nodes, node, "node")?
                .ok_or_else(|| Error::new(format!("has a cycle of nodes, at or above node {node}")))?;
            Ok(blend + place * inverse_bind * weight)
        })
    }

    /// A joint's node, and its inverse bind matrix.
    pub fn binding(&self, joint: usize) -> Result<(usize, DMat4), Error> {
        let lacks = |what: &str| Error::new(format!("skin {} has no {what} {joint}", self.index));
        let node = *self.joints.get(joint).ok_or_else(|| lacks("joint"))?;
        item(self.nodes, node, "node")?;
        let inverse_bind = self.inverse_binds.as_ref().map_or(Some(DMat4::IDENTITY), |all| all.matrix(joint));
        Ok((node, inverse_bind.ok_or_else(|| lacks("inverse bind matrix for joint"))?))
    }
}
