//! Starts to track new entities, and decides the order of their nodes.

use std::fmt::Write;

use hecs::{Entity, Or, World};
use rustc_hash::FxHashSet;

use super::Syncer;
use super::extras::{self, AnyExtra};
use super::handle::Handle;
use crate::bodies::Bodies;
use crate::hash::StableHasher;
use crate::simulation::Change;
use crate::{Collider, Ignores, Joint, Mesh, Name, Parent, RigidBody, Transform, TransformComponent};

/// An entity with any physics component.
type Physical<'a> = Or<Or<&'a RigidBody, &'a Collider>, Or<&'a Joint, AnyExtra<'a>>>;
/// An entity that may have no physics, and is tracked so that saves and recordings hold it.
type Visible<'a, T> = (&'a T, Or<&'a Name, Or<&'a Mesh, &'a Parent>>);
/// An entity that is tracked for its own components.
type Trackable<'a, T> = Or<Physical<'a>, Visible<'a, T>>;

/// The parent of `entity`, the ends of its joint, and what it ignores.
fn referenced_entities(world: &World, entity: Entity) -> impl Iterator<Item = Entity> {
    let parent = world.get::<&Parent>(entity).ok().map(|parent| parent.0);
    let [a, b] = world.get::<&Joint>(entity).ok().map_or([None; 2], |joint| [Some(joint.a), joint.b]);
    let ignores = world.get::<&Ignores>(entity).ok();
    let ignored = (0..).map_while(move |index: usize| ignores.as_ref()?.0.get(index).copied());
    [parent, a, b].into_iter().flatten().chain(ignored)
}

impl Syncer {
    /// Gives each new entity a handle, adds a spawn for it to `changes`, and lists it as edited.
    pub(super) fn adopt<T: TransformComponent>(
        &mut self,
        world: &mut World,
        bodies: &Bodies,
        changes: &mut Vec<Change>,
    ) {
        let mut entities = std::mem::take(&mut self.new_entities);
        entities.extend(world.query_mut::<Entity>().with::<Trackable<'_, T>>().without::<&Handle>());
        add_referenced::<T>(world, &self.edited, &mut entities);
        // PhysX's results depend on the order of the nodes. Once a run has begun, handles cannot give that order:
        // they depend on restores, on untracked entities, and on when the entity of a broken joint was despawned.
        if bodies.settings().exact || bodies.steps() > 0 {
            sort_by_content::<T>(world, &mut entities, &mut self.sort_keys);
        } else {
            entities.sort_unstable_by_key(|entity| entity.id());
        }
        let ids_and_serials = bodies.free_ids().zip(bodies.next_serial..);
        for (entity, (id, serial)) in entities.drain(..).zip(ids_and_serials) {
            _ = world.insert(entity, self.track(id, serial));
            changes.push(Change::Spawn { id, serial, entity });
            self.edited.push(entity);
        }
        self.new_entities = entities;
    }
}

/// Adds to `new` the entities that `edited` and `new` refer to, and that would not be tracked for their own components.
fn add_referenced<T: TransformComponent>(world: &World, edited: &[Entity], new: &mut Vec<Entity>) {
    let mut added = FxHashSet::default();
    let mut index = 0;
    // The list grows during the loop, since an added entity may refer to more.
    while let Some(&entity) = edited.get(index).or_else(|| new.get(index - edited.len())) {
        for other in referenced_entities(world, entity) {
            let is_left_out = world.contains(other) && !world.satisfies::<Or<&Handle, Trackable<'_, T>>>(other);
            if is_left_out && added.insert(other) {
                new.push(other);
            }
        }
        index += 1;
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
    let mut hash = Fingerprint::default();
    hash.add::<T>(world, entity);
    for other in referenced_entities(world, entity) {
        match world.get::<&Handle>(other) {
            Ok(handle) => hash.0.word(handle.id.into()),
            Err(_) => hash.add::<T>(world, other),
        }
    }
    hash.0.finish()
}

/// A hasher that also takes formatted text.
#[derive(Default)]
struct Fingerprint(StableHasher);

impl Fingerprint {
    /// Hashes the entity's world transform and its name. Without a name, it hashes the physics components instead.
    fn add<T: TransformComponent>(&mut self, world: &World, entity: Entity) {
        let Ok(components) = world.entity(entity) else { return };
        let transform = Transform::in_world::<T>(world, entity).unwrap_or_default();
        self.0.floats(&transform.position.to_array());
        self.0.floats(&transform.rotation.to_array());
        self.0.floats(&transform.scale.to_array());
        if let Some(name) = components.get::<&Name>() {
            self.0.bytes(name.0.as_bytes());
            return;
        }
        let joint = components.get::<&Joint>().map(|joint| Joint { a: Entity::DANGLING, b: None, ..*joint });
        let body = components.get::<&RigidBody>().map(|body| (**body, body.inner.pushes().collect::<Vec<_>>()));
        let collider = components.get::<&Collider>();
        let mesh = components.get::<&Mesh>();
        _ = write!(self, "{:?}", (joint, body, collider.as_deref(), mesh.as_deref()));
        extras::write_debug(&components, self);
    }
}

impl Write for Fingerprint {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0.bytes(text.as_bytes());
        Ok(())
    }
}
