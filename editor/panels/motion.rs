//! The Motion tab: the selected body's speed over the run, and what changed its motion in the current step. For a
//! joint, its angle, force and torque over the run.

use egui::{RichText, Ui};
use hecs::Entity;
use topple_physics::{Influence, Joint};

use super::{form, plot, theme};
use crate::edit::{JointReading, Sample, Session, label};

/// A row for one influence, over a bar that shows its impulse as a fraction of `greatest`.
fn row(ui: &mut Ui, influence: &Influence, greatest: f32) -> egui::Response {
    let size = influence.impulse.length();
    let amount = if size > 1e-4 * greatest {
        format!("{} N·s", form::format_number(size.into()))
    } else {
        format!("{} N·m·s", form::format_number(influence.angular_impulse.length().into()))
    };
    let response = plot::bar(ui, influence, &amount, size / greatest, theme::PLOT);
    let [impulse, angular_impulse] = [influence.impulse, influence.angular_impulse].map(form::format_vector);
    response.on_hover_text(format!("{influence}\n{impulse} N·s\n{angular_impulse} N·m·s about its centre of mass"))
}

/// Lists the influences on the selected body. Clicking one selects the entity that caused it.
fn influences(ui: &mut Ui, session: &mut Session) {
    let Some(body) = session.trailed_body() else { return };
    let Some(explanation) = session.physics.explain_motion(body) else {
        ui.weak("After a step, this shows what changed a dynamic body's motion.");
        return;
    };
    ui.label(RichText::new(format!("What changed its motion in step {}", session.step())).strong())
        .on_hover_text(explanation.to_string());
    if explanation.influences.is_empty() {
        ui.weak(explanation.to_string());
    }
    let greatest = explanation.influences.iter().map(|influence| influence.impulse.length()).fold(1e-6, f32::max);
    egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        for influence in &explanation.influences {
            if row(ui, influence, greatest).clicked() && influence.entity.is_some() {
                session.select(influence.entity, false);
            }
        }
    });
}

fn speed(ui: &mut Ui, session: &mut Session) {
    let samples: Vec<_> = session.trail().map(|Sample { step, value }| Sample { step, value: value.speed }).collect();
    let Some(body) = session.trailed_body().filter(|_| !samples.is_empty()) else {
        ui.weak("In a run, select a body to see its speed and what changed it, or a joint to see its load.");
        return;
    };
    let max_speed = samples.iter().map(|sample| sample.value).fold(0.0, f32::max);
    let now = session.physics.velocity(body).map_or(0.0, |velocity| velocity.linear.length());
    ui.label(format!("{}: {now:.2} m/s  ·  max {max_speed:.2}", label(&session.world, body)));
    plot::series(ui, session, &samples, 0.5, " m/s");
}

/// Plots the one of a joint's readings that `pick` chooses.
fn joint_plot(
    ui: &mut Ui,
    session: &mut Session,
    joint: Entity,
    (title, unit): (&str, &str),
    pick: fn(JointReading) -> f32,
) {
    let samples: Vec<_> =
        session.joint_trail(joint).map(|Sample { step, value }| Sample { step, value: pick(value) }).collect();
    let now = samples.iter().rfind(|sample| sample.step <= session.step()).map_or(0.0, |sample| sample.value);
    let max = samples.iter().map(|sample| sample.value).fold(now, f32::max);
    ui.add(egui::Label::new(format!("{title}: {now:.2}{unit}  ·  max {max:.2}")).truncate());
    plot::series(ui, session, &samples, 0.1, unit);
}

pub(super) fn show(ui: &mut Ui, session: &mut Session) {
    let with_label =
        |&entity: &Entity| Some((entity, JointReading::position_label(&*session.world.get::<&Joint>(entity).ok()?)));
    match session.selection.last().and_then(with_label).filter(|_| session.is_in_run()) {
        Some((joint, position_label)) => ui.columns_const(|[position, force, torque]| {
            joint_plot(position, session, joint, position_label, |reading| reading.position);
            joint_plot(force, session, joint, ("Force", " N"), |reading| reading.force);
            joint_plot(torque, session, joint, ("Torque", " N·m"), |reading| reading.torque);
        }),
        None => ui.columns_const(|[left, right]| {
            speed(left, session);
            influences(right, session);
        }),
    }
}
