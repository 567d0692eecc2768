//! The Motion tab: the selected body's speed over the run, and what changed its motion in the current step.

use egui::{Align2, FontId, RichText, Sense, Ui, vec2};
use topple_physics::Influence;

use super::{form, plot, theme};
use crate::edit::Session;

/// A row for one influence, over a bar that shows its impulse as a fraction of `greatest`.
fn row(ui: &mut Ui, influence: &Influence, greatest: f32) -> egui::Response {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 16.0), Sense::CLICK);
    let size = influence.impulse.length();
    let font = FontId::proportional(12.0);
    let color = ui.visuals().text_color();
    let bar = rect.with_max_x(rect.left() + rect.width() * size / greatest);
    ui.painter().rect_filled(bar, 2.0, theme::PLOT.gamma_multiply(if response.hovered() { 0.4 } else { 0.25 }));
    let amount = if size > 1e-4 * greatest {
        format!("{} N·s", form::format_number(size.into()))
    } else {
        format!("{} N·m·s", form::format_number(influence.angular_impulse.length().into()))
    };
    let right =
        ui.painter().text(rect.right_center() - vec2(4.0, 0.0), Align2::RIGHT_CENTER, amount, font.clone(), color);
    let painter = ui.painter_at(rect.with_max_x(right.left() - 6.0));
    painter.text(rect.left_center() + vec2(4.0, 0.0), Align2::LEFT_CENTER, influence, font, color);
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

pub(super) fn show(ui: &mut Ui, session: &mut Session) {
    ui.columns_const(|[left, right]| {
        plot::speed(left, session);
        influences(right, session);
    });
}
