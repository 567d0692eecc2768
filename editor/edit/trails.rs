//! What each body and each joint has done during a run.

use std::collections::{HashMap, VecDeque};

use glam::Vec3;
use hecs::{Entity, World};
use topple_physics::{Character, Joint, JointKind, JointState, PhysicsSystem, RigidBody};

/// The limit on samples over all bodies, and over all joints, which bounds memory. A larger world gets shorter trails.
const MAX_SAMPLES: usize = 2_000_000;

/// A value from `step` on, until the next sample.
#[derive(Clone, Copy)]
pub(crate) struct Sample<T> {
    pub step: u64,
    pub value: T,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct BodyReading {
    pub position: Vec3,
    pub speed: f32,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct JointReading {
    /// The joint's angle in degrees, or else its travel or length in metres. Of a ball joint it is the swing.
    pub position: f32,
    /// In newtons.
    pub force: f32,
    /// In N·m.
    pub torque: f32,
}

impl JointReading {
    pub fn new(joint: &Joint, state: &JointState) -> Self {
        let position = match joint.kind {
            JointKind::Ball => (state.rotation() * Vec3::X).angle_between(Vec3::X).to_degrees(),
            _ if joint.turns() => state.position.to_degrees(),
            _ => state.position,
        };
        Self { position, force: state.force.length(), torque: state.torque.length() }
    }

    /// The name and the unit of `position`.
    pub fn position_label(joint: &Joint) -> (&'static str, &'static str) {
        match joint.kind {
            JointKind::Ball => ("Swing", "°"),
            JointKind::Coupling => ("Out of step", ""),
            _ if joint.turns() => ("Angle", "°"),
            kind if kind.has_length() => ("Distance", " m"),
            _ => ("Travel", " m"),
        }
    }
}

/// The samples of each entity. One whose value stays the same adds none.
pub(super) struct Tracks<T>(HashMap<Entity, VecDeque<Sample<T>>>);

impl<T> Default for Tracks<T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<T: Copy + PartialEq> Tracks<T> {
    fn record(&mut self, world: &World, physics: &PhysicsSystem, values: impl Iterator<Item = (Entity, T)>) {
        let step = physics.step_count();
        let first = *physics.history().start();
        let max_length = (MAX_SAMPLES / self.0.len().max(1)).max(30);
        for (entity, value) in values {
            let track = self.0.entry(entity).or_default();
            track.truncate(track.partition_point(|old| old.step < step));
            if track.back().is_none_or(|last| last.value != value) {
                track.push_back(Sample { step, value });
            }
            while track.len() > max_length || track.get(1).is_some_and(|second| second.step <= first) {
                track.pop_front();
            }
        }
        if step.is_multiple_of(256) {
            self.0
                .retain(|&entity, track| world.contains(entity) || track.back().is_some_and(|last| last.step >= first));
        }
    }

    /// The entity's samples, up to the step `last`.
    pub fn of(&self, entity: Entity, last: u64) -> impl Iterator<Item = Sample<T>> {
        self.0.get(&entity).into_iter().flatten().copied().take_while(move |sample| sample.step <= last)
    }
}

#[derive(Default)]
pub(super) struct Trails {
    pub bodies: Tracks<BodyReading>,
    pub joints: Tracks<JointReading>,
}

impl Trails {
    /// Samples every body and joint. Call this after a newly simulated step: it replaces those of later steps.
    pub fn record(&mut self, world: &World, physics: &PhysicsSystem) {
        let read_body = |entity: Entity| {
            let position = physics.interpolated(entity, 1.0)?.position;
            Some((entity, BodyReading { position, speed: physics.velocity(entity)?.linear.length() }))
        };
        let mut bodies = world.query::<Entity>().with::<hecs::Or<&RigidBody, &Character>>();
        self.bodies.record(world, physics, bodies.iter().filter_map(read_body));

        let read_joint =
            |(entity, joint): (Entity, &Joint)| Some((entity, JointReading::new(joint, &physics.joint_state(entity)?)));
        self.joints.record(world, physics, world.query::<(Entity, &Joint)>().iter().filter_map(read_joint));
    }
}
