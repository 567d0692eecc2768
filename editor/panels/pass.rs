//! One pass over the panels, and the picture that goes with it.

use std::time::{Duration, Instant};

use egui::{Panel, Ui};

use super::workbench::Workbench;
use crate::draw::{Pair, draw_motion, draw_tethers};
use crate::edit::Mark;
use crate::render::{DrawList, Line, View};

/// How often work in the background is looked at.
const POLL: Duration = Duration::from_millis(200);

impl Workbench {
    /// One pass: input, then gameplay and physics, then the panels. `picture` will hold [`Self::picture`].
    pub fn show(&mut self, ui: &mut Ui, picture: egui::TextureId) {
        let now = ui.input(|input| input.time);
        let elapsed = Duration::from_secs_f64(self.last_time.map_or(0.0, |last| (now - last).clamp(0.0, 1.0)));
        if self.dialog.is_none() {
            self.read_keys(ui, self.session.is_played() || self.viewport.is_flying());
            self.take_dropped_files(ui);
        }
        self.feed_game(ui);
        let start = Instant::now();
        self.session.advance(elapsed);
        self.stepping += start.elapsed();
        if !ui.input(|input| input.pointer.any_down()) {
            self.review.update(&self.session);
        }
        if self.session.await_survey() || self.review.is_busy() {
            ui.ctx().request_repaint_after(POLL);
        }
        let seen = (self.session.revision, self.session.selection.clone(), self.session.is_running());

        self.toolbar(ui);
        self.status_bar(ui);
        // A small window is all picture.
        if self.show_panels && ui.available_width() >= 700.0 && ui.available_height() >= 260.0 {
            let widest = ui.available_width() * 0.4;
            let side =
                |panel: Panel, size: f32, least: f32| panel.default_size(size).size_range(least.min(widest)..=widest);
            // First, so that what was being typed goes to its entity before a click in the tree selects another.
            side(Panel::right("inspector"), 300.0, 280.0).show(ui, |ui| self.inspector.show(ui, &mut self.session));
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
        commands.iter().for_each(|&command| self.obey(ui, command));
        if !ui.input(|input| input.pointer.any_down()) {
            self.session.end_gesture();
        }
        self.had_popup = ui.ctx().any_popup_open();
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
        let selected = session.family(if session.is_played() && !session.is_game() { &[] } else { &session.selection });
        self.looks.hidden = session.marked(Mark::Hidden);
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
            self.list.top_lines.extend(Pair::of(world, &session.physics, a, b).ok().map(|pair| pair.line()));
        }
        if let Some(body) = session.tracked().filter(|_| !session.is_played())
            && let Some(pose) = session.physics.interpolated(body, blend.unwrap_or(1.0))
            && let Some(velocity) = session.physics.velocity(body)
        {
            let trail = session.track().take_while(|sample| sample.step < session.step()).map(|sample| sample.position);
            draw_motion(&mut self.list, trail, pose.position, velocity.linear);
        }
        let game_lines = session.hud().into_iter().flat_map(|hud| &hud.lines);
        self.list.lines.extend(game_lines.map(|&(from, to, color)| Line::new(from, to, color.0)));

        let size = (self.viewport.rect.size() * pixels_per_point).round();
        (
            &self.list,
            View { camera: session.view(), size: [size.x as u32, size.y as u32], pixels_per_point, grid: self.grid },
        )
    }
}
