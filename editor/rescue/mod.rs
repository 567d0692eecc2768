//! Rescue files: a copy on disk of a level's unsaved edits, for when the editor ends with no chance to ask.

mod file;
mod rescuer;
mod spread;

pub(crate) use file::RescueFile;
pub(crate) use rescuer::{Level, Rescuer};
pub(crate) use spread::split_positions;
