//! Ackermann steering: every wheel rolls about one centre.

use glam::{Vec2, Vec3};

use crate::Vehicle;

/// Narrowed steering keeps this many radians more than the turn's own, for the slip of the tyres.
const MARGIN: f32 = 0.04;

/// The middle of some wheels, if there are any.
pub(super) fn middle(vehicle: &Vehicle, steered: Option<bool>) -> Option<Vec3> {
    let wheels = vehicle.wheels.iter().filter(|wheel| steered.is_none_or(|steered| wheel.steered == steered));
    let (sum, count) = wheels.fold((Vec3::ZERO, 0.0), |(sum, count), wheel| (sum + wheel.position, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

/// Moves the steering towards the driver's wish, and turns the wheels to match.
pub(super) fn turn(vehicle: &mut Vehicle, scale: Vec3, dt: f32) {
    let (lag, most) = (vehicle.steer - vehicle.memory.steer, dt / vehicle.steer_time);
    vehicle.memory.steer = if lag.abs() > most { vehicle.memory.steer + most.copysign(lag) } else { vehicle.steer };
    let correction = counter_steer(vehicle);
    let Some(steered) = middle(vehicle, Some(true)).filter(|_| vehicle.memory.steer != 0.0 || correction != 0.0) else {
        return vehicle.memory.wheels.iter_mut().for_each(|wheel| wheel.steer = 0.0);
    };
    // The centre is in line with the wheels that cannot turn.
    let pivot = middle(vehicle, Some(false)).unwrap_or(steered).with_x(steered.x);
    let offset = |position: Vec3| (position - pivot) * scale;
    let offsets = vehicle.wheels.iter().filter(|wheel| wheel.steered).map(|wheel| offset(wheel.position).z.abs());
    let (mean, furthest) = (offset(steered).z.abs(), offsets.fold(0.0, f32::max));
    // Where both ends steer, their mean says nothing.
    let base = if mean > 0.5 * furthest { mean } else { furthest };
    let speed = vehicle.memory.speed;
    let narrowed = vehicle.max_cornering.map_or(f32::MAX, |most| (base * most).atan2(speed * speed) + MARGIN);
    let angle = vehicle.memory.steer * vehicle.max_steer.min(narrowed) + correction;
    let angle = angle.clamp(-vehicle.max_steer, vehicle.max_steer);
    let curvature = angle.tan() / base;
    for (wheel, state) in vehicle.wheels.iter().zip(&mut vehicle.memory.wheels) {
        let offset = offset(wheel.position);
        state.steer = match wheel.steered {
            true if base > 1e-4 => Vec2::new(1.0 - curvature * offset.x, curvature * offset.z).to_angle(),
            true => angle,
            false => 0.0,
        };
    }
}

/// The angle to add for as far as the tail slips past the most of its grip.
fn counter_steer(vehicle: &Vehicle) -> f32 {
    if vehicle.counter_steer == 0.0 || vehicle.handbrake > 0.0 || vehicle.memory.speed < 2.0 {
        return 0.0;
    }
    let tail =
        vehicle.wheels.iter().zip(&vehicle.memory.wheels).filter(|(wheel, state)| !wheel.steered && state.load > 0.0);
    let (sum, count) = tail.fold((0.0, 0.0), |(sum, count), (wheel, state)| {
        let (slip, safe) = (state.slip.y / vehicle.memory.speed, 0.6 * wheel.peak_slip);
        (sum + slip - slip.clamp(-safe, safe), count + 1.0)
    });
    vehicle.counter_steer * sum / f32::max(count, 1.0)
}
