//! Checks an output before any work is done for it.
//!
//! [`topple_physics::disk`] has the rule for which files may be replaced. This adds that no file may serve two purposes
//! in one run.

use std::path::{Path, PathBuf};

use topple_physics::PhysicsSystemConfig;
use topple_physics::disk::{self, Kind};

use crate::error::Error;

/// Refuses an output that is one of the files `in_use`, that could not be written, or that would replace a file of
/// another kind.
pub fn check<'a>(path: &Path, kind: Kind, in_use: impl IntoIterator<Item = &'a PathBuf>) -> Result<(), Error> {
    check_unused(path, in_use)?;
    disk::check(path, kind).map_err(|error| Error::file(path, error))
}

/// Refuses a config whose `pvd_file` is one of the files `in_use`, or would replace a file of another kind.
///
/// The capture may go to a pipe, and a run goes on if the capture cannot be written.
pub fn check_pvd<'a>(config: &PhysicsSystemConfig, in_use: impl IntoIterator<Item = &'a PathBuf>) -> Result<(), Error> {
    let Some(path) = &config.pvd_file else { return Ok(()) };
    check_unused(path, in_use)?;
    disk::check_contents(path, Kind::PVD).map_err(|error| Error::file(path, error))
}

fn check_unused<'a>(path: &Path, in_use: impl IntoIterator<Item = &'a PathBuf>) -> Result<(), Error> {
    if in_use.into_iter().any(|other| disk::is_same_file(path, other)) {
        return Err(Error::file(path, "cannot be written: that file is in use for something else"));
    }
    Ok(())
}
