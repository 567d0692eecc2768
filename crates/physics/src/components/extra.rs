//! The trait through which the sync handles the components that `with_extras!` lists.

use std::fmt::Debug;

use glam::Vec3;
use hecs::Entity;

use super::table::Repair;
use crate::rules::Faults;
use crate::{Collider, Invalid};

/// A component that moves its entity by itself, with a collider of its own. To PhysX the entity is a kinematic body.
pub(crate) trait Controller {
    /// The component's key in a scene file, by which a problem names it.
    fn key(&self) -> &'static str;

    /// The collider that stands for the entity, when the entity has this scale.
    fn collider_at(&self, scale: Vec3) -> Collider;

    fn velocity(&self) -> Vec3;
}

/// A component that few entities have. Each step finds its edits by comparing it with the simulation's copy.
pub(crate) trait Extra: Repair + hecs::Component + Clone + PartialEq + Debug {
    /// The form in which an edit is stored. That is usually `Self`. A large component uses a smaller type, because
    /// every change of any kind takes as much memory as the largest.
    type Edit: From<Self> + StoredEdit;

    /// Whether the component makes its entity's collider a region, which acts on the bodies within it.
    const IS_REGION: bool = false;

    /// Whether no step writes the component, and no feature needs to hear of a node because it has it.
    const IS_INERT: bool = false;

    /// The component as a controller, if it is one.
    fn as_controller(&self) -> Option<&dyn Controller> {
        None
    }

    /// The edit to send to the simulation, or `None` if nothing changed.
    ///
    /// `good` is the simulation's copy. Invalid fields are replaced by its values, and added to `faults`.
    fn edit(&mut self, good: Option<&Self>, faults: &mut Faults) -> Option<Self::Edit> {
        let mut new = self.clone();
        new.repair(good.unwrap_or(&self.own_defaults()), faults);
        (good != Some(&new)).then(|| new.into())
    }

    /// Validates a component that was read from a file, including its private state.
    fn validate_stored(&self) -> Result<(), Invalid> {
        self.first_fault()
    }

    /// Copies the fields that a step writes from the simulation's copy.
    fn copy_results(&mut self, _simulated: &Self) {}

    /// Clears the one-shot inputs that a background step has just taken, so that the game's next write is seen.
    fn clear_consumed_inputs(&mut self) {}

    /// Restores the fields that a step writes, if the game changed them from `before` to `written` during that step.
    fn keep_writes(&mut self, _before: &Self, _written: &Self) {}

    /// Subtracts `to` from each world-space position in the component.
    fn shift_origin(&mut self, _to: Vec3) {}

    /// Calls `map` on each entity that the component refers to.
    fn map_entities(&mut self, _map: &mut dyn FnMut(&mut Entity)) {}
}

/// An edit of a component, as a recording stores it.
pub(crate) trait StoredEdit {
    /// Validates an edit that was read from a file.
    fn validate_edit(&self) -> Result<(), Invalid>;
}

impl<C: Extra> StoredEdit for C {
    fn validate_edit(&self) -> Result<(), Invalid> {
        self.validate_stored()
    }
}
