//! The materials of a model, for a renderer.

use std::ops::Range;

use glam::Vec2;

use super::texture::Texture;

/// The materials of a [`Model`](crate::Model). The colour at a point is its tint times its texture sample.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Materials {
    /// A linear RGB colour for each position of the mesh: the material's base colour times the vertex colour.
    pub tints: Vec<[f32; 3]>,
    /// The texture coordinates of each position of the mesh, with the origin at the top left. Textures repeat.
    pub uvs: Vec<Vec2>,
    /// The submeshes. They cover all of the mesh's triangles in order, and share no vertices.
    pub submeshes: Vec<Submesh>,
}

/// A range of triangles that share a material.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[doc(alias("Primitive", "Surface"))]
pub struct Submesh {
    /// A range of the mesh's triangles.
    pub triangles: Range<usize>,
    /// The base colour texture.
    pub texture: Option<Texture>,
    /// The material's opacity, from 0 to 1. It multiplies the texture's alpha.
    pub opacity: f32,
    /// How the opacity is drawn.
    pub alpha: AlphaMode,
    /// Whether back faces are drawn.
    pub two_sided: bool,
}

/// How a [`Submesh`]'s opacity is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum AlphaMode {
    /// Opacity is ignored.
    Opaque,
    /// A pixel whose opacity is below this cutoff is not drawn. Any other is opaque.
    Mask(f32),
    /// The surface is blended with what lies behind it.
    Blend,
}

impl Submesh {
    /// An empty submesh with the default material: opaque, two-sided and untextured.
    pub(super) const DEFAULT: Self =
        Self { triangles: 0..0, texture: None, opacity: 1.0, alpha: AlphaMode::Opaque, two_sided: true };
}
