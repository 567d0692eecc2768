//! Scenes that each show one cost. Their bodies never fall asleep.

use std::f32::consts::{PI, TAU};

use fastrand::Rng;
use glam::{Vec2, Vec3, Vec3Swizzles};

use super::{BallJoint, Body, DT, LINK_LENGTH, LINKS, Ray, Scene, Shape, StaticBox, TriangleMesh, floor, grid, jitter};

/// Pyramids in a row, each of 1,240 cubes of side 2 in 15 square layers.
pub fn pyramids(count: usize) -> Scene {
    let mut scene = Scene { static_boxes: vec![floor(100.0 * count as f32)], ..Scene::default() };
    for pyramid in 0..count {
        let x = (pyramid as f32 - (count - 1) as f32 / 2.0) * 50.0;
        for (layer, side) in (1..=15).rev().enumerate() {
            let base = Vec3::new(x, 1.0 + 2.0 * layer as f32, 0.0);
            let cube = |index| Body::new(Shape::Cuboid(Vec3::splat(2.0)), base + grid(index, side) * 2.5);
            scene.bodies.extend((0..side * side).map(cube));
        }
    }
    scene
}

/// Ten 1 m cubes, one on another.
pub fn stack() -> Scene {
    let cube = |index| Body::new(Shape::Cuboid(Vec3::ONE), Vec3::Y * (index as f32 + 0.5));
    Scene { static_boxes: vec![floor(100.0)], bodies: (0..10).map(cube).collect(), ..Scene::default() }
}

/// Boxes, spheres and 16-point hulls in turn, each about 1 m across and a little off its given position.
pub(super) fn rubble(positions: impl Iterator<Item = Vec3>) -> Scene {
    let mut rng = Rng::with_seed(1);
    let mut point = |index: usize| {
        let y = 1.0 - (index as f32 + 0.5) / 8.0;
        let around = Vec2::from_angle(index as f32 * PI * (3.0 - 5f32.sqrt())) * (1.0 - y * y).sqrt();
        (Vec3::new(around.x, y, around.y) + jitter(&mut rng) * 0.15).normalize() * 0.55
    };
    let hulls: Vec<Vec<Vec3>> = (0..8).map(|_| (0..16).map(&mut point).collect()).collect();
    let body = |(index, position): (usize, Vec3)| {
        let shapes = [Shape::Cuboid(Vec3::ONE), Shape::Sphere(0.5), Shape::Hull(index / 3 % hulls.len())];
        Body::new(shapes[index % 3], position + jitter(&mut rng) * 0.09)
    };
    Scene { bodies: positions.enumerate().map(body).collect(), hulls, ..Scene::default() }
}

/// Rubble in layers of `side` by `side`, falling into a bin. A side of 16 makes the bin 22 m wide.
pub fn pile(count: usize, side: usize) -> Scene {
    let width = side as f32 * 22.0 / 16.0;
    let mut scene = rubble((0..count).map(|index| grid(index, side) * 1.3 + Vec3::Y));
    scene.static_boxes.push(floor(100.0));
    for outward in [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z] {
        let size = (Vec3::splat(width + 2.0) - outward.abs() * (width + 1.0)).with_y(30.0);
        scene.static_boxes.push(StaticBox { position: outward * (width + 1.0) / 2.0 + Vec3::Y * 15.0, size });
    }
    scene
}

/// The height of the hills. They rise at the rim, so that nothing rolls off and falls freely.
pub(super) fn height(point_xz: Vec2) -> f32 {
    let rim = (point_xz.abs().max_element() / 50.0).powi(8);
    2.5 * (point_xz.x * 0.2).sin() * (point_xz.y * 0.17).cos()
        + 0.5 * (point_xz.x * 0.53 + point_xz.y * 0.41).sin()
        + 10.0 * rim
}

pub(super) fn hills() -> TriangleMesh {
    let positions = (0..101 * 101).map(|index| grid(index, 101)).map(|p| p.with_y(height(p.xz()))).collect();
    let cells = (0..100).flat_map(|row| (0..100).map(move |column| row * 101 + column));
    TriangleMesh {
        positions,
        triangles: cells.flat_map(|i| [[i, i + 101, i + 1], [i + 1, i + 101, i + 102]]).collect(),
    }
}

/// 2,000 pieces of rubble falling on 100 m of hills made of 20,000 triangles.
pub fn terrain() -> Scene {
    let positions = (0..2000).map(|index| grid(index, 20) * Vec3::new(3.5, 2.0, 3.5) + Vec3::Y * 6.0);
    Scene { hills: Some(hills()), ..rubble(positions) }
}

/// 10,000 slanted rays from above the hills.
pub fn rays() -> Vec<Ray> {
    let mut rng = Rng::with_seed(2);
    let mut ray = |_| Ray {
        origin: (jitter(&mut rng) * 40.0).with_y(15.0),
        direction: jitter(&mut rng).with_y(-1.0).normalize(),
    };
    (0..10_000).map(&mut ray).collect()
}

/// 100,000 cubes asleep on a floor, and 100 balls rolling away from them.
pub fn idle() -> Scene {
    let sleeper =
        |index| Body { asleep: true, ..Body::new(Shape::Cuboid(Vec3::ONE), grid(index, 317) * 2.0 + Vec3::Y * 0.5) };
    let roller = |index| Body {
        velocity: Vec3::X * 3.0,
        ..Body::new(Shape::Sphere(0.5), Vec3::new(330.0, 0.5, index as f32 * 2.0))
    };
    let bodies = (0..100_000).map(sleeper).chain((0..100).map(roller)).collect();
    Scene { static_boxes: vec![floor(800.0)], bodies, ..Scene::default() }
}

/// The [`idle`] scene with a different width for every cube.
pub fn idle_varied() -> Scene {
    let mut scene = idle();
    for (index, body) in scene.bodies.iter_mut().enumerate().filter(|(_, body)| body.asleep) {
        body.shape = Shape::Cuboid(Vec3::ONE + Vec3::X * index as f32 * 1e-6);
    }
    scene
}

/// Chains of 20 links of 1 kg on ball joints, released from the horizontal. The last link's mass is `weight`.
pub fn chains(count: usize, weight: f32) -> Scene {
    let mut scene = Scene::default();
    for index in 0..count * LINKS {
        let link = index % LINKS;
        let anchor = Vec3::new(link as f32 * LINK_LENGTH, 0.0, (index / LINKS) as f32 * 2.0);
        let mass = Some(if link == LINKS - 1 { weight } else { 1.0 });
        scene.bodies.push(Body { mass, ..Body::new(Shape::Sphere(0.1), anchor + Vec3::X * LINK_LENGTH / 2.0) });
        scene.joints.push(BallJoint { a: index, b: (link > 0).then(|| index - 1), anchor });
    }
    scene
}

/// 500 characters on the bare hills, so that the row times controllers and nothing else.
pub fn characters() -> Scene {
    let characters = (0..500).map(|index| grid(index, 23) * 3.0).map(|p| p.with_y(height(p.xz()) + 1.2)).collect();
    Scene { hills: Some(hills()), characters, ..Scene::default() }
}

/// A character's desired velocity at a step: 3 m/s around its own circle.
pub fn walk_velocity(character: usize, step: usize) -> Vec3 {
    let heading = Vec2::from_angle(character as f32 + step as f32 * DT * TAU / 8.0) * 3.0;
    Vec3::new(heading.x, 0.0, heading.y)
}

/// The centres of a car's wheels when fully compressed. The first two steer.
pub const WHEELS: [Vec3; 4] =
    [Vec3::new(0.7, -0.2, 1.0), Vec3::new(-0.7, -0.2, 1.0), Vec3::new(0.7, -0.2, -1.0), Vec3::new(-0.7, -0.2, -1.0)];
pub const WHEEL_RADIUS: f32 = 0.35;
/// The suspension travel in metres. It is enough for the soft springs of Rapier's defaults, which sag 0.42 m.
pub const SUSPENSION_TRAVEL: f32 = 0.6;
pub const CAR_MASS: f32 = 1000.0;
/// The total drive force of all four wheels, in newtons.
pub const DRIVE_FORCE: f32 = 3000.0;
pub const MAX_STEER: f32 = 0.5;

/// 200 cars with room to drive, on the hills stretched to three times their width.
pub fn cars() -> Scene {
    let mut hills = hills();
    for point in &mut hills.positions {
        *point *= Vec3::new(3.0, 1.0, 3.0);
    }
    let positions = (0..200).map(|index| grid(index, 15) * 14.0).map(|p| p.with_y(height(p.xz() / 3.0) + 1.2));
    let car = |position| Body { mass: Some(CAR_MASS), ..Body::new(Shape::Cuboid(Vec3::new(1.4, 0.4, 2.8)), position) };
    Scene { hills: Some(hills), bodies: positions.map(car).collect(), cars: 200, ..Scene::default() }
}

pub struct Controls {
    pub throttle: f32,
    pub steer: f32,
}

/// A car's controls at a step and a speed. The car weaves from side to side at up to 6 m/s.
pub fn controls(car: usize, step: usize, speed: f32) -> Controls {
    Controls { throttle: if speed < 6.0 { 1.0 } else { 0.0 }, steer: 0.4 * (car as f32 + step as f32 * DT).sin() }
}
