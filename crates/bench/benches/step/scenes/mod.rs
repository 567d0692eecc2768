//! The scenes, as plain data from which every engine builds the same world.

mod checks;
mod costs;
pub mod suite;

use fastrand::Rng;
use glam::{Quat, Vec3};

pub use costs::*;

/// The length of a step, in seconds.
pub const DT: f32 = 1.0 / 60.0;
/// What every surface has, in every engine.
pub const FRICTION: f32 = 0.5;
/// How fast spin decays, in every engine.
pub const ANGULAR_DRAG: f32 = 0.05;
/// In kilograms a cubic metre, for a body with no mass of its own.
pub const DENSITY: f32 = 1000.0;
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
    /// The boxes of [`Scene::compound`].
    Compound,
}

/// A dynamic body. It starts unrotated.
#[derive(Clone, Copy)]
pub struct Body {
    pub shape: Shape,
    pub position: Vec3,
    pub velocity: Vec3,
    /// `None` takes it from [`DENSITY`].
    pub mass: Option<f32>,
    pub asleep: bool,
}

/// A static box.
pub struct Wall {
    pub position: Vec3,
    pub size: Vec3,
}

/// A box that is part of a body.
pub struct Part {
    pub position: Vec3,
    pub rotation: Quat,
    pub size: Vec3,
}

/// A kinematic body, which the game puts in its place in each step.
#[derive(Clone, Copy)]
pub struct Mover {
    pub shape: Shape,
    pub position: Vec3,
    /// How far it goes before it comes back.
    pub stroke: Vec3,
    /// In radians a second.
    pub spin: Vec3,
}

/// What a game does in each step.
#[derive(Clone)]
pub struct Play {
    /// So many of the first bodies are steered by [`wish`].
    pub steered: usize,
    rays: Vec<(Vec3, Vec3)>,
    shots: Vec<Body>,
}

impl Play {
    const RAYS: usize = 200;
    const SHOTS: usize = 10;
    /// With more shots than this in the air, the oldest are despawned.
    pub const MOST_SHOTS: usize = 200;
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
    pub compound: Vec<Part>,
    pub bodies: Vec<Body>,
    pub movers: Vec<Mover>,
    pub sensors: Vec<Wall>,
    pub joints: Vec<BallJoint>,
    pub limbs: Vec<Limb>,
    /// The centres of the characters.
    pub walkers: Vec<Vec3>,
    pub play: Option<Play>,
    /// Of every surface.
    pub restitution: f32,
    /// Whether bodies that start awake may fall asleep.
    pub sleep: bool,
    /// Whether every body is a car on [`WHEELS`].
    pub cars: bool,
    /// Whether every body reports its contacts.
    pub events: bool,
    /// Whether Topple's bodies opt out of the search for changes.
    pub unwatched: bool,
}

impl Body {
    fn new(shape: Shape, position: Vec3) -> Self {
        Self { shape, position, velocity: Vec3::ZERO, mass: Some(1.0), asleep: false }
    }

    fn dense(shape: Shape, position: Vec3) -> Self {
        Self { mass: None, ..Self::new(shape, position) }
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

/// A body's place and turn, as an engine reports them.
pub type Pose = (Vec3, Quat);

impl Mover {
    /// Where it is after so many steps.
    pub fn pose(&self, steps: usize) -> Pose {
        let time = steps as f32 * DT;
        (self.position + self.stroke * 0.5 * (1.0 - time.cos()), Quat::from_scaled_axis(self.spin * time))
    }
}

impl Play {
    /// The rays to cast after a step.
    pub fn rays(&self, step: usize) -> &[(Vec3, Vec3)] {
        &self.rays[step * Self::RAYS % self.rays.len()..][..Self::RAYS]
    }

    /// The bodies to spawn before a step.
    pub fn shots(&self, step: usize) -> &[Body] {
        &self.shots[step * Self::SHOTS % self.shots.len()..][..Self::SHOTS]
    }
}
