//! Going back and forth through a run.
//!
//! The physics history does the moving. It knows nothing of a game's own state, so a game that goes on from an
//! earlier step is set up anew and fed the input that it had, up to that step.

use std::collections::{BTreeSet, HashSet};
use std::ops::RangeInclusive;

use hecs::{Entity, World};
use topple_physics::{PhysicsSystem, PhysicsSystemConfig, Recording};

use super::job::Job;
use super::record::Snapshot;
use super::run::Run;
use super::timeline::Timeline;
use super::tracks::{Sample, Tracks};
use super::{Session, Source};
use crate::Error;

/// Plays a recording through, for its eventful steps and its tracks.
fn survey(
    recording: &Recording,
    config: PhysicsSystemConfig,
    goes_on: &dyn Fn() -> bool,
) -> Option<(BTreeSet<u64>, Tracks)> {
    let (mut world, mut physics) = (World::new(), PhysicsSystem::new(config).ok()?);
    physics.load_recording(&mut world, recording).ok()?;
    let (mut timeline, mut tracks) = (Timeline::new(false), Tracks::default());
    for step in physics.history().take_while(|_| goes_on()) {
        physics.seek(&mut world, step).ok()?;
        timeline.note_events(&physics);
        tracks.note(&world, &physics);
    }
    Some((timeline.eventful, tracks))
}

impl Session {
    /// Takes in what the survey of a recording has found. Returns whether that is still to come.
    pub fn await_survey(&mut self) -> bool {
        let Some(run) = &mut self.run else { return false };
        let Some((found, is_over)) = run.survey.as_ref().map(Job::poll) else { return false };
        found.into_iter().for_each(|found| (run.timeline.eventful, run.tracks) = found);
        run.survey.take_if(|_| is_over).is_none()
    }

    /// The body that the last selected entity is or is part of, in a run.
    pub fn tracked(&self) -> Option<Entity> {
        self.physics.body_of(*self.selection.last()?).filter(|_| self.is_in_run())
    }

    /// That body's way through the timeline.
    pub fn track(&self) -> impl Iterator<Item = Sample> {
        let last = *self.physics.history().end();
        let samples = self.run.iter().zip(self.tracked()).flat_map(|(run, body)| run.tracks.of(body));
        samples.take_while(move |sample| sample.step <= last)
    }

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
        (config.history, config.query_history) = (Timeline::length(0, &self.settings), Some(0));
        let mut explained = config.clone();
        explained.explain_all = true;
        let (mut world, mut physics) = (World::new(), PhysicsSystem::new(explained)?);
        physics.load_recording(&mut world, recording)?;
        let copy = recording.clone();
        let survey = Job::spawn(move |report, goes_on| {
            survey(&copy, config, goes_on).into_iter().for_each(|found| _ = report.send(found))
        });
        if let Some(warning) = recording.warning() {
            self.say(warning);
        }
        (self.world, self.physics) = (world, physics);
        self.run = Some(Run { survey, ..self.new_run(Snapshot::default()) });
        self.touch();
        Ok(())
    }
}
