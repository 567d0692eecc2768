//! How a change of a vehicle reaches the simulation.

use glam::Vec3;
use hecs::Entity;
use serde::{Deserialize, Serialize};

use super::{Vehicle, VehicleMemory};
use crate::Invalid;
use crate::components::extra::{Extra, StoredEdit};
use crate::components::table::Repair;
use crate::rules::Faults;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum VehicleEdit {
    /// A driver's comes in every step, so it allocates nothing and takes little room in a recording.
    Controls([f32; 4]),
    /// Its memory is blank, unless one was assigned.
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
            &Self::Controls(controls) => [vehicle.throttle, vehicle.brake, vehicle.steer, vehicle.handbrake] = controls,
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
    /// Without what takes memory of its own.
    fn flat(&self) -> Self {
        Self { engine: None, wheels: Vec::new(), memory: VehicleMemory::default(), ..*self }
    }

    fn has_parts_of(&self, other: &Self) -> bool {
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
        let (mut new, same_parts) = (self.flat(), self.has_parts_of(old));
        if !same_parts {
            (new.wheels, new.engine) = (self.wheels.clone(), self.engine.clone());
        }
        new.repair(old, faults);
        let Self { throttle, brake, steer, handbrake, .. } = new;
        let is_as_before = (same_parts || new.has_parts_of(old))
            && new.flat() == Self { throttle, brake, steer, handbrake, ..old.flat() };
        if is_as_before && good.is_some() && assigned.is_none() {
            return (new.flat() != old.flat()).then_some(VehicleEdit::Controls([throttle, brake, steer, handbrake]));
        }
        if same_parts {
            (new.wheels, new.engine) = (old.wheels.clone(), old.engine.clone());
        }
        Some(Self { memory: assigned.unwrap_or_default(), ..new }.into())
    }

    fn validate_stored(&self) -> Result<(), Invalid> {
        self.first_fault().and(self.memory.validate())
    }

    fn take_results(&mut self, simulated: &Self) {
        self.memory.clone_from(&simulated.memory);
    }

    fn keep_writes(&mut self, before: &Self, written: &Self) {
        if written.memory != before.memory {
            self.memory.clone_from(&written.memory);
        }
    }

    fn shift_origin(&mut self, to: Vec3) {
        self.memory.contacts().for_each(|contact| contact.point -= to);
    }

    fn map_entities(&mut self, map: &mut dyn FnMut(&mut Entity)) {
        self.memory.contacts().for_each(|contact| map(&mut contact.entity));
    }
}
