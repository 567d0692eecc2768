//! What the simulation does beside plain bodies. Each feature owns its state, and none knows of another.
//!
//! The calls that all features share are in [`Feature`]. `simulation/step.rs` says when each one acts in a step.

mod breaking;
mod characters;
mod contacts;
mod crossings;
mod crowds;
mod feature;
mod fields;
mod joints;
mod motion;
mod origin;
mod sensors;
mod structures;
mod surfaces;
mod vehicles;
mod water;

use glam::Vec3;
use hecs::Entity;
use serde::{Deserialize, Serialize};

pub(crate) use self::breaking::{Announcement, Breaking, Overload};
use self::feature::Feature;
pub use self::joints::JointState;
pub(crate) use self::structures::{Due, LoosePart, anchor_outlines};
use crate::Invalid;
use crate::bodies::{Bodies, Id};

macro_rules! features {
    ($($name:ident: $type:ty,)*) => {
        #[derive(Default)]
        pub(crate) struct Features {
            $(pub $name: $type,)*
        }

        /// Each feature's part of a snapshot.
        #[derive(Clone, Default, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub(crate) struct FeatureStates {
            $(#[serde(skip_serializing_if = "is_blank")] pub $name: <$type as Feature>::State,)*
        }

        impl Features {
            pub fn node_changed(&mut self, bodies: &Bodies, id: Id) {
                $(self.$name.node_changed(bodies, id);)*
            }

            pub fn flushed(&mut self, bodies: &Bodies) {
                $(self.$name.flushed(bodies);)*
            }

            pub fn shift_origin(&mut self, to: Vec3) {
                $(self.$name.shift_origin(to);)*
            }

            pub fn state(&self) -> FeatureStates {
                FeatureStates { $($name: self.$name.state(),)* }
            }

            pub fn restore(bodies: &mut Bodies, states: &FeatureStates) -> Self {
                Self { $($name: Feature::restore(bodies, &states.$name),)* }
            }
        }

        impl FeatureStates {
            pub fn map_entities(&mut self, map: &mut dyn FnMut(&mut Entity)) {
                $(<$type>::map_entities(&mut self.$name, map);)*
            }

            pub fn validate(&self) -> Result<(), Invalid> {
                $(<$type>::validate(&self.$name)?;)*
                Ok(())
            }
        }
    };
}

features! {
    motion: motion::ScriptedMotion,
    characters: characters::Characters,
    vehicles: vehicles::Vehicles,
    joints: joints::Joints,
    fields: fields::Fields,
    water: water::Water,
    surfaces: surfaces::Surfaces,
    contacts: contacts::Contacts,
    sensors: sensors::Sensors,
    crowds: crowds::Crowds,
    origin: origin::Origin,
    breaking: breaking::Breaking,
    structures: structures::Structures,
}

fn is_blank<T: Default + PartialEq>(state: &T) -> bool {
    *state == T::default()
}
