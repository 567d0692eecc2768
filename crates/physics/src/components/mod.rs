//! The components that a game puts on its entities.

#[macro_use]
mod declare;

mod body;
mod breakable;
mod character;
pub(crate) mod character_state;
mod collider;
pub(crate) mod extra;
mod field;
mod hierarchy;
mod ignores;
mod joint;
mod joint_axes;
mod layers;
mod locked_axes;
mod prepare;
pub(crate) mod push;
#[doc(hidden)]
pub mod table;
mod vehicle;
mod waves;

pub use body::{BodyKind, BodyProperties, Mass, RigidBody};
pub use breakable::{Breakable, Debris, Structure};
pub use character::Character;
pub use character_state::{Blow, CharacterHit};
pub use collider::{Collider, ColliderProperties, Combine, Displacement};
pub use field::{Field, FieldKind};
pub use hierarchy::{Name, Parent, Unwatched, despawn_tree, despawn_trees, world_transform};
pub use ignores::Ignores;
pub use joint::{Joint, JointKind};
pub use joint_axes::{Freedom, JointAxes, JointAxis, JointFrame};
pub use layers::Layers;
pub use locked_axes::LockedAxes;
pub use vehicle::{Engine, FollowWheel, Vehicle, Wheel, WheelContact, WheelState};
pub(crate) use vehicle::{VehicleEdit, VehicleState};
pub use waves::{Wave, Waves};

/// Calls the macro `then` with the key and the type of each component that needs no special handling beyond its table.
///
/// The sync, saves, scene files and the editor all take those components from this list.
#[doc(hidden)]
#[macro_export]
macro_rules! with_extras {
    ($then:ident) => {
        $then! {
            character: Character,
            field: Field,
            vehicle: Vehicle,
            follow_wheel: FollowWheel,
            waves: Waves,
            breakable: Breakable,
            debris: Debris,
            structure: Structure,
        }
    };
}
