//! Lines of sight through a level's scenery.

use glam::Vec3;
use hecs::{Entity, World};
use topple_physics::{BodyKind, Character, Filter, PhysicsSystem, RigidBody};

/// The most back faces that one line of sight is shortened by, one after the other.
const MAX_BACK_FACES: usize = 16;
/// In metres: how far past a face the search for the next one starts.
const SKIN: f32 = 1e-3;

/// Whether a collider is part of the level, as opposed to a dynamic body or a character.
pub(super) fn is_scenery(world: &World, physics: &PhysicsSystem, collider: Entity) -> bool {
    let is_dynamic = |body| world.get::<&RigidBody>(body).is_ok_and(|body| body.kind == BodyKind::Dynamic);
    physics.body_of(collider).is_none_or(|body| !is_dynamic(body) && !world.satisfies::<&Character>(body))
}

/// How far one can see from `origin` along the unit `direction`, up to `max_distance`. Triangles block the view from
/// both sides.
pub(super) fn clear_distance(
    physics: &PhysicsSystem,
    origin: Vec3,
    direction: Vec3,
    max_distance: f32,
    filter: &Filter<'_>,
) -> f32 {
    let mut clear = physics.cast_ray(origin, direction, max_distance, filter).map_or(max_distance, |hit| hit.distance);
    // A ray hits only the front of a triangle, so the others are found by looking back.
    for _ in 0..MAX_BACK_FACES {
        let start = clear - SKIN;
        match physics.cast_ray(origin + direction * start, -direction, start, filter) {
            Some(hit) if start > 0.0 => clear = start - hit.distance,
            _ => break,
        }
    }
    clear
}
