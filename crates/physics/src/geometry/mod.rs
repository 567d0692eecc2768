//! Meshes and shapes. A shape and a scale become sub-shapes, which PhysX, buoyancy, debug lines and GJK all read.

mod convex;
#[cfg(feature = "decompose")]
mod decompose;
mod heightfield;
mod mesh;
mod outline;
mod piece;
mod shape;
pub(crate) mod stored;
mod submerged;
pub(crate) mod triangle;
mod unit;

pub use heightfield::Heightfield;
pub use mesh::Mesh;
pub(crate) use piece::{CylinderOrCone, Form, NO_MESH, Piece, pieces};
pub use shape::{Decomposition, Shape};
