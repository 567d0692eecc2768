//! The character controller.
//!
//! Each step copies the solids near a character out of the scene ([`gather`]) and then needs only the gap between a
//! capsule and one convex solid ([`solid`]). Sweeps follow from gaps ([`surroundings`]), and walking from sweeps
//! ([`mover`], [`footing`]). [`step`] puts them in order, in the character's own [`frame`]. One with a mass also
//! trades momentum ([`mass`]), and feels [`fields`] and [`tethers`].

mod fields;
mod footing;
mod frame;
mod gather;
mod jump;
mod mass;
mod mover;
mod recover;
mod riding;
mod solid;
mod step;
mod surroundings;
mod tethers;

use std::collections::BTreeSet;

use glam::Vec3;

use self::frame::Frame;
use self::gather::{Controller, Effect, Load, Scratch};
use super::feature::{Feature, enlist};
use crate::bodies::{Bodies, Burdens, Dirty, Id, Node};
use crate::{Cause, Character, Transform};

#[derive(Default)]
pub(crate) struct Characters {
    ids: BTreeSet<Id>,
    /// The characters that have moved in this step, and whether each one's actor must jump there.
    moved: Vec<(Id, bool)>,
    burdens: Burdens,
    effects: Vec<Effect>,
    scratch: Scratch,
}

impl Feature for Characters {
    type State = Burdens;

    fn relist(&mut self, bodies: &Bodies, id: Id) {
        let is_simulated = |node: &Node| node.placed && node.parts.character.is_some() && !node.is_disabled();
        enlist(&mut self.ids, id, bodies.get(id).is_some_and(is_simulated));
    }

    fn state(&self) -> Burdens {
        self.burdens.clone()
    }

    fn restore(_: &mut Bodies, burdens: &Burdens) -> Self {
        Self { burdens: burdens.clone(), ..Self::default() }
    }
}

impl Characters {
    pub fn ids(&self) -> impl Iterator<Item = Id> {
        self.ids.iter().copied()
    }

    /// A blank state leaves it the one that it has.
    pub fn edit(&self, bodies: &mut Bodies, id: Id, new: Option<&Character>) {
        let flags = match (&mut bodies.parts_mut(id).character, new) {
            (Some(old), Some(new)) => {
                let form = |c: &Character| (c.radius, c.current_height(), c.layers, c.collides_with, c.mass.is_some());
                let before = form(old);
                let state = if new.state.memory.is_some() { new.state.clone() } else { std::mem::take(&mut old.state) };
                **old = Character { state, ..*new };
                if before == form(old) {
                    return;
                }
                Dirty::SHAPE
            }
            (old, new) => {
                *old = new.cloned().map(Box::new);
                Dirty::ROLE | Dirty::BODY | Dirty::MASS
            }
        };
        bodies.mark(id, flags);
    }

    /// Moves each character. It runs before PhysX's step, with kinematic bodies already at their targets.
    pub fn walk(&mut self, bodies: &mut Bodies) {
        let Self { ids, moved, burdens, effects, scratch } = self;
        scratch.strayed = 0.0;
        for &id in &*ids {
            let Some(mut character) = bodies.parts_mut(id).character.take() else { continue };
            let (before, crouched, rise) = (bodies[id].world, character.state.crouching, character.state.rise);
            let pose = Controller { bodies, frame: Frame::of(character.up), effects }.step(
                id,
                &mut character,
                before,
                scratch,
            );
            let resized = crouched != character.state.crouching;
            let is_other = resized || (pose.rotation != before.rotation && character.state.up.is_some());
            let growth = if is_other { character.sizes(before.scale)[1] } else { 0.0 };
            let stirs = character.walk != Vec3::ZERO
                || character.velocity != Vec3::ZERO
                || (rise - character.state.rise).abs() > 0.2;
            bodies.parts_mut(id).character = Some(character);
            for Effect { body, point, load } in effects.drain(..) {
                match load {
                    Load::Force(force) => bodies.add_force([body, id], force, point),
                    Load::Impulse(impulse) => {
                        let change = bodies[body].response(impulse, Some(point), Vec3::ZERO);
                        bodies.credit_velocity(body, Cause::Character, Some(id), change);
                        bodies.add_velocity(body, change);
                    }
                    Load::Weight(force) => burdens.press(bodies, [body, id], force, point, stirs),
                }
            }
            if resized {
                bodies.mark(id, Dirty::SHAPE);
            }
            if pose == before {
                bodies.publish(id);
            } else {
                bodies.move_to(id, pose);
                scratch.strayed = scratch.strayed.max((pose.position - before.position).abs().max_element() + growth);
                moved.push((id, resized));
            }
        }
        burdens.end_step(bodies);
        // Only now, since each moved actor makes the next query refit the scene's tree.
        moved.drain(..).for_each(|(id, jump)| bodies.move_actor(id, jump));
        scratch.around.obstacles.clear();
        bodies.carry();
    }

    /// Steps a copy of the character `id` from `pose`, among bodies that it does not disturb.
    pub fn step_alone(&self, bodies: &Bodies, id: Id, character: &mut Character, pose: Transform) -> Transform {
        let mut controller = Controller { bodies, frame: Frame::of(character.up), effects: &mut Vec::new() };
        controller.step(id, character, pose, &mut Scratch::default())
    }
}
