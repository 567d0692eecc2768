//! The state that the panels share.

use std::time::Duration;

use hecs::Entity;

use super::commands::Command;
use super::inspector::Inspector;
use super::question::Dialog;
use super::tree::Tree;
use super::viewport::Viewport;
use crate::draw::{Looks, Overlays};
use crate::edit::{Review, Role, Session};
use crate::render::{DrawList, Line};
use crate::space::Bounds;

/// What the panel under the picture shows.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tab {
    Problems,
    Events,
    Motion,
    StepTime,
    Layers,
    Config,
}

pub(crate) struct Workbench {
    pub session: Session,
    pub(super) looks: Looks,
    pub(super) list: DrawList,
    pub(super) overlays: Overlays,
    pub(super) overlay_lines: [Vec<Line>; 2],
    /// The revision, overlays and selection that those lines were made for.
    pub(super) overlay_key: Option<(u64, Overlays, Vec<Entity>)>,
    pub(super) grid: bool,
    pub(super) viewport: Viewport,
    pub(super) tree: Tree,
    pub(super) inspector: Inspector,
    pub(super) tab: Option<Tab>,
    pub(super) dialog: Option<Dialog>,
    /// What has just been imported, while the guesses about it can be put right.
    pub(super) importing: Option<(Entity, Role)>,
    pub(super) show_keys: bool,
    pub(super) show_panels: bool,
    /// Asked for in this pass, and obeyed at its end.
    pub(super) commands: Vec<Command>,
    pub(super) review: Review,
    /// As of the last pass, since egui knows neither before the panels are laid out.
    pub(super) had_popup: bool,
    pub(super) was_typing: bool,
    /// When the last pass began, if time was passing in it.
    pub(super) last_time: Option<f64>,
    /// The CPU time of the last frame without its steps, and what the steps of this one have taken.
    pub(super) frame_time: Duration,
    pub(super) stepping: Duration,
    /// Framing has to wait for the viewport's size.
    pub(super) needs_framing: bool,
    pub(super) quit: bool,
}

impl Workbench {
    pub fn new(session: Session, needs_framing: bool) -> Self {
        Self {
            looks: Looks::default(),
            list: DrawList::default(),
            overlays: Overlays::default(),
            overlay_lines: Default::default(),
            overlay_key: None,
            grid: !session.is_game(),
            viewport: Default::default(),
            tree: Default::default(),
            inspector: Default::default(),
            tab: session.is_recording().then_some(Tab::Events).or(session.file_faults().first().map(|_| Tab::Problems)),
            dialog: None,
            importing: None,
            show_keys: false,
            show_panels: true,
            commands: Vec::new(),
            review: Review::default(),
            had_popup: false,
            was_typing: false,
            last_time: None,
            frame_time: Duration::ZERO,
            stepping: Duration::ZERO,
            needs_framing,
            quit: false,
            session,
        }
    }

    /// Notes the time from a frame's input to its finished GPU commands.
    pub fn frame_took(&mut self, time: Duration) {
        self.frame_time = time.saturating_sub(std::mem::take(&mut self.stepping));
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

    /// Brings the selection into view, or with `all` or no selection the level.
    pub(super) fn frame(&mut self, all: bool) {
        let session = &mut self.session;
        let ends = |&entity: &Entity| {
            session.world.get::<&topple_physics::Joint>(entity).ok().map(|joint| [Some(joint.a), joint.b])
        };
        let joined = session.selection.iter().filter_map(ends).flatten().flatten();
        let roots: Vec<_> = joined.chain(session.selection.iter().copied()).collect();
        let family = session.family(&roots);
        let bounds =
            match self.looks.bounds(&session.world, |entity| all || family.is_empty() || family.contains(&entity)) {
                bounds if all || family.is_empty() => bounds,
                bounds => match (bounds.sphere(), session.pivot()) {
                    // With some room around it.
                    (Some((center, radius)), _) => Bounds::around(center, radius * 0.9),
                    (None, pivot) => pivot.map_or(bounds, |(place, _)| Bounds::around(place, 1.0)),
                },
            };
        session.camera.frame(bounds, self.viewport.screen(session).aspect());
    }

    /// Takes up another level.
    pub(super) fn replace_session(&mut self, mut session: Session) {
        self.session.abandon().into_iter().for_each(|rescuer| session.protect(rescuer));
        *self = Self { overlays: self.overlays, grid: self.grid, ..Self::new(session, true) };
    }
}
