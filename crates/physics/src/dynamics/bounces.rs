//! Keeps elastic bodies from gaining energy as they bounce.
//!
//! PhysX bounces each point of a contact by itself, and adds friction and a push out of the overlap to that.
//! So an island of elastic bodies that nothing drives is slowed to the energy that it had before the step.

use glam::Vec3;

use crate::bodies::{AttachedShapes, Bodies, Id};
use crate::graph::Islands;
use crate::px;
use crate::tuning::impacts::DEEP_OVERLAP;

#[derive(Default)]
pub(super) struct Bounces {
    /// By id: what an elastic body met in this step. Empty between steps.
    met: Vec<Met>,
    /// The elastic bodies that met anything.
    touched: Vec<Id>,
    islands: Islands,
    /// The bodies that are to be held to their energy, island by island.
    limited: Vec<Limited>,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Default)]
    struct Met: u8 {
        const ANYTHING = 1;
        /// A hit that was hard enough to bounce.
        const BOUNCE = 1 << 1;
        /// A collider that stands still and does not give way.
        const GROUND = 1 << 2;
        /// Anything that may rightly have given it energy.
        const DRIVE = 1 << 3;
    }
}

struct Limited {
    /// The same for all bodies of one island.
    island: usize,
    /// Whether the island met the ground, and so need not keep its momentum.
    is_grounded: bool,
    id: Id,
    before: Motion,
}

/// A body's motion at its pose. PhysX adds a step's fall to the velocity before it moves a body, so the velocity that
/// it leaves is that of half a step ago.
#[derive(Clone, Copy, Default)]
struct Motion {
    mass: f32,
    centre: Vec3,
    acceleration: Vec3,
    linear: Vec3,
    angular: Vec3,
    kinetic_energy: f32,
}

impl Motion {
    fn of(bodies: &Bodies, id: Id) -> Self {
        let node = &bodies[id];
        let (Some(body), Some(actor)) = (node.dynamic(), &node.actor) else { return Self::default() };
        let (_, axes, moments) = actor.inertia();
        let mass = body.total_mass;
        let acceleration = bodies.free_acceleration(body);
        let linear = body.velocity + acceleration * 0.5 * bodies.dt();
        let angular = body.angular_velocity;
        let local_spin = (node.world.rotation * axes).inverse() * angular;
        let kinetic_energy = 0.5 * (mass * linear.length_squared() + local_spin.dot(moments * local_spin));
        Self { mass, centre: node.centre(), acceleration, linear, angular, kinetic_energy }
    }
}

/// Whether a collider is on a dynamic body whose solid colliders are all elastic. PhysX reports all of its contacts.
fn is_elastic(bodies: &Bodies, side: &AttachedShapes) -> bool {
    let body = side.owning_body;
    let mut elastic = side.collider.is_elastic() && bodies[body].dynamic().is_some();
    if elastic && !bodies[body].children.is_empty() {
        bodies.members(body, &mut |_, member| {
            elastic &= member.attached.as_ref().is_none_or(|own| own.collider.sensor || own.collider.is_elastic());
        });
    }
    elastic
}

impl Bounces {
    /// Finds the islands that bounced, and notes their motion from before the step.
    pub fn measure(&mut self, bodies: &Bodies, reports: &[px::Report]) {
        // The push out of an overlap is reported as no impulse, and may turn a body so that its spin has more energy.
        for report in reports.iter().filter(|report| report.impulse > 0.0 || report.separation < -DEEP_OVERLAP) {
            self.note_contact(bodies, report);
        }
        let met = &self.met;
        self.touched.sort_unstable();
        self.islands.search(self.touched.iter().copied(), |body, add| {
            let neighbours = bodies.graph().contacts.of(body).iter().map(|edge| edge.other.body);
            neighbours.filter(|&other| met.get(other as usize).is_some_and(|met| !met.is_empty())).for_each(add);
        });
        for (island, members) in self.islands.iter().enumerate() {
            let all_met: Met = members.iter().map(|&id| met[id as usize]).collect();
            let is_driven = all_met.contains(Met::DRIVE) || members.iter().any(|&id| bodies.was_pushed(id));
            if all_met.contains(Met::BOUNCE) && !is_driven {
                let is_grounded = all_met.contains(Met::GROUND);
                let limited = |&id: &Id| Limited { island, is_grounded, id, before: Motion::of(bodies, id) };
                self.limited.extend(members.iter().map(limited));
            }
        }
        for id in self.touched.drain(..) {
            self.met[id as usize] = Met::empty();
        }
    }

    fn note_contact(&mut self, bodies: &Bodies, report: &px::Report) {
        let (Some(a), Some(b)) = (&bodies[report.a].attached, &bodies[report.b].attached) else { return };
        let drives = |side: &AttachedShapes| side.collider.kick > 0.0 || side.collider.surface_velocity != Vec3::ZERO;
        for (own, other) in [(a, b), (b, a)] {
            let id = own.owning_body;
            let Some(body) = bodies[id].dynamic().filter(|_| is_elastic(bodies, own)) else { continue };
            let obstacle = &bodies[other.owning_body];
            let is_ground = obstacle.dynamic().is_none() && obstacle.moved_at != bodies.tick();
            // A contact that CCD began and ended within the step is not in the graph.
            let is_in_island = || {
                is_elastic(bodies, other)
                    && bodies.graph().contacts.of(id).iter().any(|edge| edge.other.body == other.owning_body)
            };
            let fall_speed = bodies.free_acceleration(body).length() * bodies.dt();
            let resting_impulse = body.total_mass * (bodies.settings().solver.bounce_threshold + fall_speed);

            let mut met = Met::ANYTHING;
            met.set(Met::BOUNCE, report.impulse > resting_impulse || report.separation < -DEEP_OVERLAP);
            met.set(Met::GROUND, is_ground);
            met.set(Met::DRIVE, drives(a) || drives(b) || !(is_ground || is_in_island()) || bodies.is_jointed(id));
            self.met.resize(self.met.len().max(id as usize + 1), Met::empty());
            if self.met[id as usize].is_empty() {
                self.touched.push(id);
            }
            self.met[id as usize] |= met;
        }
    }

    /// Takes from each measured island the energy that the step gave it.
    pub fn limit_energy(&mut self, bodies: &mut Bodies) {
        for island in self.limited.chunk_by(|a, b| a.island == b.island) {
            let mut mass = 0.0;
            let mut momentum = Vec3::ZERO;
            let mut energy = 0.0;
            let mut gain = 0.0;
            for Limited { id, before, .. } in island {
                let now = Motion::of(bodies, *id);
                let work = now.mass * now.acceleration.dot(now.centre - before.centre);
                mass += now.mass;
                momentum += now.linear * now.mass;
                energy += now.kinetic_energy;
                gain += now.kinetic_energy - before.kinetic_energy - work;
            }
            let kept_velocity = if island[0].is_grounded { Vec3::ZERO } else { momentum / mass };
            let relative_energy = energy - 0.5 * mass * kept_velocity.length_squared();
            if gain > 0.0 && relative_energy > 0.0 {
                let factor = (1.0 - gain / relative_energy).max(0.0).sqrt();
                for limited in island {
                    let now = Motion::of(bodies, limited.id);
                    let linear = kept_velocity + (now.linear - kept_velocity) * factor;
                    let half_step_ago = linear - now.acceleration * 0.5 * bodies.dt();
                    bodies.correct_velocity(limited.id, half_step_ago, now.angular * factor);
                }
            }
        }
        self.limited.clear();
    }
}
