//! The state that the panels share.

use std::time::Duration;

use hecs::Entity;

use super::commands::Command;
use super::dialog_state::Dialog;
use super::inspector::Inspector;
use super::tree::Tree;
use super::viewport::Viewport;
use super::views::ViewFile;
use crate::draw::{Drawables, OverlayLines, Overlays};
use crate::edit::{self, BackgroundCheck, Role, Session};
use crate::render::DrawList;
use crate::space::Bounds;

/// A tab of the panel under the viewport.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tab {
    Problems,
    Events,
    Motion,
    StepTime,
    Layers,
    Config,
}

/// The whole user interface, and the session that it edits.
pub(crate) struct Workbench {
    pub session: Session,
    pub(super) drawables: Drawables,
    pub(super) list: DrawList,
    pub(super) overlays: Overlays,
    pub(super) overlay_lines: OverlayLines,
    /// The revision, overlays and selection that `overlay_lines` were built for.
    pub(super) overlay_key: Option<(u64, Overlays, Vec<Entity>)>,
    pub(super) grid: bool,
    pub(super) viewport: Viewport,
    pub(super) tree: Tree,
    pub(super) inspector: Inspector,
    pub(super) tab: Option<Tab>,
    pub(super) dialog: Option<Dialog>,
    /// The entity that the import window is open for, and its role.
    pub(super) importing: Option<(Entity, Role)>,
    pub(super) show_shortcuts: bool,
    pub(super) show_panels: bool,
    /// The commands given during this pass. They are dispatched at its end.
    pub(super) commands: Vec<Command>,
    pub(super) background_check: BackgroundCheck,
    /// Whether a popup was open in the last pass. egui only knows that after the panels are laid out.
    pub(super) had_popup: bool,
    /// Whether a text field had the focus in the last pass.
    pub(super) was_typing: bool,
    /// When the last pass began, if the simulation or the fly camera was running then.
    pub(super) last_time: Option<f64>,
    /// The CPU time of the last frame, without its physics steps.
    pub(super) frame_time: Duration,
    /// The time that this frame's physics steps have taken so far.
    pub(super) step_time: Duration,
    /// Whether to frame the level in the next pass, once the viewport's size is known.
    pub(super) needs_framing: bool,
    /// Where views are remembered. Only an editor that has a window does that.
    view_file: Option<ViewFile>,
    pub(super) quit: bool,
}

impl Workbench {
    pub fn new(session: Session, needs_framing: bool) -> Self {
        let tab = if session.is_recording() {
            Some(Tab::Events)
        } else if !session.warnings.problems(&session.world).is_empty() {
            Some(Tab::Problems)
        } else {
            None
        };
        Self {
            drawables: Drawables::default(),
            list: DrawList::default(),
            overlays: Overlays::default(),
            overlay_lines: Default::default(),
            overlay_key: None,
            grid: !session.is_game(),
            viewport: Default::default(),
            tree: Default::default(),
            inspector: Default::default(),
            tab,
            dialog: None,
            importing: None,
            show_shortcuts: false,
            show_panels: true,
            commands: Vec::new(),
            background_check: BackgroundCheck::default(),
            had_popup: false,
            was_typing: false,
            last_time: None,
            frame_time: Duration::ZERO,
            step_time: Duration::ZERO,
            needs_framing,
            view_file: None,
            quit: false,
            session,
        }
    }

    /// Records the time from a frame's input to its finished GPU commands.
    pub fn record_frame_time(&mut self, time: Duration) {
        self.frame_time = time.saturating_sub(std::mem::take(&mut self.step_time));
        if std::env::var_os("TOPPLE_LOG_FRAMES").is_some() {
            eprintln!(
                "frame: {:.3} ms, {} mesh draw calls",
                self.frame_time.as_secs_f64() * 1e3,
                self.list.mesh_draw_calls()
            );
        }
    }

    pub fn ask_to_quit(&mut self) {
        self.dialog = None;
        self.commands.push(Command::Quit);
    }

    pub fn has_quit(&self) -> bool {
        self.quit
    }

    /// Points the camera at the selection. With `all`, or with nothing selected, frames the whole level.
    pub(super) fn frame(&mut self, all: bool) {
        let session = &mut self.session;
        let joint_bodies = |&entity: &Entity| {
            session.world.get::<&topple_physics::Joint>(entity).ok().map(|joint| [Some(joint.a), joint.b])
        };
        let joined = session.selection.iter().filter_map(joint_bodies).flatten().flatten();
        let roots: Vec<_> = joined.chain(session.selection.iter().copied()).collect();
        let subtree = edit::with_descendants(&session.world, &roots);
        let frames_all = all || subtree.is_empty();
        let mut bounds = self.drawables.bounds(&session.world, |entity| frames_all || subtree.contains(&entity));
        if !frames_all {
            if let Some((center, radius)) = bounds.sphere() {
                // A cube of nearly the bounding sphere's size leaves some room around the selection.
                bounds = Bounds::around(center, radius * 0.9);
            } else if let Some((position, _)) = edit::pivot(session) {
                bounds = Bounds::around(position, 1.0);
            }
        }
        session.camera.frame(bounds, self.viewport.screen(session).aspect());
    }

    /// Takes up the view in which the level was last left, unless the camera has been placed already.
    pub fn recall_view(&mut self, view_file: Option<ViewFile>) {
        let view = view_file.as_ref().zip(self.session.opened_path()).and_then(|(file, level)| file.recall(&level));
        if let Some(view) = view
            && let Some(camera) = view.camera()
            && std::mem::take(&mut self.needs_framing)
        {
            self.session.camera = camera;
            self.drawables.shading = view.shading;
        }
        self.view_file = view_file;
    }

    /// Stores the view, for the next time that the level is opened.
    pub fn remember_view(&self) {
        if let Some(file) = &self.view_file
            && let Some(level) = self.session.opened_path()
            && !self.needs_framing
        {
            file.remember(&level, self.session.level_camera(), self.drawables.shading);
        }
    }

    /// Switches to another level, and passes the rescuer on to it.
    pub(super) fn replace_session(&mut self, mut session: Session) {
        if let Some(rescuer) = self.session.backup.detach() {
            session.attach_rescuer(rescuer);
        }
        self.remember_view();
        let view_file = self.view_file.take();
        *self = Self { overlays: self.overlays, grid: self.grid, ..Self::new(session, true) };
        self.recall_view(view_file);
    }
}
