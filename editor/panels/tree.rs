//! The entity tree. Only the visible rows are laid out, so a large level stays cheap.

use std::collections::{HashMap, HashSet};

use egui::{Align2, Color32, Rect, Sense, Shape, Stroke, TextStyle, Ui, vec2};
use hecs::{Entity, World};
use topple_physics::{BodyKind, Character, Collider, Field, Joint, Parent, RigidBody, Vehicle};
use topple_scene::{Instance, Piece, RagdollSource};

use super::commands::Command;
use super::theme;
use crate::edit::{self, Mark, Session, instance_prefix, label};

const ROW_HEIGHT: f32 = 19.0;
const INDENT: f32 = 12.0;

#[derive(Default)]
pub(super) struct Tree {
    search: String,
    /// The rows that the user has folded or unfolded. An instance or a ragdoll starts folded, and other rows start
    /// open.
    toggled: HashSet<Entity>,
    /// The selected entity that the tree last scrolled to.
    revealed: Option<Entity>,
    /// The rows that the parts and joints of ragdolls are listed under, in this pass.
    skeleton_parents: HashMap<Entity, Entity>,
}

struct Row {
    entity: Entity,
    depth: usize,
    has_children: bool,
}

/// The drag-and-drop payload: an entity on its way to a new parent.
struct Dragged(Entity);

/// The tooltip and the colour of an entity's dot.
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

/// Paints an eye or a padlock. It is bright if the mark is on, and grey if it only shows where to click.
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

/// The entity whose row `entity` is listed under. A joint that is a piece has no `Parent`, and goes under its instance
/// or ragdoll.
fn parent_of(world: &World, entity: Entity) -> Option<Entity> {
    let direct_parent = |entity: Entity| world.get::<&Parent>(entity).ok().map(|parent| parent.0);
    direct_parent(entity).or_else(|| {
        let body = world.query_one::<&Joint>(entity).with::<&Piece>().get().ok()?.a;
        let mut ancestors = std::iter::successors(Some(body), |&child| direct_parent(child)).take(256);
        ancestors.find(|&ancestor| ancestor != entity && starts_folded(world, ancestor))
    })
}

fn starts_folded(world: &World, entity: Entity) -> bool {
    world.satisfies::<hecs::Or<&Instance, &RagdollSource>>(entity)
}

/// The label of a nested row. A piece is shown without its instance's prefix.
fn short_label(world: &World, entity: Entity) -> String {
    let name = label(world, entity);
    let piece = world.get::<&Piece>(entity).ok().filter(|piece| instance_prefix(&name, piece).is_some());
    piece.map_or(name, |piece| piece.name().to_owned())
}

impl Tree {
    /// A ragdoll's parts are all children of its root, but are listed as its skeleton.
    fn parent_row(&self, world: &World, entity: Entity) -> Option<Entity> {
        self.skeleton_parents.get(&entity).copied().or_else(|| parent_of(world, entity))
    }

    fn is_folded(&self, world: &World, entity: Entity) -> bool {
        self.toggled.contains(&entity) != starts_folded(world, entity)
    }

    fn toggle(&mut self, entity: Entity) {
        if !self.toggled.remove(&entity) {
            self.toggled.insert(entity);
        }
    }

    fn rows(&self, session: &Session) -> Vec<Row> {
        let world = &session.world;
        let mut entities = session.entities();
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
        let mut stack = Vec::new();
        // A part's joint is listed right under it, before the parts that hang from it.
        entities
            .sort_by_key(|&entity| !(self.skeleton_parents.contains_key(&entity) && world.satisfies::<&Joint>(entity)));
        for &entity in entities.iter().rev() {
            match self.parent_row(world, entity).filter(|&parent| world.contains(parent)) {
                Some(parent) => children.entry(parent).or_default().push(entity),
                None => stack.push((entity, 0, true)),
            }
        }
        let mut rows = Vec::with_capacity(entities.len());
        while let Some((entity, depth, visible)) = stack.pop() {
            let own_children = if children.is_empty() { None } else { children.remove(&entity) };
            let has_children = own_children.is_some();
            if visible {
                rows.push(Row { entity, depth, has_children });
            }
            let is_open = visible && has_children && !self.is_folded(world, entity);
            stack.extend(own_children.into_iter().flatten().map(|child| (child, depth + 1, is_open)));
        }
        // The remaining entities are in or under a parent cycle. List them, so that the user can fix the cycle.
        let mut unreachable: Vec<_> = children.into_values().flatten().collect();
        unreachable.sort_unstable();
        rows.extend(unreachable.into_iter().map(flat));
        rows
    }

    pub fn show(&mut self, ui: &mut Ui, session: &mut Session, commands: &mut Vec<Command>) {
        ui.add_space(4.0);
        ui.add(egui::TextEdit::singleline(&mut self.search).hint_text("Search entities").desired_width(f32::INFINITY));
        let active = session.selection.last().copied();
        let reveal = if self.revealed == active { None } else { active };
        self.skeleton_parents = edit::skeleton_parents(&session.world);
        let ancestors = std::iter::successors(reveal, |&entity| self.parent_row(&session.world, entity));
        for ancestor in ancestors.skip(1).take(session.world.len() as usize).collect::<Vec<_>>() {
            if self.is_folded(&session.world, ancestor) {
                self.toggle(ancestor);
            }
        }
        self.revealed = active;
        let rows = self.rows(session);
        ui.spacing_mut().item_spacing.y = 0.0;
        // The extra row is a drop target that removes an entity's parent.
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
                    edit::reparent(session, &dragged_entities(session, dragged.0), None);
                }
            },
        );
    }

    fn row(&mut self, ui: &mut Ui, rows: &[Row], index: usize, session: &mut Session, commands: &mut Vec<Command>) {
        let row = &rows[index];
        let entity = row.entity;
        let (_, rect) = ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT));
        let response = ui.interact(rect, ui.make_persistent_id(entity), Sense::CLICK | Sense::DRAG);
        let is_selected = session.selection.contains(&entity);
        let (kind, _) = kind(&session.world, entity);
        self.paint_row(ui, &response, rect, row, session);

        if response.clicked() {
            let is_near = |at: egui::Pos2, radius: f32| {
                response.interact_pointer_pos().is_some_and(|pointer| (pointer.x - at.x).abs() < radius)
            };
            let modifiers = ui.input(|input| input.modifiers);
            let range_start = if modifiers.shift { session.selection.last() } else { None };
            let range_start = range_start.and_then(|&last| rows.iter().position(|row| row.entity == last));
            if let Some((mark, _)) = mark_positions(rect).into_iter().find(|&(_, at)| is_near(at, 9.0)) {
                session.marks.toggle(&[entity], mark);
            } else if row.has_children && is_near(arrow_position(rect, row.depth), 7.0) {
                self.toggle(entity);
            } else if let Some(start) = range_start {
                session.selection = rows[start.min(index)..=start.max(index)].iter().map(|row| row.entity).collect();
            } else if response.double_clicked() && is_selected && modifiers.is_none() {
                commands.push(Command::Frame);
            } else {
                session.select(Some(entity), modifiers.command);
            }
        }
        if response.secondary_clicked() && !is_selected {
            session.select(Some(entity), false);
        }
        response.context_menu(|ui| context_menu(ui, commands));

        response.dnd_set_drag_payload(Dragged(entity));
        if response.dnd_hover_payload::<Dragged>().is_some_and(|dragged| dragged.0 != entity) {
            ui.painter_at(rect).rect_stroke(rect, 3.0, (1.0, theme::ACCENT), egui::StrokeKind::Inside);
        }
        if let Some(dragged) = response.dnd_release_payload::<Dragged>().filter(|dragged| dragged.0 != entity) {
            edit::reparent(session, &dragged_entities(session, dragged.0), Some(entity));
        }
        response.on_hover_text(kind);
    }

    fn paint_row(&self, ui: &Ui, response: &egui::Response, rect: Rect, row: &Row, session: &Session) {
        let Row { entity, depth, has_children } = *row;
        let painter = ui.painter_at(rect);
        let is_selected = session.selection.contains(&entity);
        if is_selected {
            painter.rect_filled(rect, 3.0, ui.visuals().selection.bg_fill);
        } else if response.hovered() {
            painter.rect_filled(rect, 3.0, ui.visuals().widgets.inactive.bg_fill);
        }
        let arrow = arrow_position(rect, depth);
        let text_color = if is_selected { Color32::WHITE } else { ui.visuals().text_color() };
        if has_children {
            let angle = if self.is_folded(&session.world, entity) { 0.0 } else { std::f32::consts::FRAC_PI_2 };
            let rotation = egui::emath::Rot2::from_angle(angle);
            let corners = [vec2(-2.0, -4.0), vec2(3.0, 0.0), vec2(-2.0, 4.0)].map(|corner| arrow + rotation * corner);
            painter.add(Shape::convex_polygon(corners.to_vec(), text_color, Stroke::NONE));
        }
        let (_, dot_color) = kind(&session.world, entity);
        painter.circle_filled(arrow + vec2(11.0, 0.0), 3.5, dot_color);

        let mut text_area = rect;
        for (mark, at) in mark_positions(rect) {
            let is_on = session.marks.has(entity, mark);
            if is_on || response.hovered() {
                paint_mark(&painter, mark, at, is_on);
                text_area.max.x = text_area.max.x.min(at.x - 9.0);
            }
        }
        let name = if depth > 0 { short_label(&session.world, entity) } else { label(&session.world, entity) };
        let font = TextStyle::Body.resolve(ui.style());
        let text_color = if session.overrides(entity).is_empty() { text_color } else { theme::OVERRIDE };
        painter.with_clip_rect(text_area).text(arrow + vec2(20.0, 0.0), Align2::LEFT_CENTER, name, font, text_color);
    }
}

/// The centre of a row's fold arrow.
fn arrow_position(row: Rect, depth: usize) -> egui::Pos2 {
    row.left_center() + vec2(7.0 + INDENT * depth.min(8) as f32, 0.0)
}

/// The centres of a row's hide and lock icons.
fn mark_positions(row: Rect) -> [(Mark, egui::Pos2); 2] {
    [(Mark::Hidden, row.right_center() - vec2(10.0, 0.0)), (Mark::Locked, row.right_center() - vec2(28.0, 0.0))]
}

fn context_menu(ui: &mut Ui, commands: &mut Vec<Command>) {
    for command in [
        Command::Frame,
        Command::Rename,
        Command::Copy,
        Command::Duplicate,
        Command::Group,
        Command::SavePrefab,
        Command::Delete,
    ] {
        let (label, key) = command.text();
        if ui.add(egui::Button::new(label).shortcut_text(key)).clicked() {
            commands.push(command);
        }
    }
}

/// The entities that a drag of a row moves: the whole selection if the row is selected.
fn dragged_entities(session: &Session, dragged: Entity) -> Vec<Entity> {
    if session.selection.contains(&dragged) { session.selection.clone() } else { vec![dragged] }
}
