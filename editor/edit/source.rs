//! Where a level comes from, and how to build a new world from there.

use std::path::PathBuf;
use std::sync::Arc;

use hecs::World;
use topple_physics::Recording;
use topple_scene::Scene;

use super::record::{CopyOf, Snapshot};
use crate::{Error, Game};

/// A game's set-up function.
pub(crate) type Setup = Box<dyn FnMut() -> Result<(World, Box<dyn Game>), Error>>;

pub(crate) enum Source {
    Scene,
    Game { title: String, setup: Setup },
    Recording { path: PathBuf, recording: Arc<Recording> },
}

/// A world before its first step, and its game if it has one.
pub(super) type NewWorld = (World, Option<Box<dyn Game>>);

impl Source {
    pub fn recording(path: PathBuf) -> Result<Self, Error> {
        Ok(Self::Recording { recording: Arc::new(Recording::read(&path)?), path })
    }

    /// Builds the unedited world. For a recording it is empty, because the physics system loads a recording's entities.
    pub(super) fn original(&mut self, scene: &mut Scene) -> Result<NewWorld, Error> {
        let mut world = World::new();
        match self {
            Self::Scene => scene.spawn(&mut world),
            Self::Game { setup, .. } => return setup().map(|(world, game)| (world, Some(game))),
            Self::Recording { .. } => {}
        }
        Ok((world, None))
    }

    /// Builds the world of `level`. Only a game can create its own components, so a game is set up again, and the
    /// differences between `original` and `level` are applied to the result.
    pub(super) fn edited(&mut self, original: &Snapshot, level: &Snapshot) -> Result<NewWorld, Error> {
        let Self::Game { setup, .. } = self else { return Ok((level.to_world(), None)) };
        let (mut world, game) = setup()?;
        let mut spare_world = World::new();
        for mut change in original.changes_to(level) {
            // A duplicate takes the game's components from its source entity in a spare set-up.
            let source = change.after.as_ref().and_then(|record| record.copy_of).map(|CopyOf(source)| source);
            if let Some(source) = source
                && let Some(record) = original.0.get(&source)
                && change.before.is_none()
            {
                if !spare_world.contains(source) {
                    spare_world = setup()?.0;
                }
                if let Ok(components) = spare_world.take(source) {
                    world.spawn_at(change.entity, components);
                    change.before = Some(record.clone());
                }
            }
            change.apply(&mut world);
        }
        Ok((world, Some(game)))
    }
}
