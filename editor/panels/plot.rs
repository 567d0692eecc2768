//! The plots of step time and of the selected body's speed.

use std::time::Duration;

use egui::{Align2, FontId, Sense, Ui, pos2, vec2};

use super::{form, theme};
use crate::edit::{Session, label};

/// Rounds up to the next number that is 1, 2 or 5 times a power of ten.
fn round_up(value: f32) -> f32 {
    let power = 10f32.powf(value.log10().floor());
    [1.0, 2.0, 5.0, 10.0].into_iter().map(|factor| factor * power).find(|&round| round > value).unwrap_or(value)
}

/// Fills the panel with empty axes from 0 to `top`. Returns the response, the painter and the plot's area.
fn axes(ui: &mut Ui, top: f32, unit: &str) -> (egui::Response, egui::Painter, egui::Rect) {
    let (response, painter) = ui.allocate_painter(ui.available_size().max(vec2(1.0, 1.0)), Sense::CLICK | Sense::DRAG);
    painter.rect_filled(response.rect, 3.0, ui.visuals().extreme_bg_color);
    let plot = response.rect.shrink2(vec2(6.0, 10.0)).with_min_x(response.rect.left() + 56.0);
    for fraction in [0.0, 0.5, 1.0] {
        let at = pos2(plot.left() - 6.0, plot.bottom() - plot.height() * fraction);
        let text = format!("{} {unit}", form::format_number((top * fraction).into()));
        painter.hline(plot.x_range(), at.y, ui.visuals().widgets.noninteractive.bg_stroke);
        painter.text(at, Align2::RIGHT_CENTER, text, FontId::proportional(11.0), ui.visuals().weak_text_color());
    }
    (response, painter, plot)
}

/// Plots the selected body's speed. Clicking the plot seeks to that step.
pub(super) fn speed(ui: &mut Ui, session: &mut Session) {
    let samples: Vec<_> = session.trail().collect();
    let (Some(body), Some(steps), [_, ..]) = (session.trailed_body(), session.timeline(), &samples[..]) else {
        ui.weak("Select a body in a run, to see its speed at each step and what changed it.");
        return;
    };
    let max_speed = samples.iter().map(|sample| sample.speed).fold(0.0, f32::max);
    let now = session.physics.velocity(body).map_or(0.0, |velocity| velocity.linear.length());
    ui.label(format!("{}: {now:.2} m/s  ·  max {max_speed:.2}", label(&session.world, body)));
    let top = round_up(max_speed.max(0.5));
    let (response, painter, plot) = axes(ui, top, "m/s");
    let (first, last) = steps.into_inner();
    let width = plot.width().max(1.0);
    let span = (last - first).max(1) as f32;
    let x = |step: u64| plot.left() + width * step.saturating_sub(first) as f32 / span;
    // A sample holds until the step before the next one, so each gives two corners of the line.
    let ends = samples.iter().skip(1).map(|next| next.step - 1).chain([last]);
    let corners =
        samples.iter().zip(ends).flat_map(|(sample, end)| [sample.step, end].map(|step| (step, sample.speed)));
    let mut points: Vec<_> =
        corners.map(|(step, speed)| pos2(x(step), plot.bottom() - plot.height() * speed / top)).collect();
    points.dedup_by(|a, b| a.distance(*b) < 1.0);
    painter.line(points, egui::Stroke::new(1.0, theme::PLOT));
    painter.vline(x(session.step()), plot.y_range(), (1.0, theme::ACCENT));
    if let Some(pointer) = response.interact_pointer_pos()
        && response.is_pointer_button_down_on()
    {
        session.seek(first + (((pointer.x - plot.left()) / width).clamp(0.0, 1.0) * span).round() as u64);
    }
}

pub(super) fn step_time(ui: &mut Ui, session: &Session, frame_time: Duration, draw_calls: usize) {
    let times: Vec<f32> = session.step_times().collect();
    let worst = times.iter().copied().fold(0.0, f32::max);
    let budget = session.step_duration().as_secs_f32() * 1e3;
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = vec2(20.0, 0.0);
        match times.last() {
            Some(last) => {
                let mean = times.iter().sum::<f32>() / times.len() as f32;
                ui.label(format!(
                    "Step {last:.2} ms  ·  mean {mean:.2}  ·  worst {worst:.2}  ·  real-time budget {budget:.1}"
                ))
            }
            None => ui.weak("Play to see how long each step takes."),
        };
        ui.weak(format!("Frame {:.1} ms of CPU  ·  {draw_calls} mesh draw calls", frame_time.as_secs_f32() * 1e3));
    });
    let top = round_up(worst.max(0.05));
    let (_, painter, plot) = axes(ui, top, "ms");
    let height = |time: f32| plot.bottom() - plot.height() * time / top;
    if budget < top {
        painter.hline(plot.x_range(), height(budget), (1.0, theme::BAD));
    }
    let spacing = plot.width() / times.len().max(120) as f32;
    let point = |(index, &time): (usize, &f32)| pos2(plot.left() + spacing * index as f32, height(time));
    painter.line(times.iter().enumerate().map(point).collect(), egui::Stroke::new(1.0, theme::PLOT));
}
