//! `[[action]]`: what gameplay code would do, as data.

mod names;
mod perform;
mod player;
mod ragdoll;
mod table;

pub(crate) use names::{Given, Kind, names_used};
pub use perform::Outcome;
pub use player::Player;
pub(crate) use table::Action;
