//! The entity tree. Only the rows in view are laid out, so a large level costs little.

use std::collections::{HashMap, HashSet};

use egui::{Align2, Color32, Rect, Sense, Shape, Stroke, TextStyle, Ui, vec2};
use hecs::{Entity, World};
use topple_physics::{BodyKind, Character, Collider, Field, Joint, Parent, RigidBody, Vehicle};
use topple_scene::{Instance, Piece, Ragdolled};

use super::commands::Command;
use super::theme;
use crate::edit::{Mark, Session, instance_in, label};

const ROW_HEIGHT: f32 = 19.0;
const INDENT: f32 = 12.0;

#[derive(Default)]
pub(super) struct Tree {
    search: String,
    /// The rows that are not as they start: an instance or a ragdoll starts folded, and any other open.
    toggled: HashSet<Entity>,
    /// The selected entity that has been scrolled to.
    revealed: Option<Entity>,
}

struct Row {
    entity: Entity,
    depth: usize,
    has_children: bool,
}

/// What is dragged onto a new parent.
struct Dragged(Entity);

fn kind(world: &World, entity: Entity) -> (&'static str, Color32) {
    let collider = world.get::<&Collider>(entity).ok();
    match world.get::<&RigidBody>(entity).map(|body| body.kind) {
        Ok(BodyKind::Dynamic) if world.satisfies::<&Vehicle>(entity) => ("vehicle", theme::ACCENT),
        Ok(BodyKind::Dynamic) => ("dynamic body", theme::ACCENT),
        Ok(BodyKind::Kinematic) => ("kinematic body", Color32::from_rgb(184, 140, 250)),
        _ if world.satisfies::<&Joint>(entity) => ("joint", theme::PLOT),
        _ if world.satisfies::<&Character>(entity) => ("character", Color32::from_rgb(245, 230, 190)),
        _ if world.satisfies::<&Field>(entity) => ("field", Color32::from_rgb(110, 220, 230)),
        _ if collider.as_ref().is_some_and(|collider| collider.sensor) => ("sensor", theme::GOOD),
        _ if world.satisfies::<&Instance>(entity) => ("instance", Color32::from_rgb(110, 160, 250)),
        _ if collider.is_some() => ("collider", Color32::from_gray(150)),
        _ => ("no physics", Color32::from_gray(80)),
    }
}

/// An eye or a padlock: bright if the mark is on, and faint where a click would put it.
fn paint_mark(painter: &egui::Painter, mark: Mark, at: egui::Pos2, is_on: bool) {
    let color = if is_on { theme::ACCENT } else { Color32::from_gray(160) };
    if mark == Mark::Locked {
        painter.circle_stroke(at - vec2(0.0, 2.0), 2.5, (1.2, color));
        painter.rect_filled(Rect::from_center_size(at + vec2(0.0, 2.0), vec2(9.0, 6.0)), 1.0, color);
        return;
    }
    painter.add(Shape::ellipse_stroke(at, vec2(5.5, 3.0), (1.0, color)));
    painter.circle_filled(at, 1.7, color);
    if is_on {
        painter.line_segment([at + vec2(-5.0, 5.0), at + vec2(5.0, -5.0)], (1.3, color));
    }
}

/// The row that it is listed under. A joint that is a piece has no parent, and goes under its instance or its ragdoll.
fn parent_of(world: &World, entity: Entity) -> Option<Entity> {
    let own = |entity: Entity| world.get::<&Parent>(entity).ok().map(|parent| parent.0);
    own(entity).or_else(|| {
        let end = world.query_one::<&Joint>(entity).with::<&Piece>().get().ok()?.a;
        let mut above = std::iter::successors(Some(end), |&below| own(below)).take(256);
        above.find(|&holder| holder != entity && starts_folded(world, holder))
    })
}

fn starts_folded(world: &World, entity: Entity) -> bool {
    world.satisfies::<hecs::Or<&Instance, &Ragdolled>>(entity)
}

/// Under its instance, a piece goes by its own name.
fn short_label(world: &World, entity: Entity) -> String {
    let name = label(world, entity);
    let piece = world.get::<&Piece>(entity).ok().filter(|piece| instance_in(&name, piece).is_some());
    piece.map_or(name, |piece| piece.name().to_owned())
}

impl Tree {
    fn is_folded(&self, world: &World, entity: Entity) -> bool {
        self.toggled.contains(&entity) != starts_folded(world, entity)
    }

    fn toggle(&mut self, entity: Entity) {
        _ = self.toggled.remove(&entity) || self.toggled.insert(entity);
    }

    fn rows(&self, session: &Session) -> Vec<Row> {
        let (world, entities) = (&session.world, session.entities());
        let flat = |entity| Row { entity, depth: 0, has_children: false };
        if !self.search.is_empty() {
            let search = self.search.to_lowercase();
            return entities
                .into_iter()
                .filter(|&entity| label(world, entity).to_lowercase().contains(&search))
                .map(flat)
                .collect();
        }
        let mut children: HashMap<Entity, Vec<Entity>> = HashMap::new();
        let mut waiting = Vec::new();
        for &entity in entities.iter().rev() {
            match parent_of(world, entity).filter(|&parent| world.contains(parent)) {
                Some(parent) => children.entry(parent).or_default().push(entity),
                None => waiting.push((entity, 0, true)),
            }
        }
        let mut rows = Vec::with_capacity(entities.len());
        while let Some((entity, depth, visible)) = waiting.pop() {
            let own = if children.is_empty() { None } else { children.remove(&entity) };
            rows.extend(visible.then_some(Row { entity, depth, has_children: own.is_some() }));
            let is_open = visible && own.is_some() && !self.is_folded(world, entity);
            waiting.extend(own.into_iter().flatten().map(|child| (child, depth + 1, is_open)));
        }
        // What is left hangs from a cycle of parents, and has to be reachable to be mended.
        let mut lost: Vec<_> = children.into_values().flatten().collect();
        lost.sort_unstable();
        rows.extend(lost.into_iter().map(flat));
        rows
    }

    pub fn show(&mut self, ui: &mut Ui, session: &mut Session, commands: &mut Vec<Command>) {
        ui.add_space(4.0);
        ui.add(egui::TextEdit::singleline(&mut self.search).hint_text("Search entities").desired_width(f32::INFINITY));
        let active = session.selection.last().copied();
        let reveal = active.filter(|_| self.revealed != active);
        let ancestors = std::iter::successors(reveal, |&entity| parent_of(&session.world, entity));
        for ancestor in ancestors.skip(1).take(session.world.len() as usize) {
            if self.is_folded(&session.world, ancestor) {
                self.toggle(ancestor);
            }
        }
        self.revealed = active;
        let rows = self.rows(session);
        ui.spacing_mut().item_spacing.y = 0.0;
        // One row more than there are, as a place to drop what should have no parent.
        egui::ScrollArea::vertical().auto_shrink(false).animated(false).show_rows(
            ui,
            ROW_HEIGHT,
            rows.len() + 1,
            |ui, visible| {
                if let Some(index) = reveal.and_then(|entity| rows.iter().position(|row| row.entity == entity)) {
                    let corner = ui.cursor().min + vec2(0.0, (index as f32 - visible.start as f32) * ROW_HEIGHT);
                    ui.scroll_to_rect(Rect::from_min_size(corner, vec2(1.0, ROW_HEIGHT)), None);
                }
                for index in visible.filter(|&index| index < rows.len()) {
                    self.row(ui, &rows, index, session, commands);
                }
                let rest = ui.allocate_response(
                    vec2(ui.available_width(), (ui.clip_rect().bottom() - ui.cursor().top() - 4.0).max(ROW_HEIGHT)),
                    Sense::CLICK,
                );
                if rest.clicked() {
                    session.select(None, false);
                }
                if let Some(dragged) = rest.dnd_release_payload::<Dragged>() {
                    session.reparent(&carried(session, dragged.0), None);
                }
            },
        );
    }

    fn row(&mut self, ui: &mut Ui, rows: &[Row], index: usize, session: &mut Session, commands: &mut Vec<Command>) {
        let Row { entity, depth, has_children } = rows[index];
        let (_, rect) = ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT));
        let response = ui.interact(rect, ui.make_persistent_id(entity), Sense::CLICK | Sense::DRAG);
        let (painter, selected) = (ui.painter_at(rect), session.selection.contains(&entity));
        if selected || response.hovered() {
            painter.rect_filled(
                rect,
                3.0,
                if selected { ui.visuals().selection.bg_fill } else { ui.visuals().widgets.inactive.bg_fill },
            );
        }
        let left = rect.left_center() + vec2(7.0 + INDENT * depth.min(8) as f32, 0.0);
        let (kind, color) = kind(&session.world, entity);
        let text_color = if selected { Color32::WHITE } else { ui.visuals().text_color() };
        if has_children {
            let turn = egui::emath::Rot2::from_angle(if self.is_folded(&session.world, entity) {
                0.0
            } else {
                std::f32::consts::FRAC_PI_2
            });
            let corners = [vec2(-2.0, -4.0), vec2(3.0, 0.0), vec2(-2.0, 4.0)].map(|corner| left + turn * corner);
            painter.add(Shape::convex_polygon(corners.to_vec(), text_color, Stroke::NONE));
        }
        painter.circle_filled(left + vec2(11.0, 0.0), 3.5, color);
        let font = TextStyle::Body.resolve(ui.style());
        let marks = [(Mark::Hidden, 10.0), (Mark::Locked, 28.0)]
            .map(|(mark, inset)| (mark, rect.right_center() - vec2(inset, 0.0)));
        let shown = marks.iter().filter(|(mark, _)| response.hovered() || session.has_mark(entity, *mark));
        shown.clone().for_each(|&(mark, at)| paint_mark(&painter, mark, at, session.has_mark(entity, mark)));
        let room = rect.with_max_x(shown.map(|(_, at)| at.x - 9.0).fold(rect.right(), f32::min));
        let name = if depth > 0 { short_label(&session.world, entity) } else { label(&session.world, entity) };
        painter.with_clip_rect(room).text(left + vec2(20.0, 0.0), Align2::LEFT_CENTER, name, font, text_color);
        let is_at =
            |at: egui::Pos2| response.interact_pointer_pos().is_some_and(|pointer| (pointer.x - at.x).abs() < 9.0);
        let on_mark = marks.into_iter().find(|&(_, at)| is_at(at));

        let modifiers = ui.input(|input| input.modifiers);
        let on_arrow =
            has_children && response.interact_pointer_pos().is_some_and(|pointer| (pointer.x - left.x).abs() < 7.0);
        let last = session.selection.last().filter(|_| modifiers.shift && response.clicked());
        let anchor = last.and_then(|&last| rows.iter().position(|row| row.entity == last));
        match (response.clicked(), anchor) {
            (false, _) => {}
            _ if let Some((mark, _)) = on_mark => session.toggle_mark(&[entity], mark),
            _ if on_arrow => self.toggle(entity),
            (_, Some(anchor)) => {
                session.selection = rows[anchor.min(index)..=anchor.max(index)].iter().map(|row| row.entity).collect()
            }
            _ if response.double_clicked() && selected && modifiers.is_none() => commands.push(Command::Frame),
            _ => session.select(Some(entity), modifiers.command),
        }
        if response.secondary_clicked() && !selected {
            session.select(Some(entity), false);
        }
        response.context_menu(|ui| {
            for command in
                [Command::Frame, Command::Rename, Command::Copy, Command::Duplicate, Command::Group, Command::Delete]
            {
                let (label, key) = command.text();
                commands.extend(ui.add(egui::Button::new(label).shortcut_text(key)).clicked().then_some(command));
            }
        });
        response.dnd_set_drag_payload(Dragged(entity));
        if response.dnd_hover_payload::<Dragged>().is_some_and(|dragged| dragged.0 != entity) {
            painter.rect_stroke(rect, 3.0, (1.0, theme::ACCENT), egui::StrokeKind::Inside);
        }
        if let Some(dragged) = response.dnd_release_payload::<Dragged>().filter(|dragged| dragged.0 != entity) {
            session.reparent(&carried(session, dragged.0), Some(entity));
        }
        response.on_hover_text(kind);
    }
}

/// A selected row takes the whole selection along.
fn carried(session: &Session, dragged: Entity) -> Vec<Entity> {
    if session.selection.contains(&dragged) { session.selection.clone() } else { vec![dragged] }
}
