//! Going back and forth through a run.
//!
//! The physics history does the moving. It knows nothing of a game's own state, so a game that goes on from an
//! earlier step is set up anew and fed the input that it had, up to that step.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use hecs::{Entity, World};
use topple_physics::PhysicsSystem;

use super::record::Snapshot;
use super::timeline::Timeline;
use super::{Session, Source};
use crate::Error;

impl Session {
    /// The number of the last step of the run; 0 for the level.
    pub fn step(&self) -> u64 {
        self.physics.step_count()
    }

    /// The steps that [`Self::seek`] can reach.
    pub fn timeline(&self) -> Option<RangeInclusive<u64>> {
        self.run.as_ref().map(|_| self.physics.history()).filter(|steps| !steps.is_empty())
    }

    pub fn eventful_steps(&self) -> impl Iterator<Item = u64> {
        self.run.iter().flat_map(|run| run.timeline.eventful.iter().copied())
    }

    pub fn is_in_past(&self) -> bool {
        self.timeline().is_some_and(|steps| self.step() < *steps.end())
    }

    /// Pauses at `step`, or as near as the history reaches.
    pub fn seek(&mut self, step: u64) {
        let Some(step) = self.timeline().map(|steps| step.clamp(*steps.start(), *steps.end())) else { return };
        self.set_running(false);
        if step != self.step() {
            let outcome = self.go_to(step);
            self.report(outcome);
        }
    }

    pub(super) fn go_to(&mut self, step: u64) -> Result<(), Error> {
        let Some(run) = &mut self.run else { return Ok(()) };
        let (world, timeline) = (&mut self.world, &mut run.timeline);
        let before: HashSet<Entity> = world.iter().map(|entity| entity.entity()).collect();
        for entity in world.iter().filter(|entity| !run.level.0.contains_key(&entity.entity())) {
            timeline.spawned.entry(entity.entity()).or_insert_with(|| entity.into());
        }
        self.physics.seek(world, step)?;
        let returned: Vec<_> =
            world.iter().map(|entity| entity.entity()).filter(|entity| !before.contains(entity)).collect();
        for entity in returned {
            run.level.0.get(&entity).or(timeline.spawned.get(&entity)).inspect(|record| record.dress(world, entity));
        }
        (timeline.game_is_elsewhere, timeline.just_moved) = (timeline.is_game, true);
        // A camera that followed the player goes along.
        if let Some(moment) = timeline.moments.get(step as usize).or(timeline.moments.last())
            && timeline.camera_follows
        {
            self.camera.focus = moment.camera.focus;
        }
        run.hud.clear();
        run.forget_undo();
        self.touch();
        // A recording plays at the rate at which it was made.
        let dt = self.physics.dt();
        if self.is_recording() && dt > 0.0 && (dt / self.settings.clock.dt() - 1.0).abs() > 1e-3 {
            self.settings.set_hz(dt.recip()).ok();
        }
        Ok(())
    }

    /// Brings a game's own state to the step that the world is at.
    pub(super) fn catch_up(&mut self) -> Result<(), Error> {
        let (step, camera, gravity) = (self.step(), self.camera, self.physics.gravity());
        let Some(run) = self.run.as_mut().filter(|run| run.timeline.game_is_elsewhere) else { return Ok(()) };
        run.timeline.forget_after(step);
        let (level, moments, edits) = (run.level.clone(), run.timeline.moments.clone(), run.timeline.edits.clone());
        let selection = self.selection.clone();
        self.rebuild(&level, true)?;
        let mut edits = edits.iter().peekable();
        for done in 0..=step {
            while let Some((_, changes)) = edits.next_if(|(after, _)| *after == done) {
                for change in changes {
                    change.apply(&mut self.world);
                    self.physics.mark_changed(change.entity);
                }
                self.physics.sync(&mut self.world);
            }
            let moment = moments.get(done as usize);
            let gravity = moment.map_or(gravity, |moment| moment.gravity);
            if gravity != self.physics.gravity() {
                self.physics.set_gravity(gravity)?;
            }
            moment.map(|moment| self.tick(moment)).transpose()?;
        }
        (self.camera, self.selection) = (camera, selection);
        if let Some(run) = &mut self.run {
            run.timeline.game_is_elsewhere = false;
        }
        Ok(())
    }

    /// Starts a run at the recording's first step, with the rest of it as the future.
    pub(super) fn open_recording(&mut self) -> Result<(), Error> {
        let Source::Recording { recording, .. } = &self.source else { return Ok(()) };
        let mut config = recording.config().clone();
        config.threads = self.settings.threads.unwrap_or(config.threads);
        config.history = Timeline::length(0, &self.settings);
        let (mut world, mut physics) = (World::new(), PhysicsSystem::new(config)?);
        physics.load_recording(&mut world, recording)?;
        if let Some(warning) = recording.warning() {
            self.say(warning);
        }
        (self.world, self.physics) = (world, physics);
        self.run = Some(self.new_run(Snapshot::default()));
        self.touch();
        Ok(())
    }
}
