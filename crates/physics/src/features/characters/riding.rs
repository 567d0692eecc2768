//! What other bodies do to a character, and it to them: rides, pushes and kicks.

use glam::{Quat, Vec3};

use super::footing::{Footing, level};
use super::gather::{Controller, Effect, Load, Moment};
use super::mover::Mover;
use crate::bodies::{Id, Node, Nodes};
use crate::components::character_state::{Anchor, MOST_HITS};
use crate::{BodyKind, Character, Transform, limits};

/// What the ground does to a character in one step.
pub(super) struct Ride {
    /// The ground's body.
    pub holder: Id,
    /// Where the ground will be, relative to where the character is.
    pub footing: Footing,
    pub shift: Vec3,
    /// About up, in world space.
    pub turn: Quat,
    /// A conveyor's level velocity.
    pub belt: Vec3,
}

/// What a unit impulse along `way` at a point of a body adds to that point's speed. All are in world space.
pub(super) fn give(node: &Node, point: Vec3, way: Vec3) -> f32 {
    let (linear, angular) = node.response(way, Some(point), Vec3::ZERO);
    let (linear, angular) = node.dynamic().map_or((linear, angular), |body| body.lock.constrain(linear, angular));
    (linear + angular.cross(point - node.centre())).dot(way).max(0.0)
}

impl Anchor {
    fn turn_to(&self, pose: &Transform) -> Quat {
        if pose.rotation == self.rotation {
            Quat::IDENTITY
        } else {
            (pose.rotation * self.rotation.inverse()).normalize()
        }
    }

    /// How far a point that is fixed to the ground moves as that gets to `pose`.
    fn shift_to(&self, pose: &Transform, point: Vec3) -> Vec3 {
        let arm = point - self.position;
        pose.position - self.position + (self.turn_to(pose) * arm - arm)
    }
}

impl Controller<'_> {
    /// If an ancestor has moved the character since its last step, and its ground with it: where that put it.
    pub(super) fn carried_by_parent(&self, id: Id, character: &Character, origin: Vec3) -> Option<Vec3> {
        let left_at = character.state.position?;
        let moves_now = |above: Id| self.bodies[above].moved_at == self.bodies.tick();
        let Some(then) = character.state.anchor else {
            return self.bodies.ancestors(id).any(moves_now).then_some(left_at);
        };
        let ground = self.bodies.get(then.id).filter(|node| node.serial == then.serial)?;
        let holds_ground = |&above: &Id| above == then.id || self.bodies.ancestors(then.id).any(|other| other == above);
        let common = self.bodies.ancestors(id).find(holds_ground)?;
        let carried = left_at + then.shift_to(&ground.world, left_at);
        // The ground may have moved by itself instead, while the game nudged the character.
        let off = origin.distance(carried);
        (off < origin.distance(left_at) && (moves_now(common) || off < 1e-3)).then_some(carried)
    }

    pub(super) fn anchor(&self, id: Id, moment: Moment) -> Anchor {
        let pose = self.pose_at(id, moment);
        Anchor { id, serial: self.bodies[id].serial, position: pose.position, rotation: pose.rotation }
    }

    /// How the ground has moved since the character, now centred on `origin`, last stood on it.
    pub(super) fn ride(&self, character: &Character, origin: Vec3) -> Option<Ride> {
        let (ground, then) = (character.state.ground?, character.state.anchor?);
        let node = self.bodies.get(then.id).filter(|node| node.serial == then.serial)?;
        let built = node.built.as_ref().filter(|built| {
            let collider = &built.collider;
            collider.layers.intersects(character.collides_with) && collider.collides_with.intersects(character.layers)
        })?;
        let now = self.pose_at(then.id, Moment::End(Some(built.holder)));
        let (turn, foot) = (then.turn_to(&now), origin - self.frame.world(Vec3::Y * 0.5 * character.current_height()));
        let shift_of = |point: Vec3| then.shift_to(&now, point);
        let shift = shift_of(foot);
        // Ground that was put somewhere else, and did not travel there, leaves its rider behind.
        let holder = &self.bodies[built.holder];
        let glides = holder.kind() == Some(BodyKind::Kinematic);
        let jump = if glides { then.shift_to(&node.world_before(self.bodies.tick()), foot) } else { shift };
        let travel = holder.dynamic().map_or(0.0, |body| 2.0 * body.velocity.length() * self.bodies.dt());
        if jump.length() > character.height + travel {
            return None;
        }
        let normal = Some(self.frame.local(turn * ground.normal)).filter(|normal| normal.y > 0.01)?;
        Some(Ride {
            holder: built.holder,
            footing: Footing {
                triangle: ground.triangle,
                id: then.id,
                point: self.frame.local(ground.point - origin + shift_of(ground.point)),
                normal,
            },
            shift: self.frame.local(shift),
            turn: self.frame.twist(turn),
            belt: self.frame.local(built.collider.surface_velocity).with_y(0.0),
        })
    }

    /// The velocity of a collider's surface at a point that is relative to `origin`.
    pub(super) fn surface_velocity(&self, id: Id, origin: Vec3, point: Vec3) -> Vec3 {
        let Some(built) = &self.bodies[id].built else { return Vec3::ZERO };
        self.frame
            .local(self.bodies.velocity_at(id, origin + self.frame.world(point)) + built.collider.surface_velocity)
    }

    /// Pushes the dynamic bodies that it ran into as hard as it takes to bring them to its velocity, up to `force`
    /// each. That velocity is its `own` and what the ground has `given`. It cannot push what it has `stood_on`.
    pub(super) fn push_bodies(
        &mut self,
        mover: &Mover<'_>,
        origin: Vec3,
        (own, given): (Vec3, Vec3),
        stood_on: [Option<Id>; 2],
        force: f32,
    ) {
        let holder_of = |nodes: &Nodes, id: Id| nodes[id].built.as_ref().map(|built| built.holder);
        let (ridden, mut pushed) = (stood_on.map(|ground| holder_of(self.bodies, ground?)), [None; MOST_HITS]);
        let walls = mover.hits.iter().flatten().filter(|touch| touch.gap.normal.y.abs() < mover.least_up);
        for (index, touch) in walls.enumerate() {
            let Some(holder) = holder_of(self.bodies, touch.id).filter(|&holder| !ridden.contains(&Some(holder)))
            else {
                continue;
            };
            let node = &self.bodies[holder];
            if node.dynamic().is_none() || pushed.contains(&Some(holder)) {
                continue;
            }
            // Level with the centre of mass, so that a crate slides or turns and is not tipped over.
            let (way, height) = (-level(touch.gap.normal), self.frame.local(node.centre() - origin).y);
            let (along, point) = (self.frame.world(way), origin + self.frame.world(touch.gap.point.with_y(height)));
            let lacking = (own + given).dot(way) - self.bodies.velocity_at(holder, point).dot(along);
            let give = give(node, point, along);
            let strength = (lacking / (give * self.bodies.dt())).min(force).min(limits::FORCE);
            if lacking > 0.0 && own.dot(way) > 0.0 && strength > 0.0 {
                self.effects.push(Effect { body: holder, point, load: Load::Force(along * strength) });
                pushed[index] = Some(holder);
            }
        }
    }

    /// Sends the character off a bumper.
    pub(super) fn bounce(&self, character: &mut Character, id: Id, normal: Vec3) {
        if let Some(built) = self.bodies[id].built.as_ref().filter(|built| built.collider.kick > 0.0) {
            character.velocity += normal * (built.collider.kick - character.velocity.dot(normal)).max(0.0);
        }
    }
}
