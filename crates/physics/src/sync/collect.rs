//! Finds what gameplay has changed.

use hecs::{Entity, Or, Satisfies, Without, World};

use super::Syncer;
use super::extras::{self, AnyExtra, EachExtra, HasExtras};
use super::handle::{Handle, Has, Seen, key, name_key};
use crate::bodies::{Bodies, Node, Parts};
use crate::components::extra::Extra;
use crate::simulation::Change;
use crate::{Collider, Joint, Mesh, Name, Parent, RigidBody, TransformComponent, Unwatched};

impl Syncer {
    /// Adds the validated changes since the last call to `changes`, in an order that depends only on the ids.
    pub fn collect<T: TransformComponent>(&mut self, world: &mut World, bodies: &Bodies, changes: &mut Vec<Change>) {
        if self.has_strays | !self.unwatched.are_sound(world, bodies) || !self.find_edits::<T>(world, bodies) {
            self.drop_strays(world, bodies);
            self.find_edits::<T>(world, bodies);
        }
        if self.watches_names {
            self.find_renames(world);
        }
        self.edited.extend(self.marked.drain(..).filter(|&entity| world.satisfies::<&Seen>(entity)));
        let last_token = self.next_token;
        self.adopt::<T>(world, bodies, changes);
        if self.next_token != last_token {
            // The new entities have rows now, and what is done to them next must show as a change of order.
            self.unwatched.are_sound(world, bodies);
        }

        // The id goes in the key's place, so that the sort need not look each one up again and again.
        let keyed = |entity| Some((world.query_one_mut::<&Handle>(entity).ok()?.id, entity));
        self.order.extend(self.edited.drain(..).filter_map(keyed));
        let mut order = std::mem::take(&mut self.order);
        order.sort_unstable();
        order.dedup();
        order.drain(..).for_each(|(id, entity)| self.examine::<T>(world, bodies, id, entity, changes));
        self.order = order;

        self.gone.sort_unstable();
        changes.extend(self.gone.drain(..).map(Change::Despawn));
        changes.append(&mut self.last);
    }

    pub(super) fn find_despawns(&mut self, bodies: &Bodies) {
        let mut dropped = self.bin.lock();
        let current = dropped.drain(..).filter(|&(id, token)| self.tokens[id as usize] == token);
        self.gone.extend(current.map(|(id, _)| id).filter(|&id| bodies.get(id).is_some()));
    }

    /// Stops tracking the entities whose handles are not this system's for them, and counts each node with none as gone.
    fn drop_strays(&mut self, world: &mut World, bodies: &Bodies) {
        let (mut held, mut strays) = (vec![false; bodies.end() as usize], Vec::new());
        for (entity, handle) in world.query_mut::<(Entity, &Handle)>() {
            if self.owns(handle) && bodies.get(handle.id).is_some_and(|node| node.entity == entity) {
                held[handle.id as usize] = true;
            } else {
                strays.push(entity);
            }
        }
        strays.into_iter().for_each(|entity| _ = world.remove::<(Seen, Handle)>(entity));
        self.gone.clear();
        self.gone.extend(bodies.iter().map(|(id, _)| id).filter(|&id| !held[id as usize]));
    }

    /// Lists the watched entities that differ from what was last seen. False if a handle is on the wrong entity.
    fn find_edits<T: TransformComponent>(&mut self, world: &mut World, bodies: &Bodies) -> bool {
        type Common<'a> = (Entity, &'a Seen, (Option<&'a RigidBody>, Option<&'a Collider>, Option<&'a Mesh>));
        type Rare<'a> = (Satisfies<&'a Parent>, Satisfies<&'a Joint>, HasExtras<'a>);
        // Most entities are so. They have a loop of their own, which is the shorter for knowing it.
        type Plain<'a, T> = Without<&'a T, Or<Or<&'a Parent, &'a Joint>, AnyExtra<'a>>>;
        self.edited.clear();
        for ((entity, seen, (body, collider, mesh)), transform) in
            world.query_mut::<(Common<'_>, Plain<'_, T>)>().without::<&Unwatched>()
        {
            let has = Has::new(true, false, false, 0);
            if seen.has_moved(transform) | (seen.key != key(entity, has, body, collider, mesh)) {
                self.edited.push(entity);
            }
        }
        for ((entity, seen, (body, collider, mesh)), transform, (parent, joint, others)) in
            world.query_mut::<(Common<'_>, Option<&T>, Rare<'_>)>().without::<Or<&Unwatched, Plain<'_, T>>>()
        {
            let has = Has::new(transform.is_some(), parent, joint, extras::bits(others));
            if transform.is_some_and(|transform| seen.has_moved(transform))
                | (seen.key != key(entity, has, body, collider, mesh))
            {
                self.edited.push(entity);
            }
        }
        let sound = self.edited.iter().all(|&entity| {
            let node = world.query_one_mut::<&Handle>(entity).ok().and_then(|handle| bodies.get(handle.id));
            node.is_some_and(|node| node.entity == entity)
        });
        let mut comparison = Comparison { world, bodies, edited: &mut self.edited };
        comparison.compare(|node, parent: &Parent| node.parts.parent.map(|id| bodies[id].entity) == Some(parent.0));
        extras::each(&mut comparison);
        self.compare_joints(world, bodies);
        sound
    }

    fn find_renames(&mut self, world: &mut World) {
        let named = world.query_mut::<(Entity, &Handle, Option<&Name>)>().without::<&Unwatched>().into_iter();
        self.edited.extend(named.filter(|(_, handle, name)| handle.name != name_key(*name)).map(|(entity, ..)| entity));
    }

    /// As a [`Comparison`], except that a joint which is as the last pass left it costs no visit to its node.
    fn compare_joints(&mut self, world: &mut World, bodies: &Bodies) {
        let joints = world.query_mut::<(Entity, &Handle, &Joint)>().without::<&Unwatched>().into_iter();
        self.agreed_joints.resize(joints.len(), None);
        for ((entity, handle, joint), agreed) in joints.zip(&mut self.agreed_joints) {
            if !agreed.as_ref().is_some_and(|(id, seen)| *id == handle.id && seen == joint) {
                let record = bodies.get(handle.id).and_then(|node| node.parts.joint.as_ref());
                *agreed = record.filter(|record| record.joint == *joint).map(|_| (handle.id, *joint));
            }
            if agreed.is_none() || bodies.standing(handle.id).is_some() {
                self.edited.push(entity);
            }
        }
    }
}

/// Lists the watched entities with a component that few have, where that differs from the simulation's own.
struct Comparison<'a> {
    world: &'a mut World,
    bodies: &'a Bodies,
    edited: &'a mut Vec<Entity>,
}

impl Comparison<'_> {
    fn compare<C: hecs::Component>(&mut self, agrees: impl Fn(&Node, &C) -> bool) {
        for (entity, handle, component) in self.world.query_mut::<(Entity, &Handle, &C)>().without::<&Unwatched>() {
            // One with a bad value agrees again as soon as it is put back, and its fault must then be cleared.
            let troubled = self.bodies.standing(handle.id).is_some();
            if troubled || !self.bodies.get(handle.id).is_some_and(|node| agrees(node, component)) {
                self.edited.push(entity);
            }
        }
    }
}

impl EachExtra for Comparison<'_> {
    fn visit<C: Extra>(&mut self, of: fn(&Parts) -> Option<&C>) {
        self.compare(|node, extra| of(&node.parts) == Some(extra));
    }
}
