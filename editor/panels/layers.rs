//! The Layers tab: the layers' names, and the matrix of which collide with which.

use egui::Ui;

use crate::edit::{self, Collide, LayerMatrix, Session};

fn names(ui: &mut Ui, names: &mut [String; 32]) {
    ui.add(egui::Label::new(egui::RichText::new("Names, for all the levels in the folder").weak()).truncate());
    egui::ScrollArea::vertical().id_salt("names").auto_shrink(false).show(ui, |ui| {
        ui.columns(2, |columns| {
            for (layer, name) in names.iter_mut().enumerate() {
                columns[layer % 2].horizontal(|ui| {
                    ui.monospace(format!("{layer:2}"));
                    ui.add(egui::TextEdit::singleline(name).char_limit(40).desired_width(f32::INFINITY));
                });
            }
        });
    });
}

/// A checkbox for each pair of the layers that are in use.
fn matrix(ui: &mut Ui, session: &mut Session) {
    ui.add(egui::Label::new(egui::RichText::new("Which of the layers in use collide").weak()).truncate());
    let matrix = LayerMatrix::of(&session.world);
    let used: Vec<u32> = matrix.used.iter().collect();
    let name = |layer: u32| format!("{layer} {}", session.layers.names[layer as usize]).trim_end().to_owned();
    let mut clicked = None;
    egui::ScrollArea::both().id_salt("matrix").auto_shrink(false).show(ui, |ui| {
        egui::Grid::new("cells").min_col_width(18.0).show(ui, |ui| {
            ui.label("");
            for &column in &used {
                ui.label(name(column));
            }
            ui.end_row();
            for (index, &row) in used.iter().enumerate() {
                ui.label(name(row));
                for &column in &used[..=index] {
                    let cell = matrix.cell(row, column);
                    let mut collide = cell == Collide::All;
                    let checkbox = egui::Checkbox::without_text(&mut collide).indeterminate(cell == Collide::Partly);
                    if ui.add(checkbox).on_hover_text(format!("{} with {}", name(row), name(column))).changed() {
                        clicked = Some((row, column, collide));
                    }
                }
                ui.end_row();
            }
        });
    });
    if let Some((row, column, collide)) = clicked {
        edit::set_layers_collide(session, row, column, collide);
    }
}

pub(super) fn show(ui: &mut Ui, session: &mut Session) {
    ui.columns_const(|[left, right]| {
        names(left, &mut session.layers.names);
        matrix(right, session);
    });
}
