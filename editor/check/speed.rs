//! Finds bodies that move too fast for their size.

use std::cell::LazyCell;
use std::collections::HashMap;

use glam::Vec3;
use hecs::{Entity, World};
use topple_physics::{Aabb, BodyKind, Filter, RigidBody};

use super::findings::Findings;
use super::formatting::{name_of, number};
use super::layout::body_bounds;
use super::roles::is_one_way;
use super::simulation::Simulation;

/// A body that moves less than this in a step, in metres, is unlikely to tunnel through a level's geometry.
const HARMLESS_DISTANCE: f32 = 0.1;

pub(super) type Velocities = HashMap<Entity, Vec3>;

pub(super) fn velocities(world: &World) -> Velocities {
    world.query::<(Entity, &RigidBody)>().iter().map(|(entity, body)| (entity, body.velocity)).collect()
}

/// Checks the bodies that are faster than in `before`, so that only speed given by the level or its actions counts.
pub(super) fn too_fast(simulation: &Simulation, before: &Velocities, findings: &mut Findings) {
    let Simulation { world, physics, dt, .. } = simulation;
    let bounds = LazyCell::new(|| body_bounds(simulation));
    for (entity, body) in world.query::<(Entity, &RigidBody)>().iter() {
        let speed = body.velocity.length().min(body.max_speed.unwrap_or(f32::INFINITY));
        let old_speed = before.get(&entity).map_or(0.0, |velocity| velocity.length());
        if body.kind != BodyKind::Dynamic || body.ccd || speed <= old_speed || speed * dt <= HARMLESS_DISTANCE {
            continue;
        }
        let Some(size) = bounds.get(&entity).map(Aabb::size) else { continue };
        // The body's length along its velocity.
        let length = (size / body.velocity.normalize().abs()).min_element();
        if speed * dt > length {
            let message = format!(
                "At {} m/s it moves {} m in a step and is {} m long, so it can pass through other \
                 bodies. Give it `ccd = true`, or slow it to {} m/s.",
                number(speed),
                number(speed * dt),
                number(length),
                number((length.max(HARMLESS_DISTANCE) / dt).floor()),
            );
            findings.add(physics, entity, "too_fast", message);
        }
    }
}

/// The centre of mass of each body that has no CCD.
pub(super) fn centres(Simulation { world, physics, .. }: &Simulation) -> Vec<(Entity, Vec3)> {
    let mut bodies = world.query::<(Entity, &RigidBody)>();
    let without_ccd = bodies.iter().filter(|(_, body)| !body.ccd).map(|(entity, _)| entity);
    without_ccd.filter_map(|entity| Some((entity, physics.center_of_mass(entity)?))).collect()
}

/// Finds the bodies that have passed through a wall since they were at `starts`, whatever gave them their speed.
pub(super) fn tunnels(simulation: &Simulation, starts: &[(Entity, Vec3)], findings: &mut Findings) {
    let Simulation { world, physics, dt, .. } = simulation;
    for &(entity, from) in starts {
        let Some(to) = physics.center_of_mass(entity).filter(|to| to.distance(from) > HARMLESS_DISTANCE) else {
            continue;
        };
        let hits = physics.cast_ray_all(from, to - from, from.distance(to), &Filter::default().excluding(entity));
        // A moving obstacle may have entered the path only after the body passed.
        let is_stationary =
            |wall: Entity| physics.velocity(wall).is_some_and(|velocity| velocity == Default::default());
        let is_passed = |wall: Entity| {
            let explanation = physics.explain(entity, wall);
            explanation.collides && explanation.gap > Some(0.0)
        };
        let mut walls = hits.iter().filter(|hit| hit.distance > 0.0).map(|hit| hit.entity);
        if let Some(wall) = walls.find(|&wall| is_stationary(wall) && !is_one_way(world, wall) && is_passed(wall)) {
            let step = physics.step_count();
            let speed = number(from.distance(to) / dt);
            let wall = name_of(physics, wall);
            let message = format!("At step {step} it passes through `{wall}` at {speed} m/s. Give it `ccd = true`.");
            findings.add(physics, entity, "too_fast", message);
        }
    }
}
