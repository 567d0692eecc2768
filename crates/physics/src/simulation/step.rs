//! The order of a step.

use super::Simulation;
use crate::px;

impl Simulation {
    /// Counts a step, and simulates it if there is a `dt`.
    pub fn step(&mut self, dt: Option<f32>) {
        let _access = px::Access::take();
        self.bodies.begin_step();
        self.features.contacts.emit_closed(self.bodies.events_mut());
        self.features.sensors.emit_closed(self.bodies.events_mut());
        match dt {
            Some(dt) => self.simulate(dt),
            None => {
                self.bodies.stand_still();
                self.flush();
                self.bodies.refresh_sleep();
                self.rebuild_if_cheaper(true);
            }
        }
        self.bodies.close_influences(dt.is_some());
        self.bodies.end_step();
    }

    fn simulate(&mut self, dt: f32) {
        if self.features.crowds.retry(&mut self.bodies) {
            self.flush();
        }

        let Self { bodies, features, .. } = self;
        if bodies.set_dt(dt) {
            features.joints.retime(bodies);
        }

        bodies.align_locks();

        // What moves by itself moves first, and may push and wake the rest.
        features.motion.integrate_kinematics(bodies);
        features.characters.walk(bodies);
        features.joints.prepare(bodies);
        bodies.apply_forces();
        self.flush();

        // These act on whatever is awake by now.
        let Self { bodies, features, reports, .. } = self;
        bodies.refresh_sleep();
        features.vehicles.drive(bodies);
        bodies.refresh_sleep();
        features.fields.apply(bodies);
        bodies.refresh_sleep();
        bodies.set_stage(|bodies, id| features.node_changed(bodies, id));
        features.motion.accelerate(bodies);
        features.ccd.foresee_swings(bodies);
        features.stacks.survey_new(bodies);

        bodies.run_physx(&|bodies, patch| features.surfaces.modify(bodies, patch), reports);

        // Until they are read back, the nodes have the poses and velocities from before the step.
        bodies.credit_solver(reports, |bodies, id| features.joints.load_at(bodies, id));
        features.surfaces.note_supports();
        features.ccd.refresh_swept(bodies, reports);
        features.tunnelling.note_swept(bodies, reports);
        features.bounces.find(bodies, reports);
        features.rolling.find(bodies, reports);
        features.surfaces.find_kicks(bodies, reports);
        features.contacts.update(bodies, reports);
        bodies.read_back();

        // What PhysX gets wrong or leaves out is put right.
        features.bounces.limit(bodies);
        features.tunnelling.prevent(bodies);
        features.rolling.brake(bodies);
        bodies.refresh_sleep();
        features.stacks.survey_moving(bodies);
        features.surfaces.kick(bodies);
        features.joints.remove_broken(bodies);
        self.flush();
        self.bodies.refresh_sleep();
        self.features.sensors.update(&mut self.bodies);
    }

    /// Brings PhysX and the features up to date with what has been marked.
    pub(super) fn flush(&mut self) {
        let Self { bodies, features, .. } = self;
        if !bodies.needs_flush() {
            return;
        }
        features.crowds.release_edited(bodies);
        bodies.flush_actors(&mut |bodies, end| features.joints.release_joints(bodies, end));
        if features.crowds.enforce_budget(bodies) {
            bodies.flush_actors(&mut |bodies, end| features.joints.release_joints(bodies, end));
        }
        features.joints.flush(bodies);
        bodies.clear_marks(|bodies, id| features.node_changed(bodies, id));
        // In this order, so that a body which is put to sleep is not woken by the same batch.
        bodies.wake_disturbed();
        if bodies.apply_pushes() {
            features.contacts.close_parked(bodies);
        }
        features.flushed(bodies);
        bodies.end_flush();
    }
}
