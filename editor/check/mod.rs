//! Finds a level's faults, for `topple check` and the Problems panel: looks at it as loaded, then plays it and looks
//! again.

mod buried;
mod falling;
mod findings;
mod layout;
mod roles;
mod simulation;
mod speed;
mod words;

use std::collections::HashSet;

use hecs::{Entity, World};
use serde::Serialize;
use topple_physics::{BodyKind, Character, Error, RigidBody};
use topple_scene::Outcome;

use self::findings::Findings;
pub use self::simulation::Simulation;
pub(crate) use self::words::name_of;
pub use self::words::{number, vector};

/// How long a level is played past its last action, and at most, in seconds.
const SETTLING: f32 = 10.0;
const LONGEST: f32 = 60.0;

/// One fault.
#[derive(Serialize)]
pub struct Finding {
    /// The name of whom it concerns.
    pub entity: Option<String>,
    /// Such as `starts_inside`.
    pub kind: &'static str,
    /// What is wrong, and then the remedy.
    pub message: String,
}

/// A level that is being checked.
pub struct Check {
    simulation: Simulation,
    seen: HashSet<Entity>,
    findings: Findings,
}

impl Check {
    /// Looks at the level as it is.
    pub fn new(mut simulation: Simulation) -> Self {
        simulation.physics.sync(&mut simulation.world);
        let (mut seen, mut findings) = (HashSet::new(), Findings::default());
        findings.add_problems(&simulation.physics);
        layout::check_new(&simulation, &mut seen, &mut findings);
        speed::too_fast(&simulation, &speed::Velocities::new(), &mut findings);
        Self { simulation, seen, findings }
    }

    /// How many steps are worth playing.
    pub fn usual_steps(&self) -> u64 {
        let steps_in = |seconds: f32| (seconds / self.simulation.dt).round() as u64;
        self.simulation.player.last_step().saturating_add(steps_in(SETTLING)).min(steps_in(LONGEST))
    }

    /// Plays the level until its actions are over and all is at rest, or step `last`, or `goes_on` says no. Returns
    /// the number of steps.
    pub fn play(&mut self, last: u64, mut goes_on: impl FnMut() -> bool) -> Result<u64, Error> {
        let Self { simulation, seen, findings } = self;
        let last_action = simulation.player.last_step();
        for step in 1..=last {
            if step <= last_action {
                let before = speed::velocities(&simulation.world);
                for outcome in simulation.player.apply(step, &mut simulation.world, &mut simulation.physics) {
                    if let Outcome::Problem { entity, message, .. } = outcome {
                        findings.0.entry((entity, "failed_action")).or_insert(format!("At step {step}, {message}."));
                    }
                }
                // An impulse shows in the velocity only after a sync.
                simulation.physics.sync(&mut simulation.world);
                speed::too_fast(simulation, &before, findings);
                layout::check_new(simulation, seen, findings);
            }
            let starts = speed::centres(simulation);
            simulation.physics.fixed_update(&mut simulation.world, simulation.dt)?;
            speed::tunnels(simulation, &starts, findings);
            findings.add_problems(&simulation.physics);
            if (step >= last_action && is_at_rest(&simulation.world)) || !goes_on() {
                break;
            }
        }
        falling::falls_forever(simulation, findings);
        Ok(simulation.physics.step_count())
    }

    /// What has been found so far, by name.
    pub fn findings(&self) -> Vec<Finding> {
        let finding = |(&(ref entity, kind), message): (&(Option<String>, _), &String)| Finding {
            entity: entity.clone(),
            kind,
            message: message.clone(),
        };
        self.findings.0.iter().map(finding).collect()
    }
}

fn is_at_rest(world: &World) -> bool {
    let is_still = |body: &RigidBody| match body.kind {
        BodyKind::Dynamic => body.is_sleeping(),
        _ => body.velocity.length() + body.angular_velocity.length() == 0.0,
    };
    world.query::<&RigidBody>().iter().all(is_still)
        && world.query::<&Character>().iter().all(|character| character.is_grounded() && character.walk.length() == 0.0)
}
