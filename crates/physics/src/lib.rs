//! 3D physics for games that use [hecs], on NVIDIA PhysX.
//!
//! Put components on entities with ordinary hecs calls, and call [`PhysicsSystem::fixed_update`] once a tick.
//! It finds what changed, simulates, and writes the results back.
//!
//! ```
//! use topple_physics::{Collider, PhysicsSystem, PhysicsSystemConfig, RigidBody, Transform, glam::Vec3, hecs::World};
//!
//! let mut physics = PhysicsSystem::new(PhysicsSystemConfig::default())?;
//! let mut world = World::new();
//! world.spawn((Transform::IDENTITY, Collider::cuboid(Vec3::new(20.0, 1.0, 20.0))));
//! let ball = world.spawn((Transform::from_xyz(0.0, 5.0, 0.0), RigidBody::dynamic(), Collider::sphere(0.5)));
//!
//! physics.set_simulating(true);
//! for _ in 0..120 {
//!     physics.fixed_update(&mut world, 1.0 / 60.0)?;
//! }
//! assert!((world.get::<&Transform>(ball)?.position.y - 1.0).abs() < 0.01);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Units are metres, kilograms, seconds and radians. Y is up and the axes are right-handed.

#![deny(unsafe_code)]

#[macro_use]
mod builders;

mod bodies;
mod clock;
mod components;
mod config;
mod debug;
mod dynamics;
mod error;
mod events;
mod features;
mod geometry;
mod graph;
mod hash;
mod history;
pub mod limits;
mod outlet;
pub mod overlap;
mod pvd;
mod px;
mod queries;
pub mod ragdoll;
mod rules;
mod simulation;
mod stats;
mod sync;
mod system;
mod transform;
mod tuning;
// For Topple's other crates. They are no part of the API.
#[doc(hidden)]
pub mod disk;
#[doc(hidden)]
pub mod text;

pub use bodies::Cause;
pub use clock::FixedClock;
pub use components::*;
pub use config::{Backend, PhysicsSystemConfig, SolverConfig, SolverKind};
pub use debug::{DebugLine, DebugOptions, LineKind};
pub use error::{Error, Invalid, Problem};
pub use events::{Contact, Event};
pub use features::JointState;
pub use geometry::{Decomposition, Heightfield, Mesh, Shape};
pub use history::{EntityMap, Recording, Save, Scenery};
pub use pvd::PvdStatus;
pub use queries::{
    Bounce, ColliderPenetration, Explanation, Filter, Hit, Influence, Material, MotionChange, Past, Reach, Reason,
    Touch, TouchPoint, Trajectory,
};
pub use stats::{Island, Phase, PhaseTimes, Stats};
pub use system::{ControllerState, Explosion, PhysicsSystem, Reached, Velocity};
pub use topple_gjk::Aabb;
#[cfg(feature = "mint")]
pub use topple_gjk::{convert, mint};
pub use transform::{Transform, TransformComponent};
pub use {glam, hecs, topple_gjk as gjk};
