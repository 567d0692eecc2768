//! The `[[action]]` tables of a scene: scripted calls to the physics API, each at a given step.

mod lookup;
mod names;
mod perform;
mod player;
mod ragdoll;
mod table;

pub(crate) use names::{IntroducedNames, NameReference, referenced_names};
pub use perform::Outcome;
pub use player::Player;
pub(crate) use table::Action;
