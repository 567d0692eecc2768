//! The editor's face: egui panels over a [`Session`](crate::edit::Session). It needs no window, only an egui context.

mod commands;
mod compass;
mod dialogs;
mod dock;
mod form;
mod import;
mod inspector;
mod keys;
mod motion;
mod obey;
mod paint;
mod pass;
mod paths;
mod plot;
mod question;
mod recovery;
mod stage;
#[cfg(test)]
mod tests;
mod theme;
mod timeline;
mod toolbar;
mod tree;
mod viewport;
mod workbench;

pub(crate) use theme::context;
pub(crate) use workbench::Workbench;
