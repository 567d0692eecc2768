//! The fields of a joint.

use egui::Ui;
use glam::Vec3;
use hecs::Entity;
use topple_physics::table::{Row, Slot};
use topple_physics::{Collider, Joint, JointKind, RigidBody, world_transform};

use super::table;
use crate::edit::{Session, label};
use crate::panels::form::{self, Unit};

/// `None` is the world, if `world_too`.
fn end(ui: &mut Ui, title: &str, session: &Session, end: &mut Option<Entity>, world_too: bool) {
    let name = |end: Option<Entity>| end.map_or_else(|| "the world".to_owned(), |entity| label(&session.world, entity));
    form::row(ui, title, |ui| {
        egui::ComboBox::from_id_salt("end").width(ui.available_width()).truncate().selected_text(name(*end)).show_ui(
            ui,
            |ui| {
                let fits = |&entity: &Entity| session.world.satisfies::<hecs::Or<&RigidBody, &Collider>>(entity);
                let ends: Vec<_> = world_too
                    .then_some(None)
                    .into_iter()
                    .chain(session.entities().into_iter().filter(fits).map(Some))
                    .collect();
                let height = ui.spacing().interact_size.y;
                egui::ScrollArea::vertical().max_height(190.0).show_rows(ui, height, ends.len(), |ui, visible| {
                    ends[visible].iter().for_each(|&option| _ = ui.selectable_value(end, option, name(option)));
                });
            },
        );
    });
}

pub(super) fn fields(ui: &mut Ui, joint: &mut Joint, session: &Session) {
    let pose = |end: Option<Entity>| end.and_then(|end| world_transform(&session.world, end)).unwrap_or_default();
    let before = *joint;
    table::one(ui, joint, "type");
    if joint.kind != before.kind {
        carry_over(&before, joint, pose(Some(before.a)).position);
    }
    let mut a = Some(joint.a);
    end(ui, "A", session, &mut a, false);
    end(ui, "B", session, &mut joint.b, true);
    joint.a = a.unwrap_or(joint.a);

    let (origin, mut anchor) = (pose(a).position, joint.anchor);
    let apart = pose(a).transform_point(joint.anchor_a).distance(pose(joint.b).transform_point(joint.anchor_b));
    table::rows(
        ui,
        joint,
        &mut |ui, row, slot| {
            match (row.key, slot) {
                ("type" | "a" | "b", _) => {}
                ("anchor", _) => {
                    let mut place = anchor.unwrap_or(origin);
                    form::vector(ui, row.label, &mut place, Unit::of(row));
                    anchor = (anchor.is_some() || place != origin).then_some(place);
                }
                ("length", Slot::Optional(length)) => table::optional(ui, &Row { first: apart, ..*row }, length),
                (_, slot) => return Some(slot),
            }
            None
        },
        |_| {},
    );
    joint.anchor = anchor;
}

/// Gives a joint of a new kind what still means something of the `old` one. `origin` is that of its first end.
fn carry_over(old: &Joint, new: &mut Joint, origin: Vec3) {
    (new.a, new.b, new.break_force) = (old.a, old.b, old.break_force);
    match (old.kind.has_length(), new.kind.has_length()) {
        (true, true) => (new.anchor_a, new.anchor_b, new.length) = (old.anchor_a, old.anchor_b, old.length),
        (false, true) if old.b.is_none() => new.anchor_b = origin + Vec3::Y * 2.0,
        (false, false) => {
            (new.anchor, new.frame_a, new.frame_b) = (old.anchor, old.frame_a, old.frame_b);
            new.break_torque = old.break_torque;
        }
        _ => {}
    }
    if ![old.kind, new.kind].iter().any(|kind| kind.has_length() || *kind == JointKind::Fixed) {
        new.axis = old.axis;
    }
}
