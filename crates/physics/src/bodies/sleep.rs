//! Wakes what PhysX would leave asleep, and keeps track of who sleeps.

use glam::Vec3;

use super::{Bodies, Dirty, Id, ReleaseJoints, Node};
use crate::components::push::Push;
use crate::{Aabb, Event, Transform, px};

/// In radians a second.
const PLAIN_SPIN: f32 = 3.0;

impl Node {
    /// The regions in which its collider could act on a sleeper, were its actor at `pose`.
    fn reach(&self, pose: &Transform) -> impl Iterator<Item = Aabb> {
        let attached = self.attached.iter().filter(|attached| !attached.collider.sensor || self.parts.field.is_some());
        attached.flat_map(|attached| &attached.shapes).map(|(_, shape)| shape.solid(pose).bounds())
    }
}

impl Bodies {
    /// Does nothing for a node that is not a dynamic body.
    pub fn wake(&mut self, id: Id) {
        self.bring_on_sleeper(id);
        let Some(node) = self.nodes.get_mut(id) else { return };
        let (Some(actor), Some(body)) = (&mut node.actor, &node.parts.body) else { return };
        actor.wake();
        if body.sleeping {
            self.sleep_changes.push(id);
        }
        self.end_rest(id);
    }

    /// Has the sleepers around a node's collider woken.
    pub(super) fn disturb(&mut self, id: Id) {
        if self.may_sleep {
            self.work.disturbed.extend(self.nodes[id].reach(&self.nodes.owning_body(id).world));
        }
    }

    /// The same for all of a body's colliders at both ends of a jump, and for what is joined to it. PhysX would wake
    /// some of these in the next step, but a snapshot does not hold that it means to.
    pub(super) fn disturb_jump(&mut self, id: Id, poses: [Transform; 2]) {
        if !self.may_sleep {
            return;
        }
        self.nodes.members(id, &mut |member, node| {
            self.work.disturbed.extend(poses.iter().flat_map(|pose| node.reach(pose)));
            let joints = self.joints_at.get(&member).into_iter().flatten();
            let records = joints.filter_map(|&joint| self.nodes[joint].parts.joint.as_ref());
            self.work.more_ids.extend(records.flat_map(|record| record.ends()).map(|end| self.nodes.body_of(end)));
        });
        (0..self.work.more_ids.len()).for_each(|index| self.wake(self.work.more_ids[index]));
        self.work.more_ids.clear();
    }

    /// The same for the place that a body is leaving, if its move `to` the next is a sudden one. It can be gone before
    /// what it held up has felt it go, and that would sleep on in the air.
    #[inline]
    pub(super) fn disturb_leap(&mut self, id: Id, to: Vec3) {
        let node = &self.nodes[id];
        let last = node.awake().map_or(0.0, |_| node.world.position.distance(node.previous.position));
        if to.distance(node.world.position) > 4.0 * last.max(self.settings.solver.contact_offset) {
            self.nodes.members(id, &mut |_, member| self.work.disturbed.extend(member.reach(&node.world)));
        }
    }

    /// Has the sleepers woken that are in a moving body's fields, at either of its poses.
    pub(super) fn disturb_fields(&mut self, id: Id, poses: [Transform; 2]) {
        self.nodes.members(id, &mut |_, node| {
            let poses = poses.iter().filter(|_| node.parts.field.is_some());
            self.work.disturbed.extend(poses.flat_map(|pose| node.reach(pose)));
        });
    }

    /// Takes the bodies that are about to be put to sleep out of the scene, to come in again as new ones.
    ///
    /// PhysX goes on moving a body that it calls asleep, if that was put to sleep in an island which is awake. And it
    /// wakes one that was teleported, when it finds the old contacts lost.
    pub(super) fn withdraw_sleepers(&mut self, release_joints: ReleaseJoints<'_>) {
        for index in 0..self.work.pushes.len() {
            let (id, Push::Sleep) = self.work.pushes[index] else { continue };
            let Some(node) = self.nodes.get(id).filter(|node| node.actor.as_ref().is_some_and(px::Actor::in_scene))
            else {
                continue;
            };
            if node
                .dynamic()
                .is_some_and(|body| body.can_sleep && (!body.sleeping || node.dirty.intersects(Dirty::TELEPORTED)))
            {
                if self.is_jointed(id) {
                    self.nodes.member_ids(id).into_iter().for_each(|member| release_joints(self, member));
                }
                self.nodes[id].actor.iter_mut().for_each(px::Actor::leave_scene);
                self.mark(id, Dirty::FEATURES);
                self.edited = true;
            }
        }
    }

    pub fn wake_disturbed(&mut self) {
        let sleepers = &mut self.work.ids;
        let margin = 2.0 * self.settings.solver.contact_offset + 0.01;
        for region in self.work.disturbed.drain(..).filter(|_| self.may_sleep) {
            self.scene.visit(region.grown(margin), px::Mask::EVERYTHING, |id| {
                // The query also shows some shapes that are only near, and which those are depends on its tree.
                let inside =
                    || self.nodes.bounds(id).is_some_and(|bounds| bounds.intersects(region.grown(0.9 * margin)));
                let owning_body = self.nodes[id].attached.as_ref().map_or(id, |attached| attached.owning_body);
                // One that is still awake may be about to fall asleep in the very step that would move it.
                if self.nodes[owning_body].dynamic().is_some_and(|body| body.can_sleep) && inside() {
                    sleepers.push(owning_body);
                }
            });
        }
        sleepers.sort_unstable();
        sleepers.dedup();
        (0..sleepers.len()).for_each(|index| self.wake(self.work.ids[index]));
        self.work.ids.clear();
    }

    /// Asks PhysX about each body that may have woken or fallen asleep.
    pub fn refresh_sleep(&mut self) {
        self.sleep_changes.sort_unstable();
        for index in 0..self.sleep_changes.len() {
            let id = self.sleep_changes[index];
            let Some(node) = self.nodes.get_mut(id) else { continue };
            let asleep = node.actor.as_ref().is_some_and(px::Actor::is_sleeping);
            let Some(body) = node.parts.body.as_mut().filter(|body| body.sleeping != asleep) else { continue };
            body.sleeping = asleep;
            if body.events || self.settings.all_events {
                self.output.outcome.events.push(if asleep {
                    Event::Sleep(node.entity)
                } else {
                    Event::Wake(node.entity)
                });
            }
            if asleep {
                (body.velocity, body.angular_velocity) = (Vec3::ZERO, Vec3::ZERO);
                self.may_sleep = true;
                self.end_rest(id);
            } else if let Some(actor) = node.actor.as_mut().filter(|actor| actor.wake_counter() <= 0.0) {
                // Woken by a neighbour, it would sleep again as soon as that had gone, and be left in the air.
                actor.wake();
            }
            self.output.changed.push(id);
        }
        self.sleep_changes.clear();
    }

    /// Puts off by one step the sleep of a body whose speed has just leapt. PhysX judges by how far it went before any
    /// sweep, so one that was struck late in the step would be stopped dead in the next. To wake it outright would
    /// keep a stack up for good, since that sags a little at each checkpoint.
    pub(super) fn keep_jolted(&mut self, id: Id) {
        if let Some(actor) = self.nodes[id].actor.as_mut().filter(|actor| actor.wake_counter() <= 0.0) {
            actor.set_wake_counter(0.5 * self.dt);
        }
    }

    /// Keeps a slow body awake if it touches nothing, since nothing is there to stop it, or if it plainly turns. PhysX
    /// judges a turn by how fast it moves the mass, and so would stop any small thing.
    pub(super) fn keep_drifting(&mut self, id: Id) {
        let counter = self.nodes[id].actor.as_ref().map_or(0.0, px::Actor::wake_counter);
        let Some(body) = self.nodes[id].dynamic().filter(|_| counter > 0.0 && counter <= 1.5 * self.dt) else { return };
        let spin = body.angular_velocity.length();
        if body.velocity.length() < 1e-4 && spin < 1e-3 {
            return;
        }
        if spin > PLAIN_SPIN && !self.rests.get(&id).is_some_and(|rest| rest.lenient) {
            // Not a waking, which would start the watch on its rest anew.
            return self.nodes[id].actor.iter_mut().for_each(|actor| actor.set_wake_counter(2.5 * self.dt));
        }
        let wheels = self.nodes[id].parts.vehicle.as_deref().map_or(&[][..], crate::Vehicle::wheel_states);
        let (mut alone, margin) =
            (wheels.iter().all(|wheel| wheel.contact.is_none()), 2.0 * self.settings.solver.contact_offset);
        self.nodes.members(id, &mut |member, _| {
            alone &= !self.joints_at.contains_key(&member);
            let Some(bounds) = self.nodes.bounds(member).filter(|_| alone) else { return };
            self.scene.visit(bounds.grown(1.1 * margin), px::Mask::EVERYTHING, |other| {
                let node = &self.nodes[other];
                let acts =
                    node.parts.field.is_some() || node.attached.as_ref().is_some_and(|attached| !attached.collider.sensor);
                let near = || self.nodes.bounds(other).is_some_and(|theirs| theirs.intersects(bounds.grown(margin)));
                alone = alone && !(acts && node.owner != Some(id) && near());
            });
        });
        if alone {
            self.wake(id);
        }
    }
}
