//! What a renderer needs to draw a model as its author saw it.

use std::collections::BTreeMap;
use std::ops::Range;

use glam::Vec2;

use super::texture::Texture;
use crate::color::srgb_to_linear;

/// The materials of a [`Model`](crate::Model). A point's colour is its tint times its texel.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Paint {
    /// A linear RGB colour for each position of the mesh: the material's base colour times the vertex colour.
    pub tints: Vec<[f32; 3]>,
    /// Where each position lies in its texture, from the top left corner. Textures repeat.
    pub uvs: Vec<Vec2>,
    /// In order, and together all of the mesh's triangles. No position belongs to two.
    pub parts: Vec<Part>,
}

/// Triangles that share a material.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[doc(alias("Submesh", "Primitive"))]
pub struct Part {
    /// Among those of the mesh.
    pub triangles: Range<usize>,
    /// The base colour texture.
    pub texture: Option<Texture>,
    /// From 0 to 1. It multiplies the texture's.
    pub opacity: f32,
    /// What opacity does.
    pub alpha: AlphaMode,
    /// Whether the backs of the triangles show.
    pub two_sided: bool,
}

/// How a [`Part`]'s opacity is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum AlphaMode {
    /// It is ignored.
    Opaque,
    /// Whatever is less opaque than this is a hole.
    Mask(f32),
    /// What lies behind shows through.
    Blend,
}

impl Part {
    /// With no material, and as yet no triangles.
    pub(super) const PLAIN: Self =
        Self { triangles: 0..0, texture: None, opacity: 1.0, alpha: AlphaMode::Opaque, two_sided: true };
}

impl Paint {
    /// Each tint times the texel at its position. An image that cannot be read leaves its tints as they are.
    pub(super) fn sampled(&self, triangles: &[[u32; 3]]) -> Vec<[f32; 3]> {
        // By texture, so that each is decoded once and only one is held at a time.
        let mut painted: BTreeMap<u64, (&Texture, Vec<&Part>)> = BTreeMap::new();
        for (texture, part) in self.parts.iter().filter_map(|part| Some((part.texture.as_ref()?, part))) {
            painted.entry(texture.id()).or_insert((texture, Vec::new())).1.push(part);
        }
        let mut colors = self.tints.clone();
        for (image, parts) in painted.into_values().filter_map(|(texture, parts)| Some((texture.decode()?, parts))) {
            for &vertex in parts.into_iter().flat_map(|part| triangles[part.triangles.clone()].as_flattened()) {
                let (tint, texel) = (self.tints[vertex as usize], image.sample(self.uvs[vertex as usize]));
                colors[vertex as usize] = [0, 1, 2].map(|i| tint[i] * srgb_to_linear(f32::from(texel[i]) / 255.0));
            }
        }
        colors
    }
}
