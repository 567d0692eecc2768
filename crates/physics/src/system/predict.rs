//! One character or vehicle apart from the rest, for a client that replays its inputs after a correction.

use glam::{Quat, Vec3};
use hecs::{Entity, World};
use serde::{Deserialize, Serialize};

use super::PhysicsSystem;
use crate::components::VehicleMemory;
use crate::components::character_state::Memory;
use crate::components::extra::Extra;
use crate::rules::{Faults, RATE};
use crate::{Character, Error, Invalid, RigidBody, Transform, TransformComponent, Vehicle, px};

/// All that a step changes of a [`Character`] or a [`Vehicle`], without its settings and its controls.
///
/// It names no entity, so a server can send it through serde to a client that has the same settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ControllerState {
    /// As in its transform.
    pub position: Vec3,
    /// As in its transform.
    pub rotation: Quat,
    /// That of its [`Character`], or of a vehicle's body.
    pub velocity: Vec3,
    /// Of a vehicle's body.
    pub angular_velocity: Vec3,
    memory: Remembered,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Remembered {
    Character(Memory),
    Vehicle(VehicleMemory),
}

impl std::fmt::Debug for Remembered {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if matches!(self, Self::Character(_)) { "Character" } else { "Vehicle" })
    }
}

type Controller<'a, T> = (&'a mut T, Option<&'a mut Character>, Option<(&'a mut Vehicle, &'a mut RigidBody)>);

fn no_controller() -> Invalid {
    Invalid::new("entity", "is not a character, or a vehicle with a dynamic body, that has been synced")
}

impl<T: TransformComponent> PhysicsSystem<T> {
    /// As the entity's components have it now, which between the halves of a step is from before that.
    /// `None` unless it is a character, or a vehicle with a body.
    pub fn controller_state(&self, world: &World, entity: Entity) -> Option<ControllerState> {
        let Transform { position, rotation, .. } = world.get::<&T>(entity).ok()?.to_transform();
        let (velocity, angular_velocity, memory) = if let Ok(character) = world.get::<&Character>(entity) {
            let mut memory = character.state.portable();
            memory.ground.iter_mut().for_each(|ground| ground.entity = Entity::DANGLING);
            (character.velocity, Vec3::ZERO, Remembered::Character(memory))
        } else {
            let (vehicle, body) = (world.get::<&Vehicle>(entity).ok()?, world.get::<&RigidBody>(entity).ok()?);
            (body.velocity, body.angular_velocity, Remembered::Vehicle(vehicle.memory.portable()))
        };
        Some(ControllerState { position, rotation, velocity, angular_velocity, memory })
    }

    /// Writes `state` into the entity's components. One with a bad value, or of the other kind, changes nothing.
    pub fn set_controller_state(
        &self,
        world: &mut World,
        entity: Entity,
        state: &ControllerState,
    ) -> Result<(), Error> {
        self.refuse_amid_step(world, entity)?;
        let (own, character, vehicle) =
            world.query_one_mut::<Controller<'_, T>>(entity).map_err(|_| no_controller())?;
        let transform = Transform { position: state.position, rotation: state.rotation, ..own.to_transform() };
        transform.validate()?;
        Faults::first(|faults| {
            faults.test("velocity", &state.velocity, &RATE)
                && faults.test("angular_velocity", &state.angular_velocity, &RATE)
        })?;
        match (&state.memory, character, vehicle) {
            (Remembered::Character(memory), Some(character), _) => {
                memory.validate()?;
                let (mut memory, own) = (memory.portable(), character.state.ground);
                memory.ground.iter_mut().zip(own).for_each(|(ground, own)| ground.entity = own.entity);
                (*character.state, character.velocity) = (memory, state.velocity);
            }
            (Remembered::Vehicle(memory), None, Some((vehicle, body))) => {
                memory.validate()?;
                (vehicle.memory, body.velocity, body.angular_velocity) =
                    (memory.portable(), state.velocity, state.angular_velocity);
            }
            _ => return Err(Invalid::new("state", "is of another kind of controller than the entity has").into()),
        }
        own.set_transform(transform);
        Ok(())
    }

    /// Moves one character or vehicle by its controls for one [`dt`](Self::dt), and changes only its own components.
    /// The next [`fixed_update`](Self::fixed_update) takes those in as it does any edit.
    ///
    /// All else stands as it was last synced, and is not pushed. A vehicle feels no joints or fields, and its body stops
    /// at a wall with no bounce or turn. It is an error if the entity has a bad value, or has never been synced.
    #[doc(alias = "predict", alias = "resimulate", alias = "reconcile")]
    pub fn step_alone(&self, world: &mut World, entity: Entity) -> Result<(), Error> {
        self.refuse_amid_step(world, entity)?;
        let (bodies, features, _access) = (self.bodies(), self.simulation.features(), px::Access::take());
        let (id, node) = self.placed(entity).ok_or_else(no_controller)?;
        let (own, character, vehicle) =
            world.query_one_mut::<Controller<'_, T>>(entity).map_err(|_| no_controller())?;
        let local = own.to_transform();
        local.validate()?;
        let local = Transform {
            rotation: if local.rotation.is_normalized() { local.rotation } else { local.rotation.normalize() },
            ..local
        };
        let parent =
            node.parts.parent.map(|parent| &bodies[parent]).filter(|parent| parent.placed).map(|parent| parent.world);
        let before = parent.map_or(local, |parent| (parent * local).clamped());
        let after = match (character, vehicle) {
            (Some(character), _) => {
                character.validate_stored()?;
                features.characters.step_alone(bodies, id, character, before)
            }
            (None, Some((vehicle, body))) => {
                vehicle.validate_stored().and(body.validate())?;
                features.vehicles.step_alone(bodies, id, vehicle, body, before).ok_or_else(no_controller)?
            }
            (None, None) => return Err(no_controller().into()),
        };
        own.set_transform(parent.map_or(after, |parent| after.relative_to(&parent)).with_scale(local.scale));
        Ok(())
    }
}
