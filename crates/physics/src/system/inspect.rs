//! What a game can read after a step.

use std::collections::BTreeSet;

use glam::{Mat3, Vec3};
use hecs::Entity;

use super::PhysicsSystem;
use crate::bodies::{Id, Node};
use crate::{Aabb, Contact, Event, JointState, Problem, Transform};

/// The linear and angular velocity of an entity, in world space.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Velocity {
    /// The linear velocity, in m/s.
    pub linear: Vec3,
    /// The angular velocity, in rad/s.
    pub angular: Vec3,
}

impl<T> PhysicsSystem<T> {
    /// The node of `entity`, if the entity is tracked and has a valid transform.
    pub(crate) fn placed(&self, entity: Entity) -> Option<(Id, &Node)> {
        let id = self.bodies().find(entity)?;
        Some((id, &self.bodies()[id])).filter(|(_, node)| node.placed)
    }

    pub(crate) fn simulation(&self) -> &crate::simulation::Simulation {
        &self.simulation
    }

    /// The number of steps so far, paused ones included.
    pub fn step_count(&self) -> u64 {
        self.bodies().steps()
    }

    /// The `dt` of the last step that was not paused, in seconds.
    pub fn dt(&self) -> f32 {
        self.bodies().dt()
    }

    /// The events of the last step. Their order is deterministic.
    ///
    /// The slice does not borrow the world, so a game may despawn entities while it iterates.
    pub fn events(&self) -> &[Event] {
        &self.bodies().outcome().events
    }

    /// The contacts that have begun and not ended, with their latest values. Only pairs that have events on are listed.
    pub fn contacts(&self) -> Vec<Contact> {
        self.simulation.contacts()
    }

    /// The problems that first appeared in the last step, or in the syncs since it.
    ///
    /// Each is also logged as a `tracing` warning with the target `topple::problem`.
    pub fn problems(&self) -> &[Problem] {
        &self.bodies().outcome().problems
    }

    /// All the problems that have not been mended.
    pub fn standing_problems(&self) -> Vec<Problem> {
        let bodies = self.bodies();
        let features = self.simulation.features();
        let ids: BTreeSet<Id> = bodies.nodes_with_problems().into_iter().chain(features.crowds.waiting()).collect();
        ids.into_iter().flat_map(|id| bodies.problems_of(id)).chain(features.sensors.problems(bodies)).collect()
    }

    /// The entity's [`Name`](crate::Name) as the system last saw it, also for an entity despawned in the last step.
    pub fn name_of(&self, entity: Entity) -> Option<&str> {
        match self.bodies().find(entity) {
            Some(id) => self.bodies()[id].parts.name.as_deref(),
            None => {
                let departed = &self.bodies().outcome().departed;
                departed.iter().rfind(|(despawned, _)| *despawned == entity).map(|(_, name)| &**name)
            }
        }
    }

    /// A hash of the bits of every body's and character's pose and velocity. The cost is linear in the entities.
    pub fn state_hash(&self) -> u64 {
        self.bodies().hash(0..self.bodies().end())
    }

    /// Where to draw the entity, in world space, `alpha` of the way through the last step.
    ///
    /// It changes nothing. A teleport is not blended, nor is a move that a [`sync`](Self::sync) has taken in since the
    /// step. A character that the game only turned is blended, with its children. `None` for an entity that is not tracked.
    #[doc(alias = "interpolation", alias = "get_global_transform_interpolated")]
    pub fn interpolated(&self, entity: Entity, alpha: f32) -> Option<Transform> {
        let (_, node) = self.placed(entity)?;
        let before = node.world_before(self.bodies().steps());
        let now = node.world;
        if before == now || alpha >= 1.0 || alpha.is_nan() {
            return Some(now);
        }
        let alpha = alpha.max(0.0);
        Some(Transform {
            position: before.position.lerp(now.position, alpha),
            rotation: before.rotation.slerp(now.rotation, alpha),
            ..now
        })
    }

    /// The velocity of a dynamic body. For any other tracked entity, it is measured from the motion in the last step.
    ///
    /// If a [`sync`](Self::sync) has moved such an entity since that step, it is measured from that move instead.
    pub fn velocity(&self, entity: Entity) -> Option<Velocity> {
        let (_, node) = self.placed(entity)?;
        let measured = || node.motion(self.bodies().steps().max(node.moved_at), self.bodies().dt());
        let (linear, angular) = node.dynamic().map_or_else(measured, |body| (body.velocity, body.angular_velocity));
        Some(Velocity { linear, angular })
    }

    /// The velocity of the point of an entity that is at `point` in world space. A child moves with its body.
    #[doc(alias = "GetPointVelocity", alias = "velocity_at_point")]
    pub fn velocity_at(&self, entity: Entity, point: Vec3) -> Option<Vec3> {
        let (id, _) = self.placed(entity)?;
        let body = &self.bodies()[self.bodies().body_of(id)];
        Some(body.velocity_at(point, self.bodies().steps().max(body.moved_at), self.bodies().dt()))
    }

    /// The inertia tensor that a dynamic body is simulated with, about its centre of mass, in world axes and kg·m².
    ///
    /// It is very large about a locked axis.
    #[doc(alias = "inertiaTensor", alias = "get_inverse_inertia_tensor", alias = "mass_properties")]
    pub fn inertia(&self, entity: Entity) -> Option<Mat3> {
        let (_, node) = self.placed(entity)?;
        node.dynamic().map(|_| node.inertia_tensor())
    }

    /// The dynamic bodies that the last step moved, in a deterministic order. The cost is by their number.
    #[doc(alias = "active_bodies", alias = "active_dynamic_bodies", alias = "getActiveActors")]
    pub fn moved_bodies(&self) -> Vec<Entity> {
        let mut ids = self.bodies().active().to_vec();
        ids.sort_unstable();
        ids.dedup();
        // A sync since the step may have given an id to a new body.
        let has_moved = |node: &&Node| node.dynamic().is_some() && node.moved_at >= self.bodies().steps();
        ids.into_iter().filter_map(|id| self.bodies().get(id)).filter(has_moved).map(|node| node.entity).collect()
    }

    /// The position of the entity's joint, and the load on it in the last step.
    ///
    /// `None` if the entity has no joint, or the joint is not yet attached to its bodies.
    #[doc(alias = "joint_force", alias = "currentForce", alias = "joint_angle")]
    pub fn joint_state(&self, entity: Entity) -> Option<JointState> {
        self.simulation.joint_state(self.bodies().find(entity)?)
    }

    /// The bounds of the entity's own collider or character, in world space.
    pub fn bounds(&self, entity: Entity) -> Option<Aabb> {
        self.bodies().bounds(self.placed(entity)?.0)
    }

    /// The centre of mass of a dynamic body, in world space.
    pub fn center_of_mass(&self, entity: Entity) -> Option<Vec3> {
        let (_, node) = self.placed(entity)?;
        node.dynamic().map(|_| node.centre())
    }

    /// The volume of water that a body displaces, in m³, as of the last step or sync. It is zero for a dry body.
    ///
    /// `None` if the entity is not a dynamic or kinematic body. Each call measures the body anew.
    #[doc(alias = "GetSubmergedVolume", alias = "buoyancy")]
    pub fn submerged_volume(&self, entity: Entity) -> Option<f32> {
        let (id, _) = self.placed(entity).filter(|(_, node)| !node.is_static())?;
        Some(self.simulation.features().water.submerged_volume(self.bodies(), id))
    }

    /// The body or character that the entity is part of: the entity itself, or else its nearest such ancestor.
    pub fn body_of(&self, entity: Entity) -> Option<Entity> {
        let (_, node) = self.placed(entity)?;
        node.owner.map(|owner| self.bodies()[owner].entity)
    }
}
