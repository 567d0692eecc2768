//! The one way in which Topple's crates replace a file.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Replaces a file in one move, so that a crash or a full disk leaves the old one whole. It gives the new file, open
/// at its end.
///
/// The file keeps its rights, and a symbolic link to it stays one. The error's text starts with "cannot be written".
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<File> {
    write_and_rename(path, bytes).map_err(|error| io::Error::new(error.kind(), format!("cannot be written: {error}")))
}

fn write_and_rename(path: &Path, bytes: &[u8]) -> io::Result<File> {
    // Renaming onto a link would replace the link and leave its file as it was.
    let target = follow_links(path)?;
    let old = fs::metadata(&target).ok();
    // A rename asks only the folder, so it would replace these too.
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file"));
    }
    if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
    }
    let Some(folder) = target.parent().filter(|folder| folder.is_dir()) else {
        return Err(io::Error::new(io::ErrorKind::NotFound, "its folder does not exist"));
    };
    // Made as an ordinary file, since a temporary one would be private to its owner.
    let mut draft = tempfile::Builder::new().prefix(".topple").make_in(folder, |path| File::create_new(path))?;
    if let Some(old) = old {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file_mut().write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(&target).map_err(|failed| failed.error)
}

/// Unlike `canonicalize`, it also follows a link to a file that is yet to be made.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..40 {
        let Ok(next) = path.read_link() else { return Ok(path) };
        path.pop();
        path.push(next);
    }
    Err(io::Error::new(io::ErrorKind::InvalidInput, "its links go round in a circle"))
}
