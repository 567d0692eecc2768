//! What a renderer needs to draw a model as its author saw it.

use std::ops::Range;

use glam::Vec2;

use super::texture::Texture;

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
