//! Ropes, rods and springs that pull a character with a mass. PhysX has no part in these.

use glam::Vec3;

use super::footing::level;
use super::gather::Controller;
use super::riding::{Ride, give};
use crate::bodies::{Id, JointRecord};
use crate::{Character, JointKind, Transform, limits};

/// A rope or a rod that has the wrong length takes up its own at no more than this speed, in m/s.
const TAKE_UP: f32 = 3.0;
/// Several that meet at one character need some rounds to agree.
const ROUNDS: usize = 4;

/// While it hangs, each m/s of its walk accelerates it by this many m/s².
const PUMP: f32 = 0.4;
/// A body that other joints hold is taken to have at least this share of its mass, or it would give way without end.
const LIGHTEST: f32 = 0.25;

impl Controller<'_> {
    /// Once a rope or a rod has caught it in the air, and until it lands or lets go, all its motion is its velocity.
    pub(super) fn hang(&self, id: Id, character: &mut Character, stands: bool) {
        if !character.state.hanging {
            return;
        }
        let mut is_tied = false;
        self.bodies.joints_of(id, |joint| {
            let kind = self.bodies[joint].parts.joint.as_ref().map(|record| record.joint.kind);
            is_tied |= matches!(kind, Some(JointKind::Rope | JointKind::Rod));
        });
        let walk = character.walk.with_y(0.0);
        if is_tied && !stands && !character.state.swimming {
            character.velocity += walk * PUMP * self.bodies.dt();
            character.walk -= walk;
        } else {
            // Its walk takes over what goes its way.
            character.velocity -= level(walk) * level(walk).dot(character.velocity).clamp(0.0, walk.length());
            character.state.hanging = false;
        }
    }

    /// `pull` is its acceleration along up.
    pub(super) fn heed_joints(
        &mut self,
        (id, character): (Id, &mut Character),
        origin: Vec3,
        mass: f32,
        motion: (f32, Option<&Ride>),
    ) {
        let bodies = self.bodies;
        for round in 0..ROUNDS {
            bodies.joints_of(id, |joint| {
                let Some(record) = bodies[joint].parts.joint.as_deref().filter(|record| record.joint.kind.has_length())
                else {
                    return;
                };
                // A body at the other end is not told of its share until the step is over.
                let is_firm = record.ends().all(|end| bodies[bodies.body_of(end)].dynamic().is_none());
                if round == 0 || (is_firm && record.joint.kind != JointKind::Spring) {
                    self.heed(record, (id, character), origin, mass, motion);
                }
            });
        }
    }

    fn heed(
        &mut self,
        record: &JointRecord,
        (id, character): (Id, &mut Character),
        origin: Vec3,
        mass: f32,
        (pull, ride): (f32, Option<&Ride>),
    ) {
        let (bodies, dt, joint, ends) = (self.bodies, self.bodies.dt(), &record.joint, [Some(record.a), record.b]);
        let side = usize::from(bodies.body_of(record.a) != id);
        let other = ends[1 - side].map(|end| bodies.body_of(end));
        let Some(binding) = record.binding.filter(|_| other != Some(id)) else { return };
        let pose = |end: Id| {
            if bodies[bodies.body_of(end)].dynamic().is_some() {
                bodies[end].world
            } else {
                bodies[end].world_before(bodies.tick())
            }
        };
        let anchor =
            |side: usize| (ends[side].map_or(Transform::IDENTITY, pose).rigid() * binding.frames[side]).position;
        let (point, own) = (anchor(1 - side), anchor(side) - pose(id).position + origin);
        let (span, length) = (self.frame.local(own - point), joint.length.unwrap_or(binding.distance));
        let Some(outward) = span.try_normalize() else { return };

        let stands = ride.is_some() && character.velocity.y <= 0.0;
        let given = ride.map_or(Vec3::ZERO, |ride| ride.shift / dt + ride.belt)
            + Vec3::Y * if stands { 0.0 } else { 0.5 * pull * dt };
        let falling = other
            .and_then(|body| bodies[body].awake())
            .map_or(Vec3::ZERO, |body| bodies.gravity() * body.gravity_scale * dt);
        let theirs = self.frame.local(other.map_or(Vec3::ZERO, |body| bodies.velocity_at(body, point)) + falling);
        let free = other.map_or(0.0, |body| give(&bodies[body], point, self.frame.world(outward)));
        let is_held = other.is_some_and(|body| bodies.joint_count(body) > 1);
        let share = if is_held { (LIGHTEST * mass * free).recip().min(1.0) } else { 1.0 };
        let give = mass.recip() + free * share;
        let stretch = span.length() - length;
        let parting = |character: &Character| character.velocity + character.walk.with_y(0.0) + given - theirs;
        // The speed along the span as it is now that leaves it the right length, which keeps a swing's energy.
        let excess = |character: &Character| {
            let (next, wanted) = (span + parting(character) * dt, span.length() - stretch.min(TAKE_UP * dt));
            let wanted = if joint.kind == JointKind::Rope { wanted } else { wanted.min(span.length() + TAKE_UP * dt) };
            (next.dot(outward)
                - (wanted * wanted - next.reject_from_normalized(outward).length_squared()).max(0.0).sqrt())
                / dt
        };
        let impulse = match joint.kind {
            JointKind::Spring => {
                let damper = (joint.damping + joint.stiffness * dt) * dt;
                (joint.stiffness * stretch * dt + damper * parting(character).dot(outward)) / (1.0 + damper * give)
            }
            JointKind::Rope if excess(character) <= 0.0 => return,
            kind => {
                if stands || character.state.swimming {
                    // Its walk gives way first, or it would be thrown back when that ends.
                    let (over, slant) = (excess(character), outward.with_y(0.0).length());
                    let back = -level(outward) * over.signum();
                    let spared = (over.abs() / slant).min(-character.walk.dot(back));
                    if spared > 0.0 {
                        character.walk += back * spared;
                        let tug = (spared * slant / free).min(character.push_force * dt);
                        other.into_iter().for_each(|body| self.react(body, point, outward * -tug.copysign(over)));
                    }
                } else {
                    character.velocity += character.walk.with_y(0.0);
                    (character.walk, character.state.hanging) = (Vec3::Y * character.walk.y, true);
                }
                (if kind == JointKind::Rope { excess(character).max(0.0) } else { excess(character) }) / give
            }
        };
        let impulse = -outward * impulse.clamp(-limits::FORCE, limits::FORCE);
        if impulse.is_finite() {
            // A pull that is less than its weight leaves it standing.
            let is_held_down = stands && impulse.y / mass <= -pull * dt;
            character.velocity += if is_held_down { impulse.with_y(0.0) } else { impulse } / mass;
            other.into_iter().for_each(|body| self.react(body, point, impulse * share));
        }
    }
}
