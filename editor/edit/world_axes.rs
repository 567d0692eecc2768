//! Rotates the world-space vectors of an instance's pieces, such as velocities, when the instance is rotated.
//!
//! Loading a level rotates them too, so the level plays the same before and after it is saved.

use std::collections::HashSet;

use glam::{Quat, Vec3};
use hecs::{Entity, Or, World};
use topple_physics::{Character, Collider, Field, Parent, RigidBody, limits, world_transform};
use topple_scene::{Instance, Piece};

use super::Session;
use super::record::Record;
use super::undo::Edit;

/// The world-space vectors of one piece, as they were before an edit.
pub(super) struct WorldVectors {
    piece: Entity,
    instance: Entity,
    /// The instance's rotation in world space.
    rotation: Quat,
    vectors: Vec<Vec3>,
}

fn for_each_world_vector(record: &mut Record, mut visit: impl FnMut(&mut Vec3)) {
    if let Some(body) = record.body.as_deref_mut() {
        visit(&mut body.velocity);
        visit(&mut body.angular_velocity);
        visit(&mut body.acceleration);
    }
    if let Some(character) = &mut record.character {
        visit(&mut character.velocity);
        visit(&mut character.walk);
        visit(&mut character.up);
    }
    if let Some(conveyor) = record.collider.as_mut().filter(|collider| collider.surface_velocity != Vec3::ZERO) {
        visit(&mut conveyor.surface_velocity);
    }
    if let Some(field) = &mut record.field {
        visit(&mut field.flow);
    }
}

/// The nearest ancestor of `piece` that is a packed instance.
fn instance_of(world: &World, piece: Entity) -> Option<Entity> {
    let ancestors = std::iter::successors(Some(piece), |&entity| Some(world.get::<&Parent>(entity).ok()?.0));
    let is_packed = |&entity: &Entity| world.get::<&Instance>(entity).is_ok_and(|instance| !instance.is_unpacked());
    ancestors.skip(1).take(limits::DEPTH).find(is_packed)
}

impl WorldVectors {
    /// Captures the vectors of the pieces of the instances in `subtree`. In a run it returns none, because the
    /// simulation owns the velocities.
    pub fn capture(session: &Session, subtree: &HashSet<Entity>) -> Vec<Self> {
        if session.is_in_run() {
            return Vec::new();
        }
        let world = &session.world;
        let may_have_vectors = |&&piece: &&Entity| {
            world.satisfies::<&Piece>(piece)
                && (world.satisfies::<Or<&RigidBody, Or<&Character, &Field>>>(piece)
                    || world.get::<&Collider>(piece).is_ok_and(|collider| collider.surface_velocity != Vec3::ZERO))
        };
        let capture = |&piece: &Entity| {
            let instance = instance_of(world, piece).filter(|instance| subtree.contains(instance))?;
            let mut vectors = Vec::new();
            for_each_world_vector(&mut Record::of(world, piece)?, |vector| vectors.push(*vector));
            let rotation = world_transform(world, instance)?.rotation;
            let has_any = vectors.iter().any(|&vector| vector != Vec3::ZERO);
            has_any.then_some(WorldVectors { piece, instance, rotation, vectors })
        };
        subtree.iter().filter(may_have_vectors).filter_map(capture).collect()
    }

    /// Rotates the vectors as the instance has been rotated since they were captured.
    pub fn rotate_with_instance(&self, edit: &mut Edit) {
        let Some(now) = world_transform(edit.world(), self.instance) else { return };
        let rotation = (now.rotation * self.rotation.conjugate()).normalize();
        let mut originals = self.vectors.iter();
        edit.change(self.piece, |record| {
            for_each_world_vector(record, |vector| {
                let Some(&old) = originals.next() else { return };
                let new = rotation * old;
                *vector = if new.abs_diff_eq(old, 1e-6 * old.length()) || !new.is_finite() { old } else { new };
            })
        });
    }
}
