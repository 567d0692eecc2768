//! A world with one character, and blocks that come as boxes, hulls or triangles.

pub use topple_physics::glam::{Quat, Vec3, Vec3Swizzles, vec3};
pub use topple_physics::hecs::{Entity, World};
pub use topple_physics::*;

pub const DT: f32 = 1.0 / 60.0;
pub const GRAVITY: f32 = 9.81;

/// The controller has other code for each, and must behave the same on all.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Make {
    Boxes,
    Hulls,
    Triangles,
}

pub const MAKES: [Make; 3] = [Make::Boxes, Make::Hulls, Make::Triangles];

pub struct Stage {
    pub physics: PhysicsSystem,
    pub world: World,
    pub hero: Entity,
    pub make: Make,
}

#[track_caller]
pub fn near(value: f32, expected: f32, tolerance: f32) {
    assert!((value - expected).abs() <= tolerance, "{value} is not within {tolerance} of {expected}");
}

/// A box's corners in the order of their sign bits, X lowest, with its twelve triangles.
pub fn six_sided(corners: [Vec3; 8]) -> Mesh {
    let quads = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    Mesh::new(corners.to_vec(), quads.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]).collect()).unwrap()
}

pub fn corners(min: Vec3, max: Vec3) -> [Vec3; 8] {
    std::array::from_fn(|bits| Vec3::from_array([0, 1, 2].map(|axis| [min, max][bits >> axis & 1][axis])))
}

impl Stage {
    /// A character with its feet at the origin, and nothing else.
    pub fn empty(make: Make) -> Self {
        Self::with_config(make, PhysicsSystemConfig::default())
    }

    pub fn with_config(make: Make, config: PhysicsSystemConfig) -> Self {
        let (mut physics, mut world) = (PhysicsSystem::new(config).unwrap(), World::new());
        physics.set_simulating(true);
        let hero = world.spawn((Transform::from_xyz(0.0, 0.9, 0.0), Character::default()));
        Self { physics, world, hero, make }
    }

    /// The same on a floor.
    pub fn of(make: Make) -> Self {
        let mut stage = Self::empty(make);
        stage.block(vec3(-50.0, -1.0, -50.0), vec3(50.0, 0.0, 50.0));
        stage
    }

    pub fn new() -> Self {
        Self::of(Make::Boxes)
    }

    pub fn block(&mut self, min: Vec3, max: Vec3) -> Entity {
        self.turned_block(Transform::IDENTITY, min, max)
    }

    /// From `min` to `max` in `frame`.
    pub fn turned_block(&mut self, frame: Transform, min: Vec3, max: Vec3) -> Entity {
        let (at, half) = (frame * Transform::from_position(0.5 * (min + max)), 0.5 * (max - min));
        let collider = match self.make {
            Make::Boxes => Collider::cuboid(max - min),
            Make::Hulls => Collider::mesh_hull(),
            Make::Triangles => Collider::triangles(),
        };
        self.world.spawn((at, six_sided(corners(-half, half)), collider))
    }

    /// From `x` on, as far as any test walks, with its top at `height`.
    pub fn ledge(&mut self, x: f32, height: f32) -> Entity {
        self.block(vec3(x, -1.0, -30.0), vec3(40.0, height, 30.0))
    }

    /// A plane through (`x`, 0, 0) that rises along X.
    pub fn slope(&mut self, x: f32, degrees: f32) -> Entity {
        let frame = Transform::from_xyz(x, 0.0, 0.0).with_rotation(Quat::from_rotation_z(degrees.to_radians()));
        self.turned_block(frame, vec3(-20.0, -1.0, -20.0), vec3(20.0, 0.0, 20.0))
    }

    pub fn set(&mut self, edit: impl FnOnce(&mut Character)) {
        self.edit(self.hero, edit);
    }

    pub fn edit<C: hecs::Component>(&mut self, entity: Entity, edit: impl FnOnce(&mut C)) {
        edit(&mut self.world.get::<&mut C>(entity).unwrap());
    }

    pub fn walk(&mut self, x: f32, z: f32) {
        self.set(|hero| hero.walk = vec3(x, 0.0, z));
    }

    pub fn put_feet(&mut self, feet: Vec3) {
        let position = feet + Vec3::Y * 0.5 * self.character().current_height();
        self.edit(self.hero, |at: &mut Transform| at.position = position);
    }

    pub fn run(&mut self, steps: usize) {
        self.watch(steps, |_| {});
    }

    /// Calls `each` after every step.
    pub fn watch(&mut self, steps: usize, mut each: impl FnMut(&mut Self)) {
        for _ in 0..steps {
            self.physics.fixed_update(&mut self.world, DT).unwrap();
            each(self);
        }
    }

    #[track_caller]
    pub fn run_grounded(&mut self, steps: usize) {
        for _ in 0..steps {
            self.run(1);
            assert!(self.grounded(), "left {:?} at {}, going {}", self.make, self.feet(), self.character().walk);
        }
    }

    /// The greatest height of the feet during `steps`.
    pub fn peak(&mut self, steps: usize) -> f32 {
        let mut peak = f32::MIN;
        self.watch(steps, |stage| peak = peak.max(stage.feet().y));
        peak
    }

    pub fn character(&self) -> Character {
        Character::clone(&self.world.get::<&Character>(self.hero).unwrap())
    }

    pub fn grounded(&self) -> bool {
        self.character().is_grounded()
    }

    pub fn position(&self, entity: Entity) -> Vec3 {
        world_transform(&self.world, entity).unwrap().position
    }

    pub fn velocity(&self, entity: Entity) -> Vec3 {
        self.physics.velocity(entity).unwrap().linear
    }

    pub fn feet(&self) -> Vec3 {
        self.position(self.hero) - Vec3::Y * 0.5 * self.character().current_height()
    }

    #[track_caller]
    pub fn expect_feet(&self, expected: Vec3, tolerance: f32) {
        let feet = self.feet();
        assert!(feet.distance(expected) <= tolerance, "on {:?} the feet are at {feet}, not {expected}", self.make);
    }
}
