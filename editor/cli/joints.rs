//! The state of the named joints, for the JSON output.

use std::collections::BTreeMap;

use glam::Vec3;
use hecs::{Entity, World};
use serde::Serialize;
use topple_physics::{Joint, JointKind, Name, PhysicsSystem};

use super::snapshot::name_of;

pub type Joints = BTreeMap<String, JointReading>;

/// One joint's state. Angles are in degrees.
#[derive(Serialize)]
pub struct JointReading {
    position: f32,
    speed: f32,
    force: Vec3,
    torque: Vec3,
}

pub fn read(world: &World, physics: &PhysicsSystem) -> Joints {
    let reading = |(entity, joint): (Entity, &Joint)| {
        let state = physics.joint_state(entity)?;
        let is_angle = match joint.kind {
            JointKind::Coupling => world.get::<&Joint>(joint.a).is_ok_and(|a| a.turns()),
            _ => joint.turns(),
        };
        let [position, speed] =
            [state.position, state.speed].map(|value| if is_angle { value.to_degrees() } else { value });
        Some((name_of(physics, entity), JointReading { position, speed, force: state.force, torque: state.torque }))
    };
    world.query::<(Entity, &Joint)>().with::<&Name>().iter().filter_map(reading).collect()
}
