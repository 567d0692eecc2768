//! How the ground carries a character: platforms, conveyors, loose props, and landing on them.
//!
//! Firm ground takes the character wherever it goes. Ground that is lighter than the character, and that no joint holds,
//! can only accelerate it by a foot's grip, and otherwise slips. So no prop throws a character.

use glam::{Quat, Vec3};

use super::controller::Controller;
use super::frame::horizontal_direction;
use super::gather::{PoseTime, Viewpoint};
use super::ground::Ground;
use crate::bodies::{Id, Node};
use crate::components::character_state::GroundAnchor;
use crate::tuning::characters::FOOT_GRIP;
use crate::{BodyKind, Character, Collider, Transform};

/// The ground that a character stands on as a step begins, and how that ground moves it during the step.
pub(super) struct Platform {
    /// The ground's body.
    pub body: Id,
    /// The ground at the end of the step, relative to where the character is at its start.
    pub ground: Ground,
    /// How far the ground carries the character's foot.
    pub translation: Vec3,
    /// How far the ground rotates the character about its up axis, in world space.
    pub rotation: Quat,
    /// The horizontal part of the collider's `surface_velocity`.
    pub conveyor_velocity: Vec3,
    /// The velocity that the ground gives the character, its conveyor included.
    pub velocity: Vec3,
    pub footing: Footing,
}

/// How well the ground holds a character.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Footing {
    Firm,
    /// The ground is light, and moves gently enough to take the character along.
    Gripping,
    /// The ground is light, and moves under the character's feet.
    Slipping,
}

/// Whether the layers of a character and a collider let them collide.
pub(super) fn layers_collide(character: &Character, collider: &Collider) -> bool {
    collider.layers.intersects(character.collides_with) && collider.collides_with.intersects(character.layers)
}

impl GroundAnchor {
    /// The rotation that takes the ground from the anchored pose to `pose`.
    fn rotation_to(&self, pose: &Transform) -> Quat {
        if pose.rotation == self.rotation {
            Quat::IDENTITY
        } else {
            (pose.rotation * self.rotation.inverse()).normalize()
        }
    }

    /// How far a point that is fixed to the ground moves as the ground goes from the anchored pose to `pose`.
    fn displacement_to(&self, pose: &Transform, point: Vec3) -> Vec3 {
        let offset = point - self.position;
        pose.position - self.position + (self.rotation_to(pose) * offset - offset)
    }
}

impl Controller<'_> {
    /// Records the pose that the collider `id` has at `time`.
    pub(super) fn anchor(&self, id: Id, time: PoseTime) -> GroundAnchor {
        let pose = self.pose_at(id, time);
        GroundAnchor { id, serial: self.bodies[id].serial, position: pose.position, rotation: pose.rotation }
    }

    /// The anchor's node, unless it has been despawned.
    fn anchored_node(&self, anchor: &GroundAnchor) -> Option<&Node> {
        self.bodies.get(anchor.id).filter(|node| node.serial == anchor.serial)
    }

    /// Where an ancestor has carried the character since its last step, if one has, along with any ground that it
    /// stands on.
    pub(super) fn position_carried_by_parent(&self, character: &Character, origin: Vec3) -> Option<Vec3> {
        let id = self.id;
        let last_position = character.state.position?;
        let moves_in_this_step = |node: Id| self.bodies[node].moved_at == self.bodies.tick();
        let Some(anchor) = character.state.anchor else {
            return self.bodies.ancestors(id).any(moves_in_this_step).then_some(last_position);
        };
        let ground = self.anchored_node(&anchor)?;
        let is_over_ground =
            |&node: &Id| node == anchor.id || self.bodies.ancestors(anchor.id).any(|other| other == node);
        let common_ancestor = self.bodies.ancestors(id).find(is_over_ground)?;
        let carried = last_position + anchor.displacement_to(&ground.world, last_position);
        // The ground may instead have moved by itself, while the game nudged the character.
        let error = origin.distance(carried);
        let was_carried =
            error < origin.distance(last_position) && (moves_in_this_step(common_ancestor) || error < 1e-3);
        was_carried.then_some(carried)
    }

    /// The velocity that the character's ground gives it or last gave it, in the frame's axes.
    pub(super) fn ground_velocity(&self, character: &Character) -> Option<Vec3> {
        character.state.ground_velocity.map(|velocity| self.frame.to_local(velocity))
    }

    /// Finds the platform that carries the character through this step. Its `velocity` is then relative to that
    /// platform, or to the world if there is none. `was_grounded` is from before the game moved it.
    pub(super) fn ride(&mut self, character: &mut Character, origin: Vec3, was_grounded: bool) -> Option<Platform> {
        let Some(mut platform) = self.platform(character, origin) else {
            if was_grounded {
                character.velocity += self.ground_velocity(character).unwrap_or_default();
            }
            return None;
        };
        if character.state.ground_velocity.is_none() {
            character.state.rise = platform.velocity.y;
        }
        if !was_grounded {
            self.land(character, platform.body, platform.velocity);
        }
        if let Some(old_velocity) = self.ground_velocity(character) {
            match platform.footing {
                Footing::Firm => self.follow_firm_ground(character, origin, &mut platform, old_velocity),
                _ => self.follow_light_ground(character, origin, &mut platform, old_velocity),
            }
        }
        character.state.ground_velocity = Some(self.frame.to_world(platform.velocity));
        Some(platform)
    }

    /// Has dynamic ground feel the inertia of a character with a mass, which it had been giving `old_velocity`.
    fn follow_firm_ground(&mut self, character: &Character, origin: Vec3, platform: &mut Platform, old_velocity: Vec3) {
        if character.mass.is_some() && self.bodies[platform.body].dynamic().is_some() {
            let slip = (platform.velocity - old_velocity).with_y(0.0);
            let point = origin + self.frame.to_world(platform.ground.point - platform.translation);
            platform.velocity += self.apply_friction(platform.body, point, slip, f32::MAX) - slip;
        }
    }

    /// Changes the velocity that light ground gives the character from `old_velocity`, as far as its grip allows.
    fn follow_light_ground(
        &mut self,
        character: &Character,
        origin: Vec3,
        platform: &mut Platform,
        old_velocity: Vec3,
    ) {
        let dt = self.bodies.dt();
        let slip = platform.translation / dt + platform.conveyor_velocity - old_velocity;
        let start_point = character.state.ground.map_or(origin, |ground| ground.point);
        let mut change = slip;
        let mut slips = slip.length() > FOOT_GRIP * dt;
        if slips {
            // A prop that the character has just kicked ahead adds nothing to its walk.
            let ahead = horizontal_direction(character.walk);
            change = (slip - ahead * ahead.dot(slip).max(0.0)).clamp_length_max(FOOT_GRIP * dt);
        }
        if character.mass.is_some() {
            let direction = horizontal_direction(change);
            let body_slip = self.velocity_at(platform.body, start_point) + platform.conveyor_velocity - old_velocity;
            let slip = direction * direction.dot(body_slip).max(0.0);
            let gain = self.apply_friction(platform.body, start_point, slip, change.with_y(0.0).length());
            if self.bodies.is_jointed(platform.body) {
                // A limb swings about, and can give the character no more momentum than it loses.
                change = gain.with_y(change.y);
                slips = true;
            }
        }
        if slips {
            platform.footing = Footing::Slipping;
            platform.translation = (old_velocity + change - platform.conveyor_velocity) * dt;
            platform.rotation = Quat::IDENTITY;
            platform.ground.point = self.frame.to_local(start_point - origin) + platform.translation;
            platform.ground.normal =
                self.frame.to_local(character.state.ground.map_or(Vec3::Y, |ground| ground.normal));
        }
        platform.velocity = old_velocity + change;
    }

    /// Makes the `velocity` of a character that has come down on `body` horizontal, and relative to that ground.
    pub(super) fn land(&self, character: &mut Character, body: Id, ground_velocity: Vec3) {
        let last_ground = self.ground_velocity(character);
        let before = last_ground.unwrap_or_default();
        let is_firm = self.is_anchored(body, self.mass);
        let launch = (character.velocity - before).with_y(0.0);
        // A character with a mass slides until friction has stopped it. Any other sticks: the ground carries it from
        // now on, and only takes the part of its launch that would count twice.
        let mut taken = (ground_velocity - before).with_y(0.0);
        if !(is_firm && character.mass.is_some() && last_ground.is_some()) {
            let direction = horizontal_direction(taken);
            taken = direction * direction.dot(launch).max(0.0).min(taken.length());
        }
        character.velocity = launch - taken;
        // One that starts on a prop in a moving carrier goes along with it. One with a mass that flies in does not.
        let starts_here = last_ground.is_none() && (character.mass.is_none() || character.state.position.is_none());
        let carried = if is_firm || starts_here {
            ground_velocity
        } else {
            (before + taken).with_y(ground_velocity.y.min(before.y))
        };
        character.state.ground_velocity = Some(self.frame.to_world(carried));
    }

    /// What a character that stands on `platform` expects of the bodies around it.
    pub(super) fn view_from(&self, character: &Character, platform: &Platform) -> Viewpoint {
        let mut drift = platform.translation;
        if drift == Vec3::ZERO {
            // A parent may have carried the character already.
            drift = (platform.velocity - platform.conveyor_velocity) * self.bodies.dt();
        }
        // A character with no mass is as immovable as its ground.
        let ground_mass = self.bodies[platform.body].dynamic().map_or(f32::INFINITY, |body| body.total_mass);
        Viewpoint {
            drift,
            ridden: (platform.footing != Footing::Slipping).then_some(platform.body),
            rides_firmly: platform.footing == Footing::Firm,
            min_mass: if character.mass.is_some() { self.mass } else { self.mass.max(ground_mass) },
            yields_to_jointed: character.mass.is_some() && platform.footing == Footing::Firm,
            follows_loose: false,
        }
    }

    /// The ground that the character stood on after its last step, and how it moves. `None` if there was none, or if it
    /// has gone, been teleported away or tipped over.
    fn platform(&self, character: &Character, origin: Vec3) -> Option<Platform> {
        let last_ground = character.state.ground?;
        let anchor = character.state.anchor?;
        let node = self.anchored_node(&anchor).filter(|_| !self.bodies.is_excluded(self.id, anchor.id))?;
        let attached = node.attached.as_ref().filter(|attached| layers_collide(character, &attached.collider))?;
        let view = Viewpoint { ridden: Some(attached.owning_body), ..Viewpoint::STILL };
        let end_pose = self.pose_at(anchor.id, PoseTime::StepEnd(view));
        let rotation = anchor.rotation_to(&end_pose);
        let foot = origin - self.frame.to_world(Vec3::Y * 0.5 * character.current_height());
        let translation = anchor.displacement_to(&end_pose, foot);

        // Ground that was teleported leaves its rider behind. A kinematic body's motion within the step is no teleport.
        let owning_body = &self.bodies[attached.owning_body];
        let teleport = if owning_body.kind() == Some(BodyKind::Kinematic) {
            anchor.displacement_to(&node.world_before(self.bodies.tick()), foot)
        } else {
            translation
        };
        let max_travel = owning_body.dynamic().map_or(0.0, |body| 2.0 * body.velocity.length() * self.bodies.dt());
        if teleport.length() > character.height + max_travel {
            return None;
        }

        let normal = self.frame.to_local(rotation * last_ground.normal);
        let faces_up = normal.y > 0.01;
        if !faces_up {
            return None;
        }
        let point = last_ground.point - origin + anchor.displacement_to(&end_pose, last_ground.point);
        let conveyor_velocity = self.frame.to_local(attached.collider.surface_velocity).with_y(0.0);
        // A kinematic body is at its end pose already.
        let foot_on_body = if owning_body.dynamic().is_some() { foot } else { foot + translation };
        let is_firm = self.is_anchored(attached.owning_body, self.mass);
        Some(Platform {
            body: attached.owning_body,
            ground: Ground { id: anchor.id, triangle: last_ground.triangle, point: self.frame.to_local(point), normal },
            translation: self.frame.to_local(translation),
            rotation: self.frame.twist(rotation),
            conveyor_velocity,
            velocity: self.velocity_at(anchor.id, foot_on_body) + conveyor_velocity,
            footing: if is_firm { Footing::Firm } else { Footing::Gripping },
        })
    }

    /// The velocity of the ground, with the horizontal part of its conveyor. The ground's point is relative to `origin`.
    pub(super) fn surface_velocity(&self, ground: Ground, origin: Vec3, view: Viewpoint) -> Vec3 {
        let Some(attached) = &self.bodies[ground.id].attached else { return Vec3::ZERO };
        let conveyor_velocity = self.frame.to_local(attached.collider.surface_velocity).with_y(0.0);
        self.velocity_at(ground.id, self.point_on_body(ground.id, ground.point, origin, view)) + conveyor_velocity
    }

    /// Takes a point of a collider from the end of the step, relative to `origin`, to world space where its body is now.
    pub(super) fn point_on_body(&self, id: Id, point: Vec3, origin: Vec3, view: Viewpoint) -> Vec3 {
        let point = origin + self.frame.to_world(point);
        let node = &self.bodies[id];
        if self.bodies.owning_body(id).dynamic().is_none() {
            return point;
        }
        let end = self.pose_at(id, PoseTime::StepEnd(view));
        node.world.position + node.world.rotation * (end.rotation.inverse() * (point - end.position))
    }
}
