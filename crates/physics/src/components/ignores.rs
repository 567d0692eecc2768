use hecs::Entity;
use serde::{Deserialize, Serialize};

/// The entities that this one does not collide with, nor they with it. It holds for all that is under each of them too.
///
/// Bodies, characters, wheels, sensors and fields keep to it, as they do to layers. Scene queries do not. An entity in
/// the list that has been despawned has no effect.
///
/// ```
/// use topple_physics::{Character, Collider, Ignores, RigidBody, Transform, hecs::World};
///
/// let mut world = World::new();
/// let archer = world.spawn((Transform::IDENTITY, Character::default()));
/// world.spawn((Transform::IDENTITY, RigidBody::dynamic(), Collider::sphere(0.02), Ignores(vec![archer])));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[doc(alias = "IgnoreCollision", alias = "add_collision_exception_with")]
pub struct Ignores(pub Vec<Entity>);
