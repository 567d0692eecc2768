//! The engine and the gearbox: from the throttle to the torque at the wheels.

use std::f32::consts::TAU;

use crate::components::VehicleState;
use crate::tuning::vehicles::{DOWNSHIFT, LIMITER_RANGE, UPSHIFT};
use crate::{Engine, Vehicle};

/// Converts radians a second to revolutions a minute.
const RPM_PER_RADIAN: f32 = 60.0 / TAU;

/// What the drivetrain gives to all the driven wheels together.
pub(super) struct Drive {
    /// The torque at full throttle.
    pub torque: f32,
    /// The torque with which a tank steers. Braking one side gives it, so no shift or rev limiter cuts it.
    pub steering_torque: f32,
    /// The torque of engine braking.
    pub braking_torque: f32,
    /// The fastest that the engine can spin the wheels, in radians a second.
    pub max_spin: f32,
}

/// The vehicle's motion and what resists it, as the driven wheels feel them.
pub(super) struct Road {
    /// The angular speed that the wheels would have if they did not slip.
    pub spin: f32,
    /// The torque that it takes to keep that speed, against the slope, the air and any trailer.
    pub load: f32,
    /// The vehicle's mass times the square of the wheels' radius.
    pub inertia: f32,
}

/// Shifts gear, updates the engine's speed, and returns the drive for this step.
pub(super) fn update(vehicle: &mut Vehicle, road: &Road, dt: f32) -> Drive {
    let road_spin = road.spin;
    let drive_torque = vehicle.drive_torque;
    let throttle = vehicle.throttle;
    let driven_spin = mean_driven_spin(vehicle);
    let memory = &mut vehicle.memory;
    let Some(engine) = &vehicle.engine else {
        memory.gear = 0;
        memory.rpm = 0.0;
        return Drive { torque: drive_torque, steering_torque: drive_torque, braking_torque: 0.0, max_spin: f32::MAX };
    };

    let gear = choose_gear(engine, memory, throttle, drive_torque, road);
    let starts_shift = gear > 0 && memory.gear > 0 && gear != memory.gear;
    memory.shifting = if starts_shift { engine.shift_time } else { (memory.shifting - dt).max(0.0) };
    memory.gear = gear;
    if gear == 0 {
        memory.rpm = engine.idle_rpm + throttle.abs() * (engine.max_rpm - engine.idle_rpm);
        return Drive { torque: 0.0, steering_torque: 0.0, braking_torque: 0.0, max_spin: f32::MAX };
    }
    let ratio = engine.gears[gear.max(1) as usize - 1];
    memory.rpm = (driven_spin * ratio * RPM_PER_RADIAN).clamp(engine.idle_rpm, engine.max_rpm);

    // The torque follows the road speed and not the wheels' spin, so that wheelspin does not make it chatter.
    let rpm_fraction = (road_spin * gear.signum() as f32 * ratio * RPM_PER_RADIAN).max(0.0) / engine.max_rpm;
    let peak_torque = if memory.shifting > 0.0 { 0.0 } else { drive_torque * ratio / engine.gears[0] };
    let limiter = ((1.0 - rpm_fraction) / LIMITER_RANGE).clamp(0.0, 1.0);
    let full_torque = drive_torque * torque_fraction(engine, ratio, rpm_fraction);
    Drive {
        torque: if memory.shifting > 0.0 { 0.0 } else { full_torque * limiter },
        steering_torque: full_torque,
        braking_torque: peak_torque * engine.braking * rpm_fraction.min(2.0) * (1.0 - throttle.abs()),
        max_spin: engine.max_rpm / (ratio * RPM_PER_RADIAN),
    }
}

/// The torque at full throttle in a gear of this `ratio`, as a fraction of the vehicle's `drive_torque`.
fn torque_fraction(engine: &Engine, ratio: f32, rpm_fraction: f32) -> f32 {
    ratio / engine.gears[0] * sample(&engine.curve, rpm_fraction.max(engine.idle_rpm / engine.max_rpm))
}

/// Whether the vehicle would stay in the gear above `gear` if it shifted now, with this much of its `drive_torque`.
///
/// On a hill it may lose so much speed in the shift, or after it, that it would have to shift down again.
fn can_hold_next_gear(engine: &Engine, gear: i32, drive_torque: f32, road: &Road) -> bool {
    let spin = road.spin - road.load.max(0.0) / road.inertia * engine.shift_time;
    let rpm_fraction = |ratio: f32| spin * ratio * RPM_PER_RADIAN / engine.max_rpm;
    let ratio = engine.gears[gear as usize - 1];
    let next_ratio = engine.gears[gear as usize];
    rpm_fraction(ratio) > DOWNSHIFT
        && drive_torque * torque_fraction(engine, next_ratio, rpm_fraction(next_ratio)) >= road.load
}

/// The mean angular speed of the driven wheels, or zero if there are none.
fn mean_driven_spin(vehicle: &Vehicle) -> f32 {
    let mut sum = 0.0;
    let mut count = 0.0;
    for (wheel, state) in vehicle.wheels.iter().zip(&vehicle.memory.wheels) {
        if wheel.driven {
            sum += state.spin.abs();
            count += 1.0;
        }
    }
    sum / f32::max(count, 1.0)
}

/// The gear for this step: from 1 for forward gears, 0 for neutral and −1 for reverse.
fn choose_gear(engine: &Engine, memory: &VehicleState, throttle: f32, drive_torque: f32, road: &Road) -> i32 {
    let road_spin = road.spin;
    let top_gear = engine.gears.len() as i32;
    let gear = memory.gear.clamp(1, top_gear);
    let rpm_fraction = |gear: i32| road_spin * engine.gears[gear as usize - 1] * RPM_PER_RADIAN / engine.max_rpm;
    let is_reversing = throttle < 0.0 || (throttle == 0.0 && memory.gear < 0 && road_spin < 0.0);
    let should_shift_up = || {
        let is_over_revving = rpm_fraction(gear) > 1.0;
        is_over_revving
            || (rpm_fraction(gear) > UPSHIFT && can_hold_next_gear(engine, gear, throttle * drive_torque, road))
    };
    match engine.gear {
        Some(0) => 0,
        _ if is_reversing => -1,
        Some(manual_gear) => manual_gear as i32,
        // A vehicle that is already moving starts in the gear that suits its speed.
        None if memory.gear <= 0 => (1..top_gear).find(|&gear| rpm_fraction(gear) <= UPSHIFT).unwrap_or(top_gear),
        None if memory.shifting > 0.0 => gear,
        None if gear < top_gear && should_shift_up() => gear + 1,
        None if gear > 1 && rpm_fraction(gear - 1) < DOWNSHIFT => gear - 1,
        None => gear,
    }
}

/// Interpolates linearly between the evenly spaced values of `curve`. `fraction` runs from 0 to 1.
fn sample(curve: &[f32], fraction: f32) -> f32 {
    let last = curve.len() - 1;
    let index = fraction.min(1.0) * last as f32;
    let before = curve[index as usize];
    let after = curve[(index as usize + 1).min(last)];
    before + (after - before) * index.fract()
}
