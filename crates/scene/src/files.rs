//! Finding, reading and writing files.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use topple_physics::disk;

use crate::Error;

pub(crate) fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}

/// The extension in lower case, or an empty string.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().map_or_else(String::new, |extension| extension.to_string_lossy().to_ascii_lowercase())
}

/// A path as one file names another: relative to `folder` or absolute, with either kind of slash.
pub(crate) fn resolve(folder: &Path, written: &str) -> PathBuf {
    folder.join(written.replace('\\', "/"))
}

/// The same file as the system names it, so that two spellings compare equal.
pub(crate) fn identity(path: &Path) -> PathBuf {
    let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
    fs::canonicalize(path).or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.to_owned())
}

/// How a file in `folder` names `file`: relative if they share more than the root, so that a project can move.
pub(crate) fn relative(folder: &Path, file: &Path) -> String {
    let folder = identity(folder);
    let file = identity(folder_of(file)).join(file.file_name().unwrap_or_default());
    let shared = || folder.components().zip(file.components()).take_while(|(a, b)| a == b);
    if !shared().any(|(part, _)| matches!(part, Component::Normal(_))) {
        // Windows gives a drive's paths this prefix, which allows no forward slashes.
        let whole = file.to_string_lossy();
        return whole.strip_prefix(r"\\?\").filter(|rest| rest.get(1..2) == Some(":")).unwrap_or(&whole).to_owned();
    }
    let shared = shared().count();
    let up = folder.components().skip(shared).map(|_| "..".into());
    let down = file.components().skip(shared).map(|part| part.as_os_str().to_string_lossy());
    up.chain(down).collect::<Vec<_>>().join("/")
}

/// Reads a whole file of at most `limit` bytes.
pub(crate) fn read(path: &Path, limit: u64) -> Result<Vec<u8>, Error> {
    let read = || {
        // Opening a pipe would wait for its writer, and a device may never end.
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(io::Error::other(if metadata.is_dir() { "is a folder" } else { "is not a regular file" }));
        }
        if metadata.len() > limit {
            return Err(io::Error::other(format!("is larger than the limit of {} MiB", limit >> 20)));
        }
        let mut bytes = Vec::with_capacity(metadata.len() as usize);
        File::open(path)?.take(limit).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    read().map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Error::new(not_found(path)).in_file(path).caused_by(error),
        _ => Error::io(path, error),
    })
}

/// Replaces a file of the same kind, atomically.
pub(crate) fn write(path: &Path, kind: disk::Kind, text: &str) -> Result<(), Error> {
    disk::replace(path, kind, text.as_bytes()).map(drop).map_err(|error| Error::io(path, error))
}

/// The text of a scene or config file.
pub(crate) fn text(path: &Path, bytes: &[u8]) -> Result<String, Error> {
    match topple_physics::text::decode(bytes) {
        Ok(text) => Ok(text.into_owned()),
        Err(error) => Err(Error::new(error.to_string()).on_line(error.line).in_file(path)),
    }
}

/// A project made on Windows or macOS often differs from its files in letter case only.
fn not_found(path: &Path) -> String {
    let lower = |name: &std::ffi::OsStr| name.to_string_lossy().to_lowercase();
    let wanted = path.file_name().map(lower);
    let mut siblings = fs::read_dir(identity(folder_of(path))).into_iter().flatten().flatten();
    match siblings.find(|sibling| Some(lower(&sibling.file_name())) == wanted) {
        Some(twin) if twin.path().exists() => format!("file not found; did you mean `{}`?", twin.file_name().display()),
        _ => "file not found".into(),
    }
}
