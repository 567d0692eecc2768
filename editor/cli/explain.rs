//! `topple explain`: why two entities do or do not collide, or what changed one body's motion.

use std::fmt;

use glam::Vec3;
use hecs::{Entity, World};
use serde::Serialize;
use topple_physics::{Cause, Name, PhysicsSystem, Transform};
use topple_scene::{Scene, plain};

use super::args;
use super::simulation::{Simulation, load_config, load_scene};
use super::snapshot::name_of;
use super::terminal::print;
use super::verdict::{Result, Verdict};

#[derive(Serialize)]
struct Answer {
    #[serde(flatten)]
    facts: Facts,
    message: String,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Facts {
    Pair { collides: bool, gap: Option<f32> },
    Motion { step: u64, before: Vec3, after: Vec3, influences: Vec<Influence> },
}

#[derive(Serialize)]
struct Influence {
    cause: Cause,
    entity: Option<String>,
    impulse: Vec3,
    angular_impulse: Vec3,
}

pub fn explain(args: &args::Explain) -> Result<Verdict> {
    let (mut config, _) = load_config(&args.stepping.engine, Some(&args.scene))?;
    let mut scene = load_scene(Some(&args.scene))?;
    if args.b.is_none() && args.steps == 0 {
        return Err("give a second entity, or `--steps N` for what changed this one's motion in step N".into());
    }
    config.explain_all |= args.b.is_none();
    let mut simulation = Simulation::start(&mut scene, config, &args.stepping)?;
    simulation.run_to(args.steps, |_, _| {})?;

    let physics = &simulation.physics;
    let find = |name| find(&simulation.world, &scene, name);
    let answer = match &args.b {
        Some(b) => {
            let explanation = physics.explain(find(&args.a)?, find(b)?);
            Answer {
                facts: Facts::Pair { collides: explanation.collides, gap: explanation.gap },
                message: explanation.to_string(),
            }
        }
        None => motion(physics, find(&args.a)?).ok_or_else(|| {
            format!("`{}` is not an enabled dynamic body, or part of one, in step {}", plain(&args.a), args.steps)
        })?,
    };
    print(args.output, &answer)?;
    Ok(Verdict::Success)
}

fn motion(physics: &PhysicsSystem, entity: Entity) -> Option<Answer> {
    let explanation = physics.explain_motion(entity)?;
    let influences = explanation.influences.iter().map(|influence| Influence {
        cause: influence.cause,
        entity: influence.entity.map(|entity| name_of(physics, entity)),
        impulse: influence.impulse,
        angular_impulse: influence.angular_impulse,
    });
    let step = physics.step_count();
    let influences = influences.collect();
    Some(Answer {
        facts: Facts::Motion { step, before: explanation.before, after: explanation.after, influences },
        message: explanation.to_string(),
    })
}

/// The entity that has this name now, which an action may have spawned. Failing that, the one that had it in the file.
fn find(world: &World, scene: &Scene, name: &str) -> Result<Entity> {
    let mut named = world.query::<(Entity, &Name)>().with::<&Transform>();
    let found = named.iter().find(|(_, known)| known.0 == name).map(|(entity, _)| entity);
    Ok(found.map_or_else(|| scene.find(name), Ok)?)
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", plain(&self.message))
    }
}
