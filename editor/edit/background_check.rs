//! Runs `topple check` on the level in the background, again after each edit.

use std::collections::{HashMap, HashSet};

use hecs::Entity;
use topple_physics::PhysicsSystem;

use super::job::Job;
use super::record::Snapshot;
use super::run::Problem;
use super::session::Session;
use crate::check::{Check, Finding, Simulation, name_of};

/// One finding of the check.
struct CheckResult {
    problem: Problem,
    /// Whether the live simulation reports this kind of problem too.
    is_reported_live: bool,
}

/// The check's latest findings, and the job that is producing new ones.
#[derive(Default)]
pub(crate) struct BackgroundCheck {
    results: Vec<CheckResult>,
    job: Option<Job<Vec<CheckResult>>>,
    /// The session's revision when the last job began.
    revision: Option<u64>,
}

fn to_problems(findings: Vec<Finding>, entities: &HashMap<String, Entity>) -> Vec<CheckResult> {
    let to_result = |Finding { entity: name, kind, message }| {
        let entity = name.as_ref().and_then(|name| entities.get(name).copied());
        let text = format!("{}: {message}", name.as_deref().unwrap_or("the world")).replace(char::is_control, " ");
        CheckResult {
            problem: Problem::new(entity, text),
            is_reported_live: matches!(kind, "rejected_value" | "failed_action"),
        }
    };
    findings.into_iter().map(to_result).collect()
}

/// Starts checking a copy of the level.
fn start(session: &Session) -> Option<Job<Vec<CheckResult>>> {
    let mut config = session.physics.config().clone();
    // PVD would show the copy on top of the level.
    if config.pvd_port.is_some() || config.pvd_file.is_some() {
        return None;
    }
    config.gravity = session.physics.gravity();
    config.all_events = true;
    config.threads = 1;
    let mut world = Snapshot::copy(&session.world);
    let scene = session.document.scene.clone();
    let dt = session.settings.clock.dt();
    let is_game = session.is_game();
    let path = session.files.scene_path().unwrap_or("level.toml".as_ref()).to_owned();
    Job::spawn(move |sender, keep_going| {
        let send_failure =
            |text| _ = sender.send(vec![CheckResult { problem: Problem::new(None, text), is_reported_live: false }]);
        if let Err(error) = scene.to_text(&world, path)
            && !is_game
        {
            return send_failure(format!("As it is, the level would be {}", error.message()));
        }
        let Ok(mut physics) = PhysicsSystem::new(config) else { return };
        if !keep_going() {
            return;
        }
        physics.set_simulating(true);
        physics.sync(&mut world);
        let entities = world.iter().map(|entity| (name_of(&physics, entity.entity()), entity.entity())).collect();
        let mut check = Check::new(Simulation { player: scene.player_for(&world), world, physics, dt });
        _ = sender.send(to_problems(check.findings(), &entities));
        // Playing a game's world without the game's code would give misleading findings.
        if !is_game {
            match check.play(check.default_steps(), keep_going) {
                Ok(_) => _ = sender.send(to_problems(check.findings(), &entities)),
                Err(error) => send_failure(error.to_string()),
            }
        }
    })
}

impl BackgroundCheck {
    /// Collects new findings, and restarts the check if the level has changed. Do not call this during a drag.
    pub fn update(&mut self, session: &Session) {
        let is_stale = !session.is_in_run() && self.revision != Some(session.revision);
        if let Some(job) = &self.job {
            if is_stale {
                job.cancel();
            }
            let (results, is_finished) = job.poll();
            if let Some(results) = results {
                self.results = results;
            }
            if is_finished {
                self.job = None;
            }
        }
        if is_stale && self.job.is_none() {
            self.job = start(session);
            self.revision = Some(session.revision);
        }
    }

    pub fn is_busy(&self) -> bool {
        self.job.is_some()
    }

    /// Adds the findings to `problems`, except those that the live simulation has already reported.
    pub fn add_to(&self, problems: &mut Vec<Problem>) {
        let known: HashSet<_> = problems.iter().map(|problem| problem.entity).collect();
        for result in &self.results {
            let is_duplicate = result.is_reported_live && known.contains(&result.problem.entity);
            if !is_duplicate {
                problems.push(result.problem.clone());
            }
        }
    }
}
