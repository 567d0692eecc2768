//! The list of a piece's overrides, each of which can be reverted.

use egui::{RichText, Ui};
use hecs::Entity;

use crate::edit::Session;
use crate::panels::theme;

/// Returns whether the override is to be reverted.
fn row(ui: &mut Ui, label: String) -> bool {
    let row = |ui: &mut Ui| {
        let button = ui.button("Revert").on_hover_text("Take it from the file again");
        ui.add(egui::Label::new(label).truncate());
        button.clicked()
    };
    ui.horizontal(row).inner
}

/// Lists the overrides of `entity` and of the `joint` that is shown with it, and the pieces that were deleted under it.
pub(super) fn show(ui: &mut Ui, session: &mut Session, entity: Entity, joint: Option<Entity>) {
    let removed = session.removed_pieces(entity);
    let pieces: Vec<_> = joint.into_iter().chain([entity]).map(|piece| (piece, session.overrides(piece))).collect();
    let count = removed.len() + pieces.iter().map(|(_, overrides)| overrides.len()).sum::<usize>();
    if count == 0 {
        return;
    }
    let title = RichText::new(format!("Overrides ({count})")).strong().color(theme::OVERRIDE);
    egui::CollapsingHeader::new(title).id_salt("overrides").default_open(true).show_unindented(ui, |ui| {
        for (piece, overrides) in &pieces {
            for &kind in overrides {
                if row(ui, kind.label()) {
                    session.revert(*piece, &[kind]);
                }
            }
        }
        for key in &removed {
            if row(ui, format!("Deleted: {}", key.name)) {
                session.restore_piece(entity, key);
            }
        }
        if count > 1 && ui.button("Revert all").clicked() {
            for key in &removed {
                session.restore_piece(entity, key);
            }
            for (piece, overrides) in &pieces {
                session.revert(*piece, overrides);
            }
        }
    });
    ui.add_space(4.0);
}
