//! What the sync asks of the components that `with_extras` lists.

use std::fmt::Debug;

use glam::Vec3;
use hecs::Entity;

use super::table::Repair;
use crate::Invalid;
use crate::rules::Faults;

/// A component that few entities have, so that it is compared by value with the simulation's copy in each step.
pub(crate) trait Extra: Repair + hecs::Component + Clone + PartialEq + Debug {
    /// What a change of it is held as. As a rule that is itself, but every change takes the room of the largest.
    type Edit: From<Self> + StoredEdit;

    /// The value to give the simulation, with no bad field, if it differs from the `good` one that it has.
    fn edit(&mut self, good: Option<&Self>, faults: &mut Faults) -> Option<Self::Edit> {
        let mut new = self.clone();
        new.repair(good.unwrap_or(&self.own_defaults()), faults);
        (good != Some(&new)).then(|| new.into())
    }

    /// Checks one that was read from a file, with the state that it keeps.
    fn validate_stored(&self) -> Result<(), Invalid> {
        self.first_fault()
    }

    /// Takes what a step writes from the simulation's copy.
    fn take_results(&mut self, _simulated: &Self) {}

    /// Clears what a step that has just begun will use up, so that the game's next such write shows.
    fn hand_over(&mut self) {}

    /// Of what a step writes, takes that which the game changed from `before` to `written` while the step ran.
    fn keep_writes(&mut self, _before: &Self, _written: &Self) {}

    /// Takes `to` off each place in world space that it holds.
    fn shift_origin(&mut self, _to: Vec3) {}

    /// Shows `map` each entity that it names.
    fn map_entities(&mut self, _map: &mut dyn FnMut(&mut Entity)) {}
}

pub(crate) trait StoredEdit {
    /// Checks one that was read from a file.
    fn validate_edit(&self) -> Result<(), Invalid>;
}

impl<C: Extra> StoredEdit for C {
    fn validate_edit(&self) -> Result<(), Invalid> {
        self.validate_stored()
    }
}
