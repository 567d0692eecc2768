//! Which joints there are: their coming and going.

use super::Joints;
use crate::bodies::{Bodies, Dirty, Id, JointRecord};

pub(super) fn has_ends(bodies: &Bodies, record: &JointRecord) -> bool {
    record.ends().all(|end| bodies.get(end).is_some()) && Some(record.a) != record.b
}

/// Wakes the body at an end, and has its solver effort worked out anew.
pub(super) fn stir(bodies: &mut Bodies, body: Id) {
    bodies.wake(body);
    bodies.mark(body, Dirty::TUNE);
}

fn stir_ends(bodies: &mut Bodies, record: &JointRecord) {
    if bodies.has_disabled_end(record) {
        return;
    }
    for end in record.ends() {
        if bodies.get(end).is_some() {
            stir(bodies, bodies.body_of(end));
        }
    }
}

impl Joints {
    /// A joint with an end that is not there is lost at once.
    pub fn edit(&mut self, bodies: &mut Bodies, id: Id, mut new: Option<Box<JointRecord>>) {
        if let Some(record) = &mut new {
            if !has_ends(bodies, record) {
                return self.lose(bodies, id);
            }
            (record.joint.a, record.joint.b) = (bodies[record.a].entity, record.b.map(|b| bodies[b].entity));
        }
        match (bodies.parts_mut(id).joint.take(), new) {
            (None, None) => {}
            (Some(old), Some(new)) if (old.a, old.b) == (new.a, new.b) && old.joint.binds_like(&new.joint) => {
                // PhysX does not look again at whether a pair collides while its joint stands.
                let flags = if old.joint.collide == new.joint.collide { Dirty::JOINT } else { Dirty::RELINK };
                let effort = |JointRecord { joint, .. }: &JointRecord| {
                    let motors =
                        [joint.motor_speed.is_some(), joint.motor_target.is_some(), joint.motor_rotation.is_some()];
                    (joint.limits.is_some(), joint.friction > 0.0, motors)
                };
                if effort(&old) != effort(&new) {
                    stir_ends(bodies, &new);
                }
                bodies.parts_mut(id).joint = Some(Box::new(JointRecord { binding: old.binding, ..*new }));
                bodies.mark(id, flags);
            }
            (old, new) => {
                self.replace(bodies, id, None);
                if let Some(old) = old {
                    old.ends().for_each(|end| bodies.untie(id, end));
                    stir_ends(bodies, &old);
                }
                new.iter().flat_map(|record| record.ends()).for_each(|end| bodies.tie(id, end));
                bodies.parts_mut(id).joint = new;
                bodies.mark(id, Dirty::RELINK);
            }
        }
    }

    /// Removes the joints of an end that is going.
    pub fn lose_all_at(&mut self, bodies: &mut Bodies, end: Id) {
        bodies.untie_all(end).into_iter().for_each(|joint| self.lose(bodies, joint));
    }

    pub(super) fn lose(&mut self, bodies: &mut Bodies, id: Id) {
        let Some(node) = bodies.get(id) else { return };
        let bare = node.parts.transform.is_none() && node.children.is_empty() && bodies.joints_at(id).is_empty();
        let own_end = node.parts.joint.iter().flat_map(|record| record.ends()).any(|end| end == id);
        let entity = node.entity;
        bodies.output().1.lost_joints.push((entity, id));
        if bare && !own_end { self.despawn(bodies, id) } else { self.edit(bodies, id, None) }
    }

    /// Removes any node, with its own joint and those that hold it.
    pub fn despawn(&mut self, bodies: &mut Bodies, id: Id) {
        self.edit(bodies, id, None);
        self.lose_all_at(bodies, id);
        bodies.despawn(id, &mut |bodies, end| self.let_go(bodies, end));
    }

    /// Lets go of an end whose actor is about to be replaced.
    pub fn let_go(&mut self, bodies: &mut Bodies, end: Id) {
        for index in 0..bodies.joints_at(end).len() {
            let joint = bodies.joints_at(end)[index];
            self.replace(bodies, joint, None);
            bodies.mark(joint, Dirty::RELINK);
        }
    }
}
