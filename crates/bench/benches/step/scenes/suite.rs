//! Scenes of the kinds that other engines are benchmarked with. Bodies may sleep, and take their masses from density.

use std::f32::consts::TAU;

use fastrand::Rng;
use glam::{Quat, Vec3};

use super::{
    BallJoint, Body, CAR_MASS, CompoundPart, Gameplay, LimitedJoint, Mover, Ray, Scene, Shape, StaticBox, floor, grid,
    hills, jitter, pyramids, rubble,
};

fn empty() -> Scene {
    Scene { sleep: true, ..Scene::default() }
}

fn on_floor(bodies: impl IntoIterator<Item = Body>) -> Scene {
    Scene { static_boxes: vec![floor(300.0)], bodies: bodies.into_iter().collect(), ..empty() }
}

/// A flat pyramid of 1 m cubes.
fn bricks(rows: usize, base: Vec3) -> impl Iterator<Item = Body> {
    (0..rows).flat_map(move |row| {
        let position = move |index| grid(index, rows - row).with_z(0.0) + Vec3::Y * (row as f32 + 0.5);
        (0..rows - row).map(move |index| Body::with_density(Shape::Cuboid(Vec3::ONE), base + position(index)))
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
    let raised = |position: Vec3| position.with_y((position.y + 1.0) * 1.25 - 1.0);
    on_floor(pyramids(1).bodies.iter().map(|body| Body::with_density(body.shape, raised(body.position))))
}

/// 1,146 planks of 0.2 by 1 by 4 m, on edge, in 30 layers that cross and narrow towards the top.
pub fn plank_tower() -> Scene {
    // How many planks lie end to end across a tier, and how many layers it has.
    let tiers = [(5, 3), (4, 8), (3, 14), (2, 5)];
    let layers = tiers.into_iter().flat_map(|(across, layers)| std::iter::repeat_n(across, layers));
    on_floor(layers.enumerate().flat_map(|(layer, across)| {
        let oriented = move |v: Vec3| if layer % 2 == 0 { v } else { Vec3::new(v.z, v.y, v.x) };
        let width = 4.0 * across as f32 - 0.2;
        let gaps = 3 * across;
        (0..(gaps + 1) * across).map(move |index| {
            let x = width * ((index / across) as f32 / gaps as f32 - 0.5);
            let position = Vec3::new(x, layer as f32 + 0.5, 4.0 * grid(index % across, across).x);
            Body::with_density(Shape::Cuboid(oriented(Vec3::new(0.2, 1.0, 4.0))), oriented(position))
        })
    }))
}

/// A curtain of 40 by 40 balls on ball joints, which hangs by its top row and is set swaying.
pub fn joint_grid() -> Scene {
    const SIDE: usize = 40;
    let mut scene = empty();
    for index in 0..SIDE * SIDE {
        let column = index % SIDE;
        let row = index / SIDE;
        let position = Vec3::new(column as f32, -(row as f32), 0.0);
        let velocity = Vec3::Z * 0.05 * row as f32;
        scene.bodies.push(Body { velocity, ..Body::with_density(Shape::Sphere(0.4), position) });
        scene.joints.push(BallJoint { a: index, b: index.checked_sub(SIDE), anchor: position + Vec3::Y * 0.5 });
        if column > 0 {
            scene.joints.push(BallJoint { a: index, b: Some(index - 1), anchor: position - Vec3::X * 0.5 });
        }
    }
    scene
}

/// The limits of a ragdoll's joint, in radians.
#[derive(Clone, Copy)]
struct Limits {
    twist: [f32; 2],
    /// `None` for a hinge.
    swing: Option<f32>,
}

/// One upright capsule of a ragdoll, and the joint to its parent.
struct RagdollPart {
    parent: usize,
    x: f32,
    /// The height of the joint.
    joint_y: f32,
    /// The height of the end that is away from the joint.
    end_y: f32,
    radius: f32,
    limits: Limits,
}

const BALL: Limits = Limits { twist: [-0.5, 0.5], swing: Some(1.0) };
const NECK: Limits = Limits { twist: [-0.4, 0.4], swing: Some(0.5) };
const ELBOW: Limits = Limits { twist: [-2.3, 0.0], swing: None };
const KNEE: Limits = Limits { twist: [0.0, 2.3], swing: None };

/// The trunk, the head, two arms and two legs. The trunk is the root, so its `parent` and `limits` are unused.
const RAGDOLL: [RagdollPart; 10] = [
    RagdollPart { parent: 0, x: 0.0, joint_y: 0.88, end_y: 1.52, radius: 0.14, limits: NECK },
    RagdollPart { parent: 0, x: 0.0, joint_y: 1.54, end_y: 1.8, radius: 0.1, limits: NECK },
    RagdollPart { parent: 0, x: 0.23, joint_y: 1.46, end_y: 1.16, radius: 0.05, limits: BALL },
    RagdollPart { parent: 2, x: 0.23, joint_y: 1.16, end_y: 0.8, radius: 0.04, limits: ELBOW },
    RagdollPart { parent: 0, x: -0.23, joint_y: 1.46, end_y: 1.16, radius: 0.05, limits: BALL },
    RagdollPart { parent: 4, x: -0.23, joint_y: 1.16, end_y: 0.8, radius: 0.04, limits: ELBOW },
    RagdollPart { parent: 0, x: 0.1, joint_y: 0.9, end_y: 0.48, radius: 0.07, limits: BALL },
    RagdollPart { parent: 6, x: 0.1, joint_y: 0.48, end_y: 0.0, radius: 0.055, limits: KNEE },
    RagdollPart { parent: 0, x: -0.1, joint_y: 0.9, end_y: 0.48, radius: 0.07, limits: BALL },
    RagdollPart { parent: 8, x: -0.1, joint_y: 0.48, end_y: 0.0, radius: 0.055, limits: KNEE },
];

/// Adds a ragdoll of 10 capsules that stands at `base`, and is toppling.
fn add_ragdoll(scene: &mut Scene, base: Vec3, rng: &mut Rng) {
    let base = base + jitter(rng) * 0.08 + Vec3::Y * 0.5;
    let first = scene.bodies.len();
    let velocity_per_height = jitter(rng).with_y(0.0);
    for (index, part) in RAGDOLL.iter().enumerate() {
        let shape = Shape::Capsule { radius: part.radius, height: (part.end_y - part.joint_y).abs() };
        let middle = 0.5 * (part.joint_y + part.end_y);
        let position = base + Vec3::new(part.x, middle, 0.0);
        scene.bodies.push(Body { velocity: velocity_per_height * middle, ..Body::with_density(shape, position) });
        if index > 0 {
            let Limits { twist, swing } = part.limits;
            let anchor = base + Vec3::new(part.x, part.joint_y, 0.0);
            let axis = if swing.is_some() { Vec3::Y } else { Vec3::X };
            scene.limited_joints.push(LimitedJoint {
                ends: [first + index, first + part.parent],
                anchor,
                axis,
                twist,
                swing,
            });
        }
    }
}

/// 125 ragdolls, dropped in five layers.
pub fn ragdolls() -> Scene {
    let mut scene = on_floor([]);
    let mut rng = Rng::with_seed(3);
    for index in 0..125 {
        add_ragdoll(&mut scene, grid(index, 5) * Vec3::new(1.5, 2.0, 1.5), &mut rng);
    }
    scene
}

/// 25 small walls, and 9 ragdolls that touch neither them nor each other.
pub fn walls_and_ragdolls() -> Scene {
    let mut scene = many_walls(5);
    let mut rng = Rng::with_seed(3);
    for index in 0..9 {
        add_ragdoll(&mut scene, grid(index, 3) * 6.0 + Vec3::Z * 30.0, &mut rng);
    }
    scene
}

/// The outer radius of the washer's drum, in metres.
pub(super) const DRUM_RADIUS: f32 = 5.5;
pub(super) const DRUM_LENGTH: f32 = 18.0;

/// 1,728 cubes of 0.4 m in a kinematic drum of 24 staves and 4 paddles, with open ends, rotating at 25° a second.
pub fn washer() -> Scene {
    let around = |count: usize, radius: f32, width: f32, depth: f32| {
        (0..count).map(move |index| {
            let rotation = Quat::from_rotation_z(TAU * index as f32 / count as f32);
            CompoundPart { position: rotation * Vec3::Y * radius, rotation, size: Vec3::new(width, depth, DRUM_LENGTH) }
        })
    };
    let compound = around(24, DRUM_RADIUS - 0.25, 1.45, 0.5).chain(around(4, DRUM_RADIUS - 0.9, 0.3, 0.8)).collect();
    let drum = Mover {
        shape: Shape::Compound,
        position: Vec3::ZERO,
        stroke: Vec3::ZERO,
        angular_velocity: Vec3::Z * TAU / 14.4,
    };
    let cube = |index| Body::with_density(Shape::Cuboid(Vec3::splat(0.4)), (grid(index, 12) - Vec3::Y * 5.5) * 0.5);
    Scene { bodies: (0..1728).map(cube).collect(), compound, movers: vec![drum], ..empty() }
}

/// 512 U-shapes of three boxes, 2 m across, falling on the hills in eight layers.
pub fn compounds() -> Scene {
    let part = |x, y, size| CompoundPart { position: Vec3::new(x, y, 0.0), rotation: Quat::IDENTITY, size };
    let base = Vec3::new(2.0, 0.4, 0.4);
    let arm = Vec3::new(0.4, 1.6, 0.4);
    let compound = vec![part(0.0, 0.0, base), part(-0.8, 1.0, arm), part(0.8, 1.0, arm)];
    let mut rng = Rng::with_seed(4);
    let body =
        |index| Body::with_density(Shape::Compound, grid(index, 8) * 2.6 + jitter(&mut rng) * 0.2 + Vec3::Y * 4.0);
    Scene { hills: Some(hills()), bodies: (0..512).map(body).collect(), compound, ..empty() }
}

/// 1,764 bouncy boxes, spheres, hulls and capsules, falling on the hills in four layers.
pub fn convex_on_mesh() -> Scene {
    let mut scene = rubble((0..1764).map(|index| grid(index, 21) * Vec3::new(3.5, 2.0, 3.5) + Vec3::Y * 6.0));
    for body in scene.bodies.iter_mut().step_by(4) {
        body.shape = Shape::Capsule { radius: 0.35, height: 1.4 };
    }
    for body in &mut scene.bodies {
        body.mass = None;
    }
    Scene { hills: Some(hills()), restitution: 0.6, sleep: true, ..scene }
}

/// A level of 5,000 static boxes. Between them are 500 sleeping props, 50 balls that are steered in and out of 50
/// sensors, and 20 lifts. Each step casts 200 rays and spawns 10 shots, which last for 20 steps.
pub fn game() -> Scene {
    let mut scene = on_floor([]);
    let mut rng = Rng::with_seed(5);
    for index in 0..5000 {
        let size = Vec3::new(rng.u8(1..=2).into(), rng.u8(1..=4).into(), rng.u8(1..=2).into());
        scene.static_boxes.push(StaticBox { position: grid(index, 71) * 4.0 + Vec3::Y * size.y / 2.0, size });
    }
    let mut spots: Vec<Vec3> = (0..70 * 70).map(|index| grid(index, 70) * 4.0).collect();
    rng.shuffle(&mut spots);
    let starts = &spots[..50];
    let props = &spots[50..550];
    let lifts = &spots[550..570];
    let free = &spots[570..];

    scene.bodies.extend(starts.iter().map(|position| Body::with_density(Shape::Sphere(0.4), position.with_y(0.4))));
    scene
        .sensors
        .extend(starts.iter().map(|position| StaticBox { position: position.with_y(1.0), size: Vec3::splat(1.8) }));
    let prop = |position: &Vec3| Body {
        asleep: true,
        ..Body::with_density(Shape::Cuboid(Vec3::splat(0.8)), position.with_y(0.4))
    };
    scene.bodies.extend(props.iter().map(prop));
    let shape = Shape::Cuboid(Vec3::new(1.8, 0.2, 1.8));
    let stroke = Vec3::Y * 3.0;
    scene.movers.extend(lifts.iter().map(|position| Mover {
        shape,
        position: position.with_y(0.2),
        stroke,
        angular_velocity: Vec3::ZERO,
    }));

    let mut random_ray = |_| Ray {
        origin: free[rng.usize(..free.len())].with_y(1.5),
        direction: jitter(&mut rng).with_y(-0.1).normalize(),
    };
    let rays = (0..100 * Gameplay::RAYS).map(&mut random_ray).collect();
    let shot = |ray: Ray| Body { velocity: ray.direction * 10.0, ..Body::with_density(Shape::Sphere(0.1), ray.origin) };
    let shots = (0..600 * Gameplay::SHOTS).map(random_ray).map(shot).collect();
    Scene { gameplay: Some(Gameplay { steered: starts.len(), rays, shots }), ..scene }
}

/// A town square. 8 cars drive through 80 breakable crates, and 50 characters of 80 kg walk among 400 props and 10 ragdolls.
pub fn whole_game() -> Scene {
    const CARS: usize = 8;
    let mut rng = Rng::with_seed(6);
    let lane = |car: usize, z: f32| Vec3::new(30.0 + 8.0 * car as f32, 0.0, z);
    let weighing = |mass: f32, shape: Shape, position: Vec3| Body { mass: Some(mass), ..Body::new(shape, position) };
    let chassis = Shape::Cuboid(Vec3::new(1.4, 0.4, 2.8));
    let mut scene = on_floor((0..CARS).map(|car| weighing(CAR_MASS, chassis, lane(car, 0.0).with_y(1.0))));
    for index in 0..10 * CARS {
        let position = lane(index % CARS, 8.0 + 4.0 * (index / CARS) as f32) + jitter(&mut rng).with_y(0.5);
        scene.breakables.push(weighing(30.0, Shape::Cuboid(Vec3::ONE), position));
    }
    for index in 0..400 {
        let size = 0.2 + 0.1 * (index % 5) as f32;
        let shape = if index % 4 == 0 { Shape::Sphere(0.5 * size) } else { Shape::Cuboid(Vec3::splat(size)) };
        let position = grid(index, 20) * 2.0 + (jitter(&mut rng) * 0.4).with_y(0.5 * size);
        scene.bodies.push(weighing(100.0 * size.powi(3), shape, position));
    }
    for index in 0..10 {
        add_ragdoll(&mut scene, grid(index, 4) * 8.0, &mut rng);
    }
    let characters = (0..50).map(|index| grid(index, 8) * 4.0 + Vec3::new(2.0, 1.0, 0.0)).collect();
    Scene { cars: CARS, characters, character_mass: Some(80.0), ..scene }
}
