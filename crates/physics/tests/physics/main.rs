//! The library, through its public API. Expected values come from mechanics, or from an oracle that reads only the
//! `World`.

mod allocation;
mod bodies;
mod config;
mod events;
mod explain;
mod fields;
mod files;
mod fixture;
mod formats;
mod hierarchy;
mod history;
mod jointed_pairs;
mod joints;
mod pvd;
mod queries;
mod random;
mod random_edits;
mod shapes;
mod sharing;
mod sleep;
mod surfaces;
mod sync;
mod threads;
mod validation;
mod writing;
