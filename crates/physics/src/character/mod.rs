//! The character controller.
//!
//! Each step copies the solids near a character out of the scene ([`gather`]) and then needs only the gap between a
//! capsule and one convex solid ([`solid`]). Sweeps follow from gaps ([`surroundings`]), and walking from sweeps
//! ([`mover`], [`footing`]). [`step`] puts them in order.

mod bodies;
mod component;
mod footing;
mod gather;
mod interact;
mod jump;
mod mover;
mod recover;
mod solid;
mod state;
mod step;
mod surroundings;

pub use component::{Character, CharacterHit};
pub(crate) use gather::Scratch;
pub use interact::Reach;
pub(crate) use state::{Anchor, Memory, State};
