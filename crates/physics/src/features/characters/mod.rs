//! The character controller.
//!
//! A character's step has these layers, from the bottom up:
//!
//! - [`gather`] copies the shapes near the character out of the scene.
//! - [`convex`] finds the gap between the capsule and one convex shape.
//! - [`surroundings`] builds sweeps and slides on those gaps.
//! - [`mover`], [`ground`] and [`depenetration`] build walking, falling and getting unstuck on the sweeps.
//! - [`step`] puts them in order, in a [`frame`] in which the character's up is +Y.
//!
//! A character with a mass also exchanges [`momentum`] with bodies, and is acted on by [`fields`] and [`tethers`].

mod controller;
mod convex;
mod depenetration;
mod fields;
mod frame;
mod gather;
mod ground;
mod jump;
mod momentum;
mod mover;
mod placement;
mod riding;
mod step;
mod surroundings;
mod tethers;

use std::collections::BTreeSet;

use glam::Vec3;

use self::controller::{BodyLoad, Controller, LoadKind, Scratch};
use self::frame::UpFrame;
use super::feature::{Feature, RetiredPairs};
use crate::bodies::{Bodies, Dirty, Id, Node, set_membership};
use crate::graph::Support;
use crate::{Cause, Character, Transform};

/// A change in a character's vertical speed within one step, in m/s, above which its weight wakes the body below it.
const WAKING_SPEED_CHANGE: f32 = 0.2;

#[derive(Default)]
pub(crate) struct Characters {
    ids: BTreeSet<Id>,
    /// The characters that have moved in this step, and whose actors have yet to follow.
    moved: Vec<MovedCharacter>,
    /// What the character that was just stepped does to dynamic bodies.
    loads: Vec<BodyLoad>,
    scratch: Scratch,
}

struct MovedCharacter {
    id: Id,
    /// Whether it crouched or stood up, so that its actor must teleport and not travel.
    resized: bool,
}

impl Feature for Characters {
    type State = RetiredPairs;

    fn node_changed(&mut self, bodies: &Bodies, id: Id) {
        let is_simulated = |node: &Node| node.placed && node.parts.character.is_some() && !node.is_disabled();
        set_membership(&mut self.ids, id, bodies.get(id).is_some_and(is_simulated));
    }
}

impl Characters {
    /// The characters that are being simulated, by rising id.
    pub fn ids(&self) -> impl Iterator<Item = Id> {
        self.ids.iter().copied()
    }

    /// Adds, changes or removes a node's character. If `new` has a blank state, the character keeps its own.
    pub fn edit(&self, bodies: &mut Bodies, id: Id, new: Option<&Character>) {
        let flags = match (&mut bodies.parts_mut(id).character, new) {
            (Some(current), Some(new)) => {
                let shape_settings =
                    |c: &Character| (c.radius, c.current_height(), c.layers, c.collides_with, c.mass.is_some());
                let old_settings = shape_settings(current);
                let has_state = new.state.memory.is_some();
                let state = if has_state { new.state.clone() } else { std::mem::take(&mut current.state) };
                **current = Character { state, ..*new };
                if old_settings == shape_settings(current) {
                    return;
                }
                Dirty::SHAPE
            }
            (current, new) => {
                *current = new.cloned().map(Box::new);
                Dirty::ROLE | Dirty::BODY | Dirty::MASS
            }
        };
        bodies.mark(id, flags);
    }

    /// Moves each character. It runs before PhysX's step, with kinematic bodies already at their targets.
    pub fn step_all(&mut self, bodies: &mut Bodies) {
        self.scratch.actor_lag = 0.0;
        let ids = std::mem::take(&mut self.ids);
        for &id in &ids {
            self.step_one(bodies, id);
        }
        self.ids = ids;
        // The actors move last, since each one that moves makes the next query refit the scene's tree.
        for MovedCharacter { id, resized } in self.moved.drain(..) {
            bodies.move_actor(id, resized);
        }
        self.scratch.surroundings.obstacles.clear();
        bodies.propagate_transforms();
    }

    /// Steps one character, and moves its node but not yet its actor.
    fn step_one(&mut self, bodies: &mut Bodies, id: Id) {
        let Some(mut character) = bodies.parts_mut(id).character.take() else { return };
        let old_pose = bodies[id].world;
        let was_crouching = character.state.crouching;
        let old_rise = character.state.rise;

        let mut controller = Controller { bodies, frame: UpFrame::new(character.up), loads: &mut self.loads };
        let new_pose = controller.step(id, &mut character, old_pose, &mut self.scratch);

        let resized = was_crouching != character.state.crouching;
        let tilted = new_pose.rotation != old_pose.rotation && character.state.up.is_some();
        // A capsule that was resized or tilted can reach out of its old bounds by up to its height.
        let bounds_growth = if resized || tilted { character.dimensions(old_pose.scale).height } else { 0.0 };
        let wakes_ground = character.walk != Vec3::ZERO
            || character.velocity != Vec3::ZERO
            || (old_rise - character.state.rise).abs() > WAKING_SPEED_CHANGE;
        bodies.parts_mut(id).character = Some(character);

        self.apply_loads(bodies, id, wakes_ground);
        if resized {
            bodies.mark(id, Dirty::SHAPE);
        }
        if new_pose == old_pose {
            bodies.publish(id);
        } else {
            bodies.move_to(id, new_pose);
            let lag = (new_pose.position - old_pose.position).abs().max_element() + bounds_growth;
            self.scratch.actor_lag = self.scratch.actor_lag.max(lag);
            self.moved.push(MovedCharacter { id, resized });
        }
    }

    /// Applies the loads that the step of `character` has collected.
    fn apply_loads(&mut self, bodies: &mut Bodies, character: Id, wakes_ground: bool) {
        for BodyLoad { body, point, kind } in self.loads.drain(..) {
            match kind {
                LoadKind::Force(force) => bodies.add_force(body, Cause::Character, character, force, point),
                LoadKind::Impulse(impulse) => {
                    let change = bodies[body].response(impulse, Some(point), Vec3::ZERO);
                    bodies.add_velocity(body, Cause::Character, Some(character), change);
                }
                LoadKind::Weight(force) => {
                    let support = Support { ground: body, rider: character };
                    bodies.press(support, Cause::Character, force, point, wakes_ground);
                }
            }
        }
    }

    /// Steps a copy of the character `id` from `pose`, and returns its new pose. No body is affected.
    pub fn step_alone(&self, bodies: &Bodies, id: Id, character: &mut Character, pose: Transform) -> Transform {
        let mut controller = Controller { bodies, frame: UpFrame::new(character.up), loads: &mut Vec::new() };
        controller.step(id, character, pose, &mut Scratch::default())
    }
}
