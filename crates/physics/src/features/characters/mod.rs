//! The character controller.
//!
//! Each step copies the solids near a character out of the scene ([`gather`]) and then needs only the gap between a
//! capsule and one convex solid ([`solid`]). Sweeps follow from gaps ([`surroundings`]), and walking from sweeps
//! ([`mover`], [`footing`]). [`step`] puts them in order.

mod footing;
mod gather;
mod jump;
mod mover;
mod recover;
mod riding;
mod solid;
mod step;
mod surroundings;

use std::collections::BTreeSet;

use glam::Quat;

use self::gather::{Controller, Scratch};
use super::feature::{Feature, enlist};
use crate::bodies::{Bodies, Dirty, Id};
use crate::{Character, Transform};

#[derive(Default)]
pub(crate) struct Characters {
    ids: BTreeSet<Id>,
    /// The characters that have moved in this step, and whether each one's actor must jump there.
    moved: Vec<(Id, bool)>,
    scratch: Scratch,
}

impl Feature for Characters {
    type State = ();

    fn relist(&mut self, bodies: &Bodies, id: Id) {
        enlist(&mut self.ids, id, bodies.get(id).is_some_and(|node| node.placed && node.parts.character.is_some()));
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
                let form = |c: &Character| (c.radius, c.current_height(), c.layers, c.collides_with);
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
        if self.ids.is_empty() {
            return;
        }
        let scratch = &mut self.scratch;
        scratch.strayed = 0.0;
        for &id in &self.ids {
            let Some(mut character) = bodies.parts_mut(id).character.take() else { continue };
            let (before, crouched) = (bodies[id].world, character.state.crouching);
            let (own, scaled) =
                ([character.radius, character.height, character.crouch_height], character.sizes(before.scale));
            [character.radius, character.height, character.crouch_height] = scaled;
            let (position, turn) = Controller { bodies }.move_character(id, &mut character, scratch);
            [character.radius, character.height, character.crouch_height] = own;
            let mut pose = Transform { position, ..before };
            if turn != Quat::IDENTITY {
                pose.rotation = (turn * pose.rotation).normalize();
            }
            character.state.position = Some(position);
            let resized = crouched != character.state.crouching;
            let growth = if resized { scaled[1] } else { 0.0 };
            bodies.parts_mut(id).character = Some(character);
            if resized {
                bodies.mark(id, Dirty::SHAPE);
            }
            if pose == before {
                bodies.publish(id);
            } else {
                bodies.move_to(id, pose);
                scratch.strayed = scratch.strayed.max((position - before.position).abs().max_element() + growth);
                self.moved.push((id, resized));
            }
        }
        // Only now, since each moved actor makes the next query refit the scene's tree.
        self.moved.drain(..).for_each(|(id, jump)| bodies.move_actor(id, jump));
        scratch.around.obstacles.clear();
        bodies.carry();
    }
}
