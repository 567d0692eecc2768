//! From the throttle to the torque at the wheels.

use std::f32::consts::TAU;

use crate::components::VehicleMemory;
use crate::{Engine, Vehicle};

const RPM: f32 = 60.0 / TAU;
/// An automatic gearbox shifts up at this share of the top speed, and down where that leaves it below the second.
const SHIFT: [f32; 2] = [0.92, 0.7];

/// For all the driven wheels together.
pub(super) struct Drive {
    /// At full throttle.
    pub torque: f32,
    /// With which the engine holds back.
    pub braking: f32,
    /// The most spin that it can drive them to.
    pub top_spin: f32,
}

/// Shifts, for driven wheels that would have `spin` if they did not slip.
pub(super) fn run(vehicle: &mut Vehicle, spin: f32, dt: f32) -> Drive {
    let (memory, throttle) = (&mut vehicle.memory, vehicle.throttle);
    let Some(engine) = &vehicle.engine else {
        (memory.gear, memory.rpm) = (0, 0.0);
        return Drive { torque: vehicle.drive_torque, braking: 0.0, top_spin: f32::MAX };
    };
    let gear = choose(engine, memory, throttle, spin);
    memory.shifting = if gear > 0 && memory.gear > 0 && gear != memory.gear {
        engine.shift_time
    } else {
        (memory.shifting - dt).max(0.0)
    };
    memory.gear = gear;
    if gear == 0 {
        memory.rpm = engine.idle_rpm + throttle.abs() * (engine.max_rpm - engine.idle_rpm);
        return Drive { torque: 0.0, braking: 0.0, top_spin: f32::MAX };
    }
    let ratio = engine.gears[gear.max(1) as usize - 1];
    let driven = vehicle.wheels.iter().zip(&memory.wheels).filter(|(wheel, _)| wheel.driven);
    let (sum, count) = driven.fold((0.0, 0.0), |(sum, count), (_, state)| (sum + state.spin.abs(), count + 1.0));
    memory.rpm = (sum / f32::max(count, 1.0) * ratio * RPM).clamp(engine.idle_rpm, engine.max_rpm);

    // By the road's speed, so that wheelspin does not make the torque chatter.
    let revs = (spin * gear.signum() as f32 * ratio * RPM).max(0.0) / engine.max_rpm;
    let peak = if memory.shifting > 0.0 { 0.0 } else { vehicle.drive_torque * ratio / engine.gears[0] };
    let limiter = ((1.0 - revs) / 0.03).clamp(0.0, 1.0);
    Drive {
        torque: peak * limiter * sample(&engine.curve, revs.max(engine.idle_rpm / engine.max_rpm)),
        braking: peak * engine.braking * revs.min(2.0) * (1.0 - throttle.abs()),
        top_spin: engine.max_rpm / (ratio * RPM),
    }
}

fn choose(engine: &Engine, memory: &VehicleMemory, throttle: f32, spin: f32) -> i32 {
    let top = engine.gears.len() as i32;
    let (gear, revs) =
        (memory.gear.clamp(1, top), |gear: i32| spin * engine.gears[gear as usize - 1] * RPM / engine.max_rpm);
    match engine.gear {
        Some(0) => 0,
        _ if throttle < 0.0 || (throttle == 0.0 && memory.gear < 0 && spin < 0.0) => -1,
        Some(held) => held as i32,
        // One that starts at speed starts in the gear for that.
        None if memory.gear <= 0 => (1..top).find(|&gear| revs(gear) <= SHIFT[0]).unwrap_or(top),
        None if memory.shifting > 0.0 => gear,
        None if gear < top && revs(gear) > SHIFT[0] => gear + 1,
        None if gear > 1 && revs(gear - 1) < SHIFT[1] => gear - 1,
        None => gear,
    }
}

/// `curve` at a share of its length.
fn sample(curve: &[f32], share: f32) -> f32 {
    let last = curve.len() - 1;
    let at = share.min(1.0) * last as f32;
    let (low, high) = (curve[at as usize], curve[(at as usize + 1).min(last)]);
    low + (high - low) * at.fract()
}
