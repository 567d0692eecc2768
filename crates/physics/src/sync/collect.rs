//! Finds what gameplay has changed.

use hecs::{Entity, Or, Satisfies, Without, World};

use super::Syncer;
use super::link::{Handle, Has, Link, key, name_key};
use crate::simulation::{Change, Node, Simulation};
use crate::{Character, Collider, Field, Joint, Mesh, Name, Parent, RigidBody, TransformComponent, Unwatched};

impl Syncer {
    /// Adds the validated changes since the last call to `changes`, in an order that depends only on the ids.
    pub fn collect<T: TransformComponent>(
        &mut self,
        world: &mut World,
        simulation: &Simulation,
        changes: &mut Vec<Change>,
    ) {
        if self.has_strays | !self.unwatched.are_sound(world, simulation) || !self.find_edits::<T>(world, simulation) {
            self.drop_strays(world, simulation);
            self.find_edits::<T>(world, simulation);
        }
        if self.watches_names {
            self.find_renames(world);
        }
        self.edited.extend(self.marked.drain(..).filter(|&entity| world.satisfies::<&Link>(entity)));
        self.adopt::<T>(world, simulation, changes);

        // The id goes in the key's place, so that the sort need not look each one up again and again.
        let keyed = |entity| Some((world.query_one_mut::<&Handle>(entity).ok()?.id, entity));
        self.order.extend(self.edited.drain(..).filter_map(keyed));
        let mut order = std::mem::take(&mut self.order);
        order.sort_unstable();
        order.dedup();
        order.drain(..).for_each(|(id, entity)| self.examine::<T>(world, simulation, id, entity, changes));
        self.order = order;

        self.gone.sort_unstable();
        for id in self.gone.drain(..) {
            self.standing.remove(&id);
            changes.push(Change::Despawn(id));
        }
        changes.append(&mut self.last);
    }

    pub(super) fn find_despawns(&mut self, simulation: &Simulation) {
        let mut dropped = self.bin.lock();
        let current = dropped.drain(..).filter(|&(id, token)| self.tokens[id as usize] == token);
        self.gone.extend(current.map(|(id, _)| id).filter(|&id| simulation.nodes.get(id).is_some()));
    }

    /// Unlinks the entities whose handles are not this system's for them, and counts each node with none as gone.
    fn drop_strays(&mut self, world: &mut World, simulation: &Simulation) {
        let (mut held, mut strays) = (vec![false; simulation.nodes.end() as usize], Vec::new());
        for (entity, handle) in world.query_mut::<(Entity, &Handle)>() {
            if self.owns(handle) && simulation.nodes.get(handle.id).is_some_and(|node| node.entity == entity) {
                held[handle.id as usize] = true;
            } else {
                strays.push(entity);
            }
        }
        strays.into_iter().for_each(|entity| _ = world.remove::<(Link, Handle)>(entity));
        self.gone.clear();
        self.gone.extend(simulation.nodes.iter().map(|(id, _)| id).filter(|&id| !held[id as usize]));
    }

    /// Lists the watched entities that differ from what was last seen. False if a link is on the wrong entity.
    fn find_edits<T: TransformComponent>(&mut self, world: &mut World, simulation: &Simulation) -> bool {
        type Common<'a> = (Entity, &'a Link, (Option<&'a RigidBody>, Option<&'a Collider>, Option<&'a Mesh>));
        type Rare<'a> = (Satisfies<&'a Parent>, Satisfies<&'a Joint>, Satisfies<&'a Character>, Satisfies<&'a Field>);
        // Most entities are so. They have a loop of their own, which is the shorter for knowing it.
        type Plain<'a, T> = Without<&'a T, Or<Or<&'a Parent, &'a Joint>, Or<&'a Character, &'a Field>>>;
        self.edited.clear();
        for ((entity, link, (body, collider, mesh)), transform) in
            world.query_mut::<(Common<'_>, Plain<'_, T>)>().without::<&Unwatched>()
        {
            let has = Has::new(true, false, false, false, false);
            if link.has_moved(transform) | (link.key != key(entity, has, body, collider, mesh)) {
                self.edited.push(entity);
            }
        }
        for ((entity, link, (body, collider, mesh)), transform, (parent, joint, character, field)) in
            world.query_mut::<(Common<'_>, Option<&T>, Rare<'_>)>().without::<Or<&Unwatched, Plain<'_, T>>>()
        {
            let has = Has::new(transform.is_some(), parent, joint, character, field);
            if transform.is_some_and(|transform| link.has_moved(transform))
                | (link.key != key(entity, has, body, collider, mesh))
            {
                self.edited.push(entity);
            }
        }
        let sound = self.edited.iter().all(|&entity| {
            let node = world.query_one_mut::<&Handle>(entity).ok().and_then(|handle| simulation.nodes.get(handle.id));
            node.is_some_and(|node| node.entity == entity)
        });
        let nodes = &simulation.nodes;
        self.compare::<Parent>(world, simulation, |node, parent| {
            node.parts.parent.map(|id| nodes[id].entity) == Some(parent.0)
        });
        self.compare_joints(world, simulation);
        self.compare::<Character>(world, simulation, |node, character| {
            node.parts.character.as_deref() == Some(character)
        });
        self.compare::<Field>(world, simulation, |node, field| node.parts.field.as_deref() == Some(field));
        sound
    }

    fn find_renames(&mut self, world: &mut World) {
        let named = world.query_mut::<(Entity, &Handle, Option<&Name>)>().without::<&Unwatched>().into_iter();
        self.edited.extend(named.filter(|(_, handle, name)| handle.name != name_key(*name)).map(|(entity, ..)| entity));
    }

    /// Few entities have these components, so they are compared by value with the simulation's own.
    fn compare<C: hecs::Component>(
        &mut self,
        world: &mut World,
        simulation: &Simulation,
        agrees: impl Fn(&Node, &C) -> bool,
    ) {
        for (entity, handle, component) in world.query_mut::<(Entity, &Handle, &C)>().without::<&Unwatched>() {
            // One with a bad value agrees again as soon as it is put back, and its fault must then be cleared.
            let troubled = !self.standing.is_empty() && self.standing.contains_key(&handle.id);
            if troubled || !simulation.nodes.get(handle.id).is_some_and(|node| agrees(node, component)) {
                self.edited.push(entity);
            }
        }
    }

    /// As `compare`, except that a joint which is as the last pass left it costs no visit to its node.
    fn compare_joints(&mut self, world: &mut World, simulation: &Simulation) {
        let joints = world.query_mut::<(Entity, &Handle, &Joint)>().without::<&Unwatched>().into_iter();
        self.agreed_joints.resize(joints.len(), None);
        for ((entity, handle, joint), agreed) in joints.zip(&mut self.agreed_joints) {
            if !agreed.as_ref().is_some_and(|(id, seen)| *id == handle.id && seen == joint) {
                let bond = simulation.nodes.get(handle.id).and_then(|node| node.parts.joint.as_ref());
                *agreed = bond.filter(|bond| bond.joint == *joint).map(|_| (handle.id, *joint));
            }
            if agreed.is_none() || (!self.standing.is_empty() && self.standing.contains_key(&handle.id)) {
                self.edited.push(entity);
            }
        }
    }
}
