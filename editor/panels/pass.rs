//! One egui pass over the panels, and the draw list for the viewport.

use std::time::{Duration, Instant};

use egui::{Panel, Ui};

use super::workbench::Workbench;
use super::{dock, recovery, shortcuts, viewport_panel};
use crate::draw::{IslandColors, Pair, Shading, draw_motion, draw_tethers};
use crate::edit::{self, Mark, Session};
use crate::render::{DrawList, Line, View};

/// How often background work is polled while nothing else causes a frame.
const POLL_INTERVAL: Duration = Duration::from_millis(200);

impl Workbench {
    /// Runs one pass: input, then gameplay and physics, then the panels. `picture` is the texture that the viewport's
    /// draw list will be rendered to.
    pub fn show(&mut self, ui: &mut Ui, picture: egui::TextureId) {
        let now = ui.input(|input| input.time);
        let elapsed = Duration::from_secs_f64(self.last_time.map_or(0.0, |last| (now - last).clamp(0.0, 1.0)));
        if self.dialog.is_none() {
            self.read_keys(ui, self.session.is_player_controlled() || self.viewport.is_flying());
            self.take_dropped_files(ui);
        }
        viewport_panel::send_keys_to_game(ui, self);
        let start = Instant::now();
        self.session.advance(elapsed);
        self.step_time += start.elapsed();
        if !ui.input(|input| input.pointer.any_down()) {
            self.background_check.update(&self.session);
        }
        if self.session.poll_recording_scan() || self.background_check.is_busy() {
            ui.ctx().request_repaint_after(POLL_INTERVAL);
        }
        let shown_state = |session: &Session| (session.revision, session.selection.clone(), session.is_running());
        let state_before = shown_state(&self.session);

        self.toolbar(ui);
        self.status_bar(ui);
        self.side_panels(ui);
        self.file_warnings(ui);
        recovery::offer_rescue_file(ui, self);
        egui::CentralPanel::no_frame().show(ui, |ui| viewport_panel::show(ui, self, picture, elapsed));
        self.import_window(ui);
        shortcuts::show(ui, &mut self.show_shortcuts, self.viewport.rect.center());
        self.show_dialog(ui);

        let commands = std::mem::take(&mut self.commands);
        for &command in &commands {
            self.dispatch(ui, command);
        }
        if !ui.input(|input| input.pointer.any_down()) {
            self.session.end_gesture();
        }
        self.had_popup = ui.ctx().any_popup_open();
        self.was_typing = ui.ctx().text_edit_focused();
        let is_animating = (self.session.is_running() && self.dialog.is_none()) || self.viewport.is_flying();
        self.last_time = is_animating.then_some(now);
        // Panels that were laid out before a change need another pass to show it.
        if is_animating || !commands.is_empty() || state_before != shown_state(&self.session) {
            ui.ctx().request_repaint();
        }
    }

    /// Shows the inspector, the tree and the dock, unless they are hidden or the window is too small for them.
    fn side_panels(&mut self, ui: &mut Ui) {
        if !self.show_panels || ui.available_width() < 700.0 || ui.available_height() < 260.0 {
            return;
        }
        let max_width = ui.available_width() * 0.4;
        let side = |panel: Panel, size: f32, min_width: f32| {
            panel.default_size(size).size_range(min_width.min(max_width)..=max_width)
        };
        // The inspector goes first, so that typed text reaches its entity before a click in the tree selects another.
        side(Panel::right("inspector"), 300.0, 280.0).show(ui, |ui| self.inspector.show(ui, &mut self.session));
        side(Panel::left("tree"), 200.0, 120.0)
            .show(ui, |ui| self.tree.show(ui, &mut self.session, &mut self.commands));
        dock::show(ui, self);
    }

    /// Builds the draw list and the view that the viewport shows.
    pub fn picture(&mut self, pixels_per_point: f32) -> (&DrawList, View) {
        let session = &self.session;
        let world = &session.world;
        let blend = session.blend();
        let pose_override = |entity| blend.and_then(|blend| session.physics.interpolated(entity, blend));
        // A steered entity is selected, but is not outlined while it is played.
        let is_steering = session.is_player_controlled() && !session.is_game();
        let mut selected = edit::with_descendants(&session.world, if is_steering { &[] } else { &session.selection });
        // The handles of a joint's limits take the place of its overlay.
        if let Some(handles) = self.viewport.limit_handles(session) {
            selected.remove(&handles.entity);
        }
        self.drawables.hidden = session.marks.affected(&session.world, Mark::Hidden);
        self.drawables.show_sleep = self.overlays.sleep;
        if self.drawables.shading == Shading::CollidersByIsland {
            self.drawables.island_colors = IslandColors::new(&session.physics);
        }
        let screen = self.viewport.screen(session);
        self.drawables.min_height = screen.camera.is_side_view().then(|| screen.metres_per_point(screen.camera.focus));
        self.drawables.draw(&mut self.list, world, pose_override, |entity| selected.contains(&entity));
        draw_tethers(&mut self.list, world, pose_override);

        let key = Some((session.revision, self.overlays, session.selection.clone()));
        if self.overlay_key != key {
            self.overlay_lines = self.overlays.lines(world, &session.physics, &selected);
            self.overlay_key = key;
        }
        self.list.lines.extend(&self.overlay_lines.depth_tested);
        self.list.top_lines.extend(&self.overlay_lines.on_top);
        if let [a, b] = session.selection[..]
            && let Ok(pair) = Pair::of(world, &session.physics, a, b)
        {
            self.list.top_lines.push(pair.line());
        }
        if let Some(body) = session.trailed_body()
            && !session.is_player_controlled()
            && let Some(pose) = session.physics.interpolated(body, blend.unwrap_or(1.0))
            && let Some(velocity) = session.physics.velocity(body)
        {
            let trail =
                session.trail().take_while(|sample| sample.step < session.step()).map(|sample| sample.value.position);
            draw_motion(&mut self.list, trail, pose.position, velocity.linear);
        }
        let game_lines = session.hud().into_iter().flat_map(|hud| &hud.lines);
        self.list.lines.extend(game_lines.map(|&(from, to, color)| Line::new(from, to, color.0)));

        let size = (self.viewport.rect.size() * pixels_per_point).round();
        let view =
            View { camera: session.view(), size: [size.x as u32, size.y as u32], pixels_per_point, grid: self.grid };
        (&self.list, view)
    }
}
