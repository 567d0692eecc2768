//! The scenes, as plain data from which every engine builds the same world.

mod checks;
mod costs;
pub mod suite;

use fastrand::Rng;
use glam::{Quat, Vec3};

pub use costs::*;

/// The length of a step, in seconds.
pub const DT: f32 = 1.0 / 60.0;
/// The friction coefficient of every surface, in every engine.
pub const FRICTION: f32 = 0.5;
/// The angular damping of every body, per second, in every engine.
pub const ANGULAR_DRAG: f32 = 0.05;
/// The density of a body with no explicit mass, in kg/m³.
pub const DENSITY: f32 = 1000.0;
/// The strength of a breakable, in N·s.
pub const BREAKING_IMPULSE: f32 = 100.0;
/// The number of links, and of joints, in one chain.
const LINKS: usize = 20;
const LINK_LENGTH: f32 = 0.5;

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// A box of this full size.
    Cuboid(Vec3),
    Sphere(f32),
    /// A capsule along Y. Its height is from tip to tip.
    Capsule {
        radius: f32,
        height: f32,
    },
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
    /// With `None`, the mass follows from [`DENSITY`].
    pub mass: Option<f32>,
    pub asleep: bool,
}

/// A static box.
pub struct StaticBox {
    pub position: Vec3,
    pub size: Vec3,
}

/// A box that is part of a body.
pub struct CompoundPart {
    pub position: Vec3,
    pub rotation: Quat,
    pub size: Vec3,
}

/// A kinematic body, whose pose the game sets in each step.
#[derive(Clone, Copy)]
pub struct Mover {
    pub shape: Shape,
    pub position: Vec3,
    /// The body's greatest displacement as it moves back and forth.
    pub stroke: Vec3,
    /// The angular velocity, in rad/s.
    pub angular_velocity: Vec3,
}

/// What a game does in each step.
#[derive(Clone)]
pub struct Gameplay {
    /// This many bodies from the start of the list are steered by [`walk_velocity`].
    pub steered: usize,
    rays: Vec<Ray>,
    shots: Vec<Body>,
}

impl Gameplay {
    const RAYS: usize = 200;
    const SHOTS: usize = 10;
    /// With more shots than this in the air, the oldest are despawned.
    pub const MAX_SHOTS: usize = 200;
}

/// A static triangle mesh.
pub struct TriangleMesh {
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
pub struct LimitedJoint {
    pub ends: [usize; 2],
    pub anchor: Vec3,
    /// The twist axis.
    pub axis: Vec3,
    pub twist: [f32; 2],
    /// The half angle of the swing cone, or `None` for a hinge.
    pub swing: Option<f32>,
}

#[derive(Default)]
pub struct Scene {
    pub static_boxes: Vec<StaticBox>,
    pub hills: Option<TriangleMesh>,
    pub hulls: Vec<Vec<Vec3>>,
    pub compound: Vec<CompoundPart>,
    pub bodies: Vec<Body>,
    pub movers: Vec<Mover>,
    pub sensors: Vec<StaticBox>,
    pub joints: Vec<BallJoint>,
    pub limited_joints: Vec<LimitedJoint>,
    /// The centres of the characters.
    pub characters: Vec<Vec3>,
    pub gameplay: Option<Gameplay>,
    /// The restitution of every surface.
    pub restitution: f32,
    /// Whether bodies that start awake may fall asleep.
    pub sleep: bool,
    /// This many bodies from the start of the list are cars on [`WHEELS`].
    pub cars: usize,
    /// Bodies that break at a blow of [`BREAKING_IMPULSE`] in Topple, and stay whole in the other engines.
    /// No check looks at them.
    pub breakables: Vec<Body>,
    /// The mass of each character, in the engines that give it one.
    pub character_mass: Option<f32>,
    /// Whether every body reports its contacts.
    pub events: bool,
    /// Whether Topple's bodies opt out of the search for changes.
    pub unwatched: bool,
}

impl Body {
    fn new(shape: Shape, position: Vec3) -> Self {
        Self { shape, position, velocity: Vec3::ZERO, mass: Some(1.0), asleep: false }
    }

    fn with_density(shape: Shape, position: Vec3) -> Self {
        Self { mass: None, ..Self::new(shape, position) }
    }
}

fn floor(width: f32) -> StaticBox {
    StaticBox { position: Vec3::new(0.0, -0.5, 0.0), size: Vec3::new(width, 1.0, width) }
}

/// Position number `index` in a stack of square layers, `side` by `side`, centred on the Y axis with a spacing of 1.
fn grid(index: usize, side: usize) -> Vec3 {
    let centre = (side - 1) as f32 / 2.0;
    Vec3::new((index % side) as f32 - centre, (index / (side * side)) as f32, (index / side % side) as f32 - centre)
}

fn jitter(rng: &mut Rng) -> Vec3 {
    Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0
}

/// A body's position and rotation, as an engine reports them.
#[derive(Clone, Copy)]
pub struct Pose {
    pub position: Vec3,
    pub rotation: Quat,
}

#[derive(Clone, Copy)]
pub struct Ray {
    pub origin: Vec3,
    /// A unit vector.
    pub direction: Vec3,
}

impl Mover {
    /// The mover's pose after `steps` steps.
    pub fn pose(&self, steps: usize) -> Pose {
        let time = steps as f32 * DT;
        Pose {
            position: self.position + self.stroke * 0.5 * (1.0 - time.cos()),
            rotation: Quat::from_scaled_axis(self.angular_velocity * time),
        }
    }
}

impl Gameplay {
    /// The rays to cast after a step.
    pub fn rays(&self, step: usize) -> &[Ray] {
        &self.rays[step * Self::RAYS % self.rays.len()..][..Self::RAYS]
    }

    /// The bodies to spawn before a step.
    pub fn shots(&self, step: usize) -> &[Body] {
        &self.shots[step * Self::SHOTS % self.shots.len()..][..Self::SHOTS]
    }
}
