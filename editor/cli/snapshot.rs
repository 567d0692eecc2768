//! Every entity's state at one moment.

use std::collections::HashSet;

use glam::{Quat, Vec2, Vec3};
use hecs::{Entity, World};
use serde::{Serialize, Serializer};
use topple_physics::{
    BodyKind, Character, Name, PhysicsSystem, RigidBody, Transform, Vehicle, WheelState, world_transform,
};

/// Named states, in the order of spawning. In JSON it is an object.
#[derive(Default)]
pub struct Snapshot(pub Vec<(String, State)>);

/// In world space.
#[derive(Clone, Serialize)]
pub struct State {
    pub position: Vec3,
    pub rotation: Quat,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub velocity: Option<Vec3>,
    /// In degrees a second.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub angular_velocity: Option<Vec3>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mass: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sleeping: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grounded: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub swimming: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub struck_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vehicle: Option<Box<Driving>>,
}

#[derive(Clone, Serialize)]
pub struct Driving {
    speed: f32,
    gear: i32,
    rpm: f32,
    wheels: Vec<Rolling>,
}

/// Its angles are in degrees.
#[derive(Clone, Serialize)]
struct Rolling {
    ground: Option<String>,
    compression: f32,
    load: f32,
    steer: f32,
    spin: f32,
    slip: Vec2,
    skidding: bool,
}

impl Driving {
    fn of(vehicle: &Vehicle, physics: &PhysicsSystem) -> Self {
        let wheel = |&WheelState { contact, compression, load, steer, spin, slip, skidding, .. }: &WheelState| {
            let ground = contact.map(|contact| name_of(physics, contact.entity));
            Rolling { ground, compression, load, steer: steer.to_degrees(), spin: spin.to_degrees(), slip, skidding }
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
        // A game's recording may repeat a name, or have none.
        let mut used = HashSet::new();
        let named = entities.into_iter().map(|(entity, name)| {
            let name = match name {
                Some(Name(name)) if used.insert(name) => name.clone(),
                Some(Name(name)) => format!("{name} {}", number_of(entity)),
                None => number_of(entity),
            };
            (name, State::of(entity, world, physics))
        });
        Self(named.collect())
    }
}

/// What an entity is called, also if it went in the last step.
pub fn name_of(physics: &PhysicsSystem, entity: Entity) -> String {
    physics.name_of(entity).map_or_else(|| number_of(entity), String::from)
}

fn number_of(entity: Entity) -> String {
    format!("#{}", entity.id())
}

impl State {
    fn of(entity: Entity, world: &World, physics: &PhysicsSystem) -> Self {
        // The simulation has the last good pose, where the component may hold a bad one.
        let pose = physics.interpolated(entity, 1.0).or_else(|| world_transform(world, entity)).unwrap_or_default();
        let (body, character) = (world.get::<&RigidBody>(entity).ok(), world.get::<&Character>(entity).ok());
        let dynamic = body.as_ref().filter(|body| body.kind == BodyKind::Dynamic);
        let velocity = (body.is_some() || character.is_some()).then(|| physics.velocity(entity));
        Self {
            position: pose.position,
            rotation: pose.rotation.normalize(),
            velocity: velocity.map(|velocity| velocity.map_or(Vec3::ZERO, |velocity| velocity.linear)),
            angular_velocity: (velocity.filter(|_| body.is_some()))
                .map(|velocity| velocity.map_or(Vec3::ZERO, |velocity| velocity.angular.map(f32::to_degrees))),
            mass: dynamic.map(|body| body.total_mass()),
            sleeping: dynamic.map(|body| body.is_sleeping()),
            grounded: character.as_ref().map(|character| character.is_grounded()),
            swimming: character.as_ref().and_then(|character| character.mass.map(|_| character.is_swimming())),
            struck_by: character.and_then(|character| Some(name_of(physics, character.struck_by()?.entity))),
            vehicle: world.get::<&Vehicle>(entity).ok().map(|vehicle| Box::new(Driving::of(&vehicle, physics))),
        }
    }
}

impl Serialize for Snapshot {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, state)| (name, state)))
    }
}
