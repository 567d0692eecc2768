//! Finds the entities that gameplay has spawned, edited or despawned.

use std::any::Any;

use hecs::{Entity, Or, Satisfies, Without, World};

use super::Syncer;
use super::diff::ignores_match;
use super::extras::{self, AnyExtra, ExtraVisitor, HasExtras};
use super::handle::{ComponentMask, Handle, LastSeen, change_key, name_hash};
use crate::bodies::{Bodies, Node, Parts};
use crate::components::extra::Extra;
use crate::simulation::Change;
use crate::{Collider, Ignores, Joint, Mesh, Name, Parent, RigidBody, TransformComponent, Unwatched};

impl Syncer {
    /// Adds the validated changes since the last call to `changes`. Their order depends only on the node ids.
    pub fn collect<T: TransformComponent>(&mut self, world: &mut World, bodies: &Bodies, changes: &mut Vec<Change>) {
        let unwatched_are_in_place = self.unwatched.check_handles(world, bodies);
        let handles_are_in_place =
            !self.has_stray_handles && unwatched_are_in_place && self.find_edits::<T>(world, bodies);
        if !handles_are_in_place {
            self.remove_stray_handles(world, bodies);
            self.find_edits::<T>(world, bodies);
        }
        if self.watches_names {
            self.find_renames(world);
        }
        self.edited.extend(self.marked.drain(..).filter(|&entity| world.satisfies::<&LastSeen>(entity)));

        let token_before = self.last_token;
        self.adopt::<T>(world, bodies, changes);
        if self.last_token != token_before {
            // Record the new entities' rows, so that the next check notices if they move.
            self.unwatched.check_handles(world, bodies);
        }
        self.diff_edited::<T>(world, bodies, changes);

        self.despawned.sort_unstable();
        changes.extend(self.despawned.drain(..).map(Change::Despawn));
        changes.append(&mut self.deferred);
    }

    /// Diffs each entity in `self.edited` once, in order of node id.
    fn diff_edited<T: TransformComponent>(&mut self, world: &mut World, bodies: &Bodies, changes: &mut Vec<Change>) {
        let mut by_id = std::mem::take(&mut self.edited_by_id);
        for entity in self.edited.drain(..) {
            if let Ok(handle) = world.query_one_mut::<&Handle>(entity) {
                by_id.push((handle.id, entity));
            }
        }
        by_id.sort_unstable();
        by_id.dedup();
        for (id, entity) in by_id.drain(..) {
            self.diff_and_validate::<T>(world, bodies, id, entity, changes);
        }
        self.edited_by_id = by_id;
    }

    /// Moves the nodes whose current handles have been dropped from the despawn queue to `self.despawned`.
    pub(super) fn find_despawns(&mut self, bodies: &Bodies) {
        for (id, token) in self.shared.despawn_queue().drain(..) {
            if self.tokens[id as usize] == token && bodies.get(id).is_some() {
                self.despawned.push(id);
            }
        }
    }

    /// Removes each handle that this system did not give to the entity that has it.
    ///
    /// Every node that is then left without a handle counts as despawned.
    fn remove_stray_handles(&mut self, world: &mut World, bodies: &Bodies) {
        let mut has_handle = vec![false; bodies.end() as usize];
        let mut strays = Vec::new();
        for (entity, handle) in world.query_mut::<(Entity, &Handle)>() {
            if self.owns(handle) && bodies.get(handle.id).is_some_and(|node| node.entity == entity) {
                has_handle[handle.id as usize] = true;
            } else {
                strays.push(entity);
            }
        }
        for entity in strays {
            _ = world.remove::<(LastSeen, Handle)>(entity);
        }
        self.despawned.clear();
        self.despawned.extend(bodies.iter().map(|(id, _)| id).filter(|&id| !has_handle[id as usize]));
    }

    /// Fills `self.edited` with the watched entities that differ from what was last seen.
    ///
    /// Returns false if a handle is on another entity than its node's.
    fn find_edits<T: TransformComponent>(&mut self, world: &mut World, bodies: &Bodies) -> bool {
        self.edited.clear();
        self.compare_with_last_seen::<T>(world);
        let handles_are_in_place = self.edited.iter().all(|&entity| {
            let node = world.query_one_mut::<&Handle>(entity).ok().and_then(|handle| bodies.get(handle.id));
            node.is_some_and(|node| node.entity == entity)
        });
        let mut comparison =
            ValueComparison { world, bodies, edited: &mut self.edited, unchanged: &mut self.unchanged_extras };
        comparison.compare(|node, parent: &Parent| node.parts.parent.map(|id| bodies[id].entity) == Some(parent.0));
        extras::visit_each(&mut comparison);
        self.compare_joints(world, bodies);
        self.compare_ignores(world, bodies);
        handles_are_in_place
    }

    /// Lists the watched entities whose transform or [`change_key`] is not the one last seen.
    fn compare_with_last_seen<T: TransformComponent>(&mut self, world: &mut World) {
        type Common<'a> = (Entity, &'a LastSeen, (Option<&'a RigidBody>, Option<&'a Collider>, Option<&'a Mesh>));
        type Rare<'a> = (Satisfies<&'a Parent>, Satisfies<&'a Joint>, HasExtras<'a>);
        type Plain<'a, T> = Without<&'a T, Or<Or<&'a Parent, &'a Joint>, AnyExtra<'a>>>;

        // Most entities have a transform, and no parent, joint or extra. They get a faster loop of their own.
        // Both loops join their tests with `|`, which saves a branch.
        let plain = world.query_mut::<(Common<'_>, Plain<'_, T>)>().without::<&Unwatched>();
        for ((entity, seen, (body, collider, mesh)), transform) in plain {
            let mask = ComponentMask::new(true, false, false, 0);
            if seen.has_moved(transform) | (seen.change_key != change_key(entity, mask, body, collider, mesh)) {
                self.edited.push(entity);
            }
        }
        let others = world.query_mut::<(Common<'_>, Option<&T>, Rare<'_>)>().without::<Or<&Unwatched, Plain<'_, T>>>();
        for ((entity, seen, (body, collider, mesh)), transform, (has_parent, has_joint, has_extras)) in others {
            let mask = ComponentMask::new(transform.is_some(), has_parent, has_joint, extras::mask(has_extras));
            let has_moved = transform.is_some_and(|transform| seen.has_moved(transform));
            if has_moved | (seen.change_key != change_key(entity, mask, body, collider, mesh)) {
                self.edited.push(entity);
            }
        }
    }

    /// Lists the watched entities that ignore other entities than their nodes do.
    fn compare_ignores(&mut self, world: &World, bodies: &Bodies) {
        for (entity, handle, given) in &mut world.query::<(Entity, &Handle, &Ignores)>().without::<&Unwatched>() {
            if !bodies.get(handle.id).is_some_and(|node| ignores_match(world, bodies, &node.parts, given)) {
                self.edited.push(entity);
            }
        }
    }

    fn find_renames(&mut self, world: &mut World) {
        for (entity, handle, name) in world.query_mut::<(Entity, &Handle, Option<&Name>)>().without::<&Unwatched>() {
            if handle.name_hash != name_hash(name) {
                self.edited.push(entity);
            }
        }
    }

    /// Lists the watched entities whose joint differs from the simulation's, or that have an active problem.
    ///
    /// A joint that equals its copy from the last call is not compared with its node, which saves a cache miss.
    fn compare_joints(&mut self, world: &mut World, bodies: &Bodies) {
        let joints = world.query_mut::<(Entity, &Handle, &Joint)>().without::<&Unwatched>().into_iter();
        self.unchanged_joints.resize(joints.len(), None);
        for ((entity, handle, joint), cached) in joints.zip(&mut self.unchanged_joints) {
            let matches_cache = cached.as_ref().is_some_and(|(id, copy)| *id == handle.id && copy == joint);
            if !matches_cache {
                let record = bodies.get(handle.id).and_then(|node| node.parts.joint.as_ref());
                *cached = record.filter(|record| record.joint == *joint).map(|_| (handle.id, *joint));
            }
            if cached.is_none() || bodies.active_problems(handle.id).is_some() {
                self.edited.push(entity);
            }
        }
    }
}

/// Finds edits of the rarer components, by comparing each one's value with the simulation's copy.
struct ValueComparison<'a> {
    world: &'a mut World,
    bodies: &'a Bodies,
    edited: &'a mut Vec<Entity>,
    unchanged: &'a mut Vec<Box<dyn Any + Send + Sync>>,
}

impl ValueComparison<'_> {
    /// Lists the watched entities whose `C` does not match their node, or that have an active problem.
    fn compare<C: hecs::Component>(&mut self, matches: impl Fn(&Node, &C) -> bool) {
        for (entity, handle, component) in self.world.query_mut::<(Entity, &Handle, &C)>().without::<&Unwatched>() {
            // When the game undoes a bad value, the component matches again, but the problem must still be cleared.
            let has_problem = self.bodies.active_problems(handle.id).is_some();
            if has_problem || !self.bodies.get(handle.id).is_some_and(|node| matches(node, component)) {
                self.edited.push(entity);
            }
        }
    }

    /// As [`Self::compare`], for a component that many entities have and that no step writes.
    /// One that equals its copy from the last call is not compared with its node, which saves two cache misses.
    fn compare_with_copies<C: Extra>(&mut self, get: fn(&Parts) -> Option<&C>) {
        type Copies<C> = Vec<Option<(Entity, C)>>;
        if !self.unchanged.iter().any(|copies| copies.is::<Copies<C>>()) {
            self.unchanged.push(Box::new(Copies::<C>::new()));
        }
        let Some(copies) = self.unchanged.iter_mut().find_map(|copies| copies.downcast_mut::<Copies<C>>()) else {
            return;
        };
        let components = self.world.query_mut::<(Entity, &Handle, &C)>().without::<&Unwatched>().into_iter();
        copies.resize(components.len(), None);
        for ((entity, handle, component), copy) in components.zip(copies) {
            if copy.as_ref().is_some_and(|(owner, value)| *owner == entity && value == component) {
                continue;
            }
            let is_unchanged = self.bodies.active_problems(handle.id).is_none()
                && self.bodies.get(handle.id).is_some_and(|node| get(&node.parts) == Some(component));
            *copy = is_unchanged.then(|| (entity, component.clone()));
            if !is_unchanged {
                self.edited.push(entity);
            }
        }
    }
}

impl ExtraVisitor for ValueComparison<'_> {
    fn visit<C: Extra>(&mut self, get: fn(&Parts) -> Option<&C>) {
        if C::IS_INERT {
            self.compare_with_copies(get);
        } else {
            self.compare(|node, extra| get(&node.parts) == Some(extra));
        }
    }
}
