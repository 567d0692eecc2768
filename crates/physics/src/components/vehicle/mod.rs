//! A vehicle, its parts, and what it remembers.

mod car;
mod edit;
mod engine;
mod follow;
mod state;
mod wheel;

use std::f32::consts::{FRAC_PI_2, FRAC_PI_6};

use glam::{Quat, Vec3};

pub(crate) use self::edit::VehicleEdit;
pub use self::engine::Engine;
pub use self::follow::FollowWheel;
pub(crate) use self::state::VehicleMemory;
pub use self::state::{WheelContact, WheelState};
pub use self::wheel::Wheel;
use super::Layers;
use super::table::{Repair, Table, Unit, row};
use crate::rules::{AMOUNT, FRACTION, Faults, Rule, STRENGTH};
use crate::{Invalid, Transform};

const MOST_WHEELS: usize = 64;
const STIFFNESS: Unit = Unit::new(" N/m", 50.0);

table! {
    /// Carries a dynamic body on wheels. It faces its own +Z, and its left is +X.
    ///
    /// Set [`throttle`](Self::throttle), [`brake`](Self::brake), [`steer`](Self::steer) and
    /// [`handbrake`](Self::handbrake). Each is held until changed.
    ///
    /// ```
    /// use topple_physics::{Collider, RigidBody, Transform, Vehicle, glam::vec3, hecs::World};
    ///
    /// let wheels = [vec3(0.8, -0.1, 1.3), vec3(-0.8, -0.1, 1.3), vec3(0.8, -0.1, -1.3), vec3(-0.8, -0.1, -1.3)];
    /// let mut car = Vehicle::car(1200.0, wheels);
    /// car.throttle = 1.0;
    /// let body = RigidBody::dynamic().with_mass(1200.0);
    /// World::new().spawn((Transform::from_xyz(0.0, 0.7, 0.0), body, Collider::cuboid(vec3(1.6, 0.5, 3.6)), car));
    /// ```
    #[derive(Clone, Debug, PartialEq)]
    #[doc(alias = "DynamicRayCastVehicleController", alias = "VehicleBody3D", alias = "VehicleConstraint")]
    pub struct Vehicle as vehicle, built by Vehicle, then Self::repair_count;

    /// At full throttle, in N·m, shared among the driven wheels. With an engine it is the most that first gear gives.
    pub drive_torque: f32 = 1400.0 => {
        with: with_drive_torque(f32),
        rule: STRENGTH,
        row: row("Drive torque").unit(Unit::TORQUE),
    }
    /// At full brake, in N·m, shared among all wheels.
    pub brake_torque: f32 = 6000.0 => {
        with: with_brake_torque(f32),
        rule: STRENGTH,
        row: row("Brake torque").unit(Unit::TORQUE),
    }
    /// At full handbrake, shared among the wheels that are not steered. `None` is the same as `brake_torque`.
    pub handbrake_torque: Option<f32> = None => {
        with: with_handbrake_torque(f32),
        rule: STRENGTH,
        row: row("Handbrake torque").unit(Unit::TORQUE).optional("as the brake", vehicle.brake_torque).advanced(),
    }
    /// At full steer, the angle of a single wheel midway between the steered ones; 30° by default.
    pub max_steer: f32 = FRAC_PI_6 => { with: with_max_steer(f32), rule: LOCK, row: row("Most steer").unit(Unit::ANGLE) }
    /// The seconds that the wheels take to turn from straight to full steer; 0 by default.
    pub steer_time: f32 = 0.0 => {
        with: with_steer_time(f32),
        rule: AMOUNT,
        row: row("Steer time").unit(Unit::SECONDS).advanced(),
    }
    /// Narrows the steering at speed, so that full steer asks for this acceleration to the side, in m/s².
    pub max_cornering: Option<f32> = None => {
        with: with_max_cornering(f32),
        rule: AMOUNT,
        row: row("Most cornering").unit(Unit::ACCELERATION).optional("no limit", 12.0).advanced(),
    }
    /// Steers into a slide of the tail by this many times its angle, except under the handbrake; 0 by default.
    pub counter_steer: f32 = 0.0 => { with: with_counter_steer(f32), rule: AMOUNT, row: row("Counter-steer").advanced() }
    /// Whether it steers as a tank does, by driving its two sides apart. Each side's driven wheels turn as one.
    #[doc(alias = "tracked")]
    pub skid_steer: bool = false => { with: with_skid_steer(bool), row: row("Skid steer").advanced() }
    /// The most torque, in N·m, that the differential moves to or from a driven wheel to keep it with the others. At 0,
    /// the default, it is open.
    pub limited_slip: f32 = 0.0 => {
        with: with_limited_slip(f32),
        rule: STRENGTH,
        row: row("Limited slip").unit(Unit::TORQUE).advanced(),
    }
    /// How much faster than the ground the drive can spin a tread, in m/s; 20 by default.
    pub max_wheelspin: f32 = 20.0 => {
        with: with_max_wheelspin(f32),
        rule: AMOUNT,
        row: row("Most wheelspin").unit(Unit::SPEED).advanced(),
    }
    /// Whether the brake eases off before a wheel locks. The handbrake never does.
    #[doc(alias = "abs")]
    pub anti_lock: bool = false => { with: with_anti_lock(bool), row: row("Anti-lock").advanced() }
    /// How much of the roll that cornering makes is kept, from 0 to 1. At 1, the default, it tips as a real one would.
    pub roll_influence: f32 = 1.0 => {
        with: with_roll_influence(f32),
        rule: FRACTION,
        row: row("Roll influence").advanced(),
    }
    /// The air holds it back with this times its speed squared, in newtons; 0 by default.
    pub air_drag: f32 = 0.0 => { with: with_air_drag(f32), rule: AMOUNT, row: row("Air drag").advanced() }
    /// The share of each wheel's load that resists its rolling; 0 by default.
    pub rolling_resistance: f32 = 0.0 => {
        with: with_rolling_resistance(f32),
        rule: AMOUNT,
        row: row("Rolling resistance").advanced(),
    }
    /// The layers that its wheels stand on. The entity's own collider, if it has one, must meet them too.
    pub collides_with: Layers = Layers::ALL => {
        with: with_collides_with(Layers),
        row: row("Collides with").advanced(),
    }
    /// With none, the drive's torque is the same at any speed.
    pub engine: Option<Engine> = None => { with: with_engine(Engine), row: row("Engine").advanced() }
    /// Up to 64.
    pub wheels: Vec<Wheel> = Vec::new() => { row: row("Wheels") }
    /// From −1, in reverse, to 1.
    pub throttle: f32 = 0.0 => { rule: CONTROL, row: row("Throttle") }
    /// From 0 to 1.
    pub brake: f32 = 0.0 => { rule: FRACTION, row: row("Brake") }
    /// From −1 to 1, which is to the left.
    pub steer: f32 = 0.0 => { rule: CONTROL, row: row("Steer") }
    /// From 0 to 1.
    pub handbrake: f32 = 0.0 => { rule: FRACTION, row: row("Handbrake") }

    private {
        memory: VehicleMemory = VehicleMemory::default(),
    }
}

const CONTROL: Rule<f32> = Rule::new(|v| (-1.0..=1.0).contains(v), "from -1 to 1").edited_within(-1.0, 1.0);
const LOCK: Rule<f32> = Rule::new(|v| (0.0..FRAC_PI_2).contains(v), "from 0 to below a right angle")
    .edited_within(0.0, 89_f32.to_radians());

impl Vehicle {
    /// One on these wheels, with the defaults for all else. [`car`](Self::car) also tunes it.
    pub fn new(wheels: impl IntoIterator<Item = Wheel>) -> Self {
        Self { wheels: wheels.into_iter().collect(), ..Self::default() }
    }

    /// Sets the throttle and the brake from one axis, from −1 to 1: it brakes until it stands, and then drives that way.
    pub fn pedal(&mut self, axis: f32) {
        let opposes = self.speed() * axis < 0.0 && self.speed().abs() > 0.5;
        (self.throttle, self.brake) = if opposes { (0.0, axis.abs()) } else { (axis, 0.0) };
    }

    /// Stops its wheels, straightens them and goes back to first gear, as for a respawn. The controls stay.
    pub fn reset(&mut self) {
        self.memory = VehicleMemory { wheels: vec![WheelState::default(); self.wheels.len()], ..Default::default() };
    }

    /// Its speed ahead over what it drives on, in m/s.
    pub fn speed(&self) -> f32 {
        self.memory.speed
    }

    /// The engine's gear, from 1. Reverse is −1. It is 0 in neutral and with no engine.
    pub fn gear(&self) -> i32 {
        self.memory.gear
    }

    /// The engine's turns a minute, or 0 with none.
    pub fn rpm(&self) -> f32 {
        self.memory.rpm
    }

    /// Each wheel after the last step. It is empty before the first.
    pub fn wheel_states(&self) -> &[WheelState] {
        &self.memory.wheels
    }

    /// Where to draw a wheel, in the entity's own space, with its axle along X. `None` if there is no such wheel.
    pub fn wheel_pose(&self, index: usize) -> Option<Transform> {
        let (wheel, state) = (self.wheels.get(index)?, self.memory.wheels.get(index).copied().unwrap_or_default());
        let rotation = Quat::from_rotation_y(state.steer) * Quat::from_rotation_x(state.angle);
        Some(
            Transform::from_position(wheel.position - Vec3::Y * (wheel.travel - state.compression))
                .with_rotation(rotation),
        )
    }

    /// The first value that the simulation would not take.
    pub fn validate(&self) -> Result<(), Invalid> {
        self.first_fault()
    }

    fn repair_count(&mut self, good: &Self, faults: &mut Faults) {
        if self.wheels.len() > MOST_WHEELS {
            faults.add("wheels", format!("must be at most {MOST_WHEELS}, not {}", self.wheels.len()));
            self.wheels.clone_from(&good.wheels);
        }
    }
}

impl Default for Vehicle {
    fn default() -> Self {
        Self::blank()
    }
}
