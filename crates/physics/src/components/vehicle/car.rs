//! A car that is tuned from its mass and its size.

use std::f32::consts::TAU;

use glam::Vec3;

use super::{Engine, Vehicle, Wheel};

const GRAVITY: f32 = 9.81;

impl Vehicle {
    /// A forgiving four-wheel-drive car, for a body of `mass` kilograms whose centre of mass is near its origin.
    ///
    /// `positions` are those of the wheels' centres when fully compressed, in any order. The front two steer. The
    /// wheels' radius is 0.135 of the wheelbase, and at rest they hang half that lower.
    pub fn car(mass: f32, positions: [Vec3; 4]) -> Self {
        let (rear, front) =
            positions.iter().fold((f32::MAX, f32::MIN), |(low, high), at| (low.min(at.z), high.max(at.z)));
        let (base, weight) = ((front - rear).max(0.01), mass * GRAVITY);
        let radius = 0.135 * base;
        let (travel, sag) = (0.8 * radius, 0.3 * radius);
        let front_share = (-rear / base).clamp(0.25, 0.75);
        let wheel = |position: Vec3| {
            let steered = position.z > 0.5 * (front + rear);
            let carried = 0.5 * mass * if steered { front_share } else { 1.0 - front_share };
            let stiffness = carried * GRAVITY / sag;
            // The front lets go first, so that too much steering runs wide and does not spin it.
            let (grip, peak_slip, bar) = if steered { (1.15, 0.12, 0.5) } else { (1.35, 0.08, 0.3) };
            let (damping, anti_roll) = (1.1 * (stiffness * carried).sqrt(), bar * stiffness);
            Wheel {
                radius,
                travel,
                stiffness,
                damping,
                anti_roll,
                grip,
                peak_slip,
                steered,
                driven: true,
                ..Wheel::at(position)
            }
        };
        let drive_torque = 0.7 * weight * radius;
        let engine = Engine::default();
        // The air stops it a little short of the top of its last gear.
        let (first, last) = (engine.gears[0], engine.gears[engine.gears.len() - 1]);
        let top_speed = 0.9 * engine.max_rpm * TAU / 60.0 / last * radius;
        Self {
            drive_torque,
            brake_torque: 1.6 * weight * radius,
            max_steer: 35_f32.to_radians(),
            steer_time: 0.2,
            max_cornering: Some(14.0),
            counter_steer: 2.0,
            limited_slip: 0.25 * drive_torque,
            max_wheelspin: 5.0,
            anti_lock: true,
            roll_influence: 0.4,
            air_drag: 0.8 * drive_torque / radius * last / first / (top_speed * top_speed),
            rolling_resistance: 0.015,
            engine: Some(engine),
            ..Self::new(positions.map(wheel))
        }
    }
}
