//! The scenes, as plain data from which every engine builds the same world.

use std::f32::consts::{PI, TAU};

use fastrand::Rng;
use glam::{Vec2, Vec3, Vec3Swizzles};

/// The length of a step, in seconds.
pub const DT: f32 = 1.0 / 60.0;
/// What every surface has, in every engine. Nothing bounces.
pub const FRICTION: f32 = 0.5;
/// How fast spin decays, in every engine.
pub const ANGULAR_DRAG: f32 = 0.05;
/// The joints of one chain.
const LINKS: usize = 20;
const LINK_LENGTH: f32 = 0.5;

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// A box of this full size.
    Cuboid(Vec3),
    Sphere(f32),
    /// Along Y, with this radius and this height from tip to tip.
    Capsule(f32, f32),
    /// An index into [`Scene::hulls`].
    Hull(usize),
}

/// A dynamic body. It starts unrotated, and either asleep or unable to sleep.
#[derive(Clone, Copy)]
pub struct Body {
    pub shape: Shape,
    pub position: Vec3,
    pub velocity: Vec3,
    pub mass: f32,
    pub asleep: bool,
}

/// A static box.
pub struct Wall {
    pub position: Vec3,
    pub size: Vec3,
}

/// A static triangle mesh.
pub struct Hills {
    pub positions: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
}

/// A ball joint between two of [`Scene::bodies`], or between one and the world.
pub struct BallJoint {
    pub a: usize,
    pub b: Option<usize>,
    pub anchor: Vec3,
}

/// A joint with limits, in radians, between two of [`Scene::bodies`].
pub struct Limb {
    pub ends: [usize; 2],
    pub anchor: Vec3,
    /// The axis of its twist.
    pub axis: Vec3,
    pub twist: [f32; 2],
    /// `None` for a hinge.
    pub swing: Option<f32>,
}

#[derive(Default)]
pub struct Scene {
    pub walls: Vec<Wall>,
    pub hills: Option<Hills>,
    pub hulls: Vec<Vec<Vec3>>,
    pub bodies: Vec<Body>,
    pub joints: Vec<BallJoint>,
    pub limbs: Vec<Limb>,
    /// The centres of the characters.
    pub walkers: Vec<Vec3>,
    /// Whether every body is a car on [`WHEELS`].
    pub cars: bool,
    /// Whether every body reports its contacts.
    pub events: bool,
    /// Whether Topple's bodies opt out of the search for changes.
    pub unwatched: bool,
}

impl Body {
    fn new(shape: Shape, position: Vec3) -> Self {
        Self { shape, position, velocity: Vec3::ZERO, mass: 1.0, asleep: false }
    }
}

fn floor(width: f32) -> Wall {
    Wall { position: Vec3::new(0.0, -0.5, 0.0), size: Vec3::new(width, 1.0, width) }
}

/// Place `index` of square layers that are `side` places wide and centred on the Y axis, with a pitch of 1.
fn grid(index: usize, side: usize) -> Vec3 {
    let centre = (side - 1) as f32 / 2.0;
    Vec3::new((index % side) as f32 - centre, (index / (side * side)) as f32, (index / side % side) as f32 - centre)
}

fn jitter(rng: &mut Rng) -> Vec3 {
    Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0
}

/// Pyramids in a row, each of 1,240 cubes of side 2 in 15 square layers.
pub fn pyramids(count: usize) -> Scene {
    let mut scene = Scene { walls: vec![floor(100.0 * count as f32)], ..Scene::default() };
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
    Scene { walls: vec![floor(100.0)], bodies: (0..10).map(cube).collect(), ..Scene::default() }
}

/// Boxes, spheres and 16-point hulls in turn, each about 1 m across and a little off its place.
fn rubble(places: impl Iterator<Item = Vec3>) -> Scene {
    let mut rng = Rng::with_seed(1);
    let mut point = |index: usize| {
        let y = 1.0 - (index as f32 + 0.5) / 8.0;
        let around = Vec2::from_angle(index as f32 * PI * (3.0 - 5f32.sqrt())) * (1.0 - y * y).sqrt();
        (Vec3::new(around.x, y, around.y) + jitter(&mut rng) * 0.15).normalize() * 0.55
    };
    let hulls: Vec<Vec<Vec3>> = (0..8).map(|_| (0..16).map(&mut point).collect()).collect();
    let body = |(index, place): (usize, Vec3)| {
        let shapes = [Shape::Cuboid(Vec3::ONE), Shape::Sphere(0.5), Shape::Hull(index / 3 % hulls.len())];
        Body::new(shapes[index % 3], place + jitter(&mut rng) * 0.09)
    };
    Scene { bodies: places.enumerate().map(body).collect(), hulls, ..Scene::default() }
}

/// Rubble in layers of `side` by `side`, falling into a bin. A side of 16 makes the bin 22 m wide.
pub fn pile(count: usize, side: usize) -> Scene {
    let width = side as f32 * 22.0 / 16.0;
    let mut scene = rubble((0..count).map(|index| grid(index, side) * 1.3 + Vec3::Y));
    scene.walls.push(floor(100.0));
    for outward in [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z] {
        let size = (Vec3::splat(width + 2.0) - outward.abs() * (width + 1.0)).with_y(30.0);
        scene.walls.push(Wall { position: outward * (width + 1.0) / 2.0 + Vec3::Y * 15.0, size });
    }
    scene
}

/// The height of the hills. They rise at the rim, so that nothing rolls off and falls for free.
fn height(at: Vec2) -> f32 {
    let rim = (at.abs().max_element() / 50.0).powi(8);
    2.5 * (at.x * 0.2).sin() * (at.y * 0.17).cos() + 0.5 * (at.x * 0.53 + at.y * 0.41).sin() + 10.0 * rim
}

fn hills() -> Hills {
    let positions = (0..101 * 101).map(|index| grid(index, 101)).map(|p| p.with_y(height(p.xz()))).collect();
    let cells = (0..100).flat_map(|row| (0..100).map(move |column| row * 101 + column));
    Hills { positions, triangles: cells.flat_map(|i| [[i, i + 101, i + 1], [i + 1, i + 101, i + 102]]).collect() }
}

/// 2,000 pieces of rubble falling on 100 m of hills made of 20,000 triangles.
pub fn terrain() -> Scene {
    let places = (0..2000).map(|index| grid(index, 20) * Vec3::new(3.5, 2.0, 3.5) + Vec3::Y * 6.0);
    Scene { hills: Some(hills()), ..rubble(places) }
}

/// 10,000 slanted rays from above the hills, as origins and unit directions.
pub fn rays() -> Vec<(Vec3, Vec3)> {
    let mut rng = Rng::with_seed(2);
    let mut ray = |_| ((jitter(&mut rng) * 40.0).with_y(15.0), jitter(&mut rng).with_y(-1.0).normalize());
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
    Scene { walls: vec![floor(800.0)], bodies, ..Scene::default() }
}

/// As [`idle`], with no two cubes of one width.
pub fn idle_varied() -> Scene {
    let mut scene = idle();
    for (index, body) in scene.bodies.iter_mut().enumerate().filter(|(_, body)| body.asleep) {
        body.shape = Shape::Cuboid(Vec3::ONE + Vec3::X * index as f32 * 1e-6);
    }
    scene
}

/// Chains of 20 links of 1 kg on ball joints, let go from level. The last link weighs `weight`.
pub fn chains(count: usize, weight: f32) -> Scene {
    let mut scene = Scene::default();
    for index in 0..count * LINKS {
        let link = index % LINKS;
        let anchor = Vec3::new(link as f32 * LINK_LENGTH, 0.0, (index / LINKS) as f32 * 2.0);
        let mass = if link == LINKS - 1 { weight } else { 1.0 };
        scene.bodies.push(Body { mass, ..Body::new(Shape::Sphere(0.1), anchor + Vec3::X * LINK_LENGTH / 2.0) });
        scene.joints.push(BallJoint { a: index, b: (link > 0).then(|| index - 1), anchor });
    }
    scene
}

/// 125 ragdolls of 10 capsules and 70 kg, thrown on to a floor in five layers.
pub fn ragdolls() -> Scene {
    type Limits = ([f32; 2], Option<f32>);
    const BALL: Limits = ([-0.5, 0.5], Some(1.0));
    const NECK: Limits = ([-0.4, 0.4], Some(0.5));
    const ELBOW: Limits = ([-2.3, 0.0], None);
    const KNEE: Limits = ([0.0, 2.3], None);
    // Each has its parent, its X, the heights of its joint and of its far end, its radius, its mass and its limits.
    let parts = [
        (0, 0.0, [0.88, 1.52], 0.14, 22.0, NECK),
        (0, 0.0, [1.54, 1.8], 0.1, 6.0, NECK),
        (0, 0.23, [1.46, 1.16], 0.05, 5.5, BALL),
        (2, 0.23, [1.16, 0.8], 0.04, 2.5, ELBOW),
        (0, -0.23, [1.46, 1.16], 0.05, 5.5, BALL),
        (4, -0.23, [1.16, 0.8], 0.04, 2.5, ELBOW),
        (0, 0.1, [0.9, 0.48], 0.07, 8.5, BALL),
        (6, 0.1, [0.48, 0.0], 0.055, 4.5, KNEE),
        (0, -0.1, [0.9, 0.48], 0.07, 8.5, BALL),
        (8, -0.1, [0.48, 0.0], 0.055, 4.5, KNEE),
    ];
    let (mut scene, mut rng) = (Scene { walls: vec![floor(100.0)], ..Scene::default() }, Rng::with_seed(3));
    for doll in 0..125 {
        let base = grid(doll, 5) * Vec3::new(1.5, 2.0, 1.5) + jitter(&mut rng) * 0.08 + Vec3::Y * 0.5;
        let (first, thrown) = (scene.bodies.len(), jitter(&mut rng).with_y(0.0));
        for (index, (parent, x, [from, to], radius, mass, (twist, swing))) in parts.into_iter().enumerate() {
            let (shape, middle) = (Shape::Capsule(radius, f32::abs(to - from)), 0.5 * (from + to));
            let body = Body::new(shape, base + Vec3::new(x, middle, 0.0));
            scene.bodies.push(Body { mass, velocity: thrown * middle, ..body });
            let (anchor, axis) = (base + Vec3::new(x, from, 0.0), if swing.is_some() { Vec3::Y } else { Vec3::X });
            let limb = Limb { ends: [first + index, first + parent], anchor, axis, twist, swing };
            scene.limbs.extend((index > 0).then_some(limb));
        }
    }
    scene
}

/// 500 characters on the bare hills, so that the row times controllers and nothing else.
pub fn characters() -> Scene {
    let walkers = (0..500).map(|index| grid(index, 23) * 3.0).map(|p| p.with_y(height(p.xz()) + 1.2)).collect();
    Scene { hills: Some(hills()), walkers, ..Scene::default() }
}

/// The velocity that a character wishes for at a step: 3 m/s around a circle of its own.
pub fn wish(walker: usize, step: usize) -> Vec3 {
    let heading = Vec2::from_angle(walker as f32 + step as f32 * DT * TAU / 8.0) * 3.0;
    Vec3::new(heading.x, 0.0, heading.y)
}

/// The centres of a car's wheels when fully compressed. The first two steer.
pub const WHEELS: [Vec3; 4] =
    [Vec3::new(0.7, -0.2, 1.0), Vec3::new(-0.7, -0.2, 1.0), Vec3::new(0.7, -0.2, -1.0), Vec3::new(-0.7, -0.2, -1.0)];
pub const WHEEL_RADIUS: f32 = 0.35;
/// Enough for the soft springs of Rapier's defaults, which sag 0.42 m.
pub const TRAVEL: f32 = 0.6;
pub const CAR_MASS: f32 = 1000.0;
/// In newtons, for all four wheels.
pub const DRIVE: f32 = 3000.0;
pub const MAX_STEER: f32 = 0.5;

/// 200 cars with room to drive, on the hills stretched to three times their width.
pub fn cars() -> Scene {
    let mut hills = hills();
    hills.positions.iter_mut().for_each(|point| *point *= Vec3::new(3.0, 1.0, 3.0));
    let places = (0..200).map(|index| grid(index, 15) * 14.0).map(|p| p.with_y(height(p.xz() / 3.0) + 1.2));
    let car = |place| Body { mass: CAR_MASS, ..Body::new(Shape::Cuboid(Vec3::new(1.4, 0.4, 2.8)), place) };
    Scene { hills: Some(hills), bodies: places.map(car).collect(), cars: true, ..Scene::default() }
}

/// A car's throttle and steering at a step and a speed: it weaves about at up to 6 m/s.
pub fn controls(car: usize, step: usize, speed: f32) -> (f32, f32) {
    (if speed < 6.0 { 1.0 } else { 0.0 }, 0.4 * (car as f32 + step as f32 * DT).sin())
}

/// A body's place and turn, as an engine reports them.
pub type Pose = (Vec3, glam::Quat);

impl Scene {
    /// The largest sideways move of a body from its start, in metres.
    pub fn drift(&self, poses: &[Pose]) -> f32 {
        self.bodies.iter().zip(poses).map(|(body, pose)| (pose.0 - body.position).xz().length()).fold(0.0, f32::max)
    }

    /// How far the characters are from where they started, on average, in metres.
    pub fn progress(&self, poses: &[Pose]) -> f32 {
        let moves = self.walkers.iter().zip(&poses[self.bodies.len()..]).map(|(start, pose)| start.distance(pose.0));
        moves.sum::<f32>() / self.walkers.len() as f32
    }

    /// The same for the bodies.
    pub fn distance(&self, poses: &[Pose]) -> f32 {
        self.bodies.iter().zip(poses).map(|(body, pose)| body.position.distance(pose.0)).sum::<f32>()
            / self.bodies.len() as f32
    }

    /// How many bodies and characters have their centres under the ground.
    pub fn lost(&self, poses: &[Pose]) -> f32 {
        let ground = |at: Vec3| if self.hills.is_some() { height(at.xz()) } else { 0.0 };
        poses.iter().filter(|pose| pose.0.y < ground(pose.0) || !pose.0.is_finite()).count() as f32
    }

    /// The widest gap at a joint of a ragdoll, in millimetres.
    pub fn gap(&self, poses: &[Pose]) -> f32 {
        let gap = |limb: &Limb| {
            let [a, b] =
                limb.ends.map(|body| poses[body].0 + poses[body].1 * (limb.anchor - self.bodies[body].position));
            a.distance(b)
        };
        1e3 * self.limbs.iter().map(gap).fold(0.0, f32::max)
    }

    /// The gaps at the joints of the most stretched chain, as a percentage of its length.
    pub fn stretch(&self, poses: &[Pose]) -> f32 {
        let gap = |joint: &BallJoint| {
            let end = |body: usize| poses[body].0 + poses[body].1 * (joint.anchor - self.bodies[body].position);
            end(joint.a).distance(joint.b.map_or(joint.anchor, end))
        };
        let longest = self.joints.chunks(LINKS).map(|chain| chain.iter().map(gap).sum()).fold(0.0, f32::max);
        100.0 * longest / (LINKS as f32 * LINK_LENGTH)
    }
}
