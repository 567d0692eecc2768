//! Saving the selection as a prefab, and replacing it by an instance of that.

use std::collections::HashMap;
use std::path::Path;

use glam::Vec3;
use hecs::{Entity, World};
use topple_physics::{Transform, disk};
use topple_scene::{Scene, scene_file_kind};

use super::clipboard::detached_selection;
use super::entities::UniqueNames;
use super::record::{Record, Snapshot};
use super::session::Session;
use crate::{Error, output};

/// Moves the entities so that the middle of their roots, on the quarter-metre grid, is the origin. Returns that point.
fn centre_on_origin(entities: &mut Snapshot) -> Option<Vec3> {
    let roots = entities.0.values().filter(|record| record.parent.is_none()).filter_map(|record| record.transform);
    let positions: Vec<Vec3> = roots.map(|transform| transform.position).collect();
    let middle = positions.iter().copied().reduce(|sum, position| sum + position)? / positions.len() as f32;
    let origin = (middle * 4.0).round() / 4.0;
    for record in entities.0.values_mut() {
        if let (Some(transform), None) = (&mut record.transform, record.parent) {
            transform.position -= origin;
        }
        if let Some(joint) = &mut record.joint {
            joint.shift_origin(origin);
        }
    }
    Some(origin)
}

/// Writes the selection to the scene file at `path`, and makes the selection an instance of it as one undo step.
pub(crate) fn save_prefab(session: &mut Session, path: &Path) -> Result<(), Error> {
    let kind = scene_file_kind(path, None);
    output::check(path, kind, &session.files.paths())?;
    let mut originals = detached_selection(session);
    let origin =
        centre_on_origin(&mut originals).ok_or_else(|| Error::file(path, "a prefab needs more than joints"))?;
    let text = Scene::default().to_text(&originals.to_world(), path)?;
    disk::replace(path, kind, text.as_bytes()).map_err(|error| Error::file(path, error))?;

    // A game's entities have components that no file holds, so they stay as they are.
    if !session.is_game() {
        let prefab = session.document.scene.load_prefab(path, session.files.scene_path())?;
        let name = UniqueNames::of(&session.world).unique(&path.file_stem().unwrap_or_default().to_string_lossy());
        let mut instance = World::new();
        let root = prefab.spawn(&mut instance, &name.0, Transform::from_position(origin));
        // The rescuer's copy of the scene does not know the new file, so make it take a fresh copy.
        session.backup.discard();
        replace_by_instance(session, &originals, &instance, root);
        session.files.watch_models(&session.world, &session.document.scene);
    }
    session.status.show_message(format!("Saved the prefab {}", path.display()));
    Ok(())
}

/// Replaces `originals` by the entities of `instance`, whose root is `root`. Joints from outside stay attached.
fn replace_by_instance(session: &mut Session, originals: &Snapshot, instance: &World, root: Entity) {
    let named = originals
        .0
        .iter()
        .filter_map(|(&entity, record)| Some(((record.name.as_ref()?.0.as_str(), record.transform.is_some()), entity)));
    let by_name: HashMap<_, _> = named.collect();
    let mut records = Vec::from_iter(Snapshot::of(instance).0);
    records.sort_unstable_by_key(|(entity, _)| entity.id());
    let entities = session.entities();
    session.edit("Make a prefab", |edit| {
        edit.is_complete = true;
        let mut from_instance = HashMap::new();
        let mut replaced = HashMap::new();
        let mut outside_ignores = Vec::new();
        for (piece, record) in &records {
            let key = record.piece.as_ref().map(|piece| (piece.name(), record.transform.is_some()));
            let original = key.and_then(|key| by_name.get(&key).copied());
            // The scene's actions follow a handle, so that is kept. But the scene would take the handle of an instance
            // or of a piece for what it was before.
            let is_plain =
                |entity: &Entity| originals.0[entity].instance.is_none() && originals.0[entity].piece.is_none();
            let entity = original.filter(is_plain).unwrap_or_else(|| edit.spawn(&Record::default()));
            from_instance.insert(*piece, entity);
            // The file cannot name what is outside it, so those that a piece ignores become an override.
            let ignored =
                original.iter().flat_map(|original| &originals.0[original].ignores).flat_map(|ignores| &ignores.0);
            outside_ignores
                .extend(ignored.filter(|other| !originals.0.contains_key(other)).map(|&other| (entity, other)));
            replaced.extend(original.filter(|&original| original != entity).map(|original| (original, entity)));
        }
        for entity in entities.into_iter().filter(|_| !replaced.is_empty()) {
            edit.change(entity, |record| record.map_entities(|old| replaced.get(&old).copied().unwrap_or(old)));
        }
        for &original in replaced.keys() {
            edit.despawn(original);
        }
        for (piece, record) in &records {
            edit.change(from_instance[piece], |target| {
                target.clone_from(record);
                target.map_entities(|other| from_instance.get(&other).copied().unwrap_or(other));
            });
        }
        for (entity, other) in outside_ignores {
            edit.change(entity, |record| record.ignores.get_or_insert_default().0.push(other));
        }
        Some(vec![from_instance[&root]])
    });
    session.end_gesture();
}
