//! One step of one vehicle.

use std::f32::consts::TAU;

use glam::{Mat3A, Vec2, Vec3, Vec3A};

use super::balance::Balance;
use super::chassis::{Chassis, Velocities};
use super::contact::{ContactBuilder, NewContact, tangents};
use super::crest::Climb;
use super::drivetrain::{self, Drive, Road};
use super::ground::{GroundCache, GroundResponse, GroundSearch, Probe, surface_velocity, velocity_below};
use super::solver::{self, Settings, WheelRow};
use super::steering;
use super::walls::Walls;
use super::wheel_cast::WheelCast;
use crate::bodies::{Bodies, Id, Strike};
use crate::components::VehicleState;
use crate::graph::Support;
use crate::tuning::vehicles::{CARRIER_TIME, CAST_MARGIN, DEFAULT_WHEEL_MASS_RATIO};
use crate::{Cause, Vehicle, WheelContact, WheelState};

/// What the wheels, the rider and the air do to the chassis in a step.
#[derive(Default)]
pub(super) struct Outcome {
    pub linear_acceleration: Vec3,
    pub angular_acceleration: Vec3,
    pub kick: Option<Kick>,
}

/// The velocity that a bumper adds to a vehicle whose wheel presses on it.
#[derive(Clone, Copy)]
pub(super) struct Kick {
    pub bumper: Id,
    pub velocity: Vec3,
}

/// Steps vehicles. It keeps its buffers from one vehicle to the next, so that a step allocates nothing.
#[derive(Default)]
pub(super) struct Stepper {
    search: GroundSearch,
    /// One for each wheel.
    probes: Vec<Probe>,
    /// One for each wheel.
    rows: Vec<WheelRow>,
    walls: Walls,
    climbs: Vec<Climb>,
    /// One for each climb.
    probes_ahead: Vec<Probe>,
    /// The length of the step, in seconds.
    dt: f32,
}

/// Whether the driver's controls keep the vehicle awake.
pub(super) fn has_input(vehicle: &Vehicle) -> bool {
    vehicle.throttle != 0.0
        || vehicle.steer != vehicle.memory.steer
        || (vehicle.skid_steer && vehicle.steer != 0.0)
        || vehicle.wheels.iter().any(|wheel| wheel.motor_torque != 0.0)
}

/// The velocity of the frame that the vehicle drives in.
fn carrier(vehicle: &Vehicle) -> Vec3A {
    vehicle.memory.carrier.unwrap_or_default().into()
}

/// The vehicle's speed and load, as driven wheels of this `radius` feel them.
fn road(vehicle: &Vehicle, chassis: &Chassis, radius: f32, dt: f32) -> Road {
    let memory = &vehicle.memory;
    let acceleration = chassis.acceleration + Vec3A::from(memory.outside[0]) / dt;
    let rolling = vehicle.rolling_resistance * memory.wheels.iter().map(|wheel| wheel.load).sum::<f32>();
    let air = vehicle.air_drag * memory.speed * memory.speed;
    let resistance = rolling + air - chassis.mass * acceleration.dot(chassis.axes.z_axis);
    Road { spin: memory.speed / radius, load: resistance * radius, inertia: chassis.mass * radius * radius }
}

/// Stops the wheels of a sleeping vehicle. Returns true on the first call after the vehicle fell asleep.
pub(super) fn stop_wheels(vehicle: &mut Vehicle) -> bool {
    let memory = &mut vehicle.memory;
    for wheel in &mut memory.wheels {
        wheel.spin = 0.0;
        wheel.slip = Vec2::ZERO;
    }
    memory.speed = 0.0;
    memory.carrier = memory.carrier.and(Some(Vec3::ZERO));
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
            let added_inertia = GroundResponse::at(&bodies[ground], contact.point, chassis).added_inertia;
            let support = Support { ground, rider: chassis.id };
            bodies.press(support, Cause::Wheels, -force, contact.point, wakes_ground);
            bodies.add_inertia(ground, Cause::Wheels, chassis.id, added_inertia);
        }
    }
}

/// Whether the ground of a sleeping vehicle's `contact` is moving, would kick it, or no longer exists.
fn is_moving_or_gone(bodies: &Bodies, contact: WheelContact, chassis: &Chassis) -> bool {
    let Some(collider) = bodies.find(contact.entity).filter(|&id| bodies[id].attached.is_some()) else { return true };
    if bodies[collider].attached.as_ref().is_some_and(|attached| attached.collider.kick > 0.0) {
        return true;
    }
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
        if self.walls.list.iter().any(|wall| wall.pushes_faster_than(2.0 * bodies.settings().solver.sleep_speed)) {
            return true;
        }
        let scale = chassis.pose.scale.y.abs();
        self.probes.iter().zip(states).any(|(probe, state)| {
            let change = probe.compression() - state.compression * scale;
            change.abs() > 0.01 * probe.cast.radius
        })
    }

    /// Steps the wheels.
    pub fn step(
        &mut self,
        bodies: &Bodies,
        vehicle: &mut Vehicle,
        chassis: &Chassis,
        cache: &mut GroundCache,
        dt: f32,
    ) -> Outcome {
        self.dt = dt;
        let is_first_step = vehicle.memory.wheels.len() != vehicle.wheels.len();
        if is_first_step {
            let wheels = vec![WheelState::default(); vehicle.wheels.len()];
            vehicle.memory = VehicleState { wheels, ..VehicleState::default() };
        }
        let is_carrier_new = vehicle.memory.carrier.is_none();
        if is_carrier_new {
            vehicle.memory.carrier = Some(velocity_below(bodies, chassis));
            vehicle.memory.speed = (chassis.velocity.linear - carrier(vehicle)).dot(chassis.axes.z_axis);
        }
        estimate_external_loads(&mut vehicle.memory, chassis, dt);
        let balance = Balance::of(vehicle, chassis);
        steering::update(vehicle, chassis.pose.scale, balance.as_ref(), dt);

        // These are the velocities with which the step would end if the vehicle had no wheels.
        let free = Velocities {
            linear: chassis.velocity.linear + chassis.acceleration * dt,
            angular: chassis.velocity.angular + chassis.angular_acceleration * dt,
        };
        let mut velocity = free;
        let mut chassis = chassis.clone();
        if let Some(balance) = balance {
            velocity.angular += balance.hold(vehicle, &mut chassis, free.angular, dt);
        }
        let chassis = &chassis;

        self.cast_wheels(bodies, vehicle, chassis, cache);
        self.look_ahead(bodies, vehicle, chassis, cache);
        self.measure_speed(&mut vehicle.memory, chassis, is_carrier_new);
        self.build_rows(bodies, vehicle, chassis, is_first_step);

        let first_driven = vehicle.wheels.iter().position(|wheel| wheel.driven).unwrap_or(0);
        let driven_radius = self.probes[first_driven].cast.radius;
        let road = road(vehicle, chassis, driven_radius, dt);
        let drive = drivetrain::update(vehicle, &road, dt);
        self.add_drive_and_brakes(vehicle, chassis, &drive);

        let airspeed = chassis.velocity.linear - carrier(vehicle);
        let air_drag = vehicle.air_drag * airspeed.length() * dt * chassis.inverse_mass;
        velocity.linear -= airspeed * air_drag / (1.0 + air_drag);
        let settings = Settings {
            max_differential_impulse: if vehicle.skid_steer {
                f32::MAX
            } else {
                vehicle.limited_slip * dt / driven_radius
            },
            anti_lock: vehicle.anti_lock,
            rolling_resistance: vehicle.rolling_resistance,
        };
        solver::solve(&mut self.rows, &mut self.walls.list, &mut velocity, &settings);
        let outcome = Outcome {
            linear_acceleration: ((velocity.linear - free.linear) / dt).into(),
            angular_acceleration: ((velocity.angular - free.angular) / dt).into(),
            kick: self.find_kick(bodies, velocity.linear),
        };

        velocity.linear += Vec3A::from(outcome.kick.map_or(Vec3::ZERO, |kick| kick.velocity));
        self.store_results(bodies, vehicle, chassis, &velocity, drive.max_spin);
        // Settings near their limits can overflow. The vehicle then starts afresh, and the body gets no force.
        if vehicle.memory.validate().is_err() {
            vehicle.memory = VehicleState::default();
            self.walls.list.clear();
            return Outcome::default();
        }
        outcome
    }

    /// Applies the reaction of the last [`Self::step`] to each dynamic or breakable body that a wheel has run into.
    pub fn push_obstacles(&self, bodies: &mut Bodies, vehicle: Id, wakes_them: bool) {
        for wall in self.walls.list.iter().filter(|wall| wall.impulse() != Vec3A::ZERO) {
            if wall.gives_way() {
                bodies.add_strike(Strike { collider: wall.collider, by: vehicle, point: wall.point.into() });
            }
            let obstacle = bodies.body_of(wall.collider);
            if bodies[obstacle].dynamic().is_some() {
                let force = Vec3::from(-wall.impulse() / self.dt);
                let support = Support { ground: obstacle, rider: vehicle };
                bodies.press(support, Cause::Wheels, force, wall.point.into(), wakes_them);
            }
        }
    }

    /// Fills `probes` with the ground under each wheel, and `walls` with what the wheels run into.
    fn cast_wheels(&mut self, bodies: &Bodies, vehicle: &Vehicle, chassis: &Chassis, cache: &mut GroundCache) {
        let size = chassis.pose.scale.abs();
        let origin = Vec3A::from(chassis.pose.position);
        let free_fall = chassis.velocity.linear + chassis.acceleration * self.dt - carrier(vehicle);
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
                max_distance: travel + fall + CAST_MARGIN * radius,
            };
            let last_ground = state.contact.map(|contact| contact.entity);
            let last_distance = if state.load > 0.0 { travel - state.compression * size.y } else { 0.0 };
            Probe { cast, ground: None, crest: None, last_ground, last_distance }
        }));
        self.search.cast(bodies, vehicle, chassis, &mut self.probes, cache);
        self.walls.find(bodies, chassis, &self.probes, &self.search.obstacles, self.dt);
    }

    /// Gives a crest to the probe of each wheel that climbs fast.
    fn look_ahead(&mut self, bodies: &Bodies, vehicle: &Vehicle, chassis: &Chassis, cache: &mut GroundCache) {
        let Self { search, probes, climbs, probes_ahead, dt, .. } = self;
        climbs.clear();
        climbs.extend(probes.iter().enumerate().filter_map(|(wheel, probe)| Climb::of(wheel, probe, chassis, *dt)));
        if climbs.is_empty() {
            return;
        }
        probes_ahead.clear();
        probes_ahead.extend(climbs.iter().map(|climb| climb.probe_ahead(&probes[climb.wheel])));
        search.cast(bodies, vehicle, chassis, probes_ahead, cache);
        for (climb, ahead) in climbs.iter().zip(&*probes_ahead) {
            probes[climb.wheel].crest = Some(climb.crest(ahead));
        }
    }

    /// Updates the vehicle's speed over the ground, and the velocity of its carrier.
    fn measure_speed(&self, memory: &mut VehicleState, chassis: &Chassis, is_carrier_new: bool) {
        let velocities = self.probes.iter().filter_map(|probe| Some(probe.ground?.velocity));
        let count = velocities.clone().count();
        let carrier = Vec3A::from(memory.carrier.unwrap_or_default());
        let ground_velocity = if count > 0 { velocities.sum::<Vec3A>() / count as f32 } else { carrier };
        let blend = if is_carrier_new { 1.0 } else { (self.dt / CARRIER_TIME).min(1.0) };
        memory.carrier = Some(carrier.lerp(ground_velocity, blend).into());
        memory.speed = (chassis.velocity.linear - ground_velocity).dot(chassis.axes.z_axis);
    }

    /// Fills `rows`, with no drive or brakes yet.
    ///
    /// In a vehicle's first step, its wheels are given the spin that matches its speed.
    fn build_rows(&mut self, bodies: &Bodies, vehicle: &mut Vehicle, chassis: &Chassis, is_first_step: bool) {
        let count = vehicle.wheels.len();
        let velocity = chassis.velocity.linear - carrier(vehicle);
        self.rows.clear();
        for index in 0..count {
            let cast = &self.probes[index].cast;
            let new = ContactBuilder { bodies, vehicle, chassis, probes: &self.probes, dt: self.dt }.build(index);
            let state = &mut vehicle.memory.wheels[index];
            if let Some(NewContact { contact, stretch }) = &new {
                state.stretch = *stretch;
                if is_first_step {
                    state.spin = contact.relative_velocity(&chassis.velocity).x / cast.radius;
                }
            } else if is_first_step {
                state.spin = velocity.dot(cast.axes.z_axis) / cast.radius;
            }
            let mass = match vehicle.wheels[index].inertia {
                Some(inertia) => inertia / (cast.radius * cast.radius),
                None => DEFAULT_WHEEL_MASS_RATIO * chassis.mass / count as f32,
            };
            let contact = new.map(|new| new.contact);
            self.rows.push(WheelRow { contact, mass, free_speed: state.spin * cast.radius, ..WheelRow::default() });
        }
    }

    /// Shares the drive, the brake and the handbrake among the rows, and groups the rows for the differential.
    fn add_drive_and_brakes(&mut self, vehicle: &Vehicle, chassis: &Chassis, drive: &Drive) {
        let wheels = &vehicle.wheels;
        let drive_shares: f32 = wheels.iter().filter(|wheel| wheel.driven).map(|wheel| wheel.drive_share).sum();
        let brake_shares: f32 = wheels.iter().map(|wheel| wheel.brake_share).sum();
        let unsteered_count = wheels.iter().filter(|wheel| !wheel.steered).count() as f32;
        // The handbrake acts on the unsteered wheels, or on all of them if every wheel steers.
        let handbrake_count = if unsteered_count > 0.0 { unsteered_count } else { wheels.len() as f32 };
        let handbrake = vehicle.handbrake * vehicle.handbrake_torque.unwrap_or(vehicle.brake_torque);
        let skid_steer_centre = if vehicle.skid_steer { steering::mean_position(vehicle, |_| true) } else { None };

        // Skid steering takes throttle from one side and gives it to the other.
        let steer = if vehicle.skid_steer { vehicle.memory.steer } else { 0.0 };
        let right_throttle = (vehicle.throttle + steer).clamp(-1.0, 1.0);
        let left_throttle = (vehicle.throttle - steer).clamp(-1.0, 1.0);
        let driving = 0.5 * (right_throttle + left_throttle) * drive.torque;
        let steering = 0.5 * (right_throttle - left_throttle) * drive.steering_torque;

        for ((row, wheel), probe) in self.rows.iter_mut().zip(wheels).zip(&self.probes) {
            let torque_to_impulse = self.dt / probe.cast.radius;
            let has_handbrake = !wheel.steered || unsteered_count == 0.0;
            let brake_fraction = wheel.brake_share / brake_shares.max(f32::MIN_POSITIVE);
            let brake_torque = vehicle.brake * vehicle.brake_torque * brake_fraction + wheel.brake_torque;
            row.brake_impulse = brake_torque * torque_to_impulse;
            row.drag_impulse = if has_handbrake { handbrake / handbrake_count * torque_to_impulse } else { 0.0 };
            row.free_speed += wheel.motor_torque * torque_to_impulse / row.mass;
            if !wheel.driven {
                continue;
            }
            let is_left_track =
                skid_steer_centre.is_some_and(|centre| (wheel.position.x - centre.x) * chassis.pose.scale.x > 0.0);
            let torque = if is_left_track { driving - steering } else { driving + steering };
            let drive_fraction = wheel.drive_share / drive_shares.max(f32::MIN_POSITIVE);
            row.free_speed += torque * drive_fraction * torque_to_impulse / row.mass;
            row.drag_impulse += drive.braking_torque * drive_fraction * torque_to_impulse;
            // A wheel under the handbrake leaves the differential, or it would lock the other wheels too.
            row.group = (handbrake == 0.0 || !has_handbrake).then_some(usize::from(is_left_track));
        }
    }

    /// The strongest kick among the bumpers that the wheels press on. `velocity` is that of the chassis, as solved.
    fn find_kick(&self, bodies: &Bodies, velocity: Vec3A) -> Option<Kick> {
        let kick = |bumper: Id, normal: Vec3A, bumper_speed: f32| {
            let kick_speed = bodies[bumper].attached.as_ref()?.collider.kick;
            let added_speed = bumper_speed + kick_speed - velocity.dot(normal);
            (kick_speed > 0.0 && added_speed > 0.0).then(|| Kick { bumper, velocity: (normal * added_speed).into() })
        };
        let from_ground = self.probes.iter().zip(&self.rows).filter_map(|(probe, row)| {
            let ground = probe.ground?;
            let contact = row.contact.as_ref().filter(|contact| contact.normal_impulse > 0.0)?;
            // The edge of a raised pad throws the vehicle up, and not back.
            let normal = if ground.hit.on_edge { probe.cast.axes.y_axis } else { contact.normal.direction };
            kick(ground.collider, normal, ground.velocity.dot(normal))
        });
        let walls = self.walls.list.iter().filter(|wall| wall.impulse() != Vec3A::ZERO);
        let from_walls = walls.filter_map(|wall| kick(wall.collider, wall.normal(), wall.obstacle_speed()));
        from_ground.chain(from_walls).max_by(|a, b| a.velocity.length().total_cmp(&b.velocity.length()))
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
            let wheel = &vehicle.wheels[index];
            if wheel.driven || wheel.motor_torque != 0.0 {
                // The drive is bounded by `max_wheelspin` and by the engine. Neither bound slows a wheel that was
                // already faster, or that the road turns faster.
                let road_speed = hub_velocity.map_or(memory.speed, |hub| hub.x);
                let last_speed = state.spin * radius;
                let engine_limit = if wheel.driven { max_spin * radius } else { f32::MAX };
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
        triangle: ground.triangle,
    })
}

/// Keeps a running mean of the velocity change in a step that came from neither the wheels nor a known force.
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
