//! Joints: which there are ([`records`]), what each asks of PhysX ([`lower`]), and PhysX's own ([`constraints`]).

mod constraints;
mod lower;
mod records;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use self::constraints::Constraint;
use super::feature::{Feature, enlist};
use crate::Event;
use crate::bodies::{Bodies, Id};

#[derive(Default)]
pub(crate) struct Joints {
    /// Of each node whose joint is in the scene.
    constraints: FxHashMap<Id, Constraint>,
    /// Those that can break or have a running motor.
    lively: BTreeSet<Id>,
    /// Two bodies, and a joint that has been made or released between them since the last settle.
    remade: Vec<([Id; 2], Id)>,
}

impl Feature for Joints {
    type State = ();

    fn relist(&mut self, bodies: &Bodies, id: Id) {
        let record = bodies.get(id).and_then(|node| node.parts.joint.as_deref());
        let is_lively = record.is_some_and(|record| {
            let breaks = record.joint.break_force.or(record.joint.break_torque).is_some();
            self.constraints.get(&id).is_some_and(|constraint| breaks || constraint.joint.has_running_motor())
        });
        enlist(&mut self.lively, id, is_lively);
    }

    fn shift_origin(&mut self, to: glam::Vec3) {
        self.constraints.values_mut().for_each(|constraint| constraint.joint.shift_origin(to));
    }

    fn restore(bodies: &mut Bodies, _: &()) -> Self {
        let mut joints = Self::default();
        for id in 0..bodies.end() {
            if bodies.get(id).is_some_and(|node| node.parts.joint.is_some()) {
                // Only in a damaged file is an end missing.
                let record = bodies.parts_mut(id).joint.take().filter(|record| records::has_ends(bodies, record));
                joints.edit(bodies, id, record);
            }
        }
        joints
    }
}

impl Joints {
    /// The force and the torque that a joint put on `a` in the last step.
    pub fn load(&self, id: Id) -> [glam::Vec3; 2] {
        self.constraints.get(&id).map(|constraint| constraint.joint.load()).unwrap_or_default()
    }

    /// Keeps the bodies of running motors awake, however slowly they turn, until they reach a limit.
    pub fn run_motors(&mut self, bodies: &mut Bodies) {
        for id in &self.lively {
            let (Some(record), Some(constraint)) = (&bodies[*id].parts.joint, self.constraints.get_mut(id)) else {
                continue;
            };
            if constraint.joint.has_running_motor() && constraint.joint.run_motor(bodies.dt()) {
                record.ends().for_each(|end| bodies.wake(bodies.body_of(end)));
            }
        }
    }

    pub fn remove_broken(&mut self, bodies: &mut Bodies) {
        let is_broken = |id: &Id| self.constraints.get(id).is_some_and(|constraint| constraint.joint.is_broken());
        let broken: Vec<Id> = self.lively.iter().copied().filter(is_broken).collect();
        for id in broken {
            let Some((node, record)) = bodies.get(id).and_then(|node| Some((node, node.parts.joint.as_ref()?))) else {
                continue;
            };
            let event = Event::JointBroke { joint: node.entity, a: record.joint.a, b: record.joint.b };
            bodies.events_mut().push(event);
            self.lose(bodies, id);
        }
    }
}
