//! The list of entities that an entity ignores.

use egui::Ui;
use hecs::Entity;
use topple_physics::{Ignores, Transform};

use crate::edit::{Session, label};
use crate::panels::form;

/// A row for each ignored entity, and a drop-down list that adds one. `own` is the entity that has the component.
pub(super) fn fields(ui: &mut Ui, ignores: &mut Ignores, own: Entity, session: &Session) {
    let name = |entity: Entity| label(&session.world, entity);
    ignores.0.retain(|&entity| {
        // A deleted entity stays in the list, unseen, since an undo brings it back.
        let remove = |ui: &mut Ui| ui.button("Remove").on_hover_text("Collide with it again").clicked();
        !(session.world.contains(entity) && form::row(ui, &name(entity), remove))
    });
    form::row(ui, "", |ui| {
        egui::ComboBox::from_id_salt("add").width(ui.available_width()).selected_text("Add an entity").show_ui(
            ui,
            |ui| {
                let mut options = session.entities();
                options.retain(|&entity| {
                    entity != own && !ignores.0.contains(&entity) && session.world.satisfies::<&Transform>(entity)
                });
                let height = ui.spacing().interact_size.y;
                egui::ScrollArea::vertical().max_height(190.0).show_rows(ui, height, options.len(), |ui, visible| {
                    for &option in &options[visible] {
                        if ui.selectable_label(false, name(option)).clicked() {
                            ignores.0.push(option);
                        }
                    }
                });
            },
        );
    });
}
