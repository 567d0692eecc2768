//! Edits that add, remove, rename and reparent entities.

use std::collections::HashMap;

use glam::Vec3;
use hecs::{Entity, World};
use topple_physics::{Name, Parent, Transform, world_transform};
use topple_scene::{Instance, Model, Piece};

use super::entities::{UniqueNames, all_joints, instance_prefix, label, with_descendants};
use super::record::{CopyOf, Record, Snapshot};
use super::session::Session;

/// Deletes the unlocked selected entities, their descendants, and the joints attached to them.
pub(crate) fn delete_selection(session: &mut Session) {
    let mut deleted = with_descendants(&session.world, &session.marks.unlocked(&session.world, &session.selection));
    if deleted.is_empty() && !session.selection.is_empty() {
        return session.status.show_message("The selection is locked");
    }
    for (entity, joint) in all_joints(&session.world) {
        let loses_end = deleted.contains(&joint.a) || joint.b.is_some_and(|b| deleted.contains(&b));
        if loses_end && !session.world.satisfies::<&Transform>(entity) {
            deleted.insert(entity);
        }
    }
    session.edit("Delete", |edit| {
        for entity in deleted {
            edit.despawn(entity);
        }
        Some(Vec::new())
    });
    session.end_gesture();
}

/// Copies of the selected entities and their descendants, oldest first, followed by the joints that connect only those.
pub(super) fn selection_as_records(session: &Session) -> Vec<(Entity, Record)> {
    let mut copied = with_descendants(&session.world, &session.selection);
    let mut entities: Vec<_> = copied.iter().copied().collect();
    entities.sort_unstable_by_key(|entity| entity.id());
    for (entity, joint) in all_joints(&session.world) {
        let is_internal = copied.contains(&joint.a) && joint.b.is_none_or(|b| copied.contains(&b));
        if is_internal && copied.insert(entity) {
            entities.push(entity);
        }
    }
    entities.into_iter().filter_map(|entity| Some((entity, Record::of(&session.world, entity)?))).collect()
}

/// Spawns copies of `originals` under unused names, keeps the references among them, and selects the copies of
/// `selected`.
///
/// A copied piece is named after the copy of its instance. Without its instance, it becomes an ordinary entity.
pub(super) fn spawn_copies(
    session: &mut Session,
    label: &'static str,
    mut originals: Vec<(Entity, Record)>,
    selected: Vec<Entity>,
) {
    let mut names = UniqueNames::of(&session.world);
    let mut renamed = HashMap::new();
    for (_, record) in originals.iter_mut().filter(|(_, record)| record.piece.is_none()) {
        let Some(name) = &mut record.name else { continue };
        let old = std::mem::replace(name, names.unique(&name.0));
        renamed.insert(old.0, name.0.clone());
    }
    for (_, record) in &mut originals {
        let (Some(name), Some(piece)) = (&mut record.name, &record.piece) else { continue };
        let instance = instance_prefix(&name.0, piece).map(|old| renamed.get(old));
        *name = names.unique(&instance.flatten().map_or(name.0.clone(), |new| format!("{new}/{}", piece.name())));
        if renamed.is_empty() || instance == Some(None) {
            record.piece = None;
        }
    }
    session.edit(label, |edit| {
        let mut copies = HashMap::new();
        for (original, record) in originals {
            copies.insert(original, edit.spawn(&record));
        }
        let copy = |entity| copies.get(&entity).copied().unwrap_or(entity);
        for &entity in copies.values() {
            edit.change(entity, |record| record.map_entities(copy));
        }
        Some(selected.into_iter().map(copy).collect())
    });
    session.end_gesture();
}

/// Copies every entity of `world` into the level, and selects the roots.
pub(super) fn spawn_world(session: &mut Session, label: &'static str, world: &World) {
    let mut records = Vec::from_iter(Snapshot::of(world).0);
    records.sort_unstable_by_key(|(entity, _)| entity.id());
    let roots = records.iter().filter(|(_, record)| record.transform.is_some() && record.parent.is_none());
    let roots = roots.map(|&(entity, _)| entity).collect();
    spawn_copies(session, label, records, roots);
    session.files.watch_models(&session.world, &session.document.scene);
}

/// The selected instances that can be unpacked. An instance whose file is missing cannot.
pub(crate) fn packed_selection(session: &Session) -> Vec<Entity> {
    let is_packed = |&entity: &Entity| {
        session.world.get::<&Instance>(entity).is_ok_and(|instance| !instance.is_unpacked())
            && !session.world.get::<&Model>(entity).is_ok_and(|model| model.is_stand_in())
    };
    session.selection.iter().copied().filter(is_packed).collect()
}

pub(crate) fn unpack_selection(session: &mut Session) {
    let instances = packed_selection(session);
    session.edit("Unpack", |edit| {
        for entity in instances {
            edit.change(entity, |record| {
                if let Some(instance) = &mut record.instance {
                    instance.unpack();
                }
            });
        }
        None
    });
    session.end_gesture();
}

pub(crate) fn duplicate_selection(session: &mut Session) {
    let mut originals = selection_as_records(session);
    for (original, record) in &mut originals {
        record.copy_of.get_or_insert(CopyOf(*original));
    }
    spawn_copies(session, "Duplicate", originals, session.selection.clone());
}

/// Puts the selection under a new parent at its centre. Nothing moves in the world.
pub(crate) fn group_selection(session: &mut Session) {
    let subtree = with_descendants(&session.world, &session.selection);
    let as_root = |&entity: &Entity| {
        let parent = session.world.get::<&Parent>(entity).ok().map(|parent| parent.0);
        let pose = world_transform(&session.world, entity)?;
        parent.is_none_or(|parent| !subtree.contains(&parent)).then_some((entity, parent, pose))
    };
    let roots: Vec<_> = session.selection.iter().filter_map(as_root).collect();
    let Some(&(_, parent, _)) = roots.first() else { return };
    let has_one_parent = roots.iter().all(|&(_, other_parent, _)| other_parent == parent);
    let parent = if has_one_parent { parent } else { None };
    let parent_pose = parent.and_then(|parent| world_transform(&session.world, parent)).unwrap_or(Transform::IDENTITY);
    let center =
        roots.iter().map(|(_, _, pose)| pose.relative_to(&parent_pose).position).sum::<Vec3>() / roots.len() as f32;
    let local = Transform::from_position((center * 4.0).round() / 4.0);
    let name = Some(UniqueNames::of(&session.world).unique("group"));
    session.edit("Group", |edit| {
        let group =
            edit.spawn(&Record { name, transform: Some(local), parent: parent.map(Parent), ..Record::default() });
        for (entity, old_parent, pose) in roots {
            edit.change(entity, |record| {
                let mut transform = if old_parent == parent { record.transform.unwrap_or(pose) } else { pose };
                transform.position -= local.position;
                record.parent = Some(Parent(group));
                record.transform = Some(transform);
            });
        }
        Some(vec![group])
    });
    session.end_gesture();
}

/// Gives `children` a new parent, or none. They keep their world transforms.
pub(crate) fn reparent(session: &mut Session, children: &[Entity], parent: Option<Entity>) {
    let parent_pose = parent.map_or(Some(Transform::IDENTITY), |parent| world_transform(&session.world, parent));
    if parent.is_some_and(|parent| with_descendants(&session.world, children).contains(&parent)) {
        return session.status.show_error("An entity cannot be a child of itself or of its own child");
    }
    let Some(parent_pose) = parent_pose else { return session.status.show_error("A parent needs a transform") };
    session.edit("Change the parent", |edit| {
        for &child in children {
            let Some(pose) = world_transform(edit.world(), child) else { continue };
            edit.change(child, |record| {
                if record.parent != parent.map(Parent) {
                    record.parent = parent.map(Parent);
                    record.transform = Some(pose.relative_to(&parent_pose));
                }
            });
        }
        None
    });
    session.end_gesture();
}

/// Renames an entity. If it is an instance, its pieces get the new prefix too.
pub(crate) fn rename(session: &mut Session, entity: Entity, name: &str) {
    let name = name.trim();
    let taken =
        session.world.query::<(Entity, &Name)>().iter().any(|(other, known)| other != entity && known.0 == name);
    if taken {
        return session.status.show_error(format!("Another entity is already named {name:?}"));
    }
    if name.is_empty() {
        return session.status.show_error("A name cannot be empty");
    }
    let old = label(&session.world, entity);
    let mut names = UniqueNames::of(&session.world);
    let mut pieces = session.world.query::<(Entity, &Name, &Piece)>();
    let renamed_pieces =
        pieces.iter().filter(|(_, known, piece)| old != name && instance_prefix(&known.0, piece) == Some(&old));
    let renamed_pieces: Vec<_> =
        renamed_pieces.map(|(entity, _, piece)| (entity, names.unique(&format!("{name}/{}", piece.name())))).collect();
    drop(pieces);
    session.edit("Rename", |edit| {
        for (piece, name) in renamed_pieces {
            edit.change(piece, |record| record.name = Some(name));
        }
        edit.change(entity, |record| record.name = Some(Name::new(name)));
        None
    });
    session.end_gesture();
}
