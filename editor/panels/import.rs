//! The import window, where the user corrects the guessed role, units and collider while the viewport shows the result.

use std::path::Path;

use egui::Ui;
use glam::{Quat, Vec3};
use hecs::Entity;
use topple_physics::{BodyKind, Shape};
use topple_scene::{Instance, Model};

use super::commands::Command;
use super::dialog_state::Leave;
use super::inspector::{collider_shape, edit_entity, ragdoll, table_row};
use super::workbench::Tab;
use super::{Workbench, form, theme};
use crate::Error;
use crate::edit::{self, Preset, Record, Role, Z_UP, bottom_center, label};

const UNITS: [(&str, f32); 4] = [("metres", 1.0), ("centimetres", 0.01), ("millimetres", 0.001), ("inches", 0.0254)];
const UP_AXES: [(&str, Quat); 2] = [("Y", Quat::IDENTITY), ("Z", Z_UP)];
const ROLES: [(&str, Role); 3] = [("level", Role::Level), ("prefab", Role::Prefab), ("prop", Role::Prop)];

/// A hint about the chosen collider, and whether it is a warning.
fn advice(record: &Record) -> Option<(&'static str, bool)> {
    if record.ragdoll.is_some() {
        return Some(("One body for each major bone. Press F4 to drop it.", false));
    }
    let dynamic = record.body.as_ref().is_some_and(|body| body.kind == BodyKind::Dynamic);
    Some(match record.collider.as_ref()?.shape {
        Shape::MeshBox => ("The mesh's bounding box. This is the fastest.", false),
        Shape::MeshHull => ("The mesh's convex hull.", false),
        Shape::Decomposed => ("Several convex hulls, so that a moving body can be concave.", false),
        Shape::Triangles if dynamic => ("Triangles cannot be dynamic. Make it static, or choose decomposed.", true),
        Shape::Triangles => ("Every triangle: for levels and terrain.", false),
        _ => ("Fitted to the mesh's box.", false),
    })
}

/// Lets the user import a skinned model as a ragdoll or as one body.
fn offer_ragdoll(ui: &mut Ui, record: &mut Record) {
    let mut is_ragdoll = record.ragdoll.is_some();
    form::variant(ui, "Import as", &mut is_ragdoll, &[("ragdoll", true), ("one body", false)]);
    match (&mut record.ragdoll, is_ragdoll) {
        (Some(settings), true) => ragdoll(ui, settings),
        (None, true) => record.make_ragdoll(),
        (Some(_), false) => {
            record.ragdoll = None;
            (record.body, record.collider) = record.mesh.as_ref().map(edit::prop_physics).unzip();
        }
        (None, false) => {}
    }
}

impl Workbench {
    pub(super) fn import(&mut self, path: &Path, role: Option<Role>) -> Result<(), Error> {
        let old_problem_count = self.session.warnings.problems(&self.session.world).len();
        self.importing = Some(edit::import_file(&mut self.session, path, role, &mut self.drawables)?);
        if self.session.warnings.problems(&self.session.world).len() > old_problem_count {
            self.tab = Some(Tab::Problems);
        }
        self.frame(false);
        Ok(())
    }

    /// Deletes the imported `entity`, and imports its file again in another role.
    fn import_again(&mut self, entity: Entity, role: Role) {
        let Some(Record { instance, model, .. }) = Record::of(&self.session.world, entity) else { return };
        let Some(path) = instance.as_ref().map(Instance::path).or(model.as_ref().map(Model::path)) else { return };
        edit::delete_selection(&mut self.session);
        let outcome = self.import(path, Some(role));
        if outcome.is_err() {
            self.session.undo();
        }
        self.session.status.report(outcome);
    }

    pub(super) fn take_dropped_files(&mut self, ui: &Ui) {
        for file in ui.input(|input| input.raw.dropped_files.clone()) {
            let outcome = match file.path() {
                path if topple_scene::is_mesh_file(path) || self.session.is_game() => self.import(path, None),
                path => self.session.open(Some(path)).map(|session| self.leave(Leave::For(Box::new(session)))),
            };
            self.session.status.report(outcome);
        }
    }

    pub(super) fn import_window(&mut self, ui: &Ui) {
        self.importing = self.importing.filter(|&(entity, _)| self.session.selection == [entity]);
        let Some((entity, role)) = self.importing else { return };
        let window =
            egui::Window::new(format!("Import {}", label(&self.session.world, entity))).id(egui::Id::unique("import"));
        let corner = self.viewport.rect.left_top() + egui::vec2(12.0, 12.0);
        window.default_pos(corner).default_width(260.0).collapsible(false).resizable(false).show(ui.ctx(), |ui| {
            ui.set_width(260.0);
            let mut rescaled = false;
            let mut chosen = role;
            form::variant(ui, "Role", &mut chosen, &ROLES);
            let subtree = edit::with_descendants(&self.session.world, &[entity]);
            let bounds = self.drawables.bounds(&self.session.world, |entity| subtree.contains(&entity));
            edit_entity(&mut self.session, entity, |_, record| {
                if record.is_skinned() {
                    offer_ragdoll(ui, record);
                }
                let Some(transform) = &mut record.transform else { return };
                let before = *transform;
                let mut scale = transform.scale.x;
                form::variant(ui, "File units", &mut scale, &UNITS);
                form::variant(ui, "Up axis", &mut transform.rotation, &UP_AXES);
                transform.scale = if scale == before.scale.x { before.scale } else { Vec3::splat(scale) };
                rescaled = *transform != before;
                if let Some(mesh) = record.mesh.as_ref()
                    && rescaled
                {
                    // Keep the bottom centre of the mesh where it was.
                    transform.position += bottom_center(mesh, &before) - bottom_center(mesh, transform);
                }
                if !bounds.is_empty() {
                    form::read_only(ui, "Size", format!("{} m", form::format_vector(bounds.max - bounds.min)));
                }
                let Some(mesh) = &record.mesh else {
                    form::read_only(ui, "Pieces", (subtree.len() - 1).to_string());
                    ui.weak("Each mesh is a static triangle collider, unless the file defines its own physics.");
                    return;
                };
                if let Some(mass) = record.body.as_ref().map(|body| body.total_mass()).filter(|&mass| mass > 0.0) {
                    form::read_only(ui, "Mass", format!("{} kg", form::format_number(mass.into())));
                }
                if let Some(body) = &mut record.body {
                    table_row(ui, body, "type");
                }
                if let Some(collider) = &mut record.collider {
                    collider_shape(ui, collider, Some(mesh));
                }
                if let Some((text, is_warning)) = advice(record) {
                    ui.colored_label(if is_warning { theme::BAD } else { ui.visuals().weak_text_color() }, text);
                }
            });
            if rescaled {
                self.frame(false);
            }
            ui.separator();
            ui.horizontal(|ui| {
                if ui.button("Done").clicked() {
                    self.importing = None;
                }
                if ui.button("Cancel").clicked() {
                    edit::delete_selection(&mut self.session);
                }
                if role == Role::Level && ui.button("Add a character").on_hover_text("Press F4 to play it").clicked() {
                    self.commands.push(Command::Add(Preset::Character));
                }
            });
            if chosen != role {
                self.import_again(entity, chosen);
            }
        });
    }
}
