use glam::Vec3;

use super::STIFFNESS;
use crate::components::table::{Table, Unit, row};
use crate::rules::{FRACTION, LENGTH, MASS, NON_NEGATIVE, POSITION, Rule, STRENGTH};

table! {
    /// One wheel of a [`Vehicle`](crate::Vehicle), with its suspension and its tyre.
    ///
    /// The entity's scale applies to the wheel's position, radius, width and travel, and to nothing else.
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[doc(alias = "WheelCollider", alias = "VehicleWheel3D")]
    pub struct Wheel as wheel, attached by Wheel;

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
}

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
