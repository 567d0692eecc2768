//! How an edit of a vehicle reaches the simulation.

use glam::Vec3;
use hecs::Entity;
use serde::{Deserialize, Serialize};

use super::{Vehicle, VehicleState};
use crate::Invalid;
use crate::components::extra::{Extra, StoredEdit};
use crate::components::table::Repair;
use crate::rules::Faults;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum VehicleEdit {
    /// Only the throttle, brake, steer and handbrake changed. That can happen in every step, so this variant allocates
    /// nothing and is small in a recording.
    Controls([f32; 4]),
    /// Anything else changed. The vehicle's `memory` is empty, unless the game assigned one.
    Whole(Box<Vehicle>),
}

impl From<Vehicle> for VehicleEdit {
    fn from(vehicle: Vehicle) -> Self {
        Self::Whole(Box::new(vehicle))
    }
}

impl VehicleEdit {
    pub fn apply_to(&self, vehicle: &mut Vehicle) {
        match self {
            &Self::Controls([throttle, brake, steer, handbrake]) => {
                vehicle.throttle = throttle;
                vehicle.brake = brake;
                vehicle.steer = steer;
                vehicle.handbrake = handbrake;
            }
            Self::Whole(new) if new.memory.is_blank() => {
                *vehicle = Vehicle { memory: std::mem::take(&mut vehicle.memory), ..Vehicle::clone(new) }
            }
            Self::Whole(new) => vehicle.clone_from(new),
        }
    }
}

impl StoredEdit for VehicleEdit {
    fn validate_edit(&self) -> Result<(), Invalid> {
        let mut vehicle = Vehicle::default();
        self.apply_to(&mut vehicle);
        vehicle.validate_stored()
    }
}

impl Vehicle {
    /// A copy without the engine, the wheels and the `memory`, so that making it allocates nothing.
    fn scalar_fields(&self) -> Self {
        Self { engine: None, wheels: Vec::new(), memory: VehicleState::default(), ..*self }
    }

    fn has_same_wheels_and_engine(&self, other: &Self) -> bool {
        self.wheels == other.wheels && self.engine == other.engine
    }
}

impl Extra for Vehicle {
    type Edit = VehicleEdit;

    fn edit(&mut self, good: Option<&Self>, faults: &mut Faults) -> Option<VehicleEdit> {
        let defaults = Self::default();
        let old = good.unwrap_or(&defaults);
        let assigned = self.memory.assigned_over(&old.memory);
        self.memory.clone_from(assigned.as_ref().unwrap_or(&old.memory));

        // The wheels and the engine are copied and validated only if they changed.
        let mut new = self.scalar_fields();
        let has_same_parts = self.has_same_wheels_and_engine(old);
        if !has_same_parts {
            new.wheels = self.wheels.clone();
            new.engine = self.engine.clone();
        }
        new.repair(old, faults);

        let Self { throttle, brake, steer, handbrake, .. } = new;
        let is_same_but_for_controls = (has_same_parts || new.has_same_wheels_and_engine(old))
            && new.scalar_fields() == Self { throttle, brake, steer, handbrake, ..old.scalar_fields() };
        if is_same_but_for_controls && good.is_some() && assigned.is_none() {
            return (new.scalar_fields() != old.scalar_fields())
                .then_some(VehicleEdit::Controls([throttle, brake, steer, handbrake]));
        }
        if has_same_parts {
            new.wheels = old.wheels.clone();
            new.engine = old.engine.clone();
        }
        Some(Self { memory: assigned.unwrap_or_default(), ..new }.into())
    }

    fn validate_stored(&self) -> Result<(), Invalid> {
        self.first_fault().and(self.memory.validate())
    }

    fn copy_results(&mut self, simulated: &Self) {
        self.memory.clone_from(&simulated.memory);
    }

    fn keep_writes(&mut self, before: &Self, written: &Self) {
        if written.memory != before.memory {
            self.memory.clone_from(&written.memory);
        }
    }

    fn shift_origin(&mut self, to: Vec3) {
        for contact in self.memory.contacts() {
            contact.point -= to;
        }
    }

    fn map_entities(&mut self, map: &mut dyn FnMut(&mut Entity)) {
        for contact in self.memory.contacts() {
            map(&mut contact.entity);
        }
    }
}
