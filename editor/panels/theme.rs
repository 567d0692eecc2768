//! Colours and spacing.

use egui::{Color32, CornerRadius, Stroke, vec2};

pub(super) const AXES: [Color32; 3] =
    [Color32::from_rgb(240, 88, 88), Color32::from_rgb(124, 208, 84), Color32::from_rgb(88, 148, 250)];
pub(super) const ACCENT: Color32 = Color32::from_rgb(255, 176, 64);
pub(super) const GOOD: Color32 = Color32::from_rgb(124, 208, 132);
pub(super) const BAD: Color32 = Color32::from_rgb(255, 122, 112);
pub(super) const PLOT: Color32 = Color32::from_rgb(104, 170, 250);
/// The colour of a piece that differs from its file.
pub(super) const OVERRIDE: Color32 = Color32::from_rgb(255, 214, 120);
/// The toolbar's colour during a run, so that nobody edits a run while thinking that it is the level.
pub(super) const IN_RUN: Color32 = Color32::from_rgb(38, 58, 84);
/// The background of the banner that offers a rescue file.
pub(super) const OFFER: Color32 = Color32::from_rgb(88, 68, 28);

/// Creates an egui context with the editor's style.
pub(crate) fn context() -> egui::Context {
    let context = egui::Context::default();
    context.set_theme(egui::Theme::Dark);
    context.global_style_mut(|style| {
        style.animation_time = 0.0;
        style.interaction.selectable_labels = false;
        style.spacing.item_spacing = vec2(6.0, 4.0);
        style.spacing.button_padding = vec2(6.0, 2.0);
        style.spacing.scroll = egui::style::ScrollStyle { bar_width: 6.0, ..egui::style::ScrollStyle::solid() };
        let visuals = &mut style.visuals;
        // A blinking cursor would keep an idle editor redrawing.
        visuals.text_cursor.blink = false;
        visuals.indent_has_left_vline = false;
        visuals.collapsing_header_frame = true;
        visuals.panel_fill = Color32::from_rgb(33, 36, 42);
        visuals.window_fill = Color32::from_rgb(38, 41, 48);
        visuals.extreme_bg_color = Color32::from_rgb(21, 23, 27);
        visuals.selection.bg_fill = Color32::from_rgb(52, 98, 160);
        visuals.selection.stroke = Stroke::new(1.0, Color32::WHITE);
        visuals.weak_text_color = Some(Color32::from_gray(150));
        let widgets = &mut visuals.widgets;
        widgets.noninteractive.fg_stroke.color = Color32::from_gray(205);
        widgets.noninteractive.bg_stroke.color = Color32::from_rgb(54, 58, 66);
        widgets.inactive.fg_stroke.color = Color32::from_gray(225);
        for (state, fill) in [(&mut widgets.inactive, [54, 59, 69]), (&mut widgets.hovered, [70, 77, 90])] {
            state.bg_fill = Color32::from_rgb(fill[0], fill[1], fill[2]);
            state.weak_bg_fill = state.bg_fill;
            state.corner_radius = CornerRadius::same(3);
        }
    });
    context
}
