//! The fields of a joint.

use egui::Ui;
use glam::Vec3;
use hecs::Entity;
use topple_physics::{Collider, Joint, JointKind, RigidBody, world_transform};

use crate::edit::{Prefab, Session, label};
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
    let (before, mut a) = (joint.kind, Some(joint.a));
    form::variant(ui, "Type", &mut joint.kind, &Prefab::JOINTS.map(|kind| (Prefab::Joint(kind).label(), kind)));
    if joint.kind != before {
        // The old numbers are in other units, or mean nothing to the new kind.
        let mut new = Joint::new(joint.kind, joint.a, joint.b);
        new.break_force = joint.break_force;
        match (before.has_length(), joint.kind.has_length()) {
            (true, true) => (new.anchor_a, new.anchor_b, new.length) = (joint.anchor_a, joint.anchor_b, joint.length),
            (false, true) if joint.b.is_none() => new.anchor_b = pose(a).position + Vec3::Y * 2.0,
            (false, false) => new.anchor = joint.anchor,
            _ => {}
        }
        if ![before, joint.kind].iter().any(|kind| kind.has_length() || *kind == JointKind::Fixed) {
            new.axis = joint.axis;
        }
        *joint = new;
    }
    end(ui, "A", session, &mut a, false);
    end(ui, "B", session, &mut joint.b, true);
    joint.a = a.unwrap_or(joint.a);

    if joint.kind.has_length() {
        form::vector(ui, "Anchor on A", &mut joint.anchor_a, Unit::METRES);
        form::vector(ui, "Anchor on B", &mut joint.anchor_b, Unit::METRES);
        let now = pose(a).transform_point(joint.anchor_a).distance(pose(joint.b).transform_point(joint.anchor_b));
        form::optional(ui, "Length", &mut joint.length, "as placed", now, Unit::METRES.at_least(0.0));
    } else {
        let before = joint.anchor.unwrap_or(pose(a).position);
        let mut anchor = before;
        form::vector(ui, "Anchor", &mut anchor, Unit::METRES);
        if anchor != before {
            joint.anchor = Some(anchor);
        }
    }
    match joint.kind {
        JointKind::Spring => {
            form::number(ui, "Stiffness", &mut joint.stiffness, Unit::new(1.0, " N/m").at_least(0.0));
            form::number(ui, "Damping", &mut joint.damping, Unit::new(0.1, " N·s/m").at_least(0.0));
        }
        JointKind::Ball | JointKind::Hinge => {
            axis(ui, joint, Unit::ANGLE, Unit::SPIN, Unit::new(1.0, " N·m"), 45f32.to_radians())
        }
        JointKind::Slider => axis(ui, joint, Unit::METRES, Unit::SPEED, Unit::FORCE, 1.0),
        _ => {}
    }
    if joint.kind == JointKind::Ball {
        form::optional(
            ui,
            "Swing limit",
            &mut joint.swing_limit,
            "none",
            45f32.to_radians(),
            Unit::ANGLE.at_least(0.1).at_most(179.0),
        );
    }
    form::optional(ui, "Break force", &mut joint.break_force, "never breaks", 500.0, Unit::FORCE);
    form::switch(ui, "Ends collide", &mut joint.collide);
}

/// The axis, with the limits and the motor about or along it. `first` is a limit or a speed that shows an effect.
fn axis(ui: &mut Ui, joint: &mut Joint, travel: Unit, speed: Unit, force: Unit, first: f32) {
    form::vector(ui, "Axis", &mut joint.axis, Unit::PLAIN);
    form::row(ui, "Limits", |ui| {
        let mut on = joint.limits.is_some();
        if ui.checkbox(&mut on, "").changed() {
            joint.limits = on.then_some([-first, first]);
        }
        let width = (ui.available_width() - ui.spacing().item_spacing.x) / 2.0;
        match &mut joint.limits {
            Some(limits) => limits.iter_mut().for_each(|limit| _ = travel.field(ui, width, limit)),
            None => _ = ui.weak("none"),
        }
    });
    form::optional(ui, "Motor speed", &mut joint.motor_speed, "no motor", 2.0 * first, speed);
    if joint.motor_speed.is_some() {
        form::optional(ui, "Motor force", &mut joint.motor_force, "unlimited", 100.0, force.at_least(0.0));
    }
}
