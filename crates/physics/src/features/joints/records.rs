//! Adds, edits and removes the records of joints.

use super::Joints;
use crate::bodies::{Bodies, Dirty, Id, JointRecord};
use crate::{Joint, JointKind};

/// Whether the joint's ends exist and are not the same node.
pub(super) fn has_valid_ends(bodies: &Bodies, record: &JointRecord) -> bool {
    record.ends().all(|end| bodies.get(end).is_some()) && Some(record.a) != record.b
}

/// Wakes a body, and has its linkage found anew.
pub(super) fn wake_and_retune(bodies: &mut Bodies, body: Id) {
    bodies.wake(body);
    bodies.mark(body, Dirty::SOLVER);
}

fn wake_and_retune_ends(bodies: &mut Bodies, record: &JointRecord) {
    if bodies.has_disabled_end(record) {
        return;
    }
    for end in record.ends() {
        if bodies.get(end).is_some() {
            wake_and_retune(bodies, bodies.body_of(end));
        }
    }
}

/// Whether a joint can give its bodies energy: it is a spring, or has a motor that is more than a brake.
pub(super) fn is_powered(joint: &Joint) -> bool {
    let has_target = joint.motor_target.is_some() || joint.motor_rotation.is_some();
    joint.kind == JointKind::Spring || has_target || joint.motor_speed.is_some_and(|speed| speed != 0.0)
}

impl Joints {
    /// Sets or removes the joint on the node `id`. A joint whose ends are not valid is reported as lost at once.
    pub fn edit(&mut self, bodies: &mut Bodies, id: Id, mut new: Option<Box<JointRecord>>) {
        if let Some(record) = &mut new {
            if !has_valid_ends(bodies, record) {
                self.remove_and_report(bodies, id);
                return;
            }
            record.joint.a = bodies[record.a].entity;
            record.joint.b = record.b.map(|b| bodies[b].entity);
        }
        match (bodies.parts_mut(id).joint.take(), new) {
            (None, None) => {}
            (Some(old), Some(new)) if old.a == new.a && old.b == new.b && old.joint.binds_like(&new.joint) => {
                edit_in_place(bodies, id, &old, &new);
            }
            (old, new) => self.replace_record(bodies, id, old.as_deref(), new),
        }
    }

    /// Releases the old joint, and leaves the new one to be bound when the batch of edits ends.
    fn replace_record(
        &mut self,
        bodies: &mut Bodies,
        id: Id,
        old: Option<&JointRecord>,
        new: Option<Box<JointRecord>>,
    ) {
        self.set_constraint(bodies, id, None);
        self.turns.forget(id);
        self.machines.unbind(id);
        for coupling in self.release_couplings(bodies, id) {
            self.machines.unbind(coupling);
        }
        if let Some(old) = old {
            for end in old.ends() {
                bodies.joint_edges_mut().remove(id, end);
            }
            wake_and_retune_ends(bodies, old);
        }
        if let Some(new) = &new {
            for end in new.ends() {
                bodies.joint_edges_mut().add(id, end);
            }
        }
        bodies.parts_mut(id).joint = new;
        bodies.mark(id, Dirty::NEW_JOINT);
    }

    /// Removes the joints at a node that is being despawned or is losing its body.
    pub fn remove_joints_at(&mut self, bodies: &mut Bodies, end: Id) {
        for joint in bodies.joint_edges_mut().remove_all(end) {
            self.remove_and_report(bodies, joint);
        }
    }

    /// Removes a joint that the game did not remove itself, and reports it as lost.
    /// The joint's node is despawned too, unless it has another use.
    pub(super) fn remove_and_report(&mut self, bodies: &mut Bodies, id: Id) {
        let couplings: Vec<Id> = bodies.couplings_at(id).map(|(coupling, _)| coupling).collect();
        for coupling in couplings {
            // The edge goes first, in case couplings refer to each other in a ring.
            bodies.joint_edges_mut().remove(coupling, id);
            self.remove_and_report(bodies, coupling);
        }
        let Some(node) = bodies.get(id) else { return };
        let is_own_end = node.parts.joint.as_ref().is_some_and(|record| record.ends().any(|end| end == id));
        let is_end = is_own_end || !bodies.joints_at(id).is_empty();
        let has_other_use = is_end || node.parts.transform.is_some() || !node.children.is_empty();
        let entity = node.entity;
        bodies.output().1.lost_joints.push((entity, id));
        if has_other_use {
            self.edit(bodies, id, None);
        } else {
            self.despawn(bodies, id);
        }
    }

    /// Despawns any node, with its own joint and the joints that have it as an end.
    pub fn despawn(&mut self, bodies: &mut Bodies, id: Id) {
        self.edit(bodies, id, None);
        self.remove_joints_at(bodies, id);
        bodies.despawn(id, &mut |bodies, end| self.release_joints(bodies, end));
    }

    /// Releases the constraints at an end whose actor is about to go. They are recreated when the batch of edits ends.
    pub fn release_joints(&mut self, bodies: &mut Bodies, end: Id) {
        for index in 0..bodies.joints_at(end).len() {
            let joint = bodies.joints_at(end)[index];
            self.set_constraint(bodies, joint, None);
            bodies.mark(joint, Dirty::NEW_JOINT);
            self.release_couplings(bodies, joint);
        }
    }

    /// Releases the constraints of the couplings at a joint, until the batch of edits ends. Returns the couplings.
    fn release_couplings(&mut self, bodies: &mut Bodies, joint: Id) -> Vec<Id> {
        let couplings: Vec<Id> = bodies.couplings_at(joint).map(|(coupling, _)| coupling).collect();
        for &coupling in &couplings {
            self.set_constraint(bodies, coupling, None);
            bodies.mark(coupling, Dirty::NEW_JOINT);
        }
        couplings
    }
}

/// Takes over an edit that leaves the joint's ends and binding as they are.
fn edit_in_place(bodies: &mut Bodies, id: Id, old: &JointRecord, new: &JointRecord) {
    if is_powered(&old.joint) != is_powered(&new.joint) {
        wake_and_retune_ends(bodies, new);
    }
    bodies.parts_mut(id).joint =
        Some(Box::new(JointRecord { binding: old.binding, character_force: old.character_force, ..*new }));
    // PhysX decides whether a pair collides only when its constraint is created.
    let flags = if old.joint.collide == new.joint.collide { Dirty::JOINT } else { Dirty::NEW_JOINT };
    bodies.mark(id, flags);
}
