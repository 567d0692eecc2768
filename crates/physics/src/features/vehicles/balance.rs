//! The rider of a two-wheeler, who holds it up and leans it into turns.

use glam::Vec3A;

use super::chassis::Chassis;
use crate::Vehicle;
use crate::tuning::vehicles::{FALLEN_MARGIN, IN_LINE_TOLERANCE, LEAN_RATE};

/// How a two-wheeler stands at the start of a step.
pub(super) struct Balance {
    /// Against gravity.
    up: Vec3A,
    /// The level direction in which the vehicle faces.
    heading: Vec3A,
    /// In m/s².
    gravity: f32,
    /// In radians from upright. Positive is to the left.
    pub lean: f32,
}

/// Whether all wheels are one behind another, so that they cannot hold the vehicle up.
fn has_wheels_in_line(vehicle: &Vehicle) -> bool {
    let [first, others @ ..] = &vehicle.wheels[..] else { return false };
    others.iter().all(|wheel| (wheel.position.x - first.position.x).abs() <= IN_LINE_TOLERANCE * first.radius)
        && others.iter().any(|wheel| wheel.position.z != first.position.z)
}

impl Balance {
    /// `None` if the vehicle needs no rider, has none, or has fallen.
    pub fn of(vehicle: &Vehicle, chassis: &Chassis) -> Option<Self> {
        if !(vehicle.balance && has_wheels_in_line(vehicle)) {
            return None;
        }
        let up = (-chassis.acceleration).try_normalize()?;
        let left = up.cross(chassis.axes.z_axis).try_normalize()?;
        let lean = chassis.axes.y_axis.dot(left).atan2(chassis.axes.y_axis.dot(chassis.axes.z_axis.cross(left)));
        let balance = Self { up, heading: left.cross(up), gravity: chassis.acceleration.length(), lean };
        (lean.abs() < vehicle.max_lean + FALLEN_MARGIN).then_some(balance)
    }

    /// The lateral acceleration of the tightest turn that the vehicle can lean into.
    pub fn max_cornering(&self, vehicle: &Vehicle) -> f32 {
        self.gravity * vehicle.max_lean.tan()
    }

    /// Rolls the chassis towards the lean at which gravity and its turn cancel, and holds it against the tyres.
    ///
    /// Returns the change in its angular velocity, which is `spin` without the rider.
    pub fn hold(&self, vehicle: &Vehicle, chassis: &mut Chassis, spin: Vec3A, dt: f32) -> Vec3A {
        let cornering = vehicle.memory.speed * spin.dot(self.up);
        let target = cornering.atan2(self.gravity).clamp(-vehicle.max_lean, vehicle.max_lean);
        // The lean follows a critically damped spring. A tall vehicle falls slowly, and so it also leans slowly.
        let wheel_diameter = 2.0 * vehicle.wheels[0].radius * chassis.pose.scale.y.abs();
        let frequency = LEAN_RATE * (self.gravity / wheel_diameter).sqrt();
        let lean_speed = -spin.dot(self.heading);
        let pulled = lean_speed + frequency * frequency * (target - self.lean) * dt;
        let new_lean_speed = pulled / (1.0 + frequency * dt).powi(2);
        chassis.hold_rotation(self.heading) * (lean_speed - new_lean_speed)
    }
}
