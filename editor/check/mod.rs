//! Finds likely mistakes in a level, for `topple check` and the Problems panel. It inspects the level as loaded, and
//! then again while simulating it.

mod enclosed;
mod falling;
mod findings;
mod formatting;
mod layout;
mod roles;
mod simulation;
mod speed;

use std::collections::HashSet;

use hecs::{Entity, World};
use serde::Serialize;
use topple_physics::{BodyKind, Character, Error, RigidBody};
use topple_scene::Outcome;

pub(crate) use self::enclosed::hits_back_face;
use self::findings::Findings;
pub(crate) use self::formatting::name_of;
pub use self::formatting::{number, vector};
pub use self::simulation::Simulation;

/// How long the level is simulated after its last action, so that bodies can come to rest.
const SETTLE_SECONDS: f32 = 10.0;
/// The longest that a level is simulated by default, which bounds the check's cost.
const MAX_SECONDS: f32 = 60.0;

/// One likely mistake in a level.
#[derive(Serialize)]
pub struct Finding {
    /// The name of the entity concerned, or `None` for the whole world.
    pub entity: Option<String>,
    /// The kind of finding, such as `starts_inside`.
    pub kind: &'static str,
    /// What is wrong, followed by how to fix it.
    pub message: String,
}

/// A level that is being checked.
pub struct Check {
    simulation: Simulation,
    seen: HashSet<Entity>,
    findings: Findings,
}

impl Check {
    /// Runs the checks that need no simulation.
    pub fn new(mut simulation: Simulation) -> Self {
        simulation.physics.sync(&mut simulation.world);
        let mut seen = HashSet::new();
        let mut findings = Findings::default();
        findings.add_problems(&simulation.physics);
        layout::check_new(&simulation, &mut seen, &mut findings);
        speed::too_fast(&simulation, &speed::Velocities::new(), &mut findings);
        Self { simulation, seen, findings }
    }

    /// The default number of steps to simulate.
    pub fn default_steps(&self) -> u64 {
        let steps_in = |seconds: f32| (seconds / self.simulation.dt).round() as u64;
        self.simulation.player.last_step().saturating_add(steps_in(SETTLE_SECONDS)).min(steps_in(MAX_SECONDS))
    }

    /// Simulates the level until its actions are over and everything is at rest, until step `last`, or until
    /// `keep_going` returns false. Returns the number of steps simulated.
    pub fn play(&mut self, last: u64, mut keep_going: impl FnMut() -> bool) -> Result<u64, Error> {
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
            simulation.physics.fixed_update(&mut simulation.world, simulation.dt)?;
            findings.add_problems(&simulation.physics);
            if (step >= last_action && is_at_rest(&simulation.world)) || !keep_going() {
                break;
            }
        }
        falling::falls_forever(simulation, findings);
        Ok(simulation.physics.step_count())
    }

    /// The findings so far, sorted by entity name.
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
