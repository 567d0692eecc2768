//! Ending a run, and making its edits again in the level.
//!
//! An edit is stored as whole components before and after it, and those also hold what the simulation had done by then.
//! So only the fields that the edit changed are taken over.

use std::collections::{HashMap, HashSet};

use glam::{Quat, Vec3};
use hecs::{Entity, World};
use topple_physics::{Joint, Transform, world_transform};

use super::entities::{UniqueNames, all_joints};
use super::fields::merged;
use super::record::{Change, Record};
use super::selection_drag::edit_with_anchors;
use super::session::Session;
use super::undo::{Edit, Step};

const LABEL: &str = "Edits of a run";
/// In metres, and in radians. A body that is this near to its pose in the level has only settled.
const SETTLING: f32 = 0.02;

fn is_same_pose(a: Transform, b: Transform) -> bool {
    a.position.distance(b.position) < SETTLING
        && a.rotation.normalize().angle_between(b.rotation.normalize()) < SETTLING
}

fn changes_pose(old: &Record, new: &Record) -> bool {
    let pose = |record: &Record| record.transform.map(|transform| (transform.position, transform.rotation));
    pose(old) != pose(new)
}

/// A joint's anchor and axis, relative to its body `a`.
struct LocalPivot {
    joint: Entity,
    anchor: Vec3,
    axis: Vec3,
}

impl LocalPivot {
    /// The pivots of the joints that the run has added. Their own are in world space, where the bodies were then.
    fn of_new_joints(session: &Session, level: &HashSet<Entity>) -> Vec<Self> {
        let local = |(entity, joint): (Entity, Joint)| {
            let frame = session.physics.joint_state(entity)?.frame_a;
            let local = frame.relative_to(&world_transform(&session.world, joint.a)?);
            Some(Self { joint: entity, anchor: local.position, axis: local.rotation * Vec3::X })
        };
        let is_new = |(entity, joint): &(Entity, Joint)| !level.contains(entity) && joint.anchor.is_some();
        all_joints(&session.world).into_iter().filter(is_new).filter_map(local).collect()
    }

    fn apply(&self, edit: &mut Edit, entity: Entity) {
        let body = edit.world().get::<&Joint>(entity).ok().map(|joint| joint.a);
        let Some(pose) = body.and_then(|body| world_transform(edit.world(), body)) else { return };
        let round = |vector: Vec3| (vector * 1e4).round() / 1e4;
        edit.change(entity, |record| {
            if let Some(joint) = &mut record.joint {
                joint.anchor = Some(round(pose.transform_point(self.anchor)));
                joint.axis = round(pose.rotation.normalize() * self.axis);
            }
        });
    }
}

/// Makes the changes of a run in the level.
struct Replay {
    /// The level's entity for each of the run's. One that the game or an action has spawned has none.
    entities: HashMap<Entity, Entity>,
    names: UniqueNames,
    /// The bodies whose moves were left out.
    left_in_place: HashSet<Entity>,
}

impl Replay {
    fn apply(&mut self, edit: &mut Edit, changes: &[Change]) {
        // The new entities come first, since the other changes may refer to them.
        for change in changes.iter().filter(|change| change.before.is_none()) {
            self.entities.insert(change.entity, edit.spawn(&Record::default()));
        }
        for change in changes {
            let Some(&entity) = self.entities.get(&change.entity) else { continue };
            let Some(current) = Record::of(edit.world(), entity) else { continue };
            let Some(new) = change.after.as_ref().map(|record| self.in_level(record)) else {
                if let Some(name) = &current.name {
                    self.names.release(name);
                }
                edit.despawn(entity);
                continue;
            };
            // A joint cannot hold what the game or an action has spawned.
            if new.joint.is_some_and(|joint| [Some(joint.a), joint.b].contains(&Some(Entity::DANGLING))) {
                if change.before.is_none() {
                    edit.despawn(entity);
                }
                continue;
            }
            let mut record = match &change.before {
                Some(old) => self.edited(edit.world(), entity, &self.in_level(old), &new, &current),
                None => new,
            };
            // A seek may have hidden an entity that had this name.
            if record.name != current.name {
                current.name.iter().for_each(|name| self.names.release(name));
                record.name = record.name.map(|name| self.names.unique(&name.0));
            }
            edit.change(entity, |target| *target = record);
        }
    }

    /// A record of the run, with references to the level's entities.
    fn in_level(&self, record: &Record) -> Record {
        let mut record = record.clone();
        record.map_entities(|entity| self.entities.get(&entity).copied().unwrap_or(Entity::DANGLING));
        record.parent.take_if(|parent| parent.0 == Entity::DANGLING);
        if let Some(ignores) = &mut record.ignores {
            ignores.0.retain(|&ignored| ignored != Entity::DANGLING);
        }
        record
    }

    /// `current` after the edit from `old` to `new`. It is moved only if the run had left it where the level has it.
    fn edited(&mut self, world: &World, entity: Entity, old: &Record, new: &Record, current: &Record) -> Record {
        let mut record = merged(old, new, current);
        let (Some(from), Some(to), Some(own)) = (old.transform, new.transform, current.transform) else {
            return record;
        };
        let mut transform = own.with_scale(if from.scale == to.scale { own.scale } else { to.scale });
        if own == from {
            transform = to;
        } else if old.parent != new.parent {
            let parent = new.parent.and_then(|parent| world_transform(world, parent.0)).unwrap_or_default();
            transform = world_transform(world, entity).map_or(own, |pose| pose.relative_to(&parent));
        } else if is_same_pose(own, from) {
            transform.position += to.position - from.position;
            let rotation =
                if from.rotation == to.rotation { Quat::IDENTITY } else { to.rotation * from.rotation.inverse() };
            transform.rotation = rotation * own.rotation;
        } else if changes_pose(old, new) {
            self.left_in_place.insert(entity);
        }
        record.transform = Some(transform);
        record
    }
}

impl Session {
    /// Ends the run, and makes the edits that were made during it again in the level, as one undo step.
    pub fn reset_keeping_edits(&mut self) {
        let Some(run) = self.run.as_ref().filter(|_| self.has_run_edits() && !self.is_recording()) else {
            return self.reset();
        };
        let steps: Vec<Step> = run.edits().cloned().collect();
        let level: HashSet<Entity> = run.level.0.keys().copied().collect();
        let pivots = LocalPivot::of_new_joints(self, &level);
        let selection = self.selection.clone();
        self.reset();
        if self.is_in_run() {
            return;
        }

        let is_move = |change: &&Change| {
            let records = change.before.as_ref().zip(change.after.as_ref());
            level.contains(&change.entity) && records.is_some_and(|(old, new)| changes_pose(old, new))
        };
        let changes = steps.iter().flat_map(|step| &step.changes);
        let moved: Vec<Entity> = changes.filter(is_move).map(|change| change.entity).collect();
        let mut replay = Replay {
            entities: level.iter().map(|&entity| (entity, entity)).collect(),
            names: UniqueNames::of(&self.world),
            left_in_place: HashSet::new(),
        };
        let state_before = self.document.undo.state();
        self.end_gesture();
        edit_with_anchors(self, LABEL, &moved, |edit| {
            edit.is_complete = true;
            for step in &steps {
                replay.apply(edit, &step.changes);
            }
            for pivot in &pivots {
                if let Some(&entity) = replay.entities.get(&pivot.joint) {
                    pivot.apply(edit, entity);
                }
            }
            Some(selection.iter().filter_map(|entity| replay.entities.get(entity).copied()).collect())
        });
        if let Some([_, gravity]) = steps.iter().rev().find_map(|step| step.gravity) {
            self.change_gravity(LABEL, gravity);
        }
        self.end_gesture();
        self.bump_revision();

        let is_changed = self.document.undo.state() != state_before;
        let kept = if is_changed { "Reset, with your edits. Undo takes them back" } else { "Reset" };
        self.status.show_message(match replay.left_in_place.len() {
            0 => kept.to_owned(),
            1 => format!("{kept}. The move of a body that the run had moved is left out"),
            count => format!("{kept}. The moves of {count} bodies that the run had moved are left out"),
        });
    }
}
