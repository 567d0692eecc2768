//! How a character and the bodies around it move each other: platforms, conveyors, pushes and bumpers.

use glam::{Quat, Vec3};

use super::controller::{BodyLoad, Controller, LoadKind};
use super::frame::horizontal_direction;
use super::gather::PoseTime;
use super::ground::Ground;
use super::mover::Mover;
use crate::bodies::{Id, Node};
use crate::components::character_state::{GroundAnchor, MAX_HITS};
use crate::{BodyKind, Character, Collider, Transform, limits};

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
}

impl Platform {
    /// The velocity at which the platform carries the character, its conveyor included.
    pub fn velocity(&self, dt: f32) -> Vec3 {
        self.translation / dt + self.conveyor_velocity
    }
}

/// The velocity with which a character pushes what it walks into, in its two parts.
pub(super) struct PushVelocity {
    /// From its walk and its launch.
    pub own: Vec3,
    /// From the platform that it stands on.
    pub carried: Vec3,
}

/// The speed along a unit `direction` that a body's `point` gains from a unit impulse there, all in world space. It is
/// zero for a body that is not dynamic.
pub(super) fn inverse_mass_at(node: &Node, point: Vec3, direction: Vec3) -> f32 {
    let (mut linear, mut angular) = node.response(direction, Some(point), Vec3::ZERO);
    if let Some(body) = node.dynamic() {
        (linear, angular) = body.lock.constrain(linear, angular);
    }
    (linear + angular.cross(point - node.centre())).dot(direction).max(0.0)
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
    pub(super) fn position_carried_by_parent(&self, id: Id, character: &Character, origin: Vec3) -> Option<Vec3> {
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

    /// The ground that the character stood on after its last step, and how it moves. `None` if there was none, or if it
    /// has gone, been teleported away or tipped over.
    pub(super) fn platform(&self, id: Id, character: &Character, origin: Vec3) -> Option<Platform> {
        let last_ground = character.state.ground?;
        let anchor = character.state.anchor?;
        let node = self.anchored_node(&anchor).filter(|_| !self.bodies.is_excluded(id, anchor.id))?;
        let attached = node.attached.as_ref().filter(|attached| layers_collide(character, &attached.collider))?;
        let end_pose = self.pose_at(anchor.id, PoseTime::StepEnd { ridden: Some(attached.owning_body) });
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
        Some(Platform {
            body: attached.owning_body,
            ground: Ground { id: anchor.id, triangle: last_ground.triangle, point: self.frame.to_local(point), normal },
            translation: self.frame.to_local(translation),
            rotation: self.frame.twist(rotation),
            conveyor_velocity: self.frame.to_local(attached.collider.surface_velocity).with_y(0.0),
        })
    }

    /// The velocity of a collider's surface, its conveyor included, at a point that is relative to `origin`.
    pub(super) fn surface_velocity(&self, id: Id, origin: Vec3, point: Vec3) -> Vec3 {
        let Some(attached) = &self.bodies[id].attached else { return Vec3::ZERO };
        let body_velocity = self.bodies.velocity_at(id, origin + self.frame.to_world(point));
        self.frame.to_local(body_velocity + attached.collider.surface_velocity)
    }

    /// Pushes each dynamic body that the character ran into, with the force that would bring it to the character's
    /// velocity, up to `max_force`. The bodies of the colliders in `stood_on` are not pushed.
    pub(super) fn push_bodies(
        &mut self,
        mover: &Mover<'_>,
        origin: Vec3,
        velocity: PushVelocity,
        stood_on: [Option<Id>; 2],
        max_force: f32,
    ) {
        let bodies = self.bodies;
        let body_of = |collider: Id| bodies[collider].attached.as_ref().map(|attached| attached.owning_body);
        let ridden = stood_on.map(|collider| body_of(collider?));
        let mut pushed = [None; MAX_HITS];
        for (index, hit) in mover.wall_hits().enumerate() {
            let Some(body) = body_of(hit.id) else { continue };
            let node = &bodies[body];
            if node.dynamic().is_none() || ridden.contains(&Some(body)) || pushed.contains(&Some(body)) {
                continue;
            }
            // The push is at the height of the centre of mass, so that a crate slides or spins and does not tip over.
            let height = self.frame.to_local(node.centre() - origin).y;
            let point = origin + self.frame.to_world(hit.gap.point.with_y(height));
            let direction = -horizontal_direction(hit.gap.normal);
            let world_direction = self.frame.to_world(direction);

            let body_speed = bodies.velocity_at(body, point).dot(world_direction);
            let missing_speed = (velocity.own + velocity.carried).dot(direction) - body_speed;
            let inverse_mass = inverse_mass_at(node, point, world_direction);
            let force = (missing_speed / (inverse_mass * bodies.dt())).min(max_force).min(limits::FORCE);
            if missing_speed > 0.0 && velocity.own.dot(direction) > 0.0 && force > 0.0 {
                self.loads.push(BodyLoad { body, point, kind: LoadKind::Force(world_direction * force) });
                pushed[index] = Some(body);
            }
        }
    }

    /// If the collider `id` has a `kick`, throws the character off along `normal` at no less than that speed.
    pub(super) fn apply_kick(&self, character: &mut Character, id: Id, normal: Vec3) {
        if let Some(attached) = self.bodies[id].attached.as_ref().filter(|attached| attached.collider.kick > 0.0) {
            character.velocity += normal * (attached.collider.kick - character.velocity.dot(normal)).max(0.0);
        }
    }
}
