//! Running a game from a test or a script.

use hecs::World;
use topple_physics::{FixedClock, PhysicsSystem, PhysicsSystemConfig};

use super::{Game, Hud, Input, Key, SetupResult, Tick, set_up};
use crate::{Camera, Error, output};

/// Runs a game as the editor does, with no window and with the keys that a test gives it.
///
/// ```
/// use topple::physics::{Collider, RigidBody, Transform};
/// use topple::{Headless, Key, Tick, glam::Vec3, hecs::World};
///
/// let mut play = Headless::new(|| {
///     let mut world = World::new();
///     let rocket = world.spawn((Transform::IDENTITY, RigidBody::dynamic(), Collider::sphere(0.5)));
///     Ok((world, move |tick: &mut Tick| {
///         if tick.input.held(Key::Space) {
///             tick.world.get::<&mut RigidBody>(rocket).unwrap().apply_force(Vec3::Y * 20.0);
///         }
///         let height = tick.world.get::<&Transform>(rocket).unwrap().position.y;
///         tick.text(format!("{height:.0} m"));
///     }))
/// })?;
/// play.run(60, &[Key::Space])?;
/// assert_eq!(play.text(), "5 m");
/// # Ok::<(), topple::Error>(())
/// ```
pub struct Headless<G> {
    /// The game's world.
    pub world: World,
    /// The game's physics system, which is simulating.
    pub physics: PhysicsSystem,
    /// The game's own state.
    pub game: G,
    /// The camera, for games whose controls are relative to it.
    pub camera: Camera,
    setup: Box<dyn FnMut() -> SetupResult<G>>,
    config: PhysicsSystemConfig,
    input: Input,
    hud: Hud,
    dt: f32,
}

fn start(world: &mut World, config: &PhysicsSystemConfig) -> Result<PhysicsSystem, Error> {
    output::check_pvd(config, [])?;
    let mut physics = PhysicsSystem::new(config.clone())?;
    physics.pass_to_pieces::<topple_scene::Color>();
    // Sync now, so that the first tick's queries find the level.
    physics.sync(world);
    physics.set_simulating(true);
    Ok(physics)
}

impl<G: Game> Headless<G> {
    /// Sets up the game with the default config, at 60 steps per second.
    pub fn new(setup: impl FnMut() -> SetupResult<G> + 'static) -> Result<Self, Error> {
        Self::with_config(setup, PhysicsSystemConfig::default(), 60.0)
    }

    /// Sets up the game with `config`, at `hz` steps per second.
    pub fn with_config(
        mut setup: impl FnMut() -> SetupResult<G> + 'static,
        config: PhysicsSystemConfig,
        hz: f32,
    ) -> Result<Self, Error> {
        let dt = FixedClock::new(hz)?.dt();
        let (mut world, game) = set_up(&mut setup)?;
        let physics = start(&mut world, &config)?;
        Ok(Self {
            world,
            physics,
            game,
            camera: Camera::default(),
            setup: Box::new(setup),
            config,
            input: Input::default(),
            hud: Hud::default(),
            dt,
        })
    }

    /// Runs one tick and its physics step, with `keys` held. A key counts as pressed if it was not held in the previous
    /// tick.
    pub fn tick(&mut self, keys: &[Key]) -> Result<(), Error> {
        self.input.hold_only(keys);
        self.hud.clear();
        let Self { world, physics, input, camera, hud, .. } = self;
        self.game.tick(&mut Tick::new(world, physics, input, camera, hud, self.dt));
        self.input.end_tick();
        self.physics.fixed_update(&mut self.world, self.dt)?;
        if self.hud.restart {
            (self.world, self.game) = set_up(&mut self.setup)?;
            self.physics = start(&mut self.world, &self.config)?;
        }
        Ok(())
    }

    /// Runs `ticks` ticks, with `keys` held throughout.
    pub fn run(&mut self, ticks: u32, keys: &[Key]) -> Result<(), Error> {
        (0..ticks).try_for_each(|_| self.tick(keys))
    }

    /// Sets the mouse ray that [`Input::pointer`] returns.
    pub fn set_pointer(&mut self, origin: glam::Vec3, direction: glam::Vec3) {
        self.input.pointer = Some((origin, direction));
    }

    /// The text, banners and labels of the last tick, each on its own line.
    pub fn text(&self) -> String {
        let labels = self.hud.labels.iter().map(|(_, text)| text);
        self.hud.text.iter().chain(&self.hud.banner).chain(labels).map(String::as_str).collect::<Vec<_>>().join("\n")
    }

    /// The number of steps since the game last started.
    pub fn step_count(&self) -> u64 {
        self.physics.step_count()
    }
}
