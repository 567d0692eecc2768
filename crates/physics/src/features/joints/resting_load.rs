//! Has a sleeping joint report the load that it bore at rest.
//!
//! PhysX solves an island once more after its bodies have been stopped for sleep. It drops the motion of that step, but
//! not the joints' forces, which the sudden stop has changed.

use super::Joints;
use crate::bodies::Bodies;
use crate::px;

impl Joints {
    /// Notes the loads of the joints whose bodies are due to fall asleep in the coming step.
    pub fn note_resting_loads(&mut self, bodies: &mut Bodies) {
        bodies.take_stopped(&mut self.stopped);
        self.stopped.retain(|&body| bodies.has_joints() && bodies.get(body).is_some());
        for &body in &self.stopped {
            bodies.joints_of(body, |joint| {
                if let Some(constraint) = self.constraints.get_mut(&joint) {
                    constraint.previous_load = constraint.load();
                }
            });
        }
    }

    /// Goes back to those loads, where the bodies did fall asleep.
    pub fn keep_resting_loads(&mut self, bodies: &Bodies) {
        for body in self.stopped.drain(..) {
            if bodies[body].actor.as_ref().is_some_and(px::Actor::is_sleeping) {
                bodies.joints_of(body, |joint| {
                    if let Some(constraint) = self.constraints.get_mut(&joint) {
                        constraint.joint.forget_results();
                    }
                });
            }
        }
    }
}
