//! What loading went on past.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::Error;

/// Something in a file that was left out or replaced. It prints as `file:line: message`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    text: Error,
    /// A file that has a stand-in, and why.
    missing: Option<(PathBuf, Error)>,
}

impl Warning {
    pub(crate) fn new(text: Error) -> Self {
        Self { text, missing: None }
    }

    /// `error` is why the file at `path` could not be read.
    pub(crate) fn stand_in(path: &Path, error: &Error) -> Self {
        let text = Error::new(format!("{}; a box stands in for it", error.message()));
        let text = error.line().into_iter().fold(text, Error::on_line).in_file(error.file().unwrap_or(path));
        Self { text, missing: Some((path.to_owned(), error.clone())) }
    }

    pub(crate) fn in_file(self, file: &Path) -> Self {
        Self { text: self.text.in_file(file), ..self }
    }

    /// The error that it would be with no stand-in.
    pub(crate) fn cause(&self) -> &Error {
        self.missing.as_ref().map_or(&self.text, |(_, error)| error)
    }

    /// The file that it is about, unless the text came from memory.
    pub fn file(&self) -> Option<&Path> {
        self.text.file()
    }

    /// The line that it is about, counted from 1, in a scene file.
    pub fn line(&self) -> Option<usize> {
        self.text.line()
    }

    /// What happened, without the file and line.
    pub fn message(&self) -> &str {
        self.text.message()
    }

    /// The file that could not be read and has a stand-in, to pass to [`Scene::relink`](crate::Scene::relink).
    pub fn missing_file(&self) -> Option<&Path> {
        self.missing.as_ref().map(|(path, _)| &**path)
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}
