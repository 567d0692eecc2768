//! Ackermann steering: every wheel rolls about one turning centre.

use glam::{Vec2, Vec3};

use super::balance::Balance;
use crate::tuning::vehicles::{MIN_COUNTER_STEER_SPEED, SLIP_ANGLE_MARGIN};
use crate::{Vehicle, Wheel};

/// The mean position of the wheels that pass `filter`, or `None` if none does.
pub(super) fn mean_position(vehicle: &Vehicle, filter: impl Fn(&Wheel) -> bool) -> Option<Vec3> {
    let mut sum = Vec3::ZERO;
    let mut count = 0.0;
    for wheel in vehicle.wheels.iter().filter(|wheel| filter(wheel)) {
        sum += wheel.position;
        count += 1.0;
    }
    (count > 0.0).then(|| sum / count)
}

/// Moves the steering towards the driver's input, and sets each wheel's steering angle to match.
pub(super) fn update(vehicle: &mut Vehicle, scale: Vec3, balance: Option<&Balance>, dt: f32) {
    vehicle.memory.steer = smoothed_input(vehicle, dt);
    let correction = counter_steer(vehicle);
    let is_steering = vehicle.memory.steer != 0.0 || correction != 0.0;
    let Some(steered_axle) = mean_position(vehicle, |wheel| wheel.steered).filter(|_| is_steering) else {
        for (wheel, state) in vehicle.wheels.iter().zip(&mut vehicle.memory.wheels) {
            state.steer = wheel.steer_angle;
        }
        return;
    };

    // The turning centre is in line with the wheels that do not steer.
    let pivot = mean_position(vehicle, |wheel| !wheel.steered).unwrap_or(steered_axle).with_x(steered_axle.x);
    let from_pivot = |position: Vec3| (position - pivot) * scale;
    let steered_wheels = vehicle.wheels.iter().filter(|wheel| wheel.steered);
    let max_distance = steered_wheels.map(|wheel| from_pivot(wheel.position).z.abs()).fold(0.0, f32::max);
    let mean_distance = from_pivot(steered_axle).z.abs();
    // If both ends of the vehicle steer, their mean position is near the pivot and gives no wheelbase.
    let wheelbase = if mean_distance > 0.5 * max_distance { mean_distance } else { max_distance };

    let speed = vehicle.memory.speed;
    let angle_for = |acceleration: f32| (wheelbase * acceleration).atan2(speed * speed);
    let grip_limit = vehicle.max_cornering.map_or(f32::MAX, |cornering| angle_for(cornering) + SLIP_ANGLE_MARGIN);
    let lean_limit = balance.map_or(f32::MAX, |balance| angle_for(balance.max_cornering(vehicle)));
    let cornering_limit = grip_limit.min(lean_limit);
    let angle = vehicle.memory.steer * vehicle.max_steer.min(cornering_limit) + correction;
    let angle = angle.clamp(-vehicle.max_steer, vehicle.max_steer);
    // A wheel that leans turns further on the ground than it does about its fork.
    let curvature = angle.tan() * balance.map_or(1.0, |balance| balance.lean.cos()) / wheelbase;
    for (wheel, state) in vehicle.wheels.iter().zip(&mut vehicle.memory.wheels) {
        let offset = from_pivot(wheel.position);
        let steer = match wheel.steered {
            true if wheelbase > 1e-4 => Vec2::new(1.0 - curvature * offset.x, curvature * offset.z).to_angle(),
            true => angle,
            false => 0.0,
        };
        state.steer = steer + wheel.steer_angle;
    }
}

/// The steering after `dt` seconds of moving towards the driver's input, at the rate that `steer_time` allows.
fn smoothed_input(vehicle: &Vehicle, dt: f32) -> f32 {
    let difference = vehicle.steer - vehicle.memory.steer;
    let max_change = dt / vehicle.steer_time;
    if difference.abs() > max_change { vehicle.memory.steer + max_change.copysign(difference) } else { vehicle.steer }
}

/// The angle that steers into a slide. It grows with the unsteered wheels' slip beyond 60% of their peak slip.
fn counter_steer(vehicle: &Vehicle) -> f32 {
    if vehicle.counter_steer == 0.0 || vehicle.handbrake > 0.0 || vehicle.memory.speed < MIN_COUNTER_STEER_SPEED {
        return 0.0;
    }
    let mut excess_slip = 0.0;
    let mut count = 0.0;
    for (wheel, state) in vehicle.wheels.iter().zip(&vehicle.memory.wheels) {
        if !wheel.steered && state.load > 0.0 {
            let slip = state.slip.y / vehicle.memory.speed;
            let safe_slip = 0.6 * wheel.peak_slip;
            excess_slip = excess_slip + slip - slip.clamp(-safe_slip, safe_slip);
            count += 1.0;
        }
    }
    vehicle.counter_steer * excess_slip / f32::max(count, 1.0)
}
