//! What the editor does, with no window: the level, selection, undo, runs and files.

mod arrange;
mod clipboard;
mod disk;
mod files;
mod gizmo;
mod job;
mod keep;
mod layers;
mod marks;
mod play;
mod prefab;
mod pull;
mod record;
mod recovery;
mod review;
mod run;
mod seek;
mod session;
mod settings;
mod shaping;
mod source;
mod steer;
mod structure;
#[cfg(test)]
mod tests;
mod timeline;
mod tracks;
mod undo;
mod watched;

pub(crate) use arrange::Held;
pub(crate) use gizmo::{Delta, Gizmo, Handle, Snap, Tool};
pub(crate) use marks::Mark;
pub(crate) use prefab::{Prefab, car_for};
pub(crate) use pull::Pull;
pub(crate) use record::Record;
pub(crate) use review::Review;
pub(crate) use run::Fault;
pub(crate) use session::Session;
pub(crate) use settings::Settings;
pub(crate) use source::Source;
pub(crate) use structure::label;
