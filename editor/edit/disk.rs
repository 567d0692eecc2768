//! Telling whether a file has changed, and replacing one safely.

use std::hash::{DefaultHasher, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, ops::Range};

use glam::Vec3;

use crate::Error;

/// Larger files are told apart by their time and length alone.
const LARGEST_COMPARED: u64 = 16 << 20;

/// A file as it was when last looked at.
#[derive(Clone)]
pub(super) struct Seen {
    pub path: PathBuf,
    stamp: Option<(SystemTime, u64)>,
    content: Option<u64>,
}

fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some((metadata.modified().ok()?, metadata.len()))
}

impl Seen {
    pub fn new(path: &Path) -> Self {
        let stamp = stamp(path);
        let bytes = stamp.filter(|&(_, length)| length <= LARGEST_COMPARED).and_then(|_| fs::read(path).ok());
        let content = bytes.map(|bytes| {
            let mut hasher = DefaultHasher::new();
            hasher.write(&bytes);
            hasher.finish()
        });
        Self { path: path.to_owned(), stamp, content }
    }

    /// Looks again. A file that was written with the same bytes has not changed.
    pub fn has_changed(&mut self) -> bool {
        if stamp(&self.path) == self.stamp {
            return false;
        }
        let old = std::mem::replace(self, Self::new(&self.path));
        !self.is_like(&old)
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.content.is_some() && self.content == other.content
    }
}

/// Writes beside `path` and renames, so that a failure leaves the old file whole.
fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    topple_physics::disk::replace(path, bytes).map(drop).map_err(|error| Error::file(path, error))
}

/// Changes the one key in a config file, which need not exist yet.
pub(super) fn write_gravity(path: &Path, gravity: Vec3) -> Result<(), Error> {
    #[derive(serde::Deserialize)]
    struct Keys {
        gravity: Option<toml::Spanned<toml::Value>>,
    }
    let file = match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        other => other.map_err(|error| Error::file(path, format!("gravity cannot be written to it: {error}")))?,
    };
    let text = file.trim_start_matches('\u{feff}');
    let keys: Keys = toml::from_str(text).map_err(|error| Error::file(path, error.message()))?;
    // Adding zero turns -0 into 0.
    let gravity = gravity + 0.0;
    let value = format!("[{}, {}, {}]", gravity.x, gravity.y, gravity.z);
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let (Range { start, end }, new) = match keys.gravity {
        Some(old) => (old.span(), value),
        None => (0..0, format!("gravity = {value}{line_end}")),
    };
    write_atomically(path, [&file[..file.len() - text.len()], &text[..start], &new, &text[end..]].concat().as_bytes())
}
