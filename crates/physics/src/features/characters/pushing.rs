//! What a character does to the things that it runs into, and what walls and bumpers do to its launch.

use glam::Vec3;

use super::controller::{BodyLoad, Controller, LoadKind, Shove, inverse_mass_at};
use super::frame::horizontal_direction;
use super::gather::Viewpoint;
use super::ground::Ground;
use super::mover::Mover;
use super::riding::Platform;
use crate::bodies::Id;
use crate::components::character_state::MAX_HITS;
use crate::tuning::characters::{SQUEEZE_TIME, WEDGED_SPEED_FRACTION};
use crate::{Character, limits};

/// A move that a character has made.
#[derive(Clone, Copy)]
pub(super) struct Move<'a> {
    pub mover: &'a Mover<'a>,
    pub origin: Vec3,
    pub view: Viewpoint,
    /// What it stood on before the move.
    pub platform: Option<&'a Platform>,
    /// What it stands on after the move.
    pub ground: Option<Ground>,
    /// The horizontal velocity that it meant to have, relative to its frame of reference.
    pub own_velocity: Vec3,
    /// The velocity of that frame, with any conveyor.
    pub frame_velocity: Vec3,
}

impl Move<'_> {
    /// The velocity that the character's `velocity` is relative to.
    fn base_velocity(&self) -> Vec3 {
        self.platform.map_or(Vec3::ZERO, |platform| platform.velocity)
    }
}

impl Controller<'_> {
    /// Pushes each dynamic body that the character ran into, with the force that would bring it to the character's
    /// velocity, up to its `push_force`. What it stands on is not pushed.
    pub(super) fn push_bodies(&mut self, character: &Character, made: Move<'_>) {
        let bodies = self.bodies;
        let stood_on =
            [made.platform.map(|platform| platform.body), made.ground.map(|ground| bodies.body_of(ground.id))];
        let can_brace = stood_on != [None; 2] || character.state.swimming;
        let mut pushed = [None; MAX_HITS];
        for (index, hit) in made.mover.wall_hits().enumerate() {
            let body = bodies.body_of(hit.id);
            let node = &bodies[body];
            // From the air it moves nothing heavier than itself, such as the ship that it has jumped from.
            let can_push = node.dynamic().is_some_and(|body| can_brace || body.total_mass < self.mass);
            if !can_push || stood_on.contains(&Some(body)) || pushed.contains(&Some(body)) {
                continue;
            }
            // The push is at the height of the centre of mass, so that a crate slides or spins and does not tip over.
            let lever = self.point_on_body(hit.id, hit.gap.point, made.origin, made.view) - node.centre();
            let point = node.centre() + self.frame.to_world(self.frame.to_local(lever).with_y(0.0));
            let direction = -horizontal_direction(hit.gap.normal);
            let world_direction = self.frame.to_world(direction);

            let missing_speed =
                (made.own_velocity + made.frame_velocity - self.velocity_at(body, point)).dot(direction);
            let inverse_mass = inverse_mass_at(node, point, world_direction);
            let force = (missing_speed / (inverse_mass * bodies.dt())).min(character.push_force).min(limits::FORCE);
            // With a mass, its launch has given a blow already.
            let drive = if character.mass.is_some() { character.walk } else { made.own_velocity };
            if missing_speed > 0.0 && drive.dot(direction) > 0.0 && force > 0.0 {
                self.effects.loads.push(BodyLoad { body, point, kind: LoadKind::Force(world_direction * force) });
                self.brace(made.platform, made.origin, world_direction * force);
                pushed[index] = Some(body);
            }
        }
    }

    /// Gives the ground the reaction to a `force` that the character exerts, so that it cannot drive the raft that it
    /// stands on. A light prop is spared, since it would be shot away. `force` is in world space.
    pub(super) fn brace(&mut self, platform: Option<&Platform>, origin: Vec3, force: Vec3) {
        let Some(platform) = platform else { return };
        if self.bodies[platform.body].dynamic().is_some_and(|body| body.total_mass >= self.mass) {
            let point = origin + self.frame.to_world(platform.ground.point - platform.translation);
            self.effects.loads.push(BodyLoad { body: platform.body, point, kind: LoadKind::Force(-force) });
        }
    }

    /// The character on the node `id` and its mass, if it and `character` can shove each other.
    fn shovable(&self, character: &Character, id: Id) -> Option<(&Character, f32)> {
        let other = self.bodies[id].parts.character.as_deref()?;
        // Until its first step, it does not know how its ground moves.
        let has_stepped = other.state.position.is_some();
        Some((other, other.mass.filter(|_| character.mass.is_some() && has_stepped)?))
    }

    /// Shoves each character that this one ran into, if both have a mass.
    ///
    /// Their launches collide with no bounce. The speed at which they still close is shared out by mass, for one step.
    pub(super) fn shove_characters(&mut self, character: &mut Character, made: Move<'_>) {
        for hit in made.mover.wall_hits() {
            let Some((other, other_mass)) = self.shovable(character, hit.id) else { continue };
            let direction = -horizontal_direction(hit.gap.normal);
            let world_direction = self.frame.to_world(direction);
            let other_base = other.state.ground_velocity.filter(|_| other.is_grounded()).unwrap_or_default();
            let other_launch = (other.velocity + other_base).dot(world_direction);
            let launch_closing = ((character.velocity + made.base_velocity()).dot(direction) - other_launch).max(0.0);

            let other_walk = other.walk + other.state.shove.unwrap_or_default();
            let other_speed = other_launch + other_walk.dot(world_direction);
            let closing = (made.own_velocity + made.frame_velocity).dot(direction) - other_speed - launch_closing;
            let walk_closing = if character.push_force > 0.0 { closing.max(0.0) } else { 0.0 };

            let share = self.mass / (self.mass + other_mass);
            character.velocity -= direction * launch_closing * (1.0 - share);
            let per_speed = world_direction * share;
            self.effects.shoves.push(Shove {
                other: hit.id,
                launch: per_speed * launch_closing,
                walk: per_speed * walk_closing,
            });
        }
    }

    /// Has a character that is wedged in a crowd squeeze in, and any other ease out again.
    ///
    /// Rigid capsules form an arch at a door, which no force breaks. People turn their shoulders.
    pub(super) fn update_squeeze(&self, character: &mut Character, made: Move<'_>) {
        let dt = self.bodies.dt();
        let progress = (made.mover.capsule.centre - made.view.drift).dot(made.own_velocity);
        let is_wedged = made.mover.wall_hits().any(|hit| self.shovable(character, hit.id).is_some())
            && made.mover.wall_hits().count() > 1
            && progress < WEDGED_SPEED_FRACTION * made.own_velocity.length_squared() * dt;
        let change = if is_wedged { dt } else { -dt } / SQUEEZE_TIME;
        character.state.squeeze = (character.state.squeeze + change).clamp(0.0, 1.0);
    }

    /// The horizontal part of the character's `velocity`, less what goes into the walls that it met.
    pub(super) fn deflected_launch(&self, character: &Character, made: Move<'_>) -> Vec3 {
        let mut launch = character.velocity.with_y(0.0);
        for hit in made.mover.wall_hits() {
            let body = self.bodies.body_of(hit.id);
            let is_dynamic = self.bodies[body].dynamic().is_some();
            let is_ground = made.platform.is_some_and(|platform| platform.body == body);
            let got_blow = character.mass.is_some() && is_dynamic && !is_ground;
            if got_blow || self.shovable(character, hit.id).is_some() {
                // It has exchanged momentum with this one already.
                continue;
            }
            let is_loose = is_dynamic && !made.view.yields_to(self.bodies, body);
            let wall_velocity = if is_loose || self.character_above(body).is_some() {
                made.frame_velocity
            } else {
                self.velocity_at(body, self.point_on_body(hit.id, hit.gap.point, made.origin, made.view))
            };
            let normal = horizontal_direction(hit.gap.normal);
            let mut least_speed = (wall_velocity - made.base_velocity()).dot(normal);
            if made.platform.is_some() {
                // A wall pushes a character along the ground, but does not throw it.
                least_speed = least_speed.min(0.0);
            } else {
                least_speed -= character.walk.dot(normal).max(0.0);
            }
            launch += normal * (least_speed - launch.dot(normal)).max(0.0);
        }
        launch
    }

    /// If the collider of `surface` has a `kick`, throws the character off it at no less than that speed.
    pub(super) fn apply_kick(&self, character: &mut Character, surface: Ground, made: Move<'_>) {
        let kick = self.bodies[surface.id].attached.as_ref().map_or(0.0, |attached| attached.collider.kick);
        if kick > 0.0 {
            let base = made.ground.and(self.ground_velocity(character)).unwrap_or_default();
            let relative = character.velocity + base - self.surface_velocity(surface, made.origin, made.view);
            character.velocity += surface.normal * (kick - relative.dot(surface.normal)).max(0.0);
        }
    }
}
