//! Meshes and shapes. A shape and a scale become sub-shapes, which PhysX, buoyancy, debug lines and GJK all read.

mod convex;
#[cfg(feature = "decompose")]
mod decompose;
pub(crate) mod fracture;
mod heightfield;
mod mesh;
mod outline;
pub(crate) mod polyhedron;
mod polytope;
mod rounded;
mod shape;
pub(crate) mod stored;
mod sub_shape;
pub(crate) mod triangle;
mod unit;

pub use heightfield::Heightfield;
pub use mesh::Mesh;
pub(crate) use polytope::{Plane, Polytope, Polytopes};
pub(crate) use rounded::{Gap, Rounded};
pub use shape::{Decomposition, Shape};
pub(crate) use sub_shape::{CylinderOrCone, NO_MESH, SubShape, SubShapeKind, sub_shapes};
