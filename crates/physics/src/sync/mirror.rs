//! Overwrites the world's components with the simulation's, after a load or a seek.

use hecs::{Component, Entity, World};

use super::Syncer;
use super::extras::{self, ExtraVisitor, HasExtras};
use super::handle::{ComponentMask, Handle, LastSeen, TransformBits, name_hash};
use super::publish::{Results, write_results};
use crate::bodies::{Bodies, Id, Parts};
use crate::components::extra::Extra;
use crate::{Collider, Ignores, Joint, Name, Parent, RigidBody, TransformComponent};

/// Overwrites or inserts a component, or removes it if `value` is `None`.
fn set_component<C: Component>(world: &mut World, entity: Entity, value: Option<C>) {
    match (world.query_one_mut::<&mut C>(entity), value) {
        (Ok(component), Some(value)) => *component = value,
        (Err(_), Some(value)) => _ = world.insert_one(entity, value),
        (Ok(_), None) => _ = world.remove_one::<C>(entity),
        (Err(_), None) => {}
    }
}

/// A node's components as the game had written them, bad values included, so that its problems stay active.
#[derive(Clone, Copy)]
struct GameValues<'a> {
    accepted: &'a Parts,
    /// The components that had bad values.
    rejected: &'a Parts,
}

impl<'a> GameValues<'a> {
    fn get<C>(&self, get: impl Fn(&'a Parts) -> Option<C>) -> Option<C> {
        get(self.rejected).or_else(|| get(self.accepted))
    }

    /// Gives `entity` exactly these components.
    fn write<T: TransformComponent>(self, world: &mut World, bodies: &Bodies, entity: Entity) {
        extras::visit_each(&mut ExtraWriter { world, entity, values: self });

        let name = self.accepted.name.as_deref();
        if world.query_one_mut::<&Name>(entity).ok().map(|name| &*name.0) != name {
            set_component(world, entity, name.map(Name::new));
        }
        match (world.query_one_mut::<&mut T>(entity), self.get(Parts::local)) {
            // `set_transform` keeps any other fields of a game's own transform type.
            (Ok(component), Some(transform)) => component.set_transform(transform),
            (_, transform) => set_component(world, entity, transform.map(T::from_transform)),
        }
        let entity_of = |id: Id| bodies.get(id).map_or(Entity::DANGLING, |node| node.entity);
        set_component(world, entity, self.get(|parts| parts.parent).map(entity_of).map(Parent));
        set_component(world, entity, self.accepted.mesh.clone());
        set_component(world, entity, self.get(|parts| parts.body).map(RigidBody::from));
        set_component(world, entity, self.get(|parts| parts.collider.as_ref()).cloned());
        let record = self.get(|parts| parts.joint.as_deref());
        let joint = record.map(|record| Joint { a: entity_of(record.a), b: record.b.map(entity_of), ..record.joint });
        set_component(world, entity, joint);
        let ignored = self.accepted.ignores.as_deref().map(|list| bodies.still_ignored(list).map(|node| node.entity));
        set_component(world, entity, ignored.map(|entities| Ignores(entities.collect())));
    }
}

/// Gives an entity exactly the extras in `values`.
struct ExtraWriter<'w, 'a> {
    world: &'w mut World,
    entity: Entity,
    values: GameValues<'a>,
}

impl ExtraVisitor for ExtraWriter<'_, '_> {
    fn visit<C: Extra>(&mut self, get: fn(&Parts) -> Option<&C>) {
        set_component(self.world, self.entity, self.values.get(get).cloned());
    }
}

impl Syncer {
    /// Writes the nodes among `ids` into the world, and tracks their entities, which must exist.
    pub fn mirror<T: TransformComponent>(&mut self, world: &mut World, bodies: &Bodies, ids: &[Id]) {
        self.marked.clear();
        self.unchanged_joints.clear();
        self.unchanged_extras.clear();
        let no_parts = Parts::default();
        for &id in ids {
            let Some(node) = bodies.get(id) else { continue };
            let rejected = bodies.active_problems(id).map_or(&no_parts, |problems| &problems.given);
            let values = GameValues { accepted: &node.parts, rejected };
            values.write::<T>(world, bodies, node.entity);
            self.track_mirrored::<T>(world, bodies, id, values);
        }
    }

    /// Writes the nodes again whose entities' transforms have been overwritten since [`Self::mirror`].
    pub fn mirror_moved<T: TransformComponent>(&mut self, world: &mut World, bodies: &Bodies) {
        let tracked = world.query_mut::<(&Handle, &LastSeen, &T)>().into_iter();
        let moved = tracked.filter(|(_, seen, transform)| seen.has_moved(*transform));
        let ids: Vec<Id> = moved.map(|(handle, ..)| handle.id).collect();
        self.mirror::<T>(world, bodies, &ids);
    }

    /// Stops tracking an entity whose node is gone, and removes its physics components.
    pub fn remove_physics(world: &mut World, entity: Entity) {
        _ = world.remove::<(LastSeen, Handle)>(entity);
        _ = world.remove_one::<RigidBody>(entity);
        _ = world.remove_one::<Collider>(entity);
        _ = world.remove_one::<Joint>(entity);
        _ = world.remove_one::<Ignores>(entity);
        extras::remove_all(world, entity);
    }

    /// Gives the entity of the node `id` a new handle, and records the `values` just written to it as seen.
    fn track_mirrored<T: TransformComponent>(
        &mut self,
        world: &mut World,
        bodies: &Bodies,
        id: Id,
        values: GameValues<'_>,
    ) {
        let node = &bodies[id];
        let entity = node.entity;
        let (mut seen, mut handle) = self.track(id, node.serial);
        handle.name_hash = name_hash(world.query_one_mut::<&Name>(entity).ok());
        if bodies.active_problems(id).is_some()
            && let Ok(components) = world.query_one_mut::<Results<'_, T>>(entity)
        {
            // A rejected component has the pose and velocity from when it was written, and the body has moved since.
            write_results(node, &mut seen, components);
        }
        let Ok((transform, body, has_extras)) =
            world.query_one_mut::<(Option<&T>, Option<&mut RigidBody>, HasExtras<'_>)>(entity)
        else {
            return;
        };
        seen.transform = transform.map(|transform| TransformBits::of(&transform.to_transform())).unwrap_or_default();
        let has_parent = values.get(|parts| parts.parent).is_some();
        let has_joint = values.get(|parts| parts.joint.as_deref()).is_some();
        let mask = ComponentMask::new(transform.is_some(), has_parent, has_joint, extras::mask(has_extras));
        let collider = values.get(|parts| parts.collider.as_ref());
        seen.update(&mut handle, entity, mask, body, collider, node.parts.mesh.as_ref());
        _ = world.insert(entity, (seen, handle));
    }
}
