//! Saves, rewinds and recordings. Each is a snapshot of the simulation's state, and the changes since that snapshot.

mod aliases;
mod components;
mod container;
mod entity_map;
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

use std::sync::Arc;

pub(crate) use components::ComponentHistory;
pub use entity_map::EntityMap;
pub use files::{Recording, Save};
pub(crate) use lifetimes::{Lifetimes, TargetStep};
pub(crate) use poses::{ColliderSnapshot, PoseHistory, SweptBox};
pub(crate) use recorder::Recorder;
pub(crate) use respawn::respawn;
pub use scenery::Scenery;
pub(crate) use timeline::{Frame, Timeline};

use crate::Error;
use crate::simulation::{Change, Simulation};

/// The list for a batch of changes keeps its memory if it has room for no more than a busy step needs: this many
/// changes for each node, for at most [`BATCH_MAX_NODES`] nodes, plus [`BATCH_BASE_CAPACITY`].
const BATCH_CHANGES_PER_NODE: usize = 4;
/// The most nodes that a busy step is expected to edit.
const BATCH_MAX_NODES: usize = 1 << 14;
/// The number of changes that the list for a batch may always keep room for.
const BATCH_BASE_CAPACITY: usize = 1024;

/// What a system keeps of its earlier steps. Without `exact`, `history` or a recording, it keeps nothing.
#[derive(Default)]
pub(crate) struct History {
    /// How many steps back a rewind must be able to reach.
    max_steps: u32,
    /// `Some` while a rewind or an exact save could need the earlier steps.
    pub timeline: Option<Timeline>,
    /// The changes that have been applied since the last step.
    pub pending: Vec<Change>,
    /// Whether `pending` has no edits of the game's: after a seek it is empty, or a copy of [`Timeline::setup`].
    pub pending_is_setup: bool,
    pub recorder: Option<Recorder>,
    /// The first step that a replay found to differ from its record.
    pub diverged_at: Option<u64>,
    pub aliases: aliases::Aliases,
    /// After a seek, the first node serial that belongs to the later steps.
    pub first_future_serial: Option<u64>,
    /// Whether the timeline was loaded from a recording. A viewer then asks for entities by the recording's handles.
    pub is_from_recording: bool,
}

impl History {
    /// A history that starts at the present state of `simulation`, and lets a rewind go `max_steps` back.
    pub fn new(max_steps: u32, simulation: &Simulation) -> Self {
        let needs_timeline = max_steps > 0 || simulation.bodies().settings().exact;
        let timeline = needs_timeline.then(|| Timeline::new(Arc::new(simulation.snapshot())));
        Self { max_steps, timeline, ..Self::default() }
    }

    /// A history that continues a `timeline` from a save or a recording.
    pub fn from_loaded(max_steps: u32, timeline: &Timeline) -> Self {
        let mut timeline = timeline.clone();
        timeline.loaded_at = Some(*timeline.steps().end());
        Self { max_steps, timeline: Some(timeline), ..Self::default() }
    }

    /// Whether rewinds or exact saves of `simulation` need a timeline. A loaded one is otherwise dropped.
    pub fn needs_timeline(&self, simulation: &Simulation) -> bool {
        self.max_steps > 0 || simulation.bodies().settings().exact
    }

    /// Whether changes are being kept, in a timeline or in a recording.
    pub fn is_enabled(&self) -> bool {
        self.timeline.is_some() || self.recorder.is_some()
    }

    /// Records a batch of `changes` that has been applied, and leaves the list empty.
    pub fn record_batch(&mut self, simulation: &Simulation, changes: &mut Vec<Change>) {
        if self.is_enabled() {
            self.forget_future(simulation.bodies().steps());
            self.pending.append(changes);
        }
        // The batch that loads a large level is far larger than any later one.
        let nodes = simulation.bodies().len().min(BATCH_MAX_NODES);
        if changes.capacity() > nodes * BATCH_CHANGES_PER_NODE + BATCH_BASE_CAPACITY {
            *changes = Vec::new();
        }
        changes.clear();
    }

    /// Drops the steps after `step`, which a seek has kept.
    pub fn forget_future(&mut self, step: u64) {
        self.pending_is_setup = false;
        if let Some(serial) = self.first_future_serial.take() {
            self.aliases.forget_from(serial);
        }
        if let Some(timeline) = &mut self.timeline {
            timeline.truncate(step);
        }
    }

    /// Records the step that has just run, and takes a checkpoint if one is due. `dt` is `None` for a paused step.
    pub fn record_step(&mut self, simulation: &mut Simulation, dt: Option<f32>) -> Result<(), Error> {
        if !self.is_enabled() {
            return Ok(());
        }
        self.forget_future(simulation.bodies().steps() - 1);
        let mut frame = Frame { changes: std::mem::take(&mut self.pending), dt, check: simulation.step_check() };
        let checkpoint_is_due = self.timeline.is_some() && simulation.checkpoint_is_due();
        let checkpoint = if checkpoint_is_due { Some(simulation.checkpoint()?) } else { None };
        if let Some(recorder) = &mut self.recorder {
            recorder.write_step(&frame, simulation, checkpoint.as_deref());
        }
        match &mut self.timeline {
            Some(timeline) => timeline.push(frame, checkpoint, self.max_steps),
            None => {
                // The list is reused for its memory.
                frame.changes.clear();
                self.pending = frame.changes;
            }
        }
        if !self.needs_timeline(simulation) {
            // Any timeline came from a recording, which the run has now departed from.
            self.timeline = None;
        }
        Ok(())
    }
}
