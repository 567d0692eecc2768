//! The context that all parts of a character's step share.

use glam::Vec3;

use super::contacts::ContactRules;
use super::frame::UpFrame;
use super::surroundings::Surroundings;
use crate::bodies::{Bodies, EdgeKinds, Id, Node};
use crate::tuning::characters::{MAX_JOINTED_GROUP, NOMINAL_DENSITY};
use crate::{Character, limits};

/// The scene, as the step of one character sees it.
///
/// In its methods, `origin` is the character's centre in world space as the move begins. Points that are relative to
/// `origin`, and the character's `walk` and `velocity`, are in the axes of `frame`.
pub(super) struct Controller<'a> {
    pub bodies: &'a Bodies,
    /// The character's node.
    pub id: Id,
    pub frame: UpFrame,
    /// The character's mass. If it has none, that of a person of its size, by which bodies are judged light or heavy.
    pub mass: f32,
    pub effects: &'a mut Effects,
}

/// What a character does to other things. The caller applies it after the character's step.
#[derive(Default)]
pub(super) struct Effects {
    pub loads: Vec<BodyLoad>,
    pub shoves: Vec<Shove>,
    /// One for each joint that the controller has solved.
    pub pulls: Vec<Pull>,
    /// The dynamic bodies that it has given way to, sorted.
    pub yielded_to: Vec<Id>,
    pub contact_rules: Option<ContactRules>,
}

/// What a character does to another that it runs into, in world space.
pub(super) struct Shove {
    pub other: Id,
    /// Added to the other's `velocity`.
    pub launch: Vec3,
    /// Added to the other's walk, for one step.
    pub walk: Vec3,
}

/// The impulse that a joint has put on its end `a` in this step, in world space.
pub(super) struct Pull {
    pub joint: Id,
    pub impulse: Vec3,
}

impl<'a> Controller<'a> {
    /// `scale` is the world scale of the character's node.
    pub fn new(bodies: &'a Bodies, id: Id, character: &Character, scale: Vec3, effects: &'a mut Effects) -> Self {
        let size = character.dimensions(scale);
        let nominal_mass = NOMINAL_DENSITY * std::f32::consts::PI * size.radius * size.radius * size.height;
        let mass = character.mass.unwrap_or(nominal_mass.clamp(*limits::MASS.start(), *limits::MASS.end()));
        Self { bodies, id, frame: UpFrame::new(character.up), mass, effects }
    }

    /// A dynamic body's linear and angular velocity in world space, with the impulses that it has got in this step.
    pub fn velocities_of(&self, body: Id) -> (Vec3, Vec3) {
        let node = &self.bodies[body];
        let (mut linear, mut angular) = node.dynamic().map(|it| (it.velocity, it.angular_velocity)).unwrap_or_default();
        for load in self.effects.loads.iter().filter(|load| load.body == body) {
            if let LoadKind::Impulse(impulse) = load.kind {
                let (linear_change, angular_change) = response(node, impulse, load.point);
                linear += linear_change;
                angular += angular_change;
            }
        }
        (linear, angular)
    }

    /// The velocity, in the frame's axes, of the point of a collider's body that is at `point` in world space.
    pub fn velocity_at(&self, id: Id, point: Vec3) -> Vec3 {
        let body = self.bodies.body_of(id);
        let node = &self.bodies[body];
        let velocity = if node.dynamic().is_some() {
            let (linear, angular) = self.velocities_of(body);
            linear + angular.cross(point - node.centre())
        } else if node.is_static() {
            Vec3::ZERO
        } else if let Some(other) = node.parts.character.as_deref().filter(|_| body > self.id) {
            // It has yet to move in this step.
            other.state.ground_velocity.unwrap_or_default()
        } else {
            self.bodies.velocity_at(body, point)
        };
        self.frame.to_local(velocity)
    }

    /// Whether a body cannot be moved or weighs at least `min_mass`, or is held by joints to one of which that is true.
    /// The search does not go through this character.
    pub fn is_anchored(&self, body: Id, min_mass: f32) -> bool {
        let is_anchor = |id: Id| self.bodies[id].dynamic().is_none_or(|body| body.total_mass >= min_mass);
        if is_anchor(body) {
            return true;
        }
        let mut group = [body; MAX_JOINTED_GROUP];
        let mut count = 1;
        let mut next = 0;
        let mut is_anchored = false;
        while next < count && !is_anchored {
            self.bodies.for_each_neighbour(group[next], EdgeKinds::JOINTS, |neighbour| match neighbour {
                Some(other) if other == self.id || group[..count].contains(&other) => {}
                Some(other) if !is_anchor(other) && count < group.len() => {
                    group[count] = other;
                    count += 1;
                }
                _ => is_anchored = true,
            });
            next += 1;
        }
        is_anchored
    }
}

/// The linear and angular velocity that a body gains from an `impulse` at `point`, within its locks.
fn response(node: &Node, impulse: Vec3, point: Vec3) -> (Vec3, Vec3) {
    let (linear, angular) = node.response(impulse, Some(point), Vec3::ZERO);
    node.dynamic().map_or((linear, angular), |body| body.lock.constrain(linear, angular))
}

/// The speed along a unit `direction` that a body's `point` gains from a unit impulse there, all in world space. It is
/// zero for a body that is not dynamic.
pub(super) fn inverse_mass_at(node: &Node, point: Vec3, direction: Vec3) -> f32 {
    let (linear, angular) = response(node, direction, point);
    (linear + angular.cross(point - node.centre())).dot(direction).max(0.0)
}

/// A force or an impulse that a character puts on a dynamic body, in world space.
pub(super) struct BodyLoad {
    pub body: Id,
    pub point: Vec3,
    pub kind: LoadKind,
}

pub(super) enum LoadKind {
    Force(Vec3),
    Impulse(Vec3),
    /// A steady force, under which the body may sleep.
    Weight(Vec3),
}

/// The buffers of a step, kept so that it allocates nothing.
#[derive(Default)]
pub(super) struct Scratch {
    pub surroundings: Surroundings,
    /// The furthest, in metres, that any character has moved from its actor in this step. The scene's tree knows only
    /// the actors, so queries are widened by this much.
    pub actor_lag: f32,
    /// The furthest, in metres, that any point of a kinematic body moves in this step. The tree has those at their end
    /// poses, so queries are widened by this much too.
    pub kinematic_travel: f32,
    /// The colliders that a query has found.
    pub colliders: Vec<Id>,
    /// The other characters that a query has found.
    pub nearby_characters: Vec<NearbyCharacter>,
    pub triangles: Vec<u32>,
}

/// Sorts by distance, and then by id.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct NearbyCharacter {
    /// The bits of the squared distance, which sort as the number does.
    pub distance_bits: u32,
    pub id: Id,
}
