//! Bodies that go too fast for their size.

use std::cell::LazyCell;
use std::collections::HashMap;

use glam::Vec3;
use hecs::{Entity, World};
use topple_physics::{Aabb, BodyKind, Filter, RigidBody};

use super::findings::Findings;
use super::layout::body_bounds;
use super::roles::is_one_way;
use super::simulation::Simulation;
use super::words::{name_of, number};

/// A move of fewer metres in a step passes through nothing that a level is built of.
const HARMLESS_MOVE: f32 = 0.1;

pub(super) type Velocities = HashMap<Entity, Vec3>;

pub(super) fn velocities(world: &World) -> Velocities {
    world.query::<(Entity, &RigidBody)>().iter().map(|(entity, body)| (entity, body.velocity)).collect()
}

/// Looks at the bodies that are faster than `before`. Speed from a fall is not the level's doing.
pub(super) fn too_fast(simulation: &Simulation, before: &Velocities, findings: &mut Findings) {
    let Simulation { world, physics, dt, .. } = simulation;
    let bounds = LazyCell::new(|| body_bounds(simulation));
    for (entity, body) in world.query::<(Entity, &RigidBody)>().iter() {
        let speed = body.velocity.length().min(body.max_speed.unwrap_or(f32::INFINITY));
        let was = before.get(&entity).map_or(0.0, |velocity| velocity.length());
        if body.kind != BodyKind::Dynamic || body.ccd || speed <= was || speed * dt <= HARMLESS_MOVE {
            continue;
        }
        let Some(size) = bounds.get(&entity).map(Aabb::size) else { continue };
        // How far it goes before it has left the place where it was.
        let length = (size / body.velocity.normalize().abs()).min_element();
        if speed * dt > length {
            let message = format!(
                "At {} m/s it moves {} m in a step and is {} m long, so it can pass through other \
                 bodies. Give it `ccd = true`, or slow it to {} m/s.",
                number(speed),
                number(speed * dt),
                number(length),
                number((length.max(HARMLESS_MOVE) / dt).floor()),
            );
            findings.add(physics, entity, "too_fast", message);
        }
    }
}

/// The centre of mass of each body that has no CCD.
pub(super) fn centres(Simulation { world, physics, .. }: &Simulation) -> Vec<(Entity, Vec3)> {
    let mut bodies = world.query::<(Entity, &RigidBody)>();
    let unguarded = bodies.iter().filter(|(_, body)| !body.ccd).map(|(entity, _)| entity);
    unguarded.filter_map(|entity| Some((entity, physics.center_of_mass(entity)?))).collect()
}

/// Finds the bodies that have passed through a wall since they were at `starts`, however they came by their speed.
pub(super) fn tunnels(simulation: &Simulation, starts: &[(Entity, Vec3)], findings: &mut Findings) {
    let Simulation { world, physics, dt, .. } = simulation;
    for &(entity, from) in starts {
        let Some(to) = physics.center_of_mass(entity).filter(|to| to.distance(from) > HARMLESS_MOVE) else { continue };
        let hits = physics.cast_ray_all(from, to - from, from.distance(to), &Filter::default().excluding(entity));
        // What moves may have come into the path afterwards.
        let stands = |wall: Entity| physics.velocity(wall).is_some_and(|velocity| velocity == Default::default());
        let is_passed = |wall: Entity| {
            let verdict = physics.explain(entity, wall);
            verdict.collides && verdict.gap > Some(0.0)
        };
        let mut walls = hits.iter().filter(|hit| hit.distance > 0.0).map(|hit| hit.entity);
        if let Some(wall) = walls.find(|&wall| stands(wall) && !is_one_way(world, wall) && is_passed(wall)) {
            let (step, speed, wall) = (physics.step_count(), number(from.distance(to) / dt), name_of(physics, wall));
            let message = format!("At step {step} it passes through `{wall}` at {speed} m/s. Give it `ccd = true`.");
            findings.add(physics, entity, "too_fast", message);
        }
    }
}
