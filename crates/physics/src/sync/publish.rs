//! Writes what the simulation did into the world.

use std::any::TypeId;

use hecs::{Entity, World};

use super::Syncer;
use super::extras::{self, Extras};
use super::handle::{Bits, Handle, Seen};
use crate::bodies::{Node, Nodes, Output};
use crate::{Joint, Name, Parent, RigidBody, TransformComponent};

impl Syncer {
    /// Despawns an entity that has lost its joint, unless it has any component but a name. Returns whether it did.
    pub fn despawn_if_bare(world: &mut World, entity: Entity) -> bool {
        let is_name = |id: TypeId| id == TypeId::of::<Name>();
        let is_bare = world.entity(entity).is_ok_and(|entity| entity.component_types().all(is_name));
        is_bare && world.despawn(entity).is_ok()
    }

    pub fn publish<T: TransformComponent>(&mut self, world: &mut World, (nodes, output): (&Nodes, &mut Output)) {
        for id in output.orphans.drain(..) {
            let Some(node) = nodes.get(id).filter(|node| node.parts.parent.is_none()) else { continue };
            _ = world.remove_one::<Parent>(node.entity);
            if let (Ok((seen, component)), Some(local)) =
                (world.query_one_mut::<(&mut Seen, &mut T)>(node.entity), node.parts.local())
            {
                component.set_transform(local);
                seen.transform = Bits::of(&component.to_transform());
            }
        }
        for (entity, id) in output.lost_joints.drain(..) {
            // The same `Entity` may be another by now.
            if !world.get::<&Handle>(entity).is_ok_and(|handle| handle.id == id) {
                continue;
            }
            _ = world.remove_one::<Joint>(entity);
            self.agreed_joints.clear();
            if nodes.get(id).is_none() {
                _ = world.remove::<(Seen, Handle)>(entity);
                if !Self::despawn_if_bare(world, entity) {
                    self.released.push((self.serials[id as usize], entity));
                }
            }
        }
        // Neither way takes a view, which hecs allocates. A pass is cheaper than many single look-ups.
        if output.changed.len() * 4 < nodes.len() {
            for node in output.changed.drain(..).filter_map(|id| nodes.get(id)) {
                // Each component that is asked for is a search, and most entities have only these.
                type Plain<'a, T> = (&'a mut Seen, &'a mut T, Option<&'a mut RigidBody>);
                if extras::has_any(&node.parts) {
                    let found = world.query_one_mut::<(&mut Seen, Written<'_, T>)>(node.entity);
                    found.into_iter().for_each(|(seen, held)| write(node, seen, held));
                } else if let Ok((seen, component, body)) = world.query_one_mut::<Plain<'_, T>>(node.entity) {
                    write(node, seen, (component, body, Extras::default()));
                }
            }
        } else {
            self.due.clear();
            self.due.resize(nodes.end() as usize, false);
            output.changed.drain(..).filter(|&id| id < nodes.end()).for_each(|id| self.due[id as usize] = true);
            for (entity, &Handle { id, .. }, seen, held) in
                world.query_mut::<(Entity, &Handle, &mut Seen, Written<'_, T>)>()
            {
                if let Some(node) = nodes.get(id).filter(|node| self.due[id as usize] && node.entity == entity) {
                    write(node, seen, held);
                }
            }
        }
    }
}

pub(super) type Written<'a, T> = (&'a mut T, Option<&'a mut RigidBody>, Extras<'a>);

#[inline]
pub(super) fn write<T: TransformComponent>(node: &Node, seen: &mut Seen, (component, body, others): Written<'_, T>) {
    if let Some(local) = &node.parts.transform {
        let scale = component.to_transform().scale;
        component.set_transform(local.pose.with_scale(scale));
        // The scale stays as last seen: an `Unwatched` entity may have an edit still to report.
        seen.transform = Bits { scale: seen.transform.scale, ..Bits::of(&component.to_transform()) };
    }
    if let (Some(body), Some(simulated)) = (body, &node.parts.body) {
        // Past `DerefMut`, so that it does not count as an edit.
        let own = &mut body.inner.properties;
        (own.velocity, own.angular_velocity) = (simulated.velocity, simulated.angular_velocity);
        own.sleeping = simulated.sleeping;
        own.total_mass = simulated.total_mass;
    }
    extras::take_results(others, &node.parts);
}
