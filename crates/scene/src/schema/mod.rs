//! The keys of a scene file. Each table has one function that visits its keys, for both reading and writing.

mod entity;
mod joint;
mod keys;
mod rotation;
mod shape;
mod table;
mod value;
mod world;

pub(crate) use entity::EntitySpec;
pub(crate) use joint::JointSpec;
pub(crate) use keys::KeyVisitor;
pub use rotation::{rotation_from_degrees, rotation_to_degrees};
