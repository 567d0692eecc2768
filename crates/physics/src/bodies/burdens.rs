//! Weight that rests on a body with no contact of PhysX's, as a wheel's or a character's does.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::{Bodies, Id};
use crate::Cause;

/// Who weighs on what. A body sleeps under a steady weight, and must wake when that goes.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Burdens {
    /// Each body and its rider in the last step, sorted.
    last: Vec<[Id; 2]>,
    #[serde(skip)]
    now: Vec<[Id; 2]>,
}

impl Burdens {
    /// Pushes the dynamic `body` at a point through the coming step. A sleeper is left, unless the rider is new to it
    /// or `moves`.
    pub fn press(&mut self, bodies: &mut Bodies, pair @ [body, rider]: [Id; 2], force: Vec3, point: Vec3, moves: bool) {
        let wakes = moves || self.last.binary_search(&pair).is_err();
        if wakes {
            bodies.wake(body);
        }
        if wakes || bodies[body].awake().is_some() {
            let change = bodies[body].response(force, Some(point), Vec3::ZERO);
            let cause = if bodies[rider].parts.character.is_some() { Cause::Character } else { Cause::Wheels };
            bodies.credit_acceleration(body, cause, Some(rider), change);
            bodies.accelerate(body, change);
        }
        self.now.push(pair);
    }

    /// Wakes the bodies that a rider has left.
    pub fn end_step(&mut self, bodies: &mut Bodies) {
        self.now.sort_unstable();
        self.now.dedup();
        self.last
            .drain(..)
            .filter(|pair| self.now.binary_search(pair).is_err())
            .for_each(|[body, _]| bodies.wake(body));
        std::mem::swap(&mut self.last, &mut self.now);
    }
}
