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
/// With [`exact`](crate::PhysicsSystemConfig::exact), a restored run goes on bit for bit as the unbroken one did,
/// on the same build and kind of CPU. Without it, it goes on from the same poses and velocities, and then drifts.
///
/// A restore sets the physics components, `Name` and `Mesh` of each tracked entity, despawns the tracked entities that
/// were not there, and spawns those that were. It ends any recording. A rewind or a seek keeps an entity that existed
/// without physics at that step, and takes the physics off it. It also restores
/// the components that [`rewind_component`](Self::rewind_component) has named.
impl<T: TransformComponent> PhysicsSystem<T> {
    /// The state as of the last step or sync. `world` gives the entities' present names.
    #[doc(alias = "snapshot")]
    pub fn save(&self, world: &World) -> Save {
        let (mut state, mut renames) = (self.simulation.snapshot(), Vec::new());
        state.bodies.nodes.list_all();
        for node in &mut state.bodies.nodes.listed {
            let is_new = |name: &hecs::Ref<'_, Name>| Some(&*name.0) != node.parts.name.as_deref();
            if let Some(name) = world.get::<&Name>(node.entity).ok().filter(is_new) {
                node.parts.name = Some(name.0.as_str().into());
                renames.push(Change::Edit(node.id, Edit::Name(node.parts.name.clone())));
            }
        }
        let state = Arc::new(state);
        match self.exact_past() {
            Some((timeline, mut pending)) => {
                pending.changes.append(&mut renames);
                let state = (timeline.start().step() < state.step()).then_some(state);
                Save::new(timeline, pending, state, self.simulating)
            }
            None => Save::new(Timeline::new(state), Frame::default(), None, self.simulating),
        }
    }

    /// What lies still as of the last step or sync: static colliders, sleepers and what is only drawn. Take it on each
    /// side once the level is synced, and [a save need not carry it](Save::to_bytes_without).
    pub fn scenery(&self) -> Scenery {
        Scenery::of(&self.simulation.snapshot())
    }

    /// In an exact run: the steps since the last checkpoint, and the changes since those. They may be from before a
    /// load or a rewind, so they are given the entities of today.
    fn exact_past(&self) -> Option<(Timeline, Frame)> {
        let nodes = self.bodies();
        let timeline = self.history.timeline.as_ref().filter(|_| self.bodies().settings().exact)?;
        let alive: FxHashMap<u64, Entity> = nodes.iter().map(|(_, node)| (node.serial, node.entity)).collect();
        let entity = |serial: u64, old: Entity| match alive.get(&serial) {
            Some(&entity) => entity,
            None if nodes.find(old).is_some() => placeholder_entity(serial),
            None => old,
        };
        let mut timeline = timeline.excerpt(self.bodies().steps());
        let mut pending = Frame { changes: self.history.pending.clone(), ..Frame::default() };
        timeline.remap_entities(entity);
        pending.remap_entities(entity);
        Some((timeline, pending))
    }

    /// Goes on from a save, with new entities.
    ///
    /// It also takes the save's step count, gravity, solver settings, `exact` and `checkpoint_interval`, and whether
    /// it was simulating. The [`events`](Self::events) and problems are then those of the saved step. `all_events` is on if either side has it on.
    pub fn load(&mut self, world: &mut World, save: &Save) -> Result<EntityMap, Error> {
        self.load_mapped(world, save, |_, _| None)
    }

    /// As [`load`](Self::load), into entities of the game's own: `choose` is given each saved entity and its name,
    /// and returns the one to use, or `None` for a new one.
    pub fn load_mapped(
        &mut self,
        world: &mut World,
        save: &Save,
        mut choose: impl FnMut(Entity, Option<&str>) -> Option<Entity>,
    ) -> Result<EntityMap, Error> {
        save.warning().iter().for_each(|warning| tracing::warn!("the save: {warning}"));
        let (timeline, pending) = (&save.timeline, &save.pending.changes);
        let target = Target { timeline, step: save.step(), pending, fallback: save.state.as_ref() };
        let mut own = save.own.clone();
        own.retain(|_, entity| self.bodies().find(*entity).is_some());
        let mut choose = |saved, name: Option<&str>| choose(saved, name).or_else(|| own.get(&saved).copied());
        let (map, diverged_at) = self.restore(world, target, Mapping::Mapped(&mut choose))?;
        self.simulating = save.simulating;
        match save.state.as_ref().filter(|_| diverged_at.is_some()) {
            Some(state) => self.adopt_timeline(&Timeline::new(Arc::clone(state))),
            None => {
                self.adopt_timeline(timeline);
                self.history.pending.clone_from(pending);
            }
        }
        self.history.diverged_at = diverged_at;
        if self.history.span() == 0 && !self.bodies().settings().exact {
            (self.history.timeline, self.history.pending) = (None, Vec::new());
        }
        self.restart_past(world);
        Ok(map)
    }

    /// Puts the world at the first step of a recording, and makes all of that the [`history`](Self::history), to
    /// [`seek`](Self::seek) through. It takes the same settings as [`load`](Self::load), and turns the simulation on.
    pub fn load_recording(&mut self, world: &mut World, recording: &Recording) -> Result<EntityMap, Error> {
        recording.warning().iter().for_each(|warning| tracing::warn!("the recording: {warning}"));
        let timeline = &recording.timeline;
        let target = Target { timeline, step: timeline.start().step(), pending: timeline.setup(), fallback: None };
        let (map, _) = self.restore(world, target, Mapping::Mapped(&mut |_, _| None))?;
        self.adopt_timeline(timeline);
        (self.history.pending, self.history.pending_is_setup, self.history.is_from_recording) =
            (timeline.setup().to_vec(), true, true);
        self.simulating = true;
        self.restart_past(world);
        Ok(map)
    }

    fn adopt_timeline(&mut self, timeline: &Timeline) {
        self.simulation.bodies().settings().apply_to(&mut self.config);
        *self.history = History::continuing(self.config.history, timeline);
    }

    /// The steps that [`seek`](Self::seek) and [`rewind`](Self::rewind) can reach: at least the last
    /// [`history`](crate::PhysicsSystemConfig::history) of them. Step 0 is the world as it was first synced.
    pub fn history(&self) -> RangeInclusive<u64> {
        self.history.timeline.as_ref().map_or(self.bodies().steps()..=self.bodies().steps(), Timeline::steps)
    }

    /// Puts the world back as it was just after `step`, and forgets the later steps. The game then runs them again.
    /// The simulation is on or off as it was in that step.
    ///
    /// An entity that comes back has its old handle, unless the game has since given that slot to an untracked one, or
    /// the step lies within a checkpoint interval of a load. The map gives each one either way.
    #[doc(alias = "rollback")]
    pub fn rewind(&mut self, world: &mut World, step: u64) -> Result<EntityMap, Error> {
        let map = self.seek(world, step)?;
        self.history.forget_future(step);
        Ok(map)
    }

    /// As [`rewind`](Self::rewind), but either way: the later steps stay until the next step, or a sync that finds an
    /// edit. The events, contacts and problems are then those of `step`. One step forward costs about one step.
    pub fn seek(&mut self, world: &mut World, step: u64) -> Result<EntityMap, Error> {
        self.syncer.claim(world, self.simulation.bodies(), false)?;
        let held = self.history();
        let Some(timeline) = self.history.timeline.take_if(|_| held.contains(&step)) else {
            return Err(Error::NotInHistory { step, held });
        };
        let setup = if step == 0 && *held.end() == 0 { self.history.pending.clone() } else { Vec::new() };
        let setup = if step == 0 && setup.is_empty() { timeline.setup().to_vec() } else { setup };
        let target = Target { timeline: &timeline, step, pending: &setup, fallback: None };
        let restored = self.restore(world, target, Mapping::SameWorld);
        if let Some(frame) = timeline.frames(step.saturating_sub(1).max(*held.start()), step).next() {
            self.simulating = frame.dt.is_some();
        }
        (self.history.timeline, self.history.pending, self.history.pending_is_setup) = (Some(timeline), setup, true);
        let (mut map, diverged_at) = restored?;
        self.history.fork = Some(self.bodies().next_serial);
        self.history.diverged_at = self.history.diverged_at.or(diverged_at);
        self.follow_seek(world, &mut map);
        Ok(map)
    }

    /// The first step that came out otherwise than it was recorded, when a seek or a load ran it again.
    pub fn diverged_at(&self) -> Option<u64> {
        self.history.diverged_at
    }

    /// Records the run from here on to a file, which is whole after each step.
    ///
    /// An exact run is recorded from its last checkpoint, a few steps back. A recording ends when its file is 1 GiB.
    pub fn record(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.stop_recording()?;
        if let Some((timeline, pending)) = self.exact_past() {
            self.history.recorder = Some(Recorder::create(path.as_ref(), &timeline)?);
            self.history.pending = pending.changes;
            return Ok(());
        }
        let start = Timeline::new(Arc::new(self.simulation.snapshot()));
        let recorder = Recorder::create(path.as_ref(), &start)?;
        // The replay will start in a new scene, so the run must too. The changes so far are in the snapshot.
        self.simulation.start_over(start.start())?;
        *self.history = History::new(self.config.history, &self.simulation);
        self.history.recorder = Some(recorder);
        Ok(())
    }

    /// Ends the recording, if there is one. The error is that of a write which failed earlier.
    pub fn stop_recording(&mut self) -> Result<(), Error> {
        self.history.recorder.take().map_or(Ok(()), |recorder| recorder.finish(&self.simulation))
    }
}
