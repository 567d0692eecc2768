//! Plots of a value over the steps of a run, and the bars of a ranked list.

use std::ops::RangeInclusive;

use egui::{Align2, Color32, FontId, Painter, Rect, Response, Sense, Ui, pos2, vec2};

use super::{form, theme};
use crate::edit::{Sample, Session};

/// Rounds up to the next number that is 1, 2 or 5 times a power of ten.
pub(super) fn round_up(value: f32) -> f32 {
    let power = 10f32.powf(value.log10().floor());
    [1.0, 2.0, 5.0, 10.0].into_iter().map(|factor| factor * power).find(|&round| round > value).unwrap_or(value)
}

/// A pair of axes: steps across, and values up.
pub(super) struct Plot {
    response: Response,
    pub painter: Painter,
    pub area: Rect,
    steps: RangeInclusive<u64>,
    values: [f32; 2],
}

impl Plot {
    /// Fills the rest of `ui` with empty axes. `unit` follows each number directly.
    pub fn new(ui: &mut Ui, steps: RangeInclusive<u64>, [bottom, top]: [f32; 2], unit: &str) -> Self {
        let (response, painter) =
            ui.allocate_painter(ui.available_size().max(vec2(1.0, 1.0)), Sense::CLICK | Sense::DRAG);
        painter.rect_filled(response.rect, 3.0, ui.visuals().extreme_bg_color);
        let area = response.rect.shrink2(vec2(6.0, 10.0)).with_min_x(response.rect.left() + 56.0);
        let plot = Self { response, painter, area, steps, values: [bottom, top] };
        for value in [bottom, bottom.midpoint(top), top] {
            let at = pos2(area.left() - 6.0, plot.y(value));
            let text = format!("{}{unit}", form::format_number(value.into()));
            plot.painter.hline(area.x_range(), at.y, ui.visuals().widgets.noninteractive.bg_stroke);
            plot.painter.text(
                at,
                Align2::RIGHT_CENTER,
                text,
                FontId::proportional(11.0),
                ui.visuals().weak_text_color(),
            );
        }
        plot
    }

    fn points_per_step(&self) -> f32 {
        self.area.width().max(1.0) / (self.steps.end() - self.steps.start()).max(1) as f32
    }

    pub fn x(&self, step: u64) -> f32 {
        self.area.left() + self.points_per_step() * step.saturating_sub(*self.steps.start()) as f32
    }

    pub fn y(&self, value: f32) -> f32 {
        let [bottom, top] = self.values;
        self.area.bottom() - self.area.height() * (value - bottom) / (top - bottom)
    }

    /// The step that is nearest to `x` on screen.
    pub fn step_at(&self, x: f32) -> u64 {
        let offset = ((x - self.area.left()) / self.points_per_step()).round() as u64;
        self.steps.start().saturating_add(offset).min(*self.steps.end())
    }

    /// Marks the step that the world is at.
    pub fn mark(&self, step: u64) {
        self.painter.vline(self.x(step), self.area.y_range(), (1.0, theme::ACCENT));
    }

    /// Where the pointer is across the plot, while it is pressed on it.
    pub fn pressed_x(&self) -> Option<f32> {
        self.response.interact_pointer_pos().filter(|_| self.response.is_pointer_button_down_on()).map(|at| at.x)
    }
}

/// Plots samples over the timeline, with axes that reach at least `least_top`. Clicking the plot seeks to that step.
pub(super) fn series(ui: &mut Ui, session: &mut Session, samples: &[Sample<f32>], least_top: f32, unit: &str) {
    let Some(steps) = session.timeline() else { return };
    let values = || samples.iter().map(|sample| sample.value);
    let least = values().fold(0.0, f32::min);
    let top = round_up(values().fold(least_top, f32::max));
    let bottom = if least < -0.02 * top { -round_up(-least) } else { 0.0 };
    let last = *steps.end();
    let plot = Plot::new(ui, steps, [bottom, top], unit);

    // A sample holds until the step before the next one, so each gives two corners of the line.
    let ends = samples.iter().skip(1).map(|next| next.step - 1).chain([last]);
    let corners =
        |(sample, end): (&Sample<f32>, u64)| [sample.step, end].map(|step| pos2(plot.x(step), plot.y(sample.value)));
    let mut points: Vec<_> = samples.iter().zip(ends).flat_map(corners).collect();
    points.dedup_by(|a, b| a.distance(*b) < 1.0);
    plot.painter.line(points, egui::Stroke::new(1.0, theme::PLOT));
    plot.mark(session.step());
    if let Some(x) = plot.pressed_x() {
        session.seek(plot.step_at(x));
    }
}

/// A row with `text` on the left and `amount` on the right, over a bar that fills `fraction` of it.
pub(super) fn bar(ui: &mut Ui, text: impl ToString, amount: &str, fraction: f32, color: Color32) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 16.0), Sense::CLICK);
    let font = FontId::proportional(12.0);
    let text_color = ui.visuals().text_color();
    let bar = rect.with_max_x(rect.left() + (rect.width() * fraction).max(3.0));
    ui.painter().rect_filled(bar, 2.0, color.gamma_multiply(if response.hovered() { 0.55 } else { 0.4 }));
    let right =
        ui.painter().text(rect.right_center() - vec2(4.0, 0.0), Align2::RIGHT_CENTER, amount, font.clone(), text_color);
    let painter = ui.painter_at(rect.with_max_x(right.left() - 6.0));
    painter.text(rect.left_center() + vec2(5.0, 0.0), Align2::LEFT_CENTER, text, font, text_color);
    response
}
