//! The report that `run` and `replay` collect. Its fields are the JSON output.

use std::collections::BTreeMap;

use glam::Vec3;
use hecs::World;
use serde::Serialize;
use topple_physics::{Contact, Event, PhysicsSystem};
use topple_scene::Outcome;

use super::args::Output;
use super::joints::{self, Joints};
use super::profile::Profile;
use super::snapshot::{Snapshot, name_of};

#[derive(Default, Serialize)]
pub struct Report {
    pub steps: u64,
    pub hash: String,
    pub entities: Snapshot,
    pub joints: Joints,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frames: Option<Vec<Frame>>,
    pub events: Vec<EventEntry>,
    pub rays: BTreeMap<String, Option<RayHit>>,
    pub problems: Vec<Problem>,
    /// The first step at which a replay differed from the recording.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diverged_at: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<Profile>,
    #[serde(skip)]
    pub event_count: u64,
    #[serde(skip)]
    max_events: usize,
    #[serde(skip)]
    every: Option<u64>,
}

#[derive(Serialize)]
pub struct Frame {
    pub step: u64,
    pub entities: Snapshot,
}

#[derive(Serialize)]
pub struct EventEntry {
    pub step: u64,
    pub kind: &'static str,
    pub a: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub b: Option<String>,
    #[serde(flatten)]
    pub hit: Option<Impact>,
}

#[derive(Serialize)]
pub struct Impact {
    pub impulse: f32,
    point: Vec3,
    /// The direction from `a` to `b`.
    normal: Vec3,
    /// The closing speed, in m/s.
    speed: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    triangle: Option<u32>,
}

impl From<&Contact> for Impact {
    fn from(&Contact { impulse, point, normal, speed, triangle, .. }: &Contact) -> Self {
        Self { impulse, point, normal, speed, triangle }
    }
}

#[derive(Serialize)]
pub struct RayHit {
    pub entity: String,
    pub distance: f32,
    pub point: Vec3,
    pub normal: Vec3,
    #[serde(skip_serializing_if = "Option::is_none")]
    triangle: Option<u32>,
}

#[derive(Serialize)]
pub struct Problem {
    pub step: u64,
    pub entity: Option<String>,
    pub message: String,
}

impl Report {
    /// How many events the text output lists. Later ones are only counted, so that a long run needs no more memory.
    const EVENTS_SHOWN: usize = 12;

    pub fn new(every: Option<u64>, output: Output) -> Self {
        let max_events = if output.json { usize::MAX } else { Self::EVENTS_SHOWN };
        Self { every, frames: every.map(|_| Vec::new()), max_events, ..Self::default() }
    }

    /// Adds the last step's events and problems, and the outcomes of its actions.
    pub fn record_step(&mut self, world: &World, physics: &PhysicsSystem, outcomes: Vec<Outcome>) {
        let step = physics.step_count();
        if let Some(profile) = &mut self.profile {
            profile.record_step(physics);
        }
        for outcome in outcomes {
            match outcome {
                Outcome::Ray { name, hit, .. } => {
                    let hit = hit.map(|hit| RayHit {
                        entity: name_of(physics, hit.entity),
                        distance: hit.distance,
                        point: hit.point,
                        normal: hit.normal,
                        triangle: hit.triangle,
                    });
                    self.rays.insert(name, hit);
                }
                Outcome::Problem { entity, message, .. } => {
                    self.problems.push(Problem { step, entity, message });
                }
                _ => {}
            }
        }
        self.record_problems(physics);
        for event in physics.events() {
            self.record_event(physics, event);
        }
        if let (Some(frames), Some(every)) = (&mut self.frames, self.every)
            && step.is_multiple_of(every)
        {
            frames.push(Frame { step, entities: Snapshot::take(world, physics) });
        }
    }

    fn record_problems(&mut self, physics: &PhysicsSystem) {
        self.problems.extend(physics.problems().iter().map(|problem| Problem {
            step: physics.step_count(),
            entity: problem.name.clone().or_else(|| Some(name_of(physics, problem.entity))),
            message: problem.to_string(),
        }));
    }

    fn record_event(&mut self, physics: &PhysicsSystem, event: &Event) {
        let (kind, a, b, hit) = match event {
            Event::ContactBegin(contact) => ("contact_begin", contact.a, Some(contact.b), Some(contact.into())),
            Event::Impact(contact) => ("impact", contact.a, Some(contact.b), Some(contact.into())),
            Event::ContactEnd(contact) => ("contact_end", contact.a, Some(contact.b), None),
            Event::SensorBegin { sensor, other, .. } => ("sensor_begin", *sensor, Some(*other), None),
            Event::SensorEnd { sensor, other, .. } => ("sensor_end", *sensor, Some(*other), None),
            Event::JointBroke { joint, .. } => ("joint_broke", *joint, None, None),
            Event::Broke { entity, by, .. } => ("broke", *entity, *by, None),
            Event::PartFell { structure, body, .. } => ("part_fell", *structure, Some(*body), None),
            Event::DebrisRemoved(piece) => ("debris_removed", *piece, None, None),
            _ => return,
        };
        self.event_count += 1;
        if self.events.len() < self.max_events {
            let a = name_of(physics, a);
            let b = b.map(|b| name_of(physics, b));
            self.events.push(EventEntry { step: physics.step_count(), kind, a, b, hit });
        }
    }

    /// Adds the final state.
    pub fn finish(&mut self, world: &World, physics: &PhysicsSystem) {
        self.steps = physics.step_count();
        if self.steps == 0 {
            self.record_problems(physics);
        }
        self.hash = format!("{:016x}", physics.state_hash());
        self.entities = Snapshot::take(world, physics);
        self.joints = joints::read(world, physics);
    }
}
