//! The 2D overlay on the viewport: the gizmo, the game's text, and hints.

use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Shape, Stroke, pos2, vec2};
use glam::{Vec2, Vec3};

use super::form::{format_number, format_vector};
use super::theme::{ACCENT, AXES, GOOD};
use super::viewport::Viewport;
use crate::draw::Pair;
use crate::edit::{Delta, Gizmo, Handle, Limit, LimitHandles, Session, Tool};
use crate::game::Hud;

const HIGHLIGHT: Color32 = Color32::from_rgb(255, 236, 110);

fn pos(point: Vec2) -> Pos2 {
    pos2(point.x, point.y)
}

/// Paints text on a dark background, so that it is readable over anything.
fn caption(painter: &Painter, at: Pos2, anchor: Align2, text: String, size: f32) {
    let galley = painter.layout(text, FontId::proportional(size), Color32::WHITE, painter.clip_rect().width() - 48.0);
    let padding = vec2(size * 0.5, size * 0.3);
    let background = anchor.anchor_size(at, galley.size() + 2.0 * padding);
    painter.rect_filled(background, 4.0, Color32::from_black_alpha(165));
    painter.galley(background.min + padding, galley, Color32::WHITE);
}

fn paint_gizmo(painter: &Painter, gizmo: &Gizmo, highlighted: Option<Handle>) {
    for (handle, points) in gizmo.handles().into_iter().rev() {
        let points: Vec<Pos2> = points.into_iter().map(pos).collect();
        let color = match handle {
            _ if highlighted == Some(handle) => HIGHLIGHT,
            Handle::Axis(axis) | Handle::Plane(axis) => AXES[axis],
            Handle::Center => Color32::WHITE,
        };
        let knob = |at: Pos2| Shape::rect_filled(Rect::from_center_size(at, vec2(11.0, 11.0)), 1.0, color);
        let shape = match (handle, gizmo.tool) {
            (Handle::Center, Tool::Scale) => knob(points[0]),
            (Handle::Center, _) => Shape::circle_stroke(points[0], 6.0, (2.0, color)),
            (Handle::Plane(_), _) => Shape::convex_polygon(points, color.gamma_multiply(0.45), (1.0, color)),
            (Handle::Axis(_), tool) => {
                // A dark outline keeps a red axis visible on a red box.
                painter.line(points.clone(), Stroke::new(4.5, Color32::from_black_alpha(110)));
                painter.line(points.clone(), Stroke::new(2.5, color));
                let tip = points[1];
                let along = (points[1] - points[0]).normalized();
                let head = vec![
                    tip + along * 8.0,
                    tip - along * 8.0 - along.rot90() * 6.0,
                    tip - along * 8.0 + along.rot90() * 6.0,
                ];
                match tool {
                    Tool::Move => Shape::convex_polygon(head, color, Stroke::NONE),
                    Tool::Scale => knob(tip),
                    Tool::Rotate => Shape::Noop,
                }
            }
        };
        painter.add(shape);
    }
}

/// Paints a joint's range, its present angle, and a handle for each limit. The `highlighted` one shows its value.
fn paint_limits(painter: &Painter, handles: &LimitHandles, highlighted: Option<Limit>) {
    let Some([anchor, tip]) = handles.needle().map(|ends| ends.map(pos)) else { return };
    for outline in handles.outlines() {
        let points: Vec<Pos2> = outline.into_iter().map(pos).collect();
        painter.line(points.clone(), Stroke::new(3.5, Color32::from_black_alpha(110)));
        painter.line(points, Stroke::new(1.5, GOOD));
    }
    painter.line_segment([anchor, tip], (1.5, Color32::WHITE));
    for (limit, at) in handles.handles() {
        let is_highlighted = highlighted == Some(limit);
        painter.line_segment([anchor, pos(at)], (1.0, GOOD));
        painter.circle(pos(at), 5.5, if is_highlighted { HIGHLIGHT } else { GOOD }, (1.0, Color32::BLACK));
        if let Some((value, unit)) = handles.reading(limit).filter(|_| is_highlighted) {
            let text = format!("{}{unit}", format_number(value.into()));
            caption(painter, pos(at) - vec2(0.0, 12.0), Align2::CENTER_BOTTOM, text, 13.0);
        }
    }
}

/// Paints the labels, text and banner that the game asked for.
fn paint_hud(painter: &Painter, rect: Rect, hud: &Hud, project: impl Fn(Vec3) -> Option<Pos2>) {
    for (position, text) in &hud.labels {
        if let Some(at) = project(*position) {
            caption(painter, at, Align2::CENTER_BOTTOM, text.clone(), 15.0);
        }
    }
    if !hud.text.is_empty() {
        caption(painter, rect.left_top() + vec2(12.0, 12.0), Align2::LEFT_TOP, hud.text.join("\n"), 16.0);
    }
    if !hud.banner.is_empty() {
        let at = rect.center() - vec2(0.0, rect.height() / 5.0);
        caption(painter, at, Align2::CENTER_CENTER, hud.banner.join("\n"), 34.0);
    }
}

/// The hint for the bottom of the viewport, if there is one.
fn hint(session: &Session, is_file_hovering: bool) -> Option<&'static str> {
    if is_file_hovering {
        Some("Drop a mesh to import it, or a scene to open it")
    } else if session.world.is_empty() {
        Some("Start with Add > Floor, or drop a mesh here")
    } else if let Some((_, help)) = session.steered() {
        Some(if session.is_running() { help } else { "F4 to play, then steer with the keys" })
    } else if session.is_recording() && !session.is_running() {
        Some("F4 plays the recording")
    } else if !session.is_in_run() && session.selection.is_empty() {
        Some("F4 to play")
    } else {
        None
    }
}

/// Paints the whole overlay. `pointer` is the mouse position if it may highlight a handle.
pub(super) fn paint(painter: &Painter, session: &Session, viewport: &Viewport, pointer: Option<Vec2>) {
    let rect = viewport.rect;
    let screen = viewport.screen(session);
    let project = |point: Vec3| screen.project(point).map(pos).filter(|at| at.is_finite());
    if let Some([from, to]) = viewport.selection_box() {
        let area = Rect::from_two_pos(pos(from), pos(to));
        painter.rect(area, 0.0, ACCENT.gamma_multiply(0.12), (1.0, ACCENT), egui::StrokeKind::Inside);
    }

    if let Some(gizmo) = viewport.gizmo(session) {
        let dragged = viewport.dragged();
        paint_gizmo(painter, &gizmo, dragged.map(|(handle, _)| handle).or_else(|| gizmo.handle_at(pointer?)));
        if let Some((delta, at)) = dragged.and_then(|(_, delta)| delta).zip(project(gizmo.origin)) {
            let text = match delta {
                Delta::Move(by) => format!("{} m", format_vector(by)),
                Delta::Rotate(_, angle) => format!("{}°", format_number(angle.to_degrees().into())),
                Delta::Scale(by) => format!("× {}", format_vector(by)),
            };
            caption(painter, at + vec2(0.0, 70.0), Align2::CENTER_TOP, text, 13.0);
        }
    }
    if let Some(handles) = viewport.limit_handles(session) {
        paint_limits(painter, &handles, viewport.dragged_limit().or_else(|| handles.handle_at(pointer?)));
    }
    if let [a, b] = session.selection[..]
        && let Ok(pair) = Pair::of(&session.world, &session.physics, a, b)
        && let [Some(from), Some(to)] = pair.points.map(project)
    {
        for at in [from, to] {
            painter.circle(at, 4.0, HIGHLIGHT, (1.0, Color32::BLACK));
        }
        let text = format!("{} m{}", format_number(pair.gap.abs().into()), if pair.gap < 0.0 { " deep" } else { "" });
        caption(painter, from.lerp(to, 0.5) + vec2(0.0, 14.0), Align2::CENTER_TOP, text, 12.0);
    }
    if let Some(body_drag) = session.body_drag()
        && let (Some(from), Some(to)) = (body_drag.point(&session.world).and_then(project), project(body_drag.target))
    {
        painter.line_segment([from, to], (2.0, ACCENT));
        painter.circle_filled(from, 4.0, ACCENT);
    }

    if let Some(hud) = session.hud() {
        paint_hud(painter, rect, hud, project);
    }
    let is_file_hovering = painter.ctx().input(|input| !input.raw.hovered_files.is_empty());
    if let Some(hint) = hint(session, is_file_hovering) {
        caption(painter, rect.center_bottom() - vec2(0.0, 14.0), Align2::CENTER_BOTTOM, hint.to_owned(), 14.0);
    }
}
