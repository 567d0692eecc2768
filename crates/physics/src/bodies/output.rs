//! What the simulation has to tell the world, the game and the features.

use std::sync::Arc;

use hecs::Entity;
use serde::{Deserialize, Serialize};

use super::influences::Influences;
use super::{Bodies, Id, Nodes, ChangeLog};
use crate::{Event, Problem};

#[derive(Default)]
pub(crate) struct Output {
    /// Nodes whose transform or components it changed. One may stand twice.
    pub changed: Vec<Id>,
    /// Nodes whose parent was despawned.
    pub orphans: Vec<Id>,
    /// The entities of joints that broke or lost an end.
    pub lost_joints: Vec<(Entity, Id)>,
    pub outcome: Outcome,
    pub change_log: ChangeLog,
    pub influences: Influences,
}

/// What a game reads after a step.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Outcome {
    pub events: Vec<Event>,
    pub problems: Vec<Problem>,
    /// The named entities that have gone.
    pub departed: Vec<(Entity, Arc<str>)>,
}

impl Outcome {
    pub fn map_entities(&mut self, map: &mut dyn FnMut(&mut Entity)) {
        self.events.iter_mut().for_each(|event| event.map_entities(map));
        self.problems.iter_mut().for_each(|problem| map(&mut problem.entity));
        self.departed.iter_mut().for_each(|gone| map(&mut gone.0));
    }
}

/// The nodes that have moved or changed their shapes since this was last taken.
#[derive(Default)]
pub(crate) struct Moved {
    pub ids: Vec<Id>,
    /// With this, any may have, and none is listed.
    pub all: bool,
}

impl Moved {
    #[inline]
    pub(super) fn note(&mut self, id: Id) {
        if !self.all {
            self.ids.push(id);
        }
    }

    pub(super) fn note_all(&mut self) {
        self.ids.clear();
        self.all = true;
    }
}

impl Bodies {
    pub fn outcome(&self) -> &Outcome {
        &self.output.outcome
    }

    pub fn change_log(&self) -> &ChangeLog {
        &self.output.change_log
    }

    /// The output, and the nodes that it speaks of.
    pub fn output(&mut self) -> (&Nodes, &mut Output) {
        (&self.nodes, &mut self.output)
    }

    pub fn events_mut(&mut self) -> &mut Vec<Event> {
        &mut self.output.outcome.events
    }

    /// Has what a step wrote into the node's components published.
    pub fn publish(&mut self, id: Id) {
        self.output.changed.push(id);
    }

    /// Puts what has moved in `list`, and goes on in the room of that.
    pub fn take_moved(&mut self, list: &mut Moved) {
        list.ids.clear();
        list.all = false;
        std::mem::swap(&mut self.moved, list);
    }
}
