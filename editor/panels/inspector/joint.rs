//! The fields of a joint.

use egui::Ui;
use glam::{Quat, Vec3};
use hecs::Entity;
use topple_physics::table::{Row, Slot};
use topple_physics::{Collider, Joint, JointKind, JointState, RigidBody, world_transform};

use super::table;
use crate::edit::{JointReading, Session, label};
use crate::panels::form::{self, Unit};

/// Whether an entity can be an end of a joint of this kind.
fn can_be_end(session: &Session, kind: JointKind, entity: Entity) -> bool {
    match kind {
        JointKind::Coupling => session.world.get::<&Joint>(entity).is_ok_and(|joint| joint.kind.can_be_coupled()),
        _ => session.world.satisfies::<hecs::Or<&RigidBody, &Collider>>(entity),
    }
}

/// A drop-down list that chooses one of a joint's ends. With `allow_world`, it offers `None` for the world.
fn end_choice(
    ui: &mut Ui,
    title: &str,
    session: &Session,
    kind: JointKind,
    end: &mut Option<Entity>,
    allow_world: bool,
) {
    let name = |end: Option<Entity>| end.map_or_else(|| "the world".to_owned(), |entity| label(&session.world, entity));
    form::row(ui, title, |ui| {
        egui::ComboBox::from_id_salt("end").width(ui.available_width()).truncate().selected_text(name(*end)).show_ui(
            ui,
            |ui| {
                let can_be_joined = |&entity: &Entity| can_be_end(session, kind, entity);
                let mut options = Vec::new();
                if allow_world {
                    options.push(None);
                }
                options.extend(session.entities().into_iter().filter(can_be_joined).map(Some));
                let height = ui.spacing().interact_size.y;
                egui::ScrollArea::vertical().max_height(190.0).show_rows(ui, height, options.len(), |ui, visible| {
                    for &option in &options[visible] {
                        ui.selectable_value(end, option, name(option));
                    }
                });
            },
        );
    });
}

/// The joint's position and load in the current step of a run.
fn readings(ui: &mut Ui, joint: &Joint, state: &JointState) {
    let reading = JointReading::new(joint, state);
    let (title, unit) = JointReading::position_label(joint);
    let digits = if joint.turns() { 1 } else { 3 };
    form::read_only(ui, title, format!("{:.digits$}{unit}", reading.position));
    if joint.kind == JointKind::Ball {
        form::read_only(ui, "Twist", format!("{:.1}°", state.position.to_degrees()));
    }
    form::read_only(ui, "Force", format!("{:.1} N", reading.force));
    form::read_only(ui, "Torque", format!("{:.1} N·m", reading.torque));
    ui.separator();
}

/// Buttons that set `axis` to one of the axes of `frame`. A second click reverses it.
fn axis_picker(ui: &mut Ui, title: &str, axis: &mut Vec3, frame: Quat) {
    form::row(ui, title, |ui| {
        for (index, name) in ["X", "Y", "Z"].into_iter().enumerate() {
            let direction = (frame.normalize() * Vec3::AXES[index] * 1e5).round() / 1e5 + 0.0;
            let alignment = axis.normalize_or_zero().dot(direction);
            let text = if alignment < -0.9999 { format!("-{name}") } else { name.to_owned() };
            let button = egui::Button::new(text).selected(alignment.abs() > 0.9999).min_size(egui::vec2(32.0, 0.0));
            if ui.add(button).on_hover_text("A second click reverses the axis").clicked() {
                *axis = if alignment > 0.9999 { 0.0 - direction } else { direction };
            }
        }
    });
}

pub(super) fn fields(ui: &mut Ui, entity: Entity, joint: &mut Joint, session: &Session) {
    if let Some(state) = session.physics.joint_state(entity).filter(|_| session.is_in_run()) {
        readings(ui, joint, &state);
    }
    let pose = |end: Option<Entity>| end.and_then(|end| world_transform(&session.world, end)).unwrap_or_default();
    let before = *joint;
    table::one(ui, joint, "type");
    if (joint.kind == JointKind::Coupling) != (before.kind == JointKind::Coupling) {
        // A coupling joins joints, and any other kind joins bodies, so the ends would mean nothing.
        *joint = before;
    } else if joint.kind != before.kind {
        carry_over(&before, joint, pose(Some(before.a)).position);
    }
    let mut a = Some(joint.a);
    end_choice(ui, "A", session, joint.kind, &mut a, false);
    end_choice(ui, "B", session, joint.kind, &mut joint.b, joint.kind != JointKind::Coupling);
    joint.a = a.unwrap_or(joint.a);

    let origin = pose(a).position;
    let mut anchor = joint.anchor;
    let anchor_a = pose(a).transform_point(joint.anchor_a);
    let anchor_b = pose(joint.b).transform_point(joint.anchor_b);
    let current_length = match joint.kind {
        JointKind::Pulley => anchor_a.distance(joint.over_a) + joint.ratio * anchor_b.distance(joint.over_b),
        _ => anchor_a.distance(anchor_b),
    };
    let current = *joint;
    table::rows(
        ui,
        joint,
        &mut |ui, row, slot| {
            match (row.key, slot) {
                ("type" | "a" | "b", _) => {}
                ("anchor", _) => {
                    let mut position = anchor.unwrap_or(origin);
                    form::vector(ui, row.label, &mut position, Unit::of(row));
                    anchor = (anchor.is_some() || position != origin).then_some(position);
                }
                ("axis", Slot::Vector(axis)) => {
                    form::vector(ui, row.label, axis, Unit::of(row));
                    axis_picker(ui, "World axis", axis, Quat::IDENTITY);
                    if pose(a).rotation != Quat::IDENTITY {
                        axis_picker(ui, "Axis of A", axis, pose(a).rotation);
                    }
                }
                ("ratio", Slot::Number(ratio)) => form::number(ui, row.label, ratio, ratio_unit(&current, session)),
                ("length", Slot::Optional(length)) => {
                    table::optional(ui, &Row { first: current_length, ..*row }, length)
                }
                (_, slot) => return Some(slot),
            }
            None
        },
        |_| {},
    );
    joint.anchor = anchor;
}

/// The ratio between a hinge and a slider is shown with the angle in degrees, as a scene file has it.
fn ratio_unit(joint: &Joint, session: &Session) -> Unit {
    let turns = |end: Option<Entity>| Some(session.world.get::<&Joint>(end?).ok()?.turns());
    match [turns(Some(joint.a)), turns(joint.b)] {
        _ if joint.kind == JointKind::Pulley => Unit::PLAIN.at_least(0.001),
        [Some(true), Some(false)] => Unit::new(1.0, "°/m").scaled(1_f32.to_degrees()),
        [Some(false), Some(true)] => Unit::new(1e-4, " m/°").scaled(1_f32.to_radians()),
        _ => Unit::PLAIN,
    }
}

/// After a change of kind, copies the fields of `old` that still apply. `origin` is the position of body A.
fn carry_over(old: &Joint, new: &mut Joint, origin: Vec3) {
    new.a = old.a;
    new.b = old.b;
    new.break_force = old.break_force;
    match (old.kind.has_length(), new.kind.has_length()) {
        (true, true) => {
            new.anchor_a = old.anchor_a;
            new.anchor_b = old.anchor_b;
            new.length = old.length;
        }
        (false, true) if old.b.is_none() => new.anchor_b = origin + Vec3::Y * 2.0,
        (false, false) => {
            new.anchor = old.anchor;
            new.frame_a = old.frame_a;
            new.frame_b = old.frame_b;
            new.break_torque = old.break_torque;
        }
        _ => {}
    }
    if new.kind == JointKind::Pulley {
        new.over_a = origin + Vec3::Y * 2.0;
        new.over_b = new.over_a + Vec3::X;
    }
    if ![old.kind, new.kind].iter().any(|kind| kind.has_length() || *kind == JointKind::Fixed) {
        new.axis = old.axis;
    }
}
