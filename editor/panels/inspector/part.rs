//! The rows for a part of a ragdoll: mirroring its edits, and fitting its collider to the skin again.

use egui::Ui;
use glam::{Quat, Vec3};
use topple_physics::{Collider, Mesh};

use super::shape;
use crate::edit::{RagdollPart, Record, Session, set_components, small_hull};
use crate::panels::form;

const SHAPES: [&str; 4] = ["capsule", "box", "sphere", "hull"];

/// `collider` as the shape with this name, around `points`.
fn fitted(mut collider: Collider, name: &str, points: Vec<Vec3>) -> Option<Collider> {
    if name == "hull" {
        collider.shape = small_hull(&points)?;
        collider.offset = Vec3::ZERO;
        collider.rotation = Quat::IDENTITY;
    } else {
        shape::fit(&mut collider, name, Some(&Mesh::new(points, Vec::new()).ok()?));
    }
    collider.validate().is_ok().then_some(collider)
}

fn refit(session: &mut Session, part: &RagdollPart, name: &str) {
    let Some(mut record) = Record::of(&session.world, part.body) else { return };
    record.collider = fitted(record.collider.unwrap_or_default(), name, part.vertices(&session.world));
    if record.collider.is_some() {
        set_components(session, vec![(part.body, record)]);
    } else {
        session.status.show_error("Too little of the skin follows this part to fit a shape to");
    }
}

pub(super) fn show(ui: &mut Ui, session: &mut Session, part: &RagdollPart) {
    if let Some(twin) = part.twin(&session.world) {
        form::row(ui, "Mirror edits to", |ui| ui.checkbox(&mut session.mirrors_parts, twin.bone_name()));
    }
    form::row(ui, "Refit as", |ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        ui.spacing_mut().button_padding.x = 3.0;
        for name in SHAPES {
            if ui.button(name).on_hover_text("Fit this part's collider to the skin that follows it").clicked() {
                refit(session, part, name);
            }
        }
    });
}
