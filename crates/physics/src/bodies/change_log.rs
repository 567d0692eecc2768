//! Which colliders have changed, for the history of poses.

use super::Dirty;
use crate::graph::Id;

/// What has happened since the log was last cleared. An id may be listed twice.
#[derive(Default)]
pub(crate) struct ChangeLog {
    /// Nothing is noted unless this is set.
    pub is_on: bool,
    pub moved: Vec<Id>,
    /// The nodes that have been added or removed, or whose colliders may have changed.
    pub reshaped: Vec<Id>,
    /// The nodes that were put somewhere else, and did not travel there.
    pub teleported: Vec<Id>,
}

impl ChangeLog {
    #[inline]
    pub(super) fn note_move(&mut self, id: Id) {
        if self.is_on {
            self.moved.push(id);
        }
    }

    #[inline]
    pub(super) fn note_edit(&mut self, id: Id, dirty: Dirty) {
        if !self.is_on {
            return;
        }
        if dirty.intersects(Dirty::SHAPE) {
            self.reshaped.push(id);
        } else {
            self.moved.push(id);
        }
        if dirty.intersects(Dirty::TELEPORTED) && !dirty.intersects(Dirty::TURNED) {
            self.teleported.push(id);
        }
    }

    pub fn clear(&mut self) {
        self.moved.clear();
        self.reshaped.clear();
        self.teleported.clear();
    }
}
