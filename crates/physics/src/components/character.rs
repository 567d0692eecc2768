use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};

use glam::Vec3;
use hecs::Entity;

use super::character_state::State;
use super::extra::{Controller, Extra};
use super::table::{Repair, Table, Unit, row};
use super::{Blow, CharacterHit, Collider, Layers};
use crate::rules::{DIRECTION, Faults, LENGTH, MASS, NON_NEGATIVE, Rule, STRENGTH, VELOCITY};
use crate::{Invalid, Shape, limits};

table! {
    /// An upright capsule, centred on the entity's position, that walks, climbs steps and jumps.
    ///
    /// Set [`walk`](Self::walk), call [`jump`](Self::jump), and each step moves the entity's transform.
    /// A character needs no body and no collider. The entity's scale stretches its radius and heights, and nothing
    /// else.
    ///
    /// Overwriting the component with a `Character` that has been simulated, such as a server's, also copies the air
    /// jumps used, the jump timers and the crouch. Overwriting it with a newly made one keeps the current values of
    /// those.
    #[derive(Clone, Debug, PartialEq)]
    #[doc(alias = "KinematicCharacterController", alias = "CharacterController", alias = "CharacterBody3D")]
    pub struct Character as character, built by Character, then Self::repair_height;

    /// The capsule's radius in metres, with no skin to add; 0.3 by default.
    pub radius: f32 = 0.3 => { rule: LENGTH, row: row("Radius").unit(Unit::METRES) }
    /// The capsule's height from tip to tip while standing, in metres; 1.8 by default.
    pub height: f32 = 1.8 => { rule: LENGTH, row: row("Height").unit(Unit::METRES) }
    /// The capsule's height while crouching, in metres; 1 by default. It is kept between twice the radius and `height`.
    pub crouch_height: f32 = 1.0 => {
        with: with_crouch_height(f32),
        rule: LENGTH,
        row: row("Crouch height").unit(Unit::METRES).advanced(),
    }
    /// The highest step that the character climbs, in metres; 0.3 by default.
    pub step_height: f32 = 0.3 => {
        with: with_step_height(f32),
        rule: NON_NEGATIVE,
        row: row("Step height").unit(Unit::METRES),
    }
    /// The steepest slope that the character stands on, in radians; 45° by default.
    pub max_slope: f32 = FRAC_PI_4 => {
        with: with_max_slope(f32),
        rule: SLOPE,
        row: row("Steepest slope").unit(Unit::ANGLE),
    }
    /// The upward speed that a jump sets; 5 m/s by default.
    pub jump_speed: f32 = 5.0 => { with: with_jump_speed(f32), rule: NON_NEGATIVE, row: row("Jump speed").unit(Unit::SPEED) }
    /// How many jumps the character may make in the air between landings; 0 by default.
    pub air_jumps: u32 = 0 => { with: with_air_jumps(u32), row: row("Air jumps") }
    /// For how many seconds after walking off an edge the character can still jump; 0.1 by default.
    pub coyote_time: f32 = 0.1 => {
        with: with_coyote_time(f32),
        rule: NON_NEGATIVE,
        row: row("Coyote time").unit(Unit::SECONDS).advanced(),
    }
    /// For how many seconds a jump press is kept while the character cannot jump; 0.1 by default.
    pub jump_buffer: f32 = 0.1 => {
        with: with_jump_buffer(f32),
        rule: NON_NEGATIVE,
        row: row("Jump buffer").unit(Unit::SECONDS).advanced(),
    }
    /// The top falling speed; 55 m/s by default.
    pub max_fall_speed: f32 = 55.0 => {
        with: with_max_fall_speed(f32),
        rule: NON_NEGATIVE,
        row: row("Top fall speed").unit(Unit::SPEED).advanced(),
    }
    /// The factor by which gravity acts on the character; 1 by default.
    pub gravity_scale: f32 = 1.0 => {
        with: with_gravity_scale(f32),
        rule: NON_NEGATIVE,
        row: row("Gravity scale").advanced(),
    }
    /// The most force with which the character pushes a dynamic body, in newtons; 300 by default.
    pub push_force: f32 = 300.0 => {
        with: with_push_force(f32),
        rule: STRENGTH,
        row: row("Push force").unit(Unit::FORCE).advanced(),
    }
    /// The mass in kilograms. With a mass, the character is knocked back by bodies, weighs on what it stands on, is
    /// acted on by fields, shoves other characters, and swims. With `None`, the default, none of that happens.
    pub mass: Option<f32> = None => {
        with: with_mass(f32),
        rule: MASS,
        row: row("Mass").unit(Unit::KILOGRAMS).optional("none", 80.0),
    }
    /// The fraction of the character's height that is under water as it floats; 0.75 by default. Above 1 it sinks. It
    /// has no effect without a `mass`.
    pub float_depth: f32 = 0.75 => {
        with: with_float_depth(f32),
        rule: FLOAT_DEPTH,
        row: row("Float depth").shown(character.mass.is_some()).advanced(),
    }
    /// The up direction in world space, of any length; +Y by default. The capsule, steps, slopes and jumps follow it,
    /// and the entity is rotated to match. Only the part of gravity along it acts on the character.
    #[doc(alias = "up_direction")]
    pub up: Vec3 = Vec3::Y => { with: with_up(Vec3), rule: DIRECTION, row: row("Up").advanced() }
    /// The layers that the character is on.
    pub layers: Layers = Layers::DEFAULT => { with: with_layers(Layers), row: row("Layers").advanced() }
    /// The layers that block the character and that it can stand on.
    pub collides_with: Layers = Layers::ALL => {
        with: with_collides_with(Layers),
        row: row("Collides with").advanced(),
    }
    /// The desired velocity relative to the ground, held until changed. The part along `up` counts only while swimming.
    pub walk: Vec3 = Vec3::ZERO => { rule: VELOCITY, row: row("Walk").unit(Unit::SPEED) }
    /// Whether the character should crouch. It stands up again only where there is room.
    pub crouch: bool = false => { row: row("Crouch").advanced() }
    /// The velocity in addition to `walk`: the rise or fall, and any launch. Write it to throw the character.
    /// It is relative to the ground while the character is grounded, and to the world in the air.
    pub velocity: Vec3 = Vec3::ZERO => { rule: VELOCITY, row: row("Velocity").unit(Unit::SPEED) }

    private {
        jump: bool = false,
        state: State = State::default(),
    }
}

const SLOPE: Rule<f32> = Rule::new(|v| (0.0..FRAC_PI_2).contains(v), "from 0 to below a right angle")
    .edited_within(0.0, 89_f32.to_radians());

const FLOAT_DEPTH: Rule<f32> = Rule::new(|v| (0.05..=1e6).contains(v), "from 0.05 to 1e6").edited_within(0.05, 1e6);

/// The sizes of a character's capsule, in metres.
#[derive(Clone, Copy)]
pub(crate) struct Dimensions {
    pub radius: f32,
    pub height: f32,
    pub crouch_height: f32,
}

impl Dimensions {
    fn current_height(self, crouching: bool) -> f32 {
        if crouching { self.crouch_height.max(2.0 * self.radius).min(self.height) } else { self.height }
    }
}

impl Character {
    /// A character of this size, with the defaults for all else.
    pub fn new(radius: f32, height: f32) -> Self {
        Self { radius, height, ..Self::default() }
    }

    /// Presses the jump button once. The next step jumps, if the character can.
    pub fn jump(&mut self) {
        self.jump = true;
    }

    /// Whether the character stood on walkable ground after the last step.
    #[doc(alias = "is_on_floor", alias = "isGrounded")]
    pub fn is_grounded(&self) -> bool {
        self.state.ground.is_some()
    }

    /// The ground that the character stood on after the last step.
    pub fn ground(&self) -> Option<CharacterHit> {
        self.state.ground
    }

    /// The colliders that the character ran into in the last step, up to eight.
    pub fn hits(&self) -> &[CharacterHit] {
        &self.state.hits
    }

    /// The hardest blow that a dynamic body gave the character in the last step. Always `None` without a `mass`.
    ///
    /// A body gives one blow as it hits, and no more while it goes on pressing.
    pub fn struck_by(&self) -> Option<Blow> {
        self.state.blow
    }

    /// Whether water held the character up in the last step. Always false without a `mass`.
    pub fn is_swimming(&self) -> bool {
        self.state.swimming
    }

    /// Whether the character is crouching, because `crouch` is set or because there is no room to stand up.
    pub fn is_crouching(&self) -> bool {
        self.state.crouching
    }

    /// The character's current capsule, on an entity with this world scale. The radius is scaled by the larger of X and
    /// Z.
    pub fn capsule(&self, scale: Vec3) -> Shape {
        let dimensions = self.dimensions(scale);
        Shape::Capsule { radius: dimensions.radius, height: dimensions.current_height(self.state.crouching) }
    }

    /// The dimensions on an entity with this world scale, clamped to what the simulation takes.
    pub(crate) fn dimensions(&self, scale: Vec3) -> Dimensions {
        let clamp = |length: f32| length.clamp(f32::MIN_POSITIVE, limits::COORDINATE);
        let radius = clamp(self.radius * scale.x.abs().max(scale.z.abs())).min(0.5 * limits::COORDINATE);
        let height = clamp(self.height * scale.y.abs()).max(2.0 * radius);
        Dimensions { radius, height, crouch_height: clamp(self.crouch_height * scale.y.abs()) }
    }

    pub(crate) fn unscaled_dimensions(&self) -> Dimensions {
        Dimensions { radius: self.radius, height: self.height, crouch_height: self.crouch_height }
    }

    pub(crate) fn set_dimensions(&mut self, dimensions: Dimensions) {
        self.radius = dimensions.radius;
        self.height = dimensions.height;
        self.crouch_height = dimensions.crouch_height;
    }

    /// The character's current height, standing or crouching, before the entity's scale.
    pub fn current_height(&self) -> f32 {
        self.unscaled_dimensions().current_height(self.state.crouching)
    }

    /// Checks every field, and returns the first value that the simulation would reject.
    pub fn validate(&self) -> Result<(), Invalid> {
        self.first_fault()
    }

    /// Reports a capsule that is shorter than it is wide, and restores the last valid size.
    fn repair_height(&mut self, last_valid: &Self, faults: &mut Faults) {
        if self.height < 2.0 * self.radius {
            faults.add("height", format!("must be at least twice the radius of {}, not {}", self.radius, self.height));
            self.radius = last_valid.radius;
            self.height = last_valid.height;
        }
    }

    /// The collider that represents the character in the scene.
    pub(crate) fn collider(&self, scale: Vec3) -> Collider {
        Collider::new(self.capsule(scale)).with_layers(self.layers).with_collides_with(self.collides_with)
    }

    /// A copy with a blank state.
    fn settings(&self) -> Self {
        Self { state: State::default(), ..*self }
    }
}

impl Default for Character {
    fn default() -> Self {
        Self::blank()
    }
}

impl Controller for Character {
    fn key(&self) -> &'static str {
        "character"
    }

    fn collider_at(&self, scale: Vec3) -> Collider {
        self.collider(scale)
    }

    fn velocity(&self) -> Vec3 {
        self.velocity
    }
}

impl Extra for Character {
    type Edit = Self;

    fn as_controller(&self) -> Option<&dyn Controller> {
        Some(self)
    }

    /// The edit's state is blank, unless the game has assigned a simulated character.
    fn edit(&mut self, last_valid: Option<&Self>, faults: &mut Faults) -> Option<Self> {
        let defaults = Self::default();
        let old = last_valid.unwrap_or(&defaults);
        let mut new = self.settings();
        new.repair(old, faults);
        self.velocity = new.velocity;
        let assigned = self.state.assigned_over(&old.state);
        self.state.clone_from(assigned.as_ref().unwrap_or(&old.state));
        let has_changed = assigned.is_some() || last_valid.is_none_or(|old| old.settings() != new);
        has_changed.then(|| Self { state: assigned.unwrap_or_default(), ..new })
    }

    fn validate_stored(&self) -> Result<(), Invalid> {
        self.first_fault().and(self.state.validate())
    }

    fn copy_results(&mut self, simulated: &Self) {
        self.velocity = simulated.velocity;
        self.jump = simulated.jump;
        self.state.clone_from(&simulated.state);
    }

    fn clear_consumed_inputs(&mut self) {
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
        let Some(memory) = &mut self.state.memory else { return };
        for hit in memory.ground.iter_mut().chain(&mut memory.hits) {
            hit.point -= to;
        }
        if let Some(blow) = &mut memory.blow {
            blow.point -= to;
        }
        if let Some(anchor) = &mut memory.anchor {
            anchor.position -= to;
        }
        if let Some(position) = &mut memory.position {
            *position -= to;
        }
    }

    fn map_entities(&mut self, map: &mut dyn FnMut(&mut Entity)) {
        let Some(memory) = &mut self.state.memory else { return };
        for hit in memory.ground.iter_mut().chain(&mut memory.hits) {
            map(&mut hit.entity);
        }
        if let Some(blow) = &mut memory.blow {
            map(&mut blow.entity);
        }
    }
}
