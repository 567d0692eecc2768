//! The editor's face: egui panels over a [`Session`]. It needs no window, only an egui context.

mod commands;
mod dialogs;
mod dock;
mod form;
mod import;
mod inspector;
mod keys;
mod paint;
mod paths;
mod plot;
mod recovery;
#[cfg(test)]
mod tests;
mod theme;
mod timeline;
mod toolbar;
mod tree;
mod viewport;

use std::time::{Duration, Instant};

use egui::{Panel, Ui};
use hecs::Entity;

use self::commands::Command;
use self::dialogs::Dialog;
pub(crate) use self::theme::context;
use crate::draw::{Looks, Overlays, Pair, draw_tethers};
use crate::edit::Session;
use crate::render::{DrawList, Line, View};
use crate::space::Bounds;

pub(crate) struct Workbench {
    pub session: Session,
    looks: Looks,
    list: DrawList,
    overlays: Overlays,
    overlay_lines: [Vec<Line>; 2],
    /// The revision, overlays and selection that those lines were made for.
    overlay_key: Option<(u64, Overlays, Vec<Entity>)>,
    grid: bool,
    viewport: viewport::Viewport,
    tree: tree::Tree,
    inspector: inspector::Inspector,
    tab: Option<dock::Tab>,
    dialog: Option<Dialog>,
    /// The mesh whose collider is being chosen.
    importing: Option<Entity>,
    show_keys: bool,
    show_panels: bool,
    /// Asked for in this pass, and obeyed at its end.
    commands: Vec<Command>,
    was_typing: bool,
    /// When the last pass began, if time was passing in it.
    last_time: Option<f64>,
    /// The CPU time of the last frame without its steps, and what the steps of this one have taken.
    frame_time: Duration,
    stepping: Duration,
    /// Framing has to wait for the viewport's size.
    needs_framing: bool,
    quit: bool,
}

impl Workbench {
    pub fn new(session: Session, needs_framing: bool) -> Self {
        Self {
            looks: Looks::default(),
            list: DrawList::default(),
            overlays: Overlays::default(),
            overlay_lines: Default::default(),
            overlay_key: None,
            grid: !session.is_game(),
            viewport: Default::default(),
            tree: Default::default(),
            inspector: Default::default(),
            tab: session.is_recording().then_some(dock::Tab::Events),
            dialog: None,
            importing: None,
            show_keys: false,
            show_panels: true,
            commands: Vec::new(),
            was_typing: false,
            last_time: None,
            frame_time: Duration::ZERO,
            stepping: Duration::ZERO,
            needs_framing,
            quit: false,
            session,
        }
    }

    /// One pass: input, then gameplay and physics, then the panels. `picture` will hold [`Self::picture`].
    pub fn show(&mut self, ui: &mut Ui, picture: egui::TextureId) {
        let now = ui.input(|input| input.time);
        let elapsed = Duration::from_secs_f64(self.last_time.map_or(0.0, |last| (now - last).clamp(0.0, 1.0)));
        let playing = self.session.is_game() && self.session.is_running();
        if self.dialog.is_none() {
            self.read_keys(ui, playing || self.viewport.is_flying());
            self.take_dropped_files(ui);
        }
        self.feed_game(ui);
        let start = Instant::now();
        self.session.advance(elapsed);
        self.stepping += start.elapsed();
        let seen = (self.session.revision, self.session.selection.clone(), self.session.is_running());

        self.toolbar(ui);
        self.status_bar(ui);
        // A small window is all picture.
        if self.show_panels && ui.available_width() >= 700.0 && ui.available_height() >= 260.0 {
            let widest = ui.available_width() * 0.4;
            let side =
                |panel: Panel, size: f32, least: f32| panel.default_size(size).size_range(least.min(widest)..=widest);
            // First, so that what was being typed goes to its entity before a click in the tree selects another.
            side(Panel::right("inspector"), 300.0, 280.0).show(ui, |ui| self.inspect(ui));
            side(Panel::left("tree"), 200.0, 120.0)
                .show(ui, |ui| self.tree.show(ui, &mut self.session, &mut self.commands));
            self.dock(ui);
        }
        self.file_warnings(ui);
        self.offer_rescued(ui);
        egui::CentralPanel::no_frame().show(ui, |ui| self.show_viewport(ui, picture, elapsed));
        self.import_window(ui);
        self.keys_window(ui);
        self.show_dialog(ui);

        let commands = std::mem::take(&mut self.commands);
        commands.iter().for_each(|&command| self.obey(command));
        if !ui.input(|input| input.pointer.any_down()) {
            self.session.end_gesture();
        }
        self.was_typing = ui.ctx().text_edit_focused();
        let moving = (self.session.is_running() && self.dialog.is_none()) || self.viewport.is_flying();
        self.last_time = moving.then_some(now);
        // Panels that were laid out before a change have to show it.
        if moving
            || !commands.is_empty()
            || (seen.0, &seen.1, seen.2) != (self.session.revision, &self.session.selection, self.session.is_running())
        {
            ui.ctx().request_repaint();
        }
    }

    /// What the viewport shows.
    pub fn picture(&mut self, pixels_per_point: f32) -> (&DrawList, View) {
        let session = &self.session;
        let (world, blend) = (&session.world, session.blend());
        let posed = |entity| blend.and_then(|blend| session.physics.interpolated(entity, blend));
        let selected = session.family(&session.selection);
        self.looks.show_sleep = self.overlays.sleep;
        self.looks.draw(&mut self.list, world, posed, |entity| selected.contains(&entity));
        draw_tethers(&mut self.list, world, posed);

        let (lines, made_for) = (&mut self.overlay_lines, &mut self.overlay_key);
        let wanted = Some((session.revision, self.overlays, session.selection.clone()));
        if *made_for != wanted {
            (*lines, *made_for) = (self.overlays.lines(world, &session.physics, &selected), wanted);
        }
        self.list.lines.extend(&lines[0]);
        self.list.top_lines.extend(&lines[1]);
        if let [a, b] = session.selection[..] {
            self.list.top_lines.extend(Pair::of(world, a, b).ok().map(|pair| pair.line()));
        }
        let game_lines = session.hud().into_iter().flat_map(|hud| &hud.lines);
        self.list.lines.extend(game_lines.map(|&(from, to, color)| Line::new(from, to, color.0)));

        let size = (self.viewport.rect.size() * pixels_per_point).round();
        (
            &self.list,
            View { camera: session.view(), size: [size.x as u32, size.y as u32], pixels_per_point, grid: self.grid },
        )
    }

    /// Notes the time from a frame's input to its finished GPU commands.
    pub fn frame_took(&mut self, time: Duration) {
        self.frame_time = time.saturating_sub(std::mem::take(&mut self.stepping));
        if std::env::var_os("TOPPLE_LOG_FRAMES").is_some() {
            eprintln!(
                "frame: {:.3} ms, {} mesh draw calls",
                self.frame_time.as_secs_f64() * 1e3,
                self.list.mesh_draw_calls()
            );
        }
    }

    pub fn ask_to_quit(&mut self) {
        self.dialog = None;
        self.commands.push(Command::Quit);
    }

    pub fn has_quit(&self) -> bool {
        self.quit
    }

    /// Brings the selection into view, or with `all` or no selection the level.
    fn frame(&mut self, all: bool) {
        let session = &mut self.session;
        let ends = |&entity: &Entity| {
            session.world.get::<&topple_physics::Joint>(entity).ok().map(|joint| [Some(joint.a), joint.b])
        };
        let joined = session.selection.iter().filter_map(ends).flatten().flatten();
        let roots: Vec<_> = joined.chain(session.selection.iter().copied()).collect();
        let family = session.family(&roots);
        let bounds =
            match self.looks.bounds(&session.world, |entity| all || family.is_empty() || family.contains(&entity)) {
                bounds if all || family.is_empty() => bounds,
                bounds => match (bounds.sphere(), session.pivot()) {
                    // With some room around it.
                    (Some((center, radius)), _) => Bounds::around(center, radius * 0.9),
                    (None, pivot) => pivot.map_or(bounds, |(place, _)| Bounds::around(place, 1.0)),
                },
            };
        session.camera.frame(bounds, self.viewport.screen(session).aspect());
    }

    /// Takes up another level.
    fn replace_session(&mut self, mut session: Session) {
        self.session.abandon().into_iter().for_each(|rescuer| session.protect(rescuer));
        *self = Self { overlays: self.overlays, grid: self.grid, ..Self::new(session, true) };
    }
}
