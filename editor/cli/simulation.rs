//! Loading a scene and its config, and stepping it for a command.

use std::path::{Path, PathBuf};

use hecs::World;
use topple::output;
use topple_physics::{PhysicsSystem, PhysicsSystemConfig, Recording, Save, limits};
use topple_scene::{Outcome, Player, Scene, find_config, is_mesh_file};

use super::args::{EngineFlags, SteppingFlags};
use super::terminal::{Progress, print_message};
use super::verdict::Result;

const BUILT_IN: &str = include_str!("../../configs/demo.toml");

pub const DEFAULT_HZ: f32 = 60.0;

/// Loads a scene file, or a mesh file as the editor opens it. With no path, loads the built-in scene.
pub fn load_scene(path: Option<&Path>) -> Result<Scene> {
    match path {
        None => Ok(Scene::from_toml(BUILT_IN, "")?),
        Some(path) if is_mesh_file(path) => Ok(topple::open_scene(path).inspect(print_warnings)?),
        Some(path) => Scene::load(path).inspect(print_warnings).map_err(|error| {
            if Recording::is_recording(path) {
                format!("{} is a recording; open it with `topple replay` or `topple edit`", path.display()).into()
            } else {
                error.into()
            }
        }),
    }
}

fn print_warnings(scene: &Scene) {
    for warning in scene.warnings().iter() {
        print_message("warning", &warning.to_string());
    }
}

/// The config for a scene, with `--threads` applied, and the path that it was read from.
pub fn load_config(engine: &EngineFlags, scene: Option<&Path>) -> Result<(PhysicsSystemConfig, Option<PathBuf>)> {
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
    /// Spawns the scene, with the simulation on. It is not synced yet, so that a recording can start first.
    pub fn start(scene: &mut Scene, config: PhysicsSystemConfig, stepping: &SteppingFlags) -> Result<Self> {
        let mut world = World::new();
        let mut physics = PhysicsSystem::new(config)?;
        scene.spawn(&mut world);
        if let Some(path) = scene.path().filter(|_| world.is_empty() && scene.player().last_step() == 0) {
            print_message("warning", &format!("{}: the scene is empty", path.display()));
        }
        physics.set_simulating(true);
        Ok(Self { world, physics, player: scene.player(), dt: stepping.hz.unwrap_or(DEFAULT_HZ).recip() })
    }

    /// Loads a save. It continues at the step rate that it was saved with, unless `--hz` is given.
    pub fn resume(save: &Path, player: Player, config: PhysicsSystemConfig, stepping: &SteppingFlags) -> Result<Self> {
        let mut world = World::new();
        let mut physics = PhysicsSystem::new(config)?;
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

    /// Applies the actions of the next step.
    pub fn apply_actions(&mut self) -> Vec<Outcome> {
        self.player.apply(self.physics.step_count() + 1, &mut self.world, &mut self.physics)
    }

    pub fn update(&mut self) -> Result<()> {
        Ok(self.physics.fixed_update(&mut self.world, self.dt)?)
    }

    /// Simulates up to step `last`, and calls `on_step` after each step. A failed action prints a warning.
    pub fn run_to(&mut self, last: u64, mut on_step: impl FnMut(&Self, Vec<Outcome>)) -> Result<()> {
        if self.physics.step_count() == 0 {
            self.sync();
        }
        let mut progress = Progress::new(last.saturating_sub(self.physics.step_count()));
        while self.physics.step_count() < last {
            let outcomes = self.apply_actions();
            self.update()?;
            for outcome in &outcomes {
                if let Outcome::Problem { message, .. } = outcome {
                    print_message("warning", &format!("step {}: {message}", self.physics.step_count()));
                }
            }
            on_step(self, outcomes);
            progress.advance();
        }
        Ok(())
    }
}
