//! The state of a run: the level that a reset restores, and everything that has happened since.

use std::collections::BTreeSet;
use std::path::PathBuf;

use hecs::{Entity, World};
use topple_physics::PhysicsSystem;
use topple_scene::Player;

use super::body_drag::BodyDrag;
use super::document::Document;
use super::follow_camera::FollowCamera;
use super::job::Job;
use super::record::Snapshot;
use super::steering::Steering;
use super::step_times::StepTimes;
use super::timeline::Timeline;
use super::trails::Trails;
use super::undo::{Step, Undo};
use crate::Camera;
use crate::game::Hud;

/// A row of the Problems panel.
#[derive(Clone)]
pub(crate) struct Problem {
    pub entity: Option<Entity>,
    pub step: Option<u64>,
    pub text: String,
    /// The missing file that the problem is about, which can be relinked.
    pub missing: Option<PathBuf>,
}

impl Problem {
    pub fn new(entity: Option<Entity>, text: String) -> Self {
        Self { entity, step: None, text, missing: None }
    }
}

/// One run of the level, from its start until the reset.
pub(super) struct Run {
    /// The level as edited.
    pub level: Snapshot,
    /// The edits made during the run.
    pub undo: Undo,
    /// The edits from before the last seek, which clears the undo stack.
    pub earlier_edits: Vec<Step>,
    pub running: bool,
    pub timeline: Timeline,
    pub body_drag: Option<BodyDrag>,
    pub hud: Hud,
    /// The camera before the last tick, so that a following camera is interpolated like its target.
    pub camera_before: Camera,
    pub steering: Steering,
    pub follow_camera: FollowCamera,
    pub trails: Trails,
    /// Scans a recording in the background for its event steps and trails.
    pub recording_scan: Option<Job<(BTreeSet<u64>, Trails)>>,
    /// Plays the scene's actions.
    pub player: Player,
    pub problems: Vec<Problem>,
    pub step_times: StepTimes,
}

impl Run {
    /// A paused run that starts from `world`. A reset restores `level`.
    pub fn new(level: Snapshot, document: &Document, world: &World, physics: &PhysicsSystem, camera: Camera) -> Self {
        let mut trails = Trails::default();
        trails.record(world, physics);
        Self {
            level,
            undo: Undo::default(),
            earlier_edits: Vec::new(),
            running: false,
            timeline: Timeline::new(document.is_game()),
            body_drag: None,
            hud: Hud::default(),
            camera_before: camera,
            player: document.scene.player_for(world),
            steering: Steering::default(),
            follow_camera: FollowCamera::default(),
            trails,
            recording_scan: None,
            problems: Vec::new(),
            step_times: StepTimes::default(),
        }
    }

    pub fn clear_undo(&mut self) {
        self.earlier_edits.extend_from_slice(std::mem::take(&mut self.undo).done());
    }

    /// Every edit of the run that has not been undone, oldest first.
    pub fn edits(&self) -> impl Iterator<Item = &Step> {
        self.earlier_edits.iter().chain(self.undo.done())
    }

    pub fn drop_problems_after(&mut self, step: u64) {
        self.problems.retain(|problem| problem.step <= Some(step));
    }
}
