//! Takes edits into the mirror, and marks what PhysX must catch up with.

use std::sync::Arc;

use glam::Vec3;
use hecs::Entity;

use super::{Bodies, Dirty, Id, ReleaseJoints, Node, Packed, Parts};
use crate::components::push::Push;
use crate::{BodyProperties, Cause, Collider, Field, Mesh, Transform, limits};

// Each method takes the id of a node that is there, and values that have been validated.
impl Bodies {
    pub fn reserve(&mut self, additional: usize) {
        self.nodes.reserve(additional);
    }

    /// The id must be free.
    pub fn spawn(&mut self, id: Id, entity: Entity, serial: u64) {
        self.nodes.insert(id, Node::new(entity, serial));
        self.nodes.next_serial = self.nodes.next_serial.max(serial.saturating_add(1));
    }

    pub fn mark(&mut self, id: Id, flags: Dirty) {
        let node = &mut self.nodes[id];
        if node.dirty.is_empty() {
            self.work.dirty.push(id);
        }
        node.dirty |= flags;
    }

    /// For a feature to write its own component. It must [`mark`](Self::mark) what follows.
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

    /// A field makes its collider a sensor that sleepers must feel.
    pub fn set_field(&mut self, id: Id, field: Option<Field>) {
        let own = &mut self.nodes[id].parts.field;
        let flags = if own.is_some() == field.is_some() { Dirty::FEATURES } else { Dirty::SHAPE };
        match (own, field) {
            (Some(old), Some(new)) => **old = new,
            (old, new) => *old = new.map(Box::new),
        }
        self.has_fields = true;
        self.work.disturbed.extend(self.nodes.bounds(id));
        self.mark(id, flags);
    }

    /// It is carried out when the batch is settled.
    pub fn push(&mut self, id: Id, push: Push) {
        match push {
            Push::Teleport => self.mark(id, Dirty::TRANSFORM | Dirty::TELEPORTED),
            _ => self.work.pushes.push((id, push)),
        }
    }

    pub fn set_parent(&mut self, id: Id, parent: Option<Id>, release_joints: ReleaseJoints<'_>) {
        let sound = |&parent: &Id| {
            let mut line = std::iter::once(parent).chain(self.nodes.ancestors(parent));
            line.by_ref().take(limits::DEPTH).all(|above| above != id) && line.next().is_none()
        };
        let parent = parent.filter(|&parent| self.nodes.get(parent).is_some()).filter(sound);
        if let Some(old) = std::mem::replace(&mut self.nodes[id].parts.parent, parent) {
            self.nodes.disown(old, id);
            // Now, since its old body may be despawned later in this batch and would no longer find it.
            if self.nodes[id].actor.is_none() {
                self.detach(id, release_joints);
            }
        }
        if let Some(parent) = parent {
            self.nodes.adopt(parent, id);
        }
        self.mark(id, Dirty::TRANSFORM | Dirty::ROLE);
    }

    pub fn set_body(&mut self, id: Id, new: Option<BodyProperties>) {
        let old = self.nodes[id].parts.body;
        self.has_explained |= new.is_some_and(|new| new.explain);
        if let (Some(old), Some(new)) = (old, new) {
            let change = (new.velocity - old.velocity, new.angular_velocity - old.angular_velocity);
            self.credit_velocity(id, Cause::Game, None, change);
        }
        let node = &mut self.nodes[id];
        let BodyProperties { sleeping, total_mass, .. } = old.unwrap_or_default();
        node.parts.body = new.map(|new| BodyProperties { sleeping, total_mass, ..new });
        // The shapes of a body carry its `ccd`, `events` and `explain`.
        let role = |body: Option<BodyProperties>| {
            body.map(|body| (body.kind, body.enabled, body.ccd, body.events, body.explain))
        };
        let mut flags = Dirty::BODY;
        if role(old) != role(new) {
            flags |= Dirty::ROLE | Dirty::MASS;
        }
        let weight = |body: BodyProperties| (body.mass, body.center_of_mass, body.inertia, body.lock);
        if old.map(weight) != new.map(weight) {
            flags |= Dirty::MASS;
        }
        self.mark(id, flags);
    }

    pub fn set_gravity(&mut self, gravity: Vec3) {
        self.gravity = gravity;
        self.scene.set_gravity(gravity);
        for id in 0..self.nodes.end() {
            self.wake(id);
        }
    }

    /// No joint may be on the node, or have it as an end.
    pub fn despawn(&mut self, id: Id, release_joints: ReleaseJoints<'_>) {
        self.release_children(id, release_joints);
        self.unbuild(id);
        self.drop_actor(id, release_joints);
        self.set_parent(id, None, release_joints);
        self.faults.remove(&id);
        self.standing.remove(&id);
        self.forces.retain(|force| force.0 != id);
        if let Some(node) = self.nodes.remove(id) {
            self.output.outcome.departed.extend(node.parts.name.map(|name| (node.entity, name)));
        }
        self.work.gone.push(id);
    }
}
