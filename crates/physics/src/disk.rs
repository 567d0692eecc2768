//! Writes output files. An output replaces only an empty file or one of its own kind, and does so atomically.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

pub(crate) const SAVE_MAGIC: &[u8; 8] = b"\x89TOPLSAV";
pub(crate) const RECORDING_MAGIC: &[u8; 8] = b"\x89TOPLREC";
pub(crate) const HULLS_MAGIC: &[u8; 8] = b"\x89TOPLHUL";

/// The longest chain of symbolic links that is followed. Linux has the same limit.
const MAX_LINKS: usize = 40;

/// A kind of file that Topple writes.
#[derive(Clone, Copy, Debug)]
pub struct Kind {
    /// The name of the kind in messages, such as "a save".
    name: &'static str,
    signature: Signature,
}

/// How a file of one kind is recognized.
#[derive(Clone, Copy, Debug)]
enum Signature {
    /// The file starts with these bytes.
    Magic(&'static [u8]),
    /// This function accepts the file.
    Accepted(fn(&Path) -> bool),
}

impl Kind {
    /// A save of the world at one step.
    pub const SAVE: Self = Self::binary("a save", SAVE_MAGIC);
    /// A recording of a whole run.
    pub const RECORDING: Self = Self::binary("a recording", RECORDING_MAGIC);
    /// A mesh cut into convex hulls.
    pub const HULLS: Self = Self::binary("a set of hulls", HULLS_MAGIC);
    /// A PNG picture.
    pub const PNG: Self = Self::binary("a PNG picture", b"\x89PNG\r\n\x1a\n");
    /// A capture for the PhysX Visual Debugger.
    pub const PVD: Self = Self::binary("a PVD capture", &837_150_850_u32.to_le_bytes());

    const BINARY: [Self; 5] = [Self::SAVE, Self::RECORDING, Self::HULLS, Self::PNG, Self::PVD];

    const fn binary(name: &'static str, magic: &'static [u8]) -> Self {
        Self { name, signature: Signature::Magic(magic) }
    }

    /// A text format. `accepts` says whether an existing file is in that format. Messages call it `name`.
    pub const fn text(name: &'static str, accepts: fn(&Path) -> bool) -> Self {
        Self { name, signature: Signature::Accepted(accepts) }
    }

    /// The binary kind whose magic bytes start the file, if there is one.
    fn from_magic(path: &Path) -> io::Result<Option<Self>> {
        let mut start = Vec::new();
        File::open(path)?.take(8).read_to_end(&mut start)?;
        let starts_file = |kind: &Self| matches!(kind.signature, Signature::Magic(magic) if start.starts_with(magic));
        Ok(Self::BINARY.into_iter().find(starts_file))
    }
}

/// Replaces a file atomically, so that a crash or a full disk leaves the old file whole. Returns the new file, open
/// at its end.
///
/// It refuses what [`check`] refuses. The file keeps its permissions, and a symbolic link to it stays a link. The text
/// of every error starts with "cannot be written".
pub fn replace(path: &Path, kind: Kind, bytes: &[u8]) -> io::Result<File> {
    check(path, kind)?;
    write_and_rename(path, bytes).map_err(|error| refusal(error.kind(), error))
}

/// Checks that an output of this kind may be written to `path`: its folder exists, and any file that is there is
/// regular, writable, and either empty or of the same kind.
pub fn check(path: &Path, kind: Kind) -> io::Result<()> {
    let target = follow_links(path).map_err(|error| refusal(error.kind(), error))?;
    // A rename needs only the folder's permission, so it would replace any of these.
    match fs::metadata(&target) {
        Ok(old) if old.is_dir() => Err(refusal(ErrorKind::IsADirectory, "it is a folder")),
        Ok(old) if !old.is_file() => Err(refusal(ErrorKind::InvalidInput, "it is not a regular file")),
        Ok(old) if old.permissions().readonly() => Err(refusal(ErrorKind::PermissionDenied, "it is read-only")),
        _ if !target.parent().is_some_and(Path::is_dir) => {
            Err(refusal(ErrorKind::NotFound, "its folder does not exist"))
        }
        _ => check_contents(path, kind),
    }
}

/// Refuses a regular file that holds anything but data of this kind. Unlike [`check`], it accepts a pipe or a device,
/// for an output that is streamed.
pub fn check_contents(path: &Path, kind: Kind) -> io::Result<()> {
    let holds_data = fs::metadata(path).is_ok_and(|old| old.is_file() && old.len() > 0);
    if !holds_data {
        return Ok(());
    }
    let reason = match (Kind::from_magic(path), kind.signature) {
        (Err(error), _) => format!("what it holds cannot be read: {error}"),
        (Ok(Some(found)), _) if found.name == kind.name => return Ok(()),
        (Ok(Some(found)), _) => format!("it is {}, not {}", found.name, kind.name),
        (Ok(None), Signature::Accepted(accepts)) if accepts(path) => return Ok(()),
        (Ok(None), _) => format!("it holds something that is not {}", kind.name),
    };
    Err(refusal(ErrorKind::AlreadyExists, format!("{reason}. Choose another name, or delete it")))
}

/// Whether two paths lead to the same file, which need not exist yet.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    canonical_path(a).is_some_and(|a| Some(a) == canonical_path(b))
}

fn refusal(kind: ErrorKind, reason: impl std::fmt::Display) -> io::Error {
    io::Error::new(kind, format!("cannot be written: {reason}"))
}

fn write_and_rename(path: &Path, bytes: &[u8]) -> io::Result<File> {
    // Renaming onto a link would replace the link and leave its file unchanged.
    let target = follow_links(path)?;
    let folder = target.parent().ok_or(ErrorKind::NotFound)?;
    // Created as an ordinary file, since a temporary file would be private to its owner.
    let temporary = tempfile::Builder::new().prefix(".topple").make_in(folder, |path| File::create_new(path))?;
    let (mut file, temporary_path) = temporary.into_parts();
    if let Ok(old) = fs::metadata(&target) {
        file.set_permissions(old.permissions())?;
    }
    file.write_all(bytes)?;
    file.sync_all()?;
    // On Windows, tempfile's `persist` fails while another program has the old file open. `rename` does not.
    fs::rename(&temporary_path, &target)?;
    Ok(file)
}

/// The path with every link resolved. `None` if its folder does not exist.
fn canonical_path(path: &Path) -> Option<PathBuf> {
    let target = follow_links(path).ok()?;
    if let Ok(existing) = target.canonicalize() {
        return Some(existing);
    }
    let folder = target.parent()?.canonicalize().ok()?;
    Some(folder.join(target.file_name()?))
}

/// The absolute path that a chain of symbolic links ends at. Unlike `canonicalize`, it accepts a missing file.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let Ok(next) = path.read_link() else { return Ok(path) };
        path.pop();
        path.push(next);
    }
    Err(io::Error::new(ErrorKind::InvalidInput, "its links go round in a circle"))
}
