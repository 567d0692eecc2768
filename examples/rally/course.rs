//! The course: a dirt loop over hills, with gates, jumps and things to knock over.

use std::error::Error;
use std::f32::consts::TAU;

use topple::Color;
use topple::glam::{Quat, Vec2, Vec3, Vec3Swizzles};
use topple::hecs::World;
use topple::physics::{Collider, Field, Heightfield, Mesh, Name, RigidBody, Transform};

pub const GATES: usize = 8;
pub const WIDTH: f32 = 11.0;
const SIDE: f32 = 280.0;
const POINTS: usize = 113;

const GRASS: Color = Color([0.4, 0.62, 0.3]);
const DIRT: Color = Color([0.7, 0.56, 0.38]);
const WOOD: Color = Color([0.62, 0.42, 0.22]);
const ORANGE: Color = Color([1.0, 0.5, 0.1]);
const WHITE: Color = Color([0.95, 0.95, 0.95]);

/// Something to knock over, with the place where it stood.
pub struct Skittle(pub Vec3);

/// Of the road's middle from the origin.
fn radius(angle: f32) -> f32 {
    82.0 + 11.0 * (3.0 * angle).sin() + 8.0 * (2.0 * angle).cos()
}

/// The road rises and falls gently. The land is rough beside it, dips to a lake within, and rises at the rim.
fn height(at: Vec2) -> f32 {
    let off_road = ((at.length() - radius(at.to_angle())).abs() / WIDTH - 0.8).clamp(0.0, 1.0);
    let rough = 1.1 * (at.x * 0.21).sin() * (at.y * 0.17).cos();
    let (lake, rim) = ((-at.length_squared() / 1500.0).exp(), (at.abs().max_element() / (0.5 * SIDE)).powi(12));
    2.5 * (at.x * 0.045).sin() * (at.y * 0.05).cos() + off_road * rough - 12.0 * lake + 25.0 * rim
}

fn on_ground(at: Vec2) -> Vec3 {
    Vec3::new(at.x, height(at), at.y)
}

/// The road's middle at a share of the lap, facing along it.
pub fn road(share: f32) -> Transform {
    let place = |share: f32| on_ground(Vec2::from_angle(share * TAU) * radius(share * TAU));
    let ahead = place(share + 0.001) - place(share);
    Transform::from_position(place(share)).with_rotation(Quat::from_rotation_y(ahead.x.atan2(ahead.z)))
}

/// Standing square on the ground, so far to the left of the road's middle.
fn beside(share: f32, left: f32) -> Transform {
    let road = road(share);
    let at = road.transform_point(Vec3::X * left).xz();
    let [along_x, along_z] = Vec2::AXES.map(|axis| on_ground(at + axis) - on_ground(at - axis));
    let tilt = Quat::from_rotation_arc(Vec3::Y, along_z.cross(along_x).normalize());
    Transform::from_position(on_ground(at) + Vec3::Y * 0.04).with_rotation(tilt * road.rotation)
}

fn up(height: f32) -> Transform {
    Transform::from_xyz(0.0, height, 0.0)
}

pub fn build(world: &mut World) -> Result<(), Box<dyn Error>> {
    let point = |n: usize| (Vec2::new((n % POINTS) as f32, (n / POINTS) as f32) / (POINTS - 1) as f32 - 0.5) * SIDE;
    let heights: Vec<f32> = (0..POINTS * POINTS).map(|n| height(point(n))).collect();
    let land = Collider::heightfield(Heightfield::new(&heights, POINTS, Vec2::splat(SIDE))?);
    world.spawn((Name::new("land"), Transform::IDENTITY, land, GRASS));
    let lake = Collider::cuboid(Vec3::new(90.0, 10.0, 90.0));
    world.spawn((Name::new("lake"), Transform::from_xyz(0.0, -10.0, 0.0), lake, Field::water()));

    // The road is only paint: it has no collider.
    let strips = (0..=240).flat_map(|n| [-0.5, 0.0, 0.5].map(|side| beside(n as f32 / 240.0, side * WIDTH).position));
    let quads = (0..240).flat_map(|n| [3 * n, 3 * n + 1]).flat_map(|a| [[a, a + 3, a + 1], [a + 1, a + 3, a + 4]]);
    world.spawn((Name::new("road"), Transform::IDENTITY, Mesh::new(strips.collect(), quads.collect())?, DIRT));

    for share in [0.17, 0.56, 0.82] {
        let ramp = beside(share, 0.0) * up(0.2).with_rotation(Quat::from_rotation_x(-0.17));
        world.spawn((Name::new("ramp"), ramp, Collider::cuboid(Vec3::new(6.0, 0.6, 8.0)), WOOD));
    }
    let mut skittle = |name, at: Transform, collider: Collider, mass, color: Color| {
        let mut body = RigidBody::dynamic().with_mass(mass);
        body.sleep();
        world.spawn((Name::new(name), at, collider, body, color, Skittle(at.position)));
    };
    for (gate, side) in (0..GATES).flat_map(|gate| [(gate, -0.55), (gate, 0.55)]) {
        skittle(
            "post",
            beside(gate as f32 / GATES as f32, side * WIDTH) * up(1.0),
            Collider::cuboid(Vec3::new(0.7, 2.0, 0.7)),
            15.0,
            WHITE,
        );
    }
    for share in [0.07, 0.42, 0.94] {
        for (row, place) in (0..4).flat_map(|row| (0..5 - row).map(move |place| (row as f32, place as f32))) {
            let at = beside(share, 0.0) * Transform::from_xyz(1.05 * (place + 0.5 * row - 2.0), 0.5 + row, 0.0);
            skittle("crate", at, Collider::cuboid(Vec3::ONE), 6.0, WOOD);
        }
    }
    for n in 0..12 {
        let at = beside(0.28 + 0.4 * (n / 6) as f32 + 0.008 * (n % 6) as f32, [-2.0, 2.0][n % 2]) * up(0.55);
        skittle("barrel", at, Collider::cylinder(0.4, 1.1), 10.0, ORANGE);
    }
    Ok(())
}
