//! Saves, recordings and decompositions, as values and as files.

use std::fmt;
use std::io::Read as _;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use hecs::Entity;
use rustc_hash::FxHashMap;

use super::container::{Kind, Packer, block, damaged, read_file, this_build, unpack, write_file};
use super::payload::{Payload, Unreadable};
use super::scenery::{Scenery, Stubs};
use super::timeline::{Frame, Timeline};
use super::validate;
use crate::geometry::stored::{MISSING_MESH, MeshLibrary};
use crate::simulation::Snapshot;
use crate::{Decomposition, Error, PhysicsSystemConfig, disk};

/// The whole physics state at one step: entities, names, shapes, joints, sleep and open contacts.
///
/// [`save`](crate::PhysicsSystem::save) makes one, and [`load`](crate::PhysicsSystem::load) continues from it.
#[derive(Clone)]
pub struct Save {
    /// In an exact run, the last checkpoint and the steps since. In a plain run, only the saved state.
    pub(crate) timeline: Timeline,
    /// The changes that were synced after the last step. Its `dt` and `check` are unused.
    pub(crate) pending: Frame,
    /// The state that the steps and changes led to. A load uses it if their replay diverges, as on another build.
    pub(crate) final_state: Option<Arc<Snapshot>>,
    pub(crate) simulating: bool,
    pub(crate) build: String,
    /// Maps each saved entity that was left out as scenery to the reader's own entity.
    pub(crate) scenery_entities: FxHashMap<Entity, Entity>,
}

/// A whole run: its world at the start, and every change that gameplay made.
///
/// [`record`](crate::PhysicsSystem::record) writes one and [`load_recording`](crate::PhysicsSystem::load_recording)
/// opens it. It needs neither the game's code nor its assets.
#[derive(Clone)]
pub struct Recording {
    pub(crate) timeline: Timeline,
    build: String,
    /// Whether the file ended in the middle of a step.
    cut_short: bool,
}

fn validated(snapshot: Snapshot) -> Result<Arc<Snapshot>, Unreadable> {
    validate::snapshot(&snapshot)?;
    Ok(Arc::new(snapshot))
}

/// Adds a snapshot block or a step block to `timeline`. The first snapshot starts the timeline.
fn read_step(timeline: &mut Option<Timeline>, kind: u8, payload: Payload<'_>) -> Result<(), Unreadable> {
    match (kind, timeline.as_mut()) {
        (block::SNAPSHOT, None) => *timeline = Some(Timeline::new(validated(payload.read()?)?)),
        (block::SNAPSHOT, Some(timeline)) => {
            let snapshot = validated(payload.read()?)?;
            if !snapshot.settings().runs_like(&timeline.start().settings()) || !timeline.add_checkpoint(snapshot) {
                return Err(Unreadable::Damaged("a checkpoint is out of place".to_owned()));
            }
        }
        (block::FRAME, Some(timeline)) => {
            let frame = payload.read()?;
            validate::frame(&frame)?;
            timeline.append(frame);
        }
        _ => return Err(out_of_place(kind)),
    }
    Ok(())
}

fn out_of_place(kind: u8) -> Unreadable {
    Unreadable::Damaged(format!("a block of kind {kind} is out of place"))
}

fn config_of(timeline: &Timeline) -> PhysicsSystemConfig {
    let mut config = PhysicsSystemConfig { gravity: timeline.start().bodies.gravity, ..PhysicsSystemConfig::default() };
    timeline.start().settings().apply_to(&mut config);
    config
}

/// A warning if a file was made by another build than this one.
fn build_warning(build: &str) -> Option<String> {
    let this = this_build();
    (build != this).then(|| format!("it was made by {build:?} and this is {this:?}, so bits may differ"))
}

/// The blocks of a save that have been read so far.
#[derive(Default)]
struct SaveBlocks {
    stubs: Option<Stubs>,
    timeline: Option<Timeline>,
    final_state: Option<Arc<Snapshot>>,
    /// The changes after the last step, and whether the simulation was on.
    end: Option<(Frame, bool)>,
}

impl SaveBlocks {
    fn read(&mut self, kind: u8, payload: Payload<'_>, scenery: &Scenery) -> Result<(), Unreadable> {
        if self.end.is_some() {
            return Err(Unreadable::Damaged("it goes on after its end".to_owned()));
        }
        match kind {
            block::LEFT_OUT if self.timeline.is_none() => self.stubs = Some(payload.read_named()?),
            block::SNAPSHOT if self.timeline.is_none() => {
                self.timeline = Some(Timeline::new(self.read_snapshot(payload, 0, scenery)?));
            }
            block::STATE => self.final_state = Some(self.read_snapshot(payload, 1, scenery)?),
            block::END => {
                let (pending, simulating): (Frame, bool) = payload.read()?;
                validate::frame(&pending)?;
                self.end = Some((pending, simulating));
            }
            _ => read_step(&mut self.timeline, kind, payload)?,
        }
        Ok(())
    }

    /// Reads the save's first snapshot, for `index` 0, or its final state, for 1. Adds any scenery that was left out.
    fn read_snapshot(&self, payload: Payload<'_>, index: u8, scenery: &Scenery) -> Result<Arc<Snapshot>, Unreadable> {
        let mut snapshot = payload.read()?;
        if let Some(stubs) = &self.stubs {
            scenery.put_back(stubs, index, &mut snapshot)?;
        }
        validated(snapshot)
    }
}

impl Save {
    pub(crate) fn new(
        timeline: Timeline,
        pending: Frame,
        final_state: Option<Arc<Snapshot>>,
        simulating: bool,
    ) -> Self {
        Self { timeline, pending, final_state, simulating, build: this_build(), scenery_entities: FxHashMap::default() }
    }

    /// The step after which the save was made.
    pub fn step(&self) -> u64 {
        *self.timeline.steps().end()
    }

    /// A config with the settings that the run had.
    pub fn config(&self) -> PhysicsSystemConfig {
        config_of(&self.timeline)
    }

    /// A warning if the save comes from another build or kind of CPU. Such a save still loads.
    pub fn warning(&self) -> Option<String> {
        build_warning(&self.build)
    }

    /// Encodes the save as the bytes of a file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.pack(Packer::new(Kind::Save), self.timeline.start(), self.final_state.as_deref())
    }

    /// Encodes the save without the entities and meshes that `scenery` has unchanged. Each such entity takes about 30
    /// bytes. Only [`from_bytes_with`](Self::from_bytes_with) can decode the result.
    pub fn to_bytes_without(&self, scenery: &Scenery) -> Vec<u8> {
        let snapshots = std::iter::once(self.timeline.start()).chain(&self.final_state);
        let mut snapshots: Vec<Snapshot> = snapshots.map(|snapshot| Snapshot::clone(snapshot)).collect();
        let mut packer = Packer::new(Kind::Save);
        packer.leave_out(&scenery.meshes);
        packer.block(block::LEFT_OUT, &scenery.take_from(&mut snapshots));
        self.pack(packer, &snapshots[0], snapshots.get(1))
    }

    fn pack(&self, mut packer: Packer, start: &Snapshot, final_state: Option<&Snapshot>) -> Vec<u8> {
        packer.block(block::SNAPSHOT, start);
        for frame in self.timeline.frames(start.step(), self.step()) {
            packer.block(block::FRAME, frame);
        }
        if let Some(state) = final_state {
            packer.block(block::STATE, state);
        }
        packer.block(block::END, &(&self.pending, self.simulating));
        packer.bytes
    }

    /// Decodes a save from the bytes of a file. It is an error if they are damaged or from a newer release.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::from_bytes_with(bytes, &Scenery::default())
    }

    /// Decodes a save whose bytes [leave out scenery](Self::to_bytes_without).
    ///
    /// It is an error if the bytes are damaged or from a newer release, or if `scenery` lacks anything that they leave
    /// out. `scenery` may have more than that.
    ///
    /// A [`load`](crate::PhysicsSystem::load) into the world that `scenery` came from keeps that world's entities for
    /// what was left out, with the game's own components on them.
    pub fn from_bytes_with(bytes: &[u8], scenery: &Scenery) -> Result<Self, Error> {
        let mut blocks = SaveBlocks::default();
        let file = unpack(bytes, Kind::Save, scenery.meshes.clone(), |kind, payload| {
            blocks.read(kind, payload, scenery).map_err(|error| match error {
                Unreadable::Damaged(why) if blocks.stubs.is_some() && why == MISSING_MESH => Unreadable::Scenery,
                error => error,
            })
        })?;
        let SaveBlocks { stubs, timeline, final_state, end } = blocks;
        if let (Some(timeline), Some(state)) = (&timeline, &final_state)
            && (state.step() != *timeline.steps().end() || !state.settings().runs_like(&timeline.start().settings()))
        {
            return Err(damaged(Kind::Save, "its last state is out of place"));
        }
        match (timeline, end) {
            (Some(timeline), Some((pending, simulating))) if !file.cut_short => {
                let scenery_entities = scenery.entities(&stubs.unwrap_or_default());
                Ok(Self { timeline, pending, final_state, simulating, build: file.build, scenery_entities })
            }
            _ => Err(damaged(Kind::Save, "it has been cut short")),
        }
    }

    /// Writes the save to a file, atomically.
    ///
    /// It is an error if a file is there that is neither empty nor a save, or if the save is over 1 GiB, which could
    /// not be read again.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        write_file(path.as_ref(), disk::Kind::SAVE, &self.to_bytes()).map(drop).map_err(Error::io(path.as_ref()))
    }

    /// Reads a save from a file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        read_file(path.as_ref(), Self::from_bytes)
    }
}

impl Recording {
    /// The steps that a seek through the recording can reach. The first is the step after which recording began.
    pub fn steps(&self) -> RangeInclusive<u64> {
        self.timeline.steps()
    }

    /// A config with the settings that the run had.
    pub fn config(&self) -> PhysicsSystemConfig {
        config_of(&self.timeline)
    }

    /// A warning if the recording comes from another build or kind of CPU, or ends in mid-step. It still opens.
    pub fn warning(&self) -> Option<String> {
        let cut = self.cut_short.then(|| format!("it was cut short, and is whole up to step {}", self.steps().end()));
        [cut, build_warning(&self.build)].into_iter().flatten().reduce(|first, second| format!("{first}; {second}"))
    }

    /// Decodes a recording from the bytes of a file, up to the last complete step.
    ///
    /// It is an error if the bytes are damaged or from a newer release.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let mut timeline = None;
        let file = unpack(bytes, Kind::Recording, MeshLibrary::default(), |kind, payload| {
            read_step(&mut timeline, kind, payload)
        })?;
        let timeline = timeline.ok_or_else(|| damaged(Kind::Recording, "it ends before its first state"))?;
        Ok(Self { timeline, build: file.build, cut_short: file.cut_short })
    }

    /// Reads a recording from a file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        read_file(path.as_ref(), Self::from_bytes)
    }

    /// Whether the file at `path` starts with a recording's magic number.
    pub fn is_recording(path: impl AsRef<Path>) -> bool {
        let mut magic = [0; 8];
        let read = || std::fs::File::open(path.as_ref())?.read_exact(&mut magic);
        path.as_ref().is_file() && { read }().is_ok() && magic == *Kind::Recording.magic()
    }
}

impl Decomposition {
    /// Encodes the hulls as bytes to keep in a file, so that the mesh need not be decomposed again.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut packer = Packer::new(Kind::Decomposition);
        packer.block(block::END, self);
        packer.bytes
    }

    /// Decodes hulls from the bytes of [`to_bytes`](Self::to_bytes). This needs no cargo feature.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let mut parts = None;
        let file = unpack(bytes, Kind::Decomposition, MeshLibrary::default(), |kind, payload| match (kind, &parts) {
            (block::END, None) => payload.read().map(|read| parts = Some(read)),
            _ => Err(out_of_place(kind)),
        })?;
        parts.filter(|_| !file.cut_short).ok_or_else(|| damaged(Kind::Decomposition, "it has been cut short"))
    }
}

impl fmt::Debug for Save {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Save").field("step", &self.step()).field("build", &self.build).finish_non_exhaustive()
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording").field("steps", &self.steps()).field("build", &self.build).finish_non_exhaustive()
    }
}
