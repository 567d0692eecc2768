//! Where a level comes from, and making a fresh world of it.

use std::path::PathBuf;
use std::sync::Arc;

use hecs::{Entity, World};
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

/// A world before its first step, and the game that goes with it.
pub(super) type Fresh = (World, Option<Box<dyn Game>>);

impl Source {
    pub fn recording(path: PathBuf) -> Result<Self, Error> {
        Ok(Self::Recording { recording: Arc::new(Recording::read(&path)?), path })
    }

    /// The world as the source has it. A recording's comes with its physics, so it is empty here.
    pub(super) fn original(&mut self, scene: &mut Scene) -> Result<Fresh, Error> {
        let mut world = World::new();
        match self {
            Self::Scene => scene.spawn(&mut world),
            Self::Game { setup, .. } => return setup().map(|(world, game)| (world, Some(game))),
            Self::Recording { .. } => {}
        }
        Ok((world, None))
    }

    /// The world of `level`. A game is set up anew, since only it can make its own components, and what was
    /// edited since `original` is laid over that.
    pub(super) fn edited(&mut self, original: &Snapshot, level: &Snapshot) -> Result<Fresh, Error> {
        let Self::Game { setup, .. } = self else { return Ok((level.to_world(), None)) };
        let (mut world, game) = setup()?;
        let mut donor = World::new();
        for mut change in original.changes_to(level) {
            let model: Option<Entity> =
                change.after.as_ref().and_then(|record| record.copy_of).map(|CopyOf(model)| model);
            if let Some((model, record)) = model.and_then(|model| Some((model, original.0.get(&model)?)))
                && change.before.is_none()
            {
                if !donor.contains(model) {
                    donor = setup()?.0;
                }
                if let Ok(components) = donor.take(model) {
                    world.spawn_at(change.entity, components);
                    change.before = Some(record.clone());
                }
            }
            change.apply(&mut world);
        }
        Ok((world, Some(game)))
    }
}
