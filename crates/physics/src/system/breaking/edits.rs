//! The edits of the world that breaking is made of. Each keeps mass and motion.

use std::any::TypeId;
use std::marker::PhantomData;

use glam::Vec3;
use hecs::{Entity, World};

use crate::bodies::{Bodies, ColliderMass, Id};
use crate::features::Announcement;
use crate::{BodyKind, BodyProperties, Mass, Name, Parent, RigidBody, Transform, TransformComponent, limits};

/// Copies one type of component from an original to a piece.
pub(super) type Inheritance = fn(&mut World, Entity, Entity);

/// One batch of edits. `bodies` shows the world as it was before all of them.
pub(super) struct Edits<'a, T> {
    pub world: &'a mut World,
    pub bodies: &'a Bodies,
    pub inherited: &'a [(TypeId, Inheritance)],
    /// The tracked entities that have been edited. The sync must be told, since they may be `Unwatched`.
    pub edited: Vec<Entity>,
    pub announcements: Vec<(Entity, Announcement)>,
    transform: PhantomData<T>,
}

pub(super) fn clamp_mass(kilograms: f32) -> f32 {
    kilograms.clamp(*limits::MASS.start(), *limits::MASS.end())
}

impl<'a, T: TransformComponent> Edits<'a, T> {
    pub fn new(world: &'a mut World, bodies: &'a Bodies, inherited: &'a [(TypeId, Inheritance)]) -> Self {
        Self { world, bodies, inherited, edited: Vec::new(), announcements: Vec::new(), transform: PhantomData }
    }

    /// Whether no earlier edit of this batch has despawned the node's entity.
    pub fn exists(&self, id: Id) -> bool {
        self.world.contains(self.bodies[id].entity)
    }

    pub fn despawn(&mut self, id: Id) {
        _ = self.world.despawn(self.bodies[id].entity);
    }

    /// The solid convex colliders of a node and of its descendants on the same body, parents first.
    pub fn solid_colliders(&self, id: Id) -> Vec<Id> {
        let mut colliders = self.bodies.subtree_in_body(id);
        colliders.retain(|&member| self.bodies[member].is_convex_solid() && self.exists(member));
        colliders
    }

    /// The name of something that comes from the node, if that has a name: `NAME/suffix`.
    pub fn name_below(&self, id: Id, suffix: impl std::fmt::Display) -> Option<Name> {
        self.bodies[id].parts.name.as_deref().map(|name| Name(format!("{name}/{suffix}")))
    }

    /// A dynamic body for matter that was part of the node `source`, with the velocity that its `centre` had there.
    pub fn body_from(&self, source: Id, mass: f32, centre: Vec3) -> RigidBody {
        let owner = &self.bodies[self.bodies.body_of(source)];
        let (linear, angular) = self.bodies.last_motion(source);
        let within_limits = |velocity: Vec3| velocity.clamp_length_max(0.5 * limits::SPEED);
        RigidBody::from(BodyProperties {
            mass: Mass::Total(clamp_mass(mass)),
            center_of_mass: None,
            inertia: None,
            velocity: within_limits(linear + angular.cross(centre - owner.centre())),
            angular_velocity: within_limits(angular),
            ..owner.dynamic().copied().unwrap_or_default()
        })
    }

    /// The mass and the centre of mass of some colliders of the node `source`'s body. That body loses the mass.
    pub fn take_mass(&mut self, source: Id, colliders: &[Id]) -> ColliderMass {
        let taken = ColliderMass::sum(&self.bodies.collider_masses(colliders));
        let owner = &self.bodies[self.bodies.body_of(source)];
        if let Ok(body) = self.world.query_one_mut::<&mut RigidBody>(owner.entity) {
            let total = match body.mass {
                Mass::Total(kilograms) => kilograms,
                Mass::Auto if body.kind == BodyKind::Dynamic => body.total_mass(),
                // Such a mass follows from the colliders that remain.
                Mass::Auto | Mass::Density(_) => return taken,
            };
            // A body that loses all its colliders keeps its mass, since one of none would be thrown by any force.
            if taken.mass < 0.9999 * total {
                body.mass = Mass::Total(clamp_mass(total - taken.mass));
                self.edited.push(owner.entity);
            }
        }
        taken
    }

    /// Gives a node's entity another parent, or none, and leaves it where it is. `parent` comes with its world transform.
    pub fn reparent(&mut self, id: Id, parent: Option<(Entity, Transform)>) {
        let node = &self.bodies[id];
        let local = parent.map_or(node.world, |(_, pose)| node.world.relative_to(&pose));
        if let Ok(component) = self.world.query_one_mut::<&mut T>(node.entity) {
            component.set_transform(local);
        }
        match parent {
            Some((parent, _)) => _ = self.world.insert_one(node.entity, Parent(parent)),
            None => _ = self.world.remove_one::<Parent>(node.entity),
        }
        self.edited.push(node.entity);
    }

    /// Makes a node that is no body into one, out of these colliders at or below it.
    pub fn detach(&mut self, id: Id, colliders: &[Id]) {
        let node = &self.bodies[id];
        let body = if colliders.is_empty() {
            self.body_from(id, Mass::UNSPECIFIED, node.world.position)
        } else {
            let taken = self.take_mass(id, colliders);
            self.body_from(id, taken.mass, taken.centre)
        };
        self.reparent(id, None);
        _ = self.world.insert_one(node.entity, body);
    }
}
