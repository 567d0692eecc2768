//! Makes the world say all that the simulation does, after a load or a seek.

use hecs::{Entity, World};

use super::Syncer;
use super::extras::{self, EachExtra, HasExtras, put};
use super::handle::{Bits, Handle, Has, Seen, name_key};
use super::publish::{Written, write};
use crate::bodies::{Bodies, Id, Parts};
use crate::components::extra::Extra;
use crate::{Collider, Joint, Name, Parent, RigidBody, TransformComponent};

/// An entity, its last good components, and those that the game had given bad values.
struct Shown<'w, 'a> {
    world: &'w mut World,
    entity: Entity,
    parts: [&'a Parts; 2],
}

impl<'a> Shown<'_, 'a> {
    fn get<C>(&self, of: impl Fn(&'a Parts) -> Option<C>) -> Option<C> {
        of(self.parts[1]).or_else(|| of(self.parts[0]))
    }
}

impl EachExtra for Shown<'_, '_> {
    fn visit<C: Extra>(&mut self, of: fn(&Parts) -> Option<&C>) {
        let extra = self.get(of).cloned();
        put(self.world, self.entity, extra);
    }
}

impl Syncer {
    /// Writes the nodes among `ids`. Each node's entity must exist, and no other entity may be tracked.
    pub fn mirror<T: TransformComponent>(&mut self, world: &mut World, bodies: &Bodies, ids: &[Id]) {
        self.marked.clear();
        self.agreed_joints.clear();
        let nothing = Parts::default();
        for &id in ids.iter().filter(|&&id| bodies.get(id).is_some()) {
            self.mirror_one::<T>(world, bodies, id, bodies.standing(id).map_or(&nothing, |standing| &standing.given));
        }
    }

    /// Writes the nodes again whose entities' transforms have been overwritten since [`Self::mirror`].
    pub fn mirror_moved<T: TransformComponent>(&mut self, world: &mut World, bodies: &Bodies) {
        let tracked = world.query_mut::<(&Handle, &Seen, &T)>().into_iter();
        let moved = tracked.filter(|(_, seen, transform)| seen.has_moved(*transform));
        let ids: Vec<Id> = moved.map(|(handle, ..)| handle.id).collect();
        self.mirror::<T>(world, bodies, &ids);
    }

    /// Stops tracking an entity whose node is gone, and removes its physics components.
    pub fn remove_physics(world: &mut World, entity: Entity) {
        _ = world.remove::<(Seen, Handle)>(entity);
        _ = world.remove_one::<RigidBody>(entity);
        _ = world.remove_one::<Collider>(entity);
        _ = world.remove_one::<Joint>(entity);
        extras::remove_all(world, entity);
    }

    fn mirror_one<T: TransformComponent>(&mut self, world: &mut World, bodies: &Bodies, id: Id, given: &Parts) {
        let (node, entity_of) = (&bodies[id], |id: Id| bodies.get(id).map_or(Entity::DANGLING, |node| node.entity));
        let (entity, parts) = (node.entity, &node.parts);
        let mut shown = Shown { world, entity, parts: [parts, given] };
        extras::each(&mut shown);
        let (transform, parent) = (shown.get(Parts::local), shown.get(|parts| parts.parent).map(entity_of));
        let (body, collider) = (shown.get(|parts| parts.body), shown.get(|parts| parts.collider.as_ref()));
        let joint = shown.get(|parts| parts.joint.as_deref());
        let joint = joint.map(|record| Joint { a: entity_of(record.a), b: record.b.map(entity_of), ..record.joint });
        if world.query_one_mut::<&Name>(entity).ok().map(|name| &*name.0) != parts.name.as_deref() {
            put(world, entity, parts.name.as_deref().map(Name::new));
        }
        match (world.query_one_mut::<&mut T>(entity), transform) {
            (Ok(held), Some(transform)) => held.set_transform(transform),
            (_, transform) => put(world, entity, transform.map(T::from_transform)),
        }
        put(world, entity, parent.map(Parent));
        put(world, entity, parts.mesh.clone());
        put(world, entity, body.map(RigidBody::from));
        put(world, entity, collider.cloned());
        put(world, entity, joint);

        let (mut seen, mut handle) = self.track(id, node.serial);
        handle.name = name_key(world.query_one_mut::<&Name>(entity).ok());
        if bodies.standing(id).is_some()
            && let Ok(held) = world.query_one_mut::<Written<'_, T>>(entity)
        {
            // What the simulation writes has gone on since the bad values were given.
            write(node, &mut seen, held);
        }
        let Ok((transform, body, others)) =
            world.query_one_mut::<(Option<&T>, Option<&mut RigidBody>, HasExtras<'_>)>(entity)
        else {
            return;
        };
        seen.transform = transform.map(|transform| Bits::of(&transform.to_transform())).unwrap_or_default();
        let has = Has::new(transform.is_some(), parent.is_some(), joint.is_some(), extras::bits(others));
        seen.see(&mut handle, entity, has, body, (collider, parts.mesh.as_ref()));
        _ = world.insert(entity, (seen, handle));
    }
}
