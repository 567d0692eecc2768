//! What the editor does, with no window: the level, selection, undo, runs and files.

mod arrange;
mod disk;
mod files;
mod gizmo;
mod keep;
mod play;
mod prefab;
mod pull;
mod record;
mod recovery;
mod run;
mod seek;
mod session;
mod settings;
mod source;
mod structure;
#[cfg(test)]
mod tests;
mod timeline;
mod undo;
mod watched;

pub(crate) use arrange::Held;
pub(crate) use gizmo::{Delta, Gizmo, Handle, Snap, Tool};
pub(crate) use prefab::Prefab;
pub(crate) use pull::Pull;
pub(crate) use record::Record;
pub(crate) use run::Fault;
pub(crate) use session::Session;
pub(crate) use settings::Settings;
pub(crate) use source::Source;
pub(crate) use structure::label;
