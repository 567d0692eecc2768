//! Which colliders have changed, for those who keep their past.

use super::{Dirty, Id};

/// What has happened since it was last cleared. An id may stand twice.
#[derive(Default)]
pub(crate) struct ChangeLog {
    /// Nothing is noted unless this is set.
    pub is_on: bool,
    pub moved: Vec<Id>,
    /// Nodes that have come or gone, or whose colliders may be others.
    pub reshaped: Vec<Id>,
    /// Nodes that were put somewhere else, and did not travel there.
    pub jumped: Vec<Id>,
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
        if self.is_on {
            if dirty.intersects(Dirty::SHAPE) { &mut self.reshaped } else { &mut self.moved }.push(id);
            if dirty.intersects(Dirty::TELEPORTED) && !dirty.intersects(Dirty::TURNED) {
                self.jumped.push(id);
            }
        }
    }

    pub fn clear(&mut self) {
        [&mut self.moved, &mut self.reshaped, &mut self.jumped].into_iter().for_each(Vec::clear);
    }
}
