//! A car and a motorcycle that are tuned from their mass and their size.

use std::f32::consts::TAU;

use glam::Vec3;

use super::{Engine, Vehicle, Wheel};

/// In m/s². The car is tuned for the Earth's gravity, whatever the scene's is.
const GRAVITY: f32 = 9.81;

impl Vehicle {
    /// A forgiving four-wheel-drive car, for a body of `mass` kilograms whose centre of mass is near its origin.
    ///
    /// `positions` are the wheels' centres at full compression, in any order. The front two wheels steer. The wheels'
    /// radius is 0.135 of the wheelbase, and at rest they hang half a radius below these positions.
    pub fn car(mass: f32, positions: [Vec3; 4]) -> Self {
        Self::tuned(mass, positions, 0.135, 0.7)
    }

    /// A motorcycle that balances itself, for a body of `mass` kilograms whose centre of mass is near its origin.
    ///
    /// `positions` are the wheels' centres at full compression, one behind the other. The front wheel steers, and the
    /// rear one drives. Their radius is 0.22 of the wheelbase, and at rest they hang half a radius below these positions.
    pub fn motorcycle(mass: f32, positions: [Vec3; 2]) -> Self {
        let mut vehicle = Self::tuned(mass, positions, 0.22, 0.45);
        for wheel in &mut vehicle.wheels {
            wheel.driven = !wheel.steered;
            wheel.anti_roll = 0.0;
            wheel.brake_share = if wheel.steered { 3.0 } else { 1.0 };
        }
        // Harder braking would lift the rear wheel.
        let brake_torque = 0.7 * mass * GRAVITY * vehicle.wheels[0].radius;
        Self { brake_torque, limited_slip: 0.0, max_wheelspin: 2.0, roll_influence: 1.0, ..vehicle }
    }

    /// A vehicle with two axles. Its wheels' radius is `radius_ratio` times the wheelbase, and its drive in first gear
    /// is `thrust_ratio` times its weight.
    fn tuned<const COUNT: usize>(mass: f32, positions: [Vec3; COUNT], radius_ratio: f32, thrust_ratio: f32) -> Self {
        let rear = positions.iter().map(|position| position.z).fold(f32::MAX, f32::min);
        let front = positions.iter().map(|position| position.z).fold(f32::MIN, f32::max);
        let wheelbase = (front - rear).max(0.01);
        let weight = mass * GRAVITY;
        let radius = radius_ratio * wheelbase;
        let travel = 0.8 * radius;
        let sag = 0.3 * radius;
        let front_fraction = (-rear / wheelbase).clamp(0.25, 0.75);
        let wheel = |position: Vec3| {
            let steered = position.z > 0.5 * (front + rear);
            let sprung_mass = 2.0 / COUNT as f32 * mass * if steered { front_fraction } else { 1.0 - front_fraction };
            let stiffness = sprung_mass * GRAVITY / sag;
            Wheel {
                radius,
                travel,
                stiffness,
                damping: 1.1 * (stiffness * sprung_mass).sqrt(),
                // The front tyres lose grip first, so too much steering makes the car understeer and not spin.
                anti_roll: stiffness * if steered { 0.5 } else { 0.3 },
                grip: if steered { 1.15 } else { 1.35 },
                peak_slip: if steered { 0.12 } else { 0.08 },
                steered,
                driven: true,
                ..Wheel::at(position)
            }
        };
        let drive_torque = thrust_ratio * weight * radius;
        let engine = Engine::default();
        let first_ratio = engine.gears[0];
        let top_ratio = engine.gears[engine.gears.len() - 1];
        // Air drag is chosen to hold the car a little below `max_rpm` in top gear.
        let top_speed = 0.9 * engine.max_rpm * TAU / 60.0 / top_ratio * radius;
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
            air_drag: 0.8 * drive_torque / radius * top_ratio / first_ratio / (top_speed * top_speed),
            rolling_resistance: 0.015,
            engine: Some(engine),
            ..Self::new(positions.map(wheel))
        }
    }
}
