//! The momentum that a character with a mass exchanges with dynamic bodies: their blows, its weight and its jumps.
//!
//! PhysX treats the capsule as immovable. So each exchange is made before PhysX's step, and leaves no approach for
//! PhysX to stop.

use glam::Vec3;

use super::controller::{BodyLoad, Controller, LoadKind, Scratch, inverse_mass_at};
use super::convex::Capsule;
use super::frame::horizontal_direction;
use super::gather::{ObstacleQuery, PoseTime};
use super::mover::min_normal_y;
use super::riding::Platform;
use super::surroundings::SweepHit;
use crate::bodies::Id;
use crate::tuning::characters::{
    MAX_INCOMING_SPEED, MAX_WEIGHT_SPEED, MAX_WEIGHT_SPEED_ON_PROP, MIN_BLOW_SPEED, OVERHEAD_NORMAL_LENGTH,
};
use crate::{Blow, Character, limits};

/// A dynamic body that is about to hit the character.
struct Incoming {
    body: Id,
    /// The character's motion relative to the body, over two steps.
    motion: Vec3,
    /// The first hit along `motion`.
    sweep: SweepHit,
    /// Whether it did not press on the character in the last step.
    is_new: bool,
}

/// The part of `walk` that goes into a surface with this normal. Nothing goes into a level floor or ceiling.
fn walk_into(walk: Vec3, normal: Vec3) -> Vec3 {
    if normal.with_y(0.0).length() < OVERHEAD_NORMAL_LENGTH {
        return Vec3::ZERO;
    }
    let direction = horizontal_direction(normal);
    direction * walk.dot(direction).min(0.0)
}

impl Controller<'_> {
    /// Gives a dynamic body the opposite of an `impulse` that the character got. `point` is in world space.
    pub(super) fn apply_reaction(&mut self, body: Id, point: Vec3, impulse: Vec3) {
        if self.bodies[body].dynamic().is_some() {
            self.effects.loads.push(BodyLoad { body, point, kind: LoadKind::Impulse(-self.frame.to_world(impulse)) });
        }
    }

    /// Collides, with no bounce, with each dynamic body that would reach the character in this step. The character's
    /// own walk gives no blow, since that pushes by its `push_force`.
    pub(super) fn receive_blows(
        &mut self,
        character: &mut Character,
        origin: Vec3,
        platform: Option<&Platform>,
        scratch: &mut Scratch,
    ) {
        let dt = self.bodies.dt();
        let capsule = Capsule::of(character);
        let region = capsule.bounds().grown((MAX_INCOMING_SPEED + character.velocity.length()) * dt);
        self.gather(
            ObstacleQuery { character, origin, region, time: PoseTime::StepStart, only_dynamic: true },
            scratch,
        );
        let surroundings = &scratch.surroundings;
        let platform_velocity = platform.map_or(Vec3::ZERO, |platform| platform.velocity);
        let is_standing = platform.is_some() && character.velocity.y <= 0.0;

        let pressed_before = std::mem::take(&mut character.state.pressed_by);

        for obstacles in surroundings.obstacles.chunk_by(|a, b| a.body == b.body) {
            let body = obstacles[0].body;
            if platform.is_some_and(|platform| platform.body == body) {
                continue;
            }
            let gaps = obstacles.iter().map(|obstacle| obstacle.gap(&capsule));
            let Some(nearest) = gaps.min_by(|a, b| a.distance.total_cmp(&b.distance)) else { continue };
            let walk = character.walk.with_y(0.0) - walk_into(character.walk, nearest.normal);
            let closing = character.velocity + platform_velocity - self.body_velocity(body, origin, nearest.point);
            // The sweep covers two steps, since PhysX already slows a body that is more than a step away.
            let sweep_with = |walk: Vec3| {
                let motion = (closing + walk) * 2.0 * dt;
                Some((motion, surroundings.sweep_filtered(&capsule, motion, |obstacle| obstacle.body == body)?))
            };
            let mut found = sweep_with(walk);
            if found.is_some_and(|(_, sweep)| walk_into(walk, sweep.hit.gap.normal).length() > 1e-3 * walk.length()) {
                // It walks into another part of the body than the nearest.
                found = sweep_with(Vec3::ZERO);
            }
            if let Some((motion, sweep)) = found {
                let is_new = !pressed_before.contains(body);
                self.collide(character, origin, is_standing, Incoming { body, motion, sweep, is_new });
            }
        }
    }

    /// The velocity of a body at a point that is relative to `origin`.
    fn body_velocity(&self, body: Id, origin: Vec3, point: Vec3) -> Vec3 {
        self.velocity_at(body, origin + self.frame.to_world(point))
    }

    /// Exchanges the impulse that stops one body's approach, and records the blow.
    fn collide(&mut self, character: &mut Character, origin: Vec3, is_standing: bool, incoming: Incoming) {
        let Incoming { body, motion, sweep: SweepHit { fraction, hit }, is_new } = incoming;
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
        let is_overhead = response.length() < OVERHEAD_NORMAL_LENGTH;
        let inverse_mass = body_inverse_mass + if is_overhead { 0.0 } else { response.length_squared() / self.mass };
        let impulse_for = |approach: f32| (approach / dt / inverse_mass).min(limits::FORCE);

        // A body that is too far away for PhysX to make a contact may close that distance first.
        let is_far = distance > self.bodies.settings().contact_distance();
        let excess_approach = if is_far { approach_per_step - distance } else { approach_per_step };
        if excess_approach <= 0.0 {
            return;
        }
        // The blow is the whole exchange, though that may take two steps.
        if is_new && approach_per_step > MIN_BLOW_SPEED * dt {
            self.record_blow(character, hit.id, point, normal * impulse_for(approach_per_step));
        }
        character.state.pressed_by.add(body);
        if is_overhead {
            // PhysX will stop this body, as the ground would.
            return;
        }
        if (self.body_velocity(body, origin, hit.gap.point) - self.ground_velocity(character).unwrap_or_default())
            .dot(normal)
            > 0.0
        {
            character.walk -= walk_into(character.walk, normal);
        }
        let impulse = impulse_for(excess_approach);
        character.velocity += response * impulse / self.mass;
        self.apply_reaction(body, point, normal * impulse);
    }

    /// Records a blow from a collider, if it is the hardest of this step. `point` is in world space.
    fn record_blow(&self, character: &mut Character, collider: Id, point: Vec3, impulse: Vec3) {
        let impulse = self.frame.to_world(impulse);
        if character.state.blow.is_none_or(|hardest| hardest.impulse.length() < impulse.length()) {
            character.state.blow = Some(Blow { entity: self.bodies[collider].entity, point, impulse });
        }
    }

    /// Pushes the platform down, for a jump that gave the character `speed_gain`.
    pub(super) fn apply_jump_reaction(&mut self, platform: &Platform, origin: Vec3, speed_gain: f32) {
        if speed_gain > 0.0 {
            let point = origin + self.frame.to_world(platform.ground.point - platform.translation);
            let inverse_mass = inverse_mass_at(&self.bodies[platform.body], point, self.frame.to_world(Vec3::Y));
            self.apply_reaction(platform.body, point, Vec3::Y * speed_gain / (self.mass.recip() + inverse_mass));
        }
    }

    /// Drags dynamic ground that moves under the character's feet at the horizontal velocity `slip`, until the two move
    /// alike or the character has gained `max_gain` m/s. `point` is in world space. Returns the character's gain.
    pub(super) fn apply_friction(&mut self, body: Id, point: Vec3, slip: Vec3, max_gain: f32) -> Vec3 {
        let Some(direction) = slip.try_normalize().filter(|_| self.bodies[body].dynamic().is_some()) else {
            return Vec3::ZERO;
        };
        let inverse_mass = inverse_mass_at(&self.bodies[body], point, self.frame.to_world(direction));
        let gain = direction * (slip.length() / (1.0 + self.mass * inverse_mass)).min(max_gain);
        let force = (gain * self.mass / self.bodies.dt()).clamp_length_max(limits::FORCE);
        self.effects.loads.push(BodyLoad { body, point, kind: LoadKind::Weight(-self.frame.to_world(force)) });
        gain
    }

    /// Brings the character's mass, which rises at `vertical_speed`, and the collider `ground` to one speed. Returns that
    /// speed. `point` is in world space, and `weight` is the character's, in newtons.
    ///
    /// Repeated in every step, this adds up to the character's weight on a body that is held up. It also lets a light
    /// plank under the character fall no faster than the two would together.
    pub(super) fn apply_weight(&mut self, ground: Id, point: Vec3, vertical_speed: f32, weight: f32) -> f32 {
        let body = self.bodies.body_of(ground);
        let ground_speed = self.velocity_at(ground, point).y;
        if self.bodies[body].dynamic().is_none() {
            return ground_speed;
        }
        let dt = self.bodies.dt();
        let up = self.frame.to_world(Vec3::Y);
        let inverse_mass = inverse_mass_at(&self.bodies[body], point, up);
        let closing_speed = (ground_speed - vertical_speed).max(0.0);
        let wanted = (closing_speed / (self.mass.recip() + inverse_mass)).min(limits::FORCE);
        let bearer = self.bearer_of(body);
        let max_speed = if bearer.is_some() { MAX_WEIGHT_SPEED_ON_PROP } else { MAX_WEIGHT_SPEED };
        let impulse = wanted.min(max_speed / inverse_mass);
        self.effects.loads.push(BodyLoad { body, point, kind: LoadKind::Weight(-up * impulse / dt) });

        // The weight that a prop is spared goes straight to what it lies on.
        if let Some(bearer) = bearer.filter(|&bearer| impulse < wanted && self.bodies[bearer].dynamic().is_some()) {
            let max_force = max_speed / inverse_mass_at(&self.bodies[bearer], point, up) / dt;
            let force = (weight - impulse / dt).min(max_force.min(limits::FORCE)).max(0.0);
            self.effects.loads.push(BodyLoad { body: bearer, point, kind: LoadKind::Weight(-up * force) });
        }
        ground_speed - impulse * inverse_mass
    }

    /// If `body` is a light prop that lies on something: the heaviest body that it touches.
    fn bearer_of(&self, body: Id) -> Option<Id> {
        if self.is_anchored(body, self.mass) {
            return None;
        }
        let mass_of = |id: Id| self.bodies[id].dynamic().map_or(f32::INFINITY, |body| body.total_mass);
        let touched = self.bodies.graph().contacts.of(body).iter().map(|edge| edge.other.body);
        let others = touched.filter(|&other| other != self.id && self.bodies[other].parts.character.is_none());
        others.max_by(|&a, &b| mass_of(a).total_cmp(&mass_of(b)))
    }
}
