//! One step.

use std::mem::take;
use std::sync::{Mutex, PoisonError};

use glam::{Quat, Vec3};

use super::forces::bounded;
use super::surfaces::Surfaces;
use super::{Id, Simulation};
use crate::components::Push;
use crate::components::rules::{PLACE, RATE};
use crate::{Invalid, LockedAxes, Transform, limits, px};

impl Simulation {
    /// Counts a step, and simulates it if there is a `dt`.
    pub fn step(&mut self, dt: Option<f32>) {
        let _access = px::Access::take();
        self.output.events.clear();
        self.active.clear();
        self.contacts.emit_closed(&mut self.output.events);
        self.sensors.emit_closed(&mut self.output.events);
        match dt {
            Some(dt) => self.simulate(dt),
            None => self.stand_still(),
        }
        self.step += 1;
    }

    fn simulate(&mut self, dt: f32) {
        self.set_dt(dt);
        self.cruise();
        self.move_characters();
        self.run_motors();
        self.apply_forces();
        self.settle();
        self.refresh_sleep();
        self.apply_fields();
        self.refresh_sleep();
        self.apply_accelerations();

        self.run_physx();

        self.end_pushes();
        self.refresh_swept();
        self.find_kicks();
        self.update_contacts();
        self.read_back();
        self.refresh_sleep();
        self.kick();
        self.break_joints();
        self.settle();
        self.refresh_sleep();
        self.update_sensors();
    }

    fn stand_still(&mut self) {
        self.forces.clear();
        self.pushed.sort_unstable();
        self.pushed.dedup();
        let (mut aimed, tick) = (take(&mut self.aimed), self.tick());
        aimed.sort_unstable();
        aimed.dedup();
        for id in aimed {
            let Some(node) = self.nodes.get_mut(id) else { continue };
            node.set_world(node.world, tick, false);
            self.move_actor(id, true);
        }
        self.settle();
        self.refresh_sleep();
        self.sensors.stir_all();
    }

    /// Moves the kinematic bodies that have a velocity.
    fn cruise(&mut self) {
        let cruising = take(&mut self.roles.cruising);
        for &id in &cruising {
            let node = &self.nodes[id];
            let Some(body) = node.parts.body else { continue };
            let (linear, angular) = body.lock.constrain(body.velocity, body.angular_velocity);
            let turn = Quat::from_scaled_axis(angular * self.dt);
            let pose = Transform::from_position(node.world.position + linear * self.dt)
                .with_rotation(turn * node.world.rotation);
            self.move_to(id, pose.tamed());
            self.move_actor(id, false);
            // At once, so that one such body inside another gets both moves.
            self.carry();
        }
        self.roles.cruising = cruising;
    }

    fn run_physx(&mut self) {
        if self.modifies && take(&mut self.edited) {
            // Contact modification queries the scene, and must not be the one to read the edited shapes.
            self.scene.flush();
        }
        let now_supported = Mutex::new(take(&mut self.work.supported));
        let surfaces =
            Surfaces { nodes: &self.nodes, tick: self.tick(), dt: self.dt, supported: &self.supported, now_supported };
        let modify = &|scene: &px::Scene, patch: &mut px::Patch<'_>| surfaces.modify(scene, patch);
        let hooks = px::Hooks { modify, reports: &mut self.work.reports, stirred: &mut self.stirred };
        self.scene.simulate(self.dt, hooks, &mut self.active);
        self.scene.renew_trees(self.active.len() + self.aimed.len());
        self.aimed.clear();
        let mut supported = surfaces.now_supported.into_inner().unwrap_or_else(PoisonError::into_inner);
        supported.sort_unstable();
        supported.dedup();
        self.work.supported = std::mem::replace(&mut self.supported, supported);
        self.work.supported.clear();
    }

    fn read_back(&mut self) {
        let (active, mut slow) = (take(&mut self.active), take(&mut self.work.more_ids));
        let still = self.settings.solver.sleep_speed * self.settings.solver.sleep_speed;
        // As it is now, so that the order of the list does not matter.
        let may_sleep = self.may_sleep;
        for &id in &active {
            let before = self.nodes[id].parts.body.as_ref().map_or(0.0, |body| body.velocity.length_squared());
            let after = self.read_body(id, may_sleep).length_squared();
            if (1e-8..still).contains(&after) {
                slow.push(id);
            } else if after > 4.0 * before.max(still) {
                self.keep_jolted(id);
            }
            self.watch_rest(id);
        }
        // One that has just fallen asleep is not listed as active, and has its last pose to give.
        self.stirred.sort_unstable();
        self.stirred.dedup();
        for index in 0..self.stirred.len() {
            let id = self.stirred[index];
            let dozed =
                |node: &super::Node| node.awake().is_some() && node.actor.as_ref().is_some_and(px::Actor::is_sleeping);
            if self.nodes.get(id).is_some_and(dozed) {
                self.read_body(id, may_sleep);
            }
        }
        self.active = active;
        slow.drain(..).for_each(|id| self.keep_drifting(id));
        self.work.more_ids = slow;
        self.carry();
    }

    #[inline]
    fn read_body(&mut self, id: Id, may_sleep: bool) -> Vec3 {
        let node = &mut self.nodes[id];
        let (Some(actor), Some(body)) = (&mut node.actor, &mut node.parts.body) else { return Vec3::ZERO };
        let (pose, (linear, angular)) = (actor.pose(), actor.velocity());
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
        let fault =
            Invalid::new("position", "ran out of the range of ±1e7 m in the simulation, so the body was stopped");
        if self.faults.insert(id, fault.clone()).as_ref() != Some(&fault) {
            self.report(id, fault);
        }
    }
}
