//! Vehicles.

use super::feature::Feature;
use crate::Vehicle;
use crate::bodies::{Bodies, Dirty, Id};

#[derive(Default)]
pub(crate) struct Vehicles {}

impl Feature for Vehicles {
    type State = ();
}

impl Vehicles {
    pub fn edit(&self, bodies: &mut Bodies, id: Id, new: Option<&Vehicle>) {
        let own = &mut bodies.parts_mut(id).vehicle;
        match new {
            Some(new) => own.get_or_insert_default().apply(new),
            None => *own = None,
        }
        bodies.mark(id, Dirty::LISTED);
    }
}
