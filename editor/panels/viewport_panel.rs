//! The central panel. It shows the rendered scene, and passes input to the viewport and to the game.

use std::time::Duration;

use egui::{PointerButton, Rect, Sense, Ui};

use super::axis_widget;
use super::viewport::point;
use super::workbench::Workbench;
use crate::Key;

impl Workbench {
    pub(super) fn show_viewport(&mut self, ui: &mut Ui, picture: egui::TextureId, elapsed: Duration) {
        use egui::emath::GuiRounding;
        let rect = ui.available_rect_before_wrap().round_to_pixels(ui.pixels_per_point());
        let response = ui.allocate_rect(rect, Sense::CLICK | Sense::DRAG);
        self.viewport.rect = rect;
        if std::mem::take(&mut self.needs_framing) {
            let aspect = self.viewport.screen(&self.session).aspect();
            self.session.camera.fill(self.drawables.framing_bounds(&self.session.world), aspect);
        }
        self.viewport.handle_mouse(ui, &response, &mut self.session, &mut self.drawables, elapsed);
        if response.hovered() && !self.viewport.is_dragging_handle() {
            let (scroll, pinch) = ui.input(|input| (input.smooth_scroll_delta().y, input.zoom_delta()));
            self.session.camera.zoom((-scroll * 0.003).exp() / pinch);
        }
        let pointer = response.hover_pos().map(point);
        let ray = pointer.map(|pointer| self.viewport.screen(&self.session).ray(pointer));
        self.session.input.pointer = ray.map(|ray| (ray.origin, ray.direction));
        let held = self.viewport.held_button() == Some(PointerButton::Primary);
        self.session.input.set(Key::MouseLeft, held);

        let painter = ui.painter_at(rect);
        painter.image(
            picture,
            rect,
            Rect::from_min_max(egui::pos2(0.0, 0.0), egui::pos2(1.0, 1.0)),
            egui::Color32::WHITE,
        );
        self.paint_overlay(&painter, pointer.filter(|_| self.viewport.held_button().is_none()));
        axis_widget::show(ui, rect, &mut self.session.camera);
    }

    /// Passes key events to the game. Presses are held back while the user is typing or a dialog is open.
    pub(super) fn send_keys_to_game(&mut self, ui: &Ui) {
        let game = &mut self.session.input;
        let is_typing = self.was_typing || self.dialog.is_some();
        ui.input(|input| {
            for event in &input.events {
                match *event {
                    egui::Event::Key { key, physical_key, pressed, modifiers, .. }
                        if !(pressed && (is_typing || modifiers.command)) =>
                    {
                        if let Some(key) = Key::from_egui(physical_key.unwrap_or(key)) {
                            game.set(key, pressed);
                        }
                    }
                    // Release all keys, because their release events will go to another window.
                    egui::Event::WindowFocused(false) => game.hold_only(&[]),
                    _ => {}
                }
            }
        });
    }
}
