//! The calls that every feature takes.

use glam::Vec3;
use hecs::Entity;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Invalid;
use crate::bodies::{Bodies, Id};

pub(crate) trait Feature: Default {
    /// What a snapshot must hold of it, beside the nodes and their components.
    type State: Clone + Default + PartialEq + Serialize + DeserializeOwned;

    /// The node has changed, or gone. After a snapshot is built, one that is [inert](crate::bodies::NodeState::is_inert)
    /// may not be told of until it is changed or something comes near it.
    fn node_changed(&mut self, _bodies: &Bodies, _id: Id) {}

    /// PhysX has caught up with a batch of changes.
    fn flushed(&mut self, _bodies: &Bodies) {}

    /// Takes `to` off each place in world space that it holds.
    fn shift_origin(&mut self, _to: Vec3) {}

    fn state(&self) -> Self::State {
        Self::State::default()
    }

    /// For nodes that have just been restored, and are yet to be settled.
    fn restore(_bodies: &mut Bodies, _state: &Self::State) -> Self {
        Self::default()
    }

    /// Shows `map` each entity that a state names.
    fn map_entities(_state: &mut Self::State, _map: &mut dyn FnMut(&mut Entity)) {}

    /// Checks a state that was read from a file.
    fn validate(_state: &Self::State) -> Result<(), Invalid> {
        Ok(())
    }
}

/// The state of a feature that keeps none, but that stored a list of pairs in release 0.1. The list is read and dropped.
#[derive(Clone, Default, PartialEq, Serialize, serde::Deserialize)]
#[serde(from = "Vec<[Id; 2]>")]
pub(crate) struct RetiredPairs;

impl From<Vec<[Id; 2]>> for RetiredPairs {
    fn from(_: Vec<[Id; 2]>) -> Self {
        Self
    }
}
