//! The input of the checks.

use hecs::World;
use topple_physics::PhysicsSystem;
use topple_scene::Player;

/// A level with its physics and its actions, before the first step.
pub struct Simulation {
    /// The level's entities.
    pub world: World,
    /// The physics system. It must be simulating, with `all_events` on.
    pub physics: PhysicsSystem,
    /// The level's actions.
    pub player: Player,
    /// The length of a step, in seconds.
    pub dt: f32,
}
