//! What gameplay can do to the simulation, as plain data, and how the mirror takes it.

use std::sync::Arc;

use glam::Vec3;
use hecs::Entity;

use super::{Dirty, Id, Node, Packed, Simulation};
use crate::components::Push;
use crate::joints::Bond;
use crate::{BodyProperties, Character, Collider, Field, Invalid, Mesh, Transform, limits, px};

/// Its values have been validated. One that names a node which is not there, as a damaged file could, is ignored.
#[derive(Clone)]
pub(crate) enum Change {
    Spawn {
        id: Id,
        serial: u64,
        entity: Entity,
    },
    Edit(Id, Edit),
    Despawn(Id),
    Gravity(Vec3),
    /// Ends a batch: PhysX is brought up to date.
    Settle,
}

/// A component's new value, with `None` for its removal; or something that happens once.
#[derive(Clone)]
pub(crate) enum Edit {
    Name(Option<Arc<str>>),
    Parent(Option<Id>),
    Transform(Option<Transform>),
    Mesh(Option<Mesh>),
    Body(Option<BodyProperties>),
    Collider(Option<Collider>),
    Joint(Option<Box<Bond>>),
    Character(Option<Character>),
    Field(Option<Field>),
    Push(Push),
    /// A value was turned away. It changes nothing, and is here so that a replay shows it.
    Rejected(Invalid),
}

impl Simulation {
    /// Applies batches of changes, each of which ends in [`Change::Settle`]. `entity` may give a new node another
    /// entity, by its serial.
    pub fn apply(&mut self, changes: &[Change], entity: impl Fn(u64, Entity) -> Entity) {
        let _access = px::Access::take();
        self.nodes.reserve(changes.iter().take_while(|change| matches!(change, Change::Spawn { .. })).count());
        for change in changes {
            match *change {
                Change::Spawn { id, serial, entity: given } if self.vacate(id) => {
                    self.nodes.insert(id, Node::new(entity(serial, given), serial));
                    self.nodes.next_serial = self.nodes.next_serial.max(serial.saturating_add(1));
                }
                Change::Edit(id, ref edit) if self.nodes.get(id).is_some() => self.edit(id, edit),
                Change::Despawn(id) if self.nodes.get(id).is_some() => self.despawn(id),
                Change::Gravity(gravity) => self.set_gravity(gravity),
                Change::Settle => self.settle(),
                Change::Spawn { .. } | Change::Edit(..) | Change::Despawn(_) => {}
            }
        }
        // Only a damaged file leaves a batch open.
        self.settle();
    }

    /// Makes `id` free for a new node, if it can be. A replay that has drifted may break a joint sooner or later than
    /// the run did, so the id need not be the lowest free one, and a joint that should have gone may still have it.
    fn vacate(&mut self, id: Id) -> bool {
        if self.nodes.get(id).is_some_and(|node| node.parts.joint.is_some() && node.parts.transform.is_none()) {
            self.despawn(id);
        }
        id <= self.nodes.end() && self.nodes.get(id).is_none()
    }

    pub fn mark(&mut self, id: Id, flags: Dirty) {
        let node = &mut self.nodes[id];
        if node.dirty == Dirty::default() {
            self.work.dirty.push(id);
        }
        node.dirty = node.dirty | flags;
    }

    fn edit(&mut self, id: Id, edit: &Edit) {
        let parts = &mut self.nodes[id].parts;
        match edit {
            Edit::Name(name) => parts.name.clone_from(name),
            Edit::Parent(parent) => self.set_parent(id, *parent),
            Edit::Transform(transform) => {
                parts.transform = transform.map(Packed::of);
                self.mark(id, Dirty::PLACE);
            }
            Edit::Mesh(mesh) => {
                parts.mesh.clone_from(mesh);
                if parts.collider.as_ref().is_some_and(|collider| collider.shape.needs_mesh()) {
                    self.mark(id, Dirty::SHAPE);
                }
            }
            Edit::Body(body) => self.set_body(id, *body),
            Edit::Collider(collider) => {
                parts.collider.clone_from(collider);
                self.mark(id, Dirty::SHAPE);
            }
            Edit::Joint(bond) => self.set_joint(id, bond.clone()),
            Edit::Character(character) => self.set_character(id, character.as_ref()),
            Edit::Field(field) => {
                let flags = if parts.field.is_some() == field.is_some() { Dirty::LISTED } else { Dirty::SHAPE };
                match (&mut parts.field, field) {
                    (Some(old), Some(new)) => **old = *new,
                    (old, new) => *old = new.map(Box::new),
                }
                self.work.disturbed.extend(self.nodes.bounds(id));
                self.mark(id, flags);
            }
            Edit::Push(Push::Teleport) => self.mark(id, Dirty::PLACE | Dirty::JUMP),
            Edit::Push(push) => self.work.pushes.push((id, *push)),
            Edit::Rejected(fault) => self.report(id, fault.clone()),
        }
    }

    pub fn set_parent(&mut self, id: Id, parent: Option<Id>) {
        let sound = |&parent: &Id| {
            let mut line = std::iter::once(parent).chain(self.nodes.ancestors(parent));
            line.by_ref().take(limits::DEPTH).all(|above| above != id) && line.next().is_none()
        };
        let parent = parent.filter(|&parent| self.nodes.get(parent).is_some()).filter(sound);
        if let Some(old) = std::mem::replace(&mut self.nodes[id].parts.parent, parent) {
            let siblings = &mut self.nodes[old].children;
            if let Ok(index) = siblings.binary_search(&id) {
                siblings.remove(index);
            }
            // Now, since its old body may be despawned later in this batch and would no longer find it.
            if self.nodes[id].actor.is_none() {
                self.detach(id);
            }
        }
        if let Some(parent) = parent {
            // Sorted, so that the order does not depend on how the node came by its children.
            let siblings = &mut self.nodes[parent].children;
            siblings.insert(siblings.partition_point(|&sibling| sibling < id), id);
        }
        self.mark(id, Dirty::PLACE | Dirty::ROLE);
    }

    fn set_body(&mut self, id: Id, new: Option<BodyProperties>) {
        let node = &mut self.nodes[id];
        let old = node.parts.body;
        let (sleeping, total_mass) = old.map_or((false, 0.0), |old| (old.sleeping, old.total_mass));
        node.parts.body = new.map(|new| BodyProperties { sleeping, total_mass, ..new });
        // The shapes of a body carry its `ccd` and `events`.
        let role = |body: Option<BodyProperties>| body.map(|body| (body.kind, body.ccd, body.events));
        let mut flags = Dirty::BODY;
        if role(old) != role(new) {
            flags = flags | Dirty::ROLE | Dirty::MASS;
        }
        if old.map(|body| body.mass) != new.map(|body| body.mass) {
            flags = flags | Dirty::MASS;
        }
        self.mark(id, flags);
        if new.is_none() {
            self.lose_joints_at(id);
        }
    }

    fn set_character(&mut self, id: Id, new: Option<&Character>) {
        let flags = match (&mut self.nodes[id].parts.character, new) {
            (Some(old), Some(new)) => {
                let form = |c: &Character| (c.radius, c.current_height(), c.layers, c.collides_with);
                let before = form(old);
                let state = if new.state.memory.is_some() { new.state.clone() } else { std::mem::take(&mut old.state) };
                **old = Character { state, ..*new };
                if before == form(old) {
                    return;
                }
                Dirty::SHAPE
            }
            (old, new) => {
                *old = new.cloned().map(Box::new);
                Dirty::ROLE | Dirty::BODY | Dirty::MASS
            }
        };
        self.mark(id, flags);
    }

    fn set_gravity(&mut self, gravity: Vec3) {
        self.gravity = gravity;
        self.scene.set_gravity(gravity);
        for id in 0..self.nodes.end() {
            self.wake(id);
        }
    }

    pub fn despawn(&mut self, id: Id) {
        self.set_joint(id, None);
        self.lose_joints_at(id);
        self.release_children(id);
        self.unbuild(id);
        self.drop_actor(id);
        self.set_parent(id, None);
        self.contacts.pairs.retire(id);
        self.sensors.pairs.retire(id);
        self.faults.remove(&id);
        self.forces.retain(|force| force.0 != id);
        self.supported.retain(|pair| !pair.contains(&id));
        if let Some(node) = self.nodes.remove(id) {
            self.output.departed.extend(node.parts.name.map(|name| (node.entity, name)));
        }
        self.list(id);
    }
}
