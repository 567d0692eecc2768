//! The level: five islands in a row along X.

use std::error::Error;
use std::f32::consts::{FRAC_PI_2, TAU};

use topple::glam::{Quat, Vec3};
use topple::hecs::{Entity, World};
use topple::physics::{Collider, Field, Layers, Name, Parent, RigidBody, Shape, Transform};
use topple::{Color, Hidden, Visual};

use crate::things::{Item, Mover, Usable};

pub const GHOST_WALL: Layers = Layers::layer(1);
pub const WATER: Layers = Layers::layer(2);
pub const HERO: Layers = Layers::layer(3);
/// The height of the first two islands.
pub const LOW: f32 = 6.0;
/// The height of the other islands.
pub const HIGH: f32 = 10.0;
pub const START: Vec3 = Vec3::new(-1.0, LOW + 0.8, 0.0);

const GRASS: Color = Color([0.42, 0.72, 0.33]);
const LEAVES: Color = Color([0.2, 0.55, 0.28]);
const EARTH: Color = Color([0.55, 0.4, 0.3]);
const STONE: Color = Color([0.66, 0.66, 0.7]);
const WOOD: Color = Color([0.5, 0.32, 0.18]);
const GOLD: Color = Color([1.0, 0.82, 0.2]);
const PURPLE: Color = Color([0.62, 0.38, 0.95]);
const BLUE: Color = Color([0.2, 0.55, 0.95]);
const RED: Color = Color([0.92, 0.22, 0.25]);

/// Marks ground that sets the respawn position when the hero stands on it.
pub struct Checkpoint(pub Vec3);

type BuildResult = Result<(), Box<dyn Error>>;

fn at(x: f32, y: f32, z: f32) -> Transform {
    Transform::from_xyz(x, y, z)
}

fn cuboid(x: f32, y: f32, z: f32) -> Shape {
    Shape::Cuboid { size: Vec3::new(x, y, z) }
}

fn spawn_solid(world: &mut World, name: &str, transform: Transform, shape: Shape, color: Color) -> Entity {
    world.spawn((Name::new(name), transform, Collider::new(shape), color))
}

fn spawn_island(world: &mut World, [from, to]: [f32; 2], top: f32) {
    let x = from.midpoint(to);
    let length = to - from;
    let checkpoint = Checkpoint(Vec3::new(from + 2.5, top + 0.8, 0.0));
    let turf = Collider::new(cuboid(length, 0.5, 8.0));
    let island = world.spawn((Name::new("island"), at(x, top - 0.25, 0.0), turf, checkpoint, GRASS));
    spawn_solid(world, "cliff", at(x, (top - 0.5) / 2.0, 0.0), cuboid(length - 0.3, top - 0.5, 7.7), EARTH);
    for i in 0..(length / 4.0) as u32 {
        let along = 4.0 * i as f32 + 1.0 - length / 2.0;
        let radius = 0.45 + 0.15 * (i % 3) as f32;
        spawn_ornament(world, island, at(along, 0.4, -3.7), Shape::Sphere { radius }, LEAVES);
    }
}

fn spawn_item(
    world: &mut World,
    item: Item,
    transform: Transform,
    shape: Shape,
    color: Color,
) -> Result<Entity, &'static str> {
    let mesh = shape.to_mesh().ok_or("an item needs a shape of its own")?;
    Ok(world.spawn((Name::new(item.to_string()), item, transform, mesh, color)))
}

fn spawn_ornament(world: &mut World, parent: Entity, transform: Transform, shape: Shape, color: Color) {
    world.spawn((Name::new("ornament"), Parent(parent), transform, Visual(shape), color));
}

pub fn build(world: &mut World) -> BuildResult {
    for z in [-4.5, 4.5] {
        world.spawn((Name::new("edge of the map"), at(65.0, 20.0, z), Collider::new(cuboid(160.0, 40.0, 1.0)), Hidden));
    }
    world.spawn((Name::new("sea"), at(65.0, 0.0, 0.0), Visual(cuboid(4000.0, 1.0, 4000.0)), Color([0.25, 0.5, 0.68])));
    build_woods(world)?;
    build_ghost_wall_and_platforms(world)?;
    build_lake(world)?;
    build_launch_site(world)?;
    let coins = [(2.0, 6.8, 1.0), (17.0, 8.2, 0.0), (20.0, 8.2, 0.0), (34.5, 6.8, 2.5), (43.0, 8.8, 0.0)];
    for (x, y, z) in coins.into_iter().chain([(64.0, 10.8, 2.0), (77.0, 10.8, -2.0), (88.5, 13.0, 0.0)]) {
        let upright = at(x, y, z).with_rotation(Quat::from_rotation_x(FRAC_PI_2));
        spawn_item(world, Item::Coin, upright, Shape::Cylinder { radius: 0.35, height: 0.1 }, GOLD)?;
    }
    Ok(())
}

/// The first island. Reaching the axe takes a double jump, and the felled tree is the only bridge over the gap.
fn build_woods(world: &mut World) -> BuildResult {
    spawn_island(world, [-4.0, 14.0], LOW);
    spawn_solid(world, "ledge", at(6.0, LOW + 1.0, -2.5), cuboid(3.0, 2.0, 3.0), STONE);
    let axe = spawn_item(world, Item::Axe, at(6.0, LOW + 3.2, -2.5), cuboid(0.12, 1.1, 0.12), WOOD)?;
    spawn_ornament(world, axe, at(0.2, 0.35, 0.0), cuboid(0.5, 0.36, 0.08), Color([0.9, 0.93, 1.0]));

    let trunk = Collider::cylinder(0.6, 11.0);
    let usable = Usable::Tree { foot: Vec3::new(13.5, LOW, 0.0) };
    let tree = world.spawn((Name::new("tree"), at(12.9, LOW + 5.5, 0.0), trunk, usable, WOOD));
    for (y, z, radius) in [(0.5, -1.4, 1.1), (2.2, 1.5, 1.2), (3.6, -1.7, 1.4), (5.0, 1.3, 1.0)] {
        spawn_ornament(world, tree, at(0.0, y, z), Shape::Sphere { radius }, LEAVES);
    }
    Ok(())
}

fn build_ghost_wall_and_platforms(world: &mut World) -> BuildResult {
    spawn_island(world, [23.0, 37.0], LOW);
    spawn_item(world, Item::Charm, at(28.0, LOW + 0.9, -2.0), Shape::Sphere { radius: 0.35 }, PURPLE)?;
    let wall = Collider::new(cuboid(0.6, 5.0, 8.0)).with_layers(GHOST_WALL);
    world.spawn((Name::new("ghost wall"), at(32.0, LOW + 2.5, 0.0), wall, PURPLE));

    let ferry = ("ferry", Vec3::new(38.6, LOW - 0.2, 0.0), Vec3::new(48.0, LOW - 0.2, 0.0));
    let lift = ("lift", Vec3::new(51.3, HIGH - 0.2, 0.0), Vec3::new(51.3, LOW - 0.2, 0.0));
    for (name, from, to) in [ferry, lift] {
        let body = RigidBody::kinematic();
        let deck = Collider::new(cuboid(3.0, 0.4, 4.0));
        world.spawn((Name::new(name), Transform::from_position(from), body, deck, Mover { from, to }, GOLD));
    }
    Ok(())
}

/// A water field floats the barrels. A hidden slab collides only with the hero, and only while the hero has the boots.
fn build_lake(world: &mut World) -> BuildResult {
    spawn_island(world, [53.0, 60.0], HIGH);
    let boots = spawn_item(world, Item::Boots, at(57.0, HIGH + 0.9, -2.0), cuboid(0.3, 0.7, 0.3), BLUE)?;
    spawn_ornament(world, boots, at(0.25, -0.22, 0.0), cuboid(0.4, 0.26, 0.3), BLUE);

    spawn_solid(world, "lake bed", at(71.0, 3.0, 0.0), cuboid(22.3, 6.0, 7.7), Color([0.9, 0.82, 0.6]));
    let water = Collider::new(cuboid(22.3, 3.8, 7.6));
    world.spawn((Name::new("lake"), at(71.0, HIGH - 2.1, 0.0), water.clone(), Field::water(), Color([0.0, 0.75, 0.9])));
    let surface = water.with_layers(WATER).with_collides_with(HERO);
    world.spawn((Name::new("surface"), at(71.0, HIGH - 2.1, 0.0), surface, Hidden));
    for (x, z) in [(67.5, -2.6), (74.5, 2.2)] {
        let body = RigidBody::dynamic().with_density(400.0);
        let barrel = Collider::cylinder(0.35, 0.9);
        world.spawn((
            Name::new("barrel"),
            at(x, HIGH, z).with_rotation(Quat::from_rotation_z(1.0)),
            body,
            barrel,
            WOOD,
        ));
    }
    spawn_item(world, Item::Keycard, at(71.0, HIGH + 0.7, 0.0), cuboid(0.7, 0.45, 0.06), RED)?;
    Ok(())
}

fn build_launch_site(world: &mut World) -> BuildResult {
    spawn_island(world, [82.0, 97.0], HIGH);
    for z in [-2.75, 2.75] {
        spawn_solid(world, "wall", at(86.0, HIGH + 2.25, z), cuboid(0.8, 4.5, 2.5), STONE);
    }
    spawn_solid(world, "lintel", at(86.0, HIGH + 3.75, 0.0), cuboid(0.8, 1.5, 3.0), STONE);
    let door = spawn_solid(world, "door", at(86.0, HIGH + 1.5, 0.0), cuboid(1.0, 3.0, 3.0), RED);
    world.insert_one(door, Usable::Door)?;

    let sensor = Collider::cylinder(1.1, 0.3).with_sensor(true);
    let plate = Shape::Cylinder { radius: 1.3, height: 0.1 };
    let pad = world.spawn((Name::new("launch pad"), at(95.0, HIGH, 0.0), sensor, Visual(plate), STONE));
    let switch = spawn_solid(world, "switch", at(91.0, HIGH + 0.6, -2.8), cuboid(0.6, 1.2, 0.6), RED);
    world.insert_one(switch, Usable::Switch { pad })?;

    spawn_island(world, [114.0, 136.0], HIGH);
    let star = spawn_item(world, Item::Star, at(132.0, HIGH + 1.3, 0.0), Shape::Sphere { radius: 0.28 }, GOLD)?;
    let spike = Collider::hull(&[Vec3::Y * 1.2, Vec3::X * 0.42, Vec3::X * -0.42, Vec3::Z * 0.42, Vec3::Z * -0.42])?;
    for i in 0..5 {
        let rotated = Transform::IDENTITY.with_rotation(Quat::from_rotation_z(TAU * i as f32 / 5.0));
        spawn_ornament(world, star, rotated, spike.shape.clone(), GOLD);
    }
    Ok(())
}
