//! Ragdolls, of figures whose anatomy is known.

mod control;
mod figures;
mod fitting;
mod measures;
