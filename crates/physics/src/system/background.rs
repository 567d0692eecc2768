//! Runs a step on another thread while the game goes on.

use std::sync::mpsc::{Sender, channel};

use hecs::{Entity, World};

use super::PhysicsSystem;
use super::lendable::Lendable;
use crate::stats::{Phase, Timer};
use crate::sync::Syncer;
use crate::{Error, Invalid, TransformComponent};

type Job = Box<dyn FnOnce() + Send>;

/// The thread that runs steps beside the game, and the state of the step that it was last given.
pub(super) struct Background {
    /// Sends jobs to the thread. The thread starts with the first job, and ends when this is dropped.
    jobs: Option<Sender<Job>>,
    /// Whether a step has begun and its results are not yet in the world.
    is_pending: bool,
    /// An error in recording the step, kept until `end_update` returns it.
    error: Lendable<Option<Error>>,
}

impl Background {
    pub fn new() -> Self {
        Self { jobs: None, is_pending: false, error: Lendable::new(None) }
    }

    /// A sender of jobs to the thread, which is started if it is not running yet.
    fn job_sender(&mut self) -> Result<Sender<Job>, Error> {
        if let Some(jobs) = &self.jobs {
            return Ok(jobs.clone());
        }
        let (jobs, queue) = channel::<Job>();
        let run_jobs = move || {
            for job in queue {
                job();
            }
        };
        std::thread::Builder::new()
            .name("topple step".to_owned())
            .spawn(run_jobs)
            .map_err(|error| Error::backend(format!("could not start a thread: {error}")))?;
        Ok(self.jobs.insert(jobs).clone())
    }
}

/// # Stepping on another thread
impl<T: TransformComponent> PhysicsSystem<T> {
    /// Applies gameplay's changes, starts the step on another thread, and returns. This is the first half of
    /// [`fixed_update`](Self::fixed_update), and [`end_update`](Self::end_update) is the second.
    ///
    /// Between the two, the game may draw and edit the world. An edit counts as made just after the step. A position,
    /// a rotation or an element of a velocity that the game has changed is kept, and the step writes the rest.
    ///
    /// A call that reads the simulation, such as a query or [`interpolated`](Self::interpolated), waits for the step
    /// and sees its results. A call that takes both `&mut self` and `&mut World` ends the step first.
    ///
    /// ```
    /// use topple_physics::{hecs::World, *};
    ///
    /// let (mut physics, mut world) = (PhysicsSystem::new(PhysicsSystemConfig::default())?, World::new());
    /// let ball = world.spawn((Transform::IDENTITY, RigidBody::dynamic(), Collider::sphere(0.5)));
    /// physics.set_simulating(true);
    ///
    /// physics.begin_update(&mut world, 1.0 / 60.0)?;
    /// assert_eq!(world.get::<&Transform>(ball)?.position.y, 0.0);
    /// physics.end_update(&mut world)?;
    /// assert!(world.get::<&Transform>(ball)?.position.y < 0.0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "async", alias = "begin_step", alias = "run_on_separate_thread")]
    pub fn begin_update(&mut self, world: &mut World, dt: f32) -> Result<(), Error> {
        let dt = self.simulated_dt(dt)?;
        let jobs = self.background.job_sender()?;
        self.end_update(world)?;
        let timer = Timer::start(Phase::Edits);
        self.apply_edits(world)?;
        if dt.is_some() {
            self.break_overloaded(world);
        }
        self.publish(world);
        self.syncer.watch_writes(world, self.simulation.output());
        self.record_world(world, self.bodies().steps() + 1);
        self.outcome_is_stale = true;
        let times = timer.finish();

        let (mut simulation, simulation_return) = self.simulation.lend();
        let (mut history, history_return) = self.history.lend();
        let (mut poses, poses_return) = self.poses.lend();
        let (_, error_return) = self.background.error.lend();
        self.background.is_pending = true;
        let job = move || {
            let error = super::run_step(&mut simulation, &mut history, poses.as_deref_mut(), dt, times).err();
            // No send can fail, since a `Lendable` waits for its value even when it is dropped.
            _ = history_return.send(history);
            _ = poses_return.send(poses);
            _ = error_return.send(error);
            _ = simulation_return.send(simulation);
        };
        jobs.send(Box::new(job)).map_err(|_| Error::backend("the step's thread has ended".to_owned()))
    }

    /// Waits for the step that [`begin_update`](Self::begin_update) started, and writes its results into the world.
    /// It does nothing if no step is pending.
    #[doc(alias = "fetchResults", alias = "end_step")]
    pub fn end_update(&mut self, world: &mut World) -> Result<(), Error> {
        self.finish_step(world, false)?;
        self.background.error.take().map_or(Ok(()), Err)
    }

    /// Fails if `entity` is tracked and a step is pending, since its components then lack that step's results.
    pub(super) fn refuse_during_step(&self, world: &World, entity: Entity) -> Result<(), Invalid> {
        if self.background.is_pending && Syncer::tracks(world, entity) {
            return Err(Invalid::new("entity", "is in a step that has begun: call `end_update` first"));
        }
        Ok(())
    }

    /// Waits for a pending step, if there is one, and publishes it.
    ///
    /// With `may_switch_world`, `world` need not be the world that the step began in.
    pub(super) fn finish_step(&mut self, world: &mut World, may_switch_world: bool) -> Result<(), Invalid> {
        if !self.background.is_pending {
            return Ok(());
        }
        self.syncer.claim(world, self.simulation.bodies(), may_switch_world)?;
        self.background.is_pending = false;
        let timer = Timer::start(Phase::Publish);
        self.syncer.publish_keeping_writes::<T>(world, self.simulation.output());
        let released = self.syncer.released.iter().map(|&(_, entity)| entity).collect();
        self.components.mark_untracked(world, self.simulation.bodies().steps(), &released);
        self.record_releases(world);
        self.pvd.flush();
        self.simulation.times += timer.finish();
        Ok(())
    }
}
