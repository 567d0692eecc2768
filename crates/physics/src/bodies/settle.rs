//! The passes that bring PhysX up to date with the mirror.
//!
//! Each goes in the order of the ids, so the result does not depend on the order of the edits.

use super::{Bodies, Dirty, Id, ReleaseJoints, Work};

impl Bodies {
    pub fn needs_flush(&mut self) -> bool {
        self.readmit();
        let Work { dirty, pushes, disturbed, unbuilt, .. } = &self.work;
        *unbuilt || !(dirty.is_empty() && pushes.is_empty() && disturbed.is_empty())
    }

    pub fn flush_actors(&mut self, release_joints: ReleaseJoints<'_>) {
        self.place();
        self.bring_on_edited();
        self.for_each_dirty(Dirty::SHAPE, |this, id| this.fit_actor(id, release_joints));
        self.for_each_dirty(Dirty::MOVED, |this, id| this.move_actor(id, this.nodes[id].dirty.intersects(Dirty::TELEPORTED)));
        self.for_each_dirty(Dirty::SHAPE, Self::build);
        self.for_each_dirty(Dirty::MASS, Self::update_mass);
        self.for_each_dirty(Dirty::BODY, Self::configure);
        self.withdraw_sleepers(release_joints);
        self.shelve_new();
        self.scene.add(|add| {
            for &id in &self.work.dirty {
                self.nodes.get_mut(id).and_then(|node| node.actor.as_mut()).map(&mut *add);
            }
        });
        self.restage_edited();
    }

    /// Calls `work` for each node that has any of `flags`. What it marks is for later passes.
    pub fn for_each_dirty(&mut self, flags: Dirty, mut work: impl FnMut(&mut Self, Id)) {
        self.work.dirty.sort_unstable();
        self.work.dirty.dedup();
        for index in 0..self.work.dirty.len() {
            let id = self.work.dirty[index];
            if self.nodes.get(id).is_some_and(|node| node.dirty.intersects(flags)) {
                work(self, id);
            }
        }
    }

    /// Clears the marks, and calls `node_changed` for each node that had any, or has gone.
    pub fn clear_marks(&mut self, mut node_changed: impl FnMut(&Self, Id)) {
        for index in 0..self.work.dirty.len() {
            let id = self.work.dirty[index];
            let dirty = self.nodes.get_mut(id).map(|node| std::mem::take(&mut node.dirty)).unwrap_or_default();
            if dirty.intersects(Dirty::MOVED | Dirty::SHAPE) {
                self.moved.note(id);
                self.output.change_log.note_edit(id, dirty);
                self.edited = true;
            }
        }
        self.work.gone.sort_unstable();
        self.work.gone.iter().for_each(|&id| self.output.change_log.note_edit(id, Dirty::SHAPE));
        let is_heard_of = |id: &&Id| self.stage.arriving.as_ref().is_none_or(|inert| !inert.contains(id));
        self.work.dirty.iter().filter(is_heard_of).chain(&self.work.gone).for_each(|&id| node_changed(self, id));
        self.work.dirty.clear();
    }

    /// Whether a node with this id has gone in the batch that is being settled. Another may have the id by now.
    pub fn was_removed(&self, id: Id) -> bool {
        self.work.gone.binary_search(&id).is_ok()
    }

    /// Whether any node has gone, or any collider has been taken out, in the batch that is being settled.
    pub fn has_lost_colliders(&self) -> bool {
        self.work.unbuilt || !self.work.gone.is_empty()
    }

    pub fn end_flush(&mut self) {
        self.work.gone.clear();
        self.work.unbuilt = false;
        // A caller that only syncs must not grow the list without end.
        if self.moved.ids.len() > 4 * self.nodes.len() + 64 {
            self.moved.note_all();
        }
    }
}
