//! The core of the simulation: a plain mirror of the game's entities, and the PhysX actors and shapes that follow
//! from it.
//!
//! It knows nothing of the `World`, and calls no feature. A feature reads the [`Nodes`] through `Deref`, and acts
//! through the methods of [`Bodies`].

mod actors;
mod burdens;
mod cause;
mod dormant;
mod edits;
mod forces;
mod hierarchy;
mod influences;
mod mass;
mod node;
mod nodes;
mod origin;
mod output;
mod packed;
mod pairs;
mod problems;
mod rebuild;
mod rest;
mod settle;
mod shape_set;
mod shapes;
mod sleep;
mod spin;
mod stage;
mod state;
mod step;
mod ties;
mod change_log;

use std::collections::BTreeSet;
use std::ops::Deref;
use std::sync::Arc;

use glam::Vec3;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

pub(crate) use burdens::Burdens;
pub use cause::Cause;
pub(crate) use dormant::{Dormant, NodeStates};
pub(crate) use forces::damping;
pub(crate) use influences::{MomentumBalance, Entry};
pub(crate) use node::{AttachedShapes, Dirty, SolverOverrides, Id, Node, Parts};
pub(crate) use nodes::Nodes;
pub(crate) use output::{Moved, Outcome, Output};
pub(crate) use packed::{Packed, Pose};
pub(crate) use pairs::{PairCacheState, Pair, PairCache};
pub(crate) use problems::{Rejection, ActiveProblems, waiting_for_room};
pub(crate) use rest::Rest;
pub(crate) use shape_set::InscribedSphere;
pub(crate) use state::{BodiesState, NodeState};
pub(crate) use ties::{Binding, JointRecord, ReleaseJoints};
pub(crate) use change_log::ChangeLog;

use crate::components::push::Push;
use crate::hash::StableHasher;
use crate::{Aabb, Error, Invalid, PhysicsSystemConfig, SolverConfig, SolverKind, px};

/// The part of a config that decides what a run does, and so is stored with it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Settings {
    pub solver: SolverConfig,
    pub exact: bool,
    pub checkpoint_interval: u32,
    pub all_events: bool,
    /// It is the reader's choice, and not stored.
    #[serde(skip)]
    pub explain_all: bool,
}

impl Settings {
    pub fn of(config: &PhysicsSystemConfig) -> Self {
        let PhysicsSystemConfig { solver, exact, checkpoint_interval, all_events, explain_all, .. } = *config;
        Self { solver, exact, checkpoint_interval, all_events, explain_all }
    }

    pub fn apply_to(self, config: &mut PhysicsSystemConfig) {
        (config.solver, config.exact) = (self.solver, self.exact);
        (config.checkpoint_interval, config.all_events) = (self.checkpoint_interval, self.all_events);
    }

    /// Whether bodies move alike under both. A load may turn events on in mid-run.
    pub fn runs_like(&self, other: &Self) -> bool {
        *self == Self { all_events: self.all_events, explain_all: self.explain_all, ..*other }
    }

    /// Each checkpoint of an exact run makes PhysX forget its contacts; twice the iterations keep stacks as still.
    pub fn iterations(&self) -> u32 {
        self.solver.position_iterations.max(if self.exact { 8 } else { 1 })
    }
}

/// Work lists. Each is empty between calls, and is kept so that a steady step allocates nothing.
#[derive(Default)]
struct Work {
    dirty: Vec<Id>,
    pushes: Vec<(Id, Push)>,
    /// Regions in which sleepers must wake.
    disturbed: Vec<Aabb>,
    /// Nodes that the simulation moved and whose relatives must follow.
    carriers: Vec<Id>,
    descent: hierarchy::Descent,
    /// The nodes that have gone since the last settle. Their ids may be another's by the next one.
    gone: Vec<Id>,
    /// Whether any collider has been taken out since the last settle.
    unbuilt: bool,
    /// Free for any one function to use.
    ids: Vec<Id>,
    more_ids: Vec<Id>,
}

pub(crate) struct Bodies {
    /// Before the nodes, so that it is dropped first and they need not leave it one by one.
    scene: px::Scene,
    nodes: Nodes,
    workers: Arc<px::Workers>,
    settings: Settings,
    gravity: Vec3,
    step: u64,
    dt: f32,
    static_edits: u64,
    /// The joints at each node that is an end of any, sorted.
    joints_at: FxHashMap<Id, Vec<Id>>,
    /// Why a node's components are not simulated as they stand.
    faults: FxHashMap<Id, Invalid>,
    /// The values that the sync has turned away.
    standing: FxHashMap<Id, Arc<ActiveProblems>>,
    /// The colliders that there was no room for.
    crowded_out: BTreeSet<Id>,
    /// Forces and torques that wait for the next step.
    forces: Vec<(Id, Push)>,
    /// Bodies that may have woken or fallen asleep.
    sleep_changes: Vec<Id>,
    /// Kinematic bodies that have a target which PhysX has not reached.
    aimed: Vec<Id>,
    /// Bodies that are pushed in the coming step.
    pushed: Vec<Id>,
    were_pushed: Vec<Id>,
    /// The dynamic bodies that moved in the last step.
    active: Vec<Id>,
    /// Those of them that moved far enough to have passed through something.
    fast: Vec<Id>,
    moved: Moved,
    /// The true inertia of each body that has one or two of its turns locked.
    locked: FxHashMap<Id, mass::MassProperties>,
    /// Of each awake body that is slow.
    rests: FxHashMap<Id, Rest>,
    /// False until something has slept or come near to it, which spares the search for sleepers.
    may_sleep: bool,
    /// Whether the scene was edited since a step last brought its query trees up to date.
    edited: bool,
    /// Whether any shape has had its contacts modified.
    modifies: bool,
    /// Whether any node has had a field.
    has_fields: bool,
    /// Whether any body has had `explain` on.
    has_explained: bool,
    litter: step::Litter,
    stage: stage::Stage,
    fixtures: shapes::Fixtures,
    shape_cache: shape_set::ShapeCache,
    work: Work,
    output: Output,
}

impl Bodies {
    pub fn new(settings: Settings, gravity: Vec3, workers: Arc<px::Workers>) -> Result<Self, Error> {
        let SolverConfig { kind, bounce_threshold, .. } = settings.solver;
        let scene = px::SceneDesc { gravity, pgs: kind == SolverKind::Pgs, bounce_threshold };
        Ok(Self {
            scene: px::Scene::new(&scene, Arc::clone(&workers))?,
            nodes: Nodes::default(),
            workers,
            settings,
            gravity,
            step: 0,
            dt: 1.0 / 60.0,
            static_edits: 0,
            joints_at: FxHashMap::default(),
            faults: FxHashMap::default(),
            standing: FxHashMap::default(),
            crowded_out: BTreeSet::new(),
            forces: Vec::new(),
            sleep_changes: Vec::new(),
            aimed: Vec::new(),
            pushed: Vec::new(),
            were_pushed: Vec::new(),
            active: Vec::new(),
            fast: Vec::new(),
            moved: Moved::default(),
            locked: FxHashMap::default(),
            rests: FxHashMap::default(),
            may_sleep: false,
            edited: false,
            modifies: false,
            has_fields: false,
            has_explained: false,
            litter: step::Litter::default(),
            stage: stage::Stage::default(),
            fixtures: shapes::Fixtures::default(),
            shape_cache: shape_set::ShapeCache::default(),
            work: Work::default(),
            output: Output::default(),
        })
    }

    /// Gives back the room that a large batch took.
    pub fn shrink(&mut self) {
        self.work = Work::default();
        self.sleep_changes.shrink_to_fit();
        self.scene.shrink();
    }

    /// For queries.
    pub fn scene(&self) -> &px::Scene {
        &self.scene
    }

    pub fn workers(&self) -> Arc<px::Workers> {
        Arc::clone(&self.workers)
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn gravity(&self) -> Vec3 {
        self.gravity
    }

    /// That of the step that is running, or else of the last one that simulated.
    pub fn dt(&self) -> f32 {
        self.dt
    }

    /// The number of steps done, paused ones included.
    pub fn steps(&self) -> u64 {
        self.step
    }

    /// The number of the step that is being prepared or run.
    pub fn tick(&self) -> u64 {
        self.step + 1
    }

    /// The dynamic bodies that moved in the last step.
    pub fn active(&self) -> &[Id] {
        &self.active
    }

    /// Those of them that moved far enough to have passed through something.
    pub fn fast(&self) -> &[Id] {
        &self.fast
    }

    /// The velocity of a collider's or a body's point at `point`, going into the step.
    pub fn velocity_at(&self, id: Id, point: Vec3) -> Vec3 {
        self.nodes.owning_body(id).velocity_at(point, self.tick(), self.dt)
    }

    /// Goes up whenever a static collider is built or moved.
    pub fn static_edits(&self) -> u64 {
        self.static_edits
    }

    /// A hash of the pose and velocity bits of each body and character among `ids`.
    pub fn hash(&self, ids: impl Iterator<Item = Id>) -> u64 {
        let one = |id: Id| {
            let node = self.nodes.get(id)?;
            let mut hasher = StableHasher::default();
            hasher.word(id.into());
            hasher.floats(node.world.position.as_ref());
            hasher.floats(node.world.rotation.as_ref());
            match (&node.parts.character, &node.parts.body) {
                (Some(character), _) => hasher.floats(character.velocity.as_ref()),
                (None, Some(body)) => {
                    [body.velocity, body.angular_velocity].iter().for_each(|v| hasher.floats(v.as_ref()))
                }
                (None, None) => return None,
            }
            Some(hasher.finish())
        };
        // A sum, so that the order does not matter.
        ids.filter_map(one).fold(0, u64::wrapping_add)
    }
}

impl Deref for Bodies {
    type Target = Nodes;

    #[inline]
    fn deref(&self) -> &Nodes {
        &self.nodes
    }
}
