//! The momentum that a character with a mass exchanges with dynamic bodies: their blows, its weight and its jumps.
//!
//! PhysX treats the capsule as immovable. So each exchange is made before PhysX's step, and leaves no approach for
//! PhysX to stop.

use glam::Vec3;

use super::controller::{BodyLoad, Controller, LoadKind, Scratch};
use super::convex::Capsule;
use super::frame::horizontal_direction;
use super::gather::{ObstacleQuery, PoseTime};
use super::ground::Ground;
use super::mover::min_normal_y;
use super::riding::{Platform, inverse_mass_at};
use super::surroundings::SweepHit;
use crate::bodies::Id;
use crate::{Blow, Character, limits};

/// The speed of the fastest body that a character notices before it hits, in m/s. It sets the size of the search.
const MAX_INCOMING_SPEED: f32 = 100.0;
/// A body that comes down on a character more slowly than this, in m/s, is resting on it and gives no blow.
const MIN_OVERHEAD_SPEED: f32 = 0.3;
/// A blow to a standing character is from above if the horizontal part of its normal is shorter than this: within 17°.
const OVERHEAD_NORMAL_LENGTH: f32 = 0.3;
/// The most speed, in m/s, that a character's weight may add to a body in one step, so that light things are not shot
/// out.
const MAX_WEIGHT_SPEED: f32 = 10.0;

/// A dynamic body that is about to hit the character.
struct Incoming {
    body: Id,
    /// The character's motion relative to the body, over two steps.
    motion: Vec3,
    /// The first hit along `motion`.
    sweep: SweepHit,
}

/// Removes from `walk` the part that goes against a horizontal unit `direction`.
fn cancel_walk_against(walk: &mut Vec3, direction: Vec3) {
    *walk -= direction * walk.dot(direction).min(0.0);
}

impl Controller<'_> {
    /// Gives a dynamic body the opposite of an `impulse` that the character got. `point` is in world space.
    pub(super) fn apply_reaction(&mut self, body: Id, point: Vec3, impulse: Vec3) {
        if self.bodies[body].dynamic().is_some() {
            self.loads.push(BodyLoad { body, point, kind: LoadKind::Impulse(-self.frame.to_world(impulse)) });
        }
    }

    /// Collides, with no bounce, with each dynamic body that would reach the character in this step. The character's
    /// own walk gives no blow, since that pushes by its `push_force`.
    pub(super) fn receive_blows(
        &mut self,
        id: Id,
        character: &mut Character,
        origin: Vec3,
        mass: f32,
        platform: Option<&Platform>,
        scratch: &mut Scratch,
    ) {
        let dt = self.bodies.dt();
        let capsule = Capsule::of(character);
        let region = capsule.bounds().grown((MAX_INCOMING_SPEED + character.velocity.length()) * dt);
        self.gather(
            ObstacleQuery { id, character, origin, region, time: PoseTime::StepStart, only_dynamic: true },
            scratch,
        );
        let surroundings = &scratch.surroundings;
        let platform_velocity = platform.map_or(Vec3::ZERO, |platform| platform.velocity(dt));
        let is_standing = platform.is_some() && character.velocity.y <= 0.0;

        for obstacles in surroundings.obstacles.chunk_by(|a, b| a.body == b.body) {
            let body = obstacles[0].body;
            if platform.is_some_and(|platform| platform.body == body) {
                continue;
            }
            let gaps = obstacles.iter().map(|obstacle| obstacle.gap(&capsule));
            let Some(nearest) = gaps.min_by(|a, b| a.distance.total_cmp(&b.distance)) else { continue };
            let mut walk = character.walk.with_y(0.0);
            cancel_walk_against(&mut walk, horizontal_direction(nearest.normal));
            let velocity = character.velocity + platform_velocity + walk;
            // The sweep covers two steps, since PhysX already slows a body that is more than a step away.
            let motion = (velocity - self.body_velocity(body, origin, nearest.point)) * 2.0 * dt;
            if let Some(sweep) = surroundings.sweep_filtered(&capsule, motion, |obstacle| obstacle.body == body) {
                self.collide(character, origin, mass, is_standing, Incoming { body, motion, sweep });
            }
        }
    }

    /// The velocity of a body at a point that is relative to `origin`.
    fn body_velocity(&self, body: Id, origin: Vec3, point: Vec3) -> Vec3 {
        self.frame.to_local(self.bodies.velocity_at(body, origin + self.frame.to_world(point)))
    }

    /// Exchanges the impulse that stops one body's approach, and records the blow.
    fn collide(&mut self, character: &mut Character, origin: Vec3, mass: f32, is_standing: bool, incoming: Incoming) {
        let Incoming { body, motion, sweep: SweepHit { fraction, hit } } = incoming;
        let dt = self.bodies.dt();
        let normal = hit.gap.normal;
        // A body that the character lands on is handled by `apply_weight`.
        if normal.y >= min_normal_y(character) {
            return;
        }
        // The ground takes the vertical part of a blow to a standing character.
        let response = if is_standing { normal.with_y(0.0) } else { normal };
        let point = origin + self.frame.to_world(hit.gap.point);
        let approach_per_step = -0.5 * motion.dot(normal);
        let distance = -fraction * motion.dot(normal);
        let body_inverse_mass = inverse_mass_at(&self.bodies[body], point, self.frame.to_world(normal));

        if response.length() < OVERHEAD_NORMAL_LENGTH {
            // PhysX will stop this body as the ground would, so the blow is only recorded.
            if approach_per_step > distance.max(MIN_OVERHEAD_SPEED * dt) {
                let impulse = (approach_per_step / dt / body_inverse_mass).min(limits::FORCE);
                self.record_blow(character, hit.id, point, normal * impulse);
            }
            return;
        }

        // A body that is too far away for PhysX to make a contact may close that distance first.
        let is_far = distance > 2.0 * self.bodies.settings().solver.contact_offset;
        let excess_approach = if is_far { approach_per_step - distance } else { approach_per_step };
        let closing_speed = excess_approach / dt;
        let impulse = (closing_speed / (response.length_squared() / mass + body_inverse_mass)).min(limits::FORCE);
        if impulse > 0.0 {
            if self.body_velocity(body, origin, hit.gap.point).dot(normal) > 0.0 {
                cancel_walk_against(&mut character.walk, horizontal_direction(normal));
            }
            character.velocity += response * impulse / mass;
            self.apply_reaction(body, point, normal * impulse);
            self.record_blow(character, hit.id, point, normal * impulse);
        }
    }

    /// Records a blow from a collider, if it is the hardest of this step. `point` is in world space.
    fn record_blow(&self, character: &mut Character, collider: Id, point: Vec3, impulse: Vec3) {
        let impulse = self.frame.to_world(impulse);
        if character.state.blow.is_none_or(|hardest| hardest.impulse.length() < impulse.length()) {
            character.state.blow = Some(Blow { entity: self.bodies[collider].entity, point, impulse });
        }
    }

    /// Pushes the platform down, for a jump that gave the character `speed_gain`.
    pub(super) fn apply_jump_reaction(&mut self, platform: &Platform, origin: Vec3, mass: f32, speed_gain: f32) {
        if speed_gain > 0.0 {
            let point = origin + self.frame.to_world(platform.ground.point);
            let inverse_mass = inverse_mass_at(&self.bodies[platform.body], point, self.frame.to_world(Vec3::Y));
            self.apply_reaction(platform.body, point, Vec3::Y * speed_gain / (mass.recip() + inverse_mass));
        }
    }

    /// Brings the character's mass, which rises at `vertical_speed`, and the ground to one speed. Returns that speed.
    ///
    /// Repeated in every step, this adds up to the character's weight on a body that is held up. It also lets a light
    /// plank under the character fall no faster than the two would together.
    pub(super) fn apply_weight(&mut self, ground: Ground, origin: Vec3, mass: f32, vertical_speed: f32) -> f32 {
        let body = self.bodies.body_of(ground.id);
        let up = self.frame.to_world(Vec3::Y);
        let point = origin + self.frame.to_world(ground.point);
        let ground_speed = self.bodies.velocity_at(ground.id, point).dot(up);
        if self.bodies[body].dynamic().is_none() {
            return ground_speed;
        }
        let inverse_mass = inverse_mass_at(&self.bodies[body], point, up);
        let closing_speed = (ground_speed - vertical_speed).max(0.0);
        let max_impulse = MAX_WEIGHT_SPEED / inverse_mass;
        let impulse = (closing_speed / (mass.recip() + inverse_mass)).min(max_impulse).min(limits::FORCE);
        self.loads.push(BodyLoad { body, point, kind: LoadKind::Weight(-up * impulse / self.bodies.dt()) });
        ground_speed - impulse * inverse_mass
    }
}
