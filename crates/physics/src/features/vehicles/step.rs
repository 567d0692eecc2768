//! One step of one vehicle.

use std::f32::consts::TAU;

use glam::{Mat3A, Vec2, Vec3, Vec3A};

use super::chassis::{Chassis, Velocities};
use super::contact::{ContactBuilder, NewContact, tangents};
use super::drivetrain::{self, Drive};
use super::ground::{GroundCache, GroundResponse, GroundSearch, Probe, surface_velocity};
use super::solver::{self, Settings, WheelRow};
use super::steering;
use super::wheel_cast::WheelCast;
use crate::Cause;
use crate::bodies::Bodies;
use crate::components::VehicleState;
use crate::graph::Support;
use crate::{Vehicle, WheelContact, WheelState};

/// A fraction of the body's mass. Wheels with no given `inertia` add this much, in all, to what the drive accelerates.
const DEFAULT_WHEEL_MASS_RATIO: f32 = 0.03;

/// Steps vehicles. It keeps its buffers from one vehicle to the next, so that a step allocates nothing.
#[derive(Default)]
pub(super) struct Stepper {
    search: GroundSearch,
    /// One for each wheel.
    probes: Vec<Probe>,
    /// One for each wheel.
    rows: Vec<WheelRow>,
    /// The length of the step, in seconds.
    dt: f32,
}

/// Whether the driver's controls keep the vehicle awake.
pub(super) fn has_input(vehicle: &Vehicle) -> bool {
    vehicle.throttle != 0.0 || vehicle.steer != vehicle.memory.steer || (vehicle.skid_steer && vehicle.steer != 0.0)
}

/// Stops the wheels of a sleeping vehicle. Returns true on the first call after the vehicle fell asleep.
pub(super) fn stop_wheels(vehicle: &mut Vehicle) -> bool {
    let memory = &mut vehicle.memory;
    for wheel in &mut memory.wheels {
        wheel.spin = 0.0;
        wheel.slip = Vec2::ZERO;
    }
    memory.speed = 0.0;
    memory.expected.take().is_some()
}

/// The axle, up and forward directions of a wheel that is steered by the angle `steer`.
fn steered_axes(chassis: &Chassis, steer: f32) -> Mat3A {
    if steer == 0.0 { chassis.axes } else { chassis.axes * Mat3A::from_rotation_y(steer) }
}

/// Applies the reaction of each wheel's force to the dynamic body under that wheel.
pub(super) fn push_ground(bodies: &mut Bodies, vehicle: &Vehicle, chassis: &Chassis, wakes_ground: bool) {
    for wheel in &vehicle.memory.wheels {
        let Some(contact) = wheel.contact else { continue };
        let Some(collider) = bodies.find(contact.entity) else { continue };
        let ground = bodies.body_of(collider);
        if bodies[ground].dynamic().is_some() {
            let [forward, left] = tangents(steered_axes(chassis, wheel.steer).x_axis, contact.normal.into());
            let force = contact.normal * wheel.load + Vec3::from(forward * wheel.traction.x + left * wheel.traction.y);
            let fraction = GroundResponse::at(&bodies[ground], contact.point, chassis).force_fraction;
            let support = Support { ground, rider: chassis.id };
            bodies.press(support, Cause::Wheels, -force * fraction, contact.point, wakes_ground);
        }
    }
}

/// Whether the ground of a sleeping vehicle's `contact` is moving, or no longer exists.
fn is_moving_or_gone(bodies: &Bodies, contact: WheelContact, chassis: &Chassis) -> bool {
    let Some(collider) = bodies.find(contact.entity).filter(|&id| bodies[id].attached.is_some()) else { return true };
    let is_dynamic = bodies.owning_body(collider).dynamic().is_some();
    let threshold = if is_dynamic { 2.0 * bodies.settings().solver.sleep_speed } else { 0.0 };
    surface_velocity(bodies, collider, contact.point.into(), chassis).length() > threshold
}

impl Stepper {
    /// Whether the ground under a sleeping vehicle has moved, changed or gone.
    ///
    /// A change in ground that does not move is found only if `recast` is true, since that takes a cast of each wheel.
    pub fn has_ground_changed(
        &mut self,
        bodies: &Bodies,
        vehicle: &Vehicle,
        chassis: &Chassis,
        recast: bool,
        cache: &mut GroundCache,
    ) -> bool {
        let states = &vehicle.memory.wheels;
        if states.iter().filter_map(|state| state.contact).any(|contact| is_moving_or_gone(bodies, contact, chassis)) {
            return true;
        }
        // A vehicle that was spawned asleep has no wheel states to compare with.
        if !recast || states.len() != vehicle.wheels.len() {
            return false;
        }
        self.dt = bodies.dt();
        self.cast_wheels(bodies, vehicle, chassis, cache);
        let scale = chassis.pose.scale.y.abs();
        self.probes.iter().zip(states).any(|(probe, state)| {
            let change = probe.compression() - state.compression * scale;
            change.abs() > 0.01 * probe.cast.radius
        })
    }

    /// Steps the wheels. Returns the linear and angular acceleration that they and the air give the chassis.
    pub fn step(
        &mut self,
        bodies: &Bodies,
        vehicle: &mut Vehicle,
        chassis: &Chassis,
        cache: &mut GroundCache,
        dt: f32,
    ) -> (Vec3, Vec3) {
        self.dt = dt;
        let is_first_step = vehicle.memory.wheels.len() != vehicle.wheels.len();
        if is_first_step {
            vehicle.memory = VehicleState {
                wheels: vec![WheelState::default(); vehicle.wheels.len()],
                speed: chassis.velocity.linear.dot(chassis.axes.z_axis),
                ..VehicleState::default()
            };
        }
        estimate_external_loads(&mut vehicle.memory, chassis, dt);
        steering::update(vehicle, chassis.pose.scale, dt);
        self.cast_wheels(bodies, vehicle, chassis, cache);
        self.build_rows(bodies, vehicle, chassis, is_first_step);

        let first_driven = vehicle.wheels.iter().position(|wheel| wheel.driven).unwrap_or(0);
        let driven_radius = self.probes[first_driven].cast.radius;
        let drive = drivetrain::update(vehicle, vehicle.memory.speed / driven_radius, dt);
        self.add_drive_and_brakes(vehicle, chassis, &drive);

        let start = chassis.velocity;
        let free_fall = start.linear + chassis.acceleration * dt;
        let air_drag = vehicle.air_drag * start.linear.length() * dt * chassis.inverse_mass;
        let mut velocity = Velocities { linear: free_fall - start.linear * air_drag / (1.0 + air_drag), ..start };
        let settings = Settings {
            max_differential_impulse: if vehicle.skid_steer {
                f32::MAX
            } else {
                vehicle.limited_slip * dt / driven_radius
            },
            anti_lock: vehicle.anti_lock,
            rolling_resistance: vehicle.rolling_resistance,
        };
        solver::solve(&mut self.rows, &mut velocity, &settings);

        self.store_results(bodies, vehicle, chassis, &velocity, drive.max_spin);
        // Settings near their limits can overflow. The vehicle then starts afresh, and the body gets no force.
        if vehicle.memory.validate().is_err() {
            vehicle.memory = VehicleState::default();
            return (Vec3::ZERO, Vec3::ZERO);
        }
        let linear = (velocity.linear - free_fall) / dt;
        let angular = (velocity.angular - start.angular) / dt;
        (linear.into(), angular.into())
    }

    /// Fills `probes` with the ground under each wheel.
    fn cast_wheels(&mut self, bodies: &Bodies, vehicle: &Vehicle, chassis: &Chassis, cache: &mut GroundCache) {
        let size = chassis.pose.scale.abs();
        let origin = Vec3A::from(chassis.pose.position);
        let free_fall = chassis.velocity.linear + chassis.acceleration * self.dt;
        // The cast also covers the distance that the vehicle will fall in this step.
        let fall = (-free_fall.dot(chassis.axes.y_axis) * self.dt).max(0.0);
        self.probes.clear();
        self.probes.extend(vehicle.wheels.iter().zip(&vehicle.memory.wheels).map(|(wheel, state)| {
            let radius = wheel.radius * size.y;
            let travel = wheel.travel * size.y;
            let cast = WheelCast {
                centre: origin + chassis.axes * Vec3A::from(wheel.position * chassis.pose.scale),
                axes: steered_axes(chassis, state.steer),
                radius,
                half_width: 0.5 * wheel.tread() * size.x,
                travel,
                max_distance: travel + fall + 0.05 * radius,
            };
            Probe { cast, ground: None }
        }));
        self.search.cast(bodies, chassis.id, vehicle.collides_with, &mut self.probes, cache);
    }

    /// Fills `rows`, with no drive or brakes yet, and updates the vehicle's speed over the ground.
    ///
    /// In a vehicle's first step, its wheels are given the spin that matches its speed.
    fn build_rows(&mut self, bodies: &Bodies, vehicle: &mut Vehicle, chassis: &Chassis, is_first_step: bool) {
        let count = vehicle.wheels.len();
        let forward = chassis.axes.z_axis;
        let mut ground_speed_sum = 0.0;
        let mut contact_count = 0.0;
        self.rows.clear();
        for index in 0..count {
            let cast = &self.probes[index].cast;
            let new = ContactBuilder { bodies, vehicle, chassis, probes: &self.probes, dt: self.dt }.build(index);
            let state = &mut vehicle.memory.wheels[index];
            if let Some(NewContact { contact, ground_velocity, stretch }) = &new {
                ground_speed_sum += ground_velocity.dot(forward);
                contact_count += 1.0;
                state.stretch = *stretch;
                if is_first_step {
                    state.spin = contact.relative_velocity(&chassis.velocity).x / cast.radius;
                }
            } else if is_first_step {
                state.spin = chassis.velocity.linear.dot(cast.axes.z_axis) / cast.radius;
            }
            let mass = match vehicle.wheels[index].inertia {
                Some(inertia) => inertia / (cast.radius * cast.radius),
                None => DEFAULT_WHEEL_MASS_RATIO * chassis.mass / count as f32,
            };
            let contact = new.map(|new| new.contact);
            self.rows.push(WheelRow { contact, mass, free_speed: state.spin * cast.radius, ..WheelRow::default() });
        }
        vehicle.memory.speed = chassis.velocity.linear.dot(forward) - ground_speed_sum / f32::max(contact_count, 1.0);
    }

    /// Shares the drive, the brake and the handbrake among the rows, and groups the rows for the differential.
    fn add_drive_and_brakes(&mut self, vehicle: &Vehicle, chassis: &Chassis, drive: &Drive) {
        let wheel_count = vehicle.wheels.len() as f32;
        let driven_count = vehicle.wheels.iter().filter(|wheel| wheel.driven).count() as f32;
        let unsteered_count = vehicle.wheels.iter().filter(|wheel| !wheel.steered).count() as f32;
        // The handbrake acts on the unsteered wheels, or on all of them if every wheel steers.
        let handbrake_count = if unsteered_count > 0.0 { unsteered_count } else { wheel_count };
        let handbrake = vehicle.handbrake * vehicle.handbrake_torque.unwrap_or(vehicle.brake_torque);
        let skid_steer_centre = if vehicle.skid_steer { steering::mean_position(vehicle, |_| true) } else { None };

        for ((row, wheel), probe) in self.rows.iter_mut().zip(&vehicle.wheels).zip(&self.probes) {
            let torque_to_impulse = self.dt / probe.cast.radius;
            let has_handbrake = !wheel.steered || unsteered_count == 0.0;
            row.brake_impulse = vehicle.brake * vehicle.brake_torque / wheel_count * torque_to_impulse;
            row.drag_impulse = if has_handbrake { handbrake / handbrake_count * torque_to_impulse } else { 0.0 };
            if !wheel.driven {
                continue;
            }
            // Skid steering takes throttle from one side and gives it to the other.
            let (group, steer_sign) = match skid_steer_centre {
                Some(centre) if (wheel.position.x - centre.x) * chassis.pose.scale.x > 0.0 => (1, -1.0),
                Some(_) => (0, 1.0),
                None => (0, 0.0),
            };
            let throttle = (vehicle.throttle + steer_sign * vehicle.memory.steer).clamp(-1.0, 1.0);
            row.free_speed += throttle * drive.torque / driven_count * torque_to_impulse / row.mass;
            row.drag_impulse += drive.braking_torque / driven_count * torque_to_impulse;
            // A wheel under the handbrake leaves the differential, or it would lock the other wheels too.
            row.group = (handbrake == 0.0 || !has_handbrake).then_some(group);
        }
    }

    /// Writes the solved rows into the wheels' states. `velocity` is the solved velocity of the chassis.
    fn store_results(
        &self,
        bodies: &Bodies,
        vehicle: &mut Vehicle,
        chassis: &Chassis,
        velocity: &Velocities,
        max_spin: f32,
    ) {
        let dt = self.dt;
        let memory = &mut vehicle.memory;
        memory.expected = Some([velocity.linear.into(), velocity.angular.into()]);
        for (index, state) in memory.wheels.iter_mut().enumerate() {
            let row = &self.rows[index];
            let probe = &self.probes[index];
            let radius = probe.cast.radius;
            let hub_velocity = row.contact.as_ref().map(|contact| contact.relative_velocity(velocity));

            let mut tread_speed = row.tread_speed;
            if vehicle.wheels[index].driven {
                // The drive is bounded by `max_wheelspin` and by the engine. Neither bound slows a wheel that was
                // already faster, or that the road turns faster.
                let road_speed = hub_velocity.map_or(memory.speed, |hub| hub.x);
                let last_speed = state.spin * radius;
                let engine_limit = max_spin * radius;
                let min_driven = (road_speed.min(0.0) - vehicle.max_wheelspin).max(-engine_limit);
                let max_driven = (road_speed.max(0.0) + vehicle.max_wheelspin).min(engine_limit);
                tread_speed = tread_speed.max(min_driven.min(road_speed).min(last_speed));
                tread_speed = tread_speed.min(max_driven.max(road_speed).max(last_speed));
            }

            let loaded = row.contact.as_ref().filter(|contact| contact.normal_impulse > 0.0);
            *state = WheelState {
                steer: state.steer,
                spin: tread_speed / radius,
                angle: (state.angle + tread_speed / radius * dt) % TAU,
                compression: probe.compression() / chassis.pose.scale.y.abs(),
                load: loaded.map_or(0.0, |contact| contact.normal_impulse / dt),
                traction: loaded.map_or(Vec2::ZERO, |contact| contact.friction_impulse / dt),
                slip: loaded.and(hub_velocity).map_or(Vec2::ZERO, |hub| hub - Vec2::X * tread_speed),
                skidding: loaded.is_some_and(|contact| contact.skidding),
                contact: reported_contact(bodies, probe, row),
                stretch: if loaded.is_some() { state.stretch } else { Vec2::ZERO },
            };
        }
    }
}

/// The contact that the game sees. There is one if the wheel carries load, or the ground is within its travel.
fn reported_contact(bodies: &Bodies, probe: &Probe, row: &WheelRow) -> Option<WheelContact> {
    let ground = probe.ground?;
    let contact = row.contact.as_ref()?;
    let is_touching = contact.normal_impulse > 0.0 || ground.hit.distance <= probe.cast.travel;
    is_touching.then(|| WheelContact {
        entity: bodies[ground.collider].entity,
        point: probe.cast.contact_point(&ground.hit).into(),
        normal: contact.normal.direction.into(),
    })
}

/// Keeps a running mean of the velocity change in a step that came from neither the wheels nor gravity.
///
/// Without it, the dampers would mistake a steady load, such as cargo, for motion.
fn estimate_external_loads(memory: &mut VehicleState, chassis: &Chassis, dt: f32) {
    let Some(expected) = memory.expected else { return };
    // A load above four times the vehicle's weight is an impact, which will not last.
    let max_change = 4.0 * chassis.acceleration.length() * dt;
    let actual = [chassis.velocity.linear, chassis.velocity.angular];
    for ((mean, expected), actual) in memory.outside.iter_mut().zip(expected).zip(actual) {
        let change = (Vec3::from(actual) - expected).clamp_length_max(max_change);
        *mean = mean.lerp(change, 0.1);
    }
}
