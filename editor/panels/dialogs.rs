//! The modal dialogs: choosing a file, and confirming actions that would lose work.

use std::path::Path;

use egui::{Key, Ui};

use super::dialog_state::{Dialog, Leave, Purpose};
use super::path_field::PathField;
use super::{Workbench, theme};
use crate::edit;

fn is_scene_file(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("toml") || extension.eq_ignore_ascii_case("json"))
}

/// A row of buttons followed by Cancel. Returns the index of the chosen one. Enter chooses `default`, and Escape
/// cancels.
fn buttons(ui: &mut Ui, labels: &[&str], default: Option<usize>) -> Option<usize> {
    let mut chosen = None;
    ui.add_space(8.0);
    ui.horizontal_wrapped(|ui| {
        for (index, &label) in labels.iter().chain(&["Cancel"]).enumerate() {
            let button = egui::Button::new(label).min_size(egui::vec2(70.0, 22.0)).selected(default == Some(index));
            if ui.add(button).clicked() && chosen.is_none() {
                chosen = Some(index);
            }
        }
    });
    let pressed = |key| ui.input(|input| input.key_pressed(key));
    if chosen.is_some() {
        chosen
    } else if pressed(Key::Escape) {
        Some(labels.len())
    } else if pressed(Key::Enter) {
        default
    } else {
        None
    }
}

impl Workbench {
    /// Leaves the open level, after asking the user if that would lose work.
    pub(super) fn leave(&mut self, leave: Leave) {
        if self.session.is_unsaved() {
            self.dialog = Some(Dialog::Unsaved(leave));
        } else {
            self.leave_now(leave);
        }
    }

    fn leave_now(&mut self, leave: Leave) {
        match leave {
            Leave::Quit => {
                self.session.backup.detach();
                self.quit = true;
            }
            Leave::For(session) => self.replace_session(*session),
            Leave::New => {
                let outcome = self.session.open(None).map(|session| self.replace_session(session));
                self.session.status.report(outcome);
            }
        }
    }

    /// Saves the level, asking the user where needed, and then leaves it if `then` says so.
    pub(super) fn save(&mut self, then: Option<Leave>) {
        if self.session.has_run_edits() && !self.session.is_recording() {
            self.dialog = Some(Dialog::RunEdits(then));
        } else {
            self.save_level(then);
        }
    }

    fn save_level(&mut self, then: Option<Leave>) {
        // The file may have changed since the watcher last reported.
        self.session.reload_changed();
        match self.session.files.scene_path().map(Path::to_owned) {
            Some(path) if self.session.files.conflict && path.exists() => {
                self.dialog = Some(Dialog::Overwrite { path, changed_on_disk: true, then });
            }
            Some(path) => self.save_to(&path, then),
            None => self.dialog = Some(Dialog::path(Purpose::Save(then), &self.session)),
        }
    }

    /// Saves to `path`. If that fails, asks for another path.
    fn save_to(&mut self, path: &Path, then: Option<Leave>) {
        match self.session.save(path) {
            Ok(()) => {
                if let Some(leave) = then {
                    self.leave_now(leave);
                }
            }
            Err(error) => {
                let field = PathField::new(
                    path.parent().unwrap_or(path),
                    &path.file_name().unwrap_or_default().to_string_lossy(),
                );
                self.dialog =
                    Some(Dialog::Path { purpose: Purpose::Save(then), field, error: Some(error.to_string()) });
            }
        }
    }

    fn path_dialog(&mut self, ui: &mut Ui, purpose: Purpose, mut field: PathField, error: Option<String>) {
        let (title, verb, is_listed): (_, _, fn(&Path) -> bool) = match purpose {
            Purpose::Open => ("Open a scene, a mesh or a recording", "Open", |_| true),
            Purpose::Import => ("Import a glTF, GLB, OBJ or STL mesh, or a scene", "Import", |path| {
                topple_scene::is_mesh_file(path) || is_scene_file(path)
            }),
            Purpose::Relink(_) => ("Choose the file to use in place of the missing one", "Relink", |_| true),
            Purpose::Prefab => ("Save the selection as a prefab", "Save", is_scene_file),
            Purpose::Save(_) => ("Save the level as", "Save", is_scene_file),
        };
        ui.heading(title);
        let confirmed = field.show(ui, is_listed);
        if let Some(error) = &error {
            ui.colored_label(theme::BAD, error);
        }
        let mut path = field.path();
        match buttons(ui, &[verb], None).or(confirmed.then_some(0)) {
            Some(0) => {}
            Some(_) => return,
            None => {
                self.dialog = Some(Dialog::Path { purpose, field, error });
                return;
            }
        }
        let outcome = match purpose {
            purpose if path.is_dir() || path.file_name().is_none() => Err((purpose, "Choose a file.".to_owned())),
            Purpose::Import => self.import(&path, None).map_err(|error| (Purpose::Import, error.to_string())),
            Purpose::Relink(from) => {
                self.session.relink(&from, &path).map_err(|error| (Purpose::Relink(from), error.to_string()))
            }
            Purpose::Prefab => {
                if !is_scene_file(&path) {
                    path.add_extension("toml");
                }
                if path.exists() {
                    self.dialog = Some(Dialog::OverwritePrefab(path));
                    return;
                }
                edit::save_prefab(&mut self.session, &path).map_err(|error| (Purpose::Prefab, error.to_string()))
            }
            Purpose::Open => match self.session.open(Some(&path)) {
                Ok(session) => return self.leave(Leave::For(Box::new(session))),
                Err(error) => Err((Purpose::Open, error.to_string())),
            },
            Purpose::Save(then) => {
                if !is_scene_file(&path) {
                    path.add_extension("toml");
                }
                if path.exists() && self.session.check_save(&path).is_ok() {
                    self.dialog = Some(Dialog::Overwrite { path, changed_on_disk: false, then });
                } else {
                    self.save_to(&path, then);
                }
                return;
            }
        };
        // After an error, the dialog stays open and shows it.
        self.dialog = outcome.err().map(|(purpose, error)| Dialog::Path { purpose, field, error: Some(error) });
    }

    /// Shows `dialog` and acts on the answer. Until there is an answer, it puts the dialog back into `self.dialog`.
    fn dialog_contents(&mut self, ui: &mut Ui, dialog: Dialog) {
        match dialog {
            Dialog::Path { purpose, field, error } => self.path_dialog(ui, purpose, field, error),
            Dialog::Unsaved(leave) => {
                ui.heading(format!("Save the changes to {}?", self.session.name()));
                ui.label("Unsaved changes will be lost.");
                let declined = ui.input(|input| input.key_pressed(Key::N) && input.modifiers.is_none());
                match buttons(ui, &["Save", "Don't save (N)"], Some(0)).or(declined.then_some(1)) {
                    None => self.dialog = Some(Dialog::Unsaved(leave)),
                    Some(0) => self.save(Some(leave)),
                    Some(1) => self.leave_now(leave),
                    Some(_) => {}
                }
            }
            Dialog::RunEdits(then) => {
                ui.heading("You made edits during a run");
                ui.label("They are not yet part of the level. \"Keep this result\" also keeps what the run has moved.");
                let answers = ["Reset, keep my edits and save", "Keep this result and save", "Save without them"];
                match buttons(ui, &answers, Some(0)) {
                    None => self.dialog = Some(Dialog::RunEdits(then)),
                    Some(0) => {
                        self.session.reset_keeping_edits();
                        self.save(then);
                    }
                    Some(1) => {
                        self.session.keep_result();
                        self.save(then);
                    }
                    Some(2) => self.save_level(then),
                    Some(_) => {}
                }
            }
            Dialog::OverwritePrefab(path) => {
                ui.heading(format!("Replace {}?", path.file_name().unwrap_or_default().display()));
                ui.label("A file with this name already exists.");
                match buttons(ui, &["Replace"], None) {
                    None => self.dialog = Some(Dialog::OverwritePrefab(path)),
                    Some(0) => {
                        let outcome = edit::save_prefab(&mut self.session, &path);
                        self.session.status.report(outcome);
                    }
                    Some(_) => {}
                }
            }
            Dialog::Discard => {
                ui.heading("Reset, and discard the edits made in this run?");
                ui.label("That cannot be undone. \"Keep this result\" makes the current state the level.");
                match buttons(ui, &["Discard", "Keep this result"], Some(0)) {
                    None => self.dialog = Some(Dialog::Discard),
                    Some(0) => self.session.reset(),
                    Some(1) => self.session.keep_result(),
                    Some(_) => {}
                }
            }
            Dialog::Overwrite { path, changed_on_disk, then } => {
                ui.heading(format!("Replace {}?", path.file_name().unwrap_or_default().display()));
                ui.label(if changed_on_disk {
                    "Another program has changed the file since it was loaded. Those changes would be lost."
                } else {
                    "A file with this name already exists."
                });
                match buttons(ui, &["Replace", "Save as…"], None) {
                    None => self.dialog = Some(Dialog::Overwrite { path, changed_on_disk, then }),
                    Some(0) => self.save_to(&path, then),
                    Some(1) => self.dialog = Some(Dialog::path(Purpose::Save(then), &self.session)),
                    Some(_) => {}
                }
            }
        }
    }

    pub(super) fn show_dialog(&mut self, ui: &Ui) {
        let Some(dialog) = self.dialog.take() else { return };
        let kind = std::mem::discriminant(&dialog);
        let frame = egui::Frame::popup(ui.style()).inner_margin(16);
        egui::Modal::new(egui::Id::unique(kind)).frame(frame).show(ui.ctx(), |ui| {
            ui.set_width(480.0);
            ui.spacing_mut().item_spacing.y = 6.0;
            self.dialog_contents(ui, dialog);
        });
        if self.dialog.as_ref().map(std::mem::discriminant) != Some(kind) {
            ui.ctx().request_repaint();
        }
    }
}
