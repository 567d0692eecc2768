//! The simulation itself: a plain mirror of the game's entities, and the PhysX objects that follow from it.
//!
//! It knows nothing of the `World`. [`Change`]s are the only way in, so a recording is those written down, and
//! a restored run is a snapshot with the later ones applied again.

mod actors;
mod casts;
mod change;
mod fields;
mod forces;
mod hierarchy;
mod node;
mod nodes;
mod packed;
mod rest;
mod settle;
mod shapes;
mod sleep;
mod step;
mod surfaces;
mod swept;

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::Vec3;
use hecs::Entity;
use rustc_hash::FxHashMap;

pub(crate) use change::{Change, Edit};
pub(crate) use node::{Dirty, Id, Node, Parts};
pub(crate) use nodes::Nodes;
pub(crate) use packed::{Packed, Pose};
pub(crate) use rest::Rest;

use crate::components::Push;
use crate::events::{Contacts, Sensors};
use crate::hash::StableHasher;
use crate::joints::Link;
use crate::{Aabb, Error, Event, Invalid, PhysicsSystemConfig, Problem, SolverConfig, px};

/// The part of a config that decides what a run does, and so is stored with it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Settings {
    pub solver: SolverConfig,
    pub exact: bool,
    pub checkpoint_interval: u32,
    pub all_events: bool,
}

impl Settings {
    pub fn of(config: &PhysicsSystemConfig) -> Self {
        let PhysicsSystemConfig { solver, exact, checkpoint_interval, all_events, .. } = *config;
        Self { solver, exact, checkpoint_interval, all_events }
    }

    pub fn apply_to(self, config: &mut PhysicsSystemConfig) {
        (config.solver, config.exact) = (self.solver, self.exact);
        (config.checkpoint_interval, config.all_events) = (self.checkpoint_interval, self.all_events);
    }

    /// Whether bodies move alike under both. A load may turn events on in mid-run.
    pub fn runs_like(&self, other: &Self) -> bool {
        *self == Self { all_events: self.all_events, ..*other }
    }

    /// Each checkpoint of an exact run makes PhysX forget its contacts; twice the iterations keep stacks as still.
    pub fn iterations(&self) -> u32 {
        self.solver.position_iterations.max(if self.exact { 8 } else { 1 })
    }
}

/// The nodes that need work in every step, each set in the order of its ids.
#[derive(Default)]
pub(crate) struct Roles {
    /// Dynamic bodies with an acceleration or a gravity of their own.
    pub driven: BTreeSet<Id>,
    /// Kinematic bodies with a velocity.
    pub cruising: BTreeSet<Id>,
    /// Joints that can break or have a running motor.
    pub lively_joints: BTreeSet<Id>,
    pub sensors: BTreeSet<Id>,
    pub fields: BTreeSet<Id>,
    pub characters: BTreeSet<Id>,
}

/// What the simulation has to tell the world and the game.
#[derive(Default)]
pub(crate) struct Output {
    /// Nodes whose transform, body or character it changed. One may stand twice.
    pub changed: Vec<Id>,
    /// Nodes whose parent was despawned.
    pub orphans: Vec<Id>,
    /// The entities of joints that broke or lost an end.
    pub lost_joints: Vec<(Entity, Id)>,
    /// The named entities that have gone.
    pub departed: Vec<(Entity, Arc<str>)>,
    pub problems: Vec<Problem>,
    pub events: Vec<Event>,
}

/// Work lists. Each is empty between calls, and is kept so that a steady step allocates nothing.
#[derive(Default)]
pub(crate) struct Work {
    pub dirty: Vec<Id>,
    pub pushes: Vec<(Id, Push)>,
    /// Two bodies, and a joint that has been made or released between them.
    pub relinked: Vec<([Id; 2], Id)>,
    /// Regions in which sleepers must wake.
    pub disturbed: Vec<Aabb>,
    /// Nodes that the simulation moved and whose relatives must follow.
    pub carriers: Vec<Id>,
    pub reports: Vec<px::Report>,
    descent: hierarchy::Descent,
    kicks: Vec<surfaces::Kick>,
    supported: Vec<[Id; 2]>,
    paths: Vec<Aabb>,
    /// Free for any one function to use.
    pub ids: Vec<Id>,
    pub more_ids: Vec<Id>,
    pub characters: crate::character::Scratch,
}

pub(crate) struct Simulation {
    /// Before the nodes, so that it is dropped first and they need not leave it one by one.
    pub scene: px::Scene,
    /// Of each node whose joint is in the scene.
    pub links: FxHashMap<Id, Link>,
    pub nodes: Nodes,
    pub workers: Arc<px::Workers>,
    pub settings: Settings,
    pub gravity: Vec3,
    /// The number of steps done, paused ones included.
    pub step: u64,
    /// That of the last step that simulated.
    pub dt: f32,
    pub roles: Roles,
    /// The joints at each node that is an end of any.
    pub joints_at: FxHashMap<Id, Vec<Id>>,
    /// Why a node's components are not simulated as they stand.
    pub faults: FxHashMap<Id, Invalid>,
    /// Forces and torques that wait for the next step.
    pub forces: Vec<(Id, Push)>,
    pub contacts: Contacts,
    pub sensors: Sensors,
    /// The platform and the body of each one-way contact that was solid in the last step, sorted.
    pub supported: Vec<[Id; 2]>,
    /// Bodies that may have woken or fallen asleep.
    pub stirred: Vec<Id>,
    /// Kinematic bodies that have a target which PhysX has not reached.
    pub aimed: Vec<Id>,
    /// Bodies that are pushed in the coming step.
    pub pushed: Vec<Id>,
    /// The dynamic bodies that moved in the last step.
    pub active: Vec<Id>,
    /// Of each awake body that is slow.
    pub rests: FxHashMap<Id, Rest>,
    /// False until something has slept or come near to it, which spares the search for sleepers.
    pub may_sleep: bool,
    /// Whether the scene was edited since a step last brought its query trees up to date.
    pub edited: bool,
    /// Whether any shape has had its contacts modified.
    modifies: bool,
    /// The colliders that there was no room for.
    crowded_out: BTreeSet<Id>,
    fixtures: shapes::Fixtures,
    casts: casts::Casts,
    pub work: Work,
    pub output: Output,
    /// Last, so that it is held while the fields above are dropped.
    closing: px::LateAccess,
}

impl Simulation {
    pub fn new(settings: Settings, gravity: Vec3, workers: Arc<px::Workers>) -> Result<Self, Error> {
        Ok(Self {
            scene: px::Scene::new(&settings.solver, gravity, Arc::clone(&workers))?,
            links: FxHashMap::default(),
            nodes: Nodes::default(),
            workers,
            settings,
            gravity,
            step: 0,
            dt: 1.0 / 60.0,
            roles: Roles::default(),
            joints_at: FxHashMap::default(),
            faults: FxHashMap::default(),
            forces: Vec::new(),
            contacts: Contacts::default(),
            sensors: Sensors::default(),
            supported: Vec::new(),
            stirred: Vec::new(),
            aimed: Vec::new(),
            pushed: Vec::new(),
            active: Vec::new(),
            rests: FxHashMap::default(),
            may_sleep: false,
            edited: false,
            modifies: false,
            crowded_out: BTreeSet::new(),
            fixtures: shapes::Fixtures::default(),
            casts: casts::Casts::default(),
            work: Work::default(),
            output: Output::default(),
            closing: px::LateAccess::default(),
        })
    }

    /// Gives back the room that a large batch took.
    pub fn shrink(&mut self) {
        self.work = Work::default();
        self.stirred.shrink_to_fit();
        self.scene.shrink();
    }

    /// The number of the step that is being prepared or run.
    pub fn tick(&self) -> u64 {
        self.step + 1
    }

    pub fn report(&mut self, id: Id, fault: Invalid) {
        self.output.problems.extend(self.nodes.get(id).map(|node| node.problem(fault)));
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

impl Drop for Simulation {
    fn drop(&mut self) {
        self.closing.hold();
    }
}
