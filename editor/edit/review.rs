//! Checks the level as `topple check` does, in the background and anew after each edit.

use std::collections::{HashMap, HashSet};

use hecs::Entity;
use topple_physics::PhysicsSystem;

use super::job::Job;
use super::record::Snapshot;
use super::run::Fault;
use super::session::Session;
use crate::check::{Check, Finding, Simulation, name_of};

/// A finding, and whether the simulation reports the same by itself.
type Found = (Fault, bool);

#[derive(Default)]
pub(crate) struct Review {
    found: Vec<Found>,
    job: Option<Job<Vec<Found>>>,
    /// The session's revision when the last job began.
    revision: Option<u64>,
}

fn listed(findings: Vec<Finding>, entities: &HashMap<String, Entity>) -> Vec<Found> {
    let list = |Finding { entity: name, kind, message }| {
        let entity = name.as_ref().and_then(|name| entities.get(name).copied());
        let text = format!("{}: {message}", name.as_deref().unwrap_or("the world")).replace(char::is_control, " ");
        (Fault::new(entity, text), matches!(kind, "rejected_value" | "failed_action"))
    };
    findings.into_iter().map(list).collect()
}

fn start(session: &Session) -> Option<Job<Vec<Found>>> {
    let mut config = session.physics.config().clone();
    // PVD would show the copy on top of the level.
    if config.pvd_port.is_some() || config.pvd_file.is_some() {
        return None;
    }
    (config.gravity, config.all_events, config.threads) = (session.physics.gravity(), true, 1);
    let (mut world, scene) = (Snapshot::copy(&session.world), session.scene.clone());
    let (dt, is_game) = (session.settings.clock.dt(), session.is_game());
    let path = session.files.scene_path().unwrap_or("level.toml".as_ref()).to_owned();
    Job::spawn(move |report, goes_on| {
        let failed = |text| _ = report.send(vec![(Fault::new(None, text), false)]);
        // What cannot be saved may be a crowd, whose first step would take all memory.
        if let Some(error) = scene.to_text(&world, path).err().filter(|_| !is_game) {
            return failed(format!("As it is, the level would be {}", error.message()));
        }
        let Some(mut physics) = PhysicsSystem::new(config).ok().filter(|_| goes_on()) else { return };
        physics.set_simulating(true);
        physics.sync(&mut world);
        let entities = world.iter().map(|held| (name_of(&physics, held.entity()), held.entity())).collect();
        let mut check = Check::new(Simulation { player: scene.player_for(&world), world, physics, dt });
        _ = report.send(listed(check.findings(), &entities));
        // Without its code, a game would not do what it does.
        if !is_game {
            match check.play(check.usual_steps(), goes_on) {
                Ok(_) => _ = report.send(listed(check.findings(), &entities)),
                Err(error) => failed(error.to_string()),
            }
        }
    })
}

impl Review {
    /// Takes in what has been found, and starts over if the level has changed. Call it between drags.
    pub fn update(&mut self, session: &Session) {
        let is_stale = !session.is_in_run() && self.revision != Some(session.revision);
        if let Some(job) = &self.job {
            if is_stale {
                job.cancel();
            }
            let (found, is_over) = job.poll();
            found.into_iter().for_each(|found| self.found = found);
            self.job.take_if(|_| is_over);
        }
        if is_stale && self.job.is_none() {
            (self.job, self.revision) = (start(session), Some(session.revision));
        }
    }

    pub fn is_busy(&self) -> bool {
        self.job.is_some()
    }

    /// Adds the findings to `faults`, less those that it has in other words.
    pub fn add_to(&self, faults: &mut Vec<Fault>) {
        let known: HashSet<_> = faults.iter().map(|fault| fault.entity).collect();
        let news = self.found.iter().filter(|(fault, repeats)| !(*repeats && known.contains(&fault.entity)));
        faults.extend(news.map(|(fault, _)| fault.clone()));
    }
}
