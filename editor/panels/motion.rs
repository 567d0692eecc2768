//! The selected body's speed over the run, beside what changed its motion in the step on the timeline.

use egui::{Align2, FontId, RichText, Sense, Ui, vec2};
use topple_physics::Influence;

use super::{form, plot, theme};
use crate::edit::Session;

/// A row with a bar behind it, as long as its share of the `greatest` impulse.
fn row(ui: &mut Ui, part: &Influence, greatest: f32) -> egui::Response {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 16.0), Sense::CLICK);
    let (size, font, color) = (part.impulse.length(), FontId::proportional(12.0), ui.visuals().text_color());
    let bar = rect.with_max_x(rect.left() + rect.width() * size / greatest);
    ui.painter().rect_filled(bar, 2.0, theme::PLOT.gamma_multiply(if response.hovered() { 0.4 } else { 0.25 }));
    let amount = match size > 1e-4 * greatest {
        true => format!("{} N·s", form::short(size.into())),
        false => format!("{} N·m·s", form::short(part.angular_impulse.length().into())),
    };
    let right =
        ui.painter().text(rect.right_center() - vec2(4.0, 0.0), Align2::RIGHT_CENTER, amount, font.clone(), color);
    let painter = ui.painter_at(rect.with_max_x(right.left() - 6.0));
    painter.text(rect.left_center() + vec2(4.0, 0.0), Align2::LEFT_CENTER, part, font, color);
    let [impulse, moment] = [part.impulse, part.angular_impulse].map(form::triple);
    response.on_hover_text(format!("{part}\n{impulse} N·s\n{moment} N·m·s about its centre of mass"))
}

/// A click on a cause selects its entity.
fn influences(ui: &mut Ui, session: &mut Session) {
    let Some(body) = session.tracked() else { return };
    let Some(why) = session.physics.explain_motion(body) else {
        ui.weak("What changed a dynamic body's motion shows here, after a step.");
        return;
    };
    ui.label(RichText::new(format!("What changed it in step {}", session.step())).strong())
        .on_hover_text(why.to_string());
    if why.influences.is_empty() {
        ui.weak(why.to_string());
    }
    let greatest = why.influences.iter().map(|part| part.impulse.length()).fold(1e-6, f32::max);
    egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        for part in &why.influences {
            if row(ui, part, greatest).clicked() && part.entity.is_some() {
                session.select(part.entity, false);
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
