//! [`PhysicsSystem`], the entry point of the crate.

mod background;
mod breaking;
mod debug_lines;
mod history;
mod inspect;
mod lendable;
mod origin;
mod past;
mod predict;
mod restore;
mod stats;

use std::marker::PhantomData;

use glam::Vec3;
use hecs::{Entity, World};

pub use breaking::{Explosion, Reached};
pub use inspect::Velocity;
pub use predict::ControllerState;

use self::background::Background;
use self::lendable::Lendable;
use crate::bodies::{Bodies, Settings};
use crate::history::{ComponentHistory, History, Lifetimes, PoseHistory};
use crate::pvd::Pvd;
use crate::rules::{Faults, VELOCITY};
use crate::simulation::{Change, Simulation};
use crate::stats::{Phase, PhaseTimes, Timer};
use crate::sync::Syncer;
use crate::{Error, Invalid, PhysicsSystemConfig, PvdStatus, Transform, TransformComponent, limits, px};

/// A batch that adds this many entities is taken for a level being loaded. No later step will need as much scratch
/// memory, so that is freed.
const LEVEL_LOAD_ENTITIES: usize = 4096;

/// Owns a PhysX scene and keeps it in agreement with one hecs [`World`].
///
/// `T` is the component that holds an entity's transform. Systems are independent: make as many as you like, on any
/// threads, and drop them in any order.
///
/// It adds private components to the entities that it tracks: those with a physics component, and those with a
/// transform and a [`Name`](crate::Name), [`Mesh`](crate::Mesh) or [`Parent`](crate::Parent).
#[doc(alias = "PhysicsPipeline", alias = "PhysicsWorld", alias = "PhysicsScene", alias = "PhysicsServer3D")]
pub struct PhysicsSystem<T = Transform> {
    simulation: Lendable<Simulation>,
    syncer: Syncer,
    history: Lendable<History>,
    /// The past poses of colliders. `None` if the config allows no queries into the past.
    poses: Lendable<Option<Box<PoseHistory>>>,
    background: Background,
    components: ComponentHistory,
    inherited: breaking::InheritedComponents,
    lifetimes: Lifetimes,
    config: PhysicsSystemConfig,
    simulating: bool,
    /// The gravity that the game has set. The simulation gets it at the next sync.
    gravity: Vec3,
    /// The batch of changes being collected. It is empty between syncs.
    changes: Vec<Change>,
    /// Whether the problems and departed entities in the outcome are from a finished step, for the next sync to clear.
    outcome_is_stale: bool,
    /// Declared after `simulation`, so that it is dropped later and the stream shows the scene's end.
    pvd: Pvd,
    transform: PhantomData<fn() -> T>,
}

impl PhysicsSystem {
    /// Creates a system with an empty scene, and with the simulation off.
    ///
    /// It is no error if the PVD viewer cannot be reached: see [`pvd_status`](Self::pvd_status).
    pub fn new(config: PhysicsSystemConfig) -> Result<Self, Error> {
        Self::with_transform(config)
    }
}

impl<T: TransformComponent> PhysicsSystem<T> {
    /// Creates a system for a game with a transform type of its own. It is otherwise like [`new`](PhysicsSystem::new).
    pub fn with_transform(config: PhysicsSystemConfig) -> Result<Self, Error> {
        config.validate()?;
        px::warn_if_checked();
        let workers = px::Workers::new(config.threads)?;
        let pvd = Pvd::new(&config);
        let simulation = Simulation::new(Settings::of(&config), config.gravity, workers)?;
        let query_steps = config.query_history.unwrap_or(config.history);
        Ok(Self {
            history: Lendable::new(History::new(config.history, &simulation)),
            poses: Lendable::new((query_steps > 0).then(|| Box::new(PoseHistory::new(query_steps)))),
            background: Background::new(),
            components: ComponentHistory::default(),
            inherited: breaking::InheritedComponents::default(),
            lifetimes: Lifetimes::default(),
            simulation: Lendable::new(simulation),
            syncer: Syncer::default(),
            simulating: false,
            gravity: config.gravity,
            config,
            changes: Vec::new(),
            outcome_is_stale: false,
            pvd,
            transform: PhantomData,
        })
    }

    /// Runs one tick of `dt` seconds: applies gameplay's changes, simulates if that is on, and writes the results back.
    ///
    /// The system does not accumulate frame time; [`FixedClock`](crate::FixedClock) does that.
    ///
    /// It is an error if `dt` is not from a microsecond to a second, if the system still has entities in another world,
    /// or if a newer system has taken `world` over. A bad value in a component is no error: it becomes one of the
    /// [`problems`](Self::problems).
    ///
    /// The cost is linear in the bodies that are awake, plus a quick check of each entity that is not
    /// [`Unwatched`](crate::Unwatched).
    #[doc(alias = "step", alias = "Simulate", alias = "FixedUpdate", alias = "_physics_process")]
    pub fn fixed_update(&mut self, world: &mut World, dt: f32) -> Result<(), Error> {
        let dt = self.simulated_dt(dt)?;
        self.end_update(world)?;
        let timer = Timer::start(Phase::Edits);
        self.apply_edits(world)?;
        if dt.is_some() {
            self.break_overloaded(world);
        }
        let result = run_step(&mut self.simulation, &mut self.history, self.poses.as_deref_mut(), dt, timer.finish());
        let timer = Timer::start(Phase::Publish);
        self.publish(world);
        self.outcome_is_stale = true;
        self.record_world(world, self.bodies().steps());
        self.pvd.flush();
        self.simulation.times += timer.finish();
        result
    }

    /// Validates `dt`, and returns the time that the step simulates: `None` while the simulation is off.
    fn simulated_dt(&self, dt: f32) -> Result<Option<f32>, Invalid> {
        if !limits::DT.contains(&dt) {
            return Err(Invalid::new("dt", format!("must be from 1e-6 to 1 second, not {dt}")));
        }
        Ok(self.simulating.then_some(dt))
    }

    /// Applies gameplay's changes without a step, so that queries see them at once.
    ///
    /// Given a world that [`fixed_update`](Self::fixed_update) would refuse, it logs an error and does nothing.
    #[doc(alias = "SyncTransforms")]
    pub fn sync(&mut self, world: &mut World) {
        match self.apply_edits(world) {
            Ok(()) => {
                self.publish(world);
                self.record_synced_poses();
            }
            Err(error) => tracing::error!("{error}"),
        }
    }

    /// Collects and validates gameplay's changes, and applies them to the simulation.
    fn apply_edits(&mut self, world: &mut World) -> Result<(), Invalid> {
        self.finish_step(world, false)?;
        self.syncer.claim(world, self.simulation.bodies(), false)?;
        self.syncer.watches_names = self.history.is_enabled();
        let is_first = self.bodies().steps() == 0 && self.bodies().end() == 0;
        let (_, output) = self.simulation.output();
        output.change_log.is_on = self.poses.is_some();
        if std::mem::take(&mut self.outcome_is_stale) {
            output.outcome.problems.clear();
            output.outcome.departed.clear();
        }

        self.collect(world);
        if self.gravity != self.bodies().gravity() {
            self.changes.push(Change::Gravity(self.gravity));
        }
        if !self.changes.is_empty() {
            self.apply_batch();
        }
        self.record_start(world, is_first);
        Ok(())
    }

    /// Applies `self.changes` as one batch, records it, and logs the problems that it brings.
    fn apply_batch(&mut self) {
        let problems_before = self.bodies().outcome().problems.len();
        let nodes_before = self.bodies().len();
        self.changes.push(Change::Flush);
        self.simulation.apply(&self.changes, |_, entity| entity);
        if self.bodies().len() >= nodes_before + LEVEL_LOAD_ENTITIES {
            self.simulation.shrink();
            self.syncer.shrink();
        }
        self.history.record_batch(&self.simulation, &mut self.changes);
        log_problems_from(&self.simulation, problems_before);
    }

    /// Adds what gameplay has changed to `self.changes`.
    fn collect(&mut self, world: &mut World) {
        self.syncer.collect::<T>(world, self.simulation.bodies(), &mut self.changes);
        if self.history.timeline.is_some() {
            self.lifetimes.note_spawns::<T>(world, &self.changes, self.bodies().steps(), self.origin());
        }
    }

    /// Writes the simulation's results into the world.
    fn publish(&mut self, world: &mut World) {
        self.syncer.publish::<T>(world, self.simulation.output());
        self.record_releases(world);
    }
}

/// Simulates one step and records it. This is the part of a tick that needs no world, so it can run on any thread.
/// `earlier` is the time that the tick has taken so far.
fn run_step(
    simulation: &mut Simulation,
    history: &mut History,
    poses: Option<&mut PoseHistory>,
    dt: Option<f32>,
    earlier: PhaseTimes,
) -> Result<(), Error> {
    let problems_before = simulation.bodies().outcome().problems.len();
    simulation.step(dt);
    log_problems_from(simulation, problems_before);
    let timer = Timer::start(Phase::History);
    let result = history.record_step(simulation, dt);
    if let Some(poses) = poses {
        poses.record_step(simulation.bodies(), dt.is_none());
        simulation.output().1.change_log.clear();
    }
    simulation.times += earlier;
    simulation.times += timer.finish();
    result
}

/// Logs the outcome's problems as warnings, from the index `first` on.
fn log_problems_from(simulation: &Simulation, first: usize) {
    for problem in &simulation.bodies().outcome().problems[first..] {
        tracing::warn!(target: "topple::problem", "{problem}");
    }
}

impl<T> PhysicsSystem<T> {
    #[inline]
    pub(crate) fn bodies(&self) -> &Bodies {
        self.simulation.bodies()
    }

    /// Turns the simulation on or off. While it is off, [`fixed_update`](Self::fixed_update) still applies edits.
    pub fn set_simulating(&mut self, simulating: bool) {
        self.simulating = simulating;
    }

    /// Whether the simulation is on.
    pub fn is_simulating(&self) -> bool {
        self.simulating
    }

    /// Sets gravity, in m/s², and wakes every body if the value is a new one. A bad value changes nothing.
    pub fn set_gravity(&mut self, gravity: Vec3) -> Result<(), Invalid> {
        Faults::first(|faults| faults.test("gravity", &gravity, &VELOCITY))?;
        self.gravity = gravity;
        Ok(())
    }

    /// Gravity, in m/s².
    pub fn gravity(&self) -> Vec3 {
        self.gravity
    }

    /// Reports that an [`Unwatched`](crate::Unwatched) entity has been edited, so that the next sync reads it.
    pub fn mark_changed(&mut self, entity: Entity) {
        self.syncer.marked.push(entity);
    }

    /// The config that the system was created with. After a load, it has the solver settings of the save or recording.
    pub fn config(&self) -> &PhysicsSystemConfig {
        &self.config
    }

    /// The state of the stream to the PhysX Visual Debugger.
    pub fn pvd_status(&self) -> PvdStatus {
        self.pvd.status.clone()
    }
}

impl<T> std::fmt::Debug for PhysicsSystem<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("PhysicsSystem")
            .field("step", &self.bodies().steps())
            .field("entities", &self.bodies().len())
            .field("simulating", &self.simulating)
            .finish_non_exhaustive()
    }
}
