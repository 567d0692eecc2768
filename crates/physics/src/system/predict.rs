//! Client-side prediction: steps one character or vehicle by itself, to replay its inputs after a correction.

use glam::{Quat, Vec3};
use hecs::{Entity, World};
use serde::{Deserialize, Serialize};

use super::PhysicsSystem;
use crate::components::VehicleState;
use crate::components::character_state::Memory;
use crate::components::extra::Extra;
use crate::rules::{Faults, VELOCITY};
use crate::{Character, Error, Invalid, RigidBody, Transform, TransformComponent, Vehicle, px};

/// The part of a [`Character`] or a [`Vehicle`] that a step changes. It has neither the settings nor the controls.
///
/// It refers to no entity, so a server can send it through serde to a client that has the same settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ControllerState {
    /// The position in the entity's transform.
    pub position: Vec3,
    /// The rotation in the entity's transform.
    pub rotation: Quat,
    /// The velocity of the [`Character`], or of the vehicle's body, in m/s.
    pub velocity: Vec3,
    /// The angular velocity of the vehicle's body, in rad/s. It is zero for a character.
    pub angular_velocity: Vec3,
    memory: ControllerMemory,
}

/// The private state that a controller keeps between steps.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename = "Remembered", rename_all = "snake_case")]
enum ControllerMemory {
    Character(Memory),
    Vehicle(VehicleState),
}

impl std::fmt::Debug for ControllerMemory {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Character(_) => "Character",
            Self::Vehicle(_) => "Vehicle",
        })
    }
}

/// A query for the components of a character or a vehicle.
type Controller<'a, T> = (&'a mut T, Option<&'a mut Character>, Option<(&'a mut Vehicle, &'a mut RigidBody)>);

fn not_a_controller() -> Invalid {
    Invalid::new("entity", "is not a character, or a vehicle with a dynamic body, that has been synced")
}

impl<T: TransformComponent> PhysicsSystem<T> {
    /// Reads the state of a character, or of a vehicle with a body, from its components. `None` for any other entity.
    ///
    /// Between [`begin_update`](Self::begin_update) and [`end_update`](Self::end_update), it is from before the step.
    pub fn controller_state(&self, world: &World, entity: Entity) -> Option<ControllerState> {
        let Transform { position, rotation, .. } = world.get::<&T>(entity).ok()?.to_transform();
        if let Ok(character) = world.get::<&Character>(entity) {
            let mut memory = character.state.portable();
            if let Some(ground) = &mut memory.ground {
                ground.entity = Entity::DANGLING;
            }
            return Some(ControllerState {
                position,
                rotation,
                velocity: character.velocity,
                angular_velocity: Vec3::ZERO,
                memory: ControllerMemory::Character(memory),
            });
        }
        let vehicle = world.get::<&Vehicle>(entity).ok()?;
        let body = world.get::<&RigidBody>(entity).ok()?;
        Some(ControllerState {
            position,
            rotation,
            velocity: body.velocity,
            angular_velocity: body.angular_velocity,
            memory: ControllerMemory::Vehicle(vehicle.memory.portable()),
        })
    }

    /// Writes `state` into the components of a character or a vehicle.
    ///
    /// It is an error, and nothing changes, if `state` has a bad value or is that of the other kind of controller.
    pub fn set_controller_state(
        &self,
        world: &mut World,
        entity: Entity,
        state: &ControllerState,
    ) -> Result<(), Error> {
        self.refuse_during_step(world, entity)?;
        let (component, character, vehicle) =
            world.query_one_mut::<Controller<'_, T>>(entity).map_err(|_| not_a_controller())?;
        let transform = Transform { position: state.position, rotation: state.rotation, ..component.to_transform() };
        transform.validate()?;
        Faults::first(|faults| {
            faults.test("velocity", &state.velocity, &VELOCITY)
                && faults.test("angular_velocity", &state.angular_velocity, &VELOCITY)
        })?;
        match (&state.memory, character, vehicle) {
            (ControllerMemory::Character(memory), Some(character), _) => {
                memory.validate()?;
                let mut memory = memory.portable();
                // The state names no entity, so the character keeps the ground entity that it had.
                if let (Some(ground), Some(old_ground)) = (&mut memory.ground, character.state.ground) {
                    ground.entity = old_ground.entity;
                }
                *character.state = memory;
                character.velocity = state.velocity;
            }
            (ControllerMemory::Vehicle(memory), None, Some((vehicle, body))) => {
                memory.validate()?;
                vehicle.memory = memory.portable();
                body.velocity = state.velocity;
                body.angular_velocity = state.angular_velocity;
            }
            _ => return Err(Invalid::new("state", "is of another kind of controller than the entity has").into()),
        }
        component.set_transform(transform);
        Ok(())
    }

    /// Moves one character or vehicle by its controls for one [`dt`](Self::dt), and changes only its own components.
    /// The next [`fixed_update`](Self::fixed_update) treats the result as any other edit.
    ///
    /// Everything else stays as it was last synced, and is not pushed. Joints and fields do not act on a vehicle, and
    /// its body stops at a wall without bouncing or rotating.
    ///
    /// It is an error if the entity has a bad value, or has never been synced.
    #[doc(alias = "predict", alias = "resimulate", alias = "reconcile")]
    pub fn step_alone(&self, world: &mut World, entity: Entity) -> Result<(), Error> {
        self.refuse_during_step(world, entity)?;
        let bodies = self.bodies();
        let features = self.simulation.features();
        let _access = px::Access::take();
        let (id, node) = self.placed(entity).ok_or_else(not_a_controller)?;
        let (component, character, vehicle) =
            world.query_one_mut::<Controller<'_, T>>(entity).map_err(|_| not_a_controller())?;
        let mut local = component.to_transform();
        local.validate()?;
        if !local.rotation.is_normalized() {
            local.rotation = local.rotation.normalize();
        }
        let parent = node.parts.parent.map(|parent| &bodies[parent]);
        let parent_in_world = parent.filter(|parent| parent.placed).map(|parent| parent.world);

        let before = parent_in_world.map_or(local, |parent| (parent * local).clamped());
        let after = match (character, vehicle) {
            (Some(character), _) => {
                character.validate_stored()?;
                features.characters.step_alone(bodies, id, character, before)
            }
            (None, Some((vehicle, body))) => {
                vehicle.validate_stored()?;
                body.validate()?;
                features.vehicles.step_alone(bodies, id, vehicle, body, before).ok_or_else(not_a_controller)?
            }
            (None, None) => return Err(not_a_controller().into()),
        };
        let new_local = parent_in_world.map_or(after, |parent| after.relative_to(&parent));
        component.set_transform(new_local.with_scale(local.scale));
        Ok(())
    }
}
