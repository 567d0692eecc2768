//! Keeps a linkage that nothing drives from gaining energy.
//!
//! The solver closes a joint by moving its bodies, and where it has not converged that can do work on them. So a
//! linkage is slowed by whatever a step has added to its energy, beyond what it has lately lost.

use glam::{Quat, Vec3};

use super::linkages::Linkage;
use crate::bodies::{Bodies, Id};
use crate::px;
use crate::tuning::linkages::{ENERGY_MEMORY, MIN_ENERGY_GAIN};

#[derive(Default)]
pub(super) struct EnergyGuard {
    /// The keys of the linkages that something other than the scenery has struck in this step, sorted.
    struck: Vec<Id>,
    /// The undriven linkages that moved in this step, in the order of their keys.
    guarded: Vec<Guarded>,
    /// The members of each of those in turn.
    members: Vec<Member>,
}

struct Guarded {
    key: Id,
    /// Where its members start in [`EnergyGuard::members`].
    first_member: usize,
    /// Whether it hangs on or touches the scenery, and so need not keep its momentum.
    is_grounded: bool,
}

/// A body, with where it was and the energy that it had before the step.
struct Member {
    id: Id,
    mass: f32,
    principal_axes: Quat,
    moments: Vec3,
    acceleration: Vec3,
    old_centre: Vec3,
    old_energy: f32,
}

/// The energy of motion, in two parts that change differently as velocities are scaled.
#[derive(Clone, Copy, Default)]
struct Energy {
    kinetic: f32,
    /// PhysX adds a step's fall to the velocity before it moves a body, so the velocity is half a step behind the pose.
    /// This is the work that gravity does in that half step.
    lag: f32,
}

impl Member {
    fn new(bodies: &Bodies, id: Id) -> Option<Self> {
        let node = &bodies[id];
        let body = node.dynamic()?;
        let (_, principal_axes, moments) = node.actor.as_ref()?.inertia();
        let acceleration = bodies.free_acceleration(body);
        let mass = body.total_mass;
        let mut member =
            Self { id, mass, principal_axes, moments, acceleration, old_centre: node.centre(), old_energy: 0.0 };
        let energy = member.energy(bodies, Vec3::ZERO);
        member.old_energy = energy.kinetic + energy.lag;
        Some(member)
    }

    /// The energy of the body's present motion, as seen from a frame that moves at `frame_velocity`.
    fn energy(&self, bodies: &Bodies, frame_velocity: Vec3) -> Energy {
        let node = &bodies[self.id];
        let Some(body) = &node.parts.body else { return Energy::default() };
        let velocity = body.velocity - frame_velocity;
        let spin = (node.world.rotation * self.principal_axes).conjugate() * body.angular_velocity;
        Energy {
            kinetic: 0.5 * (self.mass * velocity.length_squared() + spin.dot(self.moments * spin)),
            lag: 0.5 * bodies.dt() * self.mass * self.acceleration.dot(velocity),
        }
    }
}

/// Whether a collider stands still and only takes energy from what touches it.
fn is_scenery(bodies: &Bodies, collider: Id) -> bool {
    let Some(attached) = bodies.get(collider).and_then(|node| node.attached.as_ref()) else { return true };
    let body = &bodies[attached.owning_body];
    body.dynamic().is_none() && body.moved_at != bodies.tick() && !is_conveyor(bodies, collider)
}

fn is_conveyor(bodies: &Bodies, collider: Id) -> bool {
    bodies[collider].attached.as_ref().is_some_and(|attached| attached.collider.surface_velocity != Vec3::ZERO)
}

impl EnergyGuard {
    /// Starts on a step that PhysX has just run.
    pub fn begin(&mut self) {
        self.guarded.clear();
        self.members.clear();
    }

    /// Notes the impacts of the step, which the graph may not show. `key_of` gives the key of a body's linkage.
    pub fn note_impacts(&mut self, bodies: &Bodies, reports: &[px::Report], key_of: impl Fn(Id) -> Option<Id>) {
        self.struck.clear();
        if self.guarded.is_empty() {
            return;
        }
        for report in reports.iter().filter(|report| report.impulse > 0.0) {
            let [a, b] = [report.a, report.b].map(|collider| key_of(bodies.body_of(collider)));
            if a != b {
                self.struck.extend(a.filter(|_| !is_scenery(bodies, report.b)));
                self.struck.extend(b.filter(|_| !is_scenery(bodies, report.a)));
            }
        }
        self.struck.sort_unstable();
    }

    /// Notes a linkage's energy from before the step, unless anything may rightly have given it more.
    /// Linkages must be noted in the order of their keys.
    pub fn note(&mut self, bodies: &Bodies, linkage: &Linkage, key_of: impl Fn(Id) -> Option<Id>) {
        let key = linkage.members[0];
        let has_moved = |&anchor: &Id| bodies.get(anchor).is_some_and(|node| node.moved_at == bodies.tick());
        let is_carried = linkage.anchors.iter().any(has_moved);
        if linkage.is_powered || linkage.is_edited || is_carried {
            return;
        }
        let mut is_grounded = linkage.is_anchored;
        for &member in &linkage.members {
            if bodies.was_pushed(member) {
                return;
            }
            for edge in bodies.graph().contacts.of(member) {
                let is_inner = key_of(edge.other.body) == Some(key);
                if !(is_inner || is_scenery(bodies, edge.other.collider)) || is_conveyor(bodies, edge.collider) {
                    return;
                }
                is_grounded |= !is_inner;
            }
        }
        self.guarded.push(Guarded { key, first_member: self.members.len(), is_grounded });
        self.members.extend(linkage.members.iter().filter_map(|&member| Member::new(bodies, member)));
    }

    /// Slows a linkage that was noted by the energy that it has gained. The nodes must have been read back.
    pub fn limit(&self, bodies: &mut Bodies, linkage: &mut Linkage) {
        let Ok(index) = self.guarded.binary_search_by_key(&linkage.members[0], |guarded| guarded.key) else { return };
        if self.struck.binary_search(&linkage.members[0]).is_ok() {
            return;
        }
        let end = self.guarded.get(index + 1).map_or(self.members.len(), |next| next.first_member);
        let members = &self.members[self.guarded[index].first_member..end];
        let mut gain = 0.0;
        let mut kinetic = 0.0;
        // How much higher the poses put the middle of the step than the velocities do, in joules.
        let mut lift = 0.0_f32;
        for member in members {
            let energy = member.energy(bodies, Vec3::ZERO);
            let work = member.mass * member.acceleration.dot(bodies[member.id].centre() - member.old_centre);
            gain += energy.kinetic + energy.lag - member.old_energy - work;
            kinetic += energy.kinetic;
            lift += 0.5 * work - energy.lag;
        }
        let headroom = &mut linkage.state.headroom;
        if *headroom > 0.0 {
            *headroom *= (1.0 - bodies.dt() / ENERGY_MEMORY).max(0.0);
        }
        *headroom -= gain;
        let excess = lift.max(0.0) - *headroom;
        if !excess.is_finite() {
            *headroom = 0.0;
        } else if excess > MIN_ENERGY_GAIN * kinetic {
            slow_down(bodies, members, self.guarded[index].is_grounded, excess);
            *headroom += excess;
        }
    }
}

/// Takes `excess` joules from the motion of the members, or all that they have. Free ones keep their momentum.
fn slow_down(bodies: &mut Bodies, members: &[Member], is_grounded: bool, excess: f32) {
    let mut kept_velocity = Vec3::ZERO;
    if !is_grounded {
        let momentum = |member: &Member| Some(bodies[member.id].dynamic()?.velocity * member.mass);
        let mass: f32 = members.iter().map(|member| member.mass).sum();
        kept_velocity = members.iter().filter_map(momentum).sum::<Vec3>() / mass;
    }
    let mut total = Energy::default();
    for member in members {
        let energy = member.energy(bodies, kept_velocity);
        total.kinetic += energy.kinetic;
        total.lag += energy.lag;
    }
    if !total.kinetic.is_normal() {
        return;
    }
    // The factor solves kinetic · factor² + lag · factor = kinetic + lag − excess.
    let half_lag = 0.5 * total.lag / total.kinetic;
    let square = (1.0 + half_lag) * (1.0 + half_lag) - excess / total.kinetic;
    let factor = (square.max(0.0).sqrt() - half_lag).clamp(0.0, 1.0);
    for member in members {
        let Some(body) = bodies[member.id].dynamic() else { continue };
        let linear = kept_velocity + (body.velocity - kept_velocity) * factor;
        bodies.correct_velocity(member.id, linear, body.angular_velocity * factor);
    }
}
