//! A recording, stepped forwards.

use std::path::Path;

use hecs::World;
use topple_physics::{PhysicsSystem, PhysicsSystemConfig, Recording, Save};

use super::args::Engine;
use super::verdict::Result;

pub struct Playback {
    pub world: World,
    pub physics: PhysicsSystem,
    /// The last step that the file holds.
    pub last: u64,
}

impl Playback {
    /// A recording at its first step.
    pub fn open(path: &Path, engine: &Engine) -> Result<Self> {
        let recording = Recording::read(path)?;
        let mut playback = Self::empty(engine)?;
        playback.physics.load_recording(&mut playback.world, &recording)?;
        Ok(Self { last: *recording.steps().end(), ..playback })
    }

    /// The same, or a save as a recording of no steps.
    pub fn open_either(path: &Path, engine: &Engine) -> Result<Self> {
        if Recording::is_recording(path) {
            return Self::open(path, engine);
        }
        let save = Save::read(path)?;
        let mut playback = Self::empty(engine)?;
        playback.physics.load(&mut playback.world, &save)?;
        Ok(Self { last: save.step(), ..playback })
    }

    /// The file brings its own gravity and solver, so a config gives only the threads and PVD.
    fn empty(engine: &Engine) -> Result<Self> {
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
