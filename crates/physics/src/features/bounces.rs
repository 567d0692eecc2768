//! Keeps elastic bodies from gaining energy as they bounce.
//!
//! PhysX bounces each point of a contact by itself, and adds friction and a push out of the overlap to that. So where
//! bodies that touch in a step have nothing to drive them, they are slowed to the energy that they had.

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::feature::Feature;
use crate::bodies::{Bodies, Id};
use crate::px;

#[derive(Default)]
pub(crate) struct Bounces {
    /// Each elastic body that touched anything in this step.
    touched: FxHashMap<Id, Member>,
    /// The same, by their groups.
    members: Vec<(Id, Member)>,
}

impl Feature for Bounces {
    type State = ();
}

#[derive(Clone, Copy)]
struct Member {
    /// A body with a lower id that it is in one group with, or else itself.
    leader: Id,
    bounced: bool,
    /// Whether it met anything that stands fast.
    grounded: bool,
    /// Whether anything may rightly have given it energy.
    driven: bool,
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
    energy: f32,
}

impl Motion {
    fn of(bodies: &Bodies, id: Id) -> Self {
        let node = &bodies[id];
        let (Some(body), Some(actor)) = (node.dynamic(), &node.actor) else { return Self::default() };
        let ((_, axes, moments), mass) = (actor.inertia(), body.total_mass);
        let acceleration = body.lock.constrain(bodies.gravity() * body.gravity_scale + body.acceleration, Vec3::ZERO).0;
        let (linear, angular) = (body.velocity + acceleration * 0.5 * bodies.dt(), body.angular_velocity);
        let spin = (node.world.rotation * axes).inverse() * angular;
        let energy = 0.5 * (mass * linear.length_squared() + spin.dot(moments * spin));
        Self { mass, centre: node.centre(), acceleration, linear, angular, energy }
    }
}

/// Whether it is a dynamic body of which PhysX reports every contact.
fn is_elastic(bodies: &Bodies, body: Id) -> bool {
    let mut elastic = bodies[body].dynamic().is_some();
    bodies.members(body, &mut |_, member| {
        elastic &= member.built.as_ref().is_none_or(|built| built.collider.sensor || built.collider.is_elastic());
    });
    elastic
}

impl Bounces {
    /// Call it before the step's poses are read.
    pub fn find(&mut self, bodies: &Bodies, reports: &[px::Report]) {
        let threshold = bodies.settings().solver.bounce_threshold;
        for report in reports.iter().filter(|report| report.impulse > 0.0) {
            let (Some(a), Some(b)) = (&bodies[report.a].built, &bodies[report.b].built) else { continue };
            let elastic = [a, b].map(|side| side.collider.is_elastic() && is_elastic(bodies, side.holder));
            let drives =
                [a, b].iter().any(|side| side.collider.kick > 0.0 || side.collider.surface_velocity != Vec3::ZERO);
            for (side, (id, other)) in [(a.holder, b.holder), (b.holder, a.holder)].into_iter().enumerate() {
                if !elastic[side] {
                    continue;
                }
                let member = self.touched.entry(id).or_insert_with(|| {
                    let (driven, before) = (bodies.is_jointed(id), Motion::of(bodies, id));
                    Member { leader: id, bounced: false, grounded: false, driven, before }
                });
                let is_static = bodies[other].dynamic().is_none() && bodies[other].moved_at != bodies.tick();
                let weight = member.before.acceleration.length() * bodies.dt();
                member.bounced |= report.impulse > member.before.mass * (threshold + weight);
                member.grounded |= is_static;
                member.driven |= drives || !(is_static || elastic[1 - side]);
            }
            if elastic == [true; 2] {
                let [first, second] = [a, b].map(|side| self.leader(side.holder));
                self.touched.entry(first.max(second)).and_modify(|member| member.leader = first.min(second));
            }
        }
        for id in bodies.were_pushed().iter().filter(|_| !reports.is_empty()) {
            // Its own acceleration counts as a push, and is allowed for.
            if let Some(member) = self.touched.get_mut(id) {
                member.driven |= member.before.acceleration == bodies.gravity();
            }
        }
        let mut members = std::mem::take(&mut self.members);
        members.extend(self.touched.iter().map(|(&id, member)| (id, Member { leader: self.leader(id), ..*member })));
        members.sort_unstable_by_key(|(id, member)| (member.leader, *id));
        self.members = members;
        self.touched.clear();
    }

    fn leader(&self, mut id: Id) -> Id {
        while self.touched[&id].leader != id {
            id = self.touched[&id].leader;
        }
        id
    }

    /// Call it after.
    pub fn limit(&mut self, bodies: &mut Bodies) {
        for group in self.members.chunk_by(|a, b| a.1.leader == b.1.leader) {
            let any = |holds: fn(&Member) -> bool| group.iter().any(|(_, member)| holds(member));
            if any(|member| member.driven) || !any(|member| member.bounced) {
                continue;
            }
            let (mut mass, mut momentum, mut energy, mut gain) = (0.0, Vec3::ZERO, 0.0, 0.0);
            for &(id, Member { before, .. }) in group {
                let now = Motion::of(bodies, id);
                (mass, momentum, energy) = (mass + now.mass, momentum + now.linear * now.mass, energy + now.energy);
                gain += now.energy - before.energy - now.mass * now.acceleration.dot(now.centre - before.centre);
            }
            // A group that met nothing else keeps its momentum.
            let drift = if any(|member| member.grounded) { Vec3::ZERO } else { momentum / mass };
            let own = energy - 0.5 * mass * drift.length_squared();
            if gain > 0.0 && own > 0.0 {
                let factor = (1.0 - gain / own).max(0.0).sqrt();
                for &(id, _) in group {
                    let now = Motion::of(bodies, id);
                    let linear = drift + (now.linear - drift) * factor - now.acceleration * 0.5 * bodies.dt();
                    bodies.correct_velocity(id, linear, now.angular * factor);
                }
            }
        }
        self.members.clear();
    }
}
