//! The keys of a scene file. Each table lists its keys once, and that one list both reads and writes it.

mod entity;
mod joint;
mod keys;
mod plain;
mod rotation;
mod shape;
mod table;
mod world;

pub(crate) use entity::EntitySpec;
pub(crate) use joint::JointSpec;
pub(crate) use keys::Keys;
pub use rotation::{rotation_from_degrees, rotation_to_degrees};
