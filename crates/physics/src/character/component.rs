use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};

use glam::Vec3;
use hecs::Entity;

use super::State;
use crate::components::rules::{AMOUNT, Faults, LENGTH, RATE, Rule, STRENGTH};
use crate::{Invalid, Layers, Shape, limits};

/// An upright capsule, centred on the entity's position, that walks, climbs steps and jumps.
///
/// Set [`walk`](Self::walk), call [`jump`](Self::jump), and each step moves the entity's transform.
/// It needs no body and no collider. The entity's scale stretches its radius and heights, and nothing else.
///
/// Assigning it a whole one that has been simulated, such as a server's, also sets its jumps used, its timers and its
/// crouch. Assigning it a new one keeps those.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Character {
    /// In metres, skin included; 0.3 by default.
    pub radius: f32,
    /// From tip to tip while standing, skin included; 1.8 by default.
    pub height: f32,
    /// The height while crouching; 1 by default. It is kept between twice the radius and `height`.
    pub crouch_height: f32,
    /// The highest step that it climbs; 0.3 by default.
    pub step_height: f32,
    /// The steepest slope that it stands on, in radians; 45° by default.
    pub max_slope: f32,
    /// The upward speed that a jump sets; 5 m/s by default.
    pub jump_speed: f32,
    /// How many jumps it may make in the air between landings; 0 by default.
    pub air_jumps: u32,
    /// For how many seconds after walking off an edge it can still jump; 0.1 by default.
    pub coyote_time: f32,
    /// For how many seconds a press that came too early is kept; 0.1 by default.
    pub jump_buffer: f32,
    /// The top falling speed; 55 m/s by default.
    pub max_fall_speed: f32,
    /// How much of gravity acts on it; 1 by default.
    pub gravity_scale: f32,
    /// The most force with which it pushes a dynamic body, in newtons; 300 by default.
    pub push_force: f32,
    /// The layers that it is on.
    pub layers: Layers,
    /// The layers that stop it and that it stands on.
    pub collides_with: Layers,
    /// The wished velocity over the ground, held until changed. Its Y is ignored.
    pub walk: Vec3,
    /// The wish to crouch. It stands up again only where there is room.
    pub crouch: bool,
    /// The velocity that it has beside `walk`: its rise or fall, and a launch. Write it to throw the character.
    pub velocity: Vec3,
    pub(crate) jump: bool,
    pub(crate) state: State,
}

/// A surface that a [`Character`] touched.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct CharacterHit {
    /// The collider's entity.
    pub entity: Entity,
    /// Where, in world space.
    pub point: Vec3,
    /// The surface's normal, towards the character.
    pub normal: Vec3,
}

const SLOPE: Rule<f32> = Rule::new(|v| (0.0..FRAC_PI_2).contains(v), "from 0 to below a right angle");

impl Character {
    /// A character of this size, with the defaults for all else.
    pub fn new(radius: f32, height: f32) -> Self {
        Self { radius, height, ..Self::default() }
    }

    builders! {
        with_crouch_height: crouch_height = f32,
        with_step_height: step_height = f32,
        with_max_slope: max_slope = f32,
        with_jump_speed: jump_speed = f32,
        with_air_jumps: air_jumps = u32,
        with_coyote_time: coyote_time = f32,
        with_jump_buffer: jump_buffer = f32,
        with_max_fall_speed: max_fall_speed = f32,
        with_gravity_scale: gravity_scale = f32,
        with_push_force: push_force = f32,
        with_layers: layers = Layers,
        with_collides_with: collides_with = Layers,
    }

    /// One press of the jump button.
    pub fn jump(&mut self) {
        self.jump = true;
    }

    /// Whether it stood on walkable ground after the last step.
    pub fn is_grounded(&self) -> bool {
        self.state.ground.is_some()
    }

    /// What it stands on.
    pub fn ground(&self) -> Option<CharacterHit> {
        self.state.ground
    }

    /// What it ran into in the last step.
    pub fn hits(&self) -> &[CharacterHit] {
        &self.state.hits
    }

    /// Whether it is crouching, by its wish or for lack of room.
    pub fn is_crouching(&self) -> bool {
        self.state.crouching
    }

    /// Its capsule as it is now, on an entity with this scale in the world. The radius takes the wider of X and Z.
    pub fn capsule(&self, scale: Vec3) -> Shape {
        let sizes = self.sizes(scale);
        Shape::Capsule { radius: sizes[0], height: self.height_of(sizes) }
    }

    /// Its radius and its two heights under a scale.
    pub(crate) fn sizes(&self, scale: Vec3) -> [f32; 3] {
        let fit = |length: f32| length.clamp(f32::MIN_POSITIVE, limits::COORDINATE);
        let radius = fit(self.radius * scale.x.abs().max(scale.z.abs())).min(0.5 * limits::COORDINATE);
        [radius, fit(self.height * scale.y.abs()).max(2.0 * radius), fit(self.crouch_height * scale.y.abs())]
    }

    /// The height that it has now, before its entity's scale.
    pub fn current_height(&self) -> f32 {
        self.height_of([self.radius, self.height, self.crouch_height])
    }

    fn height_of(&self, [radius, height, crouch_height]: [f32; 3]) -> f32 {
        if self.state.crouching { crouch_height.max(2.0 * radius).min(height) } else { height }
    }

    /// The first value that the simulation would not take.
    pub fn validate(&self) -> Result<(), Invalid> {
        Faults::first(|faults| self.clone().repair(&Self::default(), faults))
    }

    pub(crate) fn repair(&mut self, good: &Self, faults: &mut Faults) {
        faults.check("radius", &mut self.radius, good.radius, &LENGTH);
        faults.check("height", &mut self.height, good.height, &LENGTH);
        if self.height < 2.0 * self.radius {
            faults.add("height", format!("must be at least twice the radius of {}, not {}", self.radius, self.height));
            (self.radius, self.height) = (good.radius, good.height);
        }
        faults.check("crouch_height", &mut self.crouch_height, good.crouch_height, &LENGTH);
        faults.check("step_height", &mut self.step_height, good.step_height, &AMOUNT);
        faults.check("max_slope", &mut self.max_slope, good.max_slope, &SLOPE);
        faults.check("jump_speed", &mut self.jump_speed, good.jump_speed, &AMOUNT);
        faults.check("coyote_time", &mut self.coyote_time, good.coyote_time, &AMOUNT);
        faults.check("jump_buffer", &mut self.jump_buffer, good.jump_buffer, &AMOUNT);
        faults.check("max_fall_speed", &mut self.max_fall_speed, good.max_fall_speed, &AMOUNT);
        faults.check("gravity_scale", &mut self.gravity_scale, good.gravity_scale, &AMOUNT);
        faults.check("push_force", &mut self.push_force, good.push_force, &STRENGTH);
        faults.check("walk", &mut self.walk, good.walk, &RATE);
        faults.check("velocity", &mut self.velocity, good.velocity, &RATE);
    }
}

impl Default for Character {
    fn default() -> Self {
        Self {
            radius: 0.3,
            height: 1.8,
            crouch_height: 1.0,
            step_height: 0.3,
            max_slope: FRAC_PI_4,
            jump_speed: 5.0,
            air_jumps: 0,
            coyote_time: 0.1,
            jump_buffer: 0.1,
            max_fall_speed: 55.0,
            gravity_scale: 1.0,
            push_force: 300.0,
            layers: Layers::DEFAULT,
            collides_with: Layers::ALL,
            walk: Vec3::ZERO,
            crouch: false,
            velocity: Vec3::ZERO,
            jump: false,
            state: State::default(),
        }
    }
}

impl Character {
    /// The collider that stands for it in the scene.
    pub(crate) fn collider(&self, scale: Vec3) -> crate::Collider {
        let capsule = crate::Collider::new(self.capsule(scale));
        capsule.with_layers(self.layers).with_collides_with(self.collides_with)
    }

    /// Takes what the controller writes from the simulation's copy.
    pub(crate) fn take_results(&mut self, simulated: &Self) {
        (self.velocity, self.jump) = (simulated.velocity, simulated.jump);
        self.state.clone_from(&simulated.state);
    }

    pub(crate) fn map_entities(&mut self, map: impl Fn(Entity) -> Entity) {
        let state = &mut *self.state;
        state.ground.iter_mut().chain(&mut state.hits).for_each(|hit| hit.entity = map(hit.entity));
    }
}
