//! The `topple` binary, driven as a user would.

mod check;
mod docs;
mod history;
mod imports;
mod inputs;
mod levels;
mod outputs;
mod questions;
mod run;
mod support;
