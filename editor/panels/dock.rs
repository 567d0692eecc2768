//! The panel under the viewport: the timeline, and tabs for problems, events, plots, layers and the config.

use egui::{Panel, RichText, Ui};
use topple_physics::PvdStatus;

use super::commands::Command;
use super::dialog_state::{Dialog, Purpose};
use super::form::{self, Unit};
use super::toolbar::Icon;
use super::workbench::{Tab, Workbench};
use super::{layers, motion, step_time, theme, timeline};
use crate::edit::{Problem, Session};

/// A list with more problems than this shows each on one line, so that only the visible rows need layout.
const MAX_WRAPPED_ROWS: usize = 50;

/// The Problems tab. Returns whether a problem was clicked, which selects its entity.
fn problems_tab(ui: &mut Ui, bench: &mut Workbench, problems: &[Problem]) -> bool {
    if problems.is_empty() {
        ui.weak(if bench.background_check.is_busy() { "Checking the level…" } else { "No problems found." });
    }
    let session = &mut bench.session;
    let mut clicked = false;
    let is_short = problems.len() <= MAX_WRAPPED_ROWS;
    let mut rows = |ui: &mut Ui, problems: &[Problem]| {
        for Problem { entity, step, text, missing } in problems {
            let text = step.map_or_else(|| text.clone(), |step| format!("step {step}: {text}"));
            let row = egui::Button::selectable(entity.is_some_and(|entity| session.selection == [entity]), &text);
            ui.horizontal(|ui| {
                if let Some(file) = missing
                    && ui.button("Relink…").clicked()
                {
                    bench.dialog = Some(Dialog::path(Purpose::Relink(file.clone()), session));
                }
                let row = if is_short { ui.add(row.wrap()) } else { ui.add(row.truncate()).on_hover_text(&text) };
                if row.clicked() {
                    session.select(*entity, false);
                    clicked = true;
                }
            });
        }
    };
    let area = egui::ScrollArea::vertical().auto_shrink(false);
    let height = ui.spacing().interact_size.y;
    if is_short {
        area.show(ui, |ui| rows(ui, problems));
    } else {
        area.show_rows(ui, height, problems.len(), |ui, visible| rows(ui, &problems[visible]));
    }
    clicked
}

fn config(ui: &mut Ui, session: &mut Session) {
    ui.spacing_mut().item_spacing.x = 16.0;
    ui.columns_const(|[left, right]| {
        left.spacing_mut().item_spacing.x = 6.0;
        let mut gravity = session.physics.gravity();
        form::vector(left, "Gravity", &mut gravity, Unit::ACCELERATION);
        if gravity != session.physics.gravity() {
            session.set_gravity(gravity);
        }
        let file = session.settings.config_file.as_ref();
        form::read_only(left, "File", file.map_or_else(|| "none".to_owned(), |file| file.display().to_string()));
        left.weak(match (session.is_in_run(), file) {
            (true, _) => "Gravity changed during a run is an edit like any other.",
            (_, Some(_)) => "Saving writes gravity to this file. Edit the other keys in the file; it reloads.",
            (_, None) => "Saving writes changed gravity to physics.toml beside the scene.",
        });
        right.spacing_mut().item_spacing.y = 2.0;
        let config = session.physics.config();
        let status = session.physics.pvd_status();
        form::read_only(
            right,
            "Step rate",
            format!("{} Hz", form::format_number(session.settings.clock.dt().recip().into())),
        );
        form::read_only(right, "Threads", config.threads.to_string());
        form::read_only(right, "Exact", if config.exact { "yes" } else { "no" });
        let color = match status {
            PvdStatus::Off => right.visuals().text_color(),
            PvdStatus::Streaming => theme::GOOD,
            _ => theme::BAD,
        };
        form::read_only(right, "PVD", RichText::new(status.to_string()).color(color));
    });
}

pub(super) fn show(ui: &mut Ui, bench: &mut Workbench) {
    let mut problems = bench.session.problems();
    bench.background_check.add_to(&mut problems);
    problems.splice(0..0, bench.session.warnings.problems(&bench.session.world));
    Panel::bottom("tabs").show(ui, |ui| {
        ui.add_space(3.0);
        ui.horizontal(|ui| {
            let problems_title = match problems.len() {
                0 => RichText::new("Problems"),
                count => RichText::new(format!("Problems ({count})")).color(theme::BAD),
            };
            let tabs = [
                (Tab::Problems, problems_title),
                (Tab::Events, "Events".into()),
                (Tab::Motion, "Motion".into()),
                (Tab::StepTime, "Step time".into()),
                (Tab::Layers, "Layers".into()),
                (Tab::Config, "Config".into()),
            ];
            for (tab, title) in tabs {
                if ui.selectable_label(bench.tab == Some(tab), title).clicked() {
                    // Clicking the open tab closes it.
                    bench.tab = if bench.tab == Some(tab) { None } else { Some(tab) };
                }
            }
        });
    });
    if let Some(tab) = bench.tab {
        let max_height = (ui.available_height() * 0.6).max(1.0);
        Panel::bottom("dock").resizable(true).default_size(140.0).size_range(max_height.min(100.0)..=max_height).show(
            ui,
            |ui| {
                ui.take_available_space();
                ui.add_space(4.0);
                match tab {
                    Tab::Problems if problems_tab(ui, bench, &problems) => bench.frame(false),
                    Tab::Problems => {}
                    Tab::Events => timeline::events(ui, &mut bench.session),
                    Tab::Motion => motion::show(ui, &mut bench.session),
                    Tab::Layers => layers::show(ui, &mut bench.session),
                    Tab::StepTime => {
                        if step_time::show(ui, &mut bench.session, bench.frame_time, bench.list.mesh_draw_calls()) {
                            bench.frame(false);
                        }
                    }
                    Tab::Config => config(ui, &mut bench.session),
                }
            },
        );
    }
    Panel::bottom("timeline").show(ui, |ui| {
        ui.add_space(3.0);
        ui.horizontal(|ui| {
            bench.icon_button(ui, Icon::Back, Command::StepBack);
            bench.icon_button(ui, Icon::Forward, Command::Step);
            timeline::bar(ui, &mut bench.session);
        });
        ui.add_space(1.0);
    });
}
