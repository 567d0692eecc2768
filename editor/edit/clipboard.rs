//! Copying and pasting entities as the text of a scene.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use hecs::Entity;
use topple_physics::world_transform;
use topple_scene::{Instance, Scene};

use super::record::Snapshot;
use super::session::Session;
use crate::Error;

/// Starts the first line of copied text, so that a level in another folder can resolve the copied paths.
const FOLDER_COMMENT: &str = "# Paths are relative to ";

impl Session {
    /// The absolute folder that the level's paths are relative to.
    fn folder(&self) -> PathBuf {
        let level = std::path::absolute(self.files.scene_path().unwrap_or(Path::new("level.toml")));
        level.ok().and_then(|level| Some(level.parent()?.to_owned())).unwrap_or_default()
    }

    /// The selection, with its children and joints, as the text of a scene. Root entities get their world transforms.
    pub fn copy(&self) -> Result<String, Error> {
        let mut copied = Snapshot(self.selection_as_records().into_iter().collect());
        let members: HashSet<Entity> = copied.0.keys().copied().collect();
        for (&entity, record) in &mut copied.0 {
            if record.parent.take_if(|parent| !members.contains(&parent.0)).is_some() {
                record.transform = world_transform(&self.world, entity).or(record.transform);
            }
        }
        let folder = self.folder();
        let text = Scene::default().to_text(&copied.to_world(), folder.join("clipboard.toml"))?;
        Ok(format!("{FOLDER_COMMENT}{}\n{text}", folder.display().to_string().replace(char::is_control, " ")))
    }

    /// Adds the entities and joints of a scene's text, and selects them.
    pub fn paste(&mut self, text: &str) {
        let folder = text.lines().next().and_then(|line| line.strip_prefix(FOLDER_COMMENT));
        let scene = Scene::from_toml_lenient(text, folder.map_or_else(|| self.folder(), PathBuf::from));
        let Some(mut scene) = self.report(scene.map_err(|error| format!("Not pasted: {error}"))) else { return };
        let mut world = hecs::World::new();
        scene.spawn(&mut world);
        for instance in world.query_mut::<&Instance>() {
            // Ignore errors: an unreadable prefab already has a placeholder and a warning.
            _ = self.scene.load_prefab(instance.path(), self.files.scene_path());
        }
        self.spawn_world("Paste", &world);
        self.add_warnings(scene.warnings());
    }
}
