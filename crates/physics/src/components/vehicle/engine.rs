use crate::components::table::{Table, Unit, row};
use crate::rules::{FRACTION, Faults, NON_NEGATIVE, Rule};

table! {
    /// The torque curve and the gearbox of a [`Vehicle`](crate::Vehicle). The vehicle's `drive_torque` scales them.
    #[derive(Clone, Debug, PartialEq)]
    pub struct Engine as _engine, built by Engine, then Self::repair_combinations;

    /// The torque as a fraction of its peak, at evenly spaced engine speeds from 0 to `max_rpm`.
    pub curve: Vec<f32> = vec![0.6, 0.85, 1.0, 1.0, 0.8] => {
        with: with_curve(Vec<f32>),
        rule: FRACTION,
        row: row("Torque curve").optional("", 1.0),
    }
    /// The lowest engine speed, 900 rpm by default. The clutch slips when the wheels turn slower than this.
    pub idle_rpm: f32 = 900.0 => { with: with_idle_rpm(f32), rule: NON_NEGATIVE, row: row("Idle speed").unit(RPM) }
    /// The highest engine speed, 6,500 rpm by default.
    pub max_rpm: f32 = 6500.0 => { with: with_max_rpm(f32), rule: POSITIVE, row: row("Max speed").unit(RPM) }
    /// The gear ratios, from first gear up: engine revolutions per wheel revolution. Reverse uses the first ratio.
    pub gears: Vec<f32> = vec![13.0, 8.5, 6.0, 4.5, 3.6] => {
        with: with_gears(Vec<f32>),
        rule: POSITIVE,
        row: row("Gears").optional("", 10.0),
    }
    /// The gear that the driver has selected, from 1, or 0 for neutral. With `None` the gearbox is automatic.
    pub gear: Option<u32> = None => { with: with_gear(u32), row: row("Gear").optional("automatic", 1.0) }
    /// How long a gear change cuts the drive, 0.2 seconds by default.
    pub shift_time: f32 = 0.2 => { with: with_shift_time(f32), rule: NON_NEGATIVE, row: row("Shift time").unit(Unit::SECONDS) }
    /// Engine braking at `max_rpm` with no throttle, as a fraction of the peak torque; 0.2 by default.
    pub braking: f32 = 0.2 => { with: with_braking(f32), rule: FRACTION, row: row("Engine braking") }
}

const RPM: Unit = Unit::new(" rpm", 10.0);
const POSITIVE: Rule<f32> = Rule::new(|v| (1e-3..=1e6).contains(v), "from 0.001 to 1e6").edited_within(1e-3, 1e6);

impl Engine {
    /// Repairs empty lists, and values that are invalid only in combination.
    fn repair_combinations(&mut self, good: &Self, faults: &mut Faults) {
        for (field, list, good) in [("curve", &mut self.curve, &good.curve), ("gears", &mut self.gears, &good.gears)] {
            if list.is_empty() {
                faults.add(field, "must have at least one number");
                list.clone_from(good);
            }
        }
        if self.idle_rpm >= self.max_rpm {
            faults.add("idle_rpm", format!("must be below the `max_rpm` of {}, not {}", self.max_rpm, self.idle_rpm));
            self.idle_rpm = good.idle_rpm;
            self.max_rpm = good.max_rpm;
        }
        let top = self.gears.len() as u32;
        if let Some(gear) = self.gear.filter(|&gear| gear > top) {
            faults.add("gear", format!("must be from 0 to {top}, not {gear}"));
            self.gear = good.gear.map(|gear| gear.min(top));
        }
    }
}

impl Default for Engine {
    /// A petrol engine with a five-speed automatic gearbox.
    fn default() -> Self {
        Self::blank()
    }
}
