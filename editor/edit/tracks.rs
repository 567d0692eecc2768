//! Where each body has been in a run, and how fast.

use std::collections::{HashMap, VecDeque};

use glam::Vec3;
use hecs::{Entity, World};
use topple_physics::{Character, PhysicsSystem, RigidBody};

/// Samples in all: a large world has shorter tracks.
const BUDGET: usize = 2_000_000;

#[derive(Clone, Copy)]
pub(crate) struct Sample {
    pub step: u64,
    pub position: Vec3,
    pub speed: f32,
}

/// A sample holds until the next, so a body at rest costs nothing.
#[derive(Default)]
pub(super) struct Tracks(HashMap<Entity, VecDeque<Sample>>);

impl Tracks {
    /// Call it after a step that starts or extends the future.
    pub fn note(&mut self, world: &World, physics: &PhysicsSystem) {
        let (step, first) = (physics.step_count(), *physics.history().start());
        let longest = (BUDGET / self.0.len().max(1)).max(30);
        for entity in world.query::<Entity>().with::<hecs::Or<&RigidBody, &Character>>().iter() {
            let Some((pose, velocity)) = physics.interpolated(entity, 1.0).zip(physics.velocity(entity)) else {
                continue;
            };
            let sample = Sample { step, position: pose.position, speed: velocity.linear.length() };
            let track = self.0.entry(entity).or_default();
            track.truncate(track.partition_point(|old| old.step < step));
            if track.back().is_none_or(|last| (last.position, last.speed) != (sample.position, sample.speed)) {
                track.push_back(sample);
            }
            while track.len() > longest || track.get(1).is_some_and(|second| second.step <= first) {
                track.pop_front();
            }
        }
        if step.is_multiple_of(256) {
            self.0
                .retain(|&entity, track| world.contains(entity) || track.back().is_some_and(|last| last.step >= first));
        }
    }

    pub fn of(&self, entity: Entity) -> impl Iterator<Item = Sample> {
        self.0.get(&entity).into_iter().flatten().copied()
    }
}
