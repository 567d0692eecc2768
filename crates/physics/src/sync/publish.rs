//! Writes what the simulation did into the world.

use std::any::TypeId;

use hecs::{Entity, World};

use super::Syncer;
use super::link::{Bits, Handle, Link};
use crate::simulation::{Node, Simulation};
use crate::{Character, Joint, Name, Parent, RigidBody, TransformComponent};

impl Syncer {
    pub fn publish<T: TransformComponent>(&mut self, world: &mut World, simulation: &mut Simulation) {
        let Simulation { nodes, output, .. } = simulation;
        for id in output.orphans.drain(..) {
            let Some(node) = nodes.get(id).filter(|node| node.parts.parent.is_none()) else { continue };
            _ = world.remove_one::<Parent>(node.entity);
            if let (Ok((link, component)), Some(local)) =
                (world.query_one_mut::<(&mut Link, &mut T)>(node.entity), node.parts.local())
            {
                component.set_transform(local);
                link.transform = Bits::of(&component.to_transform());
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
                _ = world.remove::<(Link, Handle)>(entity);
                if world
                    .entity(entity)
                    .is_ok_and(|held| held.component_types().all(|kind| kind == TypeId::of::<Name>()))
                {
                    _ = world.despawn(entity);
                }
            }
        }
        // Neither way takes a view, which hecs allocates. A pass is cheaper than many single look-ups.
        if output.changed.len() * 4 < nodes.len() {
            for node in output.changed.drain(..).filter_map(|id| nodes.get(id)) {
                if let Ok(held) = world.query_one_mut::<Written<'_, T>>(node.entity) {
                    write(node, held);
                }
            }
        } else {
            self.due.clear();
            self.due.resize(nodes.end() as usize, false);
            output.changed.drain(..).filter(|&id| id < nodes.end()).for_each(|id| self.due[id as usize] = true);
            for (entity, &Handle { id, .. }, held) in world.query_mut::<(Entity, &Handle, Written<'_, T>)>() {
                if let Some(node) = nodes.get(id).filter(|node| self.due[id as usize] && node.entity == entity) {
                    write(node, held);
                }
            }
        }
    }
}

type Written<'a, T> = (&'a mut Link, &'a mut T, Option<&'a mut RigidBody>, Option<&'a mut Character>);

#[inline]
fn write<T: TransformComponent>(node: &Node, (link, component, body, character): Written<'_, T>) {
    if let Some(local) = &node.parts.transform {
        let scale = component.to_transform().scale;
        component.set_transform(local.pose.with_scale(scale));
        // The scale stays as last seen: an `Unwatched` entity may have an edit still to report.
        link.transform = Bits { scale: link.transform.scale, ..Bits::of(&component.to_transform()) };
    }
    if let (Some(body), Some(simulated)) = (body, &node.parts.body) {
        // Past `DerefMut`, so that it does not count as an edit.
        let own = &mut body.inner.properties;
        (own.velocity, own.angular_velocity) = (simulated.velocity, simulated.angular_velocity);
        (own.sleeping, own.total_mass) = (simulated.sleeping, simulated.total_mass);
    }
    if let (Some(character), Some(simulated)) = (character, &node.parts.character) {
        character.take_results(simulated);
    }
}
