//! Every entity's state at one moment.

use std::collections::HashSet;

use glam::{Quat, Vec2, Vec3};
use hecs::{Entity, World};
use serde::{Serialize, Serializer};
use topple_physics::{
    BodyKind, Character, Name, PhysicsSystem, RigidBody, Transform, Vehicle, WheelState, world_transform,
};

/// Each entity's name and state, in the order of spawning. In JSON it is an object.
#[derive(Default)]
pub struct Snapshot(pub Vec<(String, State)>);

/// One entity's state, in world space.
#[derive(Clone, Serialize)]
pub struct State {
    pub position: Vec3,
    pub rotation: Quat,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub velocity: Option<Vec3>,
    /// The angular velocity, in degrees per second.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub angular_velocity: Option<Vec3>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mass: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sleeping: Option<bool>,
    /// Only a dynamic body in water has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub submerged_volume: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grounded: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub swimming: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub struck_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vehicle: Option<Box<VehicleState>>,
}

#[derive(Clone, Serialize)]
pub struct VehicleState {
    speed: f32,
    gear: i32,
    rpm: f32,
    wheels: Vec<WheelReading>,
}

/// One wheel's state. Angles are in degrees.
#[derive(Clone, Serialize)]
struct WheelReading {
    ground: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    triangle: Option<u32>,
    compression: f32,
    load: f32,
    steer: f32,
    spin: f32,
    slip: Vec2,
    skidding: bool,
}

impl VehicleState {
    fn of(vehicle: &Vehicle, physics: &PhysicsSystem) -> Self {
        let wheel = |&WheelState { contact, compression, load, steer, spin, slip, skidding, .. }: &WheelState| {
            let ground = contact.map(|contact| name_of(physics, contact.entity));
            WheelReading {
                ground,
                triangle: contact.and_then(|contact| contact.triangle),
                compression,
                load,
                steer: steer.to_degrees(),
                spin: spin.to_degrees(),
                slip,
                skidding,
            }
        };
        let wheels = vehicle.wheel_states().iter().map(wheel).collect();
        Self { speed: vehicle.speed(), gear: vehicle.gear(), rpm: vehicle.rpm(), wheels }
    }
}

impl Snapshot {
    pub fn take(world: &World, physics: &PhysicsSystem) -> Self {
        let mut query = world.query::<(Entity, Option<&Name>)>().with::<&Transform>();
        let mut entities: Vec<_> = query.iter().collect();
        entities.sort_unstable_by_key(|(entity, _)| entity.id());
        // In a game's recording, a name may be repeated or missing.
        let mut used = HashSet::new();
        let named = entities.into_iter().map(|(entity, name)| {
            let name = match name {
                Some(Name(name)) if used.insert(name) => name.clone(),
                Some(Name(name)) => format!("{name} {}", id_label(entity)),
                None => id_label(entity),
            };
            (name, State::of(entity, world, physics))
        });
        Self(named.collect())
    }
}

/// The name of an entity, even if it was despawned in the last step.
pub fn name_of(physics: &PhysicsSystem, entity: Entity) -> String {
    physics.name_of(entity).map_or_else(|| id_label(entity), String::from)
}

fn id_label(entity: Entity) -> String {
    format!("#{}", entity.id())
}

impl State {
    fn of(entity: Entity, world: &World, physics: &PhysicsSystem) -> Self {
        // Prefer the simulation's pose: it is the last valid one, while the component may hold an invalid value.
        let pose = physics.interpolated(entity, 1.0).or_else(|| world_transform(world, entity)).unwrap_or_default();
        let body = world.get::<&RigidBody>(entity).ok();
        let character = world.get::<&Character>(entity).ok();
        let dynamic = body.as_ref().filter(|body| body.kind == BodyKind::Dynamic);
        let velocity = physics.velocity(entity).unwrap_or_default();
        Self {
            position: pose.position,
            rotation: pose.rotation.normalize(),
            velocity: (body.is_some() || character.is_some()).then_some(velocity.linear),
            angular_velocity: body.is_some().then(|| velocity.angular.map(f32::to_degrees)),
            mass: dynamic.map(|body| body.total_mass()),
            sleeping: dynamic.map(|body| body.is_sleeping()),
            submerged_volume: dynamic.and_then(|_| physics.submerged_volume(entity)).filter(|&volume| volume > 0.0),
            grounded: character.as_ref().map(|character| character.is_grounded()),
            swimming: character.as_ref().and_then(|character| character.mass.map(|_| character.is_swimming())),
            struck_by: character.and_then(|character| Some(name_of(physics, character.struck_by()?.entity))),
            vehicle: world.get::<&Vehicle>(entity).ok().map(|vehicle| Box::new(VehicleState::of(&vehicle, physics))),
        }
    }
}

impl Serialize for Snapshot {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, state)| (name, state)))
    }
}
