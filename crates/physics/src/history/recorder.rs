//! Writes a run to a file, step by step.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::container::{Kind, MAX_FILE_BYTES, Packer, block, too_large, write_file};
use super::timeline::{Frame, Timeline};
use crate::simulation::{Simulation, Snapshot};
use crate::{Error, disk};

/// The number of checkpoint intervals between the snapshots in a file. They save a seek from replaying the whole run.
const CHECKPOINT_SPACING: u64 = 50;

/// A recording in progress.
pub(crate) struct Recorder {
    path: PathBuf,
    /// The open file, or the error of the write that ended the recording.
    file: std::io::Result<File>,
    packer: Packer,
    bytes_written: u64,
    /// The step of the file's first snapshot.
    first_step: u64,
}

impl Recorder {
    /// Creates the file, and writes the steps of `past` to it.
    pub fn create(path: &Path, past: &Timeline) -> Result<Self, Error> {
        let mut packer = Packer::new(Kind::Recording);
        packer.block(block::SNAPSHOT, &**past.start());
        past.frames(past.start().step(), *past.steps().end()).for_each(|frame| packer.block(block::FRAME, frame));
        let file = write_file(path, disk::Kind::RECORDING, &packer.bytes).map_err(Error::io(path))?;
        let written = std::mem::take(&mut packer.bytes).len() as u64;
        // The game may change its working folder before `finish`.
        let path = std::path::absolute(path).map_err(Error::io(path))?;
        Ok(Self { path, file: Ok(file), packer, bytes_written: written, first_step: past.start().step() })
    }

    /// Appends the step that has just run. It is not buffered, so a crash of the game loses no step.
    ///
    /// `checkpoint` is a snapshot of that step, if the history has already taken one.
    pub fn write_step(&mut self, frame: &Frame, simulation: &Simulation, checkpoint: Option<&Snapshot>) {
        let Ok(file) = &mut self.file else { return };
        self.packer.block(block::FRAME, frame);
        let step = simulation.bodies().steps();
        let interval = u64::from(simulation.bodies().settings().checkpoint_interval);
        if step.is_multiple_of(CHECKPOINT_SPACING * interval) {
            match checkpoint {
                Some(checkpoint) => self.packer.block(block::SNAPSHOT, checkpoint),
                None => self.packer.block(block::SNAPSHOT, &simulation.snapshot()),
            }
        }
        self.bytes_written += self.packer.bytes.len() as u64;
        // A reader would refuse all of a longer file.
        let result =
            if self.bytes_written > MAX_FILE_BYTES { Err(too_large()) } else { file.write_all(&self.packer.bytes) };
        if let Err(error) = result {
            tracing::error!("{}: {error}; the recording ends at step {}", self.path.display(), step - 1);
            self.file = Err(error);
        }
        self.packer.bytes.clear();
    }

    /// Ends the recording. Returns the error of any write that failed.
    ///
    /// Changes are written only with their step. So if no step has run, the file is rewritten with the present state.
    pub fn finish(self, simulation: &Simulation) -> Result<(), Error> {
        self.file.map_err(Error::io(&self.path))?;
        if simulation.bodies().steps() == self.first_step {
            Self::create(&self.path, &Timeline::new(Arc::new(simulation.snapshot())))?;
        }
        Ok(())
    }
}
