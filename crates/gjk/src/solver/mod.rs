//! GJK and EPA on the difference of two shapes: the set of all `a - b`, which holds the origin when they overlap.
//!
//! Shapes pick their farthest points in `f32`; all that follows is in `f64`, relative to the first shape's position.
//! The nine spare digits keep a direction accurate even when it comes from a sliver a millionth of the pair's size.

pub(crate) mod epa;
pub(crate) mod gjk;
mod pair;
mod placed;
mod polytope;
mod simplex;

pub(crate) use pair::{Pair, Source, TOUCHING, Tag, Vertex};
pub(crate) use placed::equal_scale;
pub(crate) use simplex::Simplex;

/// The corners of each face of a tetrahedron whose corner 3 is below the first face, and the faces beyond its edges.
pub(crate) const TETRAHEDRON: [([u16; 3], [u16; 3]); 4] =
    [([0, 1, 2], [1, 2, 3]), ([1, 0, 3], [0, 3, 2]), ([2, 1, 3], [0, 1, 3]), ([0, 2, 3], [0, 2, 1])];
