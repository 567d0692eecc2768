//! The panel under the picture: the timeline, and tabs for problems, events, plots, layers and the config.

use egui::{Panel, RichText, Ui};
use topple_physics::PvdStatus;

use super::form::{self, Unit};
use super::question::{Dialog, Purpose};
use super::workbench::{Tab, Workbench};
use super::{motion, plot, theme, timeline};
use crate::edit::{Fault, Session};

/// A longer list has one line for each problem, so that only those in view are laid out.
const MOST_WRAPPED: usize = 50;

/// Returns whether a problem was clicked, which selects its entity.
fn problems(ui: &mut Ui, bench: &mut Workbench, faults: &[Fault]) -> bool {
    if faults.is_empty() {
        ui.weak(if bench.review.is_busy() { "Checking the level…" } else { "No problems found." });
    }
    let (session, mut clicked) = (&mut bench.session, false);
    let is_short = faults.len() <= MOST_WRAPPED;
    let mut rows = |ui: &mut Ui, faults: &[Fault]| {
        for Fault { entity, step, text, missing } in faults {
            let text = step.map_or_else(|| text.clone(), |step| format!("step {step}: {text}"));
            let row = egui::Button::selectable(entity.is_some_and(|entity| session.selection == [entity]), &text);
            ui.horizontal(|ui| {
                if let Some(file) = missing.as_ref().filter(|_| ui.button("Relink…").clicked()) {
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
    let (area, height) = (egui::ScrollArea::vertical().auto_shrink(false), ui.spacing().interact_size.y);
    if is_short {
        area.show(ui, |ui| rows(ui, faults));
    } else {
        area.show_rows(ui, height, faults.len(), |ui, visible| rows(ui, &faults[visible]));
    }
    clicked
}

fn layers(ui: &mut Ui, names: &mut [String; 32]) {
    ui.weak("Saving writes the names to layer-names.toml, for all the levels in the folder.");
    egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        ui.columns(4, |columns| {
            for (layer, name) in names.iter_mut().enumerate() {
                columns[layer % 4].horizontal(|ui| {
                    ui.monospace(format!("{layer:2}"));
                    ui.add(egui::TextEdit::singleline(name).char_limit(40).desired_width(f32::INFINITY));
                });
            }
        });
    });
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
        form::fact(left, "File", file.map_or_else(|| "none".to_owned(), |file| file.display().to_string()));
        left.weak(match (session.is_in_run(), file) {
            (true, _) => "Gravity that is changed in a run lasts until the reset.",
            (_, Some(_)) => "Saving writes gravity to this file. Edit the other keys there: it reloads.",
            (_, None) => "Saving writes changed gravity to physics.toml beside the scene.",
        });
        right.spacing_mut().item_spacing.y = 2.0;
        let (config, status) = (session.physics.config(), session.physics.pvd_status());
        form::fact(right, "Steps a second", form::short(session.settings.clock.dt().recip().into()));
        form::fact(right, "Threads", config.threads.to_string());
        form::fact(right, "Exact", if config.exact { "yes" } else { "no" });
        let color = match status {
            PvdStatus::Off => right.visuals().text_color(),
            PvdStatus::Streaming => theme::GOOD,
            _ => theme::BAD,
        };
        form::fact(right, "PVD", RichText::new(status.to_string()).color(color));
    });
}

impl Workbench {
    pub(super) fn dock(&mut self, ui: &mut Ui) {
        let mut faults = self.session.faults();
        self.review.add_to(&mut faults);
        faults.splice(0..0, self.session.file_faults());
        Panel::bottom("tabs").show(ui, |ui| {
            ui.add_space(3.0);
            ui.horizontal(|ui| {
                let problems = match faults.len() {
                    0 => RichText::new("Problems"),
                    count => RichText::new(format!("Problems ({count})")).color(theme::BAD),
                };
                let tabs = [
                    (Tab::Problems, problems),
                    (Tab::Events, "Events".into()),
                    (Tab::Motion, "Motion".into()),
                    (Tab::StepTime, "Step time".into()),
                    (Tab::Layers, "Layers".into()),
                    (Tab::Config, "Config".into()),
                ];
                for (tab, title) in tabs {
                    if ui.selectable_label(self.tab == Some(tab), title).clicked() {
                        self.tab = Some(tab).filter(|&tab| self.tab != Some(tab));
                    }
                }
            });
        });
        if let Some(tab) = self.tab {
            let tallest = (ui.available_height() * 0.6).max(1.0);
            Panel::bottom("dock").resizable(true).default_size(140.0).size_range(tallest.min(100.0)..=tallest).show(
                ui,
                |ui| {
                    ui.take_available_space();
                    ui.add_space(4.0);
                    match tab {
                        Tab::Problems if problems(ui, self, &faults) => self.frame(false),
                        Tab::Problems => {}
                        Tab::Events => timeline::events(ui, &mut self.session),
                        Tab::Motion => motion::show(ui, &mut self.session),
                        Tab::Layers => layers(ui, &mut self.session.layers.names),
                        Tab::StepTime => {
                            plot::step_time(ui, &self.session, self.frame_time, self.list.mesh_draw_calls())
                        }
                        Tab::Config => config(ui, &mut self.session),
                    }
                },
            );
        }
        Panel::bottom("timeline").show(ui, |ui| {
            ui.add_space(3.0);
            ui.horizontal(|ui| self.timeline_bar(ui));
            ui.add_space(1.0);
        });
    }
}
