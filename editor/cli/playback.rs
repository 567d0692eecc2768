//! Stepping forwards through a recording.

use std::path::Path;

use hecs::World;
use topple_physics::{PhysicsSystem, PhysicsSystemConfig, Recording, Save};

use super::args::EngineFlags;
use super::verdict::Result;

pub struct Playback {
    pub world: World,
    pub physics: PhysicsSystem,
    /// The last step that the file holds.
    pub last: u64,
}

impl Playback {
    /// Opens a recording at its first step.
    pub fn open(path: &Path, engine: &EngineFlags) -> Result<Self> {
        let recording = Recording::read(path)?;
        let mut playback = Self::empty(engine)?;
        playback.physics.load_recording(&mut playback.world, &recording)?;
        Ok(Self { last: *recording.steps().end(), ..playback })
    }

    /// Opens a recording, or a save as a recording with no steps.
    pub fn open_recording_or_save(path: &Path, engine: &EngineFlags) -> Result<Self> {
        if Recording::is_recording(path) {
            return Self::open(path, engine);
        }
        let save = Save::read(path)?;
        let mut playback = Self::empty(engine)?;
        playback.physics.load(&mut playback.world, &save)?;
        Ok(Self { last: save.step(), ..playback })
    }

    /// An empty world to load a file into. The file has its own gravity and solver settings, so the config supplies
    /// only the threads and PVD.
    fn empty(engine: &EngineFlags) -> Result<Self> {
        let mut config = engine.config.as_ref().map(PhysicsSystemConfig::load).transpose()?.unwrap_or_default();
        config.threads = engine.threads.unwrap_or(config.threads);
        config.all_events = true;
        topple::output::check_pvd(&config, [])?;
        Ok(Self { world: World::new(), physics: PhysicsSystem::new(config)?, last: 0 })
    }

    pub fn step(&self) -> u64 {
        self.physics.step_count()
    }

    pub fn advance(&mut self) -> Result<()> {
        let next = self.step() + 1;
        self.physics.seek(&mut self.world, next)?;
        Ok(())
    }
}
