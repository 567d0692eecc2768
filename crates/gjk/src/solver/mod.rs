//! GJK and EPA on the Minkowski difference of two shapes: the set of all `a - b`. It contains the origin on overlap.
//!
//! Shapes compute their support points in `f32`. Everything after that is in `f64`, relative to the first shape's
//! position. The nine extra digits keep a direction accurate even if it comes from a sliver a millionth of the pair's
//! size.

pub(crate) mod epa;
pub(crate) mod gjk;
mod pair;
mod polytope;
mod posed;
mod simplex;

pub(crate) use pair::{Pair, RELATIVE_TOLERANCE, Source, Tag, Vertex};
pub(crate) use posed::is_uniform_scale;
pub(crate) use simplex::{Simplex, Witnesses};

/// The topology of one face of [`TETRAHEDRON`].
pub(crate) struct TetrahedronFace {
    pub corners: [u16; 3],
    /// The face across the edge from each corner to the next.
    pub neighbors: [u16; 3],
}

/// The faces of a tetrahedron whose corner 3 is below the first face.
pub(crate) const TETRAHEDRON: [TetrahedronFace; 4] = [
    TetrahedronFace { corners: [0, 1, 2], neighbors: [1, 2, 3] },
    TetrahedronFace { corners: [1, 0, 3], neighbors: [0, 3, 2] },
    TetrahedronFace { corners: [2, 1, 3], neighbors: [0, 1, 3] },
    TetrahedronFace { corners: [0, 2, 3], neighbors: [0, 2, 1] },
];
