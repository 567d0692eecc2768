//! The events that a step reports.

use glam::Vec3;
use hecs::Entity;
use serde::{Deserialize, Serialize};

/// Something that happened in the last step. See [`events`](crate::PhysicsSystem::events).
///
/// Each begin event is followed by exactly one end event, so an end event may name an entity that has been despawned.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[doc(alias = "CollisionEvent", alias = "OnCollisionEnter", alias = "OnTriggerEnter", alias = "body_entered")]
#[non_exhaustive]
pub enum Event {
    /// Two colliders pushed on each other for the first time.
    ContactBegin(Contact),
    /// Two colliders that were in contact separated, or one of them was removed. Falling asleep does not end a contact.
    ///
    /// The point and the normal are those of the last contact, and the impulse is zero.
    ContactEnd(Contact),
    /// A contact's impulse in this step was above the `impact_threshold` of one of its colliders.
    #[doc(alias = "ContactForceEvent")]
    Impact(Contact),
    /// A solid collider entered a sensor, or a sensor entered another sensor that has `detect_sensors` set.
    #[non_exhaustive]
    SensorBegin {
        /// The sensor's entity.
        sensor: Entity,
        /// The entity of the collider or character that entered the sensor.
        other: Entity,
        /// The body that `other` is part of, or `other` itself.
        body: Entity,
    },
    /// A collider left a sensor, or either of them was removed.
    #[non_exhaustive]
    SensorEnd {
        /// The sensor's entity.
        sensor: Entity,
        /// The entity of the collider or character that left the sensor.
        other: Entity,
        /// The body that `other` is part of, or `other` itself.
        body: Entity,
    },
    /// A joint's load exceeded its break force or break torque, and the joint has been removed.
    #[non_exhaustive]
    JointBroke {
        /// The entity that had the [`Joint`](crate::Joint).
        joint: Entity,
        /// The entity at the joint's first end.
        a: Entity,
        /// The entity at the joint's second end. `None` means the world.
        b: Option<Entity>,
    },
    /// A [`Breakable`](crate::Breakable) broke. The entity is gone, unless it came loose whole.
    ///
    /// An [`Event::Piece`] follows for each of its pieces, which [`pieces_of`](crate::PhysicsSystem::pieces_of) lists.
    #[non_exhaustive]
    Broke {
        /// The entity that broke.
        entity: Entity,
        /// The collider that struck it. `None` if a call or an explosion broke it.
        by: Option<Entity>,
        /// Where it was struck, in world space.
        point: Vec3,
    },
    /// A dynamic body came from an entity that broke.
    #[non_exhaustive]
    Piece {
        /// The entity that broke.
        of: Entity,
        /// The piece: a new entity, or a child of a compound.
        piece: Entity,
    },
    /// A part of a [`Structure`](crate::Structure) lost its support, and became a dynamic body.
    #[non_exhaustive]
    PartFell {
        /// The entity that has the structure.
        structure: Entity,
        /// The part's only block, or else the new parent of its blocks.
        body: Entity,
    },
    /// [`Debris`](crate::Debris) was despawned, to stay within [`max_debris`](crate::PhysicsSystemConfig::max_debris).
    DebrisRemoved(Entity),
    /// A body fell asleep.
    Sleep(Entity),
    /// A body woke.
    Wake(Entity),
}

/// Two colliders in contact.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[doc(alias = "ContactPair", alias = "Collision", alias = "ContactManifold")]
#[non_exhaustive]
pub struct Contact {
    /// The first collider's entity.
    pub a: Entity,
    /// The second collider's entity.
    pub b: Entity,
    /// The body that `a` is part of, or `a` itself.
    pub body_a: Entity,
    /// The body that `b` is part of, or `b` itself.
    pub body_b: Entity,
    /// The centre of the contact points, in world space.
    pub point: Vec3,
    /// The contact normal, which points from `a` to `b`.
    pub normal: Vec3,
    /// The step's total impulse along the normal, in newton seconds.
    pub impulse: f32,
    /// How fast the colliders were approaching along the normal as the step began, in m/s.
    #[serde(default)]
    #[doc(alias = "relativeVelocity")]
    pub speed: f32,
    /// The index into [`Mesh::triangles`](crate::Mesh::triangles), if a collider is a triangle mesh or a heightfield.
    #[serde(default)]
    pub triangle: Option<u32>,
}

impl Event {
    pub(crate) fn shift_origin(&mut self, to: Vec3) {
        if let Self::ContactBegin(contact) | Self::ContactEnd(contact) | Self::Impact(contact) = self {
            contact.point -= to;
        }
        if let Self::Broke { point, .. } = self {
            *point -= to;
        }
    }

    pub(crate) fn map_entities(&mut self, map: &mut dyn FnMut(&mut Entity)) {
        match self {
            Self::ContactBegin(contact) | Self::ContactEnd(contact) | Self::Impact(contact) => {
                contact.map_entities(map)
            }
            Self::SensorBegin { sensor, other, body } | Self::SensorEnd { sensor, other, body } => {
                [sensor, other, body].into_iter().for_each(map)
            }
            Self::JointBroke { joint, a, b } => [joint, a].into_iter().chain(b).for_each(map),
            Self::Broke { entity, by, .. } => [entity].into_iter().chain(by).for_each(map),
            Self::Piece { of, piece } => [of, piece].into_iter().for_each(map),
            Self::PartFell { structure, body } => [structure, body].into_iter().for_each(map),
            Self::Sleep(body) | Self::Wake(body) | Self::DebrisRemoved(body) => map(body),
        }
    }
}

impl Contact {
    /// A contact with no measurements yet. Each side is given as a collider and its body.
    pub(crate) fn between([(a, body_a), (b, body_b)]: [(Entity, Entity); 2]) -> Self {
        Self { a, b, body_a, body_b, point: Vec3::ZERO, normal: Vec3::Y, impulse: 0.0, speed: 0.0, triangle: None }
    }

    pub(crate) fn map_entities(&mut self, map: &mut dyn FnMut(&mut Entity)) {
        [&mut self.a, &mut self.b, &mut self.body_a, &mut self.body_b].into_iter().for_each(map);
    }

    /// The collider on the other side of the contact from `entity`, which may be a collider or a body.
    ///
    /// Returns `None` if `entity` is on neither side.
    pub fn other(&self, entity: Entity) -> Option<Entity> {
        if entity == self.a || entity == self.body_a {
            Some(self.b)
        } else {
            (entity == self.b || entity == self.body_b).then_some(self.a)
        }
    }
}
