//! The simulation: the core and the features, and the order in which they are called.
//!
//! [`Change`]s are the only way in, so a recording is a list of changes. A restore builds a snapshot, and applies
//! the later changes again.

mod change;
mod snapshot;
mod step;

use std::sync::Arc;

use glam::{DVec3, Vec3};

pub(crate) use change::{Change, Edit};
pub(crate) use snapshot::Snapshot;

use crate::bodies::{Bodies, Id, Nodes, Output, Settings};
use crate::dynamics::Dynamics;
use crate::features::{Due, Features, JointState};
use crate::{Contact, Error, PhaseTimes, px};

pub(crate) struct Simulation {
    bodies: Bodies,
    dynamics: Dynamics,
    features: Features,
    /// How long the last step took. Nothing that is simulated reads it.
    pub times: PhaseTimes,
    /// The contact reports of the step that is running.
    reports: Vec<px::Report>,
    /// It comes last, so that the access is held while the fields above are dropped.
    closing: px::DropAccess,
}

impl Simulation {
    pub fn new(settings: Settings, gravity: Vec3, workers: Arc<px::Workers>) -> Result<Self, Error> {
        Ok(Self {
            bodies: Bodies::new(settings, gravity, workers)?,
            dynamics: Dynamics::default(),
            features: Features::default(),
            times: PhaseTimes::default(),
            reports: Vec::new(),
            closing: px::DropAccess::default(),
        })
    }

    #[inline]
    pub fn bodies(&self) -> &Bodies {
        &self.bodies
    }

    pub fn features(&self) -> &Features {
        &self.features
    }

    pub fn output(&mut self) -> (&Nodes, &mut Output) {
        self.bodies.output()
    }

    /// Takes the list of what the structures must have checked before the next step, if there is anything on it.
    pub fn take_due_structures(&mut self) -> Option<Due> {
        self.features.structures.take_due()
    }

    pub fn contacts(&self) -> Vec<Contact> {
        self.features.contacts.open()
    }

    pub fn joint_state(&self, id: Id) -> Option<JointState> {
        self.features.joints.read(&self.bodies, id)
    }

    pub fn origin(&self) -> DVec3 {
        self.features.origin.0
    }

    /// Frees the buffers that a large batch of changes needed.
    pub fn shrink(&mut self) {
        self.bodies.shrink();
    }

    /// A hash of what moved in the last step, by which a replay checks that it matches the recording.
    pub fn step_check(&self) -> u64 {
        self.bodies.hash(self.bodies.active().iter().copied().chain(self.features.characters.ids()))
    }
}

impl Drop for Simulation {
    fn drop(&mut self) {
        self.closing.hold();
    }
}
