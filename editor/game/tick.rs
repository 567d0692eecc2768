//! What a game can access during a tick.

use glam::Vec3;
use hecs::World;
use topple_physics::PhysicsSystem;
use topple_scene::Color;

use super::Input;
use crate::Camera;

/// The output of the game's last tick: what to show, and whether to restart.
#[derive(Default)]
pub(crate) struct Hud {
    pub text: Vec<String>,
    pub banner: Vec<String>,
    pub labels: Vec<(Vec3, String)>,
    pub lines: Vec<(Vec3, Vec3, Color)>,
    pub restart: bool,
}

impl Hud {
    pub fn clear(&mut self) {
        *self = Self::default();
    }
}

/// The context of one gameplay tick. The physics step runs after the tick, so the events are those of the previous
/// step.
///
/// Text, labels and lines stay on screen only until the next tick, so add them in every tick that should show them.
pub struct Tick<'a> {
    /// The game's world.
    pub world: &'a mut World,
    /// The physics system, for events, queries and gravity. The editor steps it.
    pub physics: &'a mut PhysicsSystem,
    /// The player's input.
    pub input: &'a Input,
    /// The editor's camera.
    pub camera: &'a mut Camera,
    /// The length of a step, in seconds.
    pub dt: f32,
    /// The number of the step that follows this tick, starting at 1.
    pub step: u64,
    hud: &'a mut Hud,
}

impl<'a> Tick<'a> {
    pub(crate) fn new(
        world: &'a mut World,
        physics: &'a mut PhysicsSystem,
        input: &'a Input,
        camera: &'a mut Camera,
        hud: &'a mut Hud,
        dt: f32,
    ) -> Self {
        Self { step: physics.step_count() + 1, world, physics, input, camera, dt, hud }
    }

    /// The simulated time at the end of the step that follows this tick, in seconds.
    pub fn time(&self) -> f32 {
        (self.step as f64 * f64::from(self.dt)) as f32
    }

    /// Shows a line of text in the corner of the viewport.
    pub fn text(&mut self, text: impl Into<String>) {
        self.hud.text.push(text.into());
    }

    /// Shows large text in the middle of the viewport.
    pub fn banner(&mut self, text: impl Into<String>) {
        self.hud.banner.push(text.into());
    }

    /// Shows text at a position in the world.
    pub fn label(&mut self, position: Vec3, text: impl Into<String>) {
        self.hud.labels.push((position, text.into()));
    }

    /// Draws a line in the world.
    pub fn line(&mut self, from: Vec3, to: Vec3, color: Color) {
        self.hud.lines.push((from, to, color));
    }

    /// Moves the camera's focus smoothly towards `position`. The player can still orbit and zoom.
    pub fn follow(&mut self, position: Vec3) {
        if position.is_finite() {
            self.camera.focus = position.lerp(self.camera.focus, (-8.0 * self.dt).exp());
        }
    }

    /// Restarts the game after this tick's step.
    pub fn restart(&mut self) {
        self.hud.restart = true;
    }
}
