//! Builds the solver's suspension and tyre constraints for a wheel that has found ground.

use glam::{Vec2, Vec3, Vec3A};

use super::chassis::{Chassis, Jacobian, Velocities};
use super::crest::Crest;
use super::ground::{Ground, GroundResponse, Probe};
use super::solver::TyreContact;
use super::wheel_cast::{WheelCast, WheelHit};
use crate::bodies::{Bodies, Id};
use crate::tuning::vehicles::{
    ERROR_CORRECTION, MAX_RECOVERY_SPEED, MIN_ROLLING_SPEED, REFERENCE_FRICTION, RELAXATION_LENGTH,
};
use crate::{Vehicle, Wheel, WheelState};

/// The forward and left directions along the ground, for a wheel with this axle.
pub(super) fn tangents(axle: Vec3A, normal: Vec3A) -> [Vec3A; 2] {
    let forward = axle.cross(normal).normalize_or_zero();
    [forward, normal.cross(forward)]
}

/// What building the contacts of one vehicle reads.
pub(super) struct ContactBuilder<'a> {
    pub bodies: &'a Bodies,
    pub vehicle: &'a Vehicle,
    pub chassis: &'a Chassis,
    /// One for each wheel.
    pub probes: &'a [Probe],
    pub dt: f32,
}

/// A wheel's constraints, and a result of building them that the step also needs.
pub(super) struct NewContact {
    pub contact: TyreContact,
    /// The new value of [`WheelState::stretch`].
    pub stretch: Vec2,
}

/// The suspension's part of a [`TyreContact`].
struct Suspension {
    spring_impulse: f32,
    damping: f32,
    min_normal_speed: f32,
}

/// An anti-roll bar, as one of its two wheels feels it.
#[derive(Default)]
struct AntiRollBar {
    /// What the bar adds to the wheel's spring force.
    force: f32,
    stiffness: f32,
}

impl ContactBuilder<'_> {
    /// The contact of the wheel `index`, or `None` if that wheel found no ground.
    pub fn build(&self, index: usize) -> Option<NewContact> {
        let &Self { bodies, vehicle, chassis, dt, .. } = self;
        let Ground { collider, hit, velocity: ground_velocity, .. } = self.probes[index].ground?;
        let cast = &self.probes[index].cast;
        let wheel = &vehicle.wheels[index];
        let state = &vehicle.memory.wheels[index];

        let point = cast.contact_point(&hit);
        let normal = cast.axes * hit.normal;
        let [forward, left] = tangents(cast.axes.x_axis, normal);
        let arm = point - chassis.centre_of_mass;
        let normal = chassis.jacobian(arm, normal);
        let forward = chassis.jacobian(arm, forward);
        let left = chassis.jacobian(arm + chassis.roll_centre_offset(arm, vehicle.roll_influence), left);

        let ground_inverse_mass = self.ground_inverse_mass(bodies.body_of(collider), point);
        let suspension = self.suspension(index, &hit, &normal, ground_velocity, ground_inverse_mass);

        let along_ground = Vec2::new(ground_velocity.dot(forward.direction), ground_velocity.dot(left.direction));
        let observed = &chassis.observed_velocity;
        let hub_velocity = Vec2::new(forward.speed(observed), left.speed(observed)) - along_ground;
        let stretch = tyre_stretch(state, cast.radius, hub_velocity, dt);
        let peak_slip_speed = wheel.peak_slip * hub_velocity.x.abs().max(MIN_ROLLING_SPEED);
        let ground_friction = bodies[collider].attached.as_ref().map_or(0.0, |attached| attached.collider.friction);

        let contact = TyreContact {
            normal,
            forward,
            left,
            ground_velocity: along_ground,
            ground_inverse_mass,
            spring_impulse: suspension.spring_impulse,
            damping: suspension.damping,
            min_normal_speed: suspension.min_normal_speed,
            friction: friction_coefficient(wheel, state, ground_friction, peak_slip_speed),
            peak_slip_speed,
            bias: stretch * ERROR_CORRECTION / dt,
            normal_impulse: state.load * dt,
            friction_impulse: state.traction * dt,
            skidding: false,
        };
        Some(NewContact { contact, stretch })
    }

    /// The inverse effective mass of the body `ground` at `point`, times the number of wheels that stand on it.
    fn ground_inverse_mass(&self, ground: Id, point: Vec3A) -> f32 {
        let inverse_mass = GroundResponse::at(&self.bodies[ground], point.into(), self.chassis).inverse_mass;
        if inverse_mass == 0.0 {
            return 0.0;
        }
        let hits = self.probes.iter().filter_map(|probe| probe.ground);
        let wheel_count = hits.filter(|hit| self.bodies.body_of(hit.collider) == ground).count();
        inverse_mass * wheel_count as f32
    }

    fn suspension(
        &self,
        index: usize,
        hit: &WheelHit,
        normal: &Jacobian,
        ground_velocity: Vec3A,
        ground_inverse_mass: f32,
    ) -> Suspension {
        let dt = self.dt;
        let cast = &self.probes[index].cast;
        let wheel = &self.vehicle.wheels[index];
        let bar = self.anti_roll_bar(index);
        let is_touching = hit.distance <= cast.travel;
        // The cosine of the angle between the suspension's axis and the contact normal.
        let cosine = hit.normal.y;

        let stiffness = (wheel.stiffness + 2.0 * bar.stiffness) / (cosine * cosine) * dt * dt;
        // A spring that is soft for this length of step is integrated explicitly, which loses no energy.
        let implicitness =
            (stiffness * (normal.inverse_mass * self.probes.len() as f32 + ground_inverse_mass)).min(1.0);
        let damper = if is_touching { wheel.damping * cosine * cosine } else { 0.0 };
        let damping = damper * dt + implicitness * stiffness;

        let [external_linear, external_angular] = self.vehicle.memory.outside;
        let external_speed = normal.speed(&Velocities::new(external_linear, external_angular));
        let ground_speed = ground_velocity.dot(normal.direction);
        // The damper is at rest at this speed. It follows light ground only in part, or it would shake that ground.
        let carrier_speed = normal.direction.dot(self.vehicle.memory.carrier.unwrap_or_default().into());
        let followed_speed = carrier_speed + (ground_speed - carrier_speed) / (damping * ground_inverse_mass).max(1.0);
        let crest = self.probes[index].crest;
        let spared_rise = crest.map_or(0.0, |crest| crest.slope_rise - crest.rise);
        let target_speed = followed_speed - external_speed - spared_rise * cosine / dt;

        // In the air the force is negative, so the wheel pushes only if this step would bring it down to the ground.
        let bar_force = if is_touching { bar.force } else { 0.0 };
        let force = wheel.stiffness * (cast.travel - hit.distance.max(0.0)) + bar_force;
        Suspension {
            spring_impulse: force / cosine * dt + damping * target_speed,
            damping,
            min_normal_speed: bump_stop_speed(cast, hit, crest, dt) + ground_speed - external_speed,
        }
    }

    /// The bar between the wheel `index` and the wheel opposite. There is none unless each is opposite the other.
    fn anti_roll_bar(&self, index: usize) -> AntiRollBar {
        let wheels = &self.vehicle.wheels;
        if !wheels.iter().any(|wheel| wheel.anti_roll > 0.0) {
            return AntiRollBar::default();
        }
        let opposite_of = |index: usize| {
            let mirrored = wheels[index].position * Vec3::new(-1.0, 1.0, 1.0);
            let distance = |other: &usize| wheels[*other].position.distance_squared(mirrored).to_bits();
            (0..wheels.len()).min_by_key(distance).unwrap_or(index)
        };
        let opposite = opposite_of(index);
        if opposite_of(opposite) != index {
            return AntiRollBar::default();
        }
        let stiffness = 0.5 * (wheels[index].anti_roll + wheels[opposite].anti_roll);
        let force = stiffness * (self.probes[index].compression() - self.probes[opposite].compression());
        AntiRollBar { force, stiffness }
    }
}

/// The lowest speed at which a wheel may leave a hard surface that is `gap` away. A negative gap is a penetration.
pub(super) fn recovery_speed(gap: f32, radius: f32, dt: f32) -> f32 {
    if gap > 0.0 { -gap / dt } else { (-gap * ERROR_CORRECTION / dt).min(MAX_RECOVERY_SPEED * radius) }
}

/// The lowest speed along the normal, relative to the ground, that keeps the suspension off its bump stop.
fn bump_stop_speed(cast: &WheelCast, hit: &WheelHit, crest: Option<Crest>, dt: f32) -> f32 {
    let cosine = hit.normal.y;
    let on_slope = recovery_speed(hit.distance * cosine, cast.radius, dt);
    match crest {
        Some(Crest { slope_rise, rise, next_slope_rise }) => {
            let over_crest = on_slope - (slope_rise - rise) * cosine / dt;
            // Where the climb ends within the step, the tyre takes up what the suspension cannot, and gives it back gently.
            let gap_after = (hit.distance - rise) * cosine;
            let squashed = recovery_speed(gap_after, cast.radius, dt) + (next_slope_rise - slope_rise) * cosine / dt;
            over_crest.min(squashed)
        }
        // The suspension has enough travel left to climb the edge.
        None if hit.on_edge && hit.distance > cast.radius * (1.0 - cosine) => f32::MIN,
        None => on_slope,
    }
}

/// The tyre's elastic stretch after the last step's motion. `hub_velocity` is relative to the ground.
fn tyre_stretch(state: &WheelState, radius: f32, hub_velocity: Vec2, dt: f32) -> Vec2 {
    let tread_speed = state.spin * radius;
    let is_gripping = state.load > 0.0 && !state.skidding;
    let stretch =
        if is_gripping { state.stretch + (hub_velocity - Vec2::X * tread_speed) * dt } else { 0.5 * state.stretch };
    let remaining = (1.0 - tread_speed.abs() * dt / (RELAXATION_LENGTH * radius)).max(0.0);
    remaining * stretch
}

/// The tyre's friction coefficient. It falls towards the skidding value as the slip passes twice its peak.
fn friction_coefficient(wheel: &Wheel, state: &WheelState, ground_friction: f32, peak_slip_speed: f32) -> f32 {
    let excess_slip = state.slip.length() - 2.0 * peak_slip_speed;
    let skid = (excess_slip / (3.0 * peak_slip_speed + MIN_ROLLING_SPEED)).clamp(0.0, 1.0);
    ground_friction / REFERENCE_FRICTION * wheel.grip * (1.0 - skid * (1.0 - wheel.skid_grip))
}
