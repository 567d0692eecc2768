//! Compares one entity's components with its node, and turns the valid differences into edits.

use glam::Vec3;
use hecs::{Entity, World};

use super::handle::{Handle, LastSeen, TransformBits};
use crate::bodies::{Bodies, Id, JointRecord, Packed, Parts};
use crate::components::extra::Extra;
use crate::components::table::Repair;
use crate::geometry::NO_MESH;
use crate::rules::Faults;
use crate::simulation::{Change, Edit};
use crate::{
    BodyKind, BodyProperties, Collider, Ignores, Joint, Mesh, Name, Parent, RigidBody, Shape, Transform,
    TransformComponent, limits,
};

/// An id that no node has. It stands for an entity that does not exist.
const MISSING_NODE: Id = Id::MAX;

/// The comparison of one entity with its node. Each component has a method, which replaces any bad field with its last
/// valid value, notes the fault, and adds an edit if the result differs from the node's.
pub(super) struct Diff<'a> {
    id: Id,
    /// The node's components, which are the last valid values.
    pub accepted: &'a Parts,
    changes: &'a mut Vec<Change>,
    /// The changes that go at the end of the batch.
    deferred: &'a mut Vec<Change>,
    /// The length of `changes` before this diff.
    first_change: usize,
    /// The faults whose bad values stay in the world until the game corrects them.
    pub lasting_faults: Faults,
    /// The components that have lasting faults, as the game wrote them.
    pub rejected: Parts,
    /// The faults whose bad values are overwritten in the world, or are used up like a push.
    pub transient_faults: Faults,
}

/// Whether the simulation writes this field. A bad value in such a field is corrected in the world too.
fn is_written_back(field: &str) -> bool {
    matches!(field, "position" | "rotation" | "velocity" | "angular_velocity")
}

fn node_id(world: &World, entity: Entity) -> Option<Id> {
    world.get::<&Handle>(entity).ok().map(|handle| handle.id)
}

/// Whether a node ignores just the entities that `given` lists. Those that have been despawned do not count.
pub(super) fn ignores_match(world: &World, bodies: &Bodies, accepted: &Parts, given: &Ignores) -> bool {
    let exists = |entity: &Entity| world.contains(*entity);
    accepted.ignores.as_deref().is_some_and(|list| {
        bodies.still_ignored(list).map(|node| node.entity).filter(exists).eq(given.0.iter().copied().filter(exists))
    })
}

/// The reason why `entity` cannot be a child of `parent`, if there is one.
fn ancestry_fault(world: &World, entity: Entity, parent: Entity) -> Option<&'static str> {
    let ancestors = std::iter::successors(Some(parent), |&ancestor| Some(world.get::<&Parent>(ancestor).ok()?.0));
    for (depth, ancestor) in ancestors.enumerate() {
        if ancestor == entity {
            return Some("makes a cycle");
        }
        if depth == limits::DEPTH {
            return Some("leads to more than 256 ancestors");
        }
    }
    None
}

impl<'a> Diff<'a> {
    pub fn new(id: Id, accepted: &'a Parts, changes: &'a mut Vec<Change>, deferred: &'a mut Vec<Change>) -> Self {
        Self {
            id,
            accepted,
            first_change: changes.len(),
            changes,
            deferred,
            lasting_faults: Faults::default(),
            rejected: Parts::default(),
            transient_faults: Faults::default(),
        }
    }

    /// Whether this diff has added any edit, not counting deferred ones.
    pub fn has_edits(&self) -> bool {
        self.changes.len() > self.first_change
    }

    pub fn push_edit(&mut self, edit: Edit) {
        self.changes.push(Change::Edit(self.id, edit));
    }

    fn defer_edit(&mut self, edit: Edit) {
        self.deferred.push(Change::Edit(self.id, edit));
    }

    /// Adds each of `faults` to the lasting or the transient ones. Returns whether any field must be written back.
    fn add_faults(&mut self, faults: Faults) -> bool {
        let mut must_write_back = false;
        for fault in faults.0 {
            if is_written_back(&fault.field) {
                self.transient_faults.0.push(fault);
                must_write_back = true;
            } else {
                self.lasting_faults.0.push(fault);
            }
        }
        must_write_back
    }

    pub fn name(&mut self, name: Option<&Name>) {
        if name.map(|name| &*name.0) != self.accepted.name.as_deref() {
            self.push_edit(Edit::Name(name.map(|name| name.0.as_str().into())));
        }
    }

    pub fn transform<T: TransformComponent>(&mut self, seen: &mut LastSeen, component: Option<&mut T>) {
        let new = component.and_then(|component| self.valid_transform(seen, component));
        if new != self.accepted.local() {
            self.push_edit(Edit::Transform(new));
        }
    }

    /// The transform to give the simulation. `None` if the entity has never had a valid one.
    fn valid_transform<T: TransformComponent>(&mut self, seen: &mut LastSeen, component: &mut T) -> Option<Transform> {
        let given = component.to_transform();
        let previous_bits = std::mem::replace(&mut seen.transform, TransformBits::of(&given));
        let mut new = given;
        let mut faults = Faults::default();
        new.repair(&self.accepted.local().unwrap_or_default(), &mut faults);
        if faults.0.iter().any(|fault| self.accepted.transform.is_none() || !is_written_back(&fault.field)) {
            self.rejected.transform = Some(Packed::of(given));
        }
        let Some(accepted) = self.accepted.local() else {
            // There is no earlier transform to fall back on, so a bad one keeps the entity out of the scene.
            let is_valid = faults.0.is_empty();
            self.lasting_faults.0.extend(faults.0);
            return is_valid.then_some(new);
        };
        // A game's own transform type may round what was published. An untouched field keeps the simulation's bits.
        if previous_bits.position == seen.transform.position {
            new.position = accepted.position;
        }
        if previous_bits.rotation == seen.transform.rotation {
            new.rotation = accepted.rotation;
        }
        if self.add_faults(faults) {
            component.set_transform(new.with_scale(given.scale));
            seen.transform = TransformBits::of(&component.to_transform());
        }
        Some(new)
    }

    pub fn mesh(&mut self, mesh: Option<&Mesh>, collider: Option<&Collider>) {
        // A recording stores a mesh's hulls where an edit names the mesh. So a mesh is named again as it is decomposed.
        let is_decomposed = |collider: Option<&Collider>| collider.is_some_and(|it| it.shape == Shape::Decomposed);
        let becomes_decomposed = is_decomposed(collider) && !is_decomposed(self.accepted.collider.as_ref());
        if mesh != self.accepted.mesh.as_ref() || (mesh.is_some() && becomes_decomposed) {
            self.push_edit(Edit::Mesh(mesh.cloned()));
        }
    }

    pub fn body(&mut self, body: Option<&mut RigidBody>) {
        let Some(body) = body else {
            if self.accepted.body.is_some() {
                self.defer_edit(Edit::Body(None));
            }
            return;
        };
        let accepted = self.accepted.body.unwrap_or_default();
        let given = &mut body.inner.properties;
        // Only the simulation sets these fields.
        given.sleeping = accepted.sleeping;
        given.total_mass = accepted.total_mass;

        // A body that stops being dynamic loses the velocity that the simulation gave it, or it would never stop.
        let keeps_velocity = given.velocity == accepted.velocity && given.angular_velocity == accepted.angular_velocity;
        if accepted.kind == BodyKind::Dynamic && given.kind != BodyKind::Dynamic && keeps_velocity {
            given.velocity = Vec3::ZERO;
            given.angular_velocity = Vec3::ZERO;
        }

        let mut new: BodyProperties = *given;
        let mut faults = Faults::default();
        new.repair(&accepted, &mut faults);
        if self.add_faults(faults) {
            given.velocity = new.velocity;
            given.angular_velocity = new.angular_velocity;
        }
        self.rejected.body = (*given != new).then_some(*given);
        if Some(new) != self.accepted.body {
            self.push_edit(Edit::Body(Some(new)));
        }

        for push in body.inner.pushes() {
            if push.is_valid(&mut self.transient_faults) {
                self.push_edit(Edit::Push(push));
            }
        }
        body.inner.clear_pushes(self.accepted.body.is_some());
    }

    pub fn collider(&mut self, collider: Option<&Collider>, has_mesh: bool) {
        let accepted = self.accepted.collider.as_ref();
        if collider.map(Collider::address) == accepted.map(Collider::address) {
            return;
        }
        let mut new = collider.and_then(|collider| collider.repaired(accepted, &mut self.lasting_faults));
        if let (Some(new), Some(accepted)) = (&mut new, accepted)
            && !has_mesh
            && new.shape.needs_mesh()
            && !accepted.shape.needs_mesh()
        {
            self.lasting_faults.add("shape", NO_MESH);
            new.shape = accepted.shape.clone();
        }
        self.rejected.collider = collider.filter(|&given| Some(given) != new.as_ref()).cloned();
        if new != self.accepted.collider {
            self.push_edit(Edit::Collider(new));
        }
    }

    /// `make_edit` is the [`Edit`] variant for `C`, and `slot` selects the field for `C` in [`Parts`].
    pub fn extra<C: Extra>(
        &mut self,
        extra: Option<&mut C>,
        accepted: Option<&C>,
        make_edit: fn(Option<C::Edit>) -> Edit,
        slot: fn(&mut Parts) -> &mut Option<Box<C>>,
    ) {
        let Some(extra) = extra else {
            if accepted.is_some() {
                self.push_edit(make_edit(None));
            }
            return;
        };
        let faults_before = self.lasting_faults.0.len();
        let mut faults = Faults::default();
        if let Some(new) = extra.edit(accepted, &mut faults) {
            self.push_edit(make_edit(Some(new)));
        }
        self.add_faults(faults);
        if self.lasting_faults.0.len() > faults_before {
            *slot(&mut self.rejected) = Some(Box::new(extra.clone()));
        }
    }

    /// `old_parent` is the entity of the node's present parent.
    pub fn parent(&mut self, world: &World, entity: Entity, parent: Option<Parent>, old_parent: Option<Entity>) {
        let Some(Parent(parent)) = parent else { return self.set_parent(None) };
        let parent_id = node_id(world, parent);
        if let Some(reason) = ancestry_fault(world, entity, parent) {
            self.lasting_faults.add("parent", reason);
            self.rejected.parent = Some(parent_id.unwrap_or(MISSING_NODE));
        } else if parent_id.is_some() {
            self.set_parent(parent_id);
        } else if old_parent != Some(parent) {
            // A parent that was despawned in this tick is no fault: its despawn detaches the child where it stands.
            self.lasting_faults.add("parent", "is an entity that does not exist");
            self.rejected.parent = Some(MISSING_NODE);
            self.set_parent(None);
        }
    }

    fn set_parent(&mut self, new: Option<Id>) {
        if new == self.accepted.parent {
            return;
        }
        if self.accepted.parent.is_some() {
            self.push_edit(Edit::Parent(None));
        }
        if new.is_some() {
            self.defer_edit(Edit::Parent(new));
        }
    }

    pub fn ignores(&mut self, world: &World, bodies: &Bodies, entity: Entity) {
        match world.get::<&Ignores>(entity) {
            Ok(given) if !ignores_match(world, bodies, self.accepted, &given) => {
                let ids = given.0.iter().filter_map(|&ignored| node_id(world, ignored));
                self.push_edit(Edit::Ignores(Some(ids.collect())));
            }
            Err(_) if self.accepted.ignores.is_some() => self.push_edit(Edit::Ignores(None)),
            _ => {}
        }
    }

    pub fn joint(&mut self, world: &World, joint: Option<Joint>) {
        let accepted = self.accepted.joint.as_deref();
        let Some(given) = joint else {
            if accepted.is_some() {
                self.push_edit(Edit::Joint(None));
            }
            return;
        };
        // The simulation removes a joint that has a missing end.
        let end_id = |entity: Entity| node_id(world, entity).unwrap_or(MISSING_NODE);
        let record = |joint: Joint| {
            Box::new(JointRecord {
                joint,
                a: end_id(joint.a),
                b: joint.b.map(end_id),
                binding: None,
                character_force: None,
            })
        };
        let faults_before = self.lasting_faults.0.len();
        if Some(given.a) == given.b {
            self.lasting_faults.add("b", "must not be the same entity as `a`");
        } else {
            let mut new = given;
            new.repair(&accepted.map_or(given.own_defaults(), |record| record.joint), &mut self.lasting_faults);
            if accepted.is_none_or(|record| record.joint != new) {
                self.push_edit(Edit::Joint(Some(record(new))));
            }
        }
        if self.lasting_faults.0.len() > faults_before {
            self.rejected.joint = Some(record(given));
        }
    }
}
