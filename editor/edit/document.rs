//! The level apart from its live world: where it came from, and its edit history.

use std::collections::HashSet;

use glam::Vec3;
use topple_scene::Scene;

use super::originals::Originals;
use super::record::Snapshot;
use super::source::{NewWorld, Source};
use super::undo::Undo;
use crate::Error;

/// The parts of the open level that outlast runs and resets.
pub(super) struct Document {
    pub source: Source,
    /// The scene as it was loaded, with its text and its actions.
    pub scene: Scene,
    /// A game's world after its set-up and the first sync. Edits are found by comparing with it, so what the sync wrote
    /// does not count as an edit.
    pub original: Snapshot,
    pub originals: Originals,
    /// The level's undo stack. A run has a separate one.
    pub undo: Undo,
    /// The level's gravity, if it was edited and is not yet in the config file.
    pub unsaved_gravity: Option<Vec3>,
}

impl Document {
    pub fn new(source: Source, scene: Scene) -> Self {
        Self {
            source,
            scene,
            original: Snapshot::default(),
            originals: Originals::default(),
            undo: Undo::default(),
            unsaved_gravity: None,
        }
    }

    pub fn is_game(&self) -> bool {
        matches!(self.source, Source::Game { .. })
    }

    pub fn is_recording(&self) -> bool {
        matches!(self.source, Source::Recording { .. })
    }

    /// Builds a new world that holds `level`.
    pub fn build_world(&mut self, level: &Snapshot) -> Result<NewWorld, Error> {
        let (mut world, game) = self.source.edited(&self.original, level)?;
        // The scene identifies its entities by handle, so the handle of a deleted entity must never be reused.
        let used: HashSet<u32> = world.iter().map(|entity| entity.entity().id()).collect();
        for &deleted in self.scene.entities().iter().chain(self.scene.joints()).filter(|old| !used.contains(&old.id()))
        {
            world.spawn_at(deleted, ());
            _ = world.despawn(deleted);
        }
        Ok((world, game))
    }
}
