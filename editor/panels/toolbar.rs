//! The toolbar with its menus, tools and play buttons; the status bar; and the banner for file errors.

use egui::{Align, Button, Color32, Frame, Layout, Panel, Rect, Shape, Stroke, Ui, vec2};
use glam::Vec3;

use super::commands::{Command, SPEEDS};
use super::form::{self, Unit};
use super::{Workbench, theme};
use crate::draw::Shading;
use crate::edit::{self, Preset, Tool};

/// A playback icon. These are painted, because the bundled font has no media symbols.
#[derive(Clone, Copy)]
pub(super) enum Icon {
    Play,
    Pause,
    Stop,
    Forward,
    Back,
}

impl Icon {
    fn paint(self, ui: &Ui, at: egui::Pos2, color: Color32) {
        let bar = |x: f32, width: f32| {
            Shape::rect_filled(Rect::from_center_size(at + vec2(x, 0.0), vec2(width, 10.0)), 0.0, color)
        };
        let arrow = |base: f32, tip: f32| {
            let down = (tip - base).signum() * 5.5;
            Shape::convex_polygon(
                vec![at + vec2(base, -down), at + vec2(tip, 0.0), at + vec2(base, down)],
                color,
                Stroke::NONE,
            )
        };
        ui.painter().extend(match self {
            Self::Play => vec![arrow(-4.0, 6.0)],
            Self::Pause => vec![bar(-3.0, 3.0), bar(3.0, 3.0)],
            Self::Stop => vec![bar(0.0, 10.0)],
            Self::Forward => vec![arrow(-5.0, 3.0), bar(4.0, 2.0)],
            Self::Back => vec![arrow(5.0, -3.0), bar(-4.0, 2.0)],
        });
    }
}

fn tooltip(command: Command) -> String {
    let (label, key) = command.text();
    format!("{label} ({key})")
}

impl Workbench {
    pub(super) fn icon_button(&mut self, ui: &mut Ui, icon: Icon, command: Command) {
        let enabled = self.can(command);
        let is_highlighted = matches!(icon, Icon::Pause);
        let response = ui.add_enabled(enabled, Button::new("").min_size(vec2(32.0, 20.0)).selected(is_highlighted));
        icon.paint(ui, response.rect.center(), Color32::from_gray(if enabled { 235 } else { 110 }));
        if response.on_hover_text(tooltip(command)).clicked() {
            self.commands.push(command);
        }
    }

    /// Shows menu items, with a separator between the groups.
    fn menu_items(&mut self, ui: &mut Ui, groups: &[&[Command]]) {
        ui.set_min_width(150.0);
        for (index, group) in groups.iter().enumerate() {
            if index > 0 {
                ui.separator();
            }
            for &command in *group {
                let (label, key) = command.text();
                let step = match command {
                    Command::Undo => self.session.undo_label(),
                    Command::Redo => self.session.redo_label(),
                    _ => None,
                };
                let label = step.map_or_else(|| label.to_owned(), |step| format!("{label}: {step}"));
                let clicked = ui.add_enabled(self.can(command), Button::new(label).shortcut_text(key)).clicked();
                if clicked {
                    self.commands.push(command);
                }
            }
        }
    }

    fn menus(&mut self, ui: &mut Ui) {
        use Command::*;
        ui.menu_button("File", |ui| self.menu_items(ui, &[&[New, Open, Import], &[Save, SaveAs, SavePrefab], &[Quit]]));
        ui.menu_button("Edit", |ui| {
            let marks = [edit::Mark::Hidden, edit::Mark::Locked].map(|mark| [Mark(mark), Unmark(mark)]);
            let changes = [Duplicate, Delete, Rename, Group, SavePrefab, Unpack, DropToGround];
            self.menu_items(
                ui,
                &[&[Undo, Redo], &[Cut, Copy, Paste], &changes, marks.as_flattened(), &[SelectAll, Deselect]],
            );
        });
        ui.menu_button("Add", |ui| {
            let bodies = [
                Preset::Box,
                Preset::Sphere,
                Preset::Capsule,
                Preset::Cylinder,
                Preset::Cone,
                Preset::Character,
                Preset::Car,
                Preset::Door,
            ]
            .map(Add);
            let regions = [Preset::Sensor, Preset::Water, Preset::Wind].map(Add);
            self.menu_items(
                ui,
                &[&bodies, &[Preset::Floor, Preset::Block].map(Add), &regions, &[Add(Preset::Empty), Import]],
            );
            ui.menu_button("Joint", |ui| self.menu_items(ui, &[&Preset::JOINTS.map(|kind| Add(Preset::Joint(kind)))]));
        });
        let stays_open =
            egui::containers::menu::MenuConfig::new().close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
        egui::containers::menu::MenuButton::new("View").config(stays_open).ui(ui, |ui| {
            for shading in Shading::ALL {
                ui.radio_value(&mut self.drawables.shading, shading, shading.label());
            }
            ui.separator();
            let overlays = &mut self.overlays;
            ui.checkbox(&mut overlays.colliders, "Colliders");
            ui.checkbox(&mut overlays.aabbs, "Bounding boxes");
            ui.checkbox(&mut overlays.contacts, "Contacts");
            ui.checkbox(&mut overlays.joints, "Joints");
            ui.checkbox(&mut overlays.sleep, "Sleep (blue: asleep)");
            ui.checkbox(&mut self.grid, "Grid");
            ui.separator();
            self.menu_items(ui, &[&[Vec3::Y, Vec3::Z, Vec3::X].map(LookFrom), &[NextShading, Frame, FrameAll, Panels]]);
        });
        if ui.button("Shortcuts").on_hover_text(tooltip(Shortcuts)).clicked() {
            self.commands.push(Shortcuts);
        }
    }

    fn tools(&mut self, ui: &mut Ui) {
        let viewport = &mut self.viewport;
        for tool in [Tool::Move, Tool::Rotate, Tool::Scale] {
            ui.selectable_value(&mut viewport.tool, tool, Command::Tool(tool).text().0)
                .on_hover_text(tooltip(Command::Tool(tool)));
        }
        ui.separator();
        ui.toggle_value(&mut self.session.edits_collider, "Collider").on_hover_text(tooltip(Command::ToggleCollider));
        ui.toggle_value(&mut viewport.local, "Local").on_hover_text(tooltip(Command::ToggleLocal));
        ui.toggle_value(&mut viewport.snapping, "Snap")
            .on_hover_text("Drag in fixed increments. Hold Ctrl to invert this");
        let (step, unit) = match viewport.tool {
            Tool::Move => (&mut viewport.snap.metres, Unit::SIZE),
            Tool::Rotate => (&mut viewport.snap.degrees, Unit::new(0.5, "°").at_least(0.1)),
            Tool::Scale => (&mut viewport.snap.factor, Unit::new(0.01, "×").at_least(0.001)),
        };
        unit.field(ui, 58.0, step).on_hover_text("Snap increment");
    }

    fn play_buttons(&mut self, ui: &mut Ui) {
        self.icon_button(ui, if self.session.is_running() { Icon::Pause } else { Icon::Play }, Command::Play);
        self.icon_button(ui, Icon::Forward, Command::Step);
        self.icon_button(ui, Icon::Stop, Command::Reset);
        let name = |speed: f32| format!("{}× speed", form::format_number(speed.into()));
        egui::ComboBox::from_id_salt("speed").width(96.0).selected_text(name(self.session.speed)).show_ui(ui, |ui| {
            for speed in SPEEDS {
                ui.selectable_value(&mut self.session.speed, speed, name(speed));
            }
        });
        if self.session.is_in_run() {
            let keep = ui
                .button(Command::Keep.text().0)
                .on_hover_text(format!("Make this state the level ({})", Command::Keep.text().1));
            if keep.clicked() {
                self.commands.push(Command::Keep);
            }
            if self.session.has_run_edits()
                && ui
                    .button(Command::Discard.text().0)
                    .on_hover_text("Reset without the edits made in this run")
                    .clicked()
            {
                self.commands.push(Command::Discard);
            }
        }
    }

    pub(super) fn toolbar(&mut self, ui: &mut Ui) {
        let fill = if self.session.is_in_run() { theme::IN_RUN } else { ui.visuals().panel_fill };
        Panel::top("toolbar").frame(Frame::NONE.fill(fill).inner_margin(egui::Margin::symmetric(8, 5))).show(
            ui,
            |ui| {
                let style = ui.style().clone();
                let middle = ui.max_rect().center().x;
                egui::MenuBar::new().ui(ui, |ui| {
                    ui.spacing_mut().button_padding = vec2(6.0, 2.0);
                    self.menus(ui);
                    ui.set_style(style);
                    ui.separator();
                    self.tools(ui);
                    ui.add_space((middle - 100.0 - ui.cursor().left()).max(12.0));
                    self.play_buttons(ui);
                });
            },
        );
    }

    pub(super) fn status_bar(&mut self, ui: &mut Ui) {
        let session = &self.session;
        Panel::bottom("status").show(ui, |ui| {
            ui.horizontal(|ui| {
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    let state = match (session.is_running(), session.is_in_run()) {
                        (true, _) => "running",
                        (_, true) => "paused in a run",
                        _ => "editing",
                    };
                    ui.weak(format!("{} entities  ·  {state}", session.world.len()));
                    ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                        let text = match session.status.notice() {
                            Some(notice) if notice.is_error => egui::RichText::new(&notice.text).color(theme::BAD),
                            Some(notice) => egui::RichText::new(&notice.text),
                            None if session.is_game() && session.is_running() => egui::RichText::new(
                                "F4 pauses, Shift+F4 restarts, F11 hides the panels, right-drag orbits",
                            )
                            .weak(),
                            None => egui::RichText::new("Drag to orbit, scroll to zoom, F1 for shortcuts").weak(),
                        };
                        ui.add(egui::Label::new(text).truncate());
                    });
                });
            });
        });
    }

    /// Shows a banner for as long as a file fails to reload or conflicts with unsaved edits.
    pub(super) fn file_warnings(&mut self, ui: &mut Ui) {
        let files = &self.session.files;
        if files.errors.is_empty() && !files.conflict {
            return;
        }
        let is_broken = files.scene_path().is_some_and(|path| files.errors.contains_key(path));
        let errors = files.errors.clone();
        let conflict = files.conflict && !is_broken;
        let frame = Frame::NONE.fill(Color32::from_rgb(84, 44, 40)).inner_margin(8);
        Panel::top("warnings").frame(frame).show(ui, |ui| {
            ui.visuals_mut().override_text_color = Some(Color32::WHITE);
            for error in errors.values() {
                ui.label(format!("{error}\nThe last good version stays loaded until the file is fixed."));
            }
            if conflict {
                ui.horizontal_wrapped(|ui| {
                    ui.label(format!("{} has changed on disk, and you have unsaved edits.", self.session.name()));
                    if ui.button("Reload and discard my edits").clicked() {
                        self.session.reload_scene(true);
                    }
                    if ui.button("Save mine as…").clicked() {
                        self.commands.push(Command::SaveAs);
                    }
                });
            }
        });
    }
}
