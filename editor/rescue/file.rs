//! The rescue file `NAME.rescued-N.toml`, and which editor owns it.
//!
//! An editor holds a lock on the file that it keeps up to date. The operating system releases that lock however the
//! process ends, so an unlocked file was left behind.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use glam::Vec3;
use same_file::Handle;
use tempfile::NamedTempFile;

/// Gravity belongs in the config and not in a scene, so a rescue file stores it in a comment on its first line.
const GRAVITY_COMMENT: &str = "# Unsaved gravity: ";

/// A rescue file that this process owns. Dropping it leaves the file on disk.
pub(crate) struct RescueFile {
    path: PathBuf,
    handle: Handle,
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Writes and locks a temporary file beside `path`, ready to be renamed.
fn draft(path: &Path, text: &str, gravity: Option<Vec3>) -> io::Result<NamedTempFile> {
    let mut draft = tempfile::Builder::new().prefix(".topple").tempfile_in(folder_of(path))?;
    if let Some(Vec3 { x, y, z }) = gravity {
        writeln!(draft, "{GRAVITY_COMMENT}[{x}, {y}, {z}]")?;
    }
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    // The lock comes last, since on Windows a shared lock stops even its holder from writing. Some network drives
    // have no locks, and the work is worth more than the lock.
    _ = draft.as_file().try_lock_shared();
    Ok(draft)
}

impl RescueFile {
    /// The path of the rescue file with this number, for the level at `level`.
    pub(super) fn name(level: &Path, number: u32) -> PathBuf {
        level.with_extension(format!("rescued-{number}.toml"))
    }

    /// The rescue files of `level` that no running editor owns, with the newest last.
    pub fn left_behind(level: &Path) -> Vec<PathBuf> {
        let rescue_path = |entry: fs::DirEntry| {
            let name = entry.file_name();
            let number = name.to_string_lossy().rsplit_once(".rescued-")?.1.strip_suffix(".toml")?.parse().ok()?;
            Some(Self::name(level, number)).filter(|path| path.file_name() == Some(&name))
        };
        let mut found: Vec<_> =
            fs::read_dir(folder_of(level)).into_iter().flatten().flatten().filter_map(rescue_path).collect();
        found.retain(|path| Self::claim(path).is_ok());
        found.sort_by_cached_key(|path| (path.metadata().and_then(|file| file.modified()).ok(), path.clone()));
        found
    }

    /// Takes ownership of a rescue file that was left behind.
    pub fn claim(path: &Path) -> io::Result<Self> {
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let file = File::open(path)?;
        let is_held = matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock));
        let claimed = Self { path: path.to_owned(), handle: Handle::from_file(file)? };
        // The owner may just have replaced the file, which unlocks the old one that was opened here.
        if is_held || !claimed.is_in_place() {
            return Err(io::Error::other("another editor is using it"));
        }
        Ok(claimed)
    }

    /// Creates a rescue file under the first free number.
    pub(super) fn create(level: &Path, text: &str, gravity: Option<Vec3>) -> io::Result<Self> {
        let mut draft = draft(level, text, gravity)?;
        let mut number = 1;
        loop {
            let path = Self::name(level, number);
            match draft.persist_noclobber(&path) {
                Ok(file) => return Ok(Self { path, handle: Handle::from_file(file)? }),
                Err(taken) if taken.error.kind() == io::ErrorKind::AlreadyExists => draft = taken.file,
                Err(failed) => return Err(failed.error),
            }
            number += 1;
        }
    }

    pub(super) fn replace(&mut self, text: &str, gravity: Option<Vec3>) -> io::Result<()> {
        let (file, draft) = draft(&self.path, text, gravity)?.into_parts();
        // Unlike `persist`, `rename` also replaces an open file on Windows.
        fs::rename(&draft, &self.path)?;
        self.handle = Handle::from_file(file)?;
        Ok(())
    }

    /// Whether the path still names this file. It does not once the file has been deleted or replaced.
    pub(super) fn is_in_place(&self) -> bool {
        Handle::from_path(&self.path).is_ok_and(|there| there == self.handle)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Reads the scene's text, and the gravity if that was edited.
    pub fn read(&mut self) -> io::Result<(String, Option<Vec3>)> {
        let mut text = String::new();
        self.handle.as_file_mut().read_to_string(&mut text)?;
        Ok(match text.strip_prefix(GRAVITY_COMMENT).and_then(|rest| rest.split_once('\n')) {
            Some((gravity, scene)) => (scene.to_owned(), Some(serde_json::from_str(gravity)?)),
            None => (text, None),
        })
    }

    pub fn remove(self) -> io::Result<()> {
        if self.is_in_place() { fs::remove_file(&self.path) } else { Ok(()) }
    }
}
