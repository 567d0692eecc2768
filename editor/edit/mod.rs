//! The editor's logic, which needs no window: the level, selection, undo, runs and files.

mod background_check;
mod backup;
mod body_drag;
mod clipboard;
mod collider_gizmo;
mod disk;
mod document;
mod editing;
mod entities;
mod files;
mod follow_camera;
mod gizmo;
mod hierarchy;
mod import;
mod import_guess;
mod job;
mod layers;
mod marks;
mod placement;
mod play;
mod presets;
mod record;
mod reload;
mod run;
mod seek;
mod selection_drag;
mod session;
mod settings;
mod sight;
mod source;
mod status;
mod steering;
#[cfg(test)]
mod tests;
mod timeline;
mod trails;
mod undo;
mod warnings;
mod watched;
mod world_axes;

pub(crate) use background_check::BackgroundCheck;
pub(crate) use body_drag::BodyDrag;
pub(crate) use clipboard::{copy, paste};
pub(crate) use entities::{instance_prefix, label, with_descendants};
pub(crate) use gizmo::{Delta, Gizmo, Handle, Snap, Tool};
pub(crate) use hierarchy::{
    delete_selection, duplicate_selection, group_selection, packed_selection, rename, reparent, unpack_selection,
};
pub(crate) use import::import_file;
pub use import::open_scene;
pub(crate) use import_guess::{Role, Z_UP, bottom_center};
pub(crate) use marks::Mark;
pub(crate) use presets::{Preset, add_preset, car_for};
pub(crate) use record::Record;
pub(crate) use run::Problem;
pub(crate) use selection_drag::{SelectionDrag, drop_selection, pivot, set_components};
pub(crate) use session::Session;
pub(crate) use settings::Settings;
pub(crate) use source::Source;
