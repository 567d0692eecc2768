//! `topple`.

use glam::Vec3;
use hecs::{Component, World};
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::panic::UnwindSafe;
use std::path::{Path, PathBuf};
use topple_physics::{Invalid, PhysicsSystem, PhysicsSystemConfig, Shape};
use topple_scene::Scene;
use topple::*;

use super::Auto;

use topple::scene as _;
use topple::physics as _;
use topple::hecs as _;
use topple::glam as _;
use topple::Color as _;
fn setup_result<G>(a: Result<(World, G), Box<dyn std::error::Error>>) -> SetupResult<G> { a }
fn render_png_(a: &World, b: impl AsRef<Path>, c: [u32; 2], d: Option<Camera>) -> Result<(), Error> { render_png(a, b,
    c, d) }

traits!(Camera: Auto + Clone + Copy + Debug + PartialEq + Default);
fields!(Camera { focus: Vec3, distance: f32, yaw: f32, pitch: f32 });
const _: fn(Vec3, Vec3) -> Camera = Camera::looking_at;
const _: fn(&Camera) -> Vec3 = Camera::eye;
const _: fn(&Camera) -> Vec3 = Camera::ahead;
const _: fn(&Camera) -> Vec3 = Camera::right;

traits!(Editor: Unpin + Debug);
const _: fn(Scene) -> Editor = Editor::scene;
fn editor_recording(a: impl Into<PathBuf>) -> Editor { Editor::recording(a) }
fn editor_game<G: Game + 'static>(a: impl Into<String>, b: impl FnMut() -> SetupResult<G> + 'static) -> Editor {
    Editor::game::<G>(a, b) }
const _: fn(Editor, PhysicsSystemConfig) -> Editor = Editor::with_config;
fn editor_with_config_file(a: Editor, b: impl Into<PathBuf>) -> Editor { Editor::with_config_file(a, b) }
const _: fn(Editor, u32) -> Editor = Editor::with_threads;
const _: fn(Editor, f32) -> Editor = Editor::with_hz;
const _: fn(Editor, Camera) -> Editor = Editor::with_camera;
const _: fn(Editor, bool) -> Editor = Editor::with_running;
fn editor_show<T: Component + Debug>(a: Editor) -> Editor { Editor::show::<T>(a) }
const _: fn(Editor) -> Result<(), Error> = Editor::run;

traits!(Error: Send + Sync + Unpin + Debug + std::error::Error + Display + From<topple_scene::Error> +
    From<topple_physics::Error> + From<Invalid>);
patterns!(Error: Error::NoDisplay, Error::NoAdapter, Error::Graphics { .. }, Error::File { .. }, Error::Game { .. },
    Error::Scene { .. }, Error::Physics { .. }, _);
const _: fn(String) -> Error = Error::Graphics;
const _: fn(Error) -> Option<(PathBuf, String,)> = |it| match it { Error::File { path, message, .. } => Some((path,
    message,)), _ => None };
const _: fn(String) -> Error = Error::Game;
const _: fn(topple_scene::Error) -> Error = Error::Scene;
const _: fn(topple_physics::Error) -> Error = Error::Physics;

#[derive(Clone)] struct OwnGame;
impl Game for OwnGame {
    fn tick(&mut self, _: &mut Tick<'_>) { unreachable!() }
}
fn game_tick<T: Game>(a: &mut T, b: &mut Tick<'_>) { T::tick(a, b) }
const _: Option<&dyn Game> = None;

traits!(Headless<OwnGame>: Unpin);
fields!(Headless<OwnGame> { world: World, physics: PhysicsSystem, game: OwnGame, camera: Camera });
fn headless_new<G: Game>(a: impl FnMut() -> SetupResult<G> + 'static) -> Result<Headless<G>, Error> {
    Headless::<G>::new(a) }
fn headless_with_config<G: Game>(a: impl FnMut() -> SetupResult<G> + 'static, b: PhysicsSystemConfig,
    c: f32) -> Result<Headless<G>, Error> { Headless::<G>::with_config(a, b, c) }
fn headless_tick<G: Game>(a: &mut Headless<G>, b: &[Key]) -> Result<(), Error> { Headless::<G>::tick(a, b) }
fn headless_run<G: Game>(a: &mut Headless<G>, b: u32, c: &[Key]) -> Result<(), Error> { Headless::<G>::run(a, b, c) }
fn headless_set_pointer<G: Game>(a: &mut Headless<G>, b: Vec3, c: Vec3) { Headless::<G>::set_pointer(a, b, c) }
fn headless_text<G: Game>(a: &Headless<G>) -> String { Headless::<G>::text(a) }
fn headless_step_count<G: Game>(a: &Headless<G>) -> u64 { Headless::<G>::step_count(a) }

traits!(Hidden: Auto + Clone + Copy + Debug + Default + PartialEq + Eq);
const _: Hidden = Hidden;

traits!(Input: Send + Unpin + UnwindSafe + Clone + Debug + Default);
const _: fn(&Input, Key) -> bool = Input::held;
const _: fn(&Input, Key) -> bool = Input::pressed;
const _: fn(&Input, Key) -> bool = Input::released;
const _: fn(&Input, Key, Key) -> f32 = Input::axis;
const _: fn(&Input) -> Option<(Vec3, Vec3)> = Input::pointer;

traits!(Key: Auto + Clone + Copy + Debug + PartialEq + Eq + Hash);
patterns!(Key: Key::A, Key::B, Key::C, Key::D, Key::E, Key::F, Key::G, Key::H, Key::I, Key::J, Key::K, Key::L, Key::M,
    Key::N, Key::O, Key::P, Key::Q, Key::R, Key::S, Key::T, Key::U, Key::V, Key::W, Key::X, Key::Y, Key::Z, Key::Num0,
    Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5, Key::Num6, Key::Num7, Key::Num8, Key::Num9, Key::Space,
    Key::Enter, Key::Up, Key::Down, Key::Left, Key::Right, Key::Shift, Key::MouseLeft, _);

traits!(Tick<'static>: Unpin);
fields!(Tick<'static> { world: &'static mut World, physics: &'static mut PhysicsSystem, input: &'static Input,
    camera: &'static mut Camera, dt: f32, step: u64 });
fn tick_time<'a>(a: &Tick<'a>) -> f32 { Tick::time(a) }
fn tick_text<'a>(a: &mut Tick<'a>, b: impl Into<String>) { Tick::text(a, b) }
fn tick_banner<'a>(a: &mut Tick<'a>, b: impl Into<String>) { Tick::banner(a, b) }
fn tick_label<'a>(a: &mut Tick<'a>, b: Vec3, c: impl Into<String>) { Tick::label(a, b, c) }
fn tick_line<'a>(a: &mut Tick<'a>, b: Vec3, c: Vec3, d: topple_scene::Color) { Tick::line(a, b, c, d) }
fn tick_follow<'a>(a: &mut Tick<'a>, b: Vec3) { Tick::follow(a, b) }
fn tick_restart<'a>(a: &mut Tick<'a>) { Tick::restart(a) }

traits!(Visual: Auto + Clone + Debug + PartialEq);
fields!(Visual { 0: Shape });
const _: fn(Shape) -> Visual = Visual;
fn closure_is_a_game(a: impl FnMut(&mut Tick)) -> impl Game { a }
