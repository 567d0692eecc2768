//! From a collider and a scale to plain pieces, which PhysX, buoyancy, debug lines and GJK all read.

mod convex;
#[cfg(feature = "decompose")]
mod decompose;
mod outline;
mod piece;
pub(crate) mod triangle;
mod unit;

use std::sync::OnceLock;

pub(crate) use piece::{Form, NO_MESH, Piece, pieces};

use crate::{Decomposition, px};

/// What is worked out from a mesh once, on first use.
#[derive(Default)]
pub(crate) struct Prepared {
    /// The plain hull, and the one mirrored in X: PhysX cannot mirror a hull by its scale.
    convex: [OnceLock<Option<convex::Cooked>>; 2],
    triangles: OnceLock<Option<px::TriangleMesh>>,
    pub decomposition: OnceLock<Option<Decomposition>>,
    creases: OnceLock<Vec<[u32; 2]>>,
    hull_creases: OnceLock<Vec<[u32; 2]>>,
}
