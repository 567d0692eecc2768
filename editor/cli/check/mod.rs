//! `topple check`: looks at a level as loaded, then plays it and looks again.

mod buried;
mod falling;
mod findings;
mod layout;
mod roles;
mod speed;

use std::collections::HashSet;
use std::fmt;

use hecs::{Entity, World};
use serde::Serialize;
use topple_physics::{BodyKind, Character, RigidBody};
use topple_scene::{Outcome, plain};

use self::findings::Findings;
use super::args;
use super::simulation::{Simulation, load_config, load_scene};
use super::terminal::{Progress, count, print};
use super::verdict::{Result, Verdict};

/// How long a level is played past its last action, and at most, in seconds.
const SETTLING: f32 = 10.0;
const LONGEST: f32 = 60.0;

#[derive(Serialize)]
struct Finding {
    entity: Option<String>,
    kind: &'static str,
    /// What is wrong, and then the remedy.
    message: String,
}

#[derive(Serialize)]
struct Checked {
    findings: Vec<Finding>,
    steps: u64,
}

pub fn check(args: &args::Check) -> Result<Verdict> {
    let (mut config, _) = load_config(&args.stepping.engine, Some(&args.scene))?;
    config.all_events = true;
    let mut simulation = Simulation::start(&mut load_scene(Some(&args.scene))?, config, &args.stepping)?;
    simulation.sync();
    let mut findings = Findings::default();
    findings.add_problems(&simulation.physics);
    let mut seen = HashSet::new();
    layout::check_new(&simulation, &mut seen, &mut findings);
    speed::too_fast(&simulation, &speed::Velocities::new(), &mut findings);
    play(&mut simulation, args.steps, &mut seen, &mut findings)?;
    falling::falls_forever(&simulation, &mut findings);

    let findings = findings.0.into_iter().map(|((entity, kind), message)| Finding { entity, kind, message }).collect();
    let checked = Checked { findings, steps: simulation.physics.step_count() };
    print(args.output, &checked)?;
    Ok(Verdict::faults_if(!checked.findings.is_empty()))
}

/// Plays the level until its actions are over and all is at rest, or the time is up.
fn play(
    simulation: &mut Simulation,
    steps: Option<u64>,
    seen: &mut HashSet<Entity>,
    findings: &mut Findings,
) -> Result<()> {
    let last_action = simulation.player.last_step();
    let steps_in = |seconds: f32| (seconds / simulation.dt).round() as u64;
    let last = steps.unwrap_or(last_action.saturating_add(steps_in(SETTLING)).min(steps_in(LONGEST)));
    let mut progress = Progress::new(last);
    for step in 1..=last {
        if step <= last_action {
            let before = speed::velocities(&simulation.world);
            for outcome in simulation.act() {
                if let Outcome::Problem { entity, message, .. } = outcome {
                    findings.0.entry((entity, "failed_action")).or_insert(format!("At step {step}, {message}."));
                }
            }
            // An impulse shows in the velocity only after a sync.
            simulation.sync();
            speed::too_fast(simulation, &before, findings);
            layout::check_new(simulation, seen, findings);
        }
        let starts = speed::centres(simulation);
        simulation.update()?;
        speed::tunnels(simulation, &starts, findings);
        findings.add_problems(&simulation.physics);
        if step >= last_action && is_at_rest(&simulation.world) {
            break;
        }
        progress.advance();
    }
    Ok(())
}

fn is_at_rest(world: &World) -> bool {
    let is_still = |body: &RigidBody| match body.kind {
        BodyKind::Dynamic => body.is_sleeping(),
        _ => body.velocity.length() + body.angular_velocity.length() == 0.0,
    };
    world.query::<&RigidBody>().iter().all(is_still)
        && world.query::<&Character>().iter().all(|character| character.is_grounded() && character.walk.length() == 0.0)
}

impl fmt::Display for Checked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for finding in &self.findings {
            let entity = plain(finding.entity.as_deref().unwrap_or("the world"));
            writeln!(f, "{entity}: {}\n  {}", finding.kind, plain(&finding.message))?;
        }
        let findings =
            if self.findings.is_empty() { "No findings".into() } else { count(self.findings.len(), "finding") };
        writeln!(f, "{findings} in {}.", count(self.steps, "step"))
    }
}
