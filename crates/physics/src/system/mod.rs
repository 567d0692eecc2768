//! The entry point.

mod background;
mod history;
mod inspect;
mod lent;
mod origin;
mod past;
mod predict;
mod restore;

use std::marker::PhantomData;

use glam::Vec3;
use hecs::{Entity, World};

pub use inspect::Velocity;
pub use predict::ControllerState;

use self::background::Background;
use self::lent::Lent;
use crate::bodies::{Bodies, Settings};
use crate::history::{ComponentHistory, History, Lifetimes, Poses};
use crate::pvd::Pvd;
use crate::rules::{Faults, RATE};
use crate::simulation::{Change, Simulation};
use crate::sync::Syncer;
use crate::{Error, Invalid, PhysicsSystemConfig, PvdStatus, Transform, TransformComponent, limits, px};

/// So many new entities at once are a level being loaded, whose work lists no later step will fill.
const LEVEL: usize = 4096;

/// Owns a PhysX scene and keeps it in agreement with one hecs [`World`].
///
/// `T` is the component that holds an entity's place. Systems are independent: make as many as you like, on any
/// threads, and drop them in any order.
///
/// It adds private components to the entities that it tracks: those with a physics component, and those with a
/// transform and a [`Name`](crate::Name), [`Mesh`](crate::Mesh) or [`Parent`](crate::Parent).
#[doc(alias = "PhysicsPipeline", alias = "PhysicsWorld", alias = "PhysicsScene", alias = "PhysicsServer3D")]
pub struct PhysicsSystem<T = Transform> {
    simulation: Lent<Simulation>,
    syncer: Syncer,
    history: Lent<History>,
    /// `Some` if queries can reach into the past.
    poses: Lent<Option<Box<Poses>>>,
    background: Background,
    components: ComponentHistory,
    lifetimes: Lifetimes,
    config: PhysicsSystemConfig,
    simulating: bool,
    /// As the game has set it; the simulation takes it at the next sync.
    gravity: Vec3,
    changes: Vec<Change>,
    /// Whether the problems and departures in the output are those of a finished step, and so may be dropped.
    outcome_is_stale: bool,
    /// After the simulation, so that the stream shows the scene's end.
    pvd: Pvd,
    transform: PhantomData<fn() -> T>,
}

impl PhysicsSystem {
    /// A system with an empty scene, and the simulation off.
    ///
    /// A PVD viewer that is not there is no error: see [`pvd_status`](Self::pvd_status).
    pub fn new(config: PhysicsSystemConfig) -> Result<Self, Error> {
        Self::with_transform(config)
    }
}

impl<T: TransformComponent> PhysicsSystem<T> {
    /// As [`new`](PhysicsSystem::new), for a game with a transform type of its own.
    pub fn with_transform(config: PhysicsSystemConfig) -> Result<Self, Error> {
        config.validate()?;
        let workers = px::Workers::new(config.threads)?;
        let pvd = Pvd::new(&config);
        let simulation = Simulation::new(Settings::of(&config), config.gravity, workers)?;
        let reach = config.query_history.unwrap_or(config.history);
        Ok(Self {
            history: Lent::new(History::new(config.history, &simulation)),
            poses: Lent::new((reach > 0).then(|| Box::new(Poses::new(reach)))),
            background: Background::new(),
            components: ComponentHistory::default(),
            lifetimes: Lifetimes::default(),
            simulation: Lent::new(simulation),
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

    /// Runs one tick of `dt` seconds: takes in what gameplay changed, simulates if that is on, and writes back.
    ///
    /// There is no accumulator inside; [`FixedClock`](crate::FixedClock) is one. It is an error if `dt` is not from
    /// a microsecond to a second, if the system still has entities in another world, or if a newer system has
    /// taken this one over. A bad value in a component is no error, but one of the
    /// [`problems`](Self::problems).
    ///
    /// The cost is linear in the bodies that are awake, plus a quick look at each entity that is not
    /// [`Unwatched`](crate::Unwatched).
    #[doc(alias = "step", alias = "Simulate", alias = "FixedUpdate", alias = "_physics_process")]
    pub fn fixed_update(&mut self, world: &mut World, dt: f32) -> Result<(), Error> {
        let dt = self.step_length(dt)?;
        self.end_update(world)?;
        self.take_in(world)?;
        let ended = advance(&mut self.simulation, &mut self.history, self.poses.as_deref_mut(), dt);
        self.publish(world);
        self.outcome_is_stale = true;
        self.record_world(world, self.bodies().steps());
        self.pvd.flush();
        ended
    }

    /// The time that a step of `dt` simulates: none while the simulation is off.
    fn step_length(&self, dt: f32) -> Result<Option<f32>, Invalid> {
        if !limits::DT.contains(&dt) {
            return Err(Invalid::new("dt", format!("must be from 1e-6 to 1 second, not {dt}")));
        }
        Ok(self.simulating.then_some(dt))
    }

    /// Takes in what gameplay changed, with no step, so that queries see it at once.
    ///
    /// Given a world that [`fixed_update`](Self::fixed_update) would refuse, it logs an error and does nothing.
    #[doc(alias = "SyncTransforms")]
    pub fn sync(&mut self, world: &mut World) {
        match self.take_in(world) {
            Ok(()) => {
                self.publish(world);
                self.record_synced_poses();
            }
            Err(refusal) => tracing::error!("{refusal}"),
        }
    }

    /// Collects, validates and applies.
    fn take_in(&mut self, world: &mut World) -> Result<(), Invalid> {
        self.finish_step(world, false)?;
        self.syncer.claim(world, self.simulation.bodies(), false)?;
        self.syncer.watches_names = self.history.is_kept();
        let is_first = self.bodies().steps() == 0 && self.bodies().end() == 0;
        self.simulation.output().1.trail.is_on = self.poses.is_some();
        let output = &mut self.simulation.output().1.outcome;
        if std::mem::take(&mut self.outcome_is_stale) {
            output.problems.clear();
            output.departed.clear();
        }
        let known = output.problems.len();
        self.collect(world);
        if self.gravity != self.bodies().gravity() {
            self.changes.push(Change::Gravity(self.gravity));
        }
        if !self.changes.is_empty() {
            self.changes.push(Change::Settle);
            let before = self.bodies().len();
            self.simulation.apply(&self.changes, |_, entity| entity);
            if self.bodies().len() >= before + LEVEL {
                self.simulation.shrink();
                self.syncer.shrink();
            }
            self.history.note(&self.simulation, &mut self.changes);
            warn_from(&self.simulation, known);
        }
        self.record_start(world, is_first);
        Ok(())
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

/// The part of a tick that needs no world: the step, and what is kept of it.
fn advance(
    simulation: &mut Simulation,
    history: &mut History,
    poses: Option<&mut Poses>,
    dt: Option<f32>,
) -> Result<(), Error> {
    let known = simulation.bodies().outcome().problems.len();
    simulation.step(dt);
    warn_from(simulation, known);
    let ended = history.end_step(simulation, dt);
    if let Some(poses) = poses {
        poses.note_step(simulation.bodies(), dt.is_none());
        simulation.output().1.trail.clear();
    }
    ended
}

fn warn_from(simulation: &Simulation, first: usize) {
    let problems = &simulation.bodies().outcome().problems[first..];
    problems.iter().for_each(|problem| tracing::warn!(target: "topple::problem", "{problem}"));
}

impl<T> PhysicsSystem<T> {
    #[inline]
    pub(crate) fn bodies(&self) -> &Bodies {
        self.simulation.bodies()
    }

    /// Turns the simulation on or off. While it is off, [`fixed_update`](Self::fixed_update) still takes in edits.
    pub fn set_simulating(&mut self, simulating: bool) {
        self.simulating = simulating;
    }

    /// Whether the simulation is on.
    pub fn is_simulating(&self) -> bool {
        self.simulating
    }

    /// Sets gravity, in m/s², and wakes every body if it is new. A bad value changes nothing.
    pub fn set_gravity(&mut self, gravity: Vec3) -> Result<(), Invalid> {
        Faults::first(|faults| faults.test("gravity", &gravity, &RATE))?;
        self.gravity = gravity;
        Ok(())
    }

    /// Gravity, in m/s².
    pub fn gravity(&self) -> Vec3 {
        self.gravity
    }

    /// Reports an edit of an [`Unwatched`](crate::Unwatched) entity.
    pub fn mark_changed(&mut self, entity: Entity) {
        self.syncer.marked.push(entity);
    }

    /// The config that it was made with, and the solver settings of any save or recording that it has loaded.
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
        let mut fields = f.debug_struct("PhysicsSystem");
        fields.field("step", &self.bodies().steps()).field("entities", &self.bodies().len());
        fields.field("simulating", &self.simulating).finish_non_exhaustive()
    }
}
