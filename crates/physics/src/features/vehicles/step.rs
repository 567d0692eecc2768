//! One step of one vehicle.

use std::f32::consts::TAU;

use glam::{Mat3A, Quat, Vec2, Vec3, Vec3A};

use super::chassis::Chassis;
use super::disc::{Disc, Rest};
use super::ground::{Patches, Probe, Search};
use super::solver::{self, Footing, Row, Rules};
use super::{drivetrain, steering};
use crate::bodies::{Bodies, Burdens, Id, Node};
use crate::components::VehicleMemory;
use crate::{Vehicle, Wheel, WheelContact, WheelState};

/// The friction of the ground on which a tyre has its own `grip`.
const PLAIN_GROUND: f32 = 0.5;
/// A tyre that rolls slower than this, in m/s, slips as it would at this speed.
const CRAWL: f32 = 0.5;
/// The share of a tyre's stretch, or of a press past the stop, that is undone in a step.
const RECOVERY: f32 = 0.25;
/// A tyre's stretch is gone once it has rolled this share of its radius.
const RELAXATION: f32 = 0.05;
/// Ground that is lighter than this share of a vehicle is pushed as if it were that heavy, or it would be shot away.
const LIGHTEST: f32 = 0.04;

/// The lists that a step works in, kept so that it allocates nothing.
#[derive(Default)]
pub(super) struct Scratch {
    search: Search,
    probes: Vec<Probe>,
    rows: Vec<Row>,
    /// The length of the step.
    dt: f32,
}

/// Whether the driver keeps it awake.
pub(super) fn is_driven(vehicle: &Vehicle) -> bool {
    vehicle.throttle != 0.0 || vehicle.steer != vehicle.memory.steer || (vehicle.skid_steer && vehicle.steer != 0.0)
}

/// Stops the wheels of one that has fallen asleep, and says whether that was still to do.
pub(super) fn halt(vehicle: &mut Vehicle) -> bool {
    let memory = &mut vehicle.memory;
    memory.wheels.iter_mut().for_each(|wheel| (wheel.spin, wheel.slip) = (0.0, Vec2::ZERO));
    memory.speed = 0.0;
    memory.expected.take().is_some()
}

/// Ahead and to the left on the ground, for a wheel with this axle.
fn tangents(axle: Vec3A, normal: Vec3A) -> [Vec3A; 2] {
    let ahead = axle.cross(normal).normalize_or_zero();
    [ahead, normal.cross(ahead)]
}

fn steered_axes(chassis: &Chassis, steer: f32) -> Mat3A {
    if steer == 0.0 { chassis.axes } else { chassis.axes * Mat3A::from_rotation_y(steer) }
}

/// The velocity of a collider's surface under a chassis.
fn ground_velocity(bodies: &Bodies, id: Id, point: Vec3A, chassis: &Chassis) -> Vec3A {
    let (holder, tick) = (bodies.holder(id), bodies.tick());
    let belt = bodies[id].built.as_ref().map_or(Vec3::ZERO, |built| built.collider.surface_velocity);
    Vec3A::from(if holder.awake().is_some() && holder.moved_at + 1 == tick && bodies.is_jointed(bodies.body_of(id)) {
        // The plank of a bridge that hangs still has a velocity, with which its joints undo their stretch.
        let (linear, spin) = holder.motion(bodies.steps(), bodies.dt());
        belt + linear + spin.cross(Vec3::from(point) - holder.world.position)
    } else if holder.dynamic().is_some() {
        belt + bodies.velocity_at(id, point.into())
    } else if holder.moved_at == tick {
        // The chassis goes straight through a step, so on a turntable it must take the chord.
        let (centre, (_, spin)) = (Vec3::from(chassis.centre), holder.motion(tick, bodies.dt()));
        let before = holder.world_before(tick);
        let arm = centre - before.position;
        let shift = holder.world.position - before.position + (Quat::from_scaled_axis(spin * bodies.dt()) * arm - arm);
        belt + shift / bodies.dt() + spin.cross(Vec3::from(point) - centre)
    } else {
        belt
    })
}

/// The most that a unit impulse at `point` adds to its speed, and the share of a wheel's force that it is given.
fn yielding(ground: &Node, point: Vec3, chassis: &Chassis) -> (f32, f32) {
    let (Some(body), Some(actor)) = (ground.dynamic(), &ground.actor) else { return (0.0, 0.0) };
    let (_, principal, moments) = actor.inertia();
    let arm = (ground.world.rotation * principal).inverse() * (point - ground.centre());
    let give = body.total_mass.recip() + ((arm.length_squared() - arm * arm) / moments).max_element();
    let share = (body.total_mass / (LIGHTEST * chassis.mass)).min(1.0);
    (give * share, share)
}

/// Gives the dynamic bodies under the wheels the opposite of what those got.
pub(super) fn press_on_ground(
    bodies: &mut Bodies,
    vehicle: &Vehicle,
    chassis: &Chassis,
    moves: bool,
    burdens: &mut Burdens,
) {
    for wheel in &vehicle.memory.wheels {
        let Some((contact, id)) = wheel.contact.and_then(|contact| Some((contact, bodies.find(contact.entity)?)))
        else {
            continue;
        };
        let ground = bodies.body_of(id);
        if bodies[ground].dynamic().is_some() {
            let [ahead, left] = tangents(steered_axes(chassis, wheel.steer).x_axis, contact.normal.into());
            let force = contact.normal * wheel.load + Vec3::from(ahead * wheel.traction.x + left * wheel.traction.y);
            let (_, share) = yielding(&bodies[ground], contact.point, chassis);
            burdens.press(bodies, [ground, chassis.id], -force * share, contact.point, moves);
        }
    }
}

impl Scratch {
    /// Whether what a sleeper stands on has moved or gone. Still ground is searched only if that `is_due`.
    pub fn is_disturbed(
        &mut self,
        bodies: &Bodies,
        vehicle: &Vehicle,
        chassis: &Chassis,
        is_due: bool,
        patches: &mut Patches,
    ) -> bool {
        let (states, still) = (&vehicle.memory.wheels, 2.0 * bodies.settings().solver.sleep_speed);
        let moves = |contact: WheelContact| {
            let id = bodies.find(contact.entity).filter(|&id| bodies[id].built.is_some());
            let least = |id: Id| if bodies.holder(id).dynamic().is_some() { still } else { 0.0 };
            id.is_none_or(|id| ground_velocity(bodies, id, contact.point.into(), chassis).length() > least(id))
        };
        if states.iter().filter_map(|state| state.contact).any(moves) {
            return true;
        }
        // One that was spawned asleep has no ground to compare with.
        if !is_due || states.len() != vehicle.wheels.len() {
            return false;
        }
        self.dt = bodies.dt();
        self.lower(bodies, vehicle, chassis, patches);
        let scale = chassis.pose.scale.y.abs();
        self.probes
            .iter()
            .zip(states)
            .any(|(probe, state)| (compression(probe) - state.compression * scale).abs() > 0.01 * probe.disc.radius)
    }

    /// Gives the linear and angular acceleration that the wheels and the air add to the chassis through this step.
    pub fn step(
        &mut self,
        bodies: &Bodies,
        vehicle: &mut Vehicle,
        chassis: &Chassis,
        patches: &mut Patches,
        dt: f32,
    ) -> (Vec3, Vec3) {
        self.dt = dt;
        let is_new = vehicle.memory.wheels.len() != vehicle.wheels.len();
        if is_new {
            let (wheels, speed) =
                (vec![WheelState::default(); vehicle.wheels.len()], chassis.velocity.dot(chassis.axes.z_axis));
            vehicle.memory = VehicleMemory { wheels, speed, ..VehicleMemory::default() };
        }
        watch_outside(&mut vehicle.memory, chassis, dt);
        steering::turn(vehicle, chassis.pose.scale, dt);
        self.lower(bodies, vehicle, chassis, patches);
        self.prepare(bodies, vehicle, chassis, is_new);
        let (top_spin, lock) = self.power(vehicle, chassis);

        let unaided = [chassis.velocity + chassis.pull * dt, chassis.spin];
        let slowing = vehicle.air_drag * chassis.velocity.length() * dt * chassis.inverse_mass;
        let mut motion = [unaided[0] - chassis.velocity * slowing / (1.0 + slowing), chassis.spin];
        let rules = Rules { lock, anti_lock: vehicle.anti_lock, rolling_resistance: vehicle.rolling_resistance };
        solver::solve(&mut self.rows, &mut motion, &rules);

        self.finish(bodies, vehicle, chassis, &motion, top_spin);
        // Only values near their limits overflow.
        if vehicle.memory.validate().is_err() {
            vehicle.memory = VehicleMemory::default();
            return (Vec3::ZERO, Vec3::ZERO);
        }
        (((motion[0] - unaided[0]) / dt).into(), ((motion[1] - unaided[1]) / dt).into())
    }

    fn lower(&mut self, bodies: &Bodies, vehicle: &Vehicle, chassis: &Chassis, patches: &mut Patches) {
        let (size, origin) = (chassis.pose.scale.abs(), Vec3A::from(chassis.pose.position));
        let sink = (-(chassis.velocity + chassis.pull * self.dt).dot(chassis.axes.y_axis) * self.dt).max(0.0);
        self.probes.clear();
        self.probes.extend(vehicle.wheels.iter().zip(&vehicle.memory.wheels).map(|(wheel, state)| {
            let (radius, travel) = (wheel.radius * size.y, wheel.travel * size.y);
            let disc = Disc {
                centre: origin + chassis.axes * Vec3A::from(wheel.position * chassis.pose.scale),
                axes: steered_axes(chassis, state.steer),
                radius,
                half_width: 0.5 * wheel.tread() * size.x,
                travel,
                // As far as it will fall in this step.
                reach: travel + sink + 0.05 * radius,
            };
            Probe { disc, found: None }
        }));
        self.search.lower(bodies, (chassis.id, vehicle.collides_with), &mut self.probes, patches);
    }

    /// Makes the rows, with no drive yet. The wheels of one that `is_new` are rolling already.
    fn prepare(&mut self, bodies: &Bodies, vehicle: &mut Vehicle, chassis: &Chassis, is_new: bool) {
        let (count, own) = (vehicle.wheels.len(), [chassis.velocity, chassis.spin]);
        let (mut ground_speed, mut grounded) = (0.0, 0.0);
        self.rows.clear();
        for index in 0..count {
            let Probe { disc, found } = &self.probes[index];
            let footing = found.map(|(id, rest)| self.footing(bodies, vehicle, chassis, index, id, &rest));
            let state = &mut vehicle.memory.wheels[index];
            if let Some((footing, ground, stretch)) = &footing {
                (ground_speed, grounded, state.stretch) =
                    (ground_speed + ground.dot(chassis.axes.z_axis), grounded + 1.0, *stretch);
                if is_new {
                    state.spin = (footing.along[0].speed(&own) - footing.ground.x) / disc.radius;
                }
            } else if is_new {
                state.spin = chassis.velocity.dot(disc.axes.z_axis) / disc.radius;
            }
            let inertia = vehicle.wheels[index].inertia;
            let mass =
                inertia.map_or(0.03 * chassis.mass / count as f32, |inertia| inertia / (disc.radius * disc.radius));
            self.rows.push(Row {
                footing: footing.map(|found| found.0),
                mass,
                free: state.spin * disc.radius,
                ..Row::default()
            });
        }
        vehicle.memory.speed = chassis.velocity.dot(chassis.axes.z_axis) - ground_speed / f32::max(grounded, 1.0);
    }

    /// What the anti-roll bar adds to a wheel's spring, and the bar's stiffness.
    fn anti_roll(&self, wheels: &[Wheel], index: usize) -> (f32, f32) {
        let across = |index: usize| {
            let mirror = wheels[index].position * Vec3::new(-1.0, 1.0, 1.0);
            let distance = |other: &usize| wheels[*other].position.distance_squared(mirror).to_bits();
            (0..wheels.len()).min_by_key(distance).unwrap_or(index)
        };
        let mate = across(index);
        if across(mate) != index {
            return (0.0, 0.0);
        }
        let stiffness = 0.5 * (wheels[index].anti_roll + wheels[mate].anti_roll);
        (stiffness * (compression(&self.probes[index]) - compression(&self.probes[mate])), stiffness)
    }

    /// A wheel's hold on the collider `id`, that one's velocity, and the tyre's stretch by now.
    fn footing(
        &self,
        bodies: &Bodies,
        vehicle: &Vehicle,
        chassis: &Chassis,
        index: usize,
        id: Id,
        rest: &Rest,
    ) -> (Footing, Vec3A, Vec2) {
        let (wheel, state, disc, dt) =
            (&vehicle.wheels[index], &vehicle.memory.wheels[index], &self.probes[index].disc, self.dt);
        let (point, normal, cosine) = (disc.contact(rest), disc.axes * rest.normal, rest.normal.y);
        let (arm, [ahead, left]) = (point - chassis.centre, tangents(disc.axes.x_axis, normal));
        let up = chassis.lever(arm, normal);
        let along =
            [chassis.lever(arm, ahead), chassis.lever(arm + chassis.roll_centre(arm, vehicle.roll_influence), left)];
        let (velocity, holder) = (ground_velocity(bodies, id, point, chassis), bodies.body_of(id));
        let ground_give = match yielding(&bodies[holder], point.into(), chassis).0 {
            0.0 => 0.0,
            give => {
                give * self
                    .probes
                    .iter()
                    .filter(|probe| probe.found.is_some_and(|(id, _)| bodies.body_of(id) == holder))
                    .count() as f32
            }
        };

        let has_bars = vehicle.wheels.iter().any(|wheel| wheel.anti_roll > 0.0);
        let (bar, bar_stiffness) = if has_bars { self.anti_roll(&vehicle.wheels, index) } else { (0.0, 0.0) };
        let stiffness = (wheel.stiffness + 2.0 * bar_stiffness) / (cosine * cosine) * dt * dt;
        // A spring that is soft for the step is taken where it is now, which loses no energy.
        let implicit = (stiffness * (up.give * self.probes.len() as f32 + ground_give)).min(1.0);
        let damping = if rest.drop <= disc.travel { wheel.damping * cosine * cosine } else { 0.0 };
        let damper = damping * dt + implicit * stiffness;
        let outside = up.speed(&vehicle.memory.outside.map(Vec3A::from));
        // Light ground would be shaken by a damper that followed it fully.
        let mut rising = velocity.dot(normal) / (damper * ground_give).max(1.0) - outside;
        // An edge lifts the wheel only until that is on top of it.
        let climb = disc.radius * (1.0 - cosine);
        if rest.on_edge && cosine < 0.97 {
            let sliding = (chassis.velocity - velocity).reject_from_normalized(disc.axes.y_axis).dot(normal);
            rising += (sliding + climb / dt).min(0.0);
        }
        let stop = match rest.drop {
            drop if rest.on_edge && drop > climb => f32::MIN,
            drop if drop > 0.0 => -drop * cosine / dt,
            drop => (-drop * cosine * RECOVERY / dt).min(3.0 * disc.radius),
        };
        // In the air it is below zero, and acts only if the step would bring it down.
        let force =
            wheel.stiffness * (disc.travel - rest.drop.max(0.0)) + if rest.drop <= disc.travel { bar } else { 0.0 };

        let (ground, tread) = (Vec2::new(velocity.dot(ahead), velocity.dot(left)), state.spin * disc.radius);
        let moved = Vec2::from(along.map(|lever| lever.speed(&chassis.moved))) - ground;
        let kept = (1.0 - tread.abs() * dt / (RELAXATION * disc.radius)).max(0.0);
        let holds = state.load > 0.0 && !state.skidding;
        let stretch = kept * if holds { state.stretch + (moved - Vec2::X * tread) * dt } else { 0.5 * state.stretch };
        let peak = wheel.peak_slip * moved.x.abs().max(CRAWL);
        let skid = ((state.slip.length() - 2.0 * peak) / (3.0 * peak + CRAWL)).clamp(0.0, 1.0);
        let friction = bodies[id].built.as_ref().map_or(0.0, |built| built.collider.friction) / PLAIN_GROUND;
        let footing = Footing {
            up,
            along,
            ground,
            ground_give,
            spring: force / cosine * dt + damper * rising,
            damper,
            stop: stop + velocity.dot(normal) - outside,
            friction: friction * wheel.grip * (1.0 - skid * (1.0 - wheel.skid_grip)),
            peak,
            recovery: stretch * RECOVERY / dt,
            load: state.load * dt,
            traction: state.traction * dt,
            skidding: false,
        };
        (footing, velocity, stretch)
    }

    /// Gives the rows their drive and their brakes. It says how fast the drive can spin them, and what holds them
    /// together.
    fn power(&mut self, vehicle: &mut Vehicle, chassis: &Chassis) -> (f32, f32) {
        let count = |is: fn(&Wheel) -> bool| vehicle.wheels.iter().filter(|wheel| is(wheel)).count() as f32;
        let (all, driven, fixed, dt) =
            (count(|_| true), count(|wheel| wheel.driven), count(|wheel| !wheel.steered), self.dt);
        let first = vehicle.wheels.iter().position(|wheel| wheel.driven).unwrap_or(0);
        let radius = self.probes[first].disc.radius;
        let drive = drivetrain::run(vehicle, vehicle.memory.speed / radius, dt);
        let handbrake = vehicle.handbrake * vehicle.handbrake_torque.unwrap_or(vehicle.brake_torque);
        let middle = vehicle.skid_steer.then(|| steering::middle(vehicle, None)).flatten();
        for ((row, wheel), probe) in self.rows.iter_mut().zip(&vehicle.wheels).zip(&self.probes) {
            let impulse = dt / probe.disc.radius;
            row.brake = vehicle.brake * vehicle.brake_torque / all * impulse;
            let has_handbrake = !wheel.steered || fixed == 0.0;
            row.drag = if has_handbrake { handbrake / if fixed > 0.0 { fixed } else { all } * impulse } else { 0.0 };
            if wheel.driven {
                let is_left = middle.map(|middle| (wheel.position.x - middle.x) * chassis.pose.scale.x > 0.0);
                let turning = is_left.map_or(0.0, |is_left| if is_left { -1.0 } else { 1.0 }) * vehicle.memory.steer;
                row.free += (vehicle.throttle + turning).clamp(-1.0, 1.0) * drive.torque / driven * impulse / row.mass;
                row.drag += drive.braking / driven * impulse;
                // The handbrake parts its wheels from the others, or it would lock them all.
                row.group = (handbrake == 0.0 || !has_handbrake).then_some(usize::from(is_left == Some(true)));
            }
        }
        (drive.top_spin, if vehicle.skid_steer { f32::MAX } else { vehicle.limited_slip * dt / radius })
    }

    fn finish(&self, bodies: &Bodies, vehicle: &mut Vehicle, chassis: &Chassis, motion: &[Vec3A; 2], top_spin: f32) {
        let (memory, dt) = (&mut vehicle.memory, self.dt);
        memory.expected = Some(motion.map(Vec3::from));
        let wheels = vehicle.wheels.iter().zip(&mut memory.wheels);
        for ((wheel, state), (row, probe @ Probe { disc, found })) in wheels.zip(self.rows.iter().zip(&self.probes)) {
            let speed = row
                .footing
                .as_ref()
                .map(|footing| Vec2::from(footing.along.map(|lever| lever.speed(motion))) - footing.ground);
            let (road, before, mut tread) =
                (speed.map_or(memory.speed, |speed| speed.x), state.spin * disc.radius, row.tread);
            if wheel.driven {
                let top = top_spin * disc.radius;
                let least = (road.min(0.0) - vehicle.max_wheelspin).max(-top).min(road).min(before);
                tread = tread.max(least).min((road.max(0.0) + vehicle.max_wheelspin).min(top).max(road).max(before));
            }
            let footing = row.footing.as_ref().filter(|footing| footing.load > 0.0);
            let contact = found
                .zip(row.footing.as_ref())
                .filter(|((_, rest), footing)| footing.load > 0.0 || rest.drop <= disc.travel);
            *state = WheelState {
                steer: state.steer,
                spin: tread / disc.radius,
                angle: (state.angle + tread / disc.radius * dt) % TAU,
                compression: compression(probe) / chassis.pose.scale.y.abs(),
                load: footing.map_or(0.0, |footing| footing.load / dt),
                traction: footing.map_or(Vec2::ZERO, |footing| footing.traction / dt),
                slip: footing.and(speed).map_or(Vec2::ZERO, |speed| speed - Vec2::X * tread),
                skidding: footing.is_some_and(|footing| footing.skidding),
                contact: contact.map(|((id, rest), footing)| WheelContact {
                    entity: bodies[id].entity,
                    point: disc.contact(&rest).into(),
                    normal: footing.up.way.into(),
                }),
                stretch: footing.map_or(Vec2::ZERO, |_| state.stretch),
            };
        }
    }
}

/// In metres.
fn compression(Probe { disc, found }: &Probe) -> f32 {
    found.map_or(0.0, |(_, rest)| (disc.travel - rest.drop).clamp(0.0, disc.travel))
}

/// Keeps a running mean of what the wheels did not foresee. A damper would take a steady load for motion without it.
fn watch_outside(memory: &mut VehicleMemory, chassis: &Chassis, dt: f32) {
    let Some(expected) = memory.expected else { return };
    // More than some times its weight is a blow, which will not last.
    let most = 4.0 * chassis.pull.length() * dt;
    for ((mean, expected), now) in memory.outside.iter_mut().zip(expected).zip([chassis.velocity, chassis.spin]) {
        *mean = mean.lerp((Vec3::from(now) - expected).clamp_length_max(most), 0.1);
    }
}
