//! Vehicles.
//!
//! Each step updates the [`steering`] and a two-wheeler's [`balance`]. It finds the [`ground`] under each wheel, the
//! [`walls`] beside it and any [`crest`] ahead, builds a [`contact`] there, and runs the [`drivetrain`]. The [`solver`]
//! then solves all springs and tyres together against the [`chassis`], and PhysX is given the result as an
//! acceleration. [`step`] calls these in order.

mod balance;
mod chassis;
mod contact;
mod crest;
mod drivetrain;
mod followers;
mod ground;
mod predict;
mod sensing;
mod solver;
mod steering;
mod step;
mod walls;
mod wheel_cast;

use std::collections::BTreeMap;

use glam::Vec3;

use self::chassis::Chassis;
use self::ground::GroundCache;
use self::step::Stepper;
use super::feature::{Feature, RetiredPairs};
use crate::bodies::{Bodies, Dirty, Id};
use crate::components::VehicleEdit;
use crate::tuning::vehicles::SLEEP_CAST_INTERVAL;
use crate::{Cause, Vehicle};

#[derive(Default)]
pub(crate) struct Vehicles {
    /// Every vehicle that has wheels, with its cache of nearby ground. The cache never affects a result.
    vehicles: BTreeMap<Id, GroundCache>,
    stepper: Stepper,
}

impl Feature for Vehicles {
    type State = RetiredPairs;

    fn node_changed(&mut self, bodies: &Bodies, id: Id) {
        let has_wheels = |vehicle: &Vehicle| !vehicle.wheels.is_empty();
        if bodies.get(id).and_then(|node| node.parts.vehicle.as_deref()).is_some_and(has_wheels) {
            self.vehicles.entry(id).or_default();
        } else if !self.vehicles.is_empty() {
            self.vehicles.remove(&id);
        }
    }
}

impl Vehicles {
    /// Applies an edit to the vehicle of node `id`, or removes the vehicle if `edit` is `None`.
    pub fn edit(&self, bodies: &mut Bodies, id: Id, edit: Option<&VehicleEdit>) {
        let vehicle = &mut bodies.parts_mut(id).vehicle;
        let old_wheel_count = vehicle.as_ref().map(|vehicle| vehicle.wheels.len());
        match edit {
            Some(edit) => edit.apply_to(vehicle.get_or_insert_default()),
            None => *vehicle = None,
        }
        if old_wheel_count != vehicle.as_ref().map(|vehicle| vehicle.wheels.len()) {
            bodies.mark(id, Dirty::FEATURES);
        }
        bodies.wake(id);
    }

    /// Applies the wheels' forces for the coming step to each vehicle and to its ground. This can wake either.
    pub fn drive(&mut self, bodies: &mut Bodies) {
        let Self { vehicles, stepper } = self;
        for (&id, cache) in vehicles {
            let Some(chassis) = Chassis::of(bodies, id) else { continue };
            let Some(mut vehicle) = bodies.parts_mut(id).vehicle.take() else { continue };
            let is_asleep = bodies[id].awake().is_none();
            let has_input = step::has_input(&vehicle);
            // Adding the id spreads the sleeping vehicles' casts over different steps.
            let recast = (bodies.tick() + u64::from(id)).is_multiple_of(SLEEP_CAST_INTERVAL);
            let is_active =
                !is_asleep || has_input || stepper.has_ground_changed(bodies, &vehicle, &chassis, recast, cache);
            let is_moving = has_input || chassis.velocity.linear.length() > 2.0 * bodies.settings().solver.sleep_speed;
            if is_active {
                if is_asleep || has_input {
                    bodies.wake(id);
                }
                let outcome = stepper.step(bodies, &mut vehicle, &chassis, cache, bodies.dt());
                bodies.accelerate(id, Cause::Wheels, None, (outcome.linear_acceleration, outcome.angular_acceleration));
                if let Some(kick) = outcome.kick {
                    bodies.add_velocity(id, Cause::Kick, Some(kick.bumper), (kick.velocity, Vec3::ZERO));
                }
                stepper.push_obstacles(bodies, id, is_moving);
            }
            step::push_ground(bodies, &vehicle, &chassis, is_active && is_moving);
            if is_active || step::stop_wheels(&mut vehicle) {
                followers::update(bodies, id, &vehicle);
                bodies.publish(id);
            }
            bodies.parts_mut(id).vehicle = Some(vehicle);
        }
    }
}
