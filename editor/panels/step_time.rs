//! The Step time tab: each step's time by phase, and the phases and the costliest islands of the current step.

use std::time::Duration;

use egui::{Color32, Rect, RichText, Ui, vec2};

use super::plot::{self, Plot};
use super::theme;
use crate::edit::{Session, StepTime};

/// The colours of the game's tick and of the phases, in order.
const COLORS: [Color32; 9] = [
    Color32::from_rgb(170, 176, 186),
    Color32::from_rgb(240, 200, 90),
    Color32::from_rgb(240, 140, 200),
    Color32::from_rgb(110, 220, 230),
    theme::PLOT,
    theme::GOOD,
    theme::BAD,
    Color32::from_rgb(184, 140, 250),
    Color32::from_rgb(200, 160, 120),
];
/// The width of a bar of the plot, in points. One that covers several steps shows the slowest.
const BAR_WIDTH: f32 = 2.0;
/// A click goes to the slowest step within this many points, so that a thin spike is easy to hit.
const CLICK_RADIUS: f32 = 5.0;
/// The fewest steps that the plot has room for.
const MIN_STEPS: u64 = 120;
const MAX_ISLANDS: usize = 20;

/// The time of one part of a step.
struct Slice {
    name: &'static str,
    color: Color32,
    time: Duration,
}

fn slices(step: &StepTime) -> impl Iterator<Item = Slice> {
    let phases = step.stats.times.iter().map(|(phase, time)| (phase.name(), time));
    let parts = std::iter::once(("game", step.game)).chain(phases);
    parts.zip(COLORS.into_iter().cycle()).map(|((name, time), color)| Slice { name, color, time })
}

fn milliseconds(time: Duration) -> f32 {
    time.as_secs_f32() * 1e3
}

/// Plots the steps. Clicking the plot seeks to the slowest step near the pointer.
fn plot_steps(ui: &mut Ui, session: &mut Session) {
    let (Some(times), Some(steps)) = (session.step_times(), session.timeline()) else { return };
    let top = plot::round_up(times.slowest(..).map_or(0.0, |(_, time)| milliseconds(time.total())).max(0.05));
    let (first, last) = steps.into_inner();
    let plot = Plot::new(ui, first..=last.max(first + MIN_STEPS), [0.0, top], " ms");
    let slowest_near = |x: f32, radius: f32| times.slowest(plot.step_at(x - radius)..=plot.step_at(x + radius));
    for bar in 0..=(plot.area.width() / BAR_WIDTH) as u32 {
        let x = plot.area.left() + bar as f32 * BAR_WIDTH;
        let Some((_, step)) = slowest_near(x, BAR_WIDTH / 2.0) else { continue };
        let mut below = 0.0;
        for Slice { color, time, .. } in slices(step) {
            let above = below + milliseconds(time);
            let rect = Rect::from_x_y_ranges(x - BAR_WIDTH / 2.0..=x + BAR_WIDTH / 2.0, plot.y(above)..=plot.y(below));
            plot.painter.add(egui::epaint::RectShape::filled(rect, 0.0, color).with_round_to_pixels(false));
            below = above;
        }
    }
    let budget = milliseconds(session.step_duration());
    if budget < top {
        plot.painter.hline(plot.area.x_range(), plot.y(budget), (1.0, theme::BAD));
    }
    plot.mark(session.step());
    if let Some((step, _)) = plot.pressed_x().and_then(|x| slowest_near(x, CLICK_RADIUS)) {
        session.seek(step);
    }
}

fn phases(ui: &mut Ui, step: u64, time: &StepTime) {
    let total = milliseconds(time.total());
    ui.add(egui::Label::new(RichText::new(format!("Step {step}: {total:.2} ms")).strong()).truncate());
    let mut slices: Vec<Slice> = slices(time).collect();
    slices.sort_by_key(|slice| std::cmp::Reverse(slice.time));
    egui::ScrollArea::vertical().id_salt("phases").auto_shrink(false).show(ui, |ui| {
        for Slice { name, color, time } in slices {
            let time = milliseconds(time);
            plot::bar(ui, name, &format!("{time:.2}"), time / total.max(1e-6), color);
        }
    });
}

/// Lists the costliest islands. Returns whether one was clicked, which selects its bodies.
fn islands(ui: &mut Ui, session: &mut Session, time: &StepTime) -> bool {
    ui.add(egui::Label::new(RichText::new(time.stats.to_string()).strong()).truncate());
    let islands = session.physics.islands();
    let total = islands.iter().map(|island| island.cost()).sum::<u64>().max(1);
    let mut is_clicked = false;
    egui::ScrollArea::vertical().id_salt("islands").auto_shrink(false).show(ui, |ui| {
        for island in islands.into_iter().take(MAX_ISLANDS) {
            let fraction = island.cost() as f32 / total as f32;
            let row = plot::bar(ui, &island, &format!("{:.0}%", 100.0 * fraction), fraction, theme::PLOT);
            if row
                .on_hover_text(format!("{island}\nIts part of the solver's work, by estimate. Click to select it."))
                .clicked()
            {
                // The inspector shows the last, which should be the body that asks for the most iterations.
                session.selection = island.bodies.into_iter().rev().collect();
                is_clicked = true;
            }
        }
    });
    is_clicked
}

fn summary(ui: &mut Ui, session: &Session, frame_time: Duration, draw_calls: usize) {
    let steps = session.step_times().into_iter().flat_map(|times| times.iter());
    let times: Vec<f32> = steps.map(|(_, time)| milliseconds(time.total())).collect();
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = vec2(20.0, 0.0);
        if times.is_empty() {
            ui.weak("Play to see how long each step takes. Then click a spike to see why.");
        } else {
            let mean = times.iter().sum::<f32>() / times.len() as f32;
            let worst = times.iter().copied().fold(0.0, f32::max);
            let budget = milliseconds(session.step_duration());
            ui.label(format!("Mean {mean:.2} ms  ·  worst {worst:.2}  ·  real-time budget {budget:.1}"));
        }
        ui.weak(format!("Frame {:.1} ms of CPU  ·  {draw_calls} mesh draw calls", milliseconds(frame_time)));
    });
}

/// Returns whether an island was selected.
pub(super) fn show(ui: &mut Ui, session: &mut Session, frame_time: Duration, draw_calls: usize) -> bool {
    summary(ui, session, frame_time, draw_calls);
    let area = ui.available_rect_before_wrap();
    let column = |ui: &mut Ui, from: f32, to: f32| {
        let [left, right] = [from, to].map(|fraction| area.left() + area.width() * fraction);
        let rect = Rect::from_x_y_ranges(left..=(right - 6.0).max(left), area.y_range());
        let mut column = ui.new_child(egui::UiBuilder::new().max_rect(rect));
        column.spacing_mut().item_spacing.y = 2.0;
        column
    };
    plot_steps(&mut column(ui, 0.0, 0.37), session);
    let Some(&time) = session.step_times().and_then(|times| times.get(session.step())) else { return false };
    phases(&mut column(ui, 0.37, 0.54), session.step(), &time);
    islands(&mut column(ui, 0.54, 1.0), session, &time)
}
