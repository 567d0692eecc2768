//! The store of nodes, and walks through their hierarchy.

use std::collections::BTreeSet;
use std::ops::{Index, IndexMut};

use hecs::Entity;
use rustc_hash::FxHashMap;

use super::Node;
use crate::graph::Id;
use crate::{Aabb, Transform, px};

/// All nodes, by id.
#[derive(Default)]
pub(crate) struct Nodes {
    slots: Vec<Option<Node>>,
    free: BTreeSet<Id>,
    by_entity: FxHashMap<Entity, Id>,
    pub next_serial: u64,
    /// While writes are tracked: a bit for each id whose node may have been changed, added or removed.
    written: Option<Vec<u64>>,
}

/// Puts a node in a set of those that need work in every step, or takes it out.
#[inline]
pub(crate) fn set_membership(set: &mut BTreeSet<Id>, id: Id, is_member: bool) {
    if is_member {
        set.insert(id);
    } else if !set.is_empty() {
        set.remove(&id);
    }
}

impl Nodes {
    #[inline]
    pub fn get(&self, id: Id) -> Option<&Node> {
        self.slots.get(id as usize)?.as_ref()
    }

    #[inline]
    pub fn get_mut(&mut self, id: Id) -> Option<&mut Node> {
        self.note_write(id);
        self.slots.get_mut(id as usize)?.as_mut()
    }

    #[inline]
    pub(super) fn note_write(&mut self, id: Id) {
        if let Some(word) = self.written.as_mut().and_then(|words| words.get_mut(id as usize / 64)) {
            *word |= 1 << (id % 64);
        }
    }

    /// Starts to track writes anew, with only `ids` counted as written.
    pub(super) fn track_writes(&mut self, ids: impl Iterator<Item = Id>) {
        self.written = Some(vec![0; self.slots.len().div_ceil(64)]);
        ids.for_each(|id| self.note_write(id));
    }

    /// The ids that have been written since tracking started, rising.
    pub(super) fn written(&self) -> impl Iterator<Item = Id> + '_ {
        let words = (0..).zip(self.written.iter().flatten()).filter(|(_, word)| **word != 0);
        words.flat_map(|(index, word)| (0..64).filter(move |bit| word >> bit & 1 == 1).map(move |bit| index * 64 + bit))
    }

    /// A node's actor. This does not count as a write of the node.
    pub(super) fn actor_mut(&mut self, id: Id) -> Option<&mut px::Actor> {
        self.slots.get_mut(id as usize)?.as_mut()?.actor.as_mut()
    }

    /// Lists a child of `parent`. This does not count as a write of the parent.
    /// The list is sorted, so that its order does not depend on when each child came.
    pub(super) fn add_child(&mut self, parent: Id, child: Id) {
        if let Some(Some(Node { children, .. })) = self.slots.get_mut(parent as usize) {
            children.insert(children.partition_point(|&sibling| sibling < child), child);
        }
    }

    pub(super) fn remove_child(&mut self, parent: Id, child: Id) {
        if let Some(Some(Node { children, .. })) = self.slots.get_mut(parent as usize)
            && let Ok(index) = children.binary_search(&child)
        {
            children.remove(index);
        }
    }

    pub fn find(&self, entity: Entity) -> Option<Id> {
        self.by_entity.get(&entity).copied()
    }

    pub fn len(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    /// One more than the highest id that has been used.
    pub fn end(&self) -> Id {
        self.slots.len() as Id
    }

    pub fn iter(&self) -> impl Iterator<Item = (Id, &Node)> {
        (0..).zip(&self.slots).filter_map(|(id, slot)| Some((id, slot.as_ref()?)))
    }

    /// The ids that new nodes take, in turn.
    pub fn free_ids(&self) -> impl Iterator<Item = Id> + '_ {
        self.free.iter().copied().chain(self.end()..)
    }

    pub fn reserve(&mut self, additional: usize) {
        self.slots.reserve(additional.saturating_sub(self.free.len()));
        self.by_entity.reserve(additional);
    }

    /// Makes free ids up to `end`.
    pub fn extend_to(&mut self, end: Id) {
        self.free.extend(self.end()..end);
        self.slots.resize_with(self.slots.len().max(end as usize), || None);
    }

    /// Adds a node at an id that is free.
    pub fn insert(&mut self, id: Id, node: Node) {
        self.extend_to(id);
        if !self.free.remove(&id) {
            self.slots.push(None);
        }
        self.by_entity.insert(node.entity, id);
        self.slots[id as usize] = Some(node);
        if let Some(words) = &mut self.written {
            words.resize(self.slots.len().div_ceil(64), 0);
        }
        self.note_write(id);
    }

    /// Forgets the ids from `end` up, which must be free.
    pub(super) fn truncate(&mut self, end: Id) {
        self.free.split_off(&end);
        self.slots.truncate(end as usize);
    }

    pub fn remove(&mut self, id: Id) -> Option<Node> {
        let node = self.slots.get_mut(id as usize)?.take()?;
        self.free.insert(id);
        self.note_write(id);
        // After `World::clear` a new node may have the same `Entity` already.
        if self.find(node.entity) == Some(id) {
            self.by_entity.remove(&node.entity);
        }
        Some(node)
    }

    /// The node whose actor has the shapes of the collider `id`. For a node with no shapes it is that node itself.
    pub fn owning_body(&self, id: Id) -> &Node {
        &self[self[id].attached.as_ref().map_or(id, |attached| attached.owning_body)]
    }

    /// The node whose actor moves `id`: its body, or else itself.
    pub fn body_of(&self, id: Id) -> Id {
        self[id].owner.filter(|&owner| self.get(owner).is_some()).unwrap_or(id)
    }

    /// Whether the node is, or is part of, a body that has been taken out of the simulation.
    pub fn is_disabled(&self, id: Id) -> bool {
        self[self.body_of(id)].is_disabled()
    }

    /// The rigid transform from a node to its body. It comes from the local transforms alone, so it is the same
    /// wherever the body is.
    pub fn pose_in_body(&self, id: Id) -> Transform {
        let Some(owner) = self[id].owner.filter(|&owner| owner != id) else { return Transform::IDENTITY };
        let upwards: Vec<Id> = std::iter::once(id).chain(self.ancestors(id).take_while(|&up| up != owner)).collect();
        let start = Transform::IDENTITY.with_scale(self[owner].world.scale);
        let locals = upwards.iter().rev().filter_map(|&below| self[below].parts.local());
        locals.fold(start, |outer, local| (outer * local).clamped()).rigid()
    }

    /// Whether the sensor `id` overlaps the collider `other`, and is meant to see it.
    pub fn senses(&self, id: Id, other: Id) -> bool {
        self.may_sense(id, other)
            && self.solids(id).any(|region| self.solids(other).any(|shape| shape.overlaps(&region)))
    }

    /// Whether `id` is a sensor that is meant to see the collider `other`.
    pub fn may_sense(&self, id: Id, other: Id) -> bool {
        let attached = |id: Id| self.get(id).and_then(|node| node.attached.as_ref());
        let (Some(sensor), Some(solid)) = (attached(id), attached(other)) else { return false };
        sensor.collider.sensor
            && (!solid.collider.sensor || sensor.collider.detect_sensors)
            && sensor.owning_body != solid.owning_body
            && sensor.collider.can_collide_with(&solid.collider)
            && self.ignoring(id, other).is_none()
    }

    /// The shapes of a node's collider, where its transform has them.
    pub fn solids(&self, id: Id) -> impl Iterator<Item = px::PosedGeometry<'_>> {
        let attached = self.get(id).and_then(|node| node.attached.as_ref());
        attached.into_iter().flat_map(|attached| {
            attached.shapes.iter().map(|(_, shape)| shape.solid(&self[attached.owning_body].world))
        })
    }

    /// The bounds of a node's own collider.
    pub fn bounds(&self, id: Id) -> Option<Aabb> {
        self.solids(id).map(|solid| solid.bounds()).reduce(Aabb::union)
    }

    /// The bounds of a body's solid colliders.
    pub fn body_bounds(&self, body: Id) -> Option<Aabb> {
        self.bounds_of_members(body, |node| !node.is_sensor())
    }

    /// The bounds of all of a body's colliders.
    pub fn bounds_with_sensors(&self, body: Id) -> Option<Aabb> {
        self.bounds_of_members(body, |_| true)
    }

    fn bounds_of_members(&self, body: Id, counts: impl Fn(&Node) -> bool) -> Option<Aabb> {
        let mut bounds = None::<Aabb>;
        self.members(body, &mut |member, node| {
            if let Some(own) = self.bounds(member).filter(|_| counts(node)) {
                bounds = Some(bounds.map_or(own, |bounds| bounds.union(own)));
            }
        });
        bounds
    }

    /// Calls `visit` for the node `owner` and each descendant that belongs to it, parents first.
    #[inline]
    pub fn members(&self, owner: Id, visit: &mut impl FnMut(Id, &Node)) {
        self.members_from(owner, owner, visit);
    }

    /// The nodes that [`Self::members`] visits.
    pub fn member_ids(&self, owner: Id) -> Vec<Id> {
        let mut ids = Vec::new();
        self.members(owner, &mut |member, _| ids.push(member));
        ids
    }

    fn members_from(&self, id: Id, owner: Id, visit: &mut impl FnMut(Id, &Node)) {
        visit(id, &self[id]);
        for &child in self[id].children.iter().filter(|&&child| self[child].owner == Some(owner)) {
            self.members_from(child, owner, visit);
        }
    }

    pub fn ancestors(&self, id: Id) -> impl Iterator<Item = Id> + '_ {
        std::iter::successors(self[id].parts.parent, |&parent| self[parent].parts.parent)
    }
}

impl Index<Id> for Nodes {
    type Output = Node;

    #[inline]
    fn index(&self, id: Id) -> &Node {
        self.get(id).expect("an id is dropped from every list when its node goes")
    }
}

impl IndexMut<Id> for Nodes {
    #[inline]
    fn index_mut(&mut self, id: Id) -> &mut Node {
        self.get_mut(id).expect("an id is dropped from every list when its node goes")
    }
}
