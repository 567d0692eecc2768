//! The passes that bring PhysX up to date with the mirror. `Simulation::flush` calls them in order.
//!
//! Each pass goes in the order of the ids, so the result does not depend on the order of the edits.

use std::collections::BTreeSet;

use super::{Bodies, Dirty, Id, ReleaseJoints};
use super::{active_set, actors, forces, hierarchy, mass, shapes, sleep, sunken};
use crate::components::push::Push;
use crate::px;
use crate::tuning::islands::EXPECTED_CONTACT_GAP;

/// What has changed since the last flush. The lists keep their room, so that a steady step allocates nothing.
#[derive(Default)]
pub(super) struct Pending {
    /// The nodes that are marked.
    pub dirty: Vec<Id>,
    pub pushes: Vec<(Id, Push)>,
    /// The nodes that have been despawned. New nodes may have their ids already.
    pub removed: Vec<Id>,
    /// The new bodies that have the velocity which their origins had, as parts of other bodies.
    pub inherited_motion: BTreeSet<Id>,
    /// Whether any collider has been detached.
    pub has_detached: bool,
    pub hierarchy: hierarchy::WorkLists,
    /// A work list, empty between calls.
    near: Vec<Id>,
}

impl Bodies {
    pub fn needs_flush(&mut self) -> bool {
        shapes::retry_left_out(self);
        let Pending { dirty, pushes, has_detached, .. } = &self.pending;
        *has_detached || !(dirty.is_empty() && pushes.is_empty() && self.sleep.wake_regions.is_empty())
    }

    /// Brings the transforms, actors, shapes and masses up to date.
    pub fn flush_actors(&mut self, release_joints: ReleaseJoints<'_>) {
        hierarchy::propagate_edits(self);
        active_set::activate_edited(self);
        self.for_each_dirty(Dirty::SHAPE, |bodies, id| actors::update_kind(bodies, id, release_joints));
        self.for_each_dirty(Dirty::MOVED, |bodies, id| {
            actors::update_pose(bodies, id, bodies.nodes[id].dirty.intersects(Dirty::TELEPORTED));
        });
        self.for_each_dirty(Dirty::SHAPE, shapes::attach);
        self.for_each_dirty(Dirty::MASS, mass::update);
        self.for_each_dirty(Dirty::BODY, actors::configure);
        sleep::withdraw_new_sleepers(self, release_joints);
        active_set::store_new_scenery(self);
        self.scene.add(|add| {
            for &id in &self.pending.dirty {
                if let Some(actor) = self.nodes.get_mut(id).and_then(|node| node.actor.as_mut()) {
                    add(actor);
                }
            }
        });
        active_set::update_edited(self);
    }

    /// Calls `work` for each node that has any of `flags`. What that marks is left for later passes.
    pub fn for_each_dirty(&mut self, flags: Dirty, mut work: impl FnMut(&mut Self, Id)) {
        self.pending.dirty.sort_unstable();
        self.pending.dirty.dedup();
        for index in 0..self.pending.dirty.len() {
            let id = self.pending.dirty[index];
            if self.nodes.get(id).is_some_and(|node| node.dirty.intersects(flags)) {
                work(self, id);
            }
        }
    }

    /// Clears the marks, and calls `node_changed` for each node that had any or has been removed.
    pub fn clear_marks(&mut self, mut node_changed: impl FnMut(&Self, Id)) {
        let covered = self.graph.contacts.finish_removals();
        if !self.active_set.is_restoring() {
            if self.shapes.has_solid_surfaces {
                covered.into_iter().for_each(|[body, surface]| sunken::note_covered(self, body, surface));
                self.for_each_dirty(Dirty::SHAPE | Dirty::MOVED, sunken::note_placed);
            }
            self.for_each_dirty(Dirty::SHAPE | Dirty::REENTERED, Self::expect_contacts);
        }
        for &id in &self.pending.dirty {
            let dirty = self.nodes.get_mut(id).map(|node| std::mem::take(&mut node.dirty)).unwrap_or_default();
            if dirty.intersects(Dirty::MOVED | Dirty::SHAPE) {
                self.output.moved.note(id);
                self.output.change_log.note_edit(id, dirty);
            }
        }
        self.pending.removed.sort_unstable();
        for &id in &self.pending.removed {
            self.output.change_log.note_edit(id, Dirty::SHAPE);
        }
        let changed = self.pending.dirty.iter().filter(|&&id| !self.active_set.is_restored_inert(id));
        changed.chain(&self.pending.removed).for_each(|&id| node_changed(self, id));
        self.pending.dirty.clear();
    }

    /// Puts a collider that has just entered the scene on a dynamic body in the graph, by its bounds.
    /// PhysX tells of its contacts only after a step in which it is awake, and a stack needs them for that first step.
    pub(super) fn expect_contacts(&mut self, id: Id) {
        let Some(own) = self.nodes[id].attached.as_ref().filter(|own| !own.collider.sensor) else { return };
        let Some(bounds) = self.nodes[own.owning_body].dynamic().and_then(|_| self.nodes.bounds(id)) else { return };
        let mut others = std::mem::take(&mut self.pending.near);
        let reach = (EXPECTED_CONTACT_GAP * bounds.size().min_element()).min(self.settings.contact_distance());
        self.for_each_collider_in(bounds.grown(reach), px::QueryFlags::all(), px::QueryMask::SOLIDS, |other, _| {
            let theirs = self.nodes[other].attached.as_ref();
            if theirs.is_some_and(|theirs| theirs.collider.can_collide_with(&own.collider))
                && self.nodes.ignoring(id, other).is_none()
            {
                others.push(other);
            }
        });
        for other in others.drain(..) {
            if let Some(ends) = self.contact_ends([id, other]) {
                self.graph.contacts.expect(ends);
            }
        }
        self.pending.near = others;
    }

    /// Wakes the bodies near what has changed, and then carries out the game's pushes. In that order, a body that the
    /// game puts to sleep is not woken by the same batch. True if any body was put to sleep.
    pub fn flush_pushes(&mut self) -> bool {
        sleep::wake_listed_regions(self);
        forces::apply_pushes(self)
    }

    /// Whether a node with this id was removed in the batch that is being flushed. A new node may have the id by now.
    pub fn was_removed(&self, id: Id) -> bool {
        self.pending.removed.binary_search(&id).is_ok()
    }

    /// Whether any node was removed, or any collider detached, in the batch that is being flushed.
    pub fn has_lost_colliders(&self) -> bool {
        self.pending.has_detached || !self.pending.removed.is_empty()
    }

    pub fn end_flush(&mut self) {
        self.pending.removed.clear();
        self.pending.inherited_motion.clear();
        self.pending.has_detached = false;
        // A game that only syncs must not grow the list without end.
        if self.output.moved.ids.len() > 4 * self.nodes.len() + 64 {
            self.output.moved.note_all();
        }
    }

    /// Gives back the memory that a large batch took.
    pub fn shrink(&mut self) {
        self.pending = Pending::default();
        self.sleep.changes.shrink_to_fit();
        self.sleep.wake_regions.shrink_to_fit();
        self.scene.shrink();
    }
}
