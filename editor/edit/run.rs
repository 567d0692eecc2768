//! What a run keeps: the level that a reset brings back, and all that has happened since.

use std::collections::{BTreeSet, VecDeque};
use std::path::PathBuf;

use hecs::Entity;
use topple_scene::Player;

use super::job::Job;
use super::pull::Pull;
use super::record::Snapshot;
use super::timeline::Timeline;
use super::tracks::Tracks;
use super::undo::Undo;
use crate::Camera;
use crate::game::Hud;

/// A problem, as the panel lists it.
#[derive(Clone)]
pub(crate) struct Fault {
    pub entity: Option<Entity>,
    pub step: Option<u64>,
    pub text: String,
    /// A file that has a stand-in, and can be relinked.
    pub missing: Option<PathBuf>,
}

impl Fault {
    pub fn new(entity: Option<Entity>, text: String) -> Self {
        Self { entity, step: None, text, missing: None }
    }
}

pub(super) struct Run {
    /// The level as edited.
    pub level: Snapshot,
    pub undo: Undo,
    /// Whether it was edited before a move through time, which ends what can be undone.
    pub was_edited: bool,
    pub running: bool,
    pub timeline: Timeline,
    pub pull: Option<Pull>,
    pub hud: Hud,
    /// As it was before the last tick, so that a camera that follows moves as smoothly as what it follows.
    pub camera_before: Camera,
    /// What the keys have steered, and what the camera last followed.
    pub taken_over: BTreeSet<Entity>,
    pub followed: Option<Entity>,
    /// The camera before it first followed, which a reset brings back.
    pub camera_at_start: Option<Camera>,
    pub tracks: Tracks,
    /// Goes through a recording for its eventful steps and its tracks.
    pub survey: Option<Job<(BTreeSet<u64>, Tracks)>>,
    pub player: Player,
    pub faults: Vec<Fault>,
    /// In milliseconds.
    pub step_times: VecDeque<f32>,
}

impl Run {
    pub fn forget_undo(&mut self) {
        self.was_edited |= std::mem::take(&mut self.undo).next(false).is_some();
    }

    pub fn forget_faults_after(&mut self, step: u64) {
        self.faults.retain(|fault| fault.step <= Some(step));
    }
}
