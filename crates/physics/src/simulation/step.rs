//! The order of a step, and of a flush. Nothing else decides when a feature acts.

use super::Simulation;
use crate::bodies::{Bodies, influences};
use crate::features::Breaking;
use crate::px;
use crate::stats::{Phase, Timer};

impl Simulation {
    /// Counts a step, and simulates it if there is a `dt`.
    pub fn step(&mut self, dt: Option<f32>) {
        let _access = px::Access::take();
        let mut timer = Timer::start(if dt.is_some() { Phase::Characters } else { Phase::Edits });
        self.bodies.begin_step();
        self.features.breaking.begin_step(self.bodies.events_mut(), dt.is_some());
        self.features.contacts.emit_closed(self.bodies.events_mut());
        self.features.sensors.emit_closed(self.bodies.events_mut());
        match dt {
            Some(dt) => {
                self.features.structures.begin_step();
                self.move_what_moves_itself(dt);
                timer.switch_to(Phase::Forces);
                self.push_awake_bodies();
                self.solve(&mut timer);
                timer.switch_to(Phase::Review);
                self.react();
            }
            None => {
                self.bodies.stand_still();
                self.flush();
                self.bodies.refresh_sleep();
                self.rebuild_if_cheaper(true);
            }
        }
        self.bodies.end_step(dt.is_some());
        self.times = timer.finish();
    }

    /// Kinematic bodies, characters and motors go first, since they may push and wake the rest.
    fn move_what_moves_itself(&mut self, dt: f32) {
        if self.features.crowds.retry(&mut self.bodies) {
            self.flush();
        }
        let Self { bodies, features, .. } = self;
        if bodies.set_dt(dt) {
            features.joints.update_dt(bodies);
        }
        bodies.align_locks();
        features.motion.integrate_kinematics(bodies);
        features.characters.step_all(bodies);
        features.joints.prepare(bodies);
        bodies.apply_forces();
        self.flush();
    }

    /// Each of these acts on whatever is awake by then, and may wake more.
    fn push_awake_bodies(&mut self) {
        let Self { bodies, dynamics, features, .. } = self;
        bodies.refresh_sleep();
        features.fields.apply(bodies, |bodies, pairs| features.vehicles.find_sensors(bodies, pairs));
        bodies.refresh_sleep();
        features.vehicles.drive(bodies);
        bodies.end_unused_supports();
        bodies.refresh_sleep();
        features.water.apply(bodies);
        bodies.refresh_sleep();
        bodies.activate_surroundings(|bodies, id| {
            dynamics.node_changed(bodies, id);
            features.node_changed(bodies, id);
        });
        features.motion.accelerate(bodies);
    }

    /// Runs PhysX's step, and reads it back with corrections.
    fn solve(&mut self, timer: &mut Timer) {
        timer.switch_to(Phase::Solver);
        let Self { bodies, dynamics, features, reports, .. } = self;
        features.joints.begin_solve(bodies);
        dynamics.prepare(bodies);
        features.joints.note_resting_loads(bodies);
        let modify = |bodies: &Bodies, patch: &mut px::ContactPatch<'_>| {
            if !patch.is_requested() {
                return dynamics.impacts.modify(bodies, patch);
            }
            features.surfaces.modify(bodies, patch);
            if features.characters.modify(bodies, patch) {
                dynamics.impacts.modify(bodies, patch);
                Breaking::modify(bodies, patch);
            }
        };
        bodies.run_physx(&modify, reports);
        features.joints.keep_resting_loads(bodies);

        timer.switch_to(Phase::Contacts);
        // Until the corrections are applied, the nodes have their poses and velocities from before the step.
        influences::record_solver(bodies, reports, |bodies, id| features.joints.load_at(bodies, id));
        features.surfaces.store_one_way_contacts();
        let corrections = dynamics.measure(bodies, reports);
        features.breaking.find_blows(bodies, reports);
        features.surfaces.find_kicks(bodies, reports);
        features.contacts.measure_speeds(bodies, reports);
        features.joints.note_energies(bodies);
        corrections.apply(bodies, reports);
        features.joints.end_solve(bodies, reports);
        features.breaking.give_way(bodies);
        features.structures.measure_loads(bodies, reports, features.characters.ids());
        features.contacts.update(bodies, reports);
        bodies.refresh_sleep();
    }

    /// Acts on the results of the step.
    fn react(&mut self) {
        self.features.surfaces.apply_kicks(&mut self.bodies);
        self.features.joints.remove_broken(&mut self.bodies);
        self.flush();
        self.bodies.refresh_sleep();
        self.dynamics.review_islands(&mut self.bodies);
        let Self { bodies, dynamics, features, .. } = self;
        features
            .sensors
            .update(bodies, &dynamics.impacts, |bodies, pairs| features.vehicles.find_sensors(bodies, pairs));
    }

    /// Brings PhysX and the features up to date with what has been marked.
    pub(super) fn flush(&mut self) {
        let Self { bodies, dynamics, features, .. } = self;
        if !bodies.needs_flush() {
            return;
        }
        features.crowds.release_edited(bodies);
        bodies.flush_actors(&mut |bodies, end| features.joints.release_joints(bodies, end));
        if features.crowds.enforce_budget(bodies) {
            bodies.flush_actors(&mut |bodies, end| features.joints.release_joints(bodies, end));
        }
        features.joints.flush(bodies);
        bodies.clear_marks(|bodies, id| {
            dynamics.node_changed(bodies, id);
            features.node_changed(bodies, id);
        });
        if bodies.flush_pushes() {
            features.contacts.close_parked(bodies);
        }
        features.flushed(bodies);
        bodies.end_flush();
    }
}
