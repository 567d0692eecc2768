//! Mouse and keyboard input over the viewport.

use std::time::Duration;

use egui::{PointerButton, Rect, Response, Ui};
use glam::{Vec2, Vec3};

use crate::draw::Drawables;
use crate::edit::{
    self, BodyDrag, Delta, Gizmo, Handle, Limit, LimitHandles, Mark, SelectionDrag, Session, Snap, Tool,
};
use crate::space::{Camera, Screen};

/// How far the camera rotates for each point that the mouse moves.
const RADIANS_PER_POINT: f32 = 0.005;
/// A press that moves less than this many points is a click.
const CLICK_TOLERANCE: f32 = 4.0;

/// What the current mouse drag does.
enum DragMode {
    /// The pointer has not moved far yet, so the press may still become a click.
    Undecided,
    Orbit,
    Pan,
    Fly,
    /// Box selection.
    Box,
    /// Dragging a gizmo handle. `delta` is the drag's effect so far.
    Handle {
        gizmo: Gizmo,
        handle: Handle,
        captured: Box<SelectionDrag>,
        delta: Option<Delta>,
    },
    /// Dragging a handle of a joint's limits.
    Limit(Limit),
    /// Pulling a body, within the plane through this point that faces the camera.
    Body(Vec3),
    /// The button belongs to the game, or the drag was cancelled.
    Ignored,
}

struct Drag {
    button: PointerButton,
    start: Vec2,
    last: Vec2,
    mode: DragMode,
}

pub(super) struct Viewport {
    pub rect: Rect,
    pub tool: Tool,
    pub local: bool,
    pub snapping: bool,
    pub snap: Snap,
    drag: Option<Drag>,
}

impl Default for Viewport {
    fn default() -> Self {
        Self { rect: Rect::ZERO, tool: Tool::Move, local: false, snapping: false, snap: Snap::default(), drag: None }
    }
}

pub(super) fn point(pos: egui::Pos2) -> Vec2 {
    Vec2::new(pos.x, pos.y)
}

/// Adds the entities that lie mostly inside a rectangle on screen to the selection. That leaves out a large floor
/// behind them.
fn select_within(session: &mut Session, drawables: &mut Drawables, screen: &Screen, min: Vec2, max: Vec2) {
    let mut skipped = session.marks.affected(&session.world, Mark::Locked);
    skipped.extend(&session.selection);
    drawables.boxes(&session.world, |entity, corners| {
        let center = corners[0].midpoint(corners[7]);
        let is_within =
            |corner: Vec3| screen.project(corner.midpoint(center)).is_some_and(|at| at.clamp(min, max) == at);
        if !skipped.contains(&entity) && corners.into_iter().all(is_within) {
            session.selection.push(entity);
        }
    });
}

/// Turns the camera on the spot by the mouse's movement, and flies it with W A S D Q E.
fn fly(ui: &Ui, camera: &mut Camera, mouse_movement: Vec2, elapsed: Duration) {
    use egui::Key::{A, D, E, Q, S, W};
    let axis = |negative, positive| {
        ui.input(|input| f32::from(input.key_down(positive)) - f32::from(input.key_down(negative)))
    };
    let direction = camera.rotation() * Vec3::new(axis(A, D), 0.0, axis(W, S)) + Vec3::Y * axis(Q, E);
    let speed = if ui.input(|input| input.modifiers.shift) { 1.8 } else { 0.6 };
    camera.look(mouse_movement * RADIANS_PER_POINT * 0.6);
    camera.focus += direction * camera.distance * speed * elapsed.as_secs_f32();
}

impl Viewport {
    pub fn screen(&self, session: &Session) -> Screen {
        Screen { camera: session.view(), corner: point(self.rect.min), size: point(self.rect.size().to_pos2()) }
    }

    /// The gizmo of the selection. There is none while running, when a drag pulls bodies instead.
    pub fn gizmo(&self, session: &Session) -> Option<Gizmo> {
        if session.is_running() {
            return None;
        }
        let (origin, local_rotation) = edit::pivot(session)?;
        let rotation = if self.local || self.tool == Tool::Scale { local_rotation } else { glam::Quat::IDENTITY };
        Some(Gizmo { tool: self.tool, origin, rotation, screen: self.screen(session) })
    }

    /// The handles of the selected joint's limits. They work in a run too.
    pub fn limit_handles(&self, session: &Session) -> Option<LimitHandles> {
        LimitHandles::of(session, self.screen(session))
    }

    pub fn dragged_limit(&self) -> Option<Limit> {
        match self.drag.as_ref()?.mode {
            DragMode::Limit(limit) => Some(limit),
            _ => None,
        }
    }

    /// The handle that is being dragged, and the drag's effect so far.
    pub fn dragged(&self) -> Option<(Handle, Option<Delta>)> {
        match self.drag.as_ref()?.mode {
            DragMode::Handle { handle, delta, .. } => Some((handle, delta)),
            _ => None,
        }
    }

    pub fn is_dragging_handle(&self) -> bool {
        self.dragged().is_some()
    }

    /// The mouse button that was pressed over the viewport and is still down.
    pub fn held_button(&self) -> Option<PointerButton> {
        self.drag.as_ref().map(|drag| drag.button)
    }

    /// Two opposite corners of the selection box that is being dragged.
    pub fn selection_box(&self) -> Option<[Vec2; 2]> {
        self.drag.as_ref().filter(|drag| matches!(drag.mode, DragMode::Box)).map(|drag| [drag.start, drag.last])
    }

    pub fn is_flying(&self) -> bool {
        matches!(self.drag, Some(Drag { mode: DragMode::Fly, .. }))
    }

    /// Cancels the drag. A gizmo drag puts the selection back where it was.
    pub fn cancel_drag(&mut self, session: &mut Session) {
        let Some(Drag { mode, .. }) = &mut self.drag else { return };
        if let DragMode::Handle { captured, delta: Some(delta), .. } = std::mem::replace(mode, DragMode::Ignored) {
            let identity = match delta {
                Delta::Move(_) => Delta::Move(Vec3::ZERO),
                Delta::Rotate(axis, _) => Delta::Rotate(axis, 0.0),
                Delta::Scale(_) => Delta::Scale(Vec3::ONE),
            };
            captured.apply(session, identity);
        }
    }

    fn mode_for_press(
        &self,
        button: PointerButton,
        pointer: Vec2,
        alt: bool,
        session: &mut Session,
        drawables: &mut Drawables,
    ) -> DragMode {
        let playing = session.is_player_controlled();
        match button {
            PointerButton::Secondary if playing => return DragMode::Orbit,
            PointerButton::Secondary => return DragMode::Fly,
            PointerButton::Primary if alt => return DragMode::Orbit,
            PointerButton::Primary if playing && session.input.mouse_is_used.get() => return DragMode::Ignored,
            PointerButton::Primary => {}
            _ => return DragMode::Pan,
        }
        if let Some(limit) = self.limit_handles(session).and_then(|handles| handles.handle_at(pointer)) {
            return DragMode::Limit(limit);
        }
        if let Some((gizmo, handle)) = self.gizmo(session).and_then(|gizmo| Some((gizmo, gizmo.handle_at(pointer)?))) {
            return DragMode::Handle { gizmo, handle, captured: Box::new(SelectionDrag::begin(session)), delta: None };
        }
        let picked =
            session.is_running().then(|| drawables.pick(&session.world, self.screen(session).ray(pointer))).flatten();
        let body_drag =
            picked.and_then(|picked| BodyDrag::new(&session.world, &session.physics, picked.entity, picked.point));
        session.set_body_drag(body_drag);
        body_drag.map_or(DragMode::Undecided, |body_drag| DragMode::Body(body_drag.target))
    }

    /// Starts, continues or ends the mouse drag.
    pub fn handle_mouse(
        &mut self,
        ui: &Ui,
        response: &Response,
        session: &mut Session,
        drawables: &mut Drawables,
        elapsed: Duration,
    ) {
        let (mouse, modifiers) = ui.input(|input| (input.pointer.clone(), input.modifiers));
        let pointer = mouse.latest_pos().map(point);
        let buttons = [PointerButton::Primary, PointerButton::Secondary, PointerButton::Middle];
        if let Some((button, start)) = buttons.into_iter().find(|&button| mouse.button_pressed(button)).zip(pointer)
            && self.drag.is_none()
            && response.is_pointer_button_down_on()
        {
            let mode = self.mode_for_press(button, start, modifiers.alt, session, drawables);
            self.drag = Some(Drag { button, start, last: start, mode });
        }
        let screen = self.screen(session);
        let Some(drag) = &mut self.drag else { return };
        let pointer = pointer.unwrap_or(drag.last);
        let is_click = pointer.distance(drag.start) < CLICK_TOLERANCE;
        if matches!(drag.mode, DragMode::Undecided) && !is_click {
            drag.mode = if modifiers.command {
                DragMode::Box
            } else if modifiers.shift {
                DragMode::Pan
            } else {
                DragMode::Orbit
            };
        }
        let moved = pointer - drag.last;
        drag.last = pointer;
        let camera = &mut session.camera;
        match &mut drag.mode {
            DragMode::Orbit => camera.orbit(moved * RADIANS_PER_POINT),
            DragMode::Pan => {
                camera.focus +=
                    camera.rotation() * Vec3::new(-moved.x, moved.y, 0.0) * screen.metres_per_point(camera.focus)
            }
            DragMode::Fly => fly(ui, camera, moved, elapsed),
            DragMode::Handle { gizmo, handle, captured, delta } if delta.is_some() || !is_click => {
                let snap = (self.snapping != modifiers.command).then_some(self.snap);
                if let Some(new) = gizmo.drag(*handle, drag.start, pointer, snap).filter(|new| Some(*new) != *delta) {
                    captured.apply(session, *delta.insert(new));
                }
            }
            DragMode::Limit(limit) if moved != Vec2::ZERO => {
                if let Some(handles) = LimitHandles::of(session, screen) {
                    handles.drag(session, *limit, pointer);
                }
            }
            DragMode::Body(grabbed) => {
                let target = screen.ray(pointer).plane(*grabbed, camera.forward());
                session.set_body_drag(session.body_drag().map(|mut body_drag| {
                    body_drag.target = target.unwrap_or(body_drag.target);
                    body_drag
                }));
            }
            _ => {}
        }
        if !mouse.button_down(drag.button) {
            // Clicking a handle without dragging selects what is behind the handle.
            if is_click
                && matches!(drag.mode, DragMode::Undecided | DragMode::Body(_) | DragMode::Handle { delta: None, .. })
            {
                let locked = session.marks.affected(&session.world, Mark::Locked);
                let picked =
                    drawables.pick_among(&session.world, screen.ray(pointer), |entity| !locked.contains(&entity));
                let toggles = modifiers.command || modifiers.shift;
                // A click on a ragdoll selects the limb, and a second click the whole ragdoll.
                let limb = picked
                    .map(|picked| drawables.body_under_skin(&session.world, picked).entity)
                    .filter(|limb| !locked.contains(limb) && (toggles || session.selection != [*limb]));
                session.select(limb.or(picked.map(|picked| picked.entity)), toggles);
            }
            if matches!(drag.mode, DragMode::Box) {
                select_within(session, drawables, &screen, drag.start.min(pointer), drag.start.max(pointer));
            }
            session.set_body_drag(None);
            self.drag = None;
        }
    }
}
