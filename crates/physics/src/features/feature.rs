//! The calls that every feature takes.

use glam::Vec3;
use hecs::Entity;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Invalid;
use crate::bodies::{Bodies, Id};

pub(crate) trait Feature: Default {
    /// The feature's part of a snapshot. The nodes and their components are saved apart from it.
    type State: Clone + Default + PartialEq + Serialize + DeserializeOwned;

    /// Called when a node has changed or been removed.
    /// After a restore, it may not be called for an [inert](crate::bodies::NodeState::is_inert) node until that is
    /// edited or something comes near it.
    fn node_changed(&mut self, _bodies: &Bodies, _id: Id) {}

    /// Called when PhysX has caught up with a batch of changes.
    fn flushed(&mut self, _bodies: &Bodies) {}

    /// Subtracts `to` from each world-space position that the feature holds.
    fn shift_origin(&mut self, _to: Vec3) {}

    fn state(&self) -> Self::State {
        Self::State::default()
    }

    /// Builds the feature from a snapshot. The nodes have been restored, but not yet flushed to PhysX.
    fn restore(_bodies: &mut Bodies, _state: &Self::State) -> Self {
        Self::default()
    }

    /// Calls `map` with each entity that a state names.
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
