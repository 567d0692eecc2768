//! `topple-scene`.

use glam::{Quat, Vec3};
use hecs::{Entity, World};
use std::fmt::{Debug, Display};
use std::path::{Path, PathBuf};
use topple_physics::{Hit, Mesh, PhysicsSystem};
use topple_scene::*;

use super::Auto;

fn is_mesh_file_(a: impl AsRef<Path>) -> bool { is_mesh_file(a) }
const _: usize = limits::BODIES_IN_ONE_PLACE;
const _: usize = limits::ENTITIES;
const _: usize = limits::FACE_CORNERS;
const _: usize = limits::GLTF_OBJECTS;
const _: u64 = limits::MESH_BYTES;
const _: usize = limits::NAME_BYTES;
const _: u64 = limits::SCENE_BYTES;
const _: usize = limits::SCENE_TOKENS;
const _: usize = limits::SCENE_TRIANGLES;
const _: usize = limits::TEXTURE_SIDE;
const _: usize = limits::TRIANGLES;
const _: fn(Vec3) -> Quat = rotation_from_degrees;
const _: fn(Quat) -> Vec3 = rotation_to_degrees;

traits!(Color: Auto + Clone + Copy + Debug + PartialEq);
fields!(Color { 0: [f32; 3] });
const _: fn([f32; 3]) -> Color = Color;
const _: fn(&str) -> Option<Color> = Color::from_hex;
const _: fn(Color) -> [f32; 3] = Color::linear;

traits!(Error: Auto + Clone + Debug + PartialEq + Eq + Display + std::error::Error);
const _: fn(&Error) -> Option<&Path> = Error::file;
const _: fn(&Error) -> Option<usize> = Error::line;
const _: fn(&Error) -> &str = Error::message;

traits!(Model: Auto + Clone + PartialEq + Debug);
fn model_load(a: impl AsRef<Path>) -> Result<Model, Error> { Model::load(a) }
const _: fn(&Model) -> &Path = Model::path;
const _: fn(&Model) -> &[PathBuf] = Model::files;
const _: fn(&Model) -> &Mesh = Model::mesh;
const _: fn(&Model) -> &[Vec3] = Model::normals;
const _: fn(&Model) -> &[[f32; 3]] = Model::colors;

traits!(Outcome: Auto + Clone + Debug + PartialEq);
patterns!(Outcome: Outcome::Ray { .. }, Outcome::Problem { .. }, _);
const _: fn(Outcome) -> Option<(String, Option<Hit>,)> = |it| match it { Outcome::Ray { name, hit, .. } => Some((name,
    hit,)), _ => None };
const _: fn(Outcome) -> Option<(Option<String>, String,)> = |it| match it { Outcome::Problem { entity, message,
    .. } => Some((entity, message,)), _ => None };

traits!(Player: Auto + Clone + Default + Debug);
const _: fn(&mut Player, u64, &mut World, &mut PhysicsSystem) -> Vec<Outcome> = Player::apply;
const _: fn(&Player) -> u64 = Player::last_step;

traits!(Scene: Auto + Clone + Default + Debug);
fn scene_save(a: &Scene, b: &World, c: impl AsRef<Path>) -> Result<(), Error> { Scene::save(a, b, c) }
fn scene_to_text(a: &Scene, b: &World, c: impl AsRef<Path>) -> Result<String, Error> { Scene::to_text(a, b, c) }
fn scene_load(a: impl AsRef<Path>) -> Result<Scene, Error> { Scene::load(a) }
fn scene_load_actions(a: impl AsRef<Path>) -> Result<Player, Error> { Scene::load_actions(a) }
fn scene_from_toml(a: &str, b: impl AsRef<Path>) -> Result<Scene, Error> { Scene::from_toml(a, b) }
const _: fn(&mut Scene, &mut World) = Scene::spawn;
const _: fn(&Scene) -> &[Entity] = Scene::entities;
const _: fn(&Scene) -> &[Entity] = Scene::joints;
const _: fn(&Scene, &str) -> Result<Entity, Error> = Scene::find;
const _: fn(&Scene) -> Option<&Path> = Scene::path;
const _: fn(&Scene) -> Vec<PathBuf> = Scene::files;
const _: fn(&Scene) -> Player = Scene::player;
const _: fn(&Scene, &World) -> Player = Scene::player_for;
