//! What a dialog is asking, and what follows the answer.

use std::path::{Path, PathBuf};

use super::paths::PathField;
use crate::edit::Session;

/// A way out of the open level.
pub(super) enum Leave {
    Quit,
    New,
    For(Box<Session>),
}

pub(super) enum Purpose {
    Open,
    Import,
    /// Another file in place of this missing one.
    Relink(PathBuf),
    /// And what to do once saved.
    Save(Option<Leave>),
}

pub(super) enum Dialog {
    Path {
        purpose: Purpose,
        field: PathField,
        error: Option<String>,
    },
    Unsaved(Leave),
    /// Saving with edits that were made during a run.
    RunEdits(Option<Leave>),
    /// Resetting with such edits.
    Reset,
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
            _ => String::new(),
        };
        Self::Path { purpose, field: PathField::new(&folder.unwrap_or_default(), &name), error: None }
    }
}
