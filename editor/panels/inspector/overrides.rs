//! The list of a piece's overrides, each of which can be reverted.

use egui::{RichText, Ui};
use hecs::Entity;

use crate::edit::Session;
use crate::panels::theme;

/// Lists the overrides of `pieces`, if they have any.
pub(super) fn show(ui: &mut Ui, session: &mut Session, pieces: impl Iterator<Item = Entity>) {
    let pieces: Vec<_> = pieces.map(|piece| (piece, session.overrides(piece))).collect();
    let count: usize = pieces.iter().map(|(_, overrides)| overrides.len()).sum();
    if count == 0 {
        return;
    }
    let title = RichText::new(format!("Overrides ({count})")).strong().color(theme::OVERRIDE);
    egui::CollapsingHeader::new(title).id_salt("overrides").default_open(true).show_unindented(ui, |ui| {
        for (piece, overrides) in &pieces {
            for &kind in overrides {
                ui.horizontal(|ui| {
                    if ui.button("Revert").on_hover_text("Take the value from the file again").clicked() {
                        session.revert(*piece, &[kind]);
                    }
                    ui.add(egui::Label::new(kind.label()).truncate());
                });
            }
        }
        if count > 1 && ui.button("Revert all").clicked() {
            for (piece, overrides) in &pieces {
                session.revert(*piece, overrides);
            }
        }
    });
    ui.add_space(4.0);
}
