//! The course: a dirt loop over hills, with gates, jumps and things to knock over.

use std::error::Error;
use std::f32::consts::TAU;

use topple::Color;
use topple::glam::{Quat, Vec2, Vec3, Vec3Swizzles};
use topple::hecs::World;
use topple::physics::{Collider, Field, Heightfield, Mesh, Name, RigidBody, Transform};

pub const GATES: usize = 8;
pub const WIDTH: f32 = 11.0;
/// The length of each side of the square terrain, in metres.
const TERRAIN_SIZE: f32 = 280.0;
/// The number of height samples along each side of the terrain.
const GRID_POINTS: usize = 113;

const GRASS: Color = Color([0.4, 0.62, 0.3]);
const DIRT: Color = Color([0.7, 0.56, 0.38]);
const WOOD: Color = Color([0.62, 0.42, 0.22]);
const ORANGE: Color = Color([1.0, 0.5, 0.1]);
const WHITE: Color = Color([0.95, 0.95, 0.95]);

/// Something to knock over.
pub struct Prop {
    pub start: Vec3,
}

/// The distance of the road's centre line from the origin.
fn radius(angle: f32) -> f32 {
    82.0 + 11.0 * (3.0 * angle).sin() + 8.0 * (2.0 * angle).cos()
}

/// The terrain's height. The road rises and falls gently. The land is rough beside the road, dips to a lake in the
/// middle, and rises at the rim.
fn height(point_xz: Vec2) -> f32 {
    let off_road = ((point_xz.length() - radius(point_xz.to_angle())).abs() / WIDTH - 0.8).clamp(0.0, 1.0);
    let rough = 1.1 * (point_xz.x * 0.21).sin() * (point_xz.y * 0.17).cos();
    let lake = (-point_xz.length_squared() / 1500.0).exp();
    let rim = (point_xz.abs().max_element() / (0.5 * TERRAIN_SIZE)).powi(12);
    2.5 * (point_xz.x * 0.045).sin() * (point_xz.y * 0.05).cos() + off_road * rough - 12.0 * lake + 25.0 * rim
}

fn on_ground(point_xz: Vec2) -> Vec3 {
    Vec3::new(point_xz.x, height(point_xz), point_xz.y)
}

/// A pose on the road's centre line at this fraction of the lap, facing along the road.
pub fn road_pose(fraction: f32) -> Transform {
    let centre = |fraction: f32| on_ground(Vec2::from_angle(fraction * TAU) * radius(fraction * TAU));
    let ahead = centre(fraction + 0.001) - centre(fraction);
    Transform::from_position(centre(fraction)).with_rotation(Quat::from_rotation_y(ahead.x.atan2(ahead.z)))
}

/// A pose aligned with the ground, `left` metres to the left of the road's centre line.
fn on_road(fraction: f32, left: f32) -> Transform {
    let centre = road_pose(fraction);
    let point_xz = centre.transform_point(Vec3::X * left).xz();
    let [along_x, along_z] = Vec2::AXES.map(|axis| on_ground(point_xz + axis) - on_ground(point_xz - axis));
    let tilt = Quat::from_rotation_arc(Vec3::Y, along_z.cross(along_x).normalize());
    Transform::from_position(on_ground(point_xz) + Vec3::Y * 0.04).with_rotation(tilt * centre.rotation)
}

fn raised(height: f32) -> Transform {
    Transform::from_xyz(0.0, height, 0.0)
}

pub fn build(world: &mut World) -> Result<(), Box<dyn Error>> {
    let point = |n: usize| {
        (Vec2::new((n % GRID_POINTS) as f32, (n / GRID_POINTS) as f32) / (GRID_POINTS - 1) as f32 - 0.5) * TERRAIN_SIZE
    };
    let heights: Vec<f32> = (0..GRID_POINTS * GRID_POINTS).map(|n| height(point(n))).collect();
    let land = Collider::heightfield(Heightfield::new(&heights, GRID_POINTS, Vec2::splat(TERRAIN_SIZE))?);
    world.spawn((Name::new("land"), Transform::IDENTITY, land, GRASS));
    let lake = Collider::cuboid(Vec3::new(90.0, 10.0, 90.0));
    world.spawn((Name::new("lake"), Transform::from_xyz(0.0, -10.0, 0.0), lake, Field::water()));

    // The road is only visual: it has no collider.
    let strips = (0..=240).flat_map(|n| [-0.5, 0.0, 0.5].map(|side| on_road(n as f32 / 240.0, side * WIDTH).position));
    let quads = (0..240).flat_map(|n| [3 * n, 3 * n + 1]).flat_map(|a| [[a, a + 3, a + 1], [a + 1, a + 3, a + 4]]);
    world.spawn((Name::new("road"), Transform::IDENTITY, Mesh::new(strips.collect(), quads.collect())?, DIRT));

    for fraction in [0.17, 0.56, 0.82] {
        let ramp = on_road(fraction, 0.0) * raised(0.2).with_rotation(Quat::from_rotation_x(-0.17));
        world.spawn((Name::new("ramp"), ramp, Collider::cuboid(Vec3::new(6.0, 0.6, 8.0)), WOOD));
    }
    let mut spawn_prop = |name, transform: Transform, collider: Collider, mass, color: Color| {
        let mut body = RigidBody::dynamic().with_mass(mass);
        body.sleep();
        world.spawn((Name::new(name), transform, collider, body, color, Prop { start: transform.position }));
    };
    for (gate, side) in (0..GATES).flat_map(|gate| [(gate, -0.55), (gate, 0.55)]) {
        spawn_prop(
            "post",
            on_road(gate as f32 / GATES as f32, side * WIDTH) * raised(1.0),
            Collider::cuboid(Vec3::new(0.7, 2.0, 0.7)),
            15.0,
            WHITE,
        );
    }
    for fraction in [0.07, 0.42, 0.94] {
        for (row, column) in (0..4).flat_map(|row| (0..5 - row).map(move |column| (row as f32, column as f32))) {
            let transform =
                on_road(fraction, 0.0) * Transform::from_xyz(1.05 * (column + 0.5 * row - 2.0), 0.5 + row, 0.0);
            spawn_prop("crate", transform, Collider::cuboid(Vec3::ONE), 6.0, WOOD);
        }
    }
    for n in 0..12 {
        let transform =
            on_road(0.28 + 0.4 * (n / 6) as f32 + 0.008 * (n % 6) as f32, [-2.0, 2.0][n % 2]) * raised(0.55);
        spawn_prop("barrel", transform, Collider::cylinder(0.4, 1.1), 10.0, ORANGE);
    }
    Ok(())
}
