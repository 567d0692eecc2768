//! Brings PhysX up to date with the mirror.

use glam::Vec3;

use super::{Dirty, Id, Simulation};
use crate::BodyKind;

impl Simulation {
    /// Each pass goes in the order of the ids, so the result does not depend on the order of the edits.
    pub fn settle(&mut self) {
        self.readmit();
        if self.work.dirty.is_empty() && self.work.pushes.is_empty() && self.work.disturbed.is_empty() {
            return;
        }
        self.place();
        self.each_dirty(Dirty::SHAPE, Self::fit_actor);
        self.each_dirty(Dirty::MOVED, |this, id| this.move_actor(id, this.nodes[id].dirty.has(Dirty::JUMP)));
        self.each_dirty(Dirty::SHAPE, Self::build);
        self.each_dirty(Dirty::MASS, Self::weigh);
        self.each_dirty(Dirty::BODY, Self::configure);
        self.withdraw_sleepers();
        self.enter_scene();
        self.each_dirty(Dirty::SHAPE | Dirty::MOVED | Dirty::MASS, Self::shake_joints);
        self.each_dirty(Dirty::RELINK | Dirty::JOINT, Self::link);
        self.sort_out_pairs();
        self.each_dirty(Dirty::FILTER, Self::refilter);
        self.each_dirty(Dirty::TUNE, Self::tune);
        let mut dirty = std::mem::take(&mut self.work.dirty);
        for id in dirty.drain(..) {
            let Some(node) = self.nodes.get_mut(id) else { continue };
            if std::mem::take(&mut node.dirty).has(Dirty::MOVED | Dirty::SHAPE) {
                self.sensors.stir(id);
                self.edited = true;
            }
            self.list(id);
        }
        self.work.dirty = dirty;
        // In this order, so that a body which is put to sleep is not woken by the same batch.
        self.wake_disturbed();
        self.apply_pushes();
        self.contacts.close_retired(&self.nodes);
        self.sensors.close_retired(&self.nodes);
    }

    fn each_dirty(&mut self, flags: Dirty, work: fn(&mut Self, Id)) {
        self.work.dirty.sort_unstable();
        self.work.dirty.dedup();
        // The work may mark more nodes; those are for later passes.
        for index in 0..self.work.dirty.len() {
            let id = self.work.dirty[index];
            if self.nodes.get(id).is_some_and(|node| node.dirty.has(flags)) {
                work(self, id);
            }
        }
    }

    fn enter_scene(&mut self) {
        self.scene.add(|add| {
            for &id in &self.work.dirty {
                self.nodes.get_mut(id).and_then(|node| node.actor.as_mut()).map(&mut *add);
            }
        });
    }

    /// Puts a node, or one that has gone, in the right sets of [`Roles`](super::Roles).
    pub(super) fn list(&mut self, id: Id) {
        let node = self.nodes.get(id);
        let body = node.filter(|node| node.placed && node.parts.character.is_none()).and_then(|node| node.parts.body);
        let of_kind = |kind: BodyKind| body.filter(|body| body.kind == kind);
        let built = node.and_then(|node| node.built.as_ref());
        let joint = node.and_then(|node| node.parts.joint.as_deref()).filter(|_| self.links.contains_key(&id));
        let roles = &mut self.roles;
        let sets = [
            (
                &mut roles.driven,
                of_kind(BodyKind::Dynamic).is_some_and(|b| b.gravity_scale != 1.0 || b.acceleration != Vec3::ZERO),
            ),
            (
                &mut roles.cruising,
                of_kind(BodyKind::Kinematic)
                    .is_some_and(|b| b.velocity != Vec3::ZERO || b.angular_velocity != Vec3::ZERO),
            ),
            (&mut roles.lively_joints, joint.is_some_and(|bond| bond.joint.break_force.is_some() || bond.is_running())),
            (&mut roles.sensors, built.is_some_and(|built| built.collider.sensor)),
            (
                &mut roles.fields,
                built.is_some_and(|built| built.collider.sensor) && node.is_some_and(|node| node.parts.field.is_some()),
            ),
            (&mut roles.characters, node.is_some_and(|node| node.placed && node.parts.character.is_some())),
        ];
        for (set, member) in sets {
            if member {
                set.insert(id);
            } else if !set.is_empty() {
                set.remove(&id);
            }
        }
    }
}
