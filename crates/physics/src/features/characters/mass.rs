//! The momentum that a character with a mass trades with dynamic bodies: blows, its weight and its jumps.
//!
//! To PhysX its capsule is immovable. So each trade is made before PhysX's step, and leaves that nothing to stop.

use glam::Vec3;

use super::footing::{Footing, level};
use super::gather::{Controller, Effect, Load, Moment, Scratch};
use super::mover::least_up;
use super::riding::{Ride, give};
use super::step::capsule;
use crate::bodies::Id;
use crate::{Blow, Character, limits};

/// It sees a body coming at up to this speed, in m/s.
const FASTEST: f32 = 100.0;
/// What comes down on it more slowly, in m/s, only rests there.
const LIGHTEST_TAP: f32 = 0.3;
/// It presses on what it stands on no harder than would send that off at this speed, were it free.
const SQUEEZE: f32 = 10.0;

/// Takes from `walk` what goes against the level unit `way`.
fn yield_to(walk: &mut Vec3, way: Vec3) {
    *walk -= way * walk.dot(way).min(0.0);
}

impl Controller<'_> {
    /// Gives a body the opposite of an impulse that the character got, at a point in the world.
    pub(super) fn react(&mut self, body: Id, point: Vec3, impulse: Vec3) {
        if self.bodies[body].dynamic().is_some() {
            self.effects.push(Effect { body, point, load: Load::Impulse(-self.frame.world(impulse)) });
        }
    }

    /// Meets each dynamic body that would reach it in this step, with no bounce. Its own walk strikes nothing: that
    /// pushes by its `push_force`.
    pub(super) fn take_blows(
        &mut self,
        (id, character): (Id, &mut Character),
        origin: Vec3,
        mass: f32,
        ride: Option<&Ride>,
        scratch: &mut Scratch,
    ) {
        let (own, dt) = (capsule(character), self.bodies.dt());
        let region = own.bounds().grown((FASTEST + character.velocity.length()) * dt);
        self.gather_among((id, character), origin, region, (Moment::Start, true), scratch);
        let carried = ride.map_or(Vec3::ZERO, |ride| ride.shift / dt + ride.belt);
        let stands = ride.is_some() && character.velocity.y <= 0.0;
        for group in scratch.around.obstacles.chunk_by(|a, b| a.holder == b.holder) {
            let (body, node) = (group[0].holder, &self.bodies[group[0].holder]);
            let gaps = group.iter().map(|obstacle| obstacle.gap(&own));
            let nearest = gaps.min_by(|a, b| a.distance.total_cmp(&b.distance));
            let Some(nearest) = nearest.filter(|_| ride.is_none_or(|ride| ride.holder != body)) else { continue };
            let velocity_at =
                |point: Vec3| self.frame.local(self.bodies.velocity_at(body, origin + self.frame.world(point)));
            let mut walk = character.walk.with_y(0.0);
            yield_to(&mut walk, level(nearest.normal));
            let velocity = character.velocity + carried + walk;
            // For two steps, since PhysX slows a body that has most of its way to go.
            let motion = (velocity - velocity_at(nearest.point)) * 2.0 * dt;
            let Some((share, touch)) = scratch.around.sweep_among(&own, motion, |obstacle| obstacle.holder == body)
            else {
                continue;
            };

            // The ground takes what is not level, and what it lands on is for its weight.
            let normal = touch.gap.normal;
            let way = if stands { normal.with_y(0.0) } else { normal };
            if normal.y >= least_up(character) {
                continue;
            }
            let point = origin + self.frame.world(touch.gap.point);
            let (approach, gap) = (-0.5 * motion.dot(normal), -share * motion.dot(normal));
            let note = |character: &mut Character, impulse: Vec3| {
                if character.state.blow.is_none_or(|blow| blow.impulse.length() < impulse.length()) {
                    character.state.blow = Some(Blow { entity: self.bodies[touch.id].entity, point, impulse });
                }
            };
            let their_give = give(node, point, self.frame.world(normal));
            if way.length() < 0.3 {
                // From above, where PhysX will stop it as the ground would.
                if approach > gap.max(LIGHTEST_TAP * dt) {
                    note(character, self.frame.world(normal * (approach / dt / their_give).min(limits::FORCE)));
                }
                continue;
            }
            // One that is too far for PhysX to see may close the gap first.
            let is_far = gap > 2.0 * self.bodies.settings().solver.contact_offset;
            let closing = if is_far { approach - gap } else { approach } / dt;
            let size = (closing / (way.length_squared() / mass + their_give)).min(limits::FORCE);
            if size > 0.0 {
                if velocity_at(touch.gap.point).dot(normal) > 0.0 {
                    yield_to(&mut character.walk, level(normal));
                }
                character.velocity += way * size / mass;
                self.react(body, point, normal * size);
                note(character, self.frame.world(normal * size));
            }
        }
    }

    /// Pushes the ground down for a jump that gained `speed`.
    pub(super) fn push_off(&mut self, ride: &Ride, origin: Vec3, mass: f32, speed: f32) {
        if speed > 0.0 {
            let point = origin + self.frame.world(ride.footing.point);
            let give = give(&self.bodies[ride.holder], point, self.frame.world(Vec3::Y));
            self.react(ride.holder, point, Vec3::Y * speed / (mass.recip() + give));
        }
    }

    /// Brings its mass, which is rising at `own`, and the ground to one speed, and gives that. Done in every step, this
    /// comes to its weight on what holds it, and lets a light plank fall no faster than both would.
    pub(super) fn weigh(&mut self, footing: Footing, origin: Vec3, mass: f32, own: f32) -> f32 {
        let (body, up) = (self.bodies.body_of(footing.id), self.frame.world(Vec3::Y));
        let point = origin + self.frame.world(footing.point);
        let ground = self.bodies.velocity_at(footing.id, point).dot(up);
        if self.bodies[body].dynamic().is_none() {
            return ground;
        }
        let give = give(&self.bodies[body], point, up);
        let impulse = ((ground - own).max(0.0) / (mass.recip() + give)).min(SQUEEZE / give).min(limits::FORCE);
        self.effects.push(Effect { body, point, load: Load::Weight(-up * impulse / self.bodies.dt()) });
        ground - impulse * give
    }
}
