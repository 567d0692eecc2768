//! The time that each step took, as a plot.

use std::time::Duration;

use egui::{Align2, FontId, Sense, Ui, pos2, vec2};

use super::{form, theme};
use crate::edit::Session;

/// The least of 1, 2 and 5 times a power of ten that is above `value`.
fn round_up(value: f32) -> f32 {
    let power = 10f32.powf(value.log10().floor());
    [1.0, 2.0, 5.0, 10.0].into_iter().map(|factor| factor * power).find(|&round| round > value).unwrap_or(value)
}

pub(super) fn show(ui: &mut Ui, session: &Session, frame_time: Duration, draw_calls: usize) {
    let times: Vec<f32> = session.step_times().collect();
    let (worst, budget) = (times.iter().copied().fold(0.0, f32::max), session.step_duration().as_secs_f32() * 1e3);
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = vec2(20.0, 0.0);
        match times.last() {
            Some(last) => {
                let mean = times.iter().sum::<f32>() / times.len() as f32;
                ui.label(format!(
                    "Step {last:.2} ms  ·  mean {mean:.2}  ·  worst {worst:.2}  ·  real time allows {budget:.1}"
                ))
            }
            None => ui.weak("Play, and the time of each step shows here."),
        };
        ui.weak(format!("Frame {:.1} ms of CPU  ·  {draw_calls} mesh draw calls", frame_time.as_secs_f32() * 1e3));
    });
    let (response, painter) = ui.allocate_painter(ui.available_size().max(vec2(1.0, 1.0)), Sense::hover());
    painter.rect_filled(response.rect, 3.0, ui.visuals().extreme_bg_color);
    let plot = response.rect.shrink2(vec2(6.0, 10.0)).with_min_x(response.rect.left() + 56.0);
    let top = round_up(worst.max(0.05));
    let height = |time: f32| plot.bottom() - plot.height() * time / top;
    for time in [0.0, top / 2.0, top] {
        let (at, text) = (pos2(plot.left() - 6.0, height(time)), format!("{} ms", form::short(time.into())));
        painter.hline(plot.x_range(), at.y, ui.visuals().widgets.noninteractive.bg_stroke);
        painter.text(at, Align2::RIGHT_CENTER, text, FontId::proportional(11.0), ui.visuals().weak_text_color());
    }
    if budget < top {
        painter.hline(plot.x_range(), height(budget), (1.0, theme::BAD));
    }
    let pitch = plot.width() / times.len().max(120) as f32;
    let point = |(index, &time): (usize, &f32)| pos2(plot.left() + pitch * index as f32, height(time));
    painter.line(times.iter().enumerate().map(point).collect(), egui::Stroke::new(1.0, theme::PLOT));
}
