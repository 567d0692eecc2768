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
//! Each move is made relative to the ground that the character is [`riding`], or in the air to the nearest solid thing,
//! so that a scene plays the same at any steady velocity. Joints hold it as [`tethers`], and [`contacts`] limits what
//! PhysX does with its capsule.
//!
//! A character with a mass also exchanges [`momentum`] with bodies, is acted on by [`fields`], and is [`pushing`] other
//! characters as well as bodies.

mod contacts;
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
mod pushing;
mod riding;
mod step;
mod surroundings;
mod tether_rows;
mod tethers;

use std::collections::BTreeSet;

use glam::Vec3;

use self::contacts::ContactRules;
use self::controller::{BodyLoad, Controller, Effects, LoadKind, Pull, Scratch, Shove};
use super::feature::{Feature, RetiredPairs};
use crate::bodies::{Bodies, Dirty, Id, Node, set_membership};
use crate::graph::Support;
use crate::tuning::characters::{MAX_KINEMATIC_SPEED, WAKING_SPEED_CHANGE};
use crate::{Cause, Character, Transform, limits, px};

#[derive(Default)]
pub(crate) struct Characters {
    ids: BTreeSet<Id>,
    /// The characters that have moved in this step, and whose actors have yet to follow.
    moved: Vec<MovedCharacter>,
    /// Those of the character that was just stepped.
    effects: Effects,
    /// Those of each character in this step, by rising id.
    contact_rules: Vec<ContactRules>,
    /// The joints that the controller solves in place of PhysX.
    tethers: BTreeSet<Id>,
    /// The joints that it has solved in this step.
    solved: Vec<Id>,
    scratch: Scratch,
}

struct MovedCharacter {
    id: Id,
    /// If it crouched or stood up, its actor teleports. It then travels only by this much, with its frame of reference.
    travel_after_resize: Option<Vec3>,
}

impl Feature for Characters {
    type State = RetiredPairs;

    fn node_changed(&mut self, bodies: &Bodies, id: Id) {
        let is_simulated = |node: &Node| node.placed && node.parts.character.is_some() && !node.is_disabled();
        set_membership(&mut self.ids, id, bodies.get(id).is_some_and(is_simulated));
        let record = bodies.get(id).and_then(|node| node.parts.joint.as_deref());
        set_membership(&mut self.tethers, id, record.is_some_and(|record| record.character_force.is_some()));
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
                let shape_settings = |c: &Character| (c.radius, c.current_height(), c.layers, c.collides_with);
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
        self.scratch.kinematic_travel = if self.ids.is_empty() { 0.0 } else { kinematic_travel(bodies) };
        self.contact_rules.clear();
        let ids = std::mem::take(&mut self.ids);
        for &id in &ids {
            self.step_one(bodies, id);
        }
        self.ids = ids;
        // The actors move last, since each one that moves makes the next query refit the scene's tree.
        for moved in self.moved.drain(..) {
            moved.move_actor(bodies);
        }
        self.release_unsolved_joints(bodies);
        self.scratch.surroundings.obstacles.clear();
        bodies.propagate_transforms();
    }

    /// Steps one character, and moves its node but not yet its actor.
    fn step_one(&mut self, bodies: &mut Bodies, id: Id) {
        let Some(mut character) = bodies.parts_mut(id).character.take() else { return };
        let old_pose = bodies[id].world;
        let was_crouching = character.state.crouching;
        let old_rise = character.state.rise;

        let mut controller = Controller::new(bodies, id, &character, old_pose.scale, &mut self.effects);
        let new_pose = controller.step(&mut character, old_pose, &mut self.scratch);

        let resized = was_crouching != character.state.crouching;
        let tilted = new_pose.rotation != old_pose.rotation && character.state.up.is_some();
        // A capsule that was resized or tilted can reach out of its old bounds by up to its height.
        let bounds_growth = if resized || tilted { character.dimensions(old_pose.scale).height } else { 0.0 };
        let wakes_ground = character.walk != Vec3::ZERO
            || character.velocity != Vec3::ZERO
            || (old_rise - character.state.rise).abs() > WAKING_SPEED_CHANGE;
        bodies.parts_mut(id).character = Some(character);

        self.apply_loads(bodies, id, wakes_ground);
        self.apply_shoves(bodies);
        self.store_joint_forces(bodies);
        self.effects.yielded_to.drain(..).for_each(|body| bodies.note_given_way(id, body));
        let mut drift = Vec3::ZERO;
        if let Some(mut rules) = self.effects.contact_rules.take() {
            drift = rules.drift;
            if !resized {
                rules.own_motion = new_pose.position - old_pose.position - drift;
            }
            self.contact_rules.push(rules);
        }
        if resized {
            bodies.mark(id, Dirty::SHAPE);
        }
        if new_pose == old_pose {
            bodies.publish(id);
        } else {
            bodies.move_to(id, new_pose);
            let lag = (new_pose.position - old_pose.position).abs().max_element() + bounds_growth;
            self.scratch.actor_lag = self.scratch.actor_lag.max(lag);
            self.moved.push(MovedCharacter { id, travel_after_resize: resized.then_some(drift) });
        }
    }

    /// Applies the loads that the step of `character` has collected.
    fn apply_loads(&mut self, bodies: &mut Bodies, character: Id, wakes_ground: bool) {
        for BodyLoad { body, point, kind } in self.effects.loads.drain(..) {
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

    fn apply_shoves(&mut self, bodies: &mut Bodies) {
        let bounded = |velocity: Vec3| velocity.clamp_length_max(limits::SPEED);
        for Shove { other, launch, walk } in self.effects.shoves.drain(..) {
            bodies.publish(other);
            let Some(other) = &mut bodies.parts_mut(other).character else { continue };
            other.velocity = bounded(other.velocity + launch);
            other.state.shove = Some(bounded(other.state.shove.unwrap_or_default() + walk));
        }
    }

    /// Stores the force of each joint that a character's step has solved. PhysX lets go of one that is new.
    fn store_joint_forces(&mut self, bodies: &mut Bodies) {
        for Pull { joint, impulse } in self.effects.pulls.drain(..) {
            let mut force = impulse / bodies.dt();
            let Some(record) = &mut bodies.parts_mut(joint).joint else { continue };
            // A joint between two characters is solved by both, and the second may find little left to do.
            if let Some(first) = record.character_force.filter(|_| self.solved.contains(&joint)) {
                force = if first.length() > force.length() { first } else { force };
            }
            if record.character_force.replace(force).is_none() {
                bodies.mark(joint, Dirty::NEW_JOINT);
            }
            self.solved.push(joint);
        }
    }

    /// Gives the joints that no longer hold a character back to PhysX.
    fn release_unsolved_joints(&mut self, bodies: &mut Bodies) {
        self.solved.sort_unstable();
        for &joint in self.tethers.iter().filter(|&joint| self.solved.binary_search(joint).is_err()) {
            if let Some(record) = &mut bodies.parts_mut(joint).joint {
                record.character_force = None;
                bodies.mark(joint, Dirty::NEW_JOINT);
            }
        }
        self.solved.clear();
    }

    /// Modifies the contacts of one pair of shapes, if one is a character's. False if that leaves the pair no contact.
    /// PhysX calls this during its step, on any thread.
    pub fn modify(&self, bodies: &Bodies, patch: &mut px::ContactPatch<'_>) -> bool {
        let find = |id: Id| self.contact_rules.binary_search_by_key(&id, |rules| rules.character).ok();
        find(patch.a).or_else(|| find(patch.b)).is_none_or(|index| self.contact_rules[index].modify(bodies, patch))
    }

    /// Steps a copy of the character `id` from `pose`, and returns its new pose. Nothing else is affected.
    pub fn step_alone(&self, bodies: &Bodies, id: Id, character: &mut Character, pose: Transform) -> Transform {
        let mut effects = Effects::default();
        Controller::new(bodies, id, character, pose.scale, &mut effects).step(character, pose, &mut Scratch::default())
    }
}

impl MovedCharacter {
    /// Has the character's actor follow its node.
    fn move_actor(self, bodies: &mut Bodies) {
        let Self { id, travel_after_resize } = self;
        let end = bodies[id].world;
        match travel_after_resize {
            None => bodies.move_actor(id, false),
            Some(Vec3::ZERO) => bodies.move_actor(id, true),
            Some(travel) => {
                bodies.correct_pose(id, Transform { position: end.position - travel, ..end });
                bodies.move_to(id, end);
                bodies.move_actor(id, false);
            }
        }
    }
}

/// The furthest that any point of a kinematic body moves in the coming step, in metres.
fn kinematic_travel(bodies: &Bodies) -> f32 {
    let greatest_speed_of = |&id: &Id| {
        let node = bodies.get(id)?;
        let (linear, angular) = node.motion(bodies.tick(), bodies.dt());
        let bounds = if angular == Vec3::ZERO { None } else { bodies.body_bounds(id) };
        let radius = bounds.map_or(0.0, |it| it.center().distance(node.world.position) + it.half_size().length());
        Some(linear.length() + angular.length() * radius)
    };
    let speed = bodies.moving_kinematics().iter().filter_map(greatest_speed_of).fold(0.0, f32::max);
    speed.min(MAX_KINEMATIC_SPEED) * bodies.dt()
}
