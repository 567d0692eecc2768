use glam::Vec3;

use super::STIFFNESS;
use crate::components::table::{Table, Unit, row};
use crate::rules::{AMOUNT, FRACTION, LENGTH, MASS, PLACE, Rule, STRENGTH};

table! {
    /// One wheel of a [`Vehicle`](crate::Vehicle), with its suspension and its tyre. The entity's scale stretches its
    /// position and its sizes, and nothing else.
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[doc(alias = "WheelCollider", alias = "VehicleWheel3D")]
    pub struct Wheel as wheel, built by Wheel;

    /// Of its centre when fully compressed, in the entity's own axes.
    pub position: Vec3 = Vec3::ZERO => { rule: PLACE, row: row("Position").unit(Unit::METRES) }
    /// In metres; 0.35 by default.
    pub radius: f32 = 0.35 => { with: with_radius(f32), rule: LENGTH, row: row("Radius").unit(Unit::METRES) }
    /// Of the tread. `None` is 0.6 of the radius.
    pub width: Option<f32> = None => {
        with: with_width(f32),
        rule: LENGTH,
        row: row("Width").unit(Unit::METRES).optional("from the radius", wheel.tread()).advanced(),
    }
    /// How much lower it hangs with no load, where its spring is at rest; 0.3 by default.
    pub travel: f32 = 0.3 => { with: with_travel(f32), rule: AMOUNT, row: row("Travel").unit(Unit::METRES) }
    /// Of its spring, in N/m; 30,000 by default.
    pub stiffness: f32 = 30_000.0 => { with: with_stiffness(f32), rule: STRENGTH, row: row("Stiffness").unit(STIFFNESS) }
    /// Of its damper, in N·s/m; 3,000 by default.
    pub damping: f32 = 3000.0 => {
        with: with_damping(f32),
        rule: STRENGTH,
        row: row("Damping").unit(Unit::new(" N·s/m", 5.0)),
    }
    /// Of the bar to the wheel across from it, in newtons for each metre between their compressions. A pair uses the
    /// mean of its two.
    pub anti_roll: f32 = 0.0 => {
        with: with_anti_roll(f32),
        rule: STRENGTH,
        row: row("Anti-roll").unit(STIFFNESS).advanced(),
    }
    /// Its peak friction on ground of the default friction, 0.5. It scales with the ground's. 1 by default.
    pub grip: f32 = 1.0 => { with: with_grip(f32), rule: AMOUNT, row: row("Grip") }
    /// The share of its grip that is left in a skid; 0.9 by default.
    pub skid_grip: f32 = 0.9 => { with: with_skid_grip(f32), rule: FRACTION, row: row("Skid grip").advanced() }
    /// The slip, over its speed ahead, at which the tyre gives all its grip; 0.1 by default, or about 6° across.
    pub peak_slip: f32 = 0.1 => { with: with_peak_slip(f32), rule: SLIP, row: row("Peak slip").advanced() }
    /// About its axle, in kg·m². With `None`, all the wheels are as hard to spin up as 3% of the body is to speed up.
    pub inertia: Option<f32> = None => {
        with: with_inertia(f32),
        rule: MASS,
        row: row("Inertia").unit(Unit::new(" kg·m²", 0.01)).optional("from the body", 1.0).advanced(),
    }
    /// Whether it turns with the steering.
    pub steered: bool = false => { with: with_steered(bool), row: row("Steered") }
    /// Whether it has a share of the drive.
    pub driven: bool = false => { with: with_driven(bool), row: row("Driven") }
}

const SLIP: Rule<f32> = Rule::new(|v| (1e-3..=1.0).contains(v), "from 0.001 to 1").edited_within(1e-3, 1.0);

impl Wheel {
    /// One with its centre here when fully compressed, and the defaults for all else.
    pub fn at(position: Vec3) -> Self {
        Self { position, ..Self::blank() }
    }

    /// Its width, given or not.
    pub fn tread(&self) -> f32 {
        self.width.unwrap_or(0.6 * self.radius)
    }
}
