//! Makes the world say all that the simulation does, after a load or a seek.

use hecs::{Component, Entity, World};

use super::Syncer;
use super::link::{Bits, Has, name_key};
use crate::simulation::{Id, Simulation};
use crate::{Name, Parent, RigidBody, TransformComponent};

/// Sets, adds or removes a component.
fn put<C: Component>(world: &mut World, entity: Entity, value: Option<C>) {
    match (world.query_one_mut::<&mut C>(entity), value) {
        (Ok(held), Some(value)) => *held = value,
        (Err(_), Some(value)) => _ = world.insert_one(entity, value),
        (Ok(_), None) => _ = world.remove_one::<C>(entity),
        (Err(_), None) => {}
    }
}

impl Syncer {
    /// Each node's entity must exist, and no other entity may be tracked.
    pub fn mirror<T: TransformComponent>(&mut self, world: &mut World, simulation: &mut Simulation) {
        let output = &mut simulation.output;
        output.changed.clear();
        output.orphans.clear();
        output.lost_joints.clear();
        self.standing.clear();
        self.marked.clear();
        self.agreed_joints.clear();
        for (id, _) in simulation.nodes.iter() {
            self.mirror_one::<T>(world, simulation, id);
        }
    }

    fn mirror_one<T: TransformComponent>(&mut self, world: &mut World, simulation: &Simulation, id: Id) {
        let (entity, parts) = (simulation.nodes[id].entity, &simulation.nodes[id].parts);
        if world.query_one_mut::<&Name>(entity).ok().map(|name| &*name.0) != parts.name.as_deref() {
            put(world, entity, parts.name.as_deref().map(Name::new));
        }
        match (world.query_one_mut::<&mut T>(entity), parts.local()) {
            (Ok(held), Some(transform)) => held.set_transform(transform),
            (_, transform) => put(world, entity, transform.map(T::from_transform)),
        }
        put(world, entity, parts.parent.map(|parent| Parent(simulation.nodes[parent].entity)));
        put(world, entity, parts.mesh.clone());
        put(world, entity, parts.body.map(RigidBody::from));
        put(world, entity, parts.collider.clone());
        put(world, entity, parts.joint.as_ref().map(|bond| bond.joint));
        put(world, entity, parts.character.as_deref().cloned());
        put(world, entity, parts.field.as_deref().copied());
        let (mut link, mut handle) = self.link(id);
        handle.name = name_key(world.query_one_mut::<&Name>(entity).ok());
        let Ok((transform, body)) = world.query_one_mut::<(Option<&T>, Option<&mut RigidBody>)>(entity) else { return };
        link.transform = transform.map(|transform| Bits::of(&transform.to_transform())).unwrap_or_default();
        let has = Has::new(
            transform.is_some(),
            parts.parent.is_some(),
            parts.joint.is_some(),
            parts.character.is_some(),
            parts.field.is_some(),
        );
        link.see(&mut handle, entity, has, body, (parts.collider.as_ref(), parts.mesh.as_ref()));
        _ = world.insert(entity, (link, handle));
    }
}
