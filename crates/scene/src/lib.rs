//! Scene files and mesh import for Topple, into a [`hecs::World`] and back.
//!
//! ```
//! use topple_physics::{PhysicsSystem, PhysicsSystemConfig, Transform};
//! use topple_scene::Scene;
//!
//! let text = r#"
//!     entity = [{ name = "ball", body = {}, collider = { shape = "sphere", radius = 0.5 } }]
//!     action = [{ step = 1, entity = "ball", impulse = [3, 0, 0] }]
//! "#;
//! let mut scene = Scene::from_toml(text, ".")?;
//! let mut world = hecs::World::new();
//! scene.spawn(&mut world);
//!
//! let mut physics = PhysicsSystem::new(PhysicsSystemConfig::default())?;
//! physics.set_simulating(true);
//! let mut player = scene.player();
//! for step in 1..=60 {
//!     player.apply(step, &mut world, &mut physics);
//!     physics.fixed_update(&mut world, 1.0 / 60.0)?;
//! }
//! assert!(world.get::<&Transform>(scene.entities()[0])?.position.x > 2.9);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod action;
mod assets;
mod authored;
mod color;
mod config;
mod contents;
mod document;
mod error;
mod files;
mod import;
mod instance;
mod kind;
pub mod limits;
mod prefab;
mod prefab_cache;
mod save;
mod scene;
mod schema;
mod skin;
mod warning;

pub use action::{Outcome, Player};
pub use color::Color;
pub use error::Error;
pub use import::{AlphaMode, FilterMode, Image, Materials, Model, Sampler, Submesh, Texture, WrapMode, is_mesh_file};
pub use instance::{Instance, Piece};
pub use prefab::Prefab;
pub use scene::Scene;
pub use schema::{rotation_from_degrees, rotation_to_degrees};
pub use skin::{Bone, Clip, RagdollSource, Skin};
pub use warning::Warning;
// These are exported for the editor, and are not part of the public API.
#[doc(hidden)]
pub use {
    config::{find_config, write_gravity},
    error::plain,
    save::scene_file_kind,
};
