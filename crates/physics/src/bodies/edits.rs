//! Takes edits into the mirror, and marks what PhysX must catch up with.

use std::sync::Arc;

use glam::Vec3;
use hecs::Entity;

use super::node::bounded;
use super::{ActiveProblems, Bodies, Dirty, Id, Node, Packed, Parts, ReleaseJoints};
use super::{actors, hierarchy, influences, shapes};
use crate::components::push::Push;
use crate::{BodyKind, BodyProperties, Cause, Collider, Invalid, Mesh, Transform, limits};

// Each method takes the id of a node that exists, and values that have been validated.
impl Bodies {
    pub fn reserve(&mut self, additional: usize) {
        self.nodes.reserve(additional);
    }

    /// Adds a node at an id that is free.
    pub fn spawn(&mut self, id: Id, entity: Entity, serial: u64) {
        self.nodes.insert(id, Node::new(entity, serial));
        self.nodes.next_serial = self.nodes.next_serial.max(serial.saturating_add(1));
    }

    /// Notes what has changed about a node, for the next flush.
    pub fn mark(&mut self, id: Id, flags: Dirty) {
        let node = &mut self.nodes[id];
        if node.dirty.is_empty() {
            self.pending.dirty.push(id);
        }
        node.dirty |= flags;
    }

    /// For a feature to write its own component. The feature must [`mark`](Self::mark) what follows from that.
    pub fn parts_mut(&mut self, id: Id) -> &mut Parts {
        &mut self.nodes[id].parts
    }

    pub fn set_name(&mut self, id: Id, name: Option<Arc<str>>) {
        self.nodes[id].parts.name = name;
    }

    pub fn set_transform(&mut self, id: Id, transform: Option<Transform>) {
        self.nodes[id].parts.transform = transform.map(Packed::of);
        self.mark(id, Dirty::TRANSFORM);
    }

    pub fn set_mesh(&mut self, id: Id, mesh: Option<Mesh>) {
        let parts = &mut self.nodes[id].parts;
        parts.mesh = mesh;
        if parts.collider.as_ref().is_some_and(|collider| collider.shape.needs_mesh()) {
            self.mark(id, Dirty::SHAPE);
        }
    }

    pub fn set_collider(&mut self, id: Id, collider: Option<Collider>) {
        self.nodes[id].parts.collider = collider;
        self.mark(id, Dirty::SHAPE);
    }

    /// Lets `edit` change a component that makes the node's collider a region, and wakes the bodies within it.
    pub fn edit_region(&mut self, id: Id, edit: impl FnOnce(&mut Parts)) {
        let parts = &mut self.nodes[id].parts;
        let was_region = parts.is_region();
        edit(parts);
        let flags = if was_region == parts.is_region() { Dirty::FEATURES } else { Dirty::SHAPE };
        self.sleep.has_regions = true;
        self.sleep.wake_regions.extend(self.nodes.bounds(id));
        self.mark(id, flags);
    }

    /// Queues a push for the next flush.
    pub fn push(&mut self, id: Id, push: Push) {
        match push {
            Push::Teleport => self.mark(id, Dirty::TRANSFORM | Dirty::TELEPORTED),
            _ => self.pending.pushes.push((id, push)),
        }
    }

    /// A parent that is missing, too deep, or would make a cycle counts as none.
    pub fn set_parent(&mut self, id: Id, parent: Option<Id>, release_joints: ReleaseJoints<'_>) {
        let is_valid = |&parent: &Id| {
            let mut upwards = std::iter::once(parent).chain(self.nodes.ancestors(parent));
            upwards.by_ref().take(limits::DEPTH).all(|above| above != id) && upwards.next().is_none()
        };
        let parent = parent.filter(|&parent| self.nodes.get(parent).is_some()).filter(is_valid);
        if let Some(old) = std::mem::replace(&mut self.nodes[id].parts.parent, parent) {
            self.nodes.remove_child(old, id);
            // This cannot wait for the flush: the old body may be despawned first, and would no longer find the node.
            if self.nodes[id].actor.is_none() {
                actors::detach_subtree(self, id, release_joints);
            }
        }
        if let Some(parent) = parent {
            self.nodes.add_child(parent, id);
            if !self.active_set.is_restoring() && self.nodes.ignores_any(parent) {
                self.remake_shapes_under(id);
            }
        }
        self.mark(id, Dirty::TRANSFORM | Dirty::ROLE);
    }

    pub fn set_body(&mut self, id: Id, mut new: Option<BodyProperties>) {
        let old = self.nodes[id].parts.body;
        if let (None, Some(new)) = (old, &mut new) {
            self.inherit_motion(id, new);
        }
        self.output.influences.is_wanted |= new.is_some_and(|new| new.explain);
        if let (Some(old), Some(new)) = (old, new) {
            let change = (new.velocity - old.velocity, new.angular_velocity - old.angular_velocity);
            influences::record_velocity_change(self, id, Cause::Game, None, change);
        }
        let BodyProperties { sleeping, total_mass, .. } = old.unwrap_or_default();
        self.nodes[id].parts.body = new.map(|new| BodyProperties { sleeping, total_mass, ..new });

        // A body's shapes carry its `events` and `explain`, so those count towards its role.
        let role = |body: BodyProperties| (body.kind, body.enabled, body.events, body.explain);
        let mass_settings = |body: BodyProperties| (body.mass, body.center_of_mass, body.inertia, body.lock);
        let mut flags = Dirty::BODY;
        if old.map(role) != new.map(role) {
            flags |= Dirty::ROLE | Dirty::MASS;
        }
        if old.map(mass_settings) != new.map(mass_settings) {
            flags |= Dirty::MASS;
        }
        self.mark(id, flags);
    }

    /// Gives a child that becomes a dynamic body the motion that it had, unless the game has given it a velocity.
    fn inherit_motion(&mut self, id: Id, body: &mut BodyProperties) {
        let owner = self.nodes.body_of(id);
        let is_at_rest = body.velocity == Vec3::ZERO && body.angular_velocity == Vec3::ZERO;
        if owner != id && body.kind == BodyKind::Dynamic && is_at_rest && !self.nodes[owner].is_static() {
            let (linear, angular) = self.last_motion(owner);
            let at_origin = linear + angular.cross(self.nodes[id].world.position - self.nodes[owner].centre());
            body.velocity = bounded(at_origin, limits::SPEED);
            body.angular_velocity = bounded(angular, limits::SPEED);
            self.pending.inherited_motion.insert(id);
        }
    }

    /// Takes a body out of the simulation until there is room for it, or lets it in again.
    pub fn set_waiting(&mut self, id: Id, waiting: bool) {
        self.nodes[id].waiting = waiting;
        self.mark(id, Dirty::ROLE | Dirty::BODY | Dirty::MASS);
    }

    pub fn set_gravity(&mut self, gravity: Vec3) {
        self.gravity = gravity;
        self.scene.set_gravity(gravity);
        for id in 0..self.nodes.end() {
            self.wake(id);
        }
    }

    /// Tells the game of a problem with a node.
    pub fn report(&mut self, id: Id, fault: Invalid) {
        self.output.outcome.problems.extend(self.nodes.get(id).map(|node| node.problem(fault)));
    }

    /// Sets why a node is not simulated as its components say, and reports that if it is new.
    pub(super) fn set_fault(&mut self, id: Id, fault: Option<Invalid>) {
        if let Some(new) = self.problems.set_fault(id, fault) {
            self.report(id, new);
        }
    }

    pub fn set_active_problems(&mut self, id: Id, problems: Option<Arc<ActiveProblems>>) {
        self.problems.set_rejected_values(id, problems);
    }

    /// Removes a node. It must have no joint, and be the end of none.
    pub fn despawn(&mut self, id: Id, release_joints: ReleaseJoints<'_>) {
        hierarchy::orphan_children(self, id, release_joints);
        shapes::detach(self, id);
        actors::remove(self, id, release_joints);
        self.set_parent(id, None, release_joints);
        self.problems.remove(id);
        self.forces.waiting.retain(|force| force.body != id);
        if let Some(node) = self.nodes.remove(id) {
            self.output.outcome.departed.extend(node.parts.name.map(|name| (node.entity, name)));
        }
        self.pending.removed.push(id);
    }
}
