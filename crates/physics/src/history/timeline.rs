//! A range of steps of a run, stored as checkpoints and a record of each step since the first checkpoint.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::sync::Arc;

use hecs::Entity;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::simulation::{Change, Simulation, Snapshot};

/// This many of the latest checkpoints are all kept, so that a short rewind replays at most one interval.
const RECENT_CHECKPOINTS: usize = 16;
/// Of the older checkpoints, one in this many is kept, which limits the memory of a long history.
const OLD_CHECKPOINT_SPACING: u64 = 8;

/// The record of one step: what gameplay changed before it, and how it ran.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Frame {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
    /// The step's length in seconds, or `None` for a paused step.
    pub dt: Option<f32>,
    /// The step's [`Simulation::step_check`]. If that hash were changed, every old recording would seem to diverge.
    pub check: u64,
}

impl Frame {
    /// Runs the step again, without its first `skip` changes. Returns whether the result is the recorded one.
    ///
    /// `entity_for` gives each new node's entity, from its serial and its recorded entity.
    pub fn replay(
        &self,
        simulation: &mut Simulation,
        skip: usize,
        entity_for: impl Fn(u64, Entity) -> Entity,
    ) -> Result<bool, Error> {
        *simulation.output().1 = Default::default();
        simulation.apply(&self.changes[skip..], entity_for);
        simulation.step(self.dt);
        let matches_record = simulation.step_check() == self.check;
        if simulation.bodies().settings().exact && simulation.checkpoint_is_due() {
            simulation.checkpoint()?;
        }
        Ok(matches_record)
    }

    /// Replaces the entity of each node that the step spawns with `entity_for(serial, entity)`.
    pub fn remap_entities(&mut self, entity_for: impl Fn(u64, Entity) -> Entity) {
        for change in &mut self.changes {
            if let Change::Spawn { serial, entity, .. } = change {
                *entity = entity_for(*serial, *entity);
            }
        }
    }
}

/// A range of steps, any of which can be restored by replaying from the checkpoint before it.
#[derive(Clone)]
pub(crate) struct Timeline {
    /// In order of step, and never empty.
    checkpoints: VecDeque<Arc<Snapshot>>,
    /// One for each step after the first checkpoint.
    frames: VecDeque<Frame>,
    /// The last step that came from a file. Up to that step, the entity handles are those of another world.
    pub loaded_at: Option<u64>,
}

impl Timeline {
    /// A timeline that holds only the step of `start`.
    pub fn new(start: Arc<Snapshot>) -> Self {
        Self { checkpoints: VecDeque::from([start]), frames: VecDeque::new(), loaded_at: None }
    }

    /// The first checkpoint.
    pub fn start(&self) -> &Arc<Snapshot> {
        &self.checkpoints[0]
    }

    /// The steps that can be restored.
    pub fn steps(&self) -> RangeInclusive<u64> {
        self.start().step()..=self.start().step() + self.frames.len() as u64
    }

    /// The number of checkpoints at or before `step`.
    fn checkpoints_up_to(&self, step: u64) -> usize {
        self.checkpoints.partition_point(|checkpoint| checkpoint.step() <= step)
    }

    /// The number of frames up to and including that of `step`.
    fn frames_up_to(&self, step: u64) -> usize {
        (step - self.start().step()) as usize
    }

    /// The last checkpoint at or before `step`, which must be in [`Self::steps`].
    pub fn checkpoint(&self, step: u64) -> &Arc<Snapshot> {
        &self.checkpoints[self.checkpoints_up_to(step) - 1]
    }

    /// The frames that lead from the step `from` to the step `to`. Both must be in [`Self::steps`].
    pub fn frames(&self, from: u64, to: u64) -> impl Iterator<Item = &Frame> + Clone {
        self.frames.range(self.frames_up_to(from)..self.frames_up_to(to))
    }

    /// The changes of a run's first sync, which make the world of step 0 from an empty simulation.
    ///
    /// They are the first batch of the first frame. There are none if the timeline starts later, or with any nodes.
    pub fn setup(&self) -> &[Change] {
        let starts_empty = self.start().step() == 0 && self.start().bodies.nodes.len() == 0;
        let Some(first_frame) = self.frames.front().filter(|_| starts_empty) else { return &[] };
        let mut batches = first_frame.changes.split_inclusive(|change| matches!(change, Change::Flush));
        batches.next().unwrap_or_default()
    }

    /// The part that a save at `step` needs: the last checkpoint up to that step, and the frames from there.
    pub fn excerpt(&self, step: u64) -> Self {
        let start = self.checkpoint(step);
        Self { frames: self.frames(start.step(), step).cloned().collect(), ..Self::new(Arc::clone(start)) }
    }

    /// Replaces the entity of every node with `entity_for(serial, entity)`.
    pub fn remap_entities(&mut self, entity_for: impl Fn(u64, Entity) -> Entity) {
        for checkpoint in &mut self.checkpoints {
            checkpoint.list_all();
            checkpoint.remap_entities(&entity_for);
        }
        for frame in &mut self.frames {
            frame.remap_entities(&entity_for);
        }
    }

    /// Adds a step at the end, and drops nothing.
    pub fn append(&mut self, frame: Frame) {
        self.frames.push_back(frame);
    }

    /// Adds a checkpoint for the last step. Returns false if it is of another step, or if that step already has one.
    pub fn add_checkpoint(&mut self, checkpoint: Arc<Snapshot>) -> bool {
        let step = checkpoint.step();
        let fits = step == *self.steps().end() && self.checkpoint(step).step() < step;
        if fits {
            self.checkpoints.push_back(checkpoint);
        }
        fits
    }

    /// Adds a step with its checkpoint, if it has one. Then drops what a rewind of `max_steps` does not need.
    pub fn push(&mut self, frame: Frame, checkpoint: Option<Arc<Snapshot>>, max_steps: u32) {
        self.append(frame);
        if let Some(checkpoint) = checkpoint
            && self.add_checkpoint(checkpoint)
        {
            self.thin_checkpoints();
        }
        let oldest_needed = self.steps().end().saturating_sub(max_steps.into());
        while let Some(next_start) = self.checkpoints.get(1).map(|checkpoint| checkpoint.step())
            && next_start <= oldest_needed
        {
            self.frames.drain(..self.frames_up_to(next_start));
            self.checkpoints.pop_front();
        }
    }

    /// Drops the checkpoint that has just stopped being recent, unless it is the first or on the wider spacing.
    fn thin_checkpoints(&mut self) {
        let index = self.checkpoints.len().saturating_sub(RECENT_CHECKPOINTS + 1);
        if index == 0 {
            return;
        }
        let interval = u64::from(self.start().settings().checkpoint_interval);
        if !self.checkpoints[index].step().is_multiple_of(interval * OLD_CHECKPOINT_SPACING) {
            self.checkpoints.remove(index);
        }
    }

    /// Drops all the frames and checkpoints after `step`.
    pub fn truncate(&mut self, step: u64) {
        self.loaded_at = self.loaded_at.map(|loaded| loaded.min(step));
        self.frames.truncate(self.frames_up_to(step));
        self.checkpoints.truncate(self.checkpoints_up_to(step));
    }
}
