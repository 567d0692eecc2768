//! Copying and pasting entities as the text of a scene.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use hecs::Entity;
use topple_physics::world_transform;
use topple_scene::Scene;

use super::record::Snapshot;
use super::session::Session;
use crate::Error;

/// The first line of a copy, so that a level in another folder finds its files.
const FOLDER: &str = "# Paths are relative to ";

impl Session {
    fn folder(&self) -> PathBuf {
        let level = std::path::absolute(self.files.scene_path().unwrap_or(Path::new("level.toml")));
        level.ok().and_then(|level| Some(level.parent()?.to_owned())).unwrap_or_default()
    }

    /// The selection with its children and its joints, where they are in the world.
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
        Ok(format!("{FOLDER}{}\n{text}", folder.display().to_string().replace(char::is_control, " ")))
    }

    /// Adds the entities and joints of a scene's text, and selects them.
    pub fn paste(&mut self, text: &str) {
        let folder = text.lines().next().and_then(|line| line.strip_prefix(FOLDER));
        let scene = Scene::from_toml(text, folder.map_or_else(|| self.folder(), PathBuf::from));
        let Some(mut scene) = self.report(scene.map_err(|error| format!("Not pasted: {error}"))) else { return };
        let mut world = hecs::World::new();
        scene.spawn(&mut world);
        let mut records = Vec::from_iter(Snapshot::of(&world).0);
        records.sort_unstable_by_key(|(entity, _)| entity.id());
        let tops = records.iter().filter(|(_, record)| record.transform.is_some() && record.parent.is_none());
        let tops = tops.map(|&(entity, _)| entity).collect();
        self.spawn_copies("Paste", records, tops);
        self.note_models();
    }
}
