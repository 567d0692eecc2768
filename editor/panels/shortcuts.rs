//! The window that lists the keyboard and mouse shortcuts.

use egui::Ui;

use super::commands::{MOUSE_CONTROLS, SHORTCUTS, key_name};
use super::theme;

fn table<'a>(ui: &mut Ui, id: &str, rows: impl Iterator<Item = (String, &'a str)>) {
    egui::Grid::new(id).spacing([12.0, 3.0]).show(ui, |ui| {
        for (input, effect) in rows {
            ui.label(egui::RichText::new(input).monospace().color(theme::ACCENT));
            ui.label(effect.trim_end_matches('…'));
            ui.end_row();
        }
    });
}

pub(super) fn show(ui: &Ui, is_open: &mut bool, center: egui::Pos2) {
    let window = egui::Window::new("Shortcuts").open(is_open).collapsible(false).resizable(false);
    window.pivot(egui::Align2::CENTER_CENTER).default_pos(center).show(ui.ctx(), |ui| {
        ui.horizontal_top(|ui| {
            for half in SHORTCUTS.chunks(SHORTCUTS.len().div_ceil(2)) {
                let rows = half.iter().map(|shortcut| (key_name(shortcut.modifiers, shortcut.key), shortcut.label));
                table(ui, half[0].label, rows);
                ui.add_space(16.0);
            }
        });
        ui.add_space(12.0);
        table(ui, "mouse", MOUSE_CONTROLS.iter().map(|&(input, effect)| (input.to_owned(), effect)));
    });
}
