//! What the mouse and the keys do over the picture.

use std::time::Duration;

use egui::{PointerButton, Rect, Response, Ui};
use glam::{Vec2, Vec3};

use crate::draw::Looks;
use crate::edit::{Delta, Gizmo, Handle, Held, Mark, Pull, Session, Snap, Tool};
use crate::space::Screen;

/// Radians for each point that the mouse moves.
const TURN_RATE: f32 = 0.005;
/// A press that moves less than this many points is a click.
const CLICK_SLOP: f32 = 4.0;

/// What the button that is down has taken hold of.
enum Grip {
    /// It may still become a click.
    Undecided,
    Orbit,
    Pan,
    Fly,
    /// Selects what is in a box.
    Box,
    Handle {
        gizmo: Gizmo,
        handle: Handle,
        held: Held,
        delta: Option<Delta>,
    },
    /// Pulls in the plane through this point that faces the camera.
    Body(Vec3),
    /// The button is the game's, or its drag was cancelled.
    Nothing,
}

struct Drag {
    button: PointerButton,
    start: Vec2,
    last: Vec2,
    grip: Grip,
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

/// Adds what lies mostly within a box on the screen. A floor behind it does not.
fn select_within(session: &mut Session, looks: &mut Looks, screen: &Screen, min: Vec2, max: Vec2) {
    let mut passed = session.marked(Mark::Locked);
    passed.extend(&session.selection);
    looks.boxes(&session.world, |entity, corners| {
        let center = corners[0].midpoint(corners[7]);
        let is_within =
            |corner: Vec3| screen.project(corner.midpoint(center)).is_some_and(|at| at.clamp(min, max) == at);
        if !passed.contains(&entity) && corners.into_iter().all(is_within) {
            session.selection.push(entity);
        }
    });
}

impl Viewport {
    pub fn screen(&self, session: &Session) -> Screen {
        Screen { camera: session.view(), corner: point(self.rect.min), size: point(self.rect.size().to_pos2()) }
    }

    /// None while running, when a drag pulls bodies.
    pub fn gizmo(&self, session: &Session) -> Option<Gizmo> {
        let (origin, own) = session.pivot().filter(|_| !session.is_running())?;
        let rotation = if self.local || self.tool == Tool::Scale { own } else { glam::Quat::IDENTITY };
        Some(Gizmo { tool: self.tool, origin, rotation, screen: self.screen(session) })
    }

    /// The handle that is being dragged, and what the drag has done.
    pub fn dragged(&self) -> Option<(Handle, Option<Delta>)> {
        match self.drag.as_ref()?.grip {
            Grip::Handle { handle, delta, .. } => Some((handle, delta)),
            _ => None,
        }
    }

    pub fn is_dragging_handle(&self) -> bool {
        self.dragged().is_some()
    }

    /// The button that went down over the picture, while it is down.
    pub fn held_button(&self) -> Option<PointerButton> {
        self.drag.as_ref().map(|drag| drag.button)
    }

    /// The corners of the box that is being dragged out.
    pub fn selection_box(&self) -> Option<[Vec2; 2]> {
        self.drag.as_ref().filter(|drag| matches!(drag.grip, Grip::Box)).map(|drag| [drag.start, drag.last])
    }

    pub fn is_flying(&self) -> bool {
        matches!(self.drag, Some(Drag { grip: Grip::Fly, .. }))
    }

    pub fn cancel_drag(&mut self, session: &mut Session) {
        let Some(Drag { grip, .. }) = &mut self.drag else { return };
        if let Grip::Handle { held, delta: Some(delta), .. } = std::mem::replace(grip, Grip::Nothing) {
            let none = match delta {
                Delta::Move(_) => Delta::Move(Vec3::ZERO),
                Delta::Turn(axis, _) => Delta::Turn(axis, 0.0),
                Delta::Scale(_) => Delta::Scale(Vec3::ONE),
            };
            session.arrange(&held, none);
        }
    }

    fn press(&self, button: PointerButton, pointer: Vec2, alt: bool, session: &mut Session, looks: &mut Looks) -> Grip {
        let playing = session.is_played();
        match button {
            PointerButton::Secondary if playing => return Grip::Orbit,
            PointerButton::Secondary => return Grip::Fly,
            PointerButton::Primary if alt => return Grip::Orbit,
            PointerButton::Primary if playing && session.input.mouse_is_used.get() => return Grip::Nothing,
            PointerButton::Primary => {}
            _ => return Grip::Pan,
        }
        if let Some((gizmo, handle)) = self.gizmo(session).and_then(|gizmo| Some((gizmo, gizmo.handle_at(pointer)?))) {
            return Grip::Handle { gizmo, handle, held: session.hold(), delta: None };
        }
        let picked =
            session.is_running().then(|| looks.pick(&session.world, self.screen(session).ray(pointer))).flatten();
        let pull = picked.and_then(|picked| Pull::new(&session.world, &session.physics, picked.entity, picked.point));
        session.set_pull(pull);
        pull.map_or(Grip::Undecided, |pull| Grip::Body(pull.target))
    }

    pub fn follow_mouse(
        &mut self,
        ui: &Ui,
        response: &Response,
        session: &mut Session,
        looks: &mut Looks,
        elapsed: Duration,
    ) {
        let (mouse, modifiers) = ui.input(|input| (input.pointer.clone(), input.modifiers));
        let pointer = mouse.latest_pos().map(point);
        let buttons = [PointerButton::Primary, PointerButton::Secondary, PointerButton::Middle];
        if let Some((button, start)) = buttons.into_iter().find(|&button| mouse.button_pressed(button)).zip(pointer)
            && self.drag.is_none()
            && response.is_pointer_button_down_on()
        {
            self.drag = Some(Drag {
                button,
                start,
                last: start,
                grip: self.press(button, start, modifiers.alt, session, looks),
            });
        }
        let screen = self.screen(session);
        let Some(drag) = &mut self.drag else { return };
        let pointer = pointer.unwrap_or(drag.last);
        let is_click = pointer.distance(drag.start) < CLICK_SLOP;
        if matches!(drag.grip, Grip::Undecided) && !is_click {
            drag.grip = match modifiers {
                _ if modifiers.command => Grip::Box,
                _ if modifiers.shift => Grip::Pan,
                _ => Grip::Orbit,
            };
        }
        let moved = pointer - std::mem::replace(&mut drag.last, pointer);
        let camera = &mut session.camera;
        match &mut drag.grip {
            Grip::Orbit => camera.orbit(moved * TURN_RATE),
            Grip::Pan => {
                camera.focus +=
                    camera.rotation() * Vec3::new(-moved.x, moved.y, 0.0) * screen.metres_per_point(camera.focus)
            }
            Grip::Fly => {
                use egui::Key::{A, D, E, Q, S, W};
                let axis =
                    |less, more| ui.input(|input| f32::from(input.key_down(more)) - f32::from(input.key_down(less)));
                let wish = camera.rotation() * Vec3::new(axis(A, D), 0.0, axis(W, S)) + Vec3::Y * axis(Q, E);
                camera.look(moved * TURN_RATE * 0.6);
                camera.focus +=
                    wish * camera.distance * if modifiers.shift { 1.8 } else { 0.6 } * elapsed.as_secs_f32();
            }
            Grip::Handle { gizmo, handle, held, delta } if delta.is_some() || !is_click => {
                let snap = (self.snapping != modifiers.command).then_some(self.snap);
                if let Some(new) = gizmo.drag(*handle, drag.start, pointer, snap).filter(|new| Some(*new) != *delta) {
                    session.arrange(held, *delta.insert(new));
                }
            }
            Grip::Body(grabbed) => {
                let target = screen.ray(pointer).plane(*grabbed, camera.forward());
                session.set_pull(session.pull().map(|mut pull| {
                    pull.target = target.unwrap_or(pull.target);
                    pull
                }));
            }
            _ => {}
        }
        if !mouse.button_down(drag.button) {
            // A handle that was clicked and not dragged lets the click through to what is behind it.
            if is_click && matches!(drag.grip, Grip::Undecided | Grip::Body(_) | Grip::Handle { delta: None, .. }) {
                let locked = session.marked(Mark::Locked);
                let picked = looks.pick_among(&session.world, screen.ray(pointer), |entity| !locked.contains(&entity));
                session.select(picked.map(|picked| picked.entity), modifiers.command || modifiers.shift);
            }
            if matches!(drag.grip, Grip::Box) {
                select_within(session, looks, &screen, drag.start.min(pointer), drag.start.max(pointer));
            }
            session.set_pull(None);
            self.drag = None;
        }
    }
}
