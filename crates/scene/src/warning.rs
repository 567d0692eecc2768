//! Problems in a file that do not stop it from loading.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::Error;

/// Something in a file that was left out or replaced. It prints as `file:line: message`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    /// The file, line and message.
    report: Error,
    missing: Option<MissingFile>,
}

/// A file that could not be read, and was replaced by a stand-in.
#[derive(Clone, Debug, PartialEq, Eq)]
struct MissingFile {
    path: PathBuf,
    error: Error,
}

impl Warning {
    pub(crate) fn new(report: Error) -> Self {
        Self { report, missing: None }
    }

    /// A warning about a whole file.
    pub(crate) fn about(file: &Path, message: impl Into<String>) -> Self {
        Self::new(Error::new(message).in_file(file))
    }

    /// The warning that the file at `path` was replaced by a stand-in, because reading it gave `error`.
    pub(crate) fn stand_in(path: &Path, error: &Error) -> Self {
        let message = format!("{}; a box stands in for it", error.message());
        let mut report = Error::new(message).in_file(error.file().unwrap_or(path));
        if let Some(line) = error.line() {
            report = report.on_line(line);
        }
        Self { report, missing: Some(MissingFile { path: path.to_owned(), error: error.clone() }) }
    }

    /// Sets the file, unless the warning already has one.
    pub(crate) fn in_file(self, file: &Path) -> Self {
        Self { report: self.report.in_file(file), ..self }
    }

    /// The error that a strict load gives for the same problem.
    pub(crate) fn cause(&self) -> &Error {
        self.missing.as_ref().map_or(&self.report, |missing| &missing.error)
    }

    /// The file that the warning is about. `None` for a scene that was parsed from a string.
    pub fn file(&self) -> Option<&Path> {
        self.report.file()
    }

    /// The line of the scene file that the warning is about, counted from 1.
    pub fn line(&self) -> Option<usize> {
        self.report.line()
    }

    /// What happened, without the file and line.
    pub fn message(&self) -> &str {
        self.report.message()
    }

    /// The unreadable file that a stand-in replaced, if any. Pass it to [`Scene::relink`](crate::Scene::relink).
    pub fn missing_file(&self) -> Option<&Path> {
        self.missing.as_ref().map(|missing| &*missing.path)
    }
}

/// The one message for `count` things of a kind that are left out for the same reason. `None` if there are none.
pub(crate) fn left_out(count: usize, noun: &str, reason: &str) -> Option<String> {
    match count {
        0 => None,
        1 => Some(format!("1 {noun} is left out: {reason}")),
        _ => Some(format!("{count} {noun}s are left out: {reason}")),
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.report.fmt(f)
    }
}
