//! One step of one character.

use glam::{Quat, Vec3};

use super::controller::{Controller, Scratch};
use super::convex::Capsule;
use super::frame::{align_up, horizontal_direction};
use super::gather::{ObstacleQuery, PoseTime};
use super::ground::{Ground, TREAD_LOOK_AHEAD};
use super::mover::{Mover, max_gradient, min_normal_y};
use super::placement::MAX_SMALL_PUSH;
use super::riding::{Platform, PushVelocity};
use super::tethers::Tethered;
use crate::bodies::Id;
use crate::components::character_state::MAX_HITS;
use crate::{Aabb, Character, CharacterHit, Transform, limits};

/// The rate, per second, at which a launch fades on the ground: its speed decays as e^(−rate·t).
const GROUND_DAMPING: f32 = 10.0;
/// With a mass, a launch fades no faster than this times the ground's friction, in m/s². That is 1 g at the default
/// friction.
const MAX_DECELERATION: f32 = 19.62;
/// The least friction that any ground is taken to have, so that a slide on ice comes to an end.
const MIN_FRICTION: f32 = 0.05;
/// A launch on the ground that is slower than this, in m/s, ends.
const MIN_LAUNCH_SPEED: f32 = 0.01;

/// How a character means to move in one step, before any obstacle is in its way.
struct Plan {
    /// Whether it keeps to the ground.
    is_walking: bool,
    /// Its walk, its launch and any conveyor.
    horizontal_velocity: Vec3,
    /// How far it rises. Negative for a fall, and zero while it walks.
    rise: f32,
    /// Its vertical speed at the end of the step.
    end_vertical_speed: f32,
}

impl Plan {
    fn new(character: &Character, platform: Option<&Platform>, vertical_acceleration: f32, dt: f32) -> Self {
        let start_speed = character.velocity.y.max(-character.max_fall_speed);
        let end_speed = (start_speed + vertical_acceleration * dt).clamp(-character.max_fall_speed, limits::SPEED);
        let is_walking = platform.is_some() && start_speed <= 0.0 && end_speed <= 0.0;
        let conveyor_velocity = platform.map_or(Vec3::ZERO, |platform| platform.conveyor_velocity);
        Self {
            is_walking,
            horizontal_velocity: (character.walk + character.velocity).with_y(0.0) + conveyor_velocity,
            rise: if is_walking { 0.0 } else { 0.5 * (start_speed + end_speed) * dt },
            end_vertical_speed: end_speed,
        }
    }

    /// A region that holds all that the character can touch, while its platform also carries it by `translation`.
    fn reachable_region(&self, character: &Character, translation: Vec3, dt: f32) -> Aabb {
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

        let capsule = Capsule::of(character);
        let Aabb { min, max } = capsule.bounds().union(capsule.moved(translation).bounds());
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
    /// Steps the character `id` from `old_pose`. Returns its new pose in world space.
    pub fn step(&mut self, id: Id, character: &mut Character, old_pose: Transform, scratch: &mut Scratch) -> Transform {
        // During the move the character has its scaled dimensions, and its velocities are in the frame's axes.
        let unscaled_dimensions = character.unscaled_dimensions();
        let world_walk = character.walk;
        character.set_dimensions(character.dimensions(old_pose.scale));
        character.walk = self.frame.to_local(world_walk);
        character.velocity = self.frame.to_local(character.velocity);

        let up = self.frame.up();
        let old_up = character.state.up;
        let start = if up == old_up { old_pose.position } else { self.change_up(character, old_pose.position) };
        let Moved { position, platform_rotation } = self.move_character(id, character, start, scratch);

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

    fn move_character(&mut self, id: Id, character: &mut Character, start: Vec3, scratch: &mut Scratch) -> Moved {
        let dt = self.bodies.dt();
        let origin = self.place(id, character, start, scratch);
        let platform = self.platform(id, character, origin);
        let platform = platform.as_ref();
        let vertical_acceleration = self.update_velocity(id, character, origin, platform, scratch);
        let plan = Plan::new(character, platform, vertical_acceleration, dt);

        let translation = platform.map_or(Vec3::ZERO, |platform| platform.translation);
        let time = PoseTime::StepEnd { ridden: platform.map(|platform| platform.body) };
        let region = plan.reachable_region(character, translation, dt);
        let query = ObstacleQuery { id, character, origin, region, time, only_dynamic: false };
        let mut mover = self.begin_move(query, platform, scratch);
        let pushed_up = if platform.is_none() { mover.capsule.centre.y } else { 0.0 };
        update_crouch(character, &mut mover);
        let ground = match platform {
            Some(platform) if plan.is_walking => {
                character.velocity.y = 0.0;
                mover.walk(plan.horizontal_velocity * dt, platform.ground)
            }
            _ => self.move_through_air(character, &mut mover, origin, &plan, pushed_up),
        };

        let conveyor_velocity = platform.map_or(Vec3::ZERO, |platform| platform.conveyor_velocity);
        let push_velocity = PushVelocity {
            own: plan.horizontal_velocity - conveyor_velocity,
            carried: conveyor_velocity + translation / dt,
        };
        let stood_on = [platform.map(|platform| platform.ground.id), ground.map(|ground| ground.id)];
        self.push_bodies(&mover, origin, push_velocity, stood_on, character.push_force);
        if let Some(mass) = character.mass
            && let Some(ground) = ground
        {
            let vertical_speed = if plan.is_walking {
                character.state.rise + vertical_acceleration * dt
            } else {
                plan.end_vertical_speed
            };
            character.state.rise = self.apply_weight(ground, origin, mass, vertical_speed);
        }

        self.finish_velocity(character, origin, &mover, platform, ground);
        character.update_air_timers(ground.is_some(), dt);
        self.report_hits(character, origin, &mover, ground);
        character.state.anchor = ground.map(|ground| self.anchor(ground.id, time));
        self.final_pose(character, origin, &mover, platform, &plan)
    }

    /// Applies the jump and, with a mass, fields, blows and tethers. Returns the acceleration along up, which is not
    /// yet in the velocity.
    fn update_velocity(
        &mut self,
        id: Id,
        character: &mut Character,
        origin: Vec3,
        platform: Option<&Platform>,
        scratch: &mut Scratch,
    ) -> f32 {
        let speed_before_jump = character.velocity.y;
        character.try_jump(platform.is_some() || character.state.swimming, self.bodies.dt());
        character.state.blow = None;
        character.state.swimming = false;
        let gravity = self.frame.to_local(self.bodies.gravity()).y * character.gravity_scale;
        let Some(mass) = character.mass else { return gravity };

        if let Some(platform) = platform {
            self.apply_jump_reaction(platform, origin, mass, character.velocity.y - speed_before_jump);
        }
        let vertical_acceleration = gravity + self.apply_fields(id, character, origin, &mut scratch.colliders);
        self.update_hanging(id, character, platform.is_some() && character.velocity.y <= 0.0);
        self.receive_blows(id, character, origin, mass, platform, scratch);
        self.solve_tethers(character, Tethered { id, origin, mass, vertical_acceleration, platform });
        vertical_acceleration
    }

    /// Moves a character that is not walking: up, then sideways, then down. Returns the ground that it lands on.
    ///
    /// `pushed_up` is how far a rising floor has already lifted it in this step.
    fn move_through_air(
        &self,
        character: &mut Character,
        mover: &mut Mover<'_>,
        origin: Vec3,
        plan: &Plan,
        pushed_up: f32,
    ) -> Option<Ground> {
        character.velocity.y = plan.end_vertical_speed;
        // A floor that rises at least as fast as the character has caught it up. A slower one has done part of its
        // rise.
        let is_as_fast =
            |floor: Ground| self.surface_velocity(floor.id, origin, floor.point).y >= plan.end_vertical_speed;
        let is_caught_up = || pushed_up > 0.0 && mover.find_ground(None, false).is_some_and(is_as_fast);
        let is_rising = plan.rise > 0.0 && !is_caught_up();
        if is_rising && plan.rise > pushed_up {
            let hit_ceiling = mover.rise(plan.rise - pushed_up.max(0.0));
            if hit_ceiling {
                character.velocity.y = plan.end_vertical_speed.min(0.0);
            }
        }
        mover.move_horizontally(plan.horizontal_velocity * self.bodies.dt(), None, false);
        if is_rising { None } else { mover.fall((-plan.rise).max(0.0)) }
    }

    /// Corrects the velocity for what the character met. It began the step on `platform`, and ends it on `ground`.
    fn finish_velocity(
        &self,
        character: &mut Character,
        origin: Vec3,
        mover: &Mover<'_>,
        platform: Option<&Platform>,
        ground: Option<Ground>,
    ) {
        let mut launch = character.velocity.with_y(0.0);
        for hit in mover.wall_hits() {
            // A character with a mass has already exchanged momentum with a dynamic body.
            if character.mass.is_none() || self.bodies.owning_body(hit.id).dynamic().is_none() {
                let wall = horizontal_direction(hit.gap.normal);
                launch -= wall * wall.dot(launch).min(0.0);
            }
        }
        character.velocity = match (platform, ground) {
            (Some(_), Some(ground)) => self.fade_launch(character, launch, ground),
            (None, Some(ground)) => {
                // It has landed. The ground carries it from now on, so the part of the launch that matches would count
                // twice.
                let ground_velocity = self.surface_velocity(ground.id, origin, ground.point).with_y(0.0);
                let direction = horizontal_direction(ground_velocity);
                launch - direction * direction.dot(launch).max(0.0).min(ground_velocity.length())
            }
            (Some(platform), None) => {
                // It has left the ground. If it was thrown up it gets no coyote time; if it walked off a rising lift it
                // does.
                if character.velocity.y > 0.0 {
                    character.state.coyote = 0.0;
                }
                let inherited = self.surface_velocity(platform.ground.id, origin, mover.capsule.foot());
                launch + inherited.with_y(inherited.y.max(0.0) + character.velocity.y)
            }
            (None, None) => launch.with_y(character.velocity.y),
        };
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
    fn report_hits(&self, character: &mut Character, origin: Vec3, mover: &Mover<'_>, ground: Option<Ground>) {
        character.state.ground = ground.map(|ground| self.character_hit(ground, origin));
        character.state.hits.clear();
        character.state.hits.reserve(MAX_HITS);
        for &hit in mover.hits.iter().flatten() {
            character.state.hits.push(self.character_hit(hit.into(), origin));
            self.apply_kick(character, hit.id, hit.gap.normal);
        }
        if let Some(ground) = ground {
            self.apply_kick(character, ground.id, ground.normal);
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

/// Crouches or stands up as the character wishes, if there is room.
fn update_crouch(character: &mut Character, mover: &mut Mover<'_>) {
    if character.crouch != character.state.crouching {
        character.state.crouching = character.crouch;
        if !mover.resize(character.current_height()) {
            character.state.crouching = !character.crouch;
        }
    }
}
