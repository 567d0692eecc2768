//! The inspector's extra rows for particular components, and the sections for instances, meshes and colours.

use std::any::Any;

use egui::Ui;
use glam::Vec3;
use hecs::World;
use topple_physics::table::{Slot, Table};
use topple_physics::{BodyKind, Character, Collider, Field, FieldKind, Mesh, RigidBody, Vehicle};
use topple_scene::{Color, Instance, Model};

use super::{shape, table};
use crate::edit::label;
use crate::panels::form;

pub(super) fn body(ui: &mut Ui, body: &mut RigidBody, in_run: bool) {
    let before = **body;
    let facts = |ui: &mut Ui| {
        if before.kind == BodyKind::Dynamic && in_run {
            form::read_only(ui, "State", if before.is_sleeping() { "asleep" } else { "awake" });
        }
    };
    table::rows(
        ui,
        body,
        &mut |ui, _, slot| {
            let Slot::Mass(mass) = slot else { return Some(slot) };
            table::mass(ui, mass, before.total_mass());
            None
        },
        facts,
    );
}

pub(super) fn collider(ui: &mut Ui, collider: &mut Collider, mesh: Option<&Mesh>, scale: Vec3) {
    shape::of_collider(ui, collider, mesh);
    shape::world_size(ui, &mut collider.shape, mesh, scale);
    table::rows(ui, collider, &mut |_, _, slot| Some(slot).filter(|slot| !matches!(slot, Slot::Shape(_))), |_| {});
}

/// The section for any component that `with_extras` lists.
pub(super) fn extra<T: Table + Clone + Any>(ui: &mut Ui, extra: &mut T, world: &World) {
    let before: &dyn Any = &extra.clone();
    table::rows(ui, extra, &mut table::plain, |ui| {
        if let Some(character) = before.downcast_ref::<Character>() {
            let ground = character.ground().map(|ground| label(world, ground.entity));
            form::read_only(ui, "Ground", ground.unwrap_or_else(|| "nothing".to_owned()));
        }
        if let Some(vehicle) = before.downcast_ref::<Vehicle>().filter(|vehicle| !vehicle.wheel_states().is_empty()) {
            form::read_only(ui, "Speed", format!("{:.1} m/s", vehicle.speed()));
            if vehicle.engine.is_some() {
                form::read_only(ui, "Gear", format!("{} at {:.0} rpm", vehicle.gear(), vehicle.rpm()));
            }
        }
    });
    let after: &mut dyn Any = extra;
    if let (Some(before), Some(after)) = (before.downcast_ref::<Character>(), after.downcast_mut::<Character>()) {
        form::fit_capsule((before.radius, before.height), &mut after.radius, &mut after.height);
    }
    if let (Some(before), Some(after)) = (before.downcast_ref::<Field>(), after.downcast_mut::<Field>())
        && ![before.kind, FieldKind::Water].contains(&after.kind)
    {
        after.strength = before.strength;
    }
}

pub(super) fn instance(ui: &mut Ui, instance: &mut Instance, is_missing: bool) {
    form::read_only(ui, "File", instance.path().file_name().unwrap_or_default().to_string_lossy());
    let button = |ui: &mut Ui| ui.add_enabled(!is_missing, egui::Button::new("Unpack"));
    if form::row(ui, "", button)
        .on_hover_text("Turn the pieces into ordinary entities that no longer follow the file")
        .clicked()
    {
        instance.unpack();
    }
}

pub(super) fn mesh(ui: &mut Ui, mesh: &Mesh, model: Option<&Model>) {
    if let Some(model) = model {
        form::read_only(ui, "File", model.path().file_name().unwrap_or_default().to_string_lossy());
        if let Some(node) = model.node() {
            form::read_only(ui, "Node", node);
        }
    }
    form::read_only(ui, "Triangles", mesh.triangles().len().to_string());
    form::read_only(ui, "Size in file", form::format_vector(mesh.aabb().size()));
}

/// A colour picker. It works in whole bytes, because a scene file stores `#rrggbb`.
pub(super) fn color(ui: &mut Ui, color: &mut Color) {
    let mut bytes = color.0.map(|channel| (channel * 255.0).round() as u8);
    form::row(ui, "Colour", |ui| {
        ui.spacing_mut().interact_size.x = ui.available_width();
        if ui.color_edit_button_srgb(&mut bytes).changed() {
            color.0 = bytes.map(|byte| f32::from(byte) / 255.0);
        }
    });
}
