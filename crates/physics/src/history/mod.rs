//! Saves, rewinds and recordings. Each is a snapshot of the simulation's plain state, and the changes since.

mod aliases;
mod components;
mod container;
mod files;
mod lifetimes;
mod payload;
mod poses;
mod recorder;
mod respawn;
mod scenery;
mod timeline;
mod v1;
mod validate;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use hecs::Entity;

pub(crate) use components::ComponentHistory;
pub use files::{Recording, Save};
pub(crate) use lifetimes::{Lifetimes, TargetStep};
pub(crate) use poses::{Look, Poses, Probe};
pub(crate) use recorder::Recorder;
pub(crate) use respawn::respawn;
pub use scenery::Scenery;
pub(crate) use timeline::{Frame, Timeline};

use crate::Error;
use crate::bodies::Dormant;
use crate::simulation::{Change, Simulation};

/// Which entity each saved one has become.
#[derive(Clone, Default)]
pub struct EntityMap {
    pub(crate) listed: HashMap<Entity, Entity>,
    /// The nodes that a rewind left alone, which stand for themselves.
    pub(crate) unchanged: Dormant,
    /// The listed ones of now, by their nodes' serials.
    pub(crate) by_serial: rustc_hash::FxHashMap<u64, Entity>,
    /// The entities of `unchanged`, once any has been asked for.
    index: OnceLock<HashSet<Entity>>,
}

impl EntityMap {
    /// The entity that stands for `saved` now. `None` if `saved` was not there at the step that was restored.
    ///
    /// After a rewind or a seek, `saved` may be any handle that the entity has had in this world.
    pub fn get(&self, saved: Entity) -> Option<Entity> {
        let index = || self.index.get_or_init(|| self.unchanged.iter().map(|node| node.entity).collect());
        self.listed.get(&saved).or_else(|| index().get(&saved)).copied()
    }

    /// Each saved entity with its present one, in no order.
    pub fn iter(&self) -> impl Iterator<Item = (Entity, Entity)> + '_ {
        let unchanged = self.unchanged.iter().map(|node| (node.entity, node.entity));
        self.listed.iter().map(|(saved, now)| (*saved, *now)).chain(unchanged)
    }
}

impl std::fmt::Debug for EntityMap {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

/// What a system keeps of its past. With no `exact`, no `history` and no recording, that is nothing.
#[derive(Default)]
pub(crate) struct History {
    /// How many steps a rewind must be able to reach.
    span: u32,
    /// `Some` while a rewind or an exact save could need it.
    pub timeline: Option<Timeline>,
    /// The changes since the last step.
    pub pending: Vec<Change>,
    /// Whether `pending` is only what a seek to step 0 took from the first frame.
    pub pending_is_setup: bool,
    pub recorder: Option<Recorder>,
    pub diverged_at: Option<u64>,
    pub aliases: aliases::Aliases,
    /// After a seek, the first serial of the later steps.
    pub fork: Option<u64>,
    /// Whether it is a recording's, whose own handles are the ones that a viewer asks for.
    pub is_from_recording: bool,
}

impl History {
    pub fn new(span: u32, simulation: &Simulation) -> Self {
        let keeps = span > 0 || simulation.bodies().settings().exact;
        let timeline = keeps.then(|| Timeline::new(Arc::new(simulation.snapshot())));
        Self { span, timeline, ..Self::default() }
    }

    /// For a run that goes on from a file.
    pub fn continuing(span: u32, timeline: &Timeline) -> Self {
        let mut timeline = timeline.clone();
        timeline.loaded_at = Some(*timeline.steps().end());
        Self { span, timeline: Some(timeline), ..Self::default() }
    }

    pub fn span(&self) -> u32 {
        self.span
    }

    pub fn is_kept(&self) -> bool {
        self.timeline.is_some() || self.recorder.is_some()
    }

    /// Takes a batch that has been applied.
    pub fn note(&mut self, simulation: &Simulation, changes: &mut Vec<Change>) {
        if self.is_kept() {
            self.forget_future(simulation.bodies().steps());
            self.pending.append(changes);
        }
        // The batch that loads a large level need not keep its room.
        if changes.capacity() > simulation.bodies().len().min(1 << 14) * 4 + 1024 {
            *changes = Vec::new();
        }
        changes.clear();
    }

    pub fn forget_future(&mut self, step: u64) {
        self.pending_is_setup = false;
        self.fork.take().into_iter().for_each(|fork| self.aliases.forget(fork..));
        if let Some(timeline) = &mut self.timeline {
            timeline.truncate(step);
        }
    }

    /// Closes the step that has just run, and takes a checkpoint if one is due.
    pub fn end_step(&mut self, simulation: &mut Simulation, dt: Option<f32>) -> Result<(), Error> {
        if !self.is_kept() {
            return Ok(());
        }
        self.forget_future(simulation.bodies().steps() - 1);
        let mut frame = Frame { changes: std::mem::take(&mut self.pending), dt, check: simulation.step_check() };
        let due = self.timeline.is_some() && simulation.checkpoint_is_due();
        let checkpoint = due.then(|| simulation.checkpoint()).transpose()?;
        if let Some(recorder) = &mut self.recorder {
            recorder.frame(&frame, simulation, checkpoint.as_deref());
        }
        match &mut self.timeline {
            Some(timeline) => timeline.push(frame, checkpoint, self.span),
            None => {
                frame.changes.clear();
                self.pending = frame.changes;
            }
        }
        if self.span == 0 && !simulation.bodies().settings().exact {
            // It was a recording's, and the run has left that.
            self.timeline = None;
        }
        Ok(())
    }
}
