//! Starts to track new entities.

use std::fmt::Write;

use hecs::{Entity, Or, World};
use rustc_hash::FxHashSet;

use super::Syncer;
use super::extras::{self, AnyExtra};
use super::handle::Handle;
use crate::bodies::Bodies;
use crate::hash::StableHasher;
use crate::simulation::Change;
use crate::{Collider, Joint, Mesh, Name, Parent, RigidBody, Transform, TransformComponent};

type Physical<'a> = Or<Or<&'a RigidBody, &'a Collider>, Or<&'a Joint, AnyExtra<'a>>>;
/// These are tracked so that saves and recordings show them.
type Scenery<'a, T> = (&'a T, Or<&'a Name, Or<&'a Mesh, &'a Parent>>);

/// The entities that this one's components name.
fn relatives(world: &World, entity: Entity) -> impl Iterator<Item = Entity> + use<> {
    let parent = world.get::<&Parent>(entity).ok().map(|parent| parent.0);
    let ends = world.get::<&Joint>(entity).ok().map_or([None; 2], |joint| [Some(joint.a), joint.b]);
    [parent, ends[0], ends[1]].into_iter().flatten()
}

impl Syncer {
    pub(super) fn adopt<T: TransformComponent>(
        &mut self,
        world: &mut World,
        bodies: &Bodies,
        changes: &mut Vec<Change>,
    ) {
        let mut fresh = std::mem::take(&mut self.fresh);
        fresh.extend(world.query_mut::<Entity>().with::<Or<Physical<'_>, Scenery<'_, T>>>().without::<&Handle>());
        // A parent or a joint's end needs no component of ours.
        let mut extra = FxHashSet::default();
        let mut index = 0;
        while let Some(&entity) = self.edited.get(index).or_else(|| fresh.get(index - self.edited.len())) {
            let untracked = |&other: &Entity| {
                world.contains(other) && !world.satisfies::<Or<&Handle, Or<Physical<'_>, Scenery<'_, T>>>>(other)
            };
            fresh.extend(relatives(world, entity).filter(untracked).filter(|&other| extra.insert(other)));
            index += 1;
        }
        // PhysX's results depend on the order of the nodes. Once a run has begun, entity handles cannot give that order:
        // they depend on restores, on untracked entities, and on when the entity of a broken joint was despawned.
        if bodies.settings().exact || bodies.steps() > 0 {
            sort_by_content::<T>(world, &mut fresh, &mut self.sort_keys);
        } else {
            fresh.sort_unstable_by_key(|entity| entity.id());
        }
        let ids = bodies.free_ids().zip(bodies.next_serial..);
        for (entity, (id, serial)) in fresh.drain(..).zip(ids) {
            _ = world.insert(entity, self.track(id, serial));
            changes.push(Change::Spawn { id, serial, entity });
            self.edited.push(entity);
        }
        self.fresh = fresh;
    }
}

/// What new entities are ordered by, when their handles cannot serve.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SortKey {
    position: [i32; 3],
    /// Worked out only where positions are equal, since it is slow.
    fingerprint: u64,
    /// Decides between entities that are equal in all else.
    slot: u32,
    entity: Entity,
}

/// Sorts `entities` by their components alone, lowest first as in a stack. `keys` is scratch space.
fn sort_by_content<T: TransformComponent>(world: &World, entities: &mut Vec<Entity>, keys: &mut Vec<SortKey>) {
    for entity in entities.drain(..) {
        keys.push(SortKey { position: position_key::<T>(world, entity), fingerprint: 0, slot: entity.id(), entity });
    }
    keys.sort_unstable();
    for tied in keys.chunk_by_mut(|a, b| a.position == b.position).filter(|tied| tied.len() > 1) {
        for key in tied.iter_mut() {
            key.fingerprint = fingerprint::<T>(world, key.entity);
        }
        tied.sort_unstable();
    }
    entities.extend(keys.drain(..).map(|key| key.entity));
}

/// The entity's world y, x and z, as integers that sort as the floats do. An entity with no transform sorts last.
fn position_key<T: TransformComponent>(world: &World, entity: Entity) -> [i32; 3] {
    let position = Transform::in_world::<T>(world, entity).map_or(glam::Vec3::MAX, |transform| transform.position);
    let sortable = |value: f32| {
        let bits = value.to_bits().cast_signed();
        if bits < 0 { bits ^ i32::MAX } else { bits }
    };
    [position.y, position.x, position.z].map(sortable)
}

/// A hash of the entity's components and of the entities that those refer to. It depends on no entity handle.
fn fingerprint<T: TransformComponent>(world: &World, entity: Entity) -> u64 {
    let mut print = Fingerprint::default();
    print.add::<T>(world, entity);
    for other in relatives(world, entity) {
        match world.get::<&Handle>(other) {
            Ok(handle) => print.0.word(handle.id.into()),
            Err(_) => print.add::<T>(world, other),
        }
    }
    print.0.finish()
}

#[derive(Default)]
struct Fingerprint(StableHasher);

impl Fingerprint {
    fn add<T: TransformComponent>(&mut self, world: &World, entity: Entity) {
        let Ok(held) = world.entity(entity) else { return };
        let transform = Transform::in_world::<T>(world, entity).unwrap_or_default();
        [transform.position.as_ref(), &transform.rotation.to_array()[..], transform.scale.as_ref()]
            .iter()
            .for_each(|v| self.0.floats(v));
        if let Some(name) = held.get::<&Name>() {
            return self.0.bytes(name.0.as_bytes());
        }
        let joint = held.get::<&Joint>().map(|joint| Joint { a: Entity::DANGLING, b: None, ..*joint });
        let body = held.get::<&RigidBody>().map(|body| (**body, body.inner.pushes().collect::<Vec<_>>()));
        let (collider, mesh) = (held.get::<&Collider>(), held.get::<&Mesh>());
        _ = write!(self, "{:?}", (joint, body, collider.as_deref(), mesh.as_deref()));
        extras::print(&held, self);
    }
}

impl Write for Fingerprint {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0.bytes(text.as_bytes());
        Ok(())
    }
}
