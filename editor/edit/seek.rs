//! Seeking back and forth through a run.
//!
//! The physics history restores the world, but not a game's own state. So when a game continues from an earlier step,
//! it is set up again and replays its recorded input up to that step.

use std::collections::{BTreeSet, HashSet};
use std::ops::RangeInclusive;

use hecs::{Entity, World};
use topple_physics::{PhysicsSystem, PhysicsSystemConfig, Recording};

use super::job::Job;
use super::record::Snapshot;
use super::run::Run;
use super::timeline::Timeline;
use super::trails::{BodyReading, JointReading, Sample, Trails};
use super::{Session, Source};
use crate::Error;

/// Plays through a recording to find its event steps and trails.
fn scan_recording(
    recording: &Recording,
    config: PhysicsSystemConfig,
    keep_going: &dyn Fn() -> bool,
) -> Option<(BTreeSet<u64>, Trails)> {
    let mut world = World::new();
    let mut physics = PhysicsSystem::new(config).ok()?;
    physics.load_recording(&mut world, recording).ok()?;
    let mut timeline = Timeline::new(false);
    let mut trails = Trails::default();
    for step in physics.history().take_while(|_| keep_going()) {
        physics.seek(&mut world, step).ok()?;
        timeline.record_events(&physics);
        trails.record(&world, &physics);
    }
    Some((timeline.event_steps, trails))
}

impl Session {
    /// Collects the result of scanning a recording. Returns whether the scan is still running.
    pub fn poll_recording_scan(&mut self) -> bool {
        let Some(run) = &mut self.run else { return false };
        let Some((found, is_finished)) = run.recording_scan.as_ref().map(Job::poll) else { return false };
        if let Some((event_steps, trails)) = found {
            run.timeline.event_steps = event_steps;
            run.trails = trails;
        }
        if is_finished {
            run.recording_scan = None;
        }
        !is_finished
    }

    /// The body whose trail is shown: that of the last selected entity, during a run.
    pub fn trailed_body(&self) -> Option<Entity> {
        if !self.is_in_run() {
            return None;
        }
        self.physics.body_of(*self.selection.last()?)
    }

    /// The trail of [`Self::trailed_body`], up to the end of the timeline.
    pub fn trail(&self) -> impl Iterator<Item = Sample<BodyReading>> {
        let last = *self.physics.history().end();
        self.run.iter().zip(self.trailed_body()).flat_map(move |(run, body)| run.trails.bodies.of(body, last))
    }

    /// The readings of a joint, up to the end of the timeline.
    pub fn joint_trail(&self, joint: Entity) -> impl Iterator<Item = Sample<JointReading>> {
        let last = *self.physics.history().end();
        self.run.iter().flat_map(move |run| run.trails.joints.of(joint, last))
    }

    /// The number of the step that the world is at, or 0 outside a run.
    pub fn step(&self) -> u64 {
        self.physics.step_count()
    }

    /// The steps that [`Self::seek`] can reach.
    pub fn timeline(&self) -> Option<RangeInclusive<u64>> {
        self.run.as_ref().map(|_| self.physics.history()).filter(|steps| !steps.is_empty())
    }

    pub fn event_steps(&self) -> impl Iterator<Item = u64> {
        self.run.iter().flat_map(|run| run.timeline.event_steps.iter().copied())
    }

    /// Whether the timeline has steps after the current one.
    pub fn is_in_past(&self) -> bool {
        self.timeline().is_some_and(|steps| self.step() < *steps.end())
    }

    /// Pauses at `step`, or at the nearest step that the history holds.
    pub fn seek(&mut self, step: u64) {
        let Some(step) = self.timeline().map(|steps| step.clamp(*steps.start(), *steps.end())) else { return };
        self.set_running(false);
        if step != self.step() {
            let outcome = self.go_to(step);
            self.status.report(outcome);
        }
    }

    pub(super) fn go_to(&mut self, step: u64) -> Result<(), Error> {
        let Some(run) = &mut self.run else { return Ok(()) };
        let world = &mut self.world;
        let timeline = &mut run.timeline;
        let before: HashSet<Entity> = world.iter().map(|entity| entity.entity()).collect();
        for entity in world.iter().filter(|entity| !run.level.0.contains_key(&entity.entity())) {
            timeline.spawned.entry(entity.entity()).or_insert_with(|| entity.into());
        }
        self.physics.seek(world, step)?;
        let respawned: Vec<_> =
            world.iter().map(|entity| entity.entity()).filter(|entity| !before.contains(entity)).collect();
        for entity in respawned {
            if let Some(record) = run.level.0.get(&entity).or(timeline.spawned.get(&entity)) {
                record.restore_appearance(world, entity);
            }
        }
        timeline.game_needs_replay = timeline.is_game;
        timeline.just_sought = true;
        // If the game moves the camera, restore the camera's focus too.
        if let Some(tick_input) = timeline.tick_inputs.get(step as usize).or(timeline.tick_inputs.last())
            && timeline.camera_follows
        {
            self.camera.focus = tick_input.camera.focus;
        }
        run.hud.clear();
        run.clear_undo();
        self.bump_revision();
        // A recording plays at the rate at which it was made.
        let dt = self.physics.dt();
        if self.is_recording() && dt > 0.0 && (dt / self.settings.clock.dt() - 1.0).abs() > 1e-3 {
            self.settings.set_hz(dt.recip()).ok();
        }
        Ok(())
    }

    /// After a seek, restarts the game and replays its input and edits, so that its own state matches the world's step.
    pub(super) fn replay_game(&mut self) -> Result<(), Error> {
        let step = self.step();
        let camera = self.camera;
        let gravity = self.physics.gravity();
        let Some(run) = self.run.as_mut().filter(|run| run.timeline.game_needs_replay) else { return Ok(()) };
        run.timeline.truncate_after(step);
        let level = run.level.clone();
        let tick_inputs = run.timeline.tick_inputs.clone();
        let edits = run.timeline.edits.clone();
        let selection = self.selection.clone();
        self.rebuild(&level, true)?;
        let mut edits = edits.iter().peekable();
        for replayed in 0..=step {
            while let Some((_, changes)) = edits.next_if(|(after, _)| *after == replayed) {
                for change in changes {
                    change.apply(&mut self.world);
                    self.physics.mark_changed(change.entity);
                }
                self.physics.sync(&mut self.world);
            }
            let tick_input = tick_inputs.get(replayed as usize);
            let gravity = tick_input.map_or(gravity, |tick_input| tick_input.gravity);
            if gravity != self.physics.gravity() {
                self.physics.set_gravity(gravity)?;
            }
            if let Some(tick_input) = tick_input {
                self.tick(tick_input)?;
            }
        }
        self.camera = camera;
        self.selection = selection;
        if let Some(run) = &mut self.run {
            run.timeline.game_needs_replay = false;
        }
        Ok(())
    }

    /// Starts a run at the recording's first step, with its other steps on the timeline.
    pub(super) fn open_recording(&mut self) -> Result<(), Error> {
        let Source::Recording { recording, .. } = &self.document.source else { return Ok(()) };
        let mut config = recording.config().clone();
        config.threads = self.settings.threads.unwrap_or(config.threads);
        config.history = Timeline::length(0, &self.settings);
        config.query_history = Some(0);
        let mut with_explanations = config.clone();
        with_explanations.explain_all = true;
        let mut world = World::new();
        let mut physics = PhysicsSystem::new(with_explanations)?;
        physics.load_recording(&mut world, recording)?;
        let copy = recording.clone();
        let recording_scan = Job::spawn(move |sender, keep_going| {
            if let Some(result) = scan_recording(&copy, config, keep_going) {
                _ = sender.send(result);
            }
        });
        if let Some(warning) = recording.warning() {
            self.status.show_message(warning);
        }
        self.world = world;
        self.physics = physics;
        let run = Run::new(Snapshot::default(), &self.document, &self.world, &self.physics, self.camera);
        self.run = Some(Run { recording_scan, ..run });
        self.bump_revision();
        Ok(())
    }
}
