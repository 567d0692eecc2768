//! The components that a game puts on its entities.

mod body;
mod collider;
mod field;
mod hierarchy;
mod layers;
mod locked_axes;
mod mesh;
mod push;
pub(crate) mod rules;
mod shape;
mod transform;

pub use body::{BodyKind, BodyProperties, Mass, RigidBody};
pub use collider::{Collider, ColliderProperties};
pub use field::{Field, FieldKind};
pub use hierarchy::{Name, Parent, Unwatched, despawn_tree, despawn_trees, world_transform};
pub use layers::Layers;
pub use locked_axes::LockedAxes;
pub use mesh::Mesh;
pub(crate) use push::Push;
pub use shape::{Decomposition, Heightfield, Shape};
pub use transform::{Transform, TransformComponent};
