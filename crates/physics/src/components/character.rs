use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};

use glam::Vec3;
use hecs::Entity;

use super::character_state::State;
use super::extra::Extra;
use super::table::{Repair, Table, Unit, row};
use super::{Blow, CharacterHit, Collider, Layers};
use crate::rules::{AMOUNT, DIRECTION, Faults, LENGTH, MASS, RATE, Rule, STRENGTH};
use crate::{Invalid, Shape, limits};

table! {
    /// An upright capsule, centred on the entity's position, that walks, climbs steps and jumps.
    ///
    /// Set [`walk`](Self::walk), call [`jump`](Self::jump), and each step moves the entity's transform.
    /// It needs no body and no collider. The entity's scale stretches its radius and heights, and nothing else.
    ///
    /// Assigning it a whole one that has been simulated, such as a server's, also sets its jumps used, its timers and its
    /// crouch. Assigning it a new one keeps those.
    #[derive(Clone, Debug, PartialEq)]
    #[doc(alias = "KinematicCharacterController", alias = "CharacterController", alias = "CharacterBody3D")]
    pub struct Character as character, built by Character, then Self::repair_height;

    /// In metres, skin included; 0.3 by default.
    pub radius: f32 = 0.3 => { rule: LENGTH, row: row("Radius").unit(Unit::METRES) }
    /// From tip to tip while standing, skin included; 1.8 by default.
    pub height: f32 = 1.8 => { rule: LENGTH, row: row("Height").unit(Unit::METRES) }
    /// The height while crouching; 1 by default. It is kept between twice the radius and `height`.
    pub crouch_height: f32 = 1.0 => {
        with: with_crouch_height(f32),
        rule: LENGTH,
        row: row("Crouch height").unit(Unit::METRES).advanced(),
    }
    /// The highest step that it climbs; 0.3 by default.
    pub step_height: f32 = 0.3 => {
        with: with_step_height(f32),
        rule: AMOUNT,
        row: row("Step height").unit(Unit::METRES),
    }
    /// The steepest slope that it stands on, in radians; 45° by default.
    pub max_slope: f32 = FRAC_PI_4 => {
        with: with_max_slope(f32),
        rule: SLOPE,
        row: row("Steepest slope").unit(Unit::ANGLE),
    }
    /// The upward speed that a jump sets; 5 m/s by default.
    pub jump_speed: f32 = 5.0 => { with: with_jump_speed(f32), rule: AMOUNT, row: row("Jump speed").unit(Unit::SPEED) }
    /// How many jumps it may make in the air between landings; 0 by default.
    pub air_jumps: u32 = 0 => { with: with_air_jumps(u32), row: row("Air jumps") }
    /// For how many seconds after walking off an edge it can still jump; 0.1 by default.
    pub coyote_time: f32 = 0.1 => {
        with: with_coyote_time(f32),
        rule: AMOUNT,
        row: row("Coyote time").unit(Unit::SECONDS).advanced(),
    }
    /// For how many seconds a press that came too early is kept; 0.1 by default.
    pub jump_buffer: f32 = 0.1 => {
        with: with_jump_buffer(f32),
        rule: AMOUNT,
        row: row("Jump buffer").unit(Unit::SECONDS).advanced(),
    }
    /// The top falling speed; 55 m/s by default.
    pub max_fall_speed: f32 = 55.0 => {
        with: with_max_fall_speed(f32),
        rule: AMOUNT,
        row: row("Top fall speed").unit(Unit::SPEED).advanced(),
    }
    /// How much of gravity acts on it; 1 by default.
    pub gravity_scale: f32 = 1.0 => {
        with: with_gravity_scale(f32),
        rule: AMOUNT,
        row: row("Gravity scale").advanced(),
    }
    /// The most force with which it pushes a dynamic body, in newtons; 300 by default.
    pub push_force: f32 = 300.0 => {
        with: with_push_force(f32),
        rule: STRENGTH,
        row: row("Push force").unit(Unit::FORCE).advanced(),
    }
    /// In kilograms. With a mass, bodies knock it back, it weighs on what it stands on, fields and joints act on it, and
    /// it swims. With `None`, the default, it does none of these.
    pub mass: Option<f32> = None => {
        with: with_mass(f32),
        rule: MASS,
        row: row("Mass").unit(Unit::KILOGRAMS).optional("none", 80.0),
    }
    /// With a mass, the share of its height that is under water as it floats; 0.75 by default. Above 1 it sinks.
    pub float_depth: f32 = 0.75 => {
        with: with_float_depth(f32),
        rule: DEPTH,
        row: row("Float depth").shown(character.mass.is_some()).advanced(),
    }
    /// In world space, of any length; +Y by default. The capsule, steps, slopes and jumps follow it, the entity is
    /// turned to match it, and the part of gravity along it acts.
    #[doc(alias = "up_direction")]
    pub up: Vec3 = Vec3::Y => { with: with_up(Vec3), rule: DIRECTION, row: row("Up").advanced() }
    /// The layers that it is on.
    pub layers: Layers = Layers::DEFAULT => { with: with_layers(Layers), row: row("Layers").advanced() }
    /// The layers that stop it and that it stands on.
    pub collides_with: Layers = Layers::ALL => {
        with: with_collides_with(Layers),
        row: row("Collides with").advanced(),
    }
    /// The wished velocity over the ground, held until changed. Its part along `up` counts only while it swims.
    pub walk: Vec3 = Vec3::ZERO => { rule: RATE, row: row("Walk").unit(Unit::SPEED) }
    /// The wish to crouch. It stands up again only where there is room.
    pub crouch: bool = false => { row: row("Crouch").advanced() }
    /// The velocity that it has beside `walk`: its rise or fall, and a launch. Write it to throw the character.
    pub velocity: Vec3 = Vec3::ZERO => { rule: RATE, row: row("Velocity").unit(Unit::SPEED) }

    private {
        jump: bool = false,
        state: State = State::default(),
    }
}

const SLOPE: Rule<f32> = Rule::new(|v| (0.0..FRAC_PI_2).contains(v), "from 0 to below a right angle")
    .edited_within(0.0, 89_f32.to_radians());

const DEPTH: Rule<f32> = Rule::new(|v| (0.05..=1e6).contains(v), "from 0.05 to 1e6").edited_within(0.05, 1e6);

impl Character {
    /// A character of this size, with the defaults for all else.
    pub fn new(radius: f32, height: f32) -> Self {
        Self { radius, height, ..Self::default() }
    }

    /// One press of the jump button.
    pub fn jump(&mut self) {
        self.jump = true;
    }

    /// Whether it stood on walkable ground after the last step.
    #[doc(alias = "is_on_floor", alias = "isGrounded")]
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

    /// The hardest blow that a dynamic body gave it in the last step. One with no mass gets none.
    pub fn struck_by(&self) -> Option<Blow> {
        self.state.blow
    }

    /// Whether water held it up in the last step. One with no mass never swims.
    pub fn is_swimming(&self) -> bool {
        self.state.swimming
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
        self.first_fault()
    }

    fn repair_height(&mut self, good: &Self, faults: &mut Faults) {
        if self.height < 2.0 * self.radius {
            faults.add("height", format!("must be at least twice the radius of {}, not {}", self.radius, self.height));
            (self.radius, self.height) = (good.radius, good.height);
        }
    }

    /// The collider that stands for it in the scene.
    pub(crate) fn collider(&self, scale: Vec3) -> Collider {
        Collider::new(self.capsule(scale)).with_layers(self.layers).with_collides_with(self.collides_with)
    }

    /// With a blank state.
    fn settings(&self) -> Self {
        Self { state: State::default(), ..*self }
    }
}

impl Default for Character {
    fn default() -> Self {
        Self::blank()
    }
}

impl Extra for Character {
    type Edit = Self;

    /// The state of what it gives is blank, unless one was assigned.
    fn edit(&mut self, good: Option<&Self>, faults: &mut Faults) -> Option<Self> {
        let defaults = Self::default();
        let (old, mut new) = (good.unwrap_or(&defaults), self.settings());
        new.repair(old, faults);
        self.velocity = new.velocity;
        let assigned = self.state.assigned_over(&old.state);
        self.state.clone_from(assigned.as_ref().unwrap_or(&old.state));
        let differs = assigned.is_some() || good.is_none_or(|good| good.settings() != new);
        differs.then(|| Self { state: assigned.unwrap_or_default(), ..new })
    }

    fn validate_stored(&self) -> Result<(), Invalid> {
        self.first_fault().and(self.state.validate())
    }

    fn take_results(&mut self, simulated: &Self) {
        (self.velocity, self.jump) = (simulated.velocity, simulated.jump);
        self.state.clone_from(&simulated.state);
    }

    fn hand_over(&mut self) {
        self.jump = false;
    }

    fn keep_writes(&mut self, before: &Self, written: &Self) {
        self.jump |= written.jump;
        self.velocity = Vec3::select(written.velocity.cmpne(before.velocity), written.velocity, self.velocity);
        if written.state != before.state {
            self.state.clone_from(&written.state);
        }
    }

    fn shift_origin(&mut self, to: Vec3) {
        if let Some(memory) = &mut self.state.memory {
            memory.ground.iter_mut().chain(&mut memory.hits).for_each(|hit| hit.point -= to);
            memory.blow.iter_mut().for_each(|blow| blow.point -= to);
            memory.anchor.iter_mut().for_each(|anchor| anchor.position -= to);
            memory.position.iter_mut().for_each(|position| *position -= to);
        }
    }

    fn map_entities(&mut self, map: &mut dyn FnMut(&mut Entity)) {
        if let Some(memory) = &mut self.state.memory {
            memory.ground.iter_mut().chain(&mut memory.hits).for_each(|hit| map(&mut hit.entity));
            memory.blow.iter_mut().for_each(|blow| map(&mut blow.entity));
        }
    }
}
