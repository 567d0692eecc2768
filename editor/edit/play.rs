//! Playing the level. A run simulates a copy of the level, and a reset restores the original.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use hecs::Entity;
use topple_physics::Name;
use topple_scene::Outcome;

use super::record::Snapshot;
use super::run::{Problem, Run};
use super::steering;
use super::step_times::StepTimes;
use super::timeline::{TickInput, Timeline};

use super::{BodyDrag, Session, Source};
use crate::game::{Hud, Tick};
use crate::{Camera, Error};

/// How many problems a run keeps, so that one that repeats in every step cannot fill the memory.
const MAX_PROBLEMS: usize = 200;
/// A frame starts no more steps after this long, so that a heavy scene slows down but the editor stays responsive.
const FRAME_BUDGET: Duration = Duration::from_millis(40);

impl Session {
    /// Whether a run is in progress, paused or not.
    pub fn is_in_run(&self) -> bool {
        self.run.is_some()
    }

    /// Whether a run is in progress and not paused.
    pub fn is_running(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.running)
    }

    /// Whether edits have been made during the run. They are not yet part of the level.
    pub fn has_run_edits(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.edits().next().is_some())
    }

    pub fn hud(&self) -> Option<&Hud> {
        self.run.as_ref().map(|run| &run.hud)
    }

    pub fn step_times(&self) -> Option<&StepTimes> {
        self.run.as_ref().map(|run| &run.step_times)
    }

    /// The active problems, followed by those from earlier in the run.
    pub fn problems(&self) -> Vec<Problem> {
        let active = self.physics.standing_problems().into_iter();
        let mut problems: Vec<_> =
            active.map(|problem| Problem::new(Some(problem.entity), problem.to_string())).collect();
        let past = self.run.iter().flat_map(|run| &run.problems);
        let past: Vec<_> = past.filter(|past| problems.iter().all(|now| now.text != past.text)).cloned().collect();
        problems.extend(past);
        problems
    }

    pub fn body_drag(&self) -> Option<BodyDrag> {
        self.run.as_ref()?.body_drag
    }

    pub fn set_body_drag(&mut self, body_drag: Option<BodyDrag>) {
        if let Some(run) = &mut self.run {
            run.body_drag = body_drag;
        }
    }

    /// Builds a new world from `level`. With `for_run`, the physics system keeps a history and is ready to step.
    pub(super) fn rebuild(&mut self, level: &Snapshot, for_run: bool) -> Result<(), Error> {
        let (world, game) = self.document.build_world(level)?;
        let history = if for_run { Timeline::length(world.len(), &self.settings) } else { 0 };
        self.replace_world(world, history)?;
        self.game = game;
        self.physics.set_simulating(for_run);
        Ok(())
    }

    /// Starts a paused run if there is none. Returns false if that failed.
    fn ensure_run(&mut self) -> bool {
        if self.run.is_none() {
            let level = Snapshot::of(&self.world);
            let outcome = self.rebuild(&level, true);
            self.run = self
                .status
                .report(outcome)
                .map(|()| Run::new(level, &self.document, &self.world, &self.physics, self.camera));
        }
        self.run.is_some()
    }

    /// Plays or pauses. Playing starts a run if there is none.
    pub fn set_running(&mut self, running: bool) {
        if running {
            self.status.clear();
            self.ensure_run();
        }
        // Keys that were pressed while paused were meant for the editor, not the game.
        self.input.end_tick();
        if let Some(run) = &mut self.run {
            run.running = running;
            run.body_drag = None;
            run.camera_before = self.camera;
        }
    }

    pub fn step_once(&mut self) {
        self.status.clear();
        self.set_running(false);
        if self.ensure_run() {
            self.advance_one_step(false);
        }
    }

    /// Ends the run and restores the level as it was edited. A recording returns to its first step.
    pub fn reset(&mut self) {
        let lost_edits = self.has_run_edits();
        let Some(run) = self.run.take() else { return };
        let outcome = match self.document.source {
            Source::Recording { .. } => self.open_recording(),
            _ => self.rebuild(&run.level, false),
        };
        self.camera = run.follow_camera.camera_at_start.unwrap_or(self.camera);
        if self.status.report(outcome).is_none() {
            self.run = Some(Run { running: false, ..run });
        } else if lost_edits {
            self.status.show_message("Reset. The edits made during the run were discarded");
        }
    }

    /// Runs as many steps as fit into `elapsed` real time.
    pub fn advance(&mut self, elapsed: Duration) {
        if !self.is_running() {
            return;
        }
        let start = Instant::now();
        for _ in 0..self.settings.clock.advance(elapsed.mul_f32(self.speed)) {
            self.advance_one_step(true);
            if !self.is_running() || start.elapsed() > FRAME_BUDGET {
                break;
            }
        }
    }

    /// The interpolation fraction between the last two steps, while running.
    pub fn blend(&self) -> Option<f32> {
        self.is_running().then(|| self.settings.clock.alpha())
    }

    /// The camera to draw with. While it follows a player, its focus is interpolated like the bodies.
    pub fn view(&self) -> Camera {
        let mut camera = self.camera;
        if let (Some(run), Some(blend), true) = (&self.run, self.blend(), self.is_player_controlled()) {
            camera.focus = run.camera_before.focus.lerp(camera.focus, blend);
            camera.dodge = run.camera_before.dodge.lerp(camera.dodge, blend);
        }
        camera
    }

    /// The camera as the user left it in the level. Following a player is no part of that.
    pub fn level_camera(&self) -> Camera {
        let mut camera = self.run.as_ref().and_then(|run| run.follow_camera.camera_at_start).unwrap_or(self.camera);
        camera.adopt_dodge();
        camera
    }

    /// Advances by one step: replayed from the timeline if that step exists, and otherwise simulated.
    fn advance_one_step(&mut self, playing: bool) {
        // Playing a game from an earlier step is a retry, so it simulates new steps. So does any input from the user.
        let is_retry = playing && self.is_game();
        let replays = self.is_in_past() && self.body_drag().is_none() && !self.is_steering() && !is_retry;
        let outcome = if replays { self.go_to(self.step() + 1) } else { self.simulate_new_step() };
        let at_end = replays && self.is_recording() && !self.is_in_past();
        if self.status.report(outcome).is_none() {
            self.set_running(false);
        } else if at_end {
            self.set_running(false);
            self.status.show_message("The recording ends here. Play again to simulate further");
        }
        if !self.is_game() {
            self.follow_with_camera();
        }
        if let Some(run) = &mut self.run {
            if replays {
                run.step_times.record_replayed(&self.physics);
            } else {
                run.trails.record(&self.world, &self.physics);
                if let Some(scan) = &run.recording_scan {
                    scan.cancel();
                }
            }
            run.timeline.record_events(&self.physics);
        }
    }

    fn simulate_new_step(&mut self) -> Result<(), Error> {
        self.replay_game()?;
        self.steer();
        let tick_input = TickInput {
            input: self.input.clone(),
            camera: self.camera,
            gravity: self.physics.gravity(),
            body_drag: self.body_drag(),
        };
        let step = self.step();
        if let Some(run) = &mut self.run {
            run.timeline.record_tick(step, &tick_input);
        }
        self.input.end_tick();
        let restart = self.tick(&tick_input)?;
        self.input.mouse_is_used = tick_input.input.mouse_is_used;
        self.bump_revision();
        if restart {
            let running = self.is_running();
            self.reset_keeping_edits();
            self.set_running(running);
        }
        Ok(())
    }

    /// Runs the scene's actions, the game's tick and the physics step. Returns whether the game asked to restart.
    pub(super) fn tick(&mut self, tick_input: &TickInput) -> Result<bool, Error> {
        let Self { world, physics, run: Some(run), .. } = self else { return Ok(false) };
        let start = Instant::now();
        let step = physics.step_count() + 1;
        let dt = self.settings.clock.dt();
        let mut problems = Vec::new();
        for outcome in run.player.apply(step, world, physics) {
            if let Outcome::Problem { entity: name, message, .. } = outcome {
                let named = |(_, known): &(Entity, &Name)| Some(&known.0) == name.as_ref();
                let entity = world.query_mut::<(Entity, &Name)>().into_iter().find(named).map(|(entity, _)| entity);
                problems.push((entity, name.map_or(message.clone(), |name| format!("{name:?}: {message}"))));
            }
        }
        run.camera_before = tick_input.camera;
        self.camera = tick_input.camera;
        run.hud.clear();
        if let Some(game) = &mut self.game {
            let mut tick = Tick::new(world, physics, &tick_input.input, &mut self.camera, &mut run.hud, dt);
            // Catch a panic, so that a bug in the game does not lose the unsaved level.
            catch_unwind(AssertUnwindSafe(|| game.tick(&mut tick))).map_err(|panic| {
                let message =
                    panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
                Error::Game(format!("it panicked in step {step}: {}", message.unwrap_or("no message")))
            })?;
            if !self.camera.is_usable() {
                self.camera = tick_input.camera;
            }
            run.timeline.camera_follows |= self.camera.focus != tick_input.camera.focus;
        }
        if let Some(body_drag) = tick_input.body_drag {
            body_drag.apply(world, physics, dt);
        }
        let game_time = start.elapsed();
        physics.fixed_update(world, dt)?;
        run.step_times.record(physics, game_time);
        problems.extend(physics.problems().iter().map(|problem| (Some(problem.entity), problem.to_string())));
        run.drop_problems_after(step - 1);
        let free_slots = MAX_PROBLEMS.saturating_sub(run.problems.len());
        for (entity, text) in problems.into_iter().take(free_slots) {
            run.problems.push(Problem { step: Some(step), ..Problem::new(entity, text) });
        }
        Ok(run.hud.restart)
    }

    /// The entity that the keys would steer, and a help text for its controls. `None` in a game, which reads the keys
    /// itself.
    pub fn steered(&self) -> Option<(Entity, &'static str)> {
        if self.is_game() {
            return None;
        }
        let body = self.physics.body_of(*self.selection.last()?)?;
        Some((body, steering::help_for(&self.world, body)?))
    }

    /// The entity that the keys steer now, which is none while paused.
    fn steering_target(&self) -> Option<Entity> {
        let (entity, _) = self.steered()?;
        self.is_running().then_some(entity)
    }

    /// Whether the letter keys and the right mouse button belong to the player, not to the editor.
    pub fn is_player_controlled(&self) -> bool {
        self.is_running() && (self.is_game() || self.steered().is_some())
    }

    /// Whether steering keys are down now. That discards the timeline's later steps.
    fn is_steering(&self) -> bool {
        self.steering_target().is_some() && steering::has_input(&self.input)
    }

    pub(super) fn steer(&mut self) {
        let target = self.steering_target();
        if let Some(run) = &mut self.run {
            run.steering.apply(&self.world, target, &self.input, &self.camera);
        }
    }

    fn follow_with_camera(&mut self) {
        let target = self.steering_target();
        let Some(run) = &mut self.run else { return };
        run.camera_before = self.camera;
        if let Some(target) = target {
            run.follow_camera.follow(&self.world, &self.physics, target, &mut self.camera, self.settings.clock.dt());
        }
    }
}
