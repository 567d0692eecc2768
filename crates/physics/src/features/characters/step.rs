//! One step of one character.

use glam::{Quat, Vec3};

use super::controller::{Controller, Scratch};
use super::convex::Capsule;
use super::frame::{align_up, horizontal_direction};
use super::gather::{ObstacleQuery, PoseTime, Viewpoint, swept};
use super::ground::Ground;
use super::mover::{Mover, max_gradient, min_normal_y};
use super::pushing::Move;
use super::riding::{Footing, Platform};
use super::surroundings::{Obstacle, Surroundings};
use super::tethers::Tethered;
use crate::bodies::Id;
use crate::components::character_state::MAX_HITS;
use crate::tuning::characters::{
    FLOOR_PREFERENCE, GROUND_DAMPING, MAX_DECELERATION, MAX_SMALL_PUSH, MIN_FRICTION, MIN_LAUNCH_SPEED,
    TREAD_LOOK_AHEAD,
};
use crate::{Aabb, Character, CharacterHit, Transform, limits};

/// How a character means to move in one step, before any obstacle is in its way.
#[derive(Clone, Copy)]
struct Plan {
    /// Whether it keeps to the ground.
    is_walking: bool,
    /// Its walk, its launch, any shove and any conveyor.
    horizontal_velocity: Vec3,
    /// How far it rises. Negative for a fall, and zero while it walks.
    rise: f32,
    /// The vertical part of its `velocity` at the end of the step.
    end_vertical_speed: f32,
    /// The vertical part of its `velocity` at which it would keep its height.
    level_speed: f32,
}

impl Plan {
    /// Relative to the platform, or else to the world. `min_speed` is the vertical speed of its fastest fall.
    fn new(character: &Character, platform: Option<&Platform>, acceleration: f32, min_speed: f32, dt: f32) -> Self {
        let start_speed = character.velocity.y.max(min_speed);
        let end_speed = (start_speed + acceleration * dt).max(min_speed).min(limits::SPEED);
        let is_walking = platform.is_some() && start_speed <= 0.0 && end_speed <= 0.0;
        let conveyor_velocity = platform.map_or(Vec3::ZERO, |platform| platform.conveyor_velocity);
        Self {
            is_walking,
            horizontal_velocity: (character.walk + character.velocity).with_y(0.0) + conveyor_velocity,
            rise: if is_walking { 0.0 } else { 0.5 * (start_speed + end_speed) * dt },
            end_vertical_speed: end_speed,
            level_speed: 0.0,
        }
    }

    /// The same move, in a frame of reference that moves by `drift` in the step.
    fn relative_to(self, drift: Vec3, dt: f32) -> Self {
        let horizontal_velocity = self.horizontal_velocity - drift.with_y(0.0) / dt;
        Self { horizontal_velocity, rise: self.rise - drift.y, level_speed: drift.y / dt, ..self }
    }

    /// A region that holds all that the character can touch, while its frame of reference moves by `drift`.
    fn reachable_region(&self, character: &Character, drift: Vec3, dt: f32) -> Aabb {
        let radius = character.radius;
        let distance = self.horizontal_velocity.length() * dt;
        let slope_height = distance * max_gradient(min_normal_y(character));
        let stairs_height = character.step_height * (1.0 + (2.0 * distance / radius).min(8.0));
        // A fall down a steep slope goes sideways by up to half its depth.
        let sideways = distance + 0.5 * self.rise.abs() + (TREAD_LOOK_AHEAD + 0.1 + MAX_SMALL_PUSH) * radius;
        // There must be room to stand up from a crouch.
        let up = stairs_height + slope_height + self.rise.max(0.0) + character.height - character.current_height()
            + 0.5 * radius;
        let down = character.step_height + slope_height - self.rise.min(0.0) + 1.5 * radius;

        let Aabb { min, max } = swept(Capsule::of(character).bounds(), drift);
        Aabb { min: min - Vec3::new(sideways, down, sideways), max: max + Vec3::new(sideways, up, sideways) }
    }
}

/// The result of a character's move, in world space.
struct Moved {
    position: Vec3,
    /// The rotation that its platform gave it.
    platform_rotation: Quat,
}

impl Controller<'_> {
    /// Steps the character from `old_pose`. Returns its new pose in world space.
    pub fn step(&mut self, character: &mut Character, old_pose: Transform, scratch: &mut Scratch) -> Transform {
        // During the move the character has its scaled dimensions, and its velocities are in the frame's axes.
        let unscaled_dimensions = character.unscaled_dimensions();
        let world_walk = character.walk;
        character.set_dimensions(character.dimensions(old_pose.scale));
        character.walk = self.frame.to_local(world_walk);
        character.velocity = self.frame.to_local(character.velocity);

        let up = self.frame.up();
        let old_up = character.state.up;
        let start = if up == old_up { old_pose.position } else { self.change_up(character, old_pose.position) };
        let Moved { position, platform_rotation } = self.move_character(character, start, scratch);

        let max_velocity = Vec3::splat(limits::SPEED);
        character.set_dimensions(unscaled_dimensions);
        character.walk = world_walk;
        character.velocity = self.frame.to_world(character.velocity).clamp(-max_velocity, max_velocity);
        character.state.position = Some(position);

        let mut pose = Transform { position, ..old_pose };
        if platform_rotation != Quat::IDENTITY {
            pose.rotation = (platform_rotation * pose.rotation).normalize();
        }
        if up.is_some() || old_up.is_some() {
            pose.rotation = align_up(pose.rotation, up.unwrap_or(Vec3::Y));
        }
        pose
    }

    fn move_character(&mut self, character: &mut Character, start: Vec3, scratch: &mut Scratch) -> Moved {
        let dt = self.bodies.dt();
        let was_grounded = character.is_grounded();
        let origin = self.place(character, start, scratch);
        let platform = self.ride(character, origin, was_grounded);
        let platform = platform.as_ref();
        let vertical_acceleration = self.update_velocity(character, origin, platform, scratch);
        let min_speed = self.last_ground_speed(character, platform) - character.max_fall_speed;
        let plan = Plan::new(character, platform, vertical_acceleration, min_speed, dt);

        let (view, plan) = self.gather_for_move(character, origin, platform, plan, scratch);
        let carry = platform.map_or(view.drift, |platform| platform.translation);
        let mut mover = self.begin_move(self.query_for(character, origin, view, &plan), carry, scratch);
        // Whatever has pushed the character has done a part of its move in that direction.
        let push = mover.capsule.centre - carry;
        let along_push = horizontal_direction(push);
        let mut motion = plan.horizontal_velocity * dt;
        motion -= along_push * along_push.dot(motion).max(0.0).min(push.with_y(0.0).length());
        update_crouch(character, &mut mover);
        let ground = match platform {
            Some(platform) if plan.is_walking => {
                character.velocity.y = 0.0;
                mover.walk(motion, platform.ground)
            }
            _ => {
                let pushed_up = if platform.is_none() { push.y } else { 0.0 };
                let floor_speed = |floor: Ground| self.surface_velocity(floor, origin, view).y;
                move_through_air(character, &mut mover, &plan, motion, pushed_up, floor_speed)
            }
        };

        let conveyor_velocity = platform.map_or(Vec3::ZERO, |platform| platform.conveyor_velocity);
        let own_velocity = plan.horizontal_velocity - conveyor_velocity;
        let frame_velocity = view.drift / dt + conveyor_velocity;
        let made = Move { mover: &mover, origin, view, platform, ground, own_velocity, frame_velocity };
        self.push_bodies(character, made);
        self.shove_characters(character, made);
        self.update_squeeze(character, made);
        if let Some(ground) = ground.filter(|_| character.mass.is_some()) {
            let vertical_speed = if plan.is_walking {
                character.state.rise + vertical_acceleration * dt
            } else {
                plan.end_vertical_speed + platform.map_or(0.0, |platform| platform.velocity.y)
            };
            let point = self.point_on_body(ground.id, ground.point, origin, view);
            character.state.rise =
                self.apply_weight(ground.id, point, vertical_speed, -self.mass * vertical_acceleration);
        }

        self.finish_velocity(character, made);
        character.update_air_timers(ground.is_some(), dt);
        self.report_hits(character, made);
        character.state.anchor = ground.map(|ground| self.anchor(ground.id, PoseTime::StepEnd(view)));
        self.list_yielded(&mover, view);
        self.effects.contact_rules = Some(self.contact_rules(&mover, view, ground));
        self.final_pose(character, origin, &mover, platform, &plan)
    }

    /// The vertical part of the character's `velocity` at which it keeps level with its ground, or with its last one.
    fn last_ground_speed(&self, character: &Character, platform: Option<&Platform>) -> f32 {
        self.ground_velocity(character).filter(|_| platform.is_none()).map_or(0.0, |velocity| velocity.y)
    }

    /// Applies the jump, any shove and tethers, and with a mass also fields and blows. Returns the acceleration along up,
    /// which is not yet in the velocity.
    fn update_velocity(
        &mut self,
        character: &mut Character,
        origin: Vec3,
        platform: Option<&Platform>,
        scratch: &mut Scratch,
    ) -> f32 {
        let speed_before_jump = character.velocity.y;
        let ground_speed = self.last_ground_speed(character, platform);
        let jumped = character.try_jump(platform.is_some() || character.state.swimming, ground_speed, self.bodies.dt());
        character.state.blow = None;
        character.state.swimming &= character.mass.is_some() && !jumped;
        if let Some(shove) = character.state.shove.take() {
            character.walk += self.frame.to_local(shove).with_y(0.0);
        }

        let mut vertical_acceleration = self.frame.to_local(self.bodies.gravity()).y * character.gravity_scale;
        if character.mass.is_some() {
            if let Some(platform) = platform {
                self.apply_jump_reaction(platform, origin, character.velocity.y - speed_before_jump);
            }
            vertical_acceleration += self.apply_fields(self.id, character, origin, &mut scratch.colliders);
            if character.state.swimming && platform.is_none() {
                character.state.ground_velocity = None;
            }
        }
        self.update_hanging(character, platform.is_some() && character.velocity.y <= 0.0);
        if character.mass.is_some() {
            self.receive_blows(character, origin, platform, scratch);
        }
        self.solve_tethers(character, Tethered { origin, vertical_acceleration, platform });
        vertical_acceleration
    }

    fn query_for<'a>(&self, character: &'a Character, origin: Vec3, view: Viewpoint, plan: &Plan) -> ObstacleQuery<'a> {
        let region = plan.reachable_region(character, view.drift, self.bodies.dt());
        ObstacleQuery { character, origin, region, time: PoseTime::StepEnd(view), only_dynamic: false }
    }

    /// Chooses the move's frame of reference, and gathers the obstacles in it. Returns it, and the plan relative to it.
    ///
    /// It is the platform's. In the air it is that of the nearest solid thing, or with none near that of the last ground.
    fn gather_for_move(
        &self,
        character: &Character,
        origin: Vec3,
        platform: Option<&Platform>,
        plan: Plan,
        scratch: &mut Scratch,
    ) -> (Viewpoint, Plan) {
        let dt = self.bodies.dt();
        if let Some(platform) = platform {
            let view = self.view_from(character, platform);
            self.gather(self.query_for(character, origin, view, &plan), scratch);
            return (view, plan);
        }
        let gather_with = |drift: Vec3, scratch: &mut Scratch| {
            let view = Viewpoint {
                drift,
                min_mass: self.mass,
                yields_to_jointed: character.mass.is_some(),
                follows_loose: character.mass.is_some(),
                ..Viewpoint::STILL
            };
            let plan = plan.relative_to(drift, dt);
            self.gather(self.query_for(character, origin, view, &plan), scratch);
            (view, plan)
        };
        let drift = self.ground_velocity(character).unwrap_or_default() * dt;
        let first = gather_with(drift, scratch);
        match nearest_approach(character, &scratch.surroundings, drift) {
            None | Some(Vec3::ZERO) => first,
            Some(approach) => gather_with(drift + approach, scratch),
        }
    }

    /// Corrects the velocity for what the character met, and makes it relative to the ground that it ends on.
    fn finish_velocity(&mut self, character: &mut Character, made: Move<'_>) {
        let Move { origin, view, .. } = made;
        let undeflected = character.velocity.with_y(0.0);
        let launch = self.deflected_launch(character, made);
        character.velocity = launch.with_y(character.velocity.y);
        match (made.platform, made.ground) {
            (Some(platform), Some(ground)) => {
                character.velocity = self.fade_launch(character, launch, ground);
                if character.mass.is_some() && undeflected != Vec3::ZERO {
                    let point = self.point_on_body(ground.id, ground.point, origin, view);
                    let body = self.bodies.body_of(ground.id);
                    let gain = self.pass_on_launch(body, point, undeflected, character.velocity);
                    if platform.footing == Footing::Slipping && self.bodies.is_jointed(body) {
                        character.velocity = launch + gain;
                    }
                }
            }
            (None, Some(ground)) => {
                self.land(character, self.bodies.body_of(ground.id), self.surface_velocity(ground, origin, view));
            }
            (Some(platform), None) => {
                // A wall of its own platform gave it no blow, since it was standing on that as the step began.
                let own_wall = made.mover.wall_hits().find(|hit| self.bodies.body_of(hit.id) == platform.body);
                if let Some(hit) = own_wall.filter(|_| character.mass.is_some()) {
                    let point = self.point_on_body(hit.id, hit.gap.point, origin, view);
                    self.pass_on_launch(platform.body, point, undeflected, launch);
                }
                // It has left the ground. If it was thrown up it gets no coyote time; if it walked off a rising lift it
                // does.
                if character.velocity.y > 0.0 {
                    character.state.coyote = 0.0;
                }
                character.velocity += platform.velocity;
            }
            (None, None) => {}
        }
    }

    /// Gives `body` the momentum that the character lost as its launch went from `before` to `after`.
    /// Returns the change of the character's velocity that the body could give. `point` is in world space.
    fn pass_on_launch(&mut self, body: Id, point: Vec3, before: Vec3, after: Vec3) -> Vec3 {
        let loss = before - after;
        let direction = loss.normalize_or_zero();
        let slip = -direction * direction.dot(before).max(0.0);
        self.apply_friction(body, point, slip, loss.length())
    }

    /// What is left of a horizontal `launch` after one step on `ground`.
    fn fade_launch(&self, character: &Character, launch: Vec3, ground: Ground) -> Vec3 {
        let dt = self.bodies.dt();
        let mut faded = launch * (-GROUND_DAMPING * dt).exp();
        if character.mass.is_some()
            && let Some(attached) = &self.bodies[ground.id].attached
        {
            faded = launch.move_towards(faded, MAX_DECELERATION * attached.collider.friction.max(MIN_FRICTION) * dt);
        }
        if faded.length() < MIN_LAUNCH_SPEED { Vec3::ZERO } else { faded }
    }

    /// Stores the ground and the hits for the game to read, and applies the kick of each bumper among them.
    fn report_hits(&self, character: &mut Character, made: Move<'_>) {
        character.state.ground = made.ground.map(|ground| self.character_hit(ground, made.origin));
        character.state.hits.clear();
        character.state.hits.reserve(MAX_HITS);
        for &hit in made.mover.hits.iter().flatten() {
            character.state.hits.push(self.character_hit(hit.into(), made.origin));
            self.apply_kick(character, hit.into(), made);
        }
        if let Some(ground) = made.ground {
            self.apply_kick(character, ground, made);
        }
    }

    /// Converts a point on a surface to its public form, in world space.
    pub(super) fn character_hit(&self, surface: Ground, origin: Vec3) -> CharacterHit {
        CharacterHit {
            entity: self.bodies[surface.id].entity,
            point: origin + self.frame.to_world(surface.point),
            normal: self.frame.to_world(surface.normal.normalize_or(Vec3::Y)),
            triangle: surface.triangle,
        }
    }

    /// Where the move leaves the character. One that stands still is not moved by rounding errors.
    fn final_pose(
        &self,
        character: &Character,
        origin: Vec3,
        mover: &Mover<'_>,
        platform: Option<&Platform>,
        plan: &Plan,
    ) -> Moved {
        let slop = mover.surroundings.slop;
        let offset = mover.capsule.centre;
        let translation = platform.map_or(Vec3::ZERO, |platform| platform.translation);
        // A body under the character's weight jitters as it comes to rest. Following that would keep the body awake.
        let is_jitter = character.mass.is_some() && translation.length() < 0.1 * slop;
        let is_still = plan.is_walking
            && plan.horizontal_velocity == Vec3::ZERO
            && (translation == Vec3::ZERO || is_jitter)
            && offset.length() < slop;
        let position = if is_still || !offset.is_finite() { origin } else { origin + self.frame.to_world(offset) };

        let mut platform_rotation = platform.map_or(Quat::IDENTITY, |platform| platform.rotation);
        if is_jitter && platform_rotation.xyz().length() < 1e-5 {
            platform_rotation = Quat::IDENTITY;
        }
        let max_position = Vec3::splat(limits::COORDINATE);
        Moved { position: position.clamp(-max_position, max_position), platform_rotation }
    }
}

/// The `approach` of the solid obstacle that was nearest to the character at the start of the step, if there is one.
/// The obstacles were gathered in a frame of reference that moves by `drift`.
fn nearest_approach(character: &Character, surroundings: &Surroundings, drift: Vec3) -> Option<Vec3> {
    let solids = surroundings.obstacles.iter().filter(|obstacle| !obstacle.is_loose && !obstacle.is_character);
    let first = solids.clone().next()?.approach;
    if solids.clone().all(|obstacle| obstacle.approach == first) {
        return Some(first);
    }
    let capsule = Capsule::of(character);
    let distance = |obstacle: &Obstacle| {
        let gap = obstacle.gap(&capsule.moved(drift + obstacle.approach));
        let is_floor = gap.normal.y >= min_normal_y(character);
        gap.distance - if is_floor { FLOOR_PREFERENCE * character.radius } else { 0.0 }
    };
    let nearest = solids.map(|obstacle| (distance(obstacle), obstacle.approach)).min_by(|a, b| a.0.total_cmp(&b.0));
    nearest.map(|(_, approach)| approach)
}

/// Moves a character that is not walking: up, then sideways by `motion`, then down. Returns the ground that it lands on.
///
/// `pushed_up` is how far a rising floor has already lifted it in this step, and `floor_speed` tells how fast one rises.
fn move_through_air(
    character: &mut Character,
    mover: &mut Mover<'_>,
    plan: &Plan,
    motion: Vec3,
    pushed_up: f32,
    floor_speed: impl Fn(Ground) -> f32,
) -> Option<Ground> {
    character.velocity.y = plan.end_vertical_speed;
    // A floor that rises at least as fast as the character has caught it up. A slower one has done part of its rise.
    let is_as_fast = |floor: Ground| floor_speed(floor) >= plan.end_vertical_speed;
    let is_caught_up = || pushed_up > 0.0 && mover.find_ground(None, false).is_some_and(is_as_fast);
    let is_rising = plan.rise > 0.0 && !is_caught_up();
    if is_rising && plan.rise > pushed_up {
        let hit_ceiling = mover.rise(plan.rise - pushed_up.max(0.0));
        if hit_ceiling {
            character.velocity.y = plan.end_vertical_speed.min(plan.level_speed);
        }
    }
    mover.move_horizontally(motion, None, false);
    if is_rising { None } else { mover.fall((-plan.rise).max(0.0)) }
}

/// Crouches or stands up as the character wishes, if there is room.
fn update_crouch(character: &mut Character, mover: &mut Mover<'_>) {
    if character.crouch != character.state.crouching {
        character.state.crouching = character.crouch;
        if !mover.resize(character.current_height()) {
            character.state.crouching = !character.crouch;
        }
    }
}
