//! A stretch of a run: checkpoints, and each step since the first of them.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::sync::Arc;

use hecs::Entity;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::simulation::{Change, Simulation, Snapshot};

/// One step: what gameplay changed before it, and how it ran.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Frame {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
    /// `None` for a paused step.
    pub dt: Option<f32>,
    /// See [`Simulation::step_check`]. A change to that hash would make every old recording seem to diverge.
    pub check: u64,
}

impl Frame {
    /// Runs it again, but for its first `skip` changes, and says whether it came out as it did then.
    pub fn replay(
        &self,
        simulation: &mut Simulation,
        skip: usize,
        entity: impl Fn(u64, Entity) -> Entity,
    ) -> Result<bool, Error> {
        *simulation.output().1 = Default::default();
        simulation.apply(&self.changes[skip..], entity);
        simulation.step(self.dt);
        let on_course = simulation.step_check() == self.check;
        if simulation.bodies().settings().exact && simulation.checkpoint_is_due() {
            simulation.checkpoint()?;
        }
        Ok(on_course)
    }

    /// Gives each new node the entity that `entity` has for its serial.
    pub fn remap_entities(&mut self, entity: impl Fn(u64, Entity) -> Entity) {
        for change in &mut self.changes {
            if let Change::Spawn { serial, entity: spawned, .. } = change {
                *spawned = entity(*serial, *spawned);
            }
        }
    }
}

#[derive(Clone)]
pub(crate) struct Timeline {
    /// Never empty, and rising.
    checkpoints: VecDeque<Arc<Snapshot>>,
    frames: VecDeque<Frame>,
    /// The last step that came from a file, whose entities are those of another world.
    pub loaded_at: Option<u64>,
}

/// Of checkpoints older than the last `DENSE`, one in `THINNING` is kept.
const DENSE: usize = 16;
const THINNING: u64 = 8;

impl Timeline {
    pub fn new(start: Arc<Snapshot>) -> Self {
        Self { checkpoints: VecDeque::from([start]), frames: VecDeque::new(), loaded_at: None }
    }

    pub fn start(&self) -> &Arc<Snapshot> {
        &self.checkpoints[0]
    }

    pub fn steps(&self) -> RangeInclusive<u64> {
        self.start().step()..=self.start().step() + self.frames.len() as u64
    }

    /// The last checkpoint at or before `step`, which must be held.
    pub fn checkpoint(&self, step: u64) -> &Arc<Snapshot> {
        &self.checkpoints[self.checkpoints.partition_point(|checkpoint| checkpoint.step() <= step) - 1]
    }

    /// The frames after the step `from`, up to and with the step `to`. Both must be held.
    pub fn frames(&self, from: u64, to: u64) -> impl Iterator<Item = &Frame> + Clone {
        self.frames.range((from - self.start().step()) as usize..(to - self.start().step()) as usize)
    }

    /// The first batch of the first step of a run: the world as it was first synced.
    pub fn setup(&self) -> &[Change] {
        let changes = self.frames.front().filter(|_| self.start().step() == 0).map_or(&[][..], |frame| &frame.changes);
        let first = changes.split_inclusive(|change| matches!(change, Change::Settle)).next();
        first.filter(|_| self.start().bodies.nodes.len() == 0).unwrap_or_default()
    }

    /// Only what a save at `step` needs.
    pub fn excerpt(&self, step: u64) -> Self {
        let start = self.checkpoint(step);
        Self { frames: self.frames(start.step(), step).cloned().collect(), ..Self::new(Arc::clone(start)) }
    }

    /// Gives each node the entity that `entity` has for its serial.
    pub fn remap_entities(&mut self, entity: impl Fn(u64, Entity) -> Entity) {
        for checkpoint in &mut self.checkpoints {
            checkpoint.list_all();
            checkpoint.remap_entities(&entity);
        }
        self.frames.iter_mut().for_each(|frame| frame.remap_entities(&entity));
    }

    pub fn append(&mut self, frame: Frame) {
        self.frames.push_back(frame);
    }

    /// Adds a checkpoint of the last step. False if it is of another.
    pub fn mark(&mut self, checkpoint: Arc<Snapshot>) -> bool {
        let fits =
            checkpoint.step() == *self.steps().end() && self.checkpoint(checkpoint.step()).step() < checkpoint.step();
        self.checkpoints.extend(fits.then_some(checkpoint));
        fits
    }

    /// Adds a step, and drops what a rewind of `span` steps does not need.
    pub fn push(&mut self, frame: Frame, checkpoint: Option<Arc<Snapshot>>, span: u32) {
        self.append(frame);
        if checkpoint.is_some_and(|checkpoint| self.mark(checkpoint))
            && let Some(aged) = self.checkpoints.len().checked_sub(DENSE + 1).filter(|&index| index > 0)
        {
            let interval = u64::from(self.start().settings().checkpoint_interval);
            if !self.checkpoints[aged].step().is_multiple_of(interval * THINNING) {
                self.checkpoints.remove(aged);
            }
        }
        let oldest = self.steps().end().saturating_sub(span.into());
        while let Some(next) = self.checkpoints.get(1).map(|next| next.step()).filter(|&next| next <= oldest) {
            self.frames.drain(..(next - self.start().step()) as usize);
            self.checkpoints.pop_front();
        }
    }

    /// Drops all that came after `step`.
    pub fn truncate(&mut self, step: u64) {
        self.loaded_at = self.loaded_at.map(|loaded| loaded.min(step));
        self.frames.truncate((step - self.start().step()) as usize);
        self.checkpoints.truncate(self.checkpoints.partition_point(|checkpoint| checkpoint.step() <= step));
    }
}
