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

/// Resolves a path that is written in a file. It may be absolute or relative to `folder`, with either kind of slash.
pub(crate) fn resolve(folder: &Path, written_path: &str) -> PathBuf {
    folder.join(written_path.replace('\\', "/"))
}

/// The canonical form of a path, so that two spellings compare equal. A path that does not exist is made absolute.
pub(crate) fn canonical(path: &Path) -> PathBuf {
    let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
    fs::canonicalize(path).or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.to_owned())
}

/// The path to write for `file`, in a file that is in `folder`.
///
/// It is relative if the two share a folder below the root, so that a project can be moved. Otherwise it is absolute.
pub(crate) fn relative(folder: &Path, file: &Path) -> String {
    let folder = canonical(folder);
    let file = canonical(folder_of(file)).join(file.file_name().unwrap_or_default());
    let shared = || folder.components().zip(file.components()).take_while(|(a, b)| a == b);
    if !shared().any(|(part, _)| matches!(part, Component::Normal(_))) {
        // On Windows a canonical path has this prefix, which is removed because it forbids forward slashes.
        let absolute = file.to_string_lossy();
        return absolute
            .strip_prefix(r"\\?\")
            .filter(|rest| rest.get(1..2) == Some(":"))
            .unwrap_or(&absolute)
            .to_owned();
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
        io::ErrorKind::NotFound => Error::new(not_found_message(path)).in_file(path).caused_by(error),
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

/// Suggests a file whose name differs only in letter case, which is common in projects from Windows or macOS.
fn not_found_message(path: &Path) -> String {
    let lower = |name: &std::ffi::OsStr| name.to_string_lossy().to_lowercase();
    let lower_name = path.file_name().map(lower);
    let mut siblings = fs::read_dir(canonical(folder_of(path))).into_iter().flatten().flatten();
    match siblings.find(|sibling| Some(lower(&sibling.file_name())) == lower_name) {
        Some(sibling) if sibling.path().exists() => {
            format!("file not found; did you mean `{}`?", sibling.file_name().display())
        }
        _ => "file not found".into(),
    }
}
