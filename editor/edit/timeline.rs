//! What a run stores in addition to the physics history, so that it can seek.

use std::collections::{BTreeSet, HashMap};

use glam::Vec3;
use hecs::{Entity, World};
use topple_physics::{Event, PhysicsSystem, RigidBody};

use super::record::{Change, Record};
use super::{BodyDrag, Settings};
use crate::{Camera, Input};

/// How much of a run the timeline holds, in seconds, if the budget allows.
const SECONDS_KEPT: f32 = 120.0;
/// The limit on steps times entities, because the history's memory grows with both.
const HISTORY_BUDGET: u32 = 10_000_000;

/// All the external input of one tick, from which a game can replay it.
#[derive(Clone)]
pub(super) struct TickInput {
    pub input: Input,
    pub camera: Camera,
    pub gravity: Vec3,
    pub body_drag: Option<BodyDrag>,
}

/// The parts of a run's past that the physics history does not hold.
#[derive(Default)]
pub(super) struct Timeline {
    pub is_game: bool,
    /// The input of every tick since the start. Only a game needs it.
    pub tick_inputs: Vec<TickInput>,
    /// Each edit, with the step after which it was made. Only a game needs them.
    pub edits: Vec<(u64, Vec<Change>)>,
    /// How many bodies were asleep before the last recorded edit.
    sleeping_count: usize,
    /// Whether a seek has moved the world to another step than the game's own state.
    pub game_needs_replay: bool,
    /// Whether nothing has happened since a seek. A seek shows a step without the edits that were made after it.
    pub just_sought: bool,
    /// Whether the game has ever moved the camera's focus.
    pub camera_follows: bool,
    /// The entities that the run spawned, so that a seek that respawns one can restore its appearance.
    pub spawned: HashMap<Entity, Record>,
    /// The steps in which something hit, entered a sensor or broke.
    pub event_steps: BTreeSet<u64>,
}

impl Timeline {
    pub fn new(is_game: bool) -> Self {
        Self { is_game, ..Self::default() }
    }

    /// How many steps to keep of a world with this many entities.
    pub fn length(entities: u32, settings: &Settings) -> u32 {
        let wanted = (SECONDS_KEPT / settings.clock.dt()) as u32;
        wanted.min(HISTORY_BUDGET / entities.max(1)).clamp(60, 30_000).max(settings.config.history)
    }

    /// Records an edit of a game. Call this before the edit is synced.
    ///
    /// A drag makes an edit in every frame, and each overwrites the last, so they are merged. An edit that woke a body
    /// is kept separate, because the wake-up outlasts it.
    pub fn record_edit(&mut self, world: &World, step: u64, changes: &[Change]) {
        if !self.is_game {
            return;
        }
        self.truncate_after(step);
        let asleep_now = world.query::<&RigidBody>().iter().filter(|body| body.is_sleeping()).count();
        let woke_nothing = self.sleeping_count == asleep_now;
        self.sleeping_count = asleep_now;
        let continues =
            |(old, new): (&Change, &Change)| old.entity == new.entity && !old.is_structural() && !new.is_structural();
        if let Some((last_step, last)) = self.edits.last_mut()
            && woke_nothing
            && *last_step == step
            && last.len() == changes.len()
            && last.iter().zip(changes).all(continues)
        {
            for (old, new) in last.iter_mut().zip(changes) {
                old.after.clone_from(&new.after);
            }
        } else {
            self.edits.push((step, changes.to_vec()));
        }
    }

    /// Updates the timeline's event marks. Call this after each step that is simulated or replayed.
    pub fn record_events(&mut self, physics: &PhysicsSystem) {
        let steps = physics.history();
        self.event_steps = self.event_steps.split_off(steps.start());
        // This drops the steps after the end of the history.
        self.event_steps.split_off(&(steps.end() + 1));
        let begins = |event: &Event| {
            matches!(
                event,
                Event::ContactBegin(_)
                    | Event::Impact(_)
                    | Event::SensorBegin { .. }
                    | Event::JointBroke { .. }
                    | Event::Broke { .. }
                    | Event::PartFell { .. }
            )
        };
        if physics.events().iter().any(begins) {
            self.event_steps.insert(physics.step_count());
        } else {
            self.event_steps.remove(&physics.step_count());
        }
    }

    /// Records `tick_input` as the input of the step that follows `step`.
    pub fn record_tick(&mut self, step: u64, tick_input: &TickInput) {
        if self.is_game {
            self.truncate_after(step);
            self.tick_inputs.push(tick_input.clone());
        }
    }

    /// Drops the recorded input and edits that come after `step`.
    pub fn truncate_after(&mut self, step: u64) {
        self.tick_inputs.truncate(step as usize);
        let first_dropped = if std::mem::take(&mut self.just_sought) { step } else { step + 1 };
        while self.edits.pop_if(|(after_step, _)| *after_step >= first_dropped).is_some() {}
    }
}
