//! Bringing a mesh in, and choosing its collider while the picture shows the fit.

use std::path::Path;

use egui::Ui;
use glam::Vec3;
use topple_physics::{BodyKind, Collider, RigidBody, Shape};

use super::inspector::{collider_shape, edit_entity, ragdoll, table_row};
use super::question::Leave;
use super::{Workbench, form, theme};
use crate::Error;
use crate::edit::{Record, label};

const UNITS: [(&str, f32); 4] = [("metres", 1.0), ("centimetres", 0.01), ("millimetres", 0.001), ("inches", 0.0254)];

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
    pub(super) fn import(&mut self, path: &Path) -> Result<(), Error> {
        self.importing = self.session.import(path, &mut self.looks)?;
        self.frame(false);
        Ok(())
    }

    pub(super) fn take_dropped_files(&mut self, ui: &Ui) {
        for file in ui.input(|input| input.raw.dropped_files.clone()) {
            let outcome = match file.path() {
                path if topple_scene::is_mesh_file(path) || self.session.is_game() => self.import(path),
                path => self.session.open(Some(path)).map(|session| self.leave(Leave::For(Box::new(session)))),
            };
            self.session.report(outcome);
        }
    }

    pub(super) fn import_window(&mut self, ui: &Ui) {
        self.importing = self.importing.filter(|&entity| self.session.selection == [entity]);
        let Some(entity) = self.importing else { return };
        let window =
            egui::Window::new(format!("Import {}", label(&self.session.world, entity))).id(egui::Id::unique("import"));
        let corner = self.viewport.rect.left_top() + egui::vec2(12.0, 12.0);
        window.default_pos(corner).default_width(260.0).collapsible(false).resizable(false).show(ui.ctx(), |ui| {
            ui.set_width(260.0);
            let mut rescaled = false;
            edit_entity(&mut self.session, entity, |_, record| {
                if record.is_skinned() {
                    offer_ragdoll(ui, record);
                }
                let (Some(transform), Some(mesh)) = (&mut record.transform, &record.mesh) else { return };
                let (aabb, mut scale) = (mesh.aabb(), transform.scale.x);
                form::variant(ui, "File is in", &mut scale, &UNITS);
                if scale != transform.scale.x {
                    // It keeps standing where it stood.
                    let foot = aabb.center().with_y(aabb.min.y);
                    transform.position += transform.rotation * (foot * (transform.scale - scale));
                    (transform.scale, rescaled) = (Vec3::splat(scale), true);
                }
                form::fact(ui, "Size", format!("{} m", form::triple(aabb.size() * transform.scale)));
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
            });
        });
    }
}
