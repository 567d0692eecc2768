//! Saving, loading, rewinding and recording.

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use hecs::{Entity, World};
use rustc_hash::FxHashMap;

use super::PhysicsSystem;
use super::restore::{Mapping, Target, placeholder_entity};
use crate::history::{Frame, History, Recorder, Timeline};
use crate::simulation::{Change, Edit};
use crate::{EntityMap, Error, Name, Recording, Save, Scenery, TransformComponent};

/// # History
///
/// With [`exact`](crate::PhysicsSystemConfig::exact), a restored run continues bit for bit as the original did, on
/// the same build and kind of CPU. Otherwise it continues from the same poses and velocities, and then drifts.
///
/// A load, a rewind or a seek sets the physics components, `Name` and `Mesh` of each tracked entity. It despawns the
/// tracked entities that did not exist at that step, spawns the missing ones that did, and ends any recording.
///
/// A rewind or a seek keeps an entity that existed without physics at that step, and takes the physics off it. It also
/// restores the components that are registered with [`rewind_component`](Self::rewind_component).
impl<T: TransformComponent> PhysicsSystem<T> {
    /// Saves the state as of the last step or sync. The entities' names are read from `world`.
    #[doc(alias = "snapshot")]
    pub fn save(&self, world: &World) -> Save {
        let mut state = self.simulation.snapshot();
        state.bodies.nodes.list_all();
        let mut renames = Vec::new();
        for node in &mut state.bodies.nodes.listed {
            if let Ok(name) = world.get::<&Name>(node.entity)
                && Some(&*name.0) != node.parts.name.as_deref()
            {
                node.parts.name = Some(name.0.as_str().into());
                renames.push(Change::Edit(node.id, Edit::Name(node.parts.name.clone())));
            }
        }
        let state = Arc::new(state);
        match self.since_last_checkpoint() {
            Some((timeline, mut pending)) => {
                pending.changes.append(&mut renames);
                let final_state = (timeline.start().step() < state.step()).then_some(state);
                Save::new(timeline, pending, final_state, self.simulating)
            }
            None => Save::new(Timeline::new(state), Frame::default(), None, self.simulating),
        }
    }

    /// The entities that are motionless as of the last step or sync: static colliders, sleeping bodies and entities
    /// that are only drawn. Take it on each peer once the level is synced, so that
    /// [a save can leave it out](Save::to_bytes_without).
    pub fn scenery(&self) -> Scenery {
        Scenery::of(&self.simulation.snapshot())
    }

    /// The timeline from the last checkpoint on, and the changes since its last step. `None` unless the run is exact.
    ///
    /// Both get the nodes' present entities, since they may have been recorded before a load or a rewind.
    fn since_last_checkpoint(&self) -> Option<(Timeline, Frame)> {
        let bodies = self.bodies();
        let timeline = self.history.timeline.as_ref().filter(|_| bodies.settings().exact)?;
        let by_serial: FxHashMap<u64, Entity> = bodies.iter().map(|(_, node)| (node.serial, node.entity)).collect();
        let entity_for = |serial: u64, recorded: Entity| match by_serial.get(&serial) {
            Some(&entity) => entity,
            // The node is gone, and another node has its handle now.
            None if bodies.find(recorded).is_some() => placeholder_entity(serial),
            None => recorded,
        };
        let mut timeline = timeline.excerpt(bodies.steps());
        let mut pending = Frame { changes: self.history.pending.clone(), ..Frame::default() };
        timeline.remap_entities(entity_for);
        pending.remap_entities(entity_for);
        Some((timeline, pending))
    }

    /// Replaces the simulation's state with that of `save`, and spawns new entities for it in `world`.
    ///
    /// The system also takes the save's step count, gravity, solver settings, `exact` and `checkpoint_interval`, and
    /// whether the simulation was on. `all_events` is on if the system or the save has it on.
    /// The [`events`](Self::events) and problems are then those of the saved step.
    pub fn load(&mut self, world: &mut World, save: &Save) -> Result<EntityMap, Error> {
        self.load_mapped(world, save, |_, _| None)
    }

    /// Loads `save` into entities that the game chooses. It is otherwise like [`load`](Self::load).
    ///
    /// `choose` is given each saved entity and its name. It returns the entity to use, or `None` for a new one.
    pub fn load_mapped(
        &mut self,
        world: &mut World,
        save: &Save,
        mut choose: impl FnMut(Entity, Option<&str>) -> Option<Entity>,
    ) -> Result<EntityMap, Error> {
        if let Some(warning) = save.warning() {
            tracing::warn!("the save: {warning}");
        }
        let timeline = &save.timeline;
        let pending = &save.pending.changes;
        let target = Target { timeline, step: save.step(), pending, fallback: save.final_state.as_ref() };
        let mut scenery_entities = save.scenery_entities.clone();
        scenery_entities.retain(|_, entity| self.bodies().find(*entity).is_some());
        let mut choose =
            |saved, name: Option<&str>| choose(saved, name).or_else(|| scenery_entities.get(&saved).copied());
        let (map, diverged_at) = self.restore(world, target, Mapping::Mapped(&mut choose))?;

        self.simulating = save.simulating;
        match &save.final_state {
            Some(state) if diverged_at.is_some() => self.continue_timeline(&Timeline::new(Arc::clone(state))),
            _ => {
                self.continue_timeline(timeline);
                self.history.pending.clone_from(pending);
            }
        }
        self.history.diverged_at = diverged_at;
        if !self.history.needs_timeline(&self.simulation) {
            self.history.timeline = None;
            self.history.pending = Vec::new();
        }
        self.restart_past(world);
        Ok(map)
    }

    /// Puts the world at the first step of `recording`, and turns the simulation on.
    ///
    /// The whole recording becomes the [`history`](Self::history), to [`seek`](Self::seek) through. The system takes
    /// the same settings from it as [`load`](Self::load) takes from a save.
    pub fn load_recording(&mut self, world: &mut World, recording: &Recording) -> Result<EntityMap, Error> {
        if let Some(warning) = recording.warning() {
            tracing::warn!("the recording: {warning}");
        }
        let timeline = &recording.timeline;
        let target = Target { timeline, step: timeline.start().step(), pending: timeline.setup(), fallback: None };
        let (map, _) = self.restore(world, target, Mapping::Mapped(&mut |_, _| None))?;
        self.continue_timeline(timeline);
        self.history.pending = timeline.setup().to_vec();
        self.history.pending_is_setup = true;
        self.history.is_from_recording = true;
        self.simulating = true;
        self.restart_past(world);
        Ok(map)
    }

    /// Makes a loaded `timeline` the history, and copies the loaded settings into the config.
    fn continue_timeline(&mut self, timeline: &Timeline) {
        self.simulation.bodies().settings().apply_to(&mut self.config);
        *self.history = History::from_loaded(self.config.history, timeline);
    }

    /// The steps that [`seek`](Self::seek) and [`rewind`](Self::rewind) can reach. They include at least as many of the
    /// latest steps as the config's [`history`](crate::PhysicsSystemConfig::history) says.
    /// Step 0 is the world as it was first synced.
    pub fn history(&self) -> RangeInclusive<u64> {
        match &self.history.timeline {
            Some(timeline) => timeline.steps(),
            None => self.bodies().steps()..=self.bodies().steps(),
        }
    }

    /// Puts the world back as it was just after `step`, and forgets the later steps, for the game to run them again.
    /// The simulation is on or off as it was in that step.
    ///
    /// A respawned entity has its old handle, unless an untracked or reserved entity has since taken that slot, or
    /// `step` is within a checkpoint interval of a load. In either case, the returned map gives its present handle.
    #[doc(alias = "rollback")]
    pub fn rewind(&mut self, world: &mut World, step: u64) -> Result<EntityMap, Error> {
        let map = self.seek(world, step)?;
        self.history.forget_future(step);
        Ok(map)
    }

    /// Puts the world as it was just after `step`, which may be earlier or later than the present step.
    ///
    /// Unlike [`rewind`](Self::rewind), it keeps the later steps, until the next step or a sync that finds an edit.
    /// The events, contacts and problems are then those of `step`. Seeking one step forward costs about one step.
    pub fn seek(&mut self, world: &mut World, step: u64) -> Result<EntityMap, Error> {
        self.syncer.claim(world, self.simulation.bodies(), false)?;
        let held = self.history();
        let Some(timeline) = self.history.timeline.take_if(|_| held.contains(&step)) else {
            return Err(Error::NotInHistory { step, held });
        };
        // Step 0 includes the first sync. Until the first step has run, those changes are still pending.
        let setup = match (step, *held.end()) {
            (0, 0) => self.history.pending.clone(),
            (0, _) => timeline.setup().to_vec(),
            _ => Vec::new(),
        };
        let target = Target { timeline: &timeline, step, pending: &setup, fallback: None };
        let result = self.restore(world, target, Mapping::SameWorld);
        let previous_step = step.saturating_sub(1).max(*held.start());
        if let Some(frame) = timeline.frames(previous_step, step).next() {
            self.simulating = frame.dt.is_some();
        }
        self.history.timeline = Some(timeline);
        self.history.pending = setup;
        self.history.pending_is_setup = true;

        let (mut map, diverged_at) = result?;
        self.history.first_future_serial = Some(self.bodies().next_serial);
        self.history.diverged_at = self.history.diverged_at.or(diverged_at);
        self.follow_seek(world, &mut map);
        Ok(map)
    }

    /// The first step whose result differed from the recorded one when a seek or a load replayed it.
    pub fn diverged_at(&self) -> Option<u64> {
        self.history.diverged_at
    }

    /// Starts to record the run to a file, which is complete and readable after each step.
    ///
    /// An exact run is recorded from its last checkpoint, a few steps back. A recording ends when its file is 1 GiB.
    pub fn record(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.stop_recording()?;
        if let Some((timeline, pending)) = self.since_last_checkpoint() {
            self.history.recorder = Some(Recorder::create(path.as_ref(), &timeline)?);
            self.history.pending = pending.changes;
            return Ok(());
        }
        let timeline = Timeline::new(Arc::new(self.simulation.snapshot()));
        let recorder = Recorder::create(path.as_ref(), &timeline)?;
        // A replay will start in a new scene, so the run must too. The pending changes are in the snapshot.
        self.simulation.rebuild_scene(timeline.start())?;
        *self.history = History::new(self.config.history, &self.simulation);
        self.history.recorder = Some(recorder);
        Ok(())
    }

    /// Ends the recording, if there is one. Returns the error of any write to its file that failed.
    pub fn stop_recording(&mut self) -> Result<(), Error> {
        self.history.recorder.take().map_or(Ok(()), |recorder| recorder.finish(&self.simulation))
    }
}
