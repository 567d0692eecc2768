//! The banner that offers to recover unsaved work left by an earlier editor.

use std::path::Path;

use egui::{Color32, Frame, Panel, Ui};

use super::dialog_state::Leave;
use super::{Workbench, theme};

fn is_older(file: &Path, than: &Path) -> bool {
    let [file, than] = [file, than].map(|path| path.metadata().and_then(|file| file.modified()).ok());
    file < than
}

/// Offers one rescue file at a time, starting with the newest.
pub(super) fn offer_rescue_file(ui: &mut Ui, bench: &mut Workbench) {
    let session = &bench.session;
    let Some(path) = session.backup.left_behind.last().cloned() else { return };
    let name = path.file_name().unwrap_or_default().display();
    let mut text = format!("An editor that closed unexpectedly left unsaved work in {name}.");
    if session.is_game() {
        text += " It opens with `topple edit`.";
    } else if session.files.scene_path().is_some_and(|level| is_older(&path, level)) {
        text += &format!(" {} has been changed since.", session.name());
    }
    Panel::top("rescued").frame(Frame::NONE.fill(theme::OFFER).inner_margin(8)).show(ui, |ui| {
        ui.visuals_mut().override_text_color = Some(Color32::WHITE);
        ui.label(text);
        ui.horizontal_wrapped(|ui| {
            // A game's world comes from its code, so a scene file cannot replace it.
            if !bench.session.is_game() && ui.button("Recover").clicked() {
                let outcome = bench.session.recover(&path).map(|session| bench.leave(Leave::For(Box::new(session))));
                bench.session.status.report(outcome);
            }
            if ui.button("Not now").clicked() {
                bench.session.backup.left_behind.pop();
            }
            if ui.button("Delete the file").clicked() {
                let outcome = bench.session.backup.delete_left_behind(&path);
                bench.session.status.report(outcome);
            }
        });
    });
}
