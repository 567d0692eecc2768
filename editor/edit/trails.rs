//! The positions and speeds that each body has had during a run.

use std::collections::{HashMap, VecDeque};

use glam::Vec3;
use hecs::{Entity, World};
use topple_physics::{Character, PhysicsSystem, RigidBody};

/// The limit on samples over all bodies, which bounds memory. A larger world gets shorter trails.
const MAX_SAMPLES: usize = 2_000_000;

#[derive(Clone, Copy)]
pub(crate) struct Sample {
    pub step: u64,
    pub position: Vec3,
    pub speed: f32,
}

/// Each body's samples. A sample is valid until the next one, so a body at rest adds none.
#[derive(Default)]
pub(super) struct Trails(HashMap<Entity, VecDeque<Sample>>);

impl Trails {
    /// Samples every body. Call this after a newly simulated step: it replaces the samples of any later steps.
    pub fn record(&mut self, world: &World, physics: &PhysicsSystem) {
        let step = physics.step_count();
        let first = *physics.history().start();
        let max_length = (MAX_SAMPLES / self.0.len().max(1)).max(30);
        for entity in world.query::<Entity>().with::<hecs::Or<&RigidBody, &Character>>().iter() {
            let Some((pose, velocity)) = physics.interpolated(entity, 1.0).zip(physics.velocity(entity)) else {
                continue;
            };
            let sample = Sample { step, position: pose.position, speed: velocity.linear.length() };
            let trail = self.0.entry(entity).or_default();
            trail.truncate(trail.partition_point(|old| old.step < step));
            if trail.back().is_none_or(|last| (last.position, last.speed) != (sample.position, sample.speed)) {
                trail.push_back(sample);
            }
            while trail.len() > max_length || trail.get(1).is_some_and(|second| second.step <= first) {
                trail.pop_front();
            }
        }
        if step.is_multiple_of(256) {
            self.0
                .retain(|&entity, trail| world.contains(entity) || trail.back().is_some_and(|last| last.step >= first));
        }
    }

    pub fn of(&self, entity: Entity) -> impl Iterator<Item = Sample> {
        self.0.get(&entity).into_iter().flatten().copied()
    }
}
