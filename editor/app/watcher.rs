//! Wakes the loop when a file that is in use may have changed.

use std::collections::BTreeSet;
use std::path::PathBuf;

use notify::{EventKind, RecursiveMode, Watcher as _};

/// Watches folders and not files, because most editors save by replacing the file.
pub(super) struct Watcher {
    inner: Option<notify::RecommendedWatcher>,
    files: Vec<PathBuf>,
    folders: BTreeSet<PathBuf>,
}

impl Watcher {
    pub fn new(wake: impl Fn() + Send + 'static) -> Self {
        let inner = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            // Our own reads raise access events.
            if !event.is_ok_and(|event| matches!(event.kind, EventKind::Access(_))) {
                wake();
            }
        });
        let inner = inner.inspect_err(|error| tracing::warn!("files will not reload when they change: {error}")).ok();
        Self { inner, files: Vec::new(), folders: BTreeSet::new() }
    }

    pub fn watch(&mut self, files: Vec<PathBuf>) {
        let Some(inner) = self.inner.as_mut().filter(|_| files != self.files) else { return };
        // A link is changed either by replacing it or by writing its target.
        let places = files.iter().flat_map(|file| [std::path::absolute(file), file.canonicalize()]).flatten();
        let folders: BTreeSet<_> = places.filter_map(|file| file.parent()?.canonicalize().ok()).collect();
        for gone in self.folders.difference(&folders) {
            inner.unwatch(gone).ok();
        }
        for new in folders.difference(&self.folders) {
            if let Err(error) = inner.watch(new, RecursiveMode::NonRecursive) {
                tracing::warn!("files in {} will not reload when they change: {error}", new.display());
            }
        }
        (self.files, self.folders) = (files, folders);
    }
}
