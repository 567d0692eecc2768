//! What a piece has in world axes turns with its instance, as it will when the level is next loaded.

use std::collections::HashSet;

use glam::{Quat, Vec3};
use hecs::{Entity, Or, World};
use topple_physics::{Character, Collider, Field, Parent, RigidBody, limits, world_transform};
use topple_scene::{Instance, Piece};

use super::Session;
use super::record::Record;
use super::undo::Edit;

/// A piece that has any such direction, as it was before an edit.
pub(super) struct Bearing {
    piece: Entity,
    instance: Entity,
    rotation: Quat,
    directions: Vec<Vec3>,
}

fn each_direction(record: &mut Record, mut visit: impl FnMut(&mut Vec3)) {
    if let Some(body) = record.body.as_deref_mut() {
        [&mut body.velocity, &mut body.angular_velocity, &mut body.acceleration].into_iter().for_each(&mut visit);
    }
    if let Some(character) = &mut record.character {
        [&mut character.velocity, &mut character.walk, &mut character.up].into_iter().for_each(&mut visit);
    }
    if let Some(conveyor) = record.collider.as_mut().filter(|collider| collider.surface_velocity != Vec3::ZERO) {
        visit(&mut conveyor.surface_velocity);
    }
    record.field.iter_mut().for_each(|field| visit(&mut field.flow));
}

fn instance_of(world: &World, piece: Entity) -> Option<Entity> {
    let above = std::iter::successors(Some(piece), |&entity| Some(world.get::<&Parent>(entity).ok()?.0));
    let is_packed = |&entity: &Entity| world.get::<&Instance>(entity).is_ok_and(|instance| !instance.is_unpacked());
    above.skip(1).take(limits::DEPTH).find(is_packed)
}

impl Session {
    /// Of the instances in `family`. In a run there are none: velocities are then the simulation's.
    pub(super) fn bearings(&self, family: &HashSet<Entity>) -> Vec<Bearing> {
        let world = &self.world;
        let may_have = |&&piece: &&Entity| {
            world.satisfies::<&Piece>(piece)
                && (world.satisfies::<Or<&RigidBody, Or<&Character, &Field>>>(piece)
                    || world.get::<&Collider>(piece).is_ok_and(|collider| collider.surface_velocity != Vec3::ZERO))
        };
        let bearing = |&piece: &Entity| {
            let (instance, mut directions) = (instance_of(world, piece).filter(|it| family.contains(it))?, Vec::new());
            each_direction(&mut Record::of(world, piece)?, |direction| directions.push(*direction));
            let rotation = world_transform(world, instance)?.rotation;
            directions.iter().any(|&it| it != Vec3::ZERO).then_some(Bearing { piece, instance, rotation, directions })
        };
        family.iter().filter(|_| !self.is_in_run()).filter(may_have).filter_map(bearing).collect()
    }
}

impl Bearing {
    /// Call it once the instance has been turned.
    pub fn follow(&self, edit: &mut Edit) {
        let Some(now) = world_transform(edit.world(), self.instance) else { return };
        let (turn, mut old) = ((now.rotation * self.rotation.conjugate()).normalize(), self.directions.iter());
        edit.change(self.piece, |record| {
            each_direction(record, |direction| {
                let Some((old, new)) = old.next().map(|&old| (old, turn * old)) else { return };
                *direction = if new.abs_diff_eq(old, 1e-6 * old.length()) || !new.is_finite() { old } else { new };
            })
        });
    }
}
