//! A step on a thread of its own, beside the game.

use std::sync::mpsc::{Sender, channel};

use hecs::{Entity, World};

use super::PhysicsSystem;
use super::lent::Lent;
use crate::sync::Syncer;
use crate::{Error, Invalid, TransformComponent};

type Job = Box<dyn FnOnce() + Send>;

pub(super) struct Background {
    /// The thread starts with the first step that needs it, and ends with this.
    jobs: Option<Sender<Job>>,
    /// Whether a step has begun, and its results are not yet in the world.
    is_pending: bool,
    /// What went wrong in keeping the step's history, until the game is told.
    failure: Lent<Option<Error>>,
}

impl Background {
    pub fn new() -> Self {
        Self { jobs: None, is_pending: false, failure: Lent::new(None) }
    }

    fn thread(&mut self) -> Result<Sender<Job>, Error> {
        if let Some(jobs) = &self.jobs {
            return Ok(jobs.clone());
        }
        let (jobs, queue) = channel::<Job>();
        let thread = std::thread::Builder::new().name("topple step".to_owned());
        thread
            .spawn(move || queue.into_iter().for_each(|job| job()))
            .map_err(|error| Error::backend(format!("could not start a thread: {error}")))?;
        Ok(self.jobs.insert(jobs).clone())
    }
}

/// # The step beside the game
impl<T: TransformComponent> PhysicsSystem<T> {
    /// The first half of [`fixed_update`](Self::fixed_update): takes in what gameplay changed, starts the step on
    /// another thread, and returns. [`end_update`](Self::end_update) is the second half.
    ///
    /// Until then the world is the game's, to draw and to edit. An edit counts as made just after the step: a position,
    /// a rotation or a component of a velocity that the game has changed is kept, and the step writes the rest.
    ///
    /// A call that reads the simulation, such as a query or [`interpolated`](Self::interpolated), waits for the step
    /// and sees its results. One that takes `&mut self` and `&mut World` ends the step first.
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
        let dt = self.step_length(dt)?;
        let thread = self.background.thread()?;
        self.end_update(world)?;
        self.take_in(world)?;
        self.publish(world);
        self.syncer.watch_writes(world, self.simulation.output());
        self.record_world(world, self.bodies().steps() + 1);
        self.outcome_is_stale = true;

        let (mut simulation, simulation_back) = self.simulation.lend();
        let (mut history, history_back) = self.history.lend();
        let (mut poses, poses_back) = self.poses.lend();
        let (_, failure_back) = self.background.failure.lend();
        self.background.is_pending = true;
        let job = move || {
            let failure = super::advance(&mut simulation, &mut history, poses.as_deref_mut(), dt).err();
            // Each `Lent` waits for its value even as it is dropped, so none of these fails.
            _ = (history_back.send(history), poses_back.send(poses), failure_back.send(failure));
            _ = simulation_back.send(simulation);
        };
        thread.send(Box::new(job)).map_err(|_| Error::backend("the step's thread has ended".to_owned()))
    }

    /// Waits for the step that [`begin_update`](Self::begin_update) started, and writes its results into the world.
    /// With no such step it does nothing.
    #[doc(alias = "fetchResults", alias = "end_step")]
    pub fn end_update(&mut self, world: &mut World) -> Result<(), Error> {
        self.finish_step(world, false)?;
        self.background.failure.take().map_or(Ok(()), Err)
    }

    /// For a call that would go on from the entity's components, which lack the results of a step that has not ended.
    pub(super) fn refuse_amid_step(&self, world: &World, entity: Entity) -> Result<(), Invalid> {
        match self.background.is_pending && Syncer::tracks(world, entity) {
            true => Err(Invalid::new("entity", "is in a step that has begun: call `end_update` first")),
            false => Ok(()),
        }
    }

    /// `leaving` is whether the world may be another than the step's.
    pub(super) fn finish_step(&mut self, world: &mut World, leaving: bool) -> Result<(), Invalid> {
        if self.background.is_pending {
            self.syncer.claim(world, self.simulation.bodies(), leaving)?;
            self.background.is_pending = false;
            self.syncer.publish_around_writes::<T>(world, self.simulation.output());
            let released = self.syncer.released.iter().map(|&(_, entity)| entity).collect();
            self.components.mark_untracked(world, self.simulation.bodies().steps(), &released);
            self.record_releases(world);
            self.pvd.flush();
        }
        Ok(())
    }
}
