//! Copying and pasting entities as the text of a scene.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use hecs::Entity;
use topple_physics::world_transform;
use topple_scene::{Instance, Scene};

use super::hierarchy::{selection_as_records, spawn_world};
use super::record::Snapshot;
use super::session::Session;
use crate::Error;

/// Starts the first line of copied text, so that a level in another folder can resolve the copied paths.
const FOLDER_COMMENT: &str = "# Paths are relative to ";

/// The absolute folder that the level's paths are relative to.
fn level_folder(session: &Session) -> PathBuf {
    let level = std::path::absolute(session.files.scene_path().unwrap_or(Path::new("level.toml")));
    level.ok().and_then(|level| Some(level.parent()?.to_owned())).unwrap_or_default()
}

/// The selection, with its children and joints. Root entities get their world transforms.
pub(super) fn detached_selection(session: &Session) -> Snapshot {
    let mut copied = Snapshot(selection_as_records(session).into_iter().collect());
    let members: HashSet<Entity> = copied.0.keys().copied().collect();
    for (&entity, record) in &mut copied.0 {
        if record.parent.take_if(|parent| !members.contains(&parent.0)).is_some() {
            record.transform = world_transform(&session.world, entity).or(record.transform);
        }
    }
    copied
}

/// The [detached selection](detached_selection) as the text of a scene.
pub(crate) fn copy(session: &Session) -> Result<String, Error> {
    let folder = level_folder(session);
    let text = Scene::default().to_text(&detached_selection(session).to_world(), folder.join("clipboard.toml"))?;
    Ok(format!("{FOLDER_COMMENT}{}\n{text}", folder.display().to_string().replace(char::is_control, " ")))
}

/// Adds the entities and joints of a scene's text, and selects them.
pub(crate) fn paste(session: &mut Session, text: &str) {
    let folder = text.lines().next().and_then(|line| line.strip_prefix(FOLDER_COMMENT));
    let scene = Scene::from_toml_lenient(text, folder.map_or_else(|| level_folder(session), PathBuf::from));
    let Some(mut scene) = session.status.report(scene.map_err(|error| format!("Not pasted: {error}"))) else { return };
    let mut world = hecs::World::new();
    scene.spawn(&mut world);
    for instance in world.query_mut::<&Instance>() {
        // Ignore errors: an unreadable prefab already has a placeholder and a warning.
        _ = session.document.scene.load_prefab(instance.path(), session.files.scene_path());
    }
    spawn_world(session, "Paste", &world);
    session.warnings.add(&session.world, scene.warnings());
}
