//! Scenes of the kinds that other engines are benchmarked with. Bodies may sleep, and take their masses from density.

use std::f32::consts::TAU;

use fastrand::Rng;
use glam::{Quat, Vec3};

use super::{
    BallJoint, Body, Limb, Mover, Part, Play, Scene, Shape, Wall, floor, grid, hills, jitter, pyramids, rubble,
};

fn empty() -> Scene {
    Scene { sleep: true, ..Scene::default() }
}

fn on_floor(bodies: impl IntoIterator<Item = Body>) -> Scene {
    Scene { walls: vec![floor(300.0)], bodies: bodies.into_iter().collect(), ..empty() }
}

/// A flat pyramid of 1 m cubes.
fn bricks(rows: usize, base: Vec3) -> impl Iterator<Item = Body> {
    (0..rows).flat_map(move |row| {
        let place = move |index| grid(index, rows - row).with_z(0.0) + Vec3::Y * (row as f32 + 0.5);
        (0..rows - row).map(move |index| Body::dense(Shape::Cuboid(Vec3::ONE), base + place(index)))
    })
}

/// One flat pyramid.
pub fn wall(rows: usize) -> Scene {
    on_floor(bricks(rows, Vec3::ZERO))
}

/// `side` by `side` flat pyramids of 10 rows.
pub fn many_walls(side: usize) -> Scene {
    on_floor((0..side * side).flat_map(|index| bricks(10, grid(index, side) * Vec3::new(12.0, 0.0, 4.0))))
}

/// 1,240 cubes of side 2 in 15 square layers, with 0.5 m under each layer.
pub fn dropped_pyramid() -> Scene {
    let raised = |at: Vec3| at.with_y((at.y + 1.0) * 1.25 - 1.0);
    on_floor(pyramids(1).bodies.iter().map(|body| Body::dense(body.shape, raised(body.position))))
}

/// 1,146 planks of 0.2 by 1 by 4 m, on edge, in 30 layers that cross and narrow towards the top.
pub fn plank_tower() -> Scene {
    // How many planks lie end to end across a tier, and how many layers it has.
    let tiers = [(5, 3), (4, 8), (3, 14), (2, 5)];
    let layers = tiers.into_iter().flat_map(|(across, layers)| std::iter::repeat_n(across, layers));
    on_floor(layers.enumerate().flat_map(|(layer, across)| {
        let turned = move |v: Vec3| if layer % 2 == 0 { v } else { Vec3::new(v.z, v.y, v.x) };
        let (width, gaps) = (4.0 * across as f32 - 0.2, 3 * across);
        (0..(gaps + 1) * across).map(move |index| {
            let x = width * ((index / across) as f32 / gaps as f32 - 0.5);
            let place = Vec3::new(x, layer as f32 + 0.5, 4.0 * grid(index % across, across).x);
            Body::dense(Shape::Cuboid(turned(Vec3::new(0.2, 1.0, 4.0))), turned(place))
        })
    }))
}

/// A curtain of 40 by 40 balls on ball joints, which hangs by its top row and is set swaying.
pub fn joint_grid() -> Scene {
    const SIDE: usize = 40;
    let mut scene = empty();
    for index in 0..SIDE * SIDE {
        let (column, row) = (index % SIDE, index / SIDE);
        let (place, velocity) = (Vec3::new(column as f32, -(row as f32), 0.0), Vec3::Z * 0.05 * row as f32);
        scene.bodies.push(Body { velocity, ..Body::dense(Shape::Sphere(0.4), place) });
        scene.joints.push(BallJoint { a: index, b: index.checked_sub(SIDE), anchor: place + Vec3::Y * 0.5 });
        if column > 0 {
            scene.joints.push(BallJoint { a: index, b: Some(index - 1), anchor: place - Vec3::X * 0.5 });
        }
    }
    scene
}

/// Adds a ragdoll of 10 capsules that stands at `base`, and is toppling.
fn add_ragdoll(scene: &mut Scene, base: Vec3, rng: &mut Rng) {
    type Limits = ([f32; 2], Option<f32>);
    const BALL: Limits = ([-0.5, 0.5], Some(1.0));
    const NECK: Limits = ([-0.4, 0.4], Some(0.5));
    const ELBOW: Limits = ([-2.3, 0.0], None);
    const KNEE: Limits = ([0.0, 2.3], None);
    // Each has its parent, its X, the heights of its joint and of its far end, its radius and its limits.
    let parts = [
        (0, 0.0, [0.88, 1.52], 0.14, NECK),
        (0, 0.0, [1.54, 1.8], 0.1, NECK),
        (0, 0.23, [1.46, 1.16], 0.05, BALL),
        (2, 0.23, [1.16, 0.8], 0.04, ELBOW),
        (0, -0.23, [1.46, 1.16], 0.05, BALL),
        (4, -0.23, [1.16, 0.8], 0.04, ELBOW),
        (0, 0.1, [0.9, 0.48], 0.07, BALL),
        (6, 0.1, [0.48, 0.0], 0.055, KNEE),
        (0, -0.1, [0.9, 0.48], 0.07, BALL),
        (8, -0.1, [0.48, 0.0], 0.055, KNEE),
    ];
    let base = base + jitter(rng) * 0.08 + Vec3::Y * 0.5;
    let (first, thrown) = (scene.bodies.len(), jitter(rng).with_y(0.0));
    for (index, (parent, x, [from, to], radius, (twist, swing))) in parts.into_iter().enumerate() {
        let (shape, middle) = (Shape::Capsule(radius, f32::abs(to - from)), 0.5 * (from + to));
        scene.bodies.push(Body { velocity: thrown * middle, ..Body::dense(shape, base + Vec3::new(x, middle, 0.0)) });
        let (anchor, axis) = (base + Vec3::new(x, from, 0.0), if swing.is_some() { Vec3::Y } else { Vec3::X });
        let limb = Limb { ends: [first + index, first + parent], anchor, axis, twist, swing };
        scene.limbs.extend((index > 0).then_some(limb));
    }
}

/// 125 ragdolls, dropped in five layers.
pub fn ragdolls() -> Scene {
    let (mut scene, mut rng) = (on_floor([]), Rng::with_seed(3));
    (0..125).for_each(|index| add_ragdoll(&mut scene, grid(index, 5) * Vec3::new(1.5, 2.0, 1.5), &mut rng));
    scene
}

/// 25 small walls, and 9 ragdolls that touch neither them nor each other.
pub fn walls_and_ragdolls() -> Scene {
    let (mut scene, mut rng) = (many_walls(5), Rng::with_seed(3));
    (0..9).for_each(|index| add_ragdoll(&mut scene, grid(index, 3) * 6.0 + Vec3::Z * 30.0, &mut rng));
    scene
}

/// To the outside of its staves, in metres.
pub(super) const DRUM_RADIUS: f32 = 5.5;
pub(super) const DRUM_LENGTH: f32 = 18.0;

/// 1,728 cubes of 0.4 m in a kinematic drum of 24 staves and 4 paddles, with open ends, which turns at 25° a second.
pub fn washer() -> Scene {
    let around = |count: usize, radius: f32, width: f32, depth: f32| {
        (0..count).map(move |index| {
            let rotation = Quat::from_rotation_z(TAU * index as f32 / count as f32);
            Part { position: rotation * Vec3::Y * radius, rotation, size: Vec3::new(width, depth, DRUM_LENGTH) }
        })
    };
    let compound = around(24, DRUM_RADIUS - 0.25, 1.45, 0.5).chain(around(4, DRUM_RADIUS - 0.9, 0.3, 0.8)).collect();
    let drum = Mover { shape: Shape::Compound, position: Vec3::ZERO, stroke: Vec3::ZERO, spin: Vec3::Z * TAU / 14.4 };
    let cube = |index| Body::dense(Shape::Cuboid(Vec3::splat(0.4)), (grid(index, 12) - Vec3::Y * 5.5) * 0.5);
    Scene { bodies: (0..1728).map(cube).collect(), compound, movers: vec![drum], ..empty() }
}

/// 512 U-shapes of three boxes, 2 m across, falling on the hills in eight layers.
pub fn compounds() -> Scene {
    let part = |x, y, size| Part { position: Vec3::new(x, y, 0.0), rotation: Quat::IDENTITY, size };
    let (base, arm) = (Vec3::new(2.0, 0.4, 0.4), Vec3::new(0.4, 1.6, 0.4));
    let compound = vec![part(0.0, 0.0, base), part(-0.8, 1.0, arm), part(0.8, 1.0, arm)];
    let mut rng = Rng::with_seed(4);
    let body = |index| Body::dense(Shape::Compound, grid(index, 8) * 2.6 + jitter(&mut rng) * 0.2 + Vec3::Y * 4.0);
    Scene { hills: Some(hills()), bodies: (0..512).map(body).collect(), compound, ..empty() }
}

/// 1,764 bouncy boxes, spheres, hulls and capsules, falling on the hills in four layers.
pub fn convex_on_mesh() -> Scene {
    let mut scene = rubble((0..1764).map(|index| grid(index, 21) * Vec3::new(3.5, 2.0, 3.5) + Vec3::Y * 6.0));
    scene.bodies.iter_mut().step_by(4).for_each(|body| body.shape = Shape::Capsule(0.35, 1.4));
    scene.bodies.iter_mut().for_each(|body| body.mass = None);
    Scene { hills: Some(hills()), restitution: 0.6, sleep: true, ..scene }
}

/// A level of 5,000 static boxes. Between them are 500 sleeping props, 50 balls that are steered in and out of 50
/// sensors, and 20 lifts. Each step casts 200 rays and spawns 10 shots, which last for 20 steps.
pub fn game() -> Scene {
    let (mut scene, mut rng) = (on_floor([]), Rng::with_seed(5));
    for index in 0..5000 {
        let size = Vec3::new(rng.u8(1..=2).into(), rng.u8(1..=4).into(), rng.u8(1..=2).into());
        scene.walls.push(Wall { position: grid(index, 71) * 4.0 + Vec3::Y * size.y / 2.0, size });
    }
    let mut spots: Vec<Vec3> = (0..70 * 70).map(|index| grid(index, 70) * 4.0).collect();
    rng.shuffle(&mut spots);
    let (starts, props, lifts, free) = (&spots[..50], &spots[50..550], &spots[550..570], &spots[570..]);

    scene.bodies.extend(starts.iter().map(|at| Body::dense(Shape::Sphere(0.4), at.with_y(0.4))));
    scene.sensors.extend(starts.iter().map(|at| Wall { position: at.with_y(1.0), size: Vec3::splat(1.8) }));
    let prop = |at: &Vec3| Body { asleep: true, ..Body::dense(Shape::Cuboid(Vec3::splat(0.8)), at.with_y(0.4)) };
    scene.bodies.extend(props.iter().map(prop));
    let (shape, stroke) = (Shape::Cuboid(Vec3::new(1.8, 0.2, 1.8)), Vec3::Y * 3.0);
    scene.movers.extend(lifts.iter().map(|at| Mover { shape, position: at.with_y(0.2), stroke, spin: Vec3::ZERO }));

    let mut aim = |_| (free[rng.usize(..free.len())].with_y(1.5), jitter(&mut rng).with_y(-0.1).normalize());
    let rays = (0..100 * Play::RAYS).map(&mut aim).collect();
    let shot = |(from, along): (Vec3, Vec3)| Body { velocity: along * 10.0, ..Body::dense(Shape::Sphere(0.1), from) };
    let shots = (0..600 * Play::SHOTS).map(aim).map(shot).collect();
    Scene { play: Some(Play { steered: starts.len(), rays, shots }), ..scene }
}
