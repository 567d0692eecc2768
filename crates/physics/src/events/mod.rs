//! What happened in a step.

mod contacts;
mod pairs;
mod sensors;

use glam::Vec3;
use hecs::Entity;

pub(crate) use contacts::Contacts;
pub(crate) use pairs::{Pair, Pairs};
pub(crate) use sensors::Sensors;

/// Something that happened in the last step. See [`events`](crate::PhysicsSystem::events).
///
/// Each begin gets exactly one end, so an end may name an entity that has been despawned.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// Two colliders pushed on each other for the first time.
    ContactBegin(Contact),
    /// They parted, or one has gone. Sleep ends no contact. The point and normal are the last ones, with no impulse.
    ContactEnd(Contact),
    /// A solid collider came into a sensor.
    #[non_exhaustive]
    SensorBegin {
        /// The sensor's entity.
        sensor: Entity,
        /// The entity of the collider or character that it sees.
        other: Entity,
        /// The body that `other` is part of, or `other` itself.
        body: Entity,
    },
    /// It left, or one of the two has gone.
    #[non_exhaustive]
    SensorEnd {
        /// The sensor's entity.
        sensor: Entity,
        /// The entity that it saw.
        other: Entity,
        /// The body that `other` is part of, or `other` itself.
        body: Entity,
    },
    /// A joint met more than its break force, and has been removed.
    #[non_exhaustive]
    JointBroke {
        /// The entity that had the [`Joint`](crate::Joint).
        joint: Entity,
        /// Its first end.
        a: Entity,
        /// Its second end; `None` is the world.
        b: Option<Entity>,
    },
    /// A body fell asleep.
    Sleep(Entity),
    /// A body woke.
    Wake(Entity),
}

/// Two colliders in contact.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contact {
    /// One collider's entity.
    pub a: Entity,
    /// The other's.
    pub b: Entity,
    /// The body that `a` is part of, or `a` itself.
    pub body_a: Entity,
    /// The body that `b` is part of, or `b` itself.
    pub body_b: Entity,
    /// The middle of where they push, in world space.
    pub point: Vec3,
    /// From `a` to `b`.
    pub normal: Vec3,
    /// The step's total along the normal, in newton seconds.
    pub impulse: f32,
}

impl Contact {
    /// The collider that `entity`, a collider or a body, is touching here. `None` if it has no part in this.
    pub fn other(&self, entity: Entity) -> Option<Entity> {
        if entity == self.a || entity == self.body_a {
            Some(self.b)
        } else {
            (entity == self.b || entity == self.body_b).then_some(self.a)
        }
    }
}
