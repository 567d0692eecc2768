//! Vehicles.
//!
//! Each step finds the [`ground`] under each wheel, works out the [`steering`] and the [`drivetrain`], and solves the
//! springs and tyres together against the [`chassis`] ([`solver`]). PhysX is given the result as an acceleration.
//! [`step`] puts them in order.

mod alone;
mod chassis;
mod disc;
mod drivetrain;
mod followers;
mod ground;
mod solver;
mod steering;
mod step;

use std::collections::BTreeMap;

use self::chassis::Chassis;
use self::ground::Patches;
use self::step::Scratch;
use super::feature::Feature;
use crate::bodies::{Bodies, Burdens, Dirty, Id};
use crate::components::VehicleEdit;
use crate::{Cause, Vehicle};

/// A sleeper looks at the ground once in so many steps, and in each one while that moves.
const GLANCE: u64 = 8;

#[derive(Default)]
pub(crate) struct Vehicles {
    /// Each with the ground that was last copied for it, on which no result depends.
    all: BTreeMap<Id, Patches>,
    burdens: Burdens,
    scratch: Scratch,
}

impl Feature for Vehicles {
    type State = Burdens;

    fn relist(&mut self, bodies: &Bodies, id: Id) {
        let has_wheels = |vehicle: &Vehicle| !vehicle.wheels.is_empty();
        if bodies.get(id).and_then(|node| node.parts.vehicle.as_deref()).is_some_and(has_wheels) {
            self.all.entry(id).or_default();
        } else if !self.all.is_empty() {
            self.all.remove(&id);
        }
    }

    fn state(&self) -> Burdens {
        self.burdens.clone()
    }

    fn restore(_: &mut Bodies, burdens: &Burdens) -> Self {
        Self { burdens: burdens.clone(), ..Self::default() }
    }
}

impl Vehicles {
    pub fn edit(&self, bodies: &mut Bodies, id: Id, new: Option<&VehicleEdit>) {
        let own = &mut bodies.parts_mut(id).vehicle;
        let had_wheels = own.as_ref().map(|vehicle| vehicle.wheels.len());
        match new {
            Some(new) => new.apply_to(own.get_or_insert_default()),
            None => *own = None,
        }
        if had_wheels != own.as_ref().map(|vehicle| vehicle.wheels.len()) {
            bodies.mark(id, Dirty::LISTED);
        }
        bodies.wake(id);
    }

    /// Pushes each vehicle and what it stands on through the coming step. Either may wake.
    pub fn drive(&mut self, bodies: &mut Bodies) {
        let Self { all, burdens, scratch } = self;
        for (&id, patches) in all {
            let Some(chassis) = Chassis::of(bodies, id) else { continue };
            let Some(mut vehicle) = bodies.parts_mut(id).vehicle.take() else { continue };
            let (asleep, is_driven) = (bodies[id].awake().is_none(), step::is_driven(&vehicle));
            let is_due = (bodies.tick() + u64::from(id)).is_multiple_of(GLANCE);
            let steps = !asleep || is_driven || scratch.is_disturbed(bodies, &vehicle, &chassis, is_due, patches);
            if steps {
                if asleep || is_driven {
                    bodies.wake(id);
                }
                let change = scratch.step(bodies, &mut vehicle, &chassis, patches, bodies.dt());
                bodies.credit_acceleration(id, Cause::Wheels, None, change);
                bodies.accelerate(id, change);
            }
            let is_lively = is_driven || chassis.velocity.length() > 2.0 * bodies.settings().solver.sleep_speed;
            step::press_on_ground(bodies, &vehicle, &chassis, steps && is_lively, burdens);
            if steps || step::halt(&mut vehicle) {
                followers::place(bodies, id, &vehicle);
                bodies.publish(id);
            }
            bodies.parts_mut(id).vehicle = Some(vehicle);
        }
        burdens.end_step(bodies);
    }
}
