//! Playing: a run works on a copy of the level, which a reset brings back.

use std::collections::{HashSet, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use hecs::Entity;
use topple_physics::Name;
use topple_scene::Outcome;

use super::record::Snapshot;
use super::run::{Fault, Run};
use super::timeline::{Moment, Timeline};
use super::tracks::Tracks;
use super::undo::Undo;
use super::{Pull, Session, Source};
use crate::game::{Hud, Tick};
use crate::{Camera, Error};

/// How many step times the plot shows.
const PLOTTED: usize = 600;
const MOST_FAULTS: usize = 200;
/// A frame starts no further step after this long, so that a heavy scene slows down and still answers the mouse.
const FRAME_BUDGET: Duration = Duration::from_millis(40);

impl Session {
    /// Whether the world is a run's, paused or not, and not the level.
    pub fn is_in_run(&self) -> bool {
        self.run.is_some()
    }

    pub fn is_running(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.running)
    }

    /// Whether a reset would throw away edits that were made during the run.
    pub fn has_run_edits(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.was_edited || run.undo.next(false).is_some())
    }

    pub fn hud(&self) -> Option<&Hud> {
        self.run.as_ref().map(|run| &run.hud)
    }

    pub fn step_times(&self) -> impl Iterator<Item = f32> {
        self.run.iter().flat_map(|run| run.step_times.iter().copied())
    }

    /// What is wrong now, then what went wrong earlier in the run.
    pub fn faults(&self) -> Vec<Fault> {
        let standing = self.physics.standing_problems().into_iter();
        let mut faults: Vec<_> =
            standing.map(|problem| Fault::new(Some(problem.entity), problem.to_string())).collect();
        let past = self.run.iter().flat_map(|run| &run.faults);
        let past: Vec<_> = past.filter(|past| faults.iter().all(|now| now.text != past.text)).cloned().collect();
        faults.extend(past);
        faults
    }

    pub fn pull(&self) -> Option<Pull> {
        self.run.as_ref()?.pull
    }

    pub fn set_pull(&mut self, pull: Option<Pull>) {
        if let Some(run) = &mut self.run {
            run.pull = pull;
        }
    }

    pub(super) fn new_run(&self, level: Snapshot) -> Run {
        let mut tracks = Tracks::default();
        tracks.note(&self.world, &self.physics);
        Run {
            level,
            undo: Undo::default(),
            was_edited: false,
            running: false,
            timeline: Timeline::new(self.is_game()),
            pull: None,
            hud: Hud::default(),
            camera_before: self.camera,
            player: self.scene.player_for(&self.world),
            taken_over: Default::default(),
            followed: None,
            camera_at_start: None,
            tracks,
            survey: None,
            faults: Vec::new(),
            step_times: VecDeque::new(),
        }
    }

    /// Makes the world anew from `level`: for a run, with a history and ready to step.
    pub(super) fn rebuild(&mut self, level: &Snapshot, for_run: bool) -> Result<(), Error> {
        let (mut world, game) = self.source.edited(&self.original, level)?;
        // The file knows its entities by their handles, so a deleted one's must never be given out again.
        let used: HashSet<u32> = world.iter().map(|entity| entity.entity().id()).collect();
        for &gone in self.scene.entities().iter().chain(self.scene.joints()).filter(|old| !used.contains(&old.id())) {
            world.spawn_at(gone, ());
            _ = world.despawn(gone);
        }
        let history = if for_run { Timeline::length(world.len(), &self.settings) } else { 0 };
        self.install(world, history)?;
        self.game = game;
        self.physics.set_simulating(for_run);
        Ok(())
    }

    /// Whether there is a run now.
    fn ensure_run(&mut self) -> bool {
        if self.run.is_none() {
            let level = Snapshot::of(&self.world);
            let outcome = self.rebuild(&level, true);
            self.run = self.report(outcome).map(|()| self.new_run(level));
        }
        self.run.is_some()
    }

    pub fn set_running(&mut self, running: bool) {
        if running {
            self.notice = None;
            self.ensure_run();
        }
        // What was pressed while paused was meant for the editor.
        self.input.end_tick();
        if let Some(run) = &mut self.run {
            (run.running, run.pull, run.camera_before) = (running, None, self.camera);
        }
    }

    pub fn step_once(&mut self) {
        self.notice = None;
        self.set_running(false);
        if self.ensure_run() {
            self.step_on(false);
        }
    }

    /// Ends the run, and brings back the level as it was edited. A recording goes back to its start.
    pub fn reset(&mut self) {
        let lost_edits = self.has_run_edits();
        let Some(run) = self.run.take() else { return };
        let outcome = match self.source {
            Source::Recording { .. } => self.open_recording(),
            _ => self.rebuild(&run.level, false),
        };
        self.camera = run.camera_at_start.unwrap_or(self.camera);
        if self.report(outcome).is_none() {
            self.run = Some(Run { running: false, ..run });
        } else if lost_edits {
            self.say("Reset. The edits made during the run went with it");
        }
    }

    /// Runs the steps that `elapsed` of real time owes.
    pub fn advance(&mut self, elapsed: Duration) {
        if !self.is_running() {
            return;
        }
        let start = Instant::now();
        for _ in 0..self.settings.clock.advance(elapsed.mul_f32(self.speed)) {
            self.step_on(true);
            if !self.is_running() || start.elapsed() > FRAME_BUDGET {
                break;
            }
        }
    }

    /// How far between the last two steps to draw, while running.
    pub fn blend(&self) -> Option<f32> {
        self.is_running().then(|| self.settings.clock.alpha())
    }

    /// The camera to draw with.
    pub fn view(&self) -> Camera {
        let mut camera = self.camera;
        if let (Some(run), Some(blend), true) = (&self.run, self.blend(), self.is_played()) {
            camera.focus = run.camera_before.focus.lerp(camera.focus, blend);
        }
        camera
    }

    /// One step: from the timeline if it lies in the past, else a new one.
    fn step_on(&mut self, playing: bool) {
        let start = Instant::now();
        // Playing a game from an earlier step is for trying again.
        let replays = self.is_in_past() && self.pull().is_none() && !self.is_steering() && !(playing && self.is_game());
        let outcome = if replays { self.go_to(self.step() + 1) } else { self.step_live() };
        let at_end = replays && self.is_recording() && !self.is_in_past();
        if self.report(outcome).is_none() {
            self.set_running(false);
        } else if at_end {
            self.set_running(false);
            self.say("The recording ends here. Playing on simulates further");
        }
        if !self.is_game() {
            self.follow();
        }
        if let Some(run) = &mut self.run {
            if !replays {
                run.tracks.note(&self.world, &self.physics);
                run.survey.iter().for_each(|survey| survey.cancel());
            }
            run.timeline.note_events(&self.physics);
            run.step_times.push_back(start.elapsed().as_secs_f32() * 1e3);
            run.step_times.drain(..run.step_times.len().saturating_sub(PLOTTED));
        }
    }

    fn step_live(&mut self) -> Result<(), Error> {
        self.catch_up()?;
        self.steer();
        let moment = Moment {
            input: self.input.clone(),
            camera: self.camera,
            gravity: self.physics.gravity(),
            pull: self.pull(),
        };
        let step = self.step();
        if let Some(run) = &mut self.run {
            run.timeline.note_tick(step, &moment);
        }
        self.input.end_tick();
        let restart = self.tick(&moment)?;
        self.input.mouse_is_used = moment.input.mouse_is_used;
        self.touch();
        if restart {
            let running = self.is_running();
            self.reset();
            self.set_running(running);
        }
        Ok(())
    }

    /// Gameplay, then physics. Returns whether the game asks to start over.
    pub(super) fn tick(&mut self, moment: &Moment) -> Result<bool, Error> {
        let Self { world, physics, run: Some(run), .. } = self else { return Ok(false) };
        let (step, dt) = (physics.step_count() + 1, self.settings.clock.dt());
        let mut faults = Vec::new();
        for outcome in run.player.apply(step, world, physics) {
            if let Outcome::Problem { entity: name, message, .. } = outcome {
                let named = |(_, known): &(Entity, &Name)| Some(&known.0) == name.as_ref();
                let entity = world.query_mut::<(Entity, &Name)>().into_iter().find(named).map(|(entity, _)| entity);
                faults.push((entity, name.map_or(message.clone(), |name| format!("{name:?}: {message}"))));
            }
        }
        (run.camera_before, self.camera) = (moment.camera, moment.camera);
        run.hud.clear();
        if let Some(game) = &mut self.game {
            let mut tick = Tick::new(world, physics, &moment.input, &mut self.camera, &mut run.hud, dt);
            // A bug in the game must not take the unsaved level with it.
            catch_unwind(AssertUnwindSafe(|| game.tick(&mut tick))).map_err(|panic| {
                let message =
                    panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
                Error::Game(format!("it panicked in step {step}: {}", message.unwrap_or("no message")))
            })?;
            if !self.camera.is_usable() {
                self.camera = moment.camera;
            }
            run.timeline.camera_follows |= self.camera.focus != moment.camera.focus;
        }
        if let Some(pull) = moment.pull {
            pull.apply(world, physics, dt);
        }
        physics.fixed_update(world, dt)?;
        faults.extend(physics.problems().iter().map(|problem| (Some(problem.entity), problem.to_string())));
        run.forget_faults_after(step - 1);
        let room = MOST_FAULTS.saturating_sub(run.faults.len());
        run.faults.extend(
            faults.into_iter().take(room).map(|(entity, text)| Fault { step: Some(step), ..Fault::new(entity, text) }),
        );
        Ok(run.hud.restart)
    }
}
