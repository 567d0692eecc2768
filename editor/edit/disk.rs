//! Telling whether a file has changed.

use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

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
