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
    /// The alpha of each position's vertex colour, from 0 to 1. It multiplies the submesh's opacity.
    pub alphas: Vec<f32>,
    /// The texture coordinates of each position of the mesh, with the origin at the top left.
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
    /// How the texture is sampled.
    pub sampler: Sampler,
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

/// How a [`Submesh`]'s texture is wrapped and filtered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Sampler {
    /// What lies beyond the left and right edges of the texture.
    pub wrap_u: WrapMode,
    /// What lies beyond its top and bottom edges.
    pub wrap_v: WrapMode,
    /// The filter where a texel is larger than a pixel.
    pub mag_filter: FilterMode,
    /// The filter where a texel is smaller than a pixel.
    pub min_filter: FilterMode,
}

/// What a texture shows at coordinates outside 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WrapMode {
    /// The texture repeats.
    Repeat,
    /// The texture repeats, and every second copy is mirrored.
    Mirror,
    /// The texels at the edge go on.
    Clamp,
}

/// How a texture is read between the centres of its texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FilterMode {
    /// The nearest texel is used, as for pixel art.
    Nearest,
    /// The surrounding texels are blended.
    Linear,
}

impl Sampler {
    const DEFAULT: Self = Self {
        wrap_u: WrapMode::Repeat,
        wrap_v: WrapMode::Repeat,
        mag_filter: FilterMode::Linear,
        min_filter: FilterMode::Linear,
    };
}

impl Submesh {
    /// An empty submesh with the default material: opaque, two-sided and untextured.
    pub(super) const DEFAULT: Self = Self {
        triangles: 0..0,
        texture: None,
        sampler: Sampler::DEFAULT,
        opacity: 1.0,
        alpha: AlphaMode::Opaque,
        two_sided: true,
    };
}
