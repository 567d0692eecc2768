//! A world and a running system, so that a test takes a few lines.

use hecs::{Component, DynamicBundle, RefMut};
pub use topple_physics::glam::{Quat, Vec2, Vec3, vec3};
pub use topple_physics::hecs::{Entity, World};
pub use topple_physics::*;

pub const DT: f32 = 1.0 / 60.0;
pub const G: f32 = 9.81;

pub struct Rig {
    pub world: World,
    pub physics: PhysicsSystem,
    /// All so far, each with its step.
    pub events: Vec<(u64, Event)>,
    pub problems: Vec<Problem>,
}

pub fn at(x: f32, y: f32, z: f32) -> Transform {
    Transform::from_xyz(x, y, z)
}

pub fn cube(side: f32) -> Collider {
    Collider::cuboid(Vec3::splat(side))
}

pub fn config(change: impl FnOnce(&mut PhysicsSystemConfig)) -> PhysicsSystemConfig {
    let mut config = PhysicsSystemConfig::default();
    config.all_events = true;
    change(&mut config);
    config
}

impl Rig {
    pub fn with(config: PhysicsSystemConfig) -> Self {
        let mut physics = PhysicsSystem::new(config).unwrap();
        physics.set_simulating(true);
        Self { world: World::new(), physics, events: Vec::new(), problems: Vec::new() }
    }

    /// Gravity and nothing else.
    pub fn new() -> Self {
        Self::with(config(|_| {}))
    }

    /// No gravity.
    pub fn space() -> Self {
        Self::with(config(|config| config.gravity = Vec3::ZERO))
    }

    /// Gravity and a floor whose top is at y = 0.
    pub fn floor() -> Self {
        let mut rig = Self::new();
        rig.add_floor();
        rig
    }

    pub fn add_floor(&mut self) -> Entity {
        self.spawn((at(0.0, -0.5, 0.0), Collider::cuboid(vec3(200.0, 1.0, 200.0))))
    }

    pub fn spawn(&mut self, components: impl DynamicBundle) -> Entity {
        self.world.spawn(components)
    }

    pub fn dynamic(&mut self, at: Transform, collider: Collider) -> Entity {
        self.spawn((at, collider, RigidBody::dynamic()))
    }

    pub fn run(&mut self, steps: u32) {
        for _ in 0..steps {
            self.physics.fixed_update(&mut self.world, DT).unwrap();
            let step = self.physics.step_count();
            self.events.extend(self.physics.events().iter().map(|event| (step, *event)));
            self.problems.extend_from_slice(self.physics.problems());
        }
    }

    pub fn sync(&mut self) {
        self.physics.sync(&mut self.world);
    }

    /// The value after each of `steps` more steps.
    pub fn track<V>(&mut self, steps: u32, value: impl Fn(&Self) -> V) -> Vec<V> {
        let step = |_| {
            self.run(1);
            value(self)
        };
        (0..steps).map(step).collect()
    }

    #[track_caller]
    pub fn run_until_asleep(&mut self, entity: Entity) {
        assert!(self.track(240, |rig| rig.body(entity).is_sleeping())[239], "it never fell asleep");
    }

    pub fn edit<C: Component>(&self, entity: Entity) -> RefMut<'_, C> {
        self.world.get::<&mut C>(entity).unwrap()
    }

    pub fn body(&self, entity: Entity) -> BodyProperties {
        **self.world.get::<&RigidBody>(entity).unwrap()
    }

    /// In world space.
    pub fn pose(&self, entity: Entity) -> Transform {
        world_transform(&self.world, entity).unwrap()
    }

    pub fn pos(&self, entity: Entity) -> Vec3 {
        self.pose(entity).position
    }

    pub fn vel(&self, entity: Entity) -> Vec3 {
        self.body(entity).velocity
    }

    /// The steps of the events that `pick` chooses.
    pub fn steps_of(&self, pick: impl Fn(&Event) -> bool) -> Vec<u64> {
        self.events.iter().filter(|(_, event)| pick(event)).map(|(step, _)| *step).collect()
    }

    pub fn begins(&self) -> Vec<Contact> {
        let begin =
            |(_, event): &(u64, Event)| if let Event::ContactBegin(contact) = event { Some(*contact) } else { None };
        self.events.iter().filter_map(begin).collect()
    }
}

pub trait Apart: Copy + std::fmt::Debug {
    fn apart(self, other: Self) -> f32;
}

impl Apart for f32 {
    fn apart(self, other: Self) -> f32 {
        (self - other).abs()
    }
}

impl Apart for Vec3 {
    fn apart(self, other: Self) -> f32 {
        self.distance(other)
    }
}

#[track_caller]
pub fn near<V: Apart>(got: V, want: V, tolerance: f32) {
    assert!(got.apart(want) <= tolerance, "got {got:?}, want {want:?} within {tolerance}");
}

pub fn greatest(values: impl IntoIterator<Item = f32>) -> f32 {
    values.into_iter().fold(f32::MIN, f32::max)
}

/// Boxes, each from a least to a greatest corner, as one mesh.
pub fn boxes(parts: &[(Vec3, Vec3)]) -> Mesh {
    const SIDES: [[u32; 4]; 6] = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    let corner =
        |(min, max): (Vec3, Vec3), n: u32| Vec3::select(glam::BVec3::new(n & 1 > 0, n & 2 > 0, n & 4 > 0), max, min);
    let points = parts.iter().flat_map(|&part| (0..8).map(move |n| corner(part, n))).collect();
    let quads = (0..parts.len() as u32).flat_map(|part| SIDES.map(|side| side.map(|n| n + 8 * part)));
    Mesh::new(points, quads.flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect()).unwrap()
}

/// A flat square at y = 0, of `cells` by `cells` cells.
pub fn sheet(side: f32, cells: usize) -> Mesh {
    Heightfield::new(&vec![0.0; (cells + 1).pow(2)], cells + 1, Vec2::splat(side)).unwrap().mesh().clone()
}

/// Rolling ground about y = 0, of 16 by 16 cells.
pub fn hills(side: f32, height: f32) -> Heightfield {
    let heights: Vec<f32> = (0..17 * 17).map(|n| height * ((n % 17) as f32).sin() * ((n / 17) as f32).cos()).collect();
    Heightfield::new(&heights, 17, Vec2::splat(side)).unwrap()
}

/// Runs the calling test again in a process of its own, for what a process has only one of.
pub fn alone(test: fn()) {
    if std::env::var_os("TOPPLE_TEST_ALONE").is_some() {
        return test();
    }
    // An emulated program must start the emulator again.
    let runner = std::env::var("TOPPLE_TEST_RUNNER").unwrap_or_default();
    let mut words = runner.split_whitespace().map(std::path::PathBuf::from).chain([std::env::current_exe().unwrap()]);
    let mut command = std::process::Command::new(words.next().unwrap());
    command.args(words);
    let thread = std::thread::current();
    let done = command.args(["--exact", thread.name().unwrap()]).env("TOPPLE_TEST_ALONE", "1").output().unwrap();
    let said = String::from_utf8_lossy(&done.stdout);
    assert!(done.status.success() && said.contains("1 passed"), "{}\n{said}", done.status);
}
