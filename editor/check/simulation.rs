//! What the checks look at.

use hecs::World;
use topple_physics::PhysicsSystem;
use topple_scene::Player;

/// A level with its physics and its actions, before the first step.
pub struct Simulation {
    /// The level.
    pub world: World,
    /// With the simulation on, and `all_events`.
    pub physics: PhysicsSystem,
    /// The level's actions.
    pub player: Player,
    /// The length of a step, in seconds.
    pub dt: f32,
}
