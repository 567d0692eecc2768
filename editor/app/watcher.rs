//! Wakes the event loop when a file that is in use may have changed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use notify::{EventKind, RecursiveMode, Watcher as _};

/// Watches folders and not files, because most editors save by replacing the file.
pub(super) struct Watcher {
    inner: Option<notify::RecommendedWatcher>,
    files: Vec<PathBuf>,
    folders: BTreeSet<PathBuf>,
}

/// The folders to watch: each file's existing ancestors, up to the folder that it shares with the first file. Ancestors
/// are needed because deleting, renaming or recreating a folder is an event in its parent.
fn folders_of(files: &[PathBuf]) -> BTreeSet<PathBuf> {
    // A symbolic link can change by being replaced or through its target, so watch both.
    let paths = files.iter().flat_map(|file| [std::path::absolute(file), file.canonicalize()]).flatten();
    let parents: Vec<_> = paths.filter_map(|file| file.parent().map(Path::to_owned)).collect();
    let mut folders = BTreeSet::new();
    for parent in &parents {
        for (folder, real) in parent.ancestors().filter_map(|folder| Some((folder, folder.canonicalize().ok()?))) {
            if !folders.insert(real) || parents[0].starts_with(folder) {
                break;
            }
        }
    }
    folders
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
        if files != self.files {
            self.files = files;
            self.renew();
        }
    }

    /// Watches the folders again. A watch follows a folder and not its name, so call this after each wake, before
    /// reading the files.
    pub fn renew(&mut self) {
        let Some(inner) = &mut self.inner else { return };
        let old = std::mem::replace(&mut self.folders, folders_of(&self.files));
        for folder in old.iter() {
            _ = inner.unwatch(folder);
        }
        for folder in &self.folders {
            if let Err(error) = inner.watch(folder, RecursiveMode::NonRecursive)
                && !old.contains(folder)
            {
                tracing::warn!("files in {} will not reload when they change: {error}", folder.display());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::sync::mpsc;
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_folder_that_is_deleted_or_swapped_is_followed() {
        let root = tempfile::tempdir().unwrap();
        let assets = root.path().join("assets");
        let rock = assets.join("rocks/rock.obj");
        let make = || fs::create_dir_all(rock.parent().unwrap()).unwrap();
        make();
        let (sender, wakes) = mpsc::channel();
        let mut watcher = Watcher::new(move || _ = sender.send(()));
        watcher.watch(vec![root.path().join("level.toml"), rock.clone()]);
        let mut notices = |what: &str, change: &dyn Fn()| {
            change();
            wakes.recv_timeout(Duration::from_secs(30)).expect(what);
            watcher.renew();
            while wakes.recv_timeout(Duration::from_millis(100)).is_ok() {}
        };
        let write = || fs::write(&rock, "v 0 0 0").unwrap();
        notices("the deletion", &|| fs::remove_dir_all(&assets).unwrap());
        notices("the new folder", &make);
        notices("a file in the new folder", &write);
        notices("the swap", &|| fs::rename(&assets, root.path().join("old")).map(|()| make()).unwrap());
        notices("a file in the swapped folder", &write);
    }
}
