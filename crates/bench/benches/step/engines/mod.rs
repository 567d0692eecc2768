//! The three engines behind one interface.

mod physx;
mod rapier;
mod topple;

pub use physx::RawPhysx;
pub use rapier::Rapier;
pub use topple::Topple;

use crate::scenes::{Pose, Ray};

/// How far a ray reaches, in metres.
const RAY_LENGTH: f32 = 100.0;

pub trait Engine {
    /// Runs the gameplay of one step, simulates it, and reads its events if the scene asks for any.
    fn step(&mut self);

    /// The poses of the scene's bodies in order, then of its characters.
    fn poses(&self) -> Vec<Pose>;

    /// Whether every body of the scene sleeps.
    fn is_asleep(&self) -> bool;

    /// Finds the first hit of each ray, with its point and normal, and returns how many hit.
    fn cast(&self, rays: &[Ray]) -> usize;

    /// How many contacts and sensor overlaps have begun or ended so far.
    fn events(&self) -> usize;
}
