//! Tests of the public API, against oracles that share no code with it.

mod allocation;
mod cache;
mod casts;
mod edges;
mod exact;
mod hulls;
mod lattice;
mod models;
mod witnesses;
