//! The axis widget in the corner of the viewport. Clicking an axis looks along it.

use egui::{Align2, Color32, FontId, Rect, Sense, Ui, vec2};
use glam::Vec3;

use super::theme::AXES;
use crate::Camera;

pub(super) fn show(ui: &Ui, viewport: Rect, camera: &mut Camera) {
    let painter = ui.painter_at(viewport);
    let center = viewport.right_top() + vec2(-42.0, 42.0);
    let inverse = camera.rotation().inverse();
    let mut ends: Vec<_> =
        (0..6).map(|end| (end % 3, Vec3::AXES[end % 3] * if end < 3 { 1.0 } else { -1.0 })).collect();
    // Paint from back to front.
    ends.sort_by(|a, b| (inverse * a.1).z.total_cmp(&(inverse * b.1).z));
    for (axis, direction) in ends {
        let in_view = inverse * direction;
        let is_positive = direction[axis] > 0.0;
        let tip = center + vec2(in_view.x, -in_view.y) * 26.0;
        let area = Rect::from_center_size(tip, vec2(15.0, 15.0));
        let response =
            ui.interact(area, ui.make_persistent_id(("compass", axis, is_positive)), Sense::CLICK | Sense::DRAG);
        let color = if response.hovered() { Color32::WHITE } else { AXES[axis] };
        if is_positive {
            painter.line_segment([center, tip], (2.0, AXES[axis]));
            painter.circle_filled(tip, 7.5, color);
            painter.text(tip, Align2::CENTER_CENTER, ["X", "Y", "Z"][axis], FontId::monospace(10.0), Color32::BLACK);
        } else {
            painter.circle(tip, 5.5, color.gamma_multiply(0.3), (1.0, color));
        }
        if response.clicked() {
            // The axis that faces the camera hides its opposite, so a second click flips the view.
            camera.look_from(if camera.orthographic && in_view.z > 0.999 { -direction } else { direction });
            ui.ctx().request_repaint();
        }
    }
}
