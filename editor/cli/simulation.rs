//! A world with its physics and its actions, as the commands step it.

use std::path::{Path, PathBuf};

use hecs::World;
use topple::output;
use topple_physics::{PhysicsSystem, PhysicsSystemConfig, Recording, Save, limits};
use topple_scene::{Outcome, Player, Scene, find_config};

use super::args::{Engine, Stepping};
use super::terminal::{Progress, tell};
use super::verdict::Result;

const BUILT_IN: &str = include_str!("../../configs/demo.toml");

pub const DEFAULT_HZ: f32 = 60.0;

/// A scene file, a mesh on a floor, or with no path the built-in scene.
pub fn load_scene(path: Option<&Path>) -> Result<Scene> {
    match path {
        None => Ok(Scene::from_toml(BUILT_IN, "")?),
        Some(path) => Scene::load(path).inspect(tell_warnings).map_err(|error| match Recording::is_recording(path) {
            true => format!("{} is a recording; open it with `topple replay` or `topple edit`", path.display()).into(),
            false => error.into(),
        }),
    }
}

fn tell_warnings(scene: &Scene) {
    scene.warnings().iter().for_each(|warning| tell("warning", &warning.to_string()));
}

/// The config for a scene, with `--threads` applied, and the file that it came from.
pub fn load_config(engine: &Engine, scene: Option<&Path>) -> Result<(PhysicsSystemConfig, Option<PathBuf>)> {
    let file = find_config(engine.config.as_deref(), scene);
    let mut config = file.as_ref().map(PhysicsSystemConfig::load).transpose()?.unwrap_or_default();
    config.threads = engine.threads.unwrap_or(config.threads);
    output::check_pvd(&config, file.iter().chain(&scene.map(Path::to_owned)))?;
    Ok((config, file))
}

pub struct Simulation {
    pub world: World,
    pub physics: PhysicsSystem,
    pub player: Player,
    pub dt: f32,
}

impl Simulation {
    /// The scene as loaded, with the simulation on. It is not synced yet, so that a recording can start first.
    pub fn start(scene: &mut Scene, config: PhysicsSystemConfig, stepping: &Stepping) -> Result<Self> {
        let (mut world, mut physics) = (World::new(), PhysicsSystem::new(config)?);
        scene.spawn(&mut world);
        if let Some(path) = scene.path().filter(|_| world.is_empty() && scene.player().last_step() == 0) {
            tell("warning", &format!("{}: the scene is empty", path.display()));
        }
        physics.set_simulating(true);
        Ok(Self { world, physics, player: scene.player(), dt: stepping.hz.unwrap_or(DEFAULT_HZ).recip() })
    }

    /// The world of a save, which goes on at the rate that it had unless told otherwise.
    pub fn resume(save: &Path, player: Player, config: PhysicsSystemConfig, stepping: &Stepping) -> Result<Self> {
        let (mut world, mut physics) = (World::new(), PhysicsSystem::new(config)?);
        physics.load(&mut world, &Save::read(save)?)?;
        let dt = match stepping.hz {
            None if limits::DT.contains(&physics.dt()) => physics.dt(),
            hz => hz.unwrap_or(DEFAULT_HZ).recip(),
        };
        Ok(Self { world, physics, player, dt })
    }

    pub fn sync(&mut self) {
        self.physics.sync(&mut self.world);
    }

    /// Does the actions of the next step.
    pub fn act(&mut self) -> Vec<Outcome> {
        self.player.apply(self.physics.step_count() + 1, &mut self.world, &mut self.physics)
    }

    pub fn update(&mut self) -> Result<()> {
        Ok(self.physics.fixed_update(&mut self.world, self.dt)?)
    }

    /// Acts and updates up to step `last`, and shows each step to `watch`. A failed action is a warning.
    pub fn run_to(&mut self, last: u64, mut watch: impl FnMut(&Self, Vec<Outcome>)) -> Result<()> {
        if self.physics.step_count() == 0 {
            self.sync();
        }
        let mut progress = Progress::new(last.saturating_sub(self.physics.step_count()));
        while self.physics.step_count() < last {
            let outcomes = self.act();
            self.update()?;
            for outcome in &outcomes {
                if let Outcome::Problem { message, .. } = outcome {
                    tell("warning", &format!("step {}: {message}", self.physics.step_count()));
                }
            }
            watch(self, outcomes);
            progress.advance();
        }
        Ok(())
    }
}
