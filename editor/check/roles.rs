//! Classifying entities for the checks.

use hecs::{Entity, World};
use topple_physics::{BodyKind, Character, Collider, RigidBody};

/// Whether `entity` is a dynamic body or a character.
pub fn is_mover(world: &World, entity: Entity) -> bool {
    world.satisfies::<&Character>(entity)
        || world.get::<&RigidBody>(entity).is_ok_and(|body| body.kind == BodyKind::Dynamic)
}

pub fn is_one_way(world: &World, entity: Entity) -> bool {
    world.get::<&Collider>(entity).is_ok_and(|collider| collider.one_way)
}

pub fn movers(world: &World) -> impl Iterator<Item = Entity> {
    world.iter().map(|entity| entity.entity()).filter(|&entity| is_mover(world, entity))
}
