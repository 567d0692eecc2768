//! Ragdolls, of figures whose anatomy is known.

mod control;
pub mod figures;
mod fitting;
mod measures;
