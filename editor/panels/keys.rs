//! The list of keys.

use egui::Ui;

use super::commands::{KEYS, MOUSE, key_name};
use super::{Workbench, theme};

fn table<'a>(ui: &mut Ui, id: &str, rows: impl Iterator<Item = (String, &'a str)>) {
    egui::Grid::new(id).spacing([12.0, 3.0]).show(ui, |ui| {
        for (input, effect) in rows {
            ui.label(egui::RichText::new(input).monospace().color(theme::ACCENT));
            ui.label(effect.trim_end_matches('…'));
            ui.end_row();
        }
    });
}

impl Workbench {
    pub(super) fn keys_window(&mut self, ui: &Ui) {
        let window = egui::Window::new("Keys").open(&mut self.show_keys).collapsible(false).resizable(false);
        window.pivot(egui::Align2::CENTER_CENTER).default_pos(self.viewport.rect.center()).show(ui.ctx(), |ui| {
            ui.horizontal_top(|ui| {
                for half in KEYS.chunks(KEYS.len().div_ceil(2)) {
                    table(
                        ui,
                        half[0].3,
                        half.iter().map(|&(modifiers, key, _, effect)| (key_name(modifiers, key), effect)),
                    );
                    ui.add_space(16.0);
                }
            });
            ui.add_space(12.0);
            table(ui, "mouse", MOUSE.iter().map(|&(input, effect)| (input.to_owned(), effect)));
        });
    }
}
