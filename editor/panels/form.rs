//! Form rows, each a label and a value, as the inspector uses them.

use std::ops::RangeInclusive;

use egui::{DragValue, Response, Ui, vec2};
use glam::Vec3;
use topple_physics::table::Row;

use super::theme::AXES;

const LABEL_WIDTH: f32 = 96.0;

/// How a number field behaves: its drag speed, its unit and its allowed range.
#[derive(Clone)]
pub(super) struct Unit {
    speed: f32,
    suffix: &'static str,
    range: RangeInclusive<f32>,
    /// The shown value divided by the stored value.
    factor: f32,
}

impl Unit {
    pub const METRES: Self = Self::new(0.02, " m");
    pub const SIZE: Self = Self::METRES.at_least(0.001);
    pub const ACCELERATION: Self = Self::new(0.05, " m/s²");
    pub const DENSITY: Self = Self::new(2.0, " kg/m³").at_least(0.001);
    pub const PLAIN: Self = Self::new(0.01, "");
    /// An angle that is stored in radians and shown in degrees.
    pub const ANGLE: Self = Self { factor: 180.0 / std::f32::consts::PI, ..Self::new(0.5, "°") };

    pub const fn new(speed: f32, suffix: &'static str) -> Self {
        Self { speed, suffix, range: f32::MIN..=f32::MAX, factor: 1.0 }
    }

    /// The unit of a component's field.
    pub fn of(row: &Row) -> Self {
        let factor = if row.unit.is_angle { Self::ANGLE.factor } else { 1.0 };
        let [min, max] = row.range.map(|end| (end * factor).clamp(f32::MIN, f32::MAX));
        Self { speed: row.unit.step, suffix: row.unit.symbol, range: min..=max, factor }
    }

    /// Shows `factor` times the stored value.
    pub const fn scaled(self, factor: f32) -> Self {
        Self { factor, ..self }
    }

    pub const fn at_least(self, min: f32) -> Self {
        Self { range: min..=*self.range.end(), ..self }
    }

    /// Shows a number field. `value` keeps its exact bits unless the user changes it.
    pub fn field(&self, ui: &mut Ui, width: f32, value: &mut f32) -> Response {
        let mut shown = *value * self.factor;
        let field = DragValue::new(&mut shown)
            .speed(self.speed)
            .range(self.range.clone())
            .clamp_existing_to_range(false)
            .update_while_editing(false)
            .clip_text(true)
            .custom_formatter(|number, _| format_number(number))
            .suffix(self.suffix);
        let response = ui.add_sized(vec2(width.max(0.0), ui.spacing().interact_size.y), field);
        // Entering a field and leaving it again returns the rounded text, which is not an edit.
        let retyped = format_number(f64::from(*value * self.factor)).parse() == Ok(shown);
        if response.changed() && shown.is_finite() && (!retyped || response.dragged()) {
            *value = shown / self.factor;
        }
        response
    }
}

/// Formats a number with at most three decimals and no trailing zeros.
pub(super) fn format_number(number: f64) -> String {
    if number.abs() >= 1e7 {
        return format!("{number:.2e}");
    }
    let text = format!("{number:.*}", if number.abs() < 100.0 { 3 } else { 1 });
    match text.trim_end_matches('0').trim_end_matches('.') {
        "-0" => "0".to_owned(),
        text => text.to_owned(),
    }
}

pub(super) fn row<R>(ui: &mut Ui, label: &str, value: impl FnOnce(&mut Ui) -> R) -> R {
    let line = |ui: &mut Ui| {
        let size = vec2(LABEL_WIDTH, ui.spacing().interact_size.y);
        let layout = *ui.layout();
        ui.allocate_ui_with_layout(size, layout, |ui| {
            ui.set_min_size(size);
            ui.add(egui::Label::new(label).truncate());
        });
        value(ui)
    };
    ui.push_id(label, |ui| ui.horizontal(line).inner).inner
}

pub(super) fn number(ui: &mut Ui, label: &str, value: &mut f32, unit: Unit) {
    row(ui, label, |ui| unit.field(ui, ui.available_width(), value));
}

pub(super) fn count<N: egui::emath::Numeric>(ui: &mut Ui, label: &str, value: &mut N, range: RangeInclusive<N>) {
    let field =
        DragValue::new(value).speed(0.05).range(range).clamp_existing_to_range(false).update_while_editing(false);
    row(ui, label, |ui| ui.add_sized(vec2(ui.available_width(), ui.spacing().interact_size.y), field));
}

pub(super) fn vector(ui: &mut Ui, label: &str, value: &mut Vec3, unit: Unit) {
    let hint = unit.suffix.trim();
    let unit = Unit { suffix: "", ..unit };
    row(ui, label, |ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        ui.spacing_mut().button_padding.x = 2.0;
        let width = ((ui.available_width() - 6.0) / 3.0).floor();
        for (axis, color) in AXES.into_iter().enumerate() {
            let response = unit.field(ui, width, &mut value[axis]);
            ui.painter().vline(response.rect.left() + 1.0, response.rect.y_range().shrink(2.0), (2.0, color));
            response.on_hover_text(format!("{} = {} {hint}", ["x", "y", "z"][axis], value[axis] * unit.factor));
        }
    });
}

pub(super) fn switch(ui: &mut Ui, label: &str, value: &mut bool) {
    row(ui, label, |ui| ui.checkbox(value, ""));
}

/// A number with a checkbox. `off_text` is shown while it is unchecked, and checking it sets the number to `initial`.
pub(super) fn optional(ui: &mut Ui, label: &str, value: &mut Option<f32>, off_text: &str, initial: f32, unit: Unit) {
    row(ui, label, |ui| {
        let mut on = value.is_some();
        if ui.checkbox(&mut on, "").changed() {
            *value = on.then_some(initial);
        }
        match value {
            Some(value) => unit.field(ui, ui.available_width(), value),
            None => ui.weak(off_text),
        }
    });
}

/// A drop-down list. Returns the option that the user has just changed to.
pub(super) fn choice(ui: &mut Ui, label: &str, current: &str, options: &[&'static str]) -> Option<&'static str> {
    let mut chosen = None;
    row(ui, label, |ui| {
        let combo = egui::ComboBox::from_id_salt("choice").width(ui.available_width()).height(400.0);
        combo.selected_text(current).show_ui(ui, |ui| {
            for &option in options {
                if ui.selectable_label(option == current, option).clicked() && option != current {
                    chosen = Some(option);
                }
            }
        });
    });
    chosen
}

/// A drop-down list of named values.
pub(super) fn variant<T: Copy + PartialEq>(ui: &mut Ui, label: &str, value: &mut T, options: &[(&'static str, T)]) {
    let names: Vec<_> = options.iter().map(|option| option.0).collect();
    let current = options.iter().find(|(_, option)| option == value).map_or("other", |&(name, _)| name);
    let chosen = choice(ui, label, current, &names);
    if let Some(&(_, option)) = options.iter().find(|&&(name, _)| Some(name) == chosen) {
        *value = option;
    }
}

pub(super) fn capsule(ui: &mut Ui, radius: &mut f32, height: &mut f32) {
    let before = (*radius, *height);
    number(ui, "Radius", radius, Unit::SIZE);
    number(ui, "Height", height, Unit::SIZE);
    fit_capsule(before, radius, height);
}

/// Keeps a capsule at least as high as it is wide, by adjusting whichever value the user did not edit.
pub(super) fn fit_capsule((old_radius, old_height): (f32, f32), radius: &mut f32, height: &mut f32) {
    if *radius > old_radius {
        *height = height.max(2.0 * *radius);
    } else if *height < old_height {
        *radius = radius.min(*height / 2.0);
    }
}

/// Sets the layer names that [`layers`] shows in this pass.
pub(super) fn set_layer_names(ui: &Ui, names: &[String; 32]) {
    ui.data_mut(|data| data.insert_temp(egui::Id::unique("layer names"), names.clone()));
}

/// A mask of 32 layers, shown as their names or numbers.
pub(super) fn layers(ui: &mut Ui, label: &str, mask: &mut u32) {
    let names: [String; 32] = ui.data(|data| data.get_temp(egui::Id::unique("layer names"))).unwrap_or_default();
    let name = |bit: usize| if names[bit].is_empty() { bit.to_string() } else { names[bit].clone() };
    let list = |mask: u32| (0..32).filter(|bit| mask >> bit & 1 == 1).map(name).collect::<Vec<_>>().join(", ");
    let summary = match mask.count_ones() {
        0 => "none".to_owned(),
        32 => "all".to_owned(),
        17.. => format!("all but {}", list(!*mask)),
        _ => list(*mask),
    };
    row(ui, label, |ui| {
        let combo = egui::ComboBox::from_id_salt("layers").width(ui.available_width()).truncate();
        combo.close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside).selected_text(summary).show_ui(ui, |ui| {
            for (bit, name) in names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
                let mut is_set = *mask >> bit & 1 == 1;
                if ui.checkbox(&mut is_set, format!("{name} ({bit})")).changed() {
                    *mask ^= 1 << bit;
                }
            }
            for line in 0..4 {
                ui.horizontal(|ui| {
                    ui.spacing_mut().item_spacing.x = 2.0;
                    for bit in line * 8..line * 8 + 8 {
                        let button = egui::Button::new(bit.to_string()).selected(*mask >> bit & 1 == 1);
                        if ui.add_sized([28.0, 20.0], button).clicked() {
                            *mask ^= 1 << bit;
                        }
                    }
                });
            }
            ui.horizontal(|ui| {
                ui.selectable_value(mask, u32::MAX, "All");
                ui.selectable_value(mask, 0, "None");
            });
        });
    });
}

/// A row with a value that cannot be edited.
pub(super) fn read_only(ui: &mut Ui, label: &str, value: impl Into<egui::WidgetText>) {
    row(ui, label, |ui| ui.add(egui::Label::new(value).truncate()));
}

pub(super) fn format_vector(vector: Vec3) -> String {
    vector.to_array().map(|part| format_number(part.into())).join(", ")
}

/// A collapsed section for rarely used fields.
pub(super) fn more(ui: &mut Ui, label: &str, body: impl FnOnce(&mut Ui)) {
    ui.scope(|ui| {
        ui.visuals_mut().collapsing_header_frame = false;
        egui::CollapsingHeader::new(egui::RichText::new(label).weak()).show_unindented(ui, body);
    });
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_are_shown_short() {
        let shown = [0.0, -0.0001, 10.0, 100.0, 0.25, -9.81, 1234.56, f64::NAN].map(super::format_number);
        assert_eq!(shown, ["0", "0", "10", "100", "0.25", "-9.81", "1234.6", "NaN"]);
    }
}
