//! The editor's user interface: egui panels over a [`Session`](crate::edit::Session). It needs only an egui context,
//! and no window.

mod axis_widget;
mod commands;
mod dialog_state;
mod dialogs;
mod dispatch;
mod dock;
mod form;
mod import;
mod inspector;
mod layers;
mod motion;
mod pass;
mod path_field;
mod plot;
mod recovery;
mod shortcuts;
mod step_time;
#[cfg(test)]
mod tests;
mod theme;
mod timeline;
mod toolbar;
mod tree;
mod viewport;
mod viewport_overlay;
mod viewport_panel;
mod views;
mod workbench;

pub(crate) use theme::context;
pub(crate) use views::ViewFile;
pub(crate) use workbench::Workbench;
