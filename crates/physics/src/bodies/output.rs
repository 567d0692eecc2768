//! What the simulation has to tell the world, the game and the features.

use std::sync::Arc;

use hecs::Entity;
use serde::{Deserialize, Serialize};

use super::ChangeLog;
use super::influences::Influences;
use crate::graph::Id;
use crate::{Event, Problem};

#[derive(Default)]
pub(crate) struct Output {
    /// The nodes whose transform or components the simulation changed. A node may be listed twice.
    pub changed: Vec<Id>,
    /// The nodes whose parent was despawned.
    pub orphans: Vec<Id>,
    /// The joints that broke or lost an end.
    pub lost_joints: Vec<(Entity, Id)>,
    pub outcome: Outcome,
    pub moved: Moved,
    pub change_log: ChangeLog,
    pub influences: Influences,
}

impl Output {
    /// Notes that the simulation has moved a node.
    #[inline]
    pub(super) fn note_move(&mut self, id: Id) {
        self.moved.note(id);
        self.change_log.note_move(id);
    }
}

/// What a game reads after a step.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Outcome {
    pub events: Vec<Event>,
    pub problems: Vec<Problem>,
    /// The named entities that have been despawned.
    pub departed: Vec<(Entity, Arc<str>)>,
}

impl Outcome {
    pub fn map_entities(&mut self, map: &mut dyn FnMut(&mut Entity)) {
        self.events.iter_mut().for_each(|event| event.map_entities(map));
        self.problems.iter_mut().for_each(|problem| map(&mut problem.entity));
        self.departed.iter_mut().for_each(|(entity, _)| map(entity));
    }
}

/// The nodes that have moved or changed their shapes since this list was last taken.
#[derive(Default)]
pub(crate) struct Moved {
    pub ids: Vec<Id>,
    /// If this is set, any node may have moved, and none is listed.
    pub all: bool,
}

impl Moved {
    #[inline]
    pub(super) fn note(&mut self, id: Id) {
        if !self.all {
            self.ids.push(id);
        }
    }

    pub(crate) fn note_all(&mut self) {
        self.ids.clear();
        self.all = true;
    }
}
