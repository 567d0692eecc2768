//! What a run keeps beside the physics history, so that it can go back through time.

use std::collections::{BTreeSet, HashMap};

use glam::Vec3;
use hecs::{Entity, World};
use topple_physics::{Event, PhysicsSystem, RigidBody};

use super::record::{Change, Record};
use super::{Pull, Settings};
use crate::{Camera, Input};

const SECONDS_KEPT: f32 = 120.0;
/// Steps times entities: the history's memory grows with both.
const HISTORY_BUDGET: u32 = 10_000_000;

/// All that one tick takes from outside.
#[derive(Clone)]
pub(super) struct Moment {
    pub input: Input,
    pub camera: Camera,
    pub gravity: Vec3,
    pub pull: Option<Pull>,
}

/// What a run keeps beside the physics history.
#[derive(Default)]
pub(super) struct Timeline {
    pub is_game: bool,
    /// Of a game, each tick since the start.
    pub moments: Vec<Moment>,
    /// Of a game, each edit and the step that it followed.
    pub edits: Vec<(u64, Vec<Change>)>,
    /// How many bodies slept before the last of those edits.
    sleepers: usize,
    /// Whether the world was moved through time and the game was not.
    pub game_is_elsewhere: bool,
    /// Whether nothing has happened since such a move. It shows a step without the edits that once followed it.
    pub just_moved: bool,
    /// Whether the game has ever moved the camera's focus.
    pub camera_follows: bool,
    /// Entities that the run has made, for their looks when a move through time brings them back.
    pub spawned: HashMap<Entity, Record>,
    /// The steps in which something hit, entered a sensor or broke.
    pub eventful: BTreeSet<u64>,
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

    /// Call it before the sync. A drag is an edit in each frame, and only those that woke something are kept
    /// apart: the rest have left no trace that the next does not cover.
    pub fn note_edit(&mut self, world: &World, step: u64, changes: &[Change]) {
        if !self.is_game {
            return;
        }
        self.forget_after(step);
        let sleepers = world.query::<&RigidBody>().iter().filter(|body| body.is_sleeping()).count();
        let woke_nothing = std::mem::replace(&mut self.sleepers, sleepers) == sleepers;
        let goes_on =
            |(old, new): (&Change, &Change)| old.entity == new.entity && !old.is_structural() && !new.is_structural();
        match self
            .edits
            .last_mut()
            .filter(|(after, last)| woke_nothing && *after == step && last.len() == changes.len())
        {
            Some((_, last)) if last.iter().zip(changes).all(goes_on) => {
                last.iter_mut().zip(changes).for_each(|(old, new)| old.after.clone_from(&new.after))
            }
            _ => self.edits.push((step, changes.to_vec())),
        }
    }

    /// After each step that is run or replayed.
    pub fn note_events(&mut self, physics: &PhysicsSystem) {
        let steps = physics.history();
        self.eventful = self.eventful.split_off(steps.start());
        self.eventful.split_off(&(steps.end() + 1));
        let begins = |event: &Event| {
            matches!(
                event,
                Event::ContactBegin(_) | Event::Impact(_) | Event::SensorBegin { .. } | Event::JointBroke { .. }
            )
        };
        match physics.events().iter().any(begins) {
            true => self.eventful.insert(physics.step_count()),
            false => self.eventful.remove(&physics.step_count()),
        };
    }

    /// `moment` drives the step after `step`.
    pub fn note_tick(&mut self, step: u64, moment: &Moment) {
        if self.is_game {
            self.forget_after(step);
            self.moments.push(moment.clone());
        }
    }

    pub fn forget_after(&mut self, step: u64) {
        self.moments.truncate(step as usize);
        let first_gone = if std::mem::take(&mut self.just_moved) { step } else { step + 1 };
        while self.edits.pop_if(|(after, _)| *after >= first_gone).is_some() {}
    }
}
