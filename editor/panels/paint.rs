//! What is painted flat over the picture: the gizmo, the game's text, and hints.

use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Shape, Stroke, pos2, vec2};
use glam::{Vec2, Vec3};

use super::Workbench;
use super::form::{short, triple};
use super::theme::{ACCENT, AXES};
use crate::draw::Pair;
use crate::edit::{Delta, Gizmo, Handle, Tool};

const HOT: Color32 = Color32::from_rgb(255, 236, 110);

fn pos(point: Vec2) -> Pos2 {
    pos2(point.x, point.y)
}

/// Text on a dark plate, which reads on any background.
fn caption(painter: &Painter, at: Pos2, anchor: Align2, text: String, size: f32) {
    let galley = painter.layout(text, FontId::proportional(size), Color32::WHITE, painter.clip_rect().width() - 48.0);
    let padding = vec2(size * 0.5, size * 0.3);
    let plate = anchor.anchor_size(at, galley.size() + 2.0 * padding);
    painter.rect_filled(plate, 4.0, Color32::from_black_alpha(165));
    painter.galley(plate.min + padding, galley, Color32::WHITE);
}

fn paint_gizmo(painter: &Painter, gizmo: &Gizmo, hot: Option<Handle>) {
    for (handle, points) in gizmo.handles().into_iter().rev() {
        let points: Vec<Pos2> = points.into_iter().map(pos).collect();
        let color = match handle {
            _ if hot == Some(handle) => HOT,
            Handle::Axis(axis) | Handle::Plane(axis) => AXES[axis],
            Handle::Center => Color32::WHITE,
        };
        let knob = |at: Pos2| Shape::rect_filled(Rect::from_center_size(at, vec2(11.0, 11.0)), 1.0, color);
        let shape = match (handle, gizmo.tool) {
            (Handle::Center, Tool::Scale) => knob(points[0]),
            (Handle::Center, _) => Shape::circle_stroke(points[0], 6.0, (2.0, color)),
            (Handle::Plane(_), _) => Shape::convex_polygon(points, color.gamma_multiply(0.45), (1.0, color)),
            (Handle::Axis(_), tool) => {
                // The dark edge keeps a red arm visible on a red box.
                painter.line(points.clone(), Stroke::new(4.5, Color32::from_black_alpha(110)));
                painter.line(points.clone(), Stroke::new(2.5, color));
                let (tip, along) = (points[1], (points[1] - points[0]).normalized());
                let head = vec![
                    tip + along * 8.0,
                    tip - along * 8.0 - along.rot90() * 6.0,
                    tip - along * 8.0 + along.rot90() * 6.0,
                ];
                match tool {
                    Tool::Move => Shape::convex_polygon(head, color, Stroke::NONE),
                    Tool::Scale => knob(tip),
                    Tool::Turn => Shape::Noop,
                }
            }
        };
        painter.add(shape);
    }
}

impl Workbench {
    pub(super) fn paint_over(&self, painter: &Painter, pointer: Option<Vec2>) {
        let (session, rect) = (&self.session, self.viewport.rect);
        let screen = self.viewport.screen(session);
        let project = |point: Vec3| screen.project(point).map(pos).filter(|at| at.is_finite());
        if let Some([from, to]) = self.viewport.selection_box() {
            let area = Rect::from_two_pos(pos(from), pos(to));
            painter.rect(area, 0.0, ACCENT.gamma_multiply(0.12), (1.0, ACCENT), egui::StrokeKind::Inside);
        }

        if let Some(gizmo) = self.viewport.gizmo(session) {
            let dragged = self.viewport.dragged();
            paint_gizmo(painter, &gizmo, dragged.map(|(handle, _)| handle).or_else(|| gizmo.handle_at(pointer?)));
            if let Some((delta, at)) = dragged.and_then(|(_, delta)| delta).zip(project(gizmo.origin)) {
                let text = match delta {
                    Delta::Move(by) => format!("{} m", triple(by)),
                    Delta::Turn(_, angle) => format!("{}°", short(angle.to_degrees().into())),
                    Delta::Scale(by) => format!("× {}", triple(by)),
                };
                caption(painter, at + vec2(0.0, 70.0), Align2::CENTER_TOP, text, 13.0);
            }
        }
        if let [a, b] = session.selection[..]
            && let Ok(pair) = Pair::of(&session.world, &session.physics, a, b)
            && let [Some(from), Some(to)] = pair.points.map(project)
        {
            [from, to].into_iter().for_each(|at| _ = painter.circle(at, 4.0, HOT, (1.0, Color32::BLACK)));
            let text = format!("{} m{}", short(pair.gap.abs().into()), if pair.gap < 0.0 { " deep" } else { "" });
            caption(painter, from.lerp(to, 0.5) + vec2(0.0, 14.0), Align2::CENTER_TOP, text, 12.0);
        }
        if let Some(pull) = session.pull()
            && let (Some(from), Some(to)) = (pull.point(&session.world).and_then(project), project(pull.target))
        {
            painter.line_segment([from, to], (2.0, ACCENT));
            painter.circle_filled(from, 4.0, ACCENT);
        }

        if let Some(hud) = session.hud() {
            for (at, text) in hud.labels.iter().filter_map(|(place, text)| Some((project(*place)?, text))) {
                caption(painter, at, Align2::CENTER_BOTTOM, text.clone(), 15.0);
            }
            if !hud.text.is_empty() {
                caption(painter, rect.left_top() + vec2(12.0, 12.0), Align2::LEFT_TOP, hud.text.join("\n"), 16.0);
            }
            if !hud.banner.is_empty() {
                caption(
                    painter,
                    rect.center() - vec2(0.0, rect.height() / 5.0),
                    Align2::CENTER_CENTER,
                    hud.banner.join("\n"),
                    34.0,
                );
            }
        }
        let hint = match () {
            _ if painter.ctx().input(|input| !input.raw.hovered_files.is_empty()) => {
                "Drop a mesh to import it, or a scene to open it"
            }
            _ if session.world.is_empty() => "Start with Add > Floor, or drop a mesh here",
            _ if let Some((_, help)) = session.steered() => {
                if session.is_running() {
                    help
                } else {
                    "F4 to play, and steer it with the keys"
                }
            }
            _ if session.is_recording() && !session.is_running() => "F4 plays the recording",
            _ if !session.is_in_run() && session.selection.is_empty() => "F4 to play",
            _ => return,
        };
        caption(painter, rect.center_bottom() - vec2(0.0, 14.0), Align2::CENTER_BOTTOM, hint.to_owned(), 14.0);
    }
}
