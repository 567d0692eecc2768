//! The section for two selected entities: their distance, and why they do or do not collide.

use egui::{RichText, Ui};
use hecs::Entity;

use crate::draw::Pair;
use crate::edit::{Session, label};
use crate::panels::{form, theme};

pub(super) fn show(ui: &mut Ui, session: &Session, a: Entity, b: Entity) {
    let world = &session.world;
    egui::Frame::NONE.fill(ui.visuals().extreme_bg_color).inner_margin(8).corner_radius(4).show(ui, |ui| {
        ui.take_available_width();
        ui.strong(format!("{} and {}", label(world, a), label(world, b)));
        let explanation = session.physics.explain(a, b);
        ui.colored_label(if explanation.collides { theme::GOOD } else { theme::ACCENT }, explanation.to_string());
        match Pair::of(world, &session.physics, a, b) {
            Ok(pair) => {
                let answer = |yes| if yes { "yes" } else { "no" };
                form::read_only(ui, "AABBs overlap", answer(pair.aabbs_overlap));
                form::read_only(ui, "Shapes overlap", answer(pair.intersect));
                form::read_only(
                    ui,
                    if pair.gap < 0.0 { "Depth" } else { "Distance" },
                    format!("{} m", form::format_number(pair.gap.abs().into())),
                );
                form::read_only(ui, "Point on first", form::format_vector(pair.points[0]));
                form::read_only(ui, "Point on second", form::format_vector(pair.points[1]));
            }
            Err(error) => _ = ui.label(RichText::new(format!("No GJK query: {error}")).weak()),
        }
    });
    ui.add_space(4.0);
}
