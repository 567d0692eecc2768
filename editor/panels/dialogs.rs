//! The questions that stop everything: which file, and whether work may be lost.

use std::path::Path;

use egui::{Key, Ui};

use super::paths::PathField;
use super::question::{Dialog, Leave, Purpose};
use super::{Workbench, theme};

fn is_scene_file(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("toml") || extension.eq_ignore_ascii_case("json"))
}

/// A row of buttons and Cancel. Returns the index of the one chosen; Enter chooses `default`, and Escape cancels.
fn buttons(ui: &mut Ui, labels: &[&str], default: Option<usize>) -> Option<usize> {
    let mut chosen = None;
    ui.add_space(8.0);
    ui.horizontal(|ui| {
        for (index, &label) in labels.iter().chain(&["Cancel"]).enumerate() {
            let button = egui::Button::new(label).min_size(egui::vec2(70.0, 22.0)).selected(default == Some(index));
            chosen = chosen.or(ui.add(button).clicked().then_some(index));
        }
    });
    let pressed = |key| ui.input(|input| input.key_pressed(key));
    chosen.or(pressed(Key::Escape).then_some(labels.len())).or(default.filter(|_| pressed(Key::Enter)))
}

impl Workbench {
    /// Asks first if that would lose work.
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
                self.session.abandon();
                self.quit = true;
            }
            Leave::For(session) => self.replace_session(*session),
            Leave::New => {
                let outcome = self.session.open(None).map(|session| self.replace_session(session));
                self.session.report(outcome);
            }
        }
    }

    pub(super) fn save(&mut self, then: Option<Leave>) {
        if self.session.has_run_edits() && !self.session.is_recording() {
            self.dialog = Some(Dialog::RunEdits(then));
        } else {
            self.save_level(then);
        }
    }

    fn save_level(&mut self, then: Option<Leave>) {
        // A change on disk may be younger than the watcher's last word.
        self.session.reload_changed();
        match self.session.files.scene_path().map(Path::to_owned) {
            Some(path) if self.session.files.conflict && path.exists() => {
                self.dialog = Some(Dialog::Overwrite { path, changed_on_disk: true, then });
            }
            Some(path) => self.write(&path, then),
            None => self.dialog = Some(Dialog::path(Purpose::Save(then), &self.session)),
        }
    }

    /// On a failure, asks for another place.
    fn write(&mut self, path: &Path, then: Option<Leave>) {
        match self.session.save(path) {
            Ok(()) => then.into_iter().for_each(|leave| self.leave_now(leave)),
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

    fn ask_path(&mut self, ui: &mut Ui, purpose: Purpose, mut field: PathField, error: Option<String>) {
        let (title, verb, wanted): (_, _, fn(&Path) -> bool) = match purpose {
            Purpose::Open => ("Open a scene, a mesh or a recording", "Open", |_| true),
            Purpose::Import => ("Import a glTF, GLB, OBJ or STL mesh, or a scene", "Import", |path| {
                topple_scene::is_mesh_file(path) || is_scene_file(path)
            }),
            Purpose::Relink(_) => ("Choose the file to use in place of the missing one", "Relink", |_| true),
            Purpose::Save(_) => ("Save the level as", "Save", is_scene_file),
        };
        ui.heading(title);
        let settled = field.show(ui, wanted);
        error.iter().for_each(|error| _ = ui.colored_label(theme::BAD, error));
        let mut path = field.path();
        let outcome = match (buttons(ui, &[verb], None).or(settled.then_some(0)), purpose) {
            (None, purpose) => return self.dialog = Some(Dialog::Path { purpose, field, error }),
            (Some(1..), _) => return,
            (_, purpose) if path.is_dir() || path.file_name().is_none() => Err((purpose, "Choose a file.".to_owned())),
            (_, Purpose::Import) => self.import(&path, None).map_err(|error| (Purpose::Import, error.to_string())),
            (_, Purpose::Relink(from)) => {
                self.session.relink(&from, &path).map_err(|error| (Purpose::Relink(from), error.to_string()))
            }
            (_, Purpose::Open) => match self.session.open(Some(&path)) {
                Ok(session) => return self.leave(Leave::For(Box::new(session))),
                Err(error) => Err((Purpose::Open, error.to_string())),
            },
            (_, Purpose::Save(then)) => {
                if !is_scene_file(&path) {
                    path.add_extension("toml");
                }
                if path.exists() && self.session.check_save(&path).is_ok() {
                    return self.dialog = Some(Dialog::Overwrite { path, changed_on_disk: false, then });
                }
                return self.write(&path, then);
            }
        };
        self.dialog = outcome.err().map(|(purpose, error)| Dialog::Path { purpose, field, error: Some(error) });
    }

    /// Each arm puts its dialog back while there is no answer.
    fn ask(&mut self, ui: &mut Ui, dialog: Dialog) {
        match dialog {
            Dialog::Path { purpose, field, error } => self.ask_path(ui, purpose, field, error),
            Dialog::Unsaved(leave) => {
                ui.heading(format!("Save the changes to {}?", self.session.name()));
                ui.label("They are lost if you do not.");
                let declined = ui.input(|input| input.key_pressed(Key::N) && input.modifiers.is_none());
                match buttons(ui, &["Save", "Don't save (N)"], Some(0)).or(declined.then_some(1)) {
                    None => self.dialog = Some(Dialog::Unsaved(leave)),
                    Some(0) => self.save(Some(leave)),
                    Some(1) => self.leave_now(leave),
                    Some(_) => {}
                }
            }
            Dialog::RunEdits(then) => {
                ui.heading("You have edited during a run");
                ui.label("Those edits are not part of the level, unless you keep this result: the world as it is now.");
                match buttons(ui, &["Keep this result and save", "Save the level as it was before"], None) {
                    None => self.dialog = Some(Dialog::RunEdits(then)),
                    Some(0) => {
                        self.session.keep_result();
                        self.save(then);
                    }
                    Some(1) => self.save_level(then),
                    Some(_) => {}
                }
            }
            Dialog::Reset => {
                ui.heading("Reset, and drop the edits made in this run?");
                ui.label("To keep them, keep this result: the world as it is now becomes the level.");
                match buttons(ui, &["Reset", "Keep this result"], Some(0)) {
                    None => self.dialog = Some(Dialog::Reset),
                    Some(0) => self.session.reset(),
                    Some(1) => self.session.keep_result(),
                    Some(_) => {}
                }
            }
            Dialog::Overwrite { path, changed_on_disk, then } => {
                ui.heading(format!("Replace {}?", path.file_name().unwrap_or_default().display()));
                ui.label(match changed_on_disk {
                    true => "Another program has changed the file since it was loaded. Those changes would be lost.",
                    false => "There is already a file of this name.",
                });
                match buttons(ui, &["Replace", "Save as…"], None) {
                    None => self.dialog = Some(Dialog::Overwrite { path, changed_on_disk, then }),
                    Some(0) => self.write(&path, then),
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
            self.ask(ui, dialog);
        });
        if self.dialog.as_ref().map(std::mem::discriminant) != Some(kind) {
            ui.ctx().request_repaint();
        }
    }
}
