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
use crate::geometry::stored::{Library, MISSING_MESH};
use crate::simulation::Snapshot;
use crate::{Decomposition, Error, PhysicsSystemConfig, disk};

/// All that physics knows at one step: entities, names, shapes, joints, sleep and open contacts.
///
/// [`save`](crate::PhysicsSystem::save) makes one and [`load`](crate::PhysicsSystem::load) goes on from it.
#[derive(Clone)]
pub struct Save {
    /// In an exact run, the last checkpoint and the steps since.
    pub(crate) timeline: Timeline,
    /// The changes after the last step, with no step of its own.
    pub(crate) pending: Frame,
    /// The state that the steps and changes led to, for a build in which they come out otherwise.
    pub(crate) state: Option<Arc<Snapshot>>,
    pub(crate) simulating: bool,
    pub(crate) build: String,
    /// For each saved entity that came from this side's scenery, its own.
    pub(crate) own: FxHashMap<Entity, Entity>,
}

/// A whole run: its world at the start, and every change that gameplay made.
///
/// [`record`](crate::PhysicsSystem::record) writes one and [`load_recording`](crate::PhysicsSystem::load_recording)
/// opens it. It needs neither the game's code nor its assets.
#[derive(Clone)]
pub struct Recording {
    pub(crate) timeline: Timeline,
    build: String,
    cut_short: bool,
}

fn checked(snapshot: Snapshot) -> Result<Arc<Snapshot>, Unreadable> {
    validate::snapshot(&snapshot)?;
    Ok(Arc::new(snapshot))
}

fn read_step(timeline: &mut Option<Timeline>, kind: u8, payload: Payload<'_>) -> Result<(), Unreadable> {
    match (kind, timeline.as_mut()) {
        (block::SNAPSHOT, None) => *timeline = Some(Timeline::new(checked(payload.read()?)?)),
        (block::SNAPSHOT, Some(timeline)) => {
            let snapshot = checked(payload.read()?)?;
            if !snapshot.settings().runs_like(&timeline.start().settings()) || !timeline.mark(snapshot) {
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

fn other_build(build: &str) -> Option<String> {
    let this = this_build();
    (build != this).then(|| format!("it was made by {build:?} and this is {this:?}, so bits may differ"))
}

impl Save {
    pub(crate) fn new(timeline: Timeline, pending: Frame, state: Option<Arc<Snapshot>>, simulating: bool) -> Self {
        Self { timeline, pending, state, simulating, build: this_build(), own: FxHashMap::default() }
    }

    /// The step after which it was made.
    pub fn step(&self) -> u64 {
        *self.timeline.steps().end()
    }

    /// A config with the settings that the run had.
    pub fn config(&self) -> PhysicsSystemConfig {
        config_of(&self.timeline)
    }

    /// Says so if it comes from another build or kind of CPU. It loads all the same.
    pub fn warning(&self) -> Option<String> {
        other_build(&self.build)
    }

    /// The bytes of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.pack(Packer::new(Kind::Save), self.timeline.start(), self.state.as_deref())
    }

    /// The same, without the entities and meshes that are just as `scenery` has them. An entity then takes about 30
    /// bytes. Only [`from_bytes_with`](Self::from_bytes_with) reads them.
    pub fn to_bytes_without(&self, scenery: &Scenery) -> Vec<u8> {
        let snapshots = std::iter::once(self.timeline.start()).chain(&self.state);
        let (mut packer, mut snapshots) =
            (Packer::new(Kind::Save), Vec::from_iter(snapshots.map(|held| (**held).clone())));
        packer.leave_out(&scenery.meshes);
        packer.block(block::LEFT_OUT, &scenery.take_from(&mut snapshots));
        self.pack(packer, &snapshots[0], snapshots.get(1))
    }

    fn pack(&self, mut packer: Packer, start: &Snapshot, state: Option<&Snapshot>) -> Vec<u8> {
        packer.block(block::SNAPSHOT, start);
        self.timeline.frames(start.step(), self.step()).for_each(|frame| packer.block(block::FRAME, frame));
        state.into_iter().for_each(|state| packer.block(block::STATE, state));
        packer.block(block::END, &(&self.pending, self.simulating));
        packer.bytes
    }

    /// From the bytes of a file. It is an error if they are damaged or from a newer release.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::from_bytes_with(bytes, &Scenery::default())
    }

    /// The same for bytes that [leave out scenery](Self::to_bytes_without). It is also an error if `scenery` lacks any
    /// of that; it may have more.
    ///
    /// A [`load`](crate::PhysicsSystem::load) into the world that `scenery` came from keeps those of its entities, and
    /// so the game's own components on them.
    pub fn from_bytes_with(bytes: &[u8], scenery: &Scenery) -> Result<Self, Error> {
        let (mut timeline, mut state, mut end, mut stubs) = (None, None, None, None::<Stubs>);
        let file = unpack(bytes, Kind::Save, scenery.meshes.clone(), |kind, payload| {
            let mend = |payload: Payload<'_>, index: u8| {
                let mut snapshot = payload.read()?;
                stubs.iter().try_for_each(|stubs| scenery.put_back(stubs, index, &mut snapshot))?;
                checked(snapshot)
            };
            let read = match kind {
                _ if end.is_some() => Err(Unreadable::Damaged("it goes on after its end".to_owned())),
                block::LEFT_OUT if timeline.is_none() => payload.read_named().map(|read| stubs = Some(read)),
                block::SNAPSHOT if timeline.is_none() => {
                    mend(payload, 0).map(|read| timeline = Some(Timeline::new(read)))
                }
                block::END => {
                    payload.read::<(Frame, bool)>().and_then(|read| Ok(validate::frame(&end.insert(read).0)?))
                }
                block::STATE => mend(payload, 1).map(|read| state = Some(read)),
                _ => read_step(&mut timeline, kind, payload),
            };
            read.map_err(|why| match why {
                Unreadable::Damaged(why) if stubs.is_some() && why == MISSING_MESH => Unreadable::Scenery,
                why => why,
            })
        })?;
        if let (Some(timeline), Some(state)) = (&timeline, &state)
            && (state.step() != *timeline.steps().end() || !state.settings().runs_like(&timeline.start().settings()))
        {
            return Err(damaged(Kind::Save, "its last state is out of place"));
        }
        match (timeline, end) {
            (Some(timeline), Some((pending, simulating))) if !file.cut_short => {
                let own = scenery.entities(&stubs.unwrap_or_default());
                Ok(Self { timeline, pending, state, simulating, build: file.build, own })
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

    /// Reads a file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        read_file(path.as_ref(), Self::from_bytes)
    }
}

impl Recording {
    /// The steps that it can be put at. The first is the one after which recording began.
    pub fn steps(&self) -> RangeInclusive<u64> {
        self.timeline.steps()
    }

    /// A config with the settings that the run had.
    pub fn config(&self) -> PhysicsSystemConfig {
        config_of(&self.timeline)
    }

    /// Says so if it comes from another build or kind of CPU, or if it ends in mid-step. It opens all the same.
    pub fn warning(&self) -> Option<String> {
        let cut = self.cut_short.then(|| format!("it was cut short, and is whole up to step {}", self.steps().end()));
        [cut, other_build(&self.build)].into_iter().flatten().reduce(|first, second| format!("{first}; {second}"))
    }

    /// From the bytes of a file, up to the last whole step. It is an error if they are damaged or from a newer release.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let mut timeline = None;
        let file =
            unpack(bytes, Kind::Recording, Library::default(), |kind, from| read_step(&mut timeline, kind, from))?;
        let timeline = timeline.ok_or_else(|| damaged(Kind::Recording, "it ends before its first state"))?;
        Ok(Self { timeline, build: file.build, cut_short: file.cut_short })
    }

    /// Reads a file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        read_file(path.as_ref(), Self::from_bytes)
    }

    /// Whether the file starts as a recording does.
    pub fn is_recording(path: impl AsRef<Path>) -> bool {
        let mut magic = [0; 8];
        let read = || std::fs::File::open(path.as_ref())?.read_exact(&mut magic);
        path.as_ref().is_file() && { read }().is_ok() && magic == *Kind::Recording.magic()
    }
}

impl Decomposition {
    /// Bytes to keep in a file, so that the mesh need not be cut up again.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut packer = Packer::new(Kind::Decomposition);
        packer.block(block::END, self);
        packer.bytes
    }

    /// From the bytes of [`to_bytes`](Self::to_bytes). This needs no cargo feature.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let mut parts = None;
        let file = unpack(bytes, Kind::Decomposition, Library::default(), |kind, from| match (kind, &parts) {
            (block::END, None) => from.read().map(|read| parts = Some(read)),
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
