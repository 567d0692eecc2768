//! Solves a vehicle's springs, tyres, brakes and differential together, by sequential impulses.
//!
//! The solver is implicit: every force is taken at the speeds with which the step ends. So it is stable at any
//! stiffness and any length of step.
//!
//! A wheel's spin is held as the linear speed of its tread, and a torque on the wheel as an impulse at the tread.
//! In each `Vec2`, x points forward along the ground and y to the left.

use glam::Vec2;

use super::chassis::{Jacobian, Velocities};
use super::walls::Wall;
use crate::tuning::vehicles::{ITERATIONS, MIN_ANTI_LOCK_SPEED};

/// The solver's data for one wheel in one step.
#[derive(Clone, Copy, Default)]
pub(super) struct WheelRow {
    /// `None` if there is no ground within the wheel's reach.
    pub contact: Option<TyreContact>,
    /// The wheel's moment of inertia divided by its radius squared.
    pub mass: f32,
    /// The tread's speed after the drive torque, before the brakes, the differential and the ground act on it.
    pub free_speed: f32,
    /// The tread's speed as solved.
    pub tread_speed: f32,
    /// The greatest impulse of the foot brake.
    pub brake_impulse: f32,
    /// The greatest impulse of the handbrake and engine braking, which anti-lock does not reduce.
    pub drag_impulse: f32,
    /// The differential couples the driven wheels of one group. The left side of a tank is group 1, and all else is 0.
    pub group: Option<usize>,
    /// The impulse that the differential gives this wheel.
    pub differential_impulse: f32,
}

/// The suspension and friction constraints between one wheel and the ground.
#[derive(Clone, Copy)]
pub(super) struct TyreContact {
    pub normal: Jacobian,
    pub forward: Jacobian,
    pub left: Jacobian,
    /// The velocity of the ground's surface along `forward` and `left`.
    pub ground_velocity: Vec2,
    /// The ground's inverse effective mass, times the number of wheels that stand on that body.
    pub ground_inverse_mass: f32,
    /// The suspension's impulse is `spring_impulse - damping * speed`, with the speed taken along `normal`.
    pub spring_impulse: f32,
    pub damping: f32,
    /// The lowest speed along `normal` that keeps the suspension off its bump stop.
    pub min_normal_speed: f32,
    pub friction: f32,
    /// The slip speed at which the tyre reaches its full grip.
    pub peak_slip_speed: f32,
    /// A bias velocity that undoes the stretch of the tyre, so that a parked vehicle does not creep.
    pub bias: Vec2,
    /// The accumulated impulse along `normal`, warm-started from the last step.
    pub normal_impulse: f32,
    /// The accumulated impulse along the ground, warm-started from the last step.
    pub friction_impulse: Vec2,
    pub skidding: bool,
}

/// The settings that all wheels share.
pub(super) struct Settings {
    /// The greatest impulse that the differential moves to or from one wheel.
    pub max_differential_impulse: f32,
    pub anti_lock: bool,
    pub rolling_resistance: f32,
}

/// Solves the wheels' impulses, and applies them to `velocity`, which is that of the chassis.
pub(super) fn solve(rows: &mut [WheelRow], walls: &mut [Wall], velocity: &mut Velocities, settings: &Settings) {
    for contact in rows.iter().filter_map(|row| row.contact.as_ref()) {
        contact.warm_start(velocity);
    }
    for iteration in 0..ITERATIONS {
        // The order alternates, so that neither side of the vehicle is always solved first.
        let count = rows.len();
        let order = (0..count).map(|index| if iteration % 2 == 0 { index } else { count - 1 - index });
        for index in order.clone() {
            if let Some(contact) = &mut rows[index].contact {
                contact.solve_suspension(velocity);
            }
        }
        for index in order {
            rows[index].solve_friction(velocity, settings);
        }
        for wall in &mut *walls {
            wall.solve(velocity);
        }
        if settings.max_differential_impulse > 0.0 && iteration + 1 < ITERATIONS {
            for group in 0..2 {
                solve_differential(rows, group, settings.max_differential_impulse);
            }
        }
    }
}

impl TyreContact {
    /// The velocity of the chassis at the contact, along the ground and relative to it.
    #[inline]
    pub fn relative_velocity(&self, velocity: &Velocities) -> Vec2 {
        Vec2::new(self.forward.speed(velocity), self.left.speed(velocity)) - self.ground_velocity
    }

    #[inline]
    fn warm_start(&self, velocity: &mut Velocities) {
        self.normal.apply_impulse(velocity, self.normal_impulse);
        self.forward.apply_impulse(velocity, self.friction_impulse.x);
        self.left.apply_impulse(velocity, self.friction_impulse.y);
    }

    #[inline]
    fn solve_suspension(&mut self, velocity: &mut Velocities) {
        let inverse_mass = self.normal.inverse_mass;
        let unloaded_speed = self.normal.speed(velocity) - inverse_mass * self.normal_impulse;
        let spring = (self.spring_impulse - self.damping * unloaded_speed) / (1.0 + self.damping * inverse_mass);
        let bump_stop = (self.min_normal_speed - unloaded_speed) / (inverse_mass + self.ground_inverse_mass);
        let impulse = spring.max(bump_stop).max(0.0);
        self.normal.apply_impulse(velocity, impulse - self.normal_impulse);
        self.normal_impulse = impulse;
    }

    /// The greatest brake impulse that leaves the tyre enough of its `max_friction` to corner.
    #[inline]
    fn anti_lock_limit(&self, max_friction: f32) -> f32 {
        let sideways = self.friction_impulse.y;
        let spare_squared = max_friction * max_friction - sideways * sideways;
        0.95 * spare_squared.max(0.25 * max_friction * max_friction).sqrt()
    }
}

impl WheelRow {
    /// Solves the tyre's friction and the brakes together, which gives the tread's speed.
    #[inline]
    fn solve_friction(&mut self, velocity: &mut Velocities, settings: &Settings) {
        let mass = self.mass;
        let free_speed = self.free_speed + self.differential_impulse / mass;
        let Some(contact) = &mut self.contact else {
            let max_slowing = (self.brake_impulse + self.drag_impulse) / mass;
            self.tread_speed = free_speed - free_speed.clamp(-max_slowing, max_slowing);
            return;
        };
        let max_friction = contact.friction * contact.normal_impulse;
        let chassis_inverse_mass = Vec2::new(contact.forward.inverse_mass, contact.left.inverse_mass);
        let frictionless_velocity =
            contact.relative_velocity(velocity) - chassis_inverse_mass * contact.friction_impulse;
        let slip = frictionless_velocity + contact.bias;
        // The tyre is soft: its force grows with the slip, up to the peak.
        let compliance = contact.peak_slip_speed / max_friction.max(1e-20);
        let inverse_mass = chassis_inverse_mass + contact.ground_inverse_mass + compliance;

        let brake_impulse = if settings.anti_lock && frictionless_velocity.x.abs() > MIN_ANTI_LOCK_SPEED {
            self.brake_impulse.min(contact.anti_lock_limit(max_friction))
        } else {
            self.brake_impulse
        };
        let max_braking = brake_impulse + self.drag_impulse + settings.rolling_resistance * contact.normal_impulse;

        // First try a locked wheel. If the brakes cannot hold it, the wheel turns against their full impulse.
        let mut friction =
            if max_braking > 0.0 { tyre_friction(slip, inverse_mass, max_friction) } else { NO_FRICTION };
        let braking_to_lock = mass * free_speed - friction.impulse.x;
        self.tread_speed = 0.0;
        if max_braking <= 0.0 || braking_to_lock.abs() > max_braking {
            let braked_speed = free_speed - max_braking.copysign(braking_to_lock) / mass;
            friction = tyre_friction(slip - Vec2::X * braked_speed, inverse_mass + Vec2::X / mass, max_friction);
            self.tread_speed = braked_speed - friction.impulse.x / mass;
        }
        contact.forward.apply_impulse(velocity, friction.impulse.x - contact.friction_impulse.x);
        contact.left.apply_impulse(velocity, friction.impulse.y - contact.friction_impulse.y);
        contact.friction_impulse = friction.impulse;
        contact.skidding = friction.skidding;
    }
}

struct Friction {
    impulse: Vec2,
    skidding: bool,
}

const NO_FRICTION: Friction = Friction { impulse: Vec2::ZERO, skidding: false };

/// The friction impulse that cancels `slip`, given the inverse effective mass along each direction.
///
/// If that impulse would exceed `max_impulse`, the tyre skids. The impulse then has the size `max_impulse`, and points
/// against the slip that remains.
#[inline]
fn tyre_friction(slip: Vec2, mut inverse_mass: Vec2, max_impulse: f32) -> Friction {
    let mut impulse = -slip / inverse_mass;
    if impulse.length_squared() <= max_impulse * max_impulse {
        return Friction { impulse, skidding: false };
    }
    if max_impulse <= 1e-12 {
        return NO_FRICTION;
    }
    // Newton's method finds the amount that, added to both inverse masses, brings the impulse down to the limit.
    // Two steps are enough, since the reciprocal of the impulse's length is nearly linear in that amount.
    for _ in 0..2 {
        let squares = impulse * impulse;
        let length_squared = squares.element_sum();
        let excess = (length_squared.sqrt() / max_impulse - 1.0).max(0.0);
        inverse_mass += excess * length_squared / (squares / inverse_mass).element_sum();
        impulse = -slip / inverse_mass;
    }
    Friction { impulse: impulse.clamp_length_max(max_impulse), skidding: true }
}

/// Moves drive from the faster wheels of a group to the slower ones, by at most `max_impulse` for each wheel.
fn solve_differential(rows: &mut [WheelRow], group: usize, max_impulse: f32) {
    let is_member = |row: &WheelRow| row.group == Some(group);
    let members = rows.iter().filter(|row| is_member(row));
    let mut momentum = 0.0;
    let mut mass = 0.0;
    for row in members.clone() {
        momentum += row.mass * row.tread_speed;
        mass += row.mass;
    }
    let mean_speed = momentum / mass;
    let locking_impulse = |row: &WheelRow| row.differential_impulse + row.mass * (mean_speed - row.tread_speed);
    let largest = members.map(|row| locking_impulse(row).abs()).fold(0.0, f32::max);
    let fraction = (max_impulse / largest).min(1.0);
    for row in rows.iter_mut().filter(|row| is_member(row)) {
        row.differential_impulse = fraction * locking_impulse(row);
    }
}
