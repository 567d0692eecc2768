use std::f32::consts::PI;

use glam::Vec3;

use super::STIFFNESS;
use crate::components::table::{Table, Unit, row};
use crate::limits;
use crate::rules::{FRACTION, LENGTH, MASS, NON_NEGATIVE, POSITION, Rule, STRENGTH};

table! {
    /// One wheel of a [`Vehicle`](crate::Vehicle), with its suspension and its tyre.
    ///
    /// The entity's scale applies to the wheel's position, radius, width and travel, and to nothing else.
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[doc(alias = "WheelCollider", alias = "VehicleWheel3D")]
    pub struct Wheel as wheel, built by Wheel;

    /// The position of the wheel's centre at full compression, in the entity's local space.
    pub position: Vec3 = Vec3::ZERO => { rule: POSITION, row: row("Position").unit(Unit::METRES) }
    /// The tyre's radius, 0.35 m by default.
    pub radius: f32 = 0.35 => { with: with_radius(f32), rule: LENGTH, row: row("Radius").unit(Unit::METRES) }
    /// The tyre's width, in metres. `None` means 0.6 times the radius.
    pub width: Option<f32> = None => {
        with: with_width(f32),
        rule: LENGTH,
        row: row("Width").unit(Unit::METRES).optional("from the radius", wheel.tread()).advanced(),
    }
    /// The suspension's travel: how far below `position` the wheel hangs with no load; 0.3 m by default.
    pub travel: f32 = 0.3 => { with: with_travel(f32), rule: NON_NEGATIVE, row: row("Travel").unit(Unit::METRES) }
    /// The stiffness of the suspension's spring, 30,000 N/m by default.
    pub stiffness: f32 = 30_000.0 => { with: with_stiffness(f32), rule: STRENGTH, row: row("Stiffness").unit(STIFFNESS) }
    /// The damping of the suspension, 3,000 N·s/m by default.
    pub damping: f32 = 3000.0 => {
        with: with_damping(f32),
        rule: STRENGTH,
        row: row("Damping").unit(Unit::new(" N·s/m", 5.0)),
    }
    /// The stiffness of the anti-roll bar to the opposite wheel, in newtons per metre of difference in compression.
    /// The bar uses the mean of its two wheels' values.
    pub anti_roll: f32 = 0.0 => {
        with: with_anti_roll(f32),
        rule: STRENGTH,
        row: row("Anti-roll").unit(STIFFNESS).advanced(),
    }
    /// The tyre's peak friction coefficient on ground of friction 0.5; 1 by default. It scales with the ground's
    /// friction.
    pub grip: f32 = 1.0 => { with: with_grip(f32), rule: NON_NEGATIVE, row: row("Grip") }
    /// The fraction of the tyre's grip that is left in a skid; 0.9 by default.
    pub skid_grip: f32 = 0.9 => { with: with_skid_grip(f32), rule: FRACTION, row: row("Skid grip").advanced() }
    /// The ratio of slip to forward speed at which the tyre has its full grip. The default, 0.1, is a slip angle of 6°.
    pub peak_slip: f32 = 0.1 => { with: with_peak_slip(f32), rule: SLIP, row: row("Peak slip").advanced() }
    /// The moment of inertia about the axle, in kg·m².
    ///
    /// With `None`, all the wheels together add 3% to the mass that the drive must accelerate.
    pub inertia: Option<f32> = None => {
        with: with_inertia(f32),
        rule: MASS,
        row: row("Inertia").unit(Unit::new(" kg·m²", 0.01)).optional("from the body", 1.0).advanced(),
    }
    /// Whether the steering turns this wheel.
    pub steered: bool = false => { with: with_steered(bool), row: row("Steered") }
    /// Whether the drive torque acts on this wheel.
    pub driven: bool = false => { with: with_driven(bool), row: row("Driven") }
    /// A driven wheel's part of the vehicle's `drive_torque`, in proportion to those of the others; 1 by default.
    pub drive_share: f32 = 1.0 => { with: with_drive_share(f32), rule: NON_NEGATIVE, row: row("Drive share").advanced() }
    /// The wheel's part of the vehicle's `brake_torque`, in proportion to those of the others; 1 by default.
    pub brake_share: f32 = 1.0 => { with: with_brake_share(f32), rule: NON_NEGATIVE, row: row("Brake share").advanced() }
    /// An input for this wheel alone: a torque in N·m that drives it, on top of the throttle's. Negative is backwards.
    #[doc(alias = "engine_force", alias = "motorTorque")]
    pub motor_torque: f32 = 0.0 => {
        with: with_motor_torque(f32),
        rule: TORQUE,
        row: row("Motor torque").unit(Unit::TORQUE).advanced(),
    }
    /// An input for this wheel alone: a torque in N·m that brakes it, on top of the vehicle's brake.
    pub brake_torque: f32 = 0.0 => {
        with: with_brake_torque(f32),
        rule: STRENGTH,
        row: row("Brake torque").unit(Unit::TORQUE).advanced(),
    }
    /// An input for this wheel alone: an angle in radians to the left, on top of the vehicle's steering.
    #[doc(alias = "steering", alias = "toe")]
    pub steer_angle: f32 = 0.0 => {
        with: with_steer_angle(f32),
        rule: ANGLE,
        row: row("Steer angle").unit(Unit::ANGLE).advanced(),
    }
}

const TORQUE: Rule<f32> = Rule::new(|v| v.abs() <= limits::FORCE, "finite and within ±1e15");
const ANGLE: Rule<f32> = Rule::new(|v: &f32| v.abs() <= PI, "within half a turn either way").edited_within(-PI, PI);
const SLIP: Rule<f32> = Rule::new(|v| (1e-3..=1.0).contains(v), "from 0.001 to 1").edited_within(1e-3, 1.0);

impl Wheel {
    /// A default wheel whose centre is at `position` at full compression.
    pub fn at(position: Vec3) -> Self {
        Self { position, ..Self::blank() }
    }

    /// The tyre's width: `width` if that is set, and otherwise 0.6 times the radius.
    pub fn tread(&self) -> f32 {
        self.width.unwrap_or(0.6 * self.radius)
    }
}
