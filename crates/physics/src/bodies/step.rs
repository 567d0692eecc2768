//! The core's parts of a step: PhysX's own, and reading its results back.

use glam::Vec3;

use super::forces::bounded;
use super::spin::precess;
use super::{Bodies, Id, Node};
use crate::components::push::Push;
use crate::rules::{PLACE, RATE};
use crate::{Invalid, LockedAxes, Transform, limits, px};

/// What has been released since PhysX last stepped, which is when it tidies up after that.
#[derive(Default)]
pub(super) struct Litter {
    pub actors: usize,
    pub shapes: usize,
}

/// Less litter than this is never worth a new scene.
const SOME_LITTER: usize = 4096;

pub(super) fn runaway() -> Invalid {
    Invalid::new("position", "ran out of the range of ±1e7 m in the simulation, so the body was stopped")
}

impl Bodies {
    /// Whether a new scene would be cheaper than this one. PhysX takes quadratic time to forget many sleepers at
    /// once, and while it is not stepped it forgets nothing.
    pub fn has_many_removals(&self, paused: bool) -> bool {
        let Litter { actors, shapes } = self.litter;
        actors > SOME_LITTER.max(self.nodes.len() / 4) || (paused && shapes > SOME_LITTER.max(self.nodes.len()))
    }

    pub fn begin_step(&mut self) {
        self.output.outcome.events.clear();
        self.active.clear();
        self.fast.clear();
    }

    pub fn end_step(&mut self) {
        self.step += 1;
        self.expire_standing();
    }

    /// For a paused step: drops its forces, and puts each kinematic body at its target.
    pub fn stand_still(&mut self) {
        self.forces.clear();
        for list in [&mut self.pushed, &mut self.aimed] {
            list.sort_unstable();
            list.dedup();
        }
        let tick = self.tick();
        for index in 0..self.aimed.len() {
            let id = self.aimed[index];
            let Some(node) = self.nodes.get_mut(id) else { continue };
            node.set_world(node.world, tick, false);
            self.move_actor(id, true);
        }
        self.aimed.clear();
        self.moved.note_all();
    }

    /// Runs PhysX's step. `modify` is called on any thread, and sees the nodes as they were before it.
    pub fn run_physx(&mut self, modify: &(dyn Fn(&Self, &mut px::Patch<'_>) + Sync), reports: &mut Vec<px::Report>) {
        if self.modifies && std::mem::take(&mut self.edited) {
            // Contact modification queries the scene, and must not be the one to read the edited shapes.
            self.scene.flush();
        }
        self.scene.begin_step();
        self.scene.simulate(self.dt, &|patch| modify(self, patch));
        self.scene.end_step(px::Results { reports, sleep_changes: &mut self.sleep_changes, active: &mut self.active });
        self.scene.renew_trees(self.active.len() + self.aimed.len());
        self.aimed.clear();
        self.litter = Litter::default();
        self.end_pushes();
    }

    /// Tells the queries anew where a body is. With `list`, it is also read back, as if PhysX had said that it moved.
    pub fn refresh_pose(&mut self, id: Id, list: bool) {
        self.nodes[id].actor.iter_mut().for_each(|actor| actor.teleport(&actor.pose()));
        self.active.extend(list.then_some(id));
        self.edited = true;
    }

    pub fn read_back(&mut self) {
        let still = self.settings.solver.sleep_speed * self.settings.solver.sleep_speed;
        // As it is now, so that the order of the list does not matter.
        let may_sleep = self.may_sleep;
        for index in 0..self.active.len() {
            let id = self.active[index];
            let before = self.nodes[id].parts.body.as_ref().map_or(0.0, |body| body.velocity.length_squared());
            let after = self.read_body(id, may_sleep).length_squared();
            if after < still {
                self.work.more_ids.push(id);
            } else if after > 4.0 * before.max(still) {
                self.keep_jolted(id);
            }
            self.watch_rest(id);
        }
        // One that has just fallen asleep is not listed as active, and has its last pose to give.
        self.sleep_changes.sort_unstable();
        self.sleep_changes.dedup();
        for index in 0..self.sleep_changes.len() {
            let id = self.sleep_changes[index];
            let dozed = |node: &Node| node.awake().is_some() && node.actor.as_ref().is_some_and(px::Actor::is_sleeping);
            if self.nodes.get(id).is_some_and(dozed) {
                self.read_body(id, may_sleep);
            }
        }
        (0..self.work.more_ids.len()).for_each(|index| self.keep_drifting(self.work.more_ids[index]));
        self.work.more_ids.clear();
        self.fast.sort_unstable();
        self.propagate_transforms();
    }

    #[inline]
    fn read_body(&mut self, id: Id, may_sleep: bool) -> Vec3 {
        let node = &mut self.nodes[id];
        let (Some(actor), Some(body)) = (&mut node.actor, &mut node.parts.body) else { return Vec3::ZERO };
        let (mut pose, (linear, angular)) = (actor.pose(), actor.velocity());
        if !(PLACE.holds(&pose.position) && pose.rotation.is_finite() && linear.is_finite() && angular.is_finite()) {
            self.stop_runaway(id);
            return Vec3::ZERO;
        }
        (body.velocity, body.angular_velocity) = (linear, angular);
        if body.lock != LockedAxes::NONE {
            // PhysX keeps the body from moving on a locked axis, but leaves it the velocity that contacts gave it.
            (body.velocity, body.angular_velocity) = body.lock.constrain(linear, angular);
            actor.set_velocity(body.velocity, body.angular_velocity);
        }
        // PhysX keeps a contact's points from step to step, and those of a rolling barrel dwindle to one, on which it
        // rocks. A teleport has them all found anew.
        let mut anew = node.has_rim && angular.length_squared() > 1e-4;
        // Slower than this, the change is lost in the solver's own errors.
        if node.tumbles && angular.length_squared() * self.dt > 1e-3 {
            let (centre, axes, moments) = actor.inertia();
            let (spin, tip) = precess(angular, pose.rotation * axes, moments, self.dt);
            body.angular_velocity = spin;
            actor.set_velocity(linear, spin);
            if let Some(tip) = tip {
                let rotation = (tip * pose.rotation).normalize();
                (pose.position, pose.rotation) =
                    (pose.position + (pose.rotation * centre - rotation * centre), rotation);
                anew = true;
            }
        }
        if anew {
            actor.teleport(&pose);
            self.edited = true;
        }
        let swing = 2.0 * node.arm * (pose.rotation - node.world.rotation).length();
        if pose.position.distance(node.world.position) + swing > 0.5 * node.thickness {
            self.fast.push(id);
        }
        let (linear, angular) = (body.velocity, body.angular_velocity);
        if !(RATE.holds(&linear) && RATE.holds(&angular)) {
            (body.velocity, body.angular_velocity) = (bounded(linear, limits::SPEED), bounded(angular, limits::SPEED));
        }
        if may_sleep {
            self.disturb_leap(id, pose.position);
        }
        self.move_to(id, pose);
        linear
    }

    /// Ends the step of a dynamic body at another pose than PhysX did, once that has been read back. Call
    /// [`Self::propagate_transforms`] once all are in place.
    pub fn correct_pose(&mut self, id: Id, pose: Transform) {
        self.nodes[id].actor.iter_mut().for_each(|actor| actor.teleport(&pose));
        self.move_to(id, pose);
        self.edited = true;
    }

    /// Mends the velocities that PhysX has given a dynamic body. Unlike a push, it does not put off sleep.
    pub fn correct_velocity(&mut self, id: Id, linear: Vec3, angular: Vec3) {
        let node = &mut self.nodes[id];
        let (Some(actor), Some(body)) = (&mut node.actor, &mut node.parts.body) else { return };
        if !actor.is_sleeping() {
            let [linear, angular] = [linear, angular].map(|velocity| bounded(velocity, limits::SPEED));
            (body.velocity, body.angular_velocity) = body.lock.constrain(linear, angular);
            actor.set_velocity(body.velocity, body.angular_velocity);
            self.output.changed.push(id);
        }
    }

    /// Puts a body that left the range of good values back where it last was, asleep.
    #[cold]
    fn stop_runaway(&mut self, id: Id) {
        let node = &mut self.nodes[id];
        let (Some(actor), Some(body)) = (&mut node.actor, &mut node.parts.body) else { return };
        actor.teleport(&node.world);
        actor.set_velocity(Vec3::ZERO, Vec3::ZERO);
        (body.velocity, body.angular_velocity) = (Vec3::ZERO, Vec3::ZERO);
        self.work.pushes.push((id, Push::Sleep));
        self.output.changed.push(id);
        self.set_fault(id, Some(runaway()));
    }
}
