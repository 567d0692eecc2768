//! Ackermann steering: every wheel rolls about one turning centre.

use glam::{Vec2, Vec3};

use crate::{Vehicle, Wheel};

/// In radians. `max_cornering` allows this much more than the geometry of the turn needs, because tyres slip.
const SLIP_ANGLE_MARGIN: f32 = 0.04;
/// In m/s. There is no counter-steering below this speed, where the slip angle is mostly noise.
const MIN_COUNTER_STEER_SPEED: f32 = 2.0;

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
pub(super) fn update(vehicle: &mut Vehicle, scale: Vec3, dt: f32) {
    vehicle.memory.steer = smoothed_input(vehicle, dt);
    let correction = counter_steer(vehicle);
    let is_steering = vehicle.memory.steer != 0.0 || correction != 0.0;
    let Some(steered_axle) = mean_position(vehicle, |wheel| wheel.steered).filter(|_| is_steering) else {
        for state in &mut vehicle.memory.wheels {
            state.steer = 0.0;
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
    let cornering_limit = match vehicle.max_cornering {
        Some(acceleration) => (wheelbase * acceleration).atan2(speed * speed) + SLIP_ANGLE_MARGIN,
        None => f32::MAX,
    };
    let angle = vehicle.memory.steer * vehicle.max_steer.min(cornering_limit) + correction;
    let angle = angle.clamp(-vehicle.max_steer, vehicle.max_steer);
    let curvature = angle.tan() / wheelbase;
    for (wheel, state) in vehicle.wheels.iter().zip(&mut vehicle.memory.wheels) {
        let offset = from_pivot(wheel.position);
        state.steer = match wheel.steered {
            true if wheelbase > 1e-4 => Vec2::new(1.0 - curvature * offset.x, curvature * offset.z).to_angle(),
            true => angle,
            false => 0.0,
        };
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
