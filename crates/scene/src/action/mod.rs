//! `[[action]]`: what gameplay code would do, as data.

mod names;
mod perform;
mod player;
mod table;

pub(crate) use names::{Kind, names_given, names_used, stem};
pub use perform::Outcome;
pub use player::Player;
pub(crate) use table::Action;
