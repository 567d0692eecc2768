//! The fields of characters, force fields, meshes and colours.

use egui::Ui;
use hecs::World;
use topple_physics::{Character, Field, FieldKind, Mesh};
use topple_scene::{Color, Model};

use crate::edit::label;
use crate::panels::form::{self, Unit};

pub(super) fn character(ui: &mut Ui, character: &mut Character, world: &World) {
    form::capsule(ui, &mut character.radius, &mut character.height);
    form::number(ui, "Step height", &mut character.step_height, Unit::METRES.at_least(0.0));
    form::number(ui, "Steepest slope", &mut character.max_slope, Unit::ANGLE.at_least(0.0).at_most(89.0));
    form::number(ui, "Jump speed", &mut character.jump_speed, Unit::SPEED.at_least(0.0));
    form::count(ui, "Air jumps", &mut character.air_jumps, 0..=100);
    form::vector(ui, "Walk", &mut character.walk, Unit::SPEED);
    form::vector(ui, "Velocity", &mut character.velocity, Unit::SPEED);
    form::fact(
        ui,
        "Stands on",
        character.ground().map_or_else(|| "nothing".to_owned(), |ground| label(world, ground.entity)),
    );
    form::more(ui, "Crouching, layers and more", |ui| {
        form::switch(ui, "Crouch", &mut character.crouch);
        form::number(ui, "Crouch height", &mut character.crouch_height, Unit::SIZE);
        form::number(ui, "Coyote time", &mut character.coyote_time, Unit::SECONDS);
        form::number(ui, "Jump buffer", &mut character.jump_buffer, Unit::SECONDS);
        form::number(ui, "Top fall speed", &mut character.max_fall_speed, Unit::SPEED.at_least(0.0));
        form::number(ui, "Gravity scale", &mut character.gravity_scale, Unit::AMOUNT);
        form::number(ui, "Push force", &mut character.push_force, Unit::FORCE);
        form::layers(ui, "Layers", &mut character.layers.0);
        form::layers(ui, "Collides with", &mut character.collides_with.0);
    });
}

pub(super) fn field(ui: &mut Ui, field: &mut Field) {
    let (mut kind, strength) = (field.kind, field.strength);
    form::variant(
        ui,
        "Type",
        &mut kind,
        &[("radial", FieldKind::Radial), ("directional", FieldKind::Directional), ("water", FieldKind::Water)],
    );
    if kind != field.kind {
        *field = Field::new(kind);
        field.strength = if kind == FieldKind::Water { 0.0 } else { strength };
    }
    if kind == FieldKind::Water {
        form::number(ui, "Density", &mut field.density, Unit::DENSITY);
    } else {
        form::number(
            ui,
            "Strength",
            &mut field.strength,
            if field.by_force { Unit::new(0.5, " N") } else { Unit::ACCELERATION },
        );
        form::switch(ui, "Is a force", &mut field.by_force);
        form::optional(ui, "Falloff", &mut field.falloff, "none", 5.0, Unit::SIZE);
    }
    if kind == FieldKind::Directional {
        form::vector(ui, "Direction", &mut field.direction, Unit::PLAIN);
    }
    form::number(ui, "Drag", &mut field.drag, Unit::AMOUNT);
    form::number(ui, "Angular drag", &mut field.angular_drag, Unit::AMOUNT);
    form::vector(ui, "Flow", &mut field.flow, Unit::SPEED);
}

pub(super) fn mesh(ui: &mut Ui, mesh: &Mesh, model: Option<&Model>) {
    model.inspect(|model| form::fact(ui, "File", model.path().file_name().unwrap_or_default().to_string_lossy()));
    form::fact(ui, "Triangles", mesh.triangles().len().to_string());
    form::fact(ui, "Size in file", form::triple(mesh.aabb().size()));
}

/// In whole bytes, which a scene file holds as `#rrggbb`.
pub(super) fn color(ui: &mut Ui, color: &mut Color) {
    let mut bytes = color.0.map(|channel| (channel * 255.0).round() as u8);
    form::row(ui, "Colour", |ui| {
        ui.spacing_mut().interact_size.x = ui.available_width();
        if ui.color_edit_button_srgb(&mut bytes).changed() {
            color.0 = bytes.map(|byte| f32::from(byte) / 255.0);
        }
    });
}
