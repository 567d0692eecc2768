//! Bringing a file in, and putting the guesses about it right while the picture shows the result.

use std::path::Path;

use egui::Ui;
use glam::{Quat, Vec3};
use hecs::Entity;
use topple_physics::{BodyKind, Collider, RigidBody, Shape};
use topple_scene::{Instance, Model};

use super::commands::Command;
use super::inspector::{collider_shape, edit_entity, ragdoll, table_row};
use super::question::Leave;
use super::workbench::Tab;
use super::{Workbench, form, theme};
use crate::Error;
use crate::edit::{Prefab, Record, Role, Z_UP, foot, label};

const UNITS: [(&str, f32); 4] = [("metres", 1.0), ("centimetres", 0.01), ("millimetres", 0.001), ("inches", 0.0254)];
const UPS: [(&str, Quat); 2] = [("Y", Quat::IDENTITY), ("Z", Z_UP)];
const ROLES: [(&str, Role); 3] = [("level", Role::Level), ("prefab", Role::Prefab), ("prop", Role::Prop)];

fn advice(record: &Record) -> Option<(&'static str, bool)> {
    if record.ragdoll.is_some() {
        return Some(("A body for each bone that matters. F4 drops it.", false));
    }
    let dynamic = record.body.as_ref().is_some_and(|body| body.kind == BodyKind::Dynamic);
    Some(match record.collider.as_ref()?.shape {
        Shape::MeshBox => ("The box around the mesh: the fastest.", false),
        Shape::MeshHull => ("The mesh with its hollows filled.", false),
        Shape::Decomposed => ("Several hulls, so that a moving body can be hollow.", false),
        Shape::Triangles if dynamic => ("Triangles cannot be dynamic. Make it static, or choose decomposed.", true),
        Shape::Triangles => ("Every triangle: for levels and terrain.", false),
        _ => ("Fitted to the mesh's box.", false),
    })
}

/// A skinned model may be a ragdoll, in place of one body.
fn offer_ragdoll(ui: &mut Ui, record: &mut Record) {
    let mut is_one = record.ragdoll.is_some();
    form::variant(ui, "Import as", &mut is_one, &[("one body", false), ("ragdoll", true)]);
    match (&mut record.ragdoll, is_one) {
        (Some(own), true) => ragdoll(ui, own),
        (None, true) => record.make_ragdoll(),
        (Some(_), false) => {
            (record.ragdoll, record.body, record.collider) =
                (None, Some(RigidBody::dynamic()), Some(Collider::mesh_box()));
        }
        (None, false) => {}
    }
}

impl Workbench {
    pub(super) fn import(&mut self, path: &Path, role: Option<Role>) -> Result<(), Error> {
        let known = self.session.file_faults().len();
        self.importing = Some(self.session.import(path, role, &mut self.looks)?);
        if self.session.file_faults().len() > known {
            self.tab = Some(Tab::Problems);
        }
        self.frame(false);
        Ok(())
    }

    /// Puts the file in another role in place of what was imported from it.
    fn import_again(&mut self, entity: Entity, role: Role) {
        let Some(Record { instance, model, .. }) = Record::of(&self.session.world, entity) else { return };
        let Some(path) = instance.as_ref().map(Instance::path).or(model.as_ref().map(Model::path)) else { return };
        self.session.delete_selection();
        let outcome = self.import(path, Some(role));
        if outcome.is_err() {
            self.session.undo();
        }
        self.session.report(outcome);
    }

    pub(super) fn take_dropped_files(&mut self, ui: &Ui) {
        for file in ui.input(|input| input.raw.dropped_files.clone()) {
            let outcome = match file.path() {
                path if topple_scene::is_mesh_file(path) || self.session.is_game() => self.import(path, None),
                path => self.session.open(Some(path)).map(|session| self.leave(Leave::For(Box::new(session)))),
            };
            self.session.report(outcome);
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
            let (mut rescaled, mut chosen) = (false, role);
            form::variant(ui, "It is a", &mut chosen, &ROLES);
            let family = self.session.family(&[entity]);
            let bounds = self.looks.bounds(&self.session.world, |entity| family.contains(&entity));
            edit_entity(&mut self.session, entity, |_, record| {
                if record.is_skinned() {
                    offer_ragdoll(ui, record);
                }
                let Some(transform) = &mut record.transform else { return };
                let (before, mut scale) = (*transform, transform.scale.x);
                form::variant(ui, "File is in", &mut scale, &UNITS);
                form::variant(ui, "Its up is", &mut transform.rotation, &UPS);
                transform.scale = if scale == before.scale.x { before.scale } else { Vec3::splat(scale) };
                rescaled = *transform != before;
                if let Some(mesh) = record.mesh.as_ref().filter(|_| rescaled) {
                    // It keeps standing where it stood.
                    transform.position += foot(mesh, &before) - foot(mesh, transform);
                }
                if !bounds.is_empty() {
                    form::fact(ui, "Size", format!("{} m", form::triple(bounds.max - bounds.min)));
                }
                let Some(mesh) = &record.mesh else {
                    form::fact(ui, "Pieces", (family.len() - 1).to_string());
                    ui.weak("A mesh is static and collides by its triangles, unless the file has physics of its own.");
                    return;
                };
                if let Some(mass) = record.body.as_ref().map(|body| body.total_mass()).filter(|&mass| mass > 0.0) {
                    form::fact(ui, "Mass", format!("{} kg", form::short(mass.into())));
                }
                record.body.iter_mut().for_each(|body| table_row(ui, body, "type"));
                record.collider.iter_mut().for_each(|collider| collider_shape(ui, collider, Some(mesh)));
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
                    self.session.delete_selection();
                }
                if role == Role::Level && ui.button("Add a character").on_hover_text("Then F4 plays it").clicked() {
                    self.commands.push(Command::Add(Prefab::Character));
                }
            });
            if chosen != role {
                self.import_again(entity, chosen);
            }
        });
    }
}
