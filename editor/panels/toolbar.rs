//! The bars along the top and the bottom: menus, tools, play buttons, and status.

use egui::{Align, Button, Color32, Frame, Layout, Panel, Rect, Shape, Stroke, Ui, vec2};
use glam::Vec3;

use super::commands::{Command, SPEEDS};
use super::form::{self, Unit};
use super::{Workbench, theme};
use crate::edit::{self, Prefab, Tool};

/// The bundled font has no media symbols, so these are painted.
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

fn tip(command: Command) -> String {
    let (label, key) = command.text();
    format!("{label} ({key})")
}

impl Workbench {
    pub(super) fn icon_button(&mut self, ui: &mut Ui, icon: Icon, command: Command) {
        let (enabled, lit) = (self.can(command), matches!(icon, Icon::Pause));
        let response = ui.add_enabled(enabled, Button::new("").min_size(vec2(32.0, 20.0)).selected(lit));
        icon.paint(ui, response.rect.center(), Color32::from_gray(if enabled { 235 } else { 110 }));
        self.commands.extend(response.on_hover_text(tip(command)).clicked().then_some(command));
    }

    /// Menu items, with a line between the groups.
    fn items(&mut self, ui: &mut Ui, groups: &[&[Command]]) {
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
                self.commands.extend(clicked.then_some(command));
            }
        }
    }

    fn menus(&mut self, ui: &mut Ui) {
        use Command::*;
        ui.menu_button("File", |ui| self.items(ui, &[&[New, Open, Import], &[Save, SaveAs], &[Quit]]));
        ui.menu_button("Edit", |ui| {
            let marks = [edit::Mark::Hidden, edit::Mark::Locked].map(|mark| [Mark(mark), Unmark(mark)]);
            let changes = [Duplicate, Delete, Rename, Group, Unpack, DropToGround];
            self.items(
                ui,
                &[&[Undo, Redo], &[Cut, Copy, Paste], &changes, marks.as_flattened(), &[SelectAll, Deselect]],
            );
        });
        ui.menu_button("Add", |ui| {
            let bodies = [
                Prefab::Box,
                Prefab::Sphere,
                Prefab::Capsule,
                Prefab::Cylinder,
                Prefab::Cone,
                Prefab::Character,
                Prefab::Car,
                Prefab::Door,
            ]
            .map(Add);
            let regions = [Prefab::Sensor, Prefab::Water, Prefab::Wind].map(Add);
            self.items(
                ui,
                &[&bodies, &[Prefab::Floor, Prefab::Block].map(Add), &regions, &[Add(Prefab::Empty), Import]],
            );
            ui.menu_button("Joint", |ui| self.items(ui, &[&Prefab::JOINTS.map(|kind| Add(Prefab::Joint(kind)))]));
        });
        let stays_open =
            egui::containers::menu::MenuConfig::new().close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
        egui::containers::menu::MenuButton::new("View").config(stays_open).ui(ui, |ui| {
            let overlays = &mut self.overlays;
            ui.checkbox(&mut overlays.colliders, "Colliders");
            ui.checkbox(&mut overlays.aabbs, "Bounding boxes");
            ui.checkbox(&mut overlays.contacts, "Contacts");
            ui.checkbox(&mut overlays.joints, "Joints");
            ui.checkbox(&mut overlays.sleep, "Sleep (blue: asleep)");
            ui.checkbox(&mut self.grid, "Grid");
            ui.separator();
            self.items(ui, &[&[Vec3::Y, Vec3::Z, Vec3::X].map(LookFrom), &[Frame, FrameAll, Panels]]);
        });
        self.commands.extend(ui.button("Keys").on_hover_text(tip(Keys)).clicked().then_some(Keys));
    }

    fn tools(&mut self, ui: &mut Ui) {
        let viewport = &mut self.viewport;
        for tool in [Tool::Move, Tool::Turn, Tool::Scale] {
            ui.selectable_value(&mut viewport.tool, tool, Command::Tool(tool).text().0)
                .on_hover_text(tip(Command::Tool(tool)));
        }
        ui.separator();
        ui.toggle_value(&mut self.session.shapes_collider, "Collider").on_hover_text(tip(Command::ToggleCollider));
        ui.toggle_value(&mut viewport.local, "Local").on_hover_text(tip(Command::ToggleLocal));
        ui.toggle_value(&mut viewport.snapping, "Snap")
            .on_hover_text("Drag in whole steps. Holding Ctrl does the opposite");
        let (step, unit) = match viewport.tool {
            Tool::Move => (&mut viewport.snap.metres, Unit::SIZE),
            Tool::Turn => (&mut viewport.snap.degrees, Unit::new(0.5, "°").at_least(0.1)),
            Tool::Scale => (&mut viewport.snap.factor, Unit::new(0.01, "×").at_least(0.001)),
        };
        unit.field(ui, 58.0, step).on_hover_text("The step of snapping");
    }

    fn play_buttons(&mut self, ui: &mut Ui) {
        self.icon_button(ui, if self.session.is_running() { Icon::Pause } else { Icon::Play }, Command::Play);
        self.icon_button(ui, Icon::Forward, Command::Step);
        self.icon_button(ui, Icon::Stop, Command::Reset);
        let name = |speed: f32| format!("{}× speed", form::short(speed.into()));
        egui::ComboBox::from_id_salt("speed").width(96.0).selected_text(name(self.session.speed)).show_ui(ui, |ui| {
            SPEEDS.into_iter().for_each(|speed| _ = ui.selectable_value(&mut self.session.speed, speed, name(speed)));
        });
        if self.session.is_in_run() {
            let keep = ui
                .button(Command::Keep.text().0)
                .on_hover_text(format!("Make this state the level ({})", Command::Keep.text().1));
            self.commands.extend(keep.clicked().then_some(Command::Keep));
            if self.session.has_run_edits() {
                ui.add(
                    egui::Label::new(egui::RichText::new("A reset drops edits made in a run").color(theme::ACCENT))
                        .truncate(),
                );
            }
        }
    }

    pub(super) fn toolbar(&mut self, ui: &mut Ui) {
        let fill = if self.session.is_in_run() { theme::IN_RUN } else { ui.visuals().panel_fill };
        Panel::top("toolbar").frame(Frame::NONE.fill(fill).inner_margin(egui::Margin::symmetric(8, 5))).show(
            ui,
            |ui| {
                let (style, middle) = (ui.style().clone(), ui.max_rect().center().x);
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
                        let text = match &session.notice {
                            Some(notice) if notice.is_error => egui::RichText::new(&notice.text).color(theme::BAD),
                            Some(notice) => egui::RichText::new(&notice.text),
                            None if session.is_game() && session.is_running() => egui::RichText::new(
                                "F4 pauses, Shift+F4 starts over, F11 hides the panels, a right drag orbits",
                            )
                            .weak(),
                            None => egui::RichText::new("Drag to orbit, scroll to zoom, F1 for all keys").weak(),
                        };
                        ui.add(egui::Label::new(text).truncate());
                    });
                });
            });
        });
    }

    /// Files that could not be reloaded stay in view until they can.
    pub(super) fn file_warnings(&mut self, ui: &mut Ui) {
        let files = &self.session.files;
        if files.errors.is_empty() && !files.conflict {
            return;
        }
        let is_broken = files.scene_path().is_some_and(|path| files.errors.contains_key(path));
        let (errors, conflict) = (files.errors.clone(), files.conflict && !is_broken);
        let frame = Frame::NONE.fill(Color32::from_rgb(84, 44, 40)).inner_margin(8);
        Panel::top("warnings").frame(frame).show(ui, |ui| {
            ui.visuals_mut().override_text_color = Some(Color32::WHITE);
            for error in errors.values() {
                ui.label(format!("{error}\nThe last good state stays until the file is mended."));
            }
            if conflict {
                ui.horizontal_wrapped(|ui| {
                    ui.label(format!("{} has changed on disk, and you have unsaved edits.", self.session.name()));
                    if ui.button("Load it, and lose my edits").clicked() {
                        self.session.reload_scene(true);
                    }
                    self.commands.extend(ui.button("Save mine as…").clicked().then_some(Command::SaveAs));
                });
            }
        });
    }
}
