//! Topple's editor, as a library: open a scene in it, or run your own game under F4 with the inspector, the
//! overlays and the timeline.
//!
//! A game is a function that makes a [`World`](hecs::World), and a [`Game`] that is called before each physics
//! step:
//!
//! ```no_run
//! use topple::physics::{Collider, RigidBody, Transform};
//! use topple::{Editor, Game, Key, SetupResult, Tick, glam::Vec3, hecs::World};
//!
//! fn setup() -> SetupResult<impl Game> {
//!     let mut world = World::new();
//!     world.spawn((Transform::from_xyz(0.0, -0.5, 0.0), Collider::cuboid(Vec3::new(20.0, 1.0, 20.0))));
//!     let ball = world.spawn((Transform::from_xyz(0.0, 3.0, 0.0), RigidBody::dynamic(), Collider::sphere(0.5)));
//!     let game = move |tick: &mut Tick| {
//!         tick.text("Space kicks the ball");
//!         if tick.input.pressed(Key::Space)
//!             && let Ok(mut body) = tick.world.get::<&mut RigidBody>(ball)
//!         {
//!             body.apply_impulse(Vec3::Y * 6.0);
//!         }
//!     };
//!     Ok((world, game))
//! }
//!
//! fn main() -> Result<(), topple::Error> {
//!     Editor::game("Keep it up", setup).run()
//! }
//! ```
//!
//! [`Headless`] plays the same game from a test, and [`render_png`] draws a world with no window. A game that
//! has its own renderer needs only [`physics`], which is the crate `topple-physics`.

#![forbid(unsafe_code)]

mod app;
// Public only for the binary, and not part of the API.
#[doc(hidden)]
pub mod check;
mod draw;
mod edit;
mod error;
mod game;
mod launch;
#[cfg(doctest)]
mod manual;
// Public only for the binary, and not part of the API.
#[doc(hidden)]
pub mod output;
mod panels;
mod render;
mod rescue;
mod space;

// Public only for the binary, and not part of the API.
#[doc(hidden)]
pub use app::has_display;
pub use draw::{Hidden, Visual, render_png};
// Public only for the binary, and not part of the API.
#[doc(hidden)]
pub use edit::open_scene;
pub use error::Error;
pub use game::{Game, Headless, Input, Key, SetupResult, Tick};
pub use launch::Editor;
pub use space::Camera;
pub use topple_scene::Color;
pub use {glam, hecs, topple_physics as physics, topple_scene as scene};
