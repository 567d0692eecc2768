//! Writes the simulation's results into the world.

use std::any::TypeId;

use hecs::{Entity, World};

use super::Syncer;
use super::extras::{self, ExtrasMut};
use super::handle::{Handle, LastSeen, TransformBits};
use crate::bodies::{Id, Node, Nodes, Output};
use crate::{Joint, Name, Parent, RigidBody, TransformComponent};

/// One pass over all entities is faster than a look-up of each changed one, once one node in this many has changed.
const FULL_PASS_RATIO: usize = 4;

/// The components that a step writes to.
pub(super) type Results<'a, T> = (&'a mut T, Option<&'a mut RigidBody>, ExtrasMut<'a>);

impl Syncer {
    /// Writes what `output` lists into the world, and empties those lists.
    pub fn publish<T: TransformComponent>(&mut self, world: &mut World, (nodes, output): (&Nodes, &mut Output)) {
        for id in output.orphans.drain(..) {
            publish_orphan::<T>(world, nodes, id);
        }
        for (entity, id) in output.lost_joints.drain(..) {
            self.publish_lost_joint(world, nodes, entity, id);
        }
        // Neither branch uses a hecs view, since making one allocates.
        if output.changed.len() * FULL_PASS_RATIO < nodes.len() {
            for node in output.changed.drain(..).filter_map(|id| nodes.get(id)) {
                publish_by_lookup::<T>(world, node);
            }
        } else {
            self.publish_in_one_pass::<T>(world, nodes, &mut output.changed);
        }
    }

    /// Despawns an entity that has lost its joint, unless it has any component but a name. Returns whether it did.
    pub fn despawn_if_bare(world: &mut World, entity: Entity) -> bool {
        let is_name = |id: TypeId| id == TypeId::of::<Name>();
        let is_bare = world.entity(entity).is_ok_and(|entity| entity.component_types().all(is_name));
        is_bare && world.despawn(entity).is_ok()
    }

    /// Removes the `Joint` of an entity whose joint broke or lost an end. If the node went too, so does the tracking.
    fn publish_lost_joint(&mut self, world: &mut World, nodes: &Nodes, entity: Entity, id: Id) {
        // After `World::clear`, the handle may belong to another entity.
        if !world.get::<&Handle>(entity).is_ok_and(|handle| handle.id == id) {
            return;
        }
        _ = world.remove_one::<Joint>(entity);
        self.unchanged_joints.clear();
        if nodes.get(id).is_none() {
            _ = world.remove::<(LastSeen, Handle)>(entity);
            if !Self::despawn_if_bare(world, entity) {
                self.released.push((self.serials[id as usize], entity));
            }
        }
    }

    fn publish_in_one_pass<T: TransformComponent>(&mut self, world: &mut World, nodes: &Nodes, changed: &mut Vec<Id>) {
        self.needs_publish.clear();
        self.needs_publish.resize(nodes.end() as usize, false);
        for id in changed.drain(..).filter(|&id| id < nodes.end()) {
            self.needs_publish[id as usize] = true;
        }
        for (entity, handle, seen, components) in world.query_mut::<(Entity, &Handle, &mut LastSeen, Results<'_, T>)>()
        {
            if let Some(node) = nodes.get(handle.id)
                && self.needs_publish[handle.id as usize]
                && node.entity == entity
            {
                write_results(node, seen, components);
            }
        }
    }
}

/// Removes the `Parent` of a node whose parent was despawned, and writes its transform, which is now in world space.
fn publish_orphan<T: TransformComponent>(world: &mut World, nodes: &Nodes, id: Id) {
    let Some(node) = nodes.get(id).filter(|node| node.parts.parent.is_none()) else { return };
    _ = world.remove_one::<Parent>(node.entity);
    if let Ok((seen, component)) = world.query_one_mut::<(&mut LastSeen, &mut T)>(node.entity)
        && let Some(local) = node.parts.local()
    {
        component.set_transform(local);
        seen.transform = TransformBits::of(&component.to_transform());
    }
}

#[inline]
fn publish_by_lookup<T: TransformComponent>(world: &mut World, node: &Node) {
    // Each component in a query costs a search, so the extras are asked for only where there are any.
    type WithoutExtras<'a, T> = (&'a mut LastSeen, &'a mut T, Option<&'a mut RigidBody>);
    if extras::has_any(&node.parts) {
        if let Ok((seen, components)) = world.query_one_mut::<(&mut LastSeen, Results<'_, T>)>(node.entity) {
            write_results(node, seen, components);
        }
    } else if let Ok((seen, transform, body)) = world.query_one_mut::<WithoutExtras<'_, T>>(node.entity) {
        write_results(node, seen, (transform, body, ExtrasMut::default()));
    }
}

/// Copies the fields that a step writes from `node` to its entity's `components`, so that they do not count as edits.
#[inline]
pub(super) fn write_results<T: TransformComponent>(node: &Node, seen: &mut LastSeen, components: Results<'_, T>) {
    let (transform, body, extra_components) = components;
    if let Some(local) = &node.parts.transform {
        let scale = transform.to_transform().scale;
        transform.set_transform(local.pose.with_scale(scale));
        // The scale stays as last seen, since an `Unwatched` entity may have an edit of it that is not reported yet.
        seen.transform = TransformBits { scale: seen.transform.scale, ..TransformBits::of(&transform.to_transform()) };
    }
    if let (Some(body), Some(simulated)) = (body, &node.parts.body) {
        // This avoids `DerefMut`, which would mark the body as edited.
        let properties = &mut body.inner.properties;
        properties.velocity = simulated.velocity;
        properties.angular_velocity = simulated.angular_velocity;
        properties.sleeping = simulated.sleeping;
        properties.total_mass = simulated.total_mass;
    }
    extras::copy_results(extra_components, &node.parts);
}
