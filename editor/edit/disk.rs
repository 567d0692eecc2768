//! Detecting whether a file has changed.

use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// Files over this many bytes are compared only by modification time and length, because hashing them is slow.
const MAX_HASHED_BYTES: u64 = 16 << 20;

/// A file's state when it was last checked.
#[derive(Clone)]
pub(super) struct WatchedFile {
    pub path: PathBuf,
    stamp: Option<(SystemTime, u64)>,
    content_hash: Option<u64>,
}

fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some((metadata.modified().ok()?, metadata.len()))
}

impl WatchedFile {
    pub fn new(path: &Path) -> Self {
        let stamp = stamp(path);
        let bytes = stamp.filter(|&(_, length)| length <= MAX_HASHED_BYTES).and_then(|_| fs::read(path).ok());
        let content_hash = bytes.map(|bytes| {
            let mut hasher = DefaultHasher::new();
            hasher.write(&bytes);
            hasher.finish()
        });
        Self { path: path.to_owned(), stamp, content_hash }
    }

    /// Checks the file again. A file that was rewritten with the same bytes has not changed.
    pub fn has_changed(&mut self) -> bool {
        if stamp(&self.path) == self.stamp {
            return false;
        }
        let old = std::mem::replace(self, Self::new(&self.path));
        !self.has_same_content(&old)
    }

    pub fn has_same_content(&self, other: &Self) -> bool {
        self.content_hash.is_some() && self.content_hash == other.content_hash
    }
}
