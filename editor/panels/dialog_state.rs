//! The state of the open dialog: what it asks, and what happens after the answer.

use std::path::{Path, PathBuf};

use super::path_field::PathField;
use crate::edit::{Session, label};

/// How the user is leaving the open level.
pub(super) enum Leave {
    Quit,
    New,
    /// Switching to another level, which is already loaded.
    For(Box<Session>),
}

/// What a path is being chosen for.
pub(super) enum Purpose {
    Open,
    Import,
    /// Saving the selection as a prefab.
    Prefab,
    /// A replacement for this missing file.
    Relink(PathBuf),
    /// Saving, and then leaving the level if that is given.
    Save(Option<Leave>),
}

pub(super) enum Dialog {
    Path {
        purpose: Purpose,
        field: PathField,
        error: Option<String>,
    },
    /// Asks whether to save before leaving.
    Unsaved(Leave),
    /// Asks what to save when there are edits that were made during a run.
    RunEdits(Option<Leave>),
    /// Confirms a reset that would discard edits made during the run.
    Discard,
    /// Confirms that a prefab replaces this file.
    OverwritePrefab(PathBuf),
    Overwrite {
        path: PathBuf,
        changed_on_disk: bool,
        then: Option<Leave>,
    },
}

impl Dialog {
    pub fn path(purpose: Purpose, session: &Session) -> Self {
        let file = session.files.scene_path().and_then(|path| std::path::absolute(path).ok());
        let folder =
            file.as_ref().and_then(|file| file.parent()).map(Path::to_owned).or_else(|| std::env::current_dir().ok());
        let name = match purpose {
            Purpose::Save(_) if file.is_some() => session.name(),
            Purpose::Save(_) => "level.toml".to_owned(),
            Purpose::Prefab => {
                let name = session.selection.first().map(|&entity| label(&session.world, entity)).unwrap_or_default();
                format!("{}.toml", name.replace(|letter: char| !letter.is_alphanumeric(), "_"))
            }
            _ => String::new(),
        };
        Self::Path { purpose, field: PathField::new(&folder.unwrap_or_default(), &name), error: None }
    }
}
