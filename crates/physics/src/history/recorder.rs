//! Writes a run to a file as it goes.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::container::{Kind, MOST_BYTES, Packer, block, too_large, write_file};
use super::timeline::{Frame, Timeline};
use crate::simulation::{Simulation, Snapshot};
use crate::{Error, disk};

/// The file gets a checkpoint this many intervals apart, so that a seek need not start from the beginning.
const SPACING: u64 = 50;

pub(crate) struct Recorder {
    path: PathBuf,
    /// After a failed write, the error.
    file: std::io::Result<File>,
    packer: Packer,
    /// In bytes.
    written: u64,
    /// The step of the file's first state.
    first: u64,
}

impl Recorder {
    /// Starts the file with all of `past`.
    pub fn create(path: &Path, past: &Timeline) -> Result<Self, Error> {
        let mut packer = Packer::new(Kind::Recording);
        packer.block(block::SNAPSHOT, &**past.start());
        past.frames(past.start().step(), *past.steps().end()).for_each(|frame| packer.block(block::FRAME, frame));
        let file = write_file(path, disk::Kind::RECORDING, &packer.bytes).map_err(Error::io(path))?;
        let written = std::mem::take(&mut packer.bytes).len() as u64;
        // The game may change its working folder before `finish`.
        let path = std::path::absolute(path).map_err(Error::io(path))?;
        Ok(Self { path, file: Ok(file), packer, written, first: past.start().step() })
    }

    /// Hands the step to the operating system at once, so that a crash of the game loses none.
    pub fn frame(&mut self, frame: &Frame, simulation: &Simulation, checkpoint: Option<&Snapshot>) {
        let Ok(file) = &mut self.file else { return };
        self.packer.block(block::FRAME, frame);
        if simulation
            .bodies()
            .steps()
            .is_multiple_of(SPACING * u64::from(simulation.bodies().settings().checkpoint_interval))
        {
            match checkpoint {
                Some(checkpoint) => self.packer.block(block::SNAPSHOT, checkpoint),
                None => self.packer.block(block::SNAPSHOT, &simulation.snapshot()),
            }
        }
        self.written += self.packer.bytes.len() as u64;
        // A longer file would be refused whole.
        let outcome = if self.written > MOST_BYTES { Err(too_large()) } else { file.write_all(&self.packer.bytes) };
        if let Err(error) = outcome {
            tracing::error!(
                "{}: {error}; the recording ends at step {}",
                self.path.display(),
                simulation.bodies().steps() - 1
            );
            self.file = Err(error);
        }
        self.packer.bytes.clear();
    }

    /// Changes are written with their step. A file with no step would hold none, so it gets the state that they led to.
    pub fn finish(self, simulation: &Simulation) -> Result<(), Error> {
        self.file.map_err(Error::io(&self.path))?;
        if simulation.bodies().steps() == self.first {
            Self::create(&self.path, &Timeline::new(Arc::new(simulation.snapshot())))?;
        }
        Ok(())
    }
}
