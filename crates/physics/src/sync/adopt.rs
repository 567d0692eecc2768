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
        fresh.sort_unstable_by_key(|entity| entity.id());
        if bodies.settings().exact {
            fresh.sort_by_cached_key(|&entity| rank::<T>(world, entity));
        }
        let ids = bodies.free_ids().zip(bodies.next_serial..);
        for (entity, (id, serial)) in fresh.drain(..).zip(ids) {
            _ = world.insert(entity, self.track(id));
            changes.push(Change::Spawn { id, serial, entity });
            self.edited.push(entity);
        }
        self.fresh = fresh;
    }
}

/// An order that depends only on what entities hold. A restored world numbers its new entities otherwise than the
/// first one did, and PhysX's results depend on the order in which bodies come. Low ones go first, as in a stack.
fn rank<T: TransformComponent>(world: &World, entity: Entity) -> ([i32; 3], u64) {
    let position = Transform::in_world::<T>(world, entity).map_or(glam::Vec3::MAX, |transform| transform.position);
    let ordered = |value: f32| {
        let bits = value.to_bits().cast_signed();
        if bits < 0 { bits ^ i32::MAX } else { bits }
    };
    let mut print = Fingerprint::default();
    print.add::<T>(world, entity);
    for other in relatives(world, entity) {
        match world.get::<&Handle>(other) {
            Ok(handle) => print.0.word(handle.id.into()),
            Err(_) => print.add::<T>(world, other),
        }
    }
    ([position.y, position.x, position.z].map(ordered), print.0.finish())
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
