//! Finds bodies that move too fast for their size.

use std::cell::LazyCell;
use std::collections::HashMap;

use glam::Vec3;
use hecs::{Entity, World};
use topple_physics::{Aabb, BodyKind, RigidBody};

use super::findings::Findings;
use super::formatting::number;
use super::layout::body_bounds;
use super::simulation::Simulation;

/// A body that moves less than this in a step, in metres, is unlikely to have its speed by mistake.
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
                "At {} m/s it moves {} m in a step and is {} m long, which may be a wrong unit. \
                 If it is meant to be that fast, say so with `ccd = true`. If not, slow it to {} m/s.",
                number(speed),
                number(speed * dt),
                number(length),
                number((length.max(HARMLESS_DISTANCE) / dt).floor()),
            );
            findings.add(physics, entity, "too_fast", message);
        }
    }
}
