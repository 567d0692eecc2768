//! The level. It is seen from the side, and every moving body stays in the XY plane.

use topple::glam::{Quat, Vec2, Vec3};
use topple::hecs::{Entity, World};
use topple::physics::{Collider, Heightfield, Invalid, Joint, Layers, LockedAxes, Name, RigidBody, Shape, Transform};
use topple::{Color, Hidden, Visual};

use crate::{Cargo, Ore};

pub const ORE_LAYER: Layers = Layers::layer(1);
pub const ORE_COUNT: usize = 4;
pub const CRATE_COUNT: usize = 2;
const GROUND: f32 = 4.0;
pub const PAD: Vec3 = Vec3::new(-14.0, GROUND + 0.3, 0.0);
/// The middle of the bar that the crates hang from.
pub const YOKE: Vec3 = Vec3::new(6.0, GROUND + 3.3, 0.0);
/// The mouth of the shaft that holds the ore. It is narrower than the ship.
pub const SHAFT: Vec3 = Vec3::new(16.0, GROUND, 0.0);

const ROCK: Color = Color([0.74, 0.62, 0.55]);
const STEEL: Color = Color([0.3, 0.34, 0.42]);
const YELLOW: Color = Color([1.0, 0.8, 0.2]);
pub const WOOD: Color = Color([0.88, 0.5, 0.2]);

/// The axes to lock so that a body stays in the XY plane.
pub fn planar_lock() -> LockedAxes {
    LockedAxes::Z | LockedAxes::ROT_X | LockedAxes::ROT_Y
}

fn spawn_block(world: &mut World, name: &str, centre: Vec3, size: Vec3, color: Color) {
    world.spawn((Name::new(name), Transform::from_position(centre), Collider::cuboid(size), color));
}

/// Spawns a rock with this outline in the XY plane. The rock narrows towards its front and its back.
fn spawn_rock(world: &mut World, name: &str, outline: &[(f32, f32)]) -> Result<(), Invalid> {
    let depth = |y: f32| (2.0 - 0.2 * (y - GROUND).max(0.0)).max(0.8);
    let corners: Vec<Vec3> =
        outline.iter().flat_map(|&(x, y)| [-1.0, 1.0].map(|z| Vec3::new(x, y, z * depth(y)))).collect();
    world.spawn((Name::new(name), Transform::IDENTITY, Collider::hull(&corners)?, ROCK));
    Ok(())
}

/// Spawns the level, and returns the sensor on the landing pad.
pub fn build(world: &mut World) -> Result<Entity, Invalid> {
    for (from, to, top) in [(-50.0, 15.1, GROUND), (15.1, 16.9, 1.2), (16.9, 50.0, GROUND)] {
        spawn_rock(world, "ground", &[(from, -8.0), (from, top), (to, top), (to, -8.0)])?;
    }
    spawn_rock(world, "ridge", &[(-8.0, GROUND), (-4.8, 9.0), (-3.0, 10.0), (-1.6, 8.0), (0.5, GROUND)])?;
    spawn_rock(world, "west cliff", &[(-50.0, GROUND), (-34.0, 24.0), (-26.0, 20.0), (-22.0, GROUND)])?;
    spawn_rock(world, "east cliff", &[(50.0, GROUND), (34.0, 24.0), (26.0, 19.0), (22.0, GROUND)])?;
    for (x, y) in [(-31.0, 20.0), (31.0, 20.0), (0.0, 60.0)] {
        let size = if x == 0.0 { Vec3::new(64.0, 40.0, 8.0) } else { Vec3::new(2.0, 40.0, 8.0) };
        world.spawn((Name::new("edge of the map"), Transform::from_xyz(x, y, 0.0), Collider::cuboid(size), Hidden));
    }
    let hill_height = |i: usize| {
        let x = (i % 60) as f32;
        let z = (i / 60) as f32;
        (11.0 - z) * (1.0 + 0.35 * (0.45 * x + z).sin() + 0.2 * (1.1 * x - 2.0 * z).sin())
    };
    let hills = Heightfield::new(&(0..60 * 12).map(hill_height).collect::<Vec<_>>(), 60, Vec2::new(180.0, 40.0))?;
    let behind = Transform::from_xyz(0.0, 3.0, -22.0);
    let haze = Color([0.3, 0.27, 0.4]);
    world.spawn((Name::new("hills"), behind, Visual(Shape::Heightfield(hills)), haze));
    let plain = Visual(Shape::Cuboid { size: Vec3::new(4000.0, 1.0, 2000.0) });
    world.spawn((Name::new("plain"), Transform::from_xyz(0.0, 2.5, -1002.0), plain, haze));

    for i in 0..ORE_COUNT {
        let position = Vec3::new(SHAFT.x - 0.4 + 0.8 * (i % 2) as f32, 1.6 + 0.7 * (i / 2) as f32, 0.0);
        let gem = Collider::hull(&[Vec3::AXES, Vec3::AXES.map(|axis| -axis)].concat())?.with_layers(ORE_LAYER);
        let pose = Transform::from_position(position).with_scale(Vec3::splat(0.33));
        let body = RigidBody::dynamic().with_mass(0.3).with_lock(planar_lock());
        world.spawn((Name::new("ore"), pose, body, gem, Ore, Color([0.3, 1.0, 0.75])));
    }
    spawn_cargo(world);

    spawn_block(world, "pad", PAD - Vec3::Y * 0.15, Vec3::new(8.0, 0.3, 3.0), Color([0.25, 0.7, 0.45]));
    let sensor = Collider::cuboid(Vec3::new(8.0, 0.2, 3.0)).with_sensor(true);
    Ok(world.spawn((Name::new("on the pad"), Transform::from_position(PAD), sensor, Hidden)))
}

/// Spawns a bar across two posts, with one crate on a rod and one on a spring.
fn spawn_cargo(world: &mut World) {
    for x in [-1.9, 1.9] {
        spawn_block(world, "post", Vec3::new(YOKE.x + x, GROUND + 1.55, 0.0), Vec3::new(0.25, 3.1, 0.6), STEEL);
    }
    let body =
        |mass| RigidBody::dynamic().with_mass(mass).with_lock(planar_lock()).with_drag(0.3).with_angular_drag(1.0);
    let bar = Collider::cuboid(Vec3::new(4.2, 0.4, 0.5));
    let yoke = world.spawn((Name::new("yoke"), Transform::from_position(YOKE), body(1.5), bar, YELLOW));
    for (x, name) in [(-0.75, "rod"), (0.75, "spring")] {
        let crate_body = world.spawn((
            Name::new(format!("crate on a {name}")),
            Transform::from_position(YOKE + Vec3::new(x, -1.8, 0.0)),
            body(3.0).with_events(true),
            Collider::cuboid(Vec3::ONE),
            Cargo { health: 100.0, on_pad: false },
            WOOD,
        ));
        let joint = if x < 0.0 { Joint::rod(crate_body, yoke) } else { Joint::spring(crate_body, yoke, 40.0, 4.0) };
        world.spawn((Name::new(name), joint.with_anchor_a(Vec3::Y * 0.5).with_anchor_b(Vec3::new(x, -0.2, 0.0))));
    }
}

/// Spawns the pieces of a destroyed crate whose transform was `origin`.
pub fn spawn_splinters(world: &mut World, origin: Transform) {
    for corner in 0..8 {
        let offset = Vec3::from_array([1, 2, 4].map(|bit| if corner & bit == 0 { -0.25 } else { 0.25 }));
        let body = RigidBody::dynamic().with_mass(0.3).with_velocity(origin.rotation * offset * 7.0 + Vec3::Y * 3.0);
        let pose =
            Transform::from_position(origin.transform_point(offset)).with_rotation(Quat::from_scaled_axis(offset));
        let piece = Collider::cuboid(Vec3::splat(0.35));
        world.spawn((
            Name::new("splinter"),
            pose,
            body.with_angular_velocity(offset * 20.0).with_lock(LockedAxes::Z),
            piece,
            WOOD,
        ));
    }
}
