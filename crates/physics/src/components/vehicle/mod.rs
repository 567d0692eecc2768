//! The vehicle component, with its wheels, its engine and its state.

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
pub(crate) use self::state::VehicleState;
pub use self::state::{WheelContact, WheelState};
pub use self::wheel::Wheel;
use super::Layers;
use super::table::{Repair, Table, Unit, row};
use crate::rules::{FRACTION, Faults, NON_NEGATIVE, Rule, STRENGTH};
use crate::{Invalid, Transform};

/// The most wheels on a vehicle. Pairing them for the anti-roll bars takes quadratic time.
const MAX_WHEELS: usize = 64;
const STIFFNESS: Unit = Unit::new(" N/m", 50.0);

table! {
    /// Puts a dynamic body on wheels. The vehicle faces its local +Z, and its left is +X.
    ///
    /// Set [`throttle`](Self::throttle), [`brake`](Self::brake), [`steer`](Self::steer) and
    /// [`handbrake`](Self::handbrake). Each keeps its value until you change it.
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
    pub struct Vehicle as vehicle, built by Vehicle, then Self::repair_wheel_count;

    /// The total torque on the driven wheels at full throttle, in N·m. With an engine, it is the peak in first gear.
    pub drive_torque: f32 = 1400.0 => {
        with: with_drive_torque(f32),
        rule: STRENGTH,
        row: row("Drive torque").unit(Unit::TORQUE),
    }
    /// The total braking torque on all wheels at full brake, in N·m.
    pub brake_torque: f32 = 6000.0 => {
        with: with_brake_torque(f32),
        rule: STRENGTH,
        row: row("Brake torque").unit(Unit::TORQUE),
    }
    /// The total torque on the unsteered wheels at full handbrake, in N·m. `None` means the same as `brake_torque`.
    pub handbrake_torque: Option<f32> = None => {
        with: with_handbrake_torque(f32),
        rule: STRENGTH,
        row: row("Handbrake torque").unit(Unit::TORQUE).optional("same as brake", vehicle.brake_torque).advanced(),
    }
    /// The steering angle at full steer, in radians, for a wheel midway between the steered ones; 30° by default.
    pub max_steer: f32 = FRAC_PI_6 => {
        with: with_max_steer(f32),
        rule: STEER_ANGLE,
        row: row("Max steer").unit(Unit::ANGLE),
    }
    /// The seconds that the wheels take to turn from straight to full steer; 0 by default.
    pub steer_time: f32 = 0.0 => {
        with: with_steer_time(f32),
        rule: NON_NEGATIVE,
        row: row("Steer time").unit(Unit::SECONDS).advanced(),
    }
    /// Limits the steering angle at speed, so that full steer gives this lateral acceleration, in m/s².
    pub max_cornering: Option<f32> = None => {
        with: with_max_cornering(f32),
        rule: NON_NEGATIVE,
        row: row("Max cornering").unit(Unit::ACCELERATION).optional("no limit", 12.0).advanced(),
    }
    /// How strongly the vehicle steers into a skid of its unsteered wheels, as a multiple of their excess slip angle.
    ///
    /// It is 0 by default, and has no effect while the handbrake is on.
    pub counter_steer: f32 = 0.0 => { with: with_counter_steer(f32), rule: NON_NEGATIVE, row: row("Counter-steer").advanced() }
    /// Whether the vehicle steers as a tank does, by driving its two sides at different speeds.
    ///
    /// The driven wheels of each side then turn together.
    #[doc(alias = "tracked")]
    pub skid_steer: bool = false => { with: with_skid_steer(bool), row: row("Skid steer").advanced() }
    /// Whether a vehicle whose wheels are all in one line stays up and leans into turns, as if it had a rider.
    ///
    /// It is true by default. Set it to false to let the vehicle fall, as after a crash.
    #[doc(alias = "motorcycle", alias = "bicycle")]
    pub balance: bool = true => { with: with_balance(bool), row: row("Balance").advanced() }
    /// The furthest that a balanced vehicle leans, in radians; 40° by default. It steers no tighter than that allows.
    pub max_lean: f32 = 40_f32.to_radians() => {
        with: with_max_lean(f32),
        rule: STEER_ANGLE,
        row: row("Max lean").unit(Unit::ANGLE).advanced(),
    }
    /// The greatest torque, in N·m, that the differential moves to or from a driven wheel to match its speed to the
    /// others. The default, 0, is an open differential.
    pub limited_slip: f32 = 0.0 => {
        with: with_limited_slip(f32),
        rule: STRENGTH,
        row: row("Limited slip").unit(Unit::TORQUE).advanced(),
    }
    /// How much faster than the ground the drive can spin a tread, in m/s; 20 by default.
    pub max_wheelspin: f32 = 20.0 => {
        with: with_max_wheelspin(f32),
        rule: NON_NEGATIVE,
        row: row("Max wheelspin").unit(Unit::SPEED).advanced(),
    }
    /// Whether the brake eases off before a wheel locks. The handbrake never does.
    #[doc(alias = "abs")]
    pub anti_lock: bool = false => { with: with_anti_lock(bool), row: row("Anti-lock").advanced() }
    /// The fraction of the roll torque from cornering that acts on the body. The default, 1, is physically correct.
    pub roll_influence: f32 = 1.0 => {
        with: with_roll_influence(f32),
        rule: FRACTION,
        row: row("Roll influence").advanced(),
    }
    /// The air drag coefficient, 0 by default. The drag force in newtons is this times the square of the
    /// speed over the ground.
    pub air_drag: f32 = 0.0 => { with: with_air_drag(f32), rule: NON_NEGATIVE, row: row("Air drag").advanced() }
    /// The force that resists each wheel's rolling, as a fraction of that wheel's load; 0 by default.
    pub rolling_resistance: f32 = 0.0 => {
        with: with_rolling_resistance(f32),
        rule: NON_NEGATIVE,
        row: row("Rolling resistance").advanced(),
    }
    /// The layers that the wheels stand on. They also ignore any ground that the entity's own collider ignores.
    pub collides_with: Layers = Layers::ALL => {
        with: with_collides_with(Layers),
        row: row("Collides with").advanced(),
    }
    /// The engine and gearbox. With `None`, the drive torque is the same at any speed.
    pub engine: Option<Engine> = None => { with: with_engine(Engine), row: row("Engine").advanced() }
    /// The wheels, at most 64.
    pub wheels: Vec<Wheel> = Vec::new() => { row: row("Wheels") }
    /// The throttle input, from −1 (full reverse) to 1 (full forward).
    pub throttle: f32 = 0.0 => { rule: SIGNED_INPUT, row: row("Throttle") }
    /// The brake input, from 0 to 1.
    pub brake: f32 = 0.0 => { rule: FRACTION, row: row("Brake") }
    /// The steering input, from −1 (right) to 1 (left).
    pub steer: f32 = 0.0 => { rule: SIGNED_INPUT, row: row("Steer") }
    /// The handbrake input, from 0 to 1.
    pub handbrake: f32 = 0.0 => { rule: FRACTION, row: row("Handbrake") }

    private {
        memory: VehicleState = VehicleState::default(),
    }
}

const SIGNED_INPUT: Rule<f32> = Rule::new(|v| (-1.0..=1.0).contains(v), "from -1 to 1").edited_within(-1.0, 1.0);
const STEER_ANGLE: Rule<f32> = Rule::new(|v| (0.0..FRAC_PI_2).contains(v), "from 0 to below a right angle")
    .edited_within(0.0, 89_f32.to_radians());

impl Vehicle {
    /// A vehicle with these wheels and default settings. For a tuned vehicle, use [`car`](Self::car).
    pub fn new(wheels: impl IntoIterator<Item = Wheel>) -> Self {
        Self { wheels: wheels.into_iter().collect(), ..Self::default() }
    }

    /// Sets the throttle and the brake from one input axis, from −1 to 1.
    ///
    /// An input against the direction of travel brakes until the vehicle has stopped, and then drives it the other way.
    pub fn pedal(&mut self, axis: f32) {
        let opposes_motion = self.speed() * axis < 0.0 && self.speed().abs() > 0.5;
        self.throttle = if opposes_motion { 0.0 } else { axis };
        self.brake = if opposes_motion { axis.abs() } else { 0.0 };
    }

    /// Stops and straightens the wheels and returns to first gear, as for a respawn. The inputs keep their values.
    pub fn reset(&mut self) {
        self.memory = VehicleState { wheels: vec![WheelState::default(); self.wheels.len()], ..Default::default() };
    }

    /// The vehicle's forward speed relative to the ground under it, in m/s.
    pub fn speed(&self) -> f32 {
        self.memory.speed
    }

    /// The engine's gear, from 1. Reverse is −1. It is 0 in neutral and with no engine.
    pub fn gear(&self) -> i32 {
        self.memory.gear
    }

    /// The engine's speed in revolutions a minute, or 0 with no engine.
    pub fn rpm(&self) -> f32 {
        self.memory.rpm
    }

    /// The state of each wheel after the last step. The slice is empty before the first step.
    pub fn wheel_states(&self) -> &[WheelState] {
        &self.memory.wheels
    }

    /// Where to draw a wheel, in the entity's own space, with its axle along X. `None` if there is no such wheel.
    pub fn wheel_pose(&self, index: usize) -> Option<Transform> {
        let wheel = self.wheels.get(index)?;
        let state = self.memory.wheels.get(index).copied().unwrap_or_default();
        let position = wheel.position - Vec3::Y * (wheel.travel - state.compression);
        let rotation = Quat::from_rotation_y(state.steer) * Quat::from_rotation_x(state.angle);
        Some(Transform::from_position(position).with_rotation(rotation))
    }

    /// Checks every field, and returns the first value that the simulation would reject.
    pub fn validate(&self) -> Result<(), Invalid> {
        self.first_fault()
    }

    fn repair_wheel_count(&mut self, good: &Self, faults: &mut Faults) {
        if self.wheels.len() > MAX_WHEELS {
            faults.add("wheels", format!("must be at most {MAX_WHEELS}, not {}", self.wheels.len()));
            self.wheels.clone_from(&good.wheels);
        }
    }
}

impl Default for Vehicle {
    fn default() -> Self {
        Self::blank()
    }
}
