//! The central panel. It shows the rendered scene, and passes input to the viewport and to the game.

use std::time::Duration;

use egui::{PointerButton, Rect, Sense, Ui};

use super::viewport::point;
use super::workbench::Workbench;
use super::{axis_widget, viewport_overlay};
use crate::Key;

pub(super) fn show(ui: &mut Ui, bench: &mut Workbench, picture: egui::TextureId, elapsed: Duration) {
    use egui::emath::GuiRounding;
    let rect = ui.available_rect_before_wrap().round_to_pixels(ui.pixels_per_point());
    let response = ui.allocate_rect(rect, Sense::CLICK | Sense::DRAG);
    bench.viewport.rect = rect;
    if std::mem::take(&mut bench.needs_framing) {
        let aspect = bench.viewport.screen(&bench.session).aspect();
        bench.session.camera.fill(bench.drawables.framing_bounds(&bench.session.world), aspect);
    }
    bench.viewport.handle_mouse(ui, &response, &mut bench.session, &mut bench.drawables, elapsed);
    if response.hovered() && !bench.viewport.is_dragging_handle() {
        let (scroll, pinch) = ui.input(|input| (input.smooth_scroll_delta().y, input.zoom_delta()));
        bench.session.camera.zoom((-scroll * 0.003).exp() / pinch);
    }
    let pointer = response.hover_pos().map(point);
    let ray = pointer.map(|pointer| bench.viewport.screen(&bench.session).ray(pointer));
    bench.session.input.pointer = ray.map(|ray| (ray.origin, ray.direction));
    let held = bench.viewport.held_button() == Some(PointerButton::Primary);
    bench.session.input.set(Key::MouseLeft, held);

    let painter = ui.painter_at(rect);
    painter.image(picture, rect, Rect::from_min_max(egui::pos2(0.0, 0.0), egui::pos2(1.0, 1.0)), egui::Color32::WHITE);
    viewport_overlay::paint(
        &painter,
        &bench.session,
        &bench.viewport,
        pointer.filter(|_| bench.viewport.held_button().is_none()),
    );
    axis_widget::show(ui, rect, &mut bench.session.camera);
}

/// Passes key events to the game. Presses are held back while the user is typing or a dialog is open.
pub(super) fn send_keys_to_game(ui: &Ui, bench: &mut Workbench) {
    let game = &mut bench.session.input;
    let is_typing = bench.was_typing || bench.dialog.is_some();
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
