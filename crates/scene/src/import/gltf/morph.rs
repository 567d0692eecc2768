//! Reads a primitive's positions and normals, with its morph targets applied.

use glam::DVec3;
use gltf::json::mesh::{MorphTarget, Primitive, Semantic};

use super::accessor::Accessor;
use super::buffers::Buffers;
use crate::{Error, limits};

/// The positions or the normals of one primitive.
pub(super) struct MorphedAttribute<'a> {
    pub base: Accessor<'a>,
    targets: Vec<WeightedTarget<'a>>,
}

struct WeightedTarget<'a> {
    offsets: Accessor<'a>,
    weight: f64,
}

impl<'a> MorphedAttribute<'a> {
    /// `semantic` is the positions or the normals. `None` if the primitive lacks them.
    pub fn new(
        buffers: &'a Buffers,
        primitive: &Primitive,
        semantic: Semantic,
        weights: &[f32],
    ) -> Result<Option<Self>, Error> {
        let is_normal = semantic == Semantic::Normals;
        let Some(base) = Accessor::attribute(buffers, primitive, semantic)? else { return Ok(None) };
        let offsets_of = |target: &MorphTarget| if is_normal { target.normals } else { target.positions };
        let mut targets = Vec::new();
        for (target, &weight) in primitive.targets.iter().flatten().zip(weights) {
            let Some(offsets) = offsets_of(target).filter(|_| weight != 0.0) else { continue };
            if targets.len() == limits::MORPH_TARGETS {
                let limit = limits::MORPH_TARGETS;
                return Err(Error::new(format!("has a mesh with more than the limit of {limit} morph targets in use")));
            }
            targets.push(WeightedTarget { offsets: Accessor::new(buffers, offsets.value())?, weight: weight.into() });
        }
        Ok(Some(Self { base, targets }))
    }

    /// The value at a vertex. `None` if `vertex` is out of range.
    pub fn get(&self, vertex: usize) -> Option<DVec3> {
        let offsets = self.targets.iter().filter_map(|target| Some(target.offsets.get(vertex)? * target.weight));
        Some(offsets.fold(self.base.get(vertex)?, |sum, offset| sum + offset).truncate())
    }
}
