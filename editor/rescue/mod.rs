//! Rescue files: copies of a level with unsaved edits, in case the editor ends with no chance to ask about saving.

mod file;
mod rescuer;
mod spread;

pub(crate) use file::RescueFile;
pub(crate) use rescuer::{Level, Rescuer};
pub(crate) use spread::split_positions;
