//! Keeps elastic bodies from gaining energy as they bounce.
//!
//! PhysX bounces each point of a contact by itself, and adds friction and a push out of the overlap to that. So where
//! bodies that touch in a step have nothing to drive them, they are slowed to the energy that they had.

use glam::Vec3;

use super::feature::Feature;
use crate::bodies::{Bodies, Id};
use crate::{BodyProperties, px};

/// An overlap of more metres than this is not that of a body at rest.
const DEEP: f32 = 0.005;

#[derive(Default)]
pub(crate) struct Bounces {
    /// For each node, its part in this step. Blank between steps.
    members: Vec<Member>,
    /// The elastic bodies that touched anything.
    touched: Vec<Id>,
    /// Those that are to be held to their energy: the leader, whether its group is grounded, the body and its motion.
    limited: Vec<(Id, bool, Id, Motion)>,
}

impl Feature for Bounces {
    type State = ();
}

#[derive(Clone, Copy, Default)]
struct Member {
    /// A body with a lower id that it is in one group with, or else itself.
    leader: Option<Id>,
    met: Met,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Default)]
    struct Met: u8 {
        const BOUNCE = 1;
        /// Anything that stands fast.
        const GROUND = 1 << 1;
        /// Anything that may rightly have given it energy.
        const DRIVE = 1 << 2;
    }
}

fn acceleration(bodies: &Bodies, body: &BodyProperties) -> Vec3 {
    body.lock.constrain(bodies.gravity() * body.gravity_scale + body.acceleration, Vec3::ZERO).0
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
    energy: f32,
}

impl Motion {
    fn of(bodies: &Bodies, id: Id) -> Self {
        let node = &bodies[id];
        let (Some(body), Some(actor)) = (node.dynamic(), &node.actor) else { return Self::default() };
        let ((_, axes, moments), mass) = (actor.inertia(), body.total_mass);
        let acceleration = acceleration(bodies, body);
        let (linear, angular) = (body.velocity + acceleration * 0.5 * bodies.dt(), body.angular_velocity);
        let spin = (node.world.rotation * axes).inverse() * angular;
        let energy = 0.5 * (mass * linear.length_squared() + spin.dot(moments * spin));
        Self { mass, centre: node.centre(), acceleration, linear, angular, energy }
    }
}

/// Whether a body that has an elastic collider is dynamic and has no other kind, so that PhysX reports its every contact.
fn is_elastic(bodies: &Bodies, body: Id) -> bool {
    let mut elastic = bodies[body].dynamic().is_some();
    if elastic && !bodies[body].children.is_empty() {
        bodies.members(body, &mut |_, member| {
            elastic &= member.attached.as_ref().is_none_or(|attached| attached.collider.sensor || attached.collider.is_elastic());
        });
    }
    elastic
}

impl Bounces {
    /// Call it before the step's poses are read.
    pub fn find(&mut self, bodies: &Bodies, reports: &[px::Report]) {
        let threshold = bodies.settings().solver.bounce_threshold;
        // The push out of an overlap is reported as no impulse, and may turn a body so that its spin has more energy.
        let is_deep = |report: &px::Report| report.separation < -DEEP;
        for report in reports.iter().filter(|report| report.impulse > 0.0 || is_deep(report)) {
            let (Some(a), Some(b)) = (&bodies[report.a].attached, &bodies[report.b].attached) else { continue };
            let elastic = [a, b].map(|side| side.collider.is_elastic() && is_elastic(bodies, side.owning_body));
            let drives =
                [a, b].iter().any(|side| side.collider.kick > 0.0 || side.collider.surface_velocity != Vec3::ZERO);
            for (side, (id, other)) in [(a.owning_body, b.owning_body), (b.owning_body, a.owning_body)].into_iter().enumerate() {
                let Some(body) = bodies[id].dynamic().filter(|_| elastic[side]) else { continue };
                self.members.resize(self.members.len().max(id as usize + 1), Member::default());
                let Member { leader, met } = &mut self.members[id as usize];
                if leader.is_none() {
                    *leader = Some(id);
                    self.touched.push(id);
                }
                let stands_fast = bodies[other].dynamic().is_none() && bodies[other].moved_at != bodies.tick();
                let weight = acceleration(bodies, body).length() * bodies.dt();
                let holds = |flag: Met, holds: bool| if holds { flag } else { Met::empty() };
                *met |= holds(Met::BOUNCE, report.impulse > body.total_mass * (threshold + weight) || is_deep(report))
                    | holds(Met::GROUND, stands_fast)
                    | holds(Met::DRIVE, drives || !(stands_fast || elastic[1 - side]) || bodies.is_jointed(id));
            }
            if elastic == [true; 2] {
                let [first, second] = [a, b].map(|side| self.leader(side.owning_body));
                self.members[first.max(second) as usize].leader = Some(first.min(second));
            }
        }
        if self.touched.is_empty() {
            return;
        }
        for &id in bodies.were_pushed() {
            // Its own acceleration counts as a push, and is allowed for.
            if let Some(member) = self.members.get_mut(id as usize).filter(|member| member.leader.is_some())
                && bodies[id].dynamic().is_some_and(|body| acceleration(bodies, body) == bodies.gravity())
            {
                member.met |= Met::DRIVE;
            }
        }
        for index in 0..self.touched.len() {
            let id = self.touched[index];
            let (leader, met) = (self.leader(id), self.members[id as usize].met);
            self.members[leader as usize].met |= met;
        }
        for index in 0..self.touched.len() {
            let id = self.touched[index];
            let leader = self.leader(id);
            let met = self.members[leader as usize].met;
            if met.contains(Met::BOUNCE) && !met.contains(Met::DRIVE) {
                self.limited.push((leader, met.contains(Met::GROUND), id, Motion::of(bodies, id)));
            }
        }
        self.limited.sort_unstable_by_key(|&(leader, _, id, _)| (leader, id));
        self.touched.drain(..).for_each(|id| self.members[id as usize] = Member::default());
    }

    /// The body with the lowest id in its group.
    fn leader(&mut self, id: Id) -> Id {
        let mut top = id;
        while let Some(next) = self.members[top as usize].leader.filter(|&next| next != top) {
            top = next;
        }
        self.members[id as usize].leader = Some(top);
        top
    }

    /// Call it after.
    pub fn limit(&mut self, bodies: &mut Bodies) {
        for group in self.limited.chunk_by(|a, b| a.0 == b.0) {
            let (mut mass, mut momentum, mut energy, mut gain) = (0.0, Vec3::ZERO, 0.0, 0.0);
            for &(.., id, before) in group {
                let now = Motion::of(bodies, id);
                (mass, momentum, energy) = (mass + now.mass, momentum + now.linear * now.mass, energy + now.energy);
                gain += now.energy - before.energy - now.mass * now.acceleration.dot(now.centre - before.centre);
            }
            // A group that met nothing else keeps its momentum.
            let drift = if group[0].1 { Vec3::ZERO } else { momentum / mass };
            let own = energy - 0.5 * mass * drift.length_squared();
            if gain > 0.0 && own > 0.0 {
                let factor = (1.0 - gain / own).max(0.0).sqrt();
                for &(.., id, _) in group {
                    let now = Motion::of(bodies, id);
                    let linear = drift + (now.linear - drift) * factor - now.acceleration * 0.5 * bodies.dt();
                    bodies.correct_velocity(id, linear, now.angular * factor);
                }
            }
        }
        self.limited.clear();
    }
}
