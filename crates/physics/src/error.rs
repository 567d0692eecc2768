//! Errors of calls, and problems with the values of components.

use std::fmt;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use hecs::Entity;
use serde::{Deserialize, Serialize};

/// A call that could not be carried out. A bad value in a component is reported as a [`Problem`] instead.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument or a setting is out of range.
    #[error(transparent)]
    Invalid(#[from] Invalid),
    /// A config could not be read.
    #[error("{}: {message}", location(path.as_deref(), *line))]
    #[non_exhaustive]
    Config {
        /// The config's file. `None` if the config came from a string.
        path: Option<PathBuf>,
        /// The line at fault, counted from 1. `None` if the fault is not on a single line.
        line: Option<usize>,
        /// What is wrong, including the name of the key.
        message: String,
    },
    /// A file could not be read or written.
    #[error("{}: {error}", path.display())]
    #[non_exhaustive]
    Io {
        /// The file that could not be read or written.
        path: PathBuf,
        /// The operating system's error, or the reason why the file was not replaced.
        #[source]
        error: std::io::Error,
    },
    /// A save, recording or decomposition is damaged, of another kind or from a newer release.
    #[error("{}{message}", path_prefix(path.as_deref()))]
    #[non_exhaustive]
    Format {
        /// The file that was read. `None` if the data came from bytes in memory.
        path: Option<PathBuf>,
        /// What is wrong with the data.
        message: String,
    },
    /// The history does not hold the step that was asked for.
    #[error("step {step} is not in the history, which holds steps {} to {}", held.start(), held.end())]
    #[non_exhaustive]
    NotInHistory {
        /// The step that was asked for.
        step: u64,
        /// The steps that the history holds.
        held: RangeInclusive<u64>,
    },
    /// An entity lacks what the call needs.
    #[error("{message}")]
    #[non_exhaustive]
    Entity {
        /// The entity that the call was given.
        entity: Entity,
        /// A sentence that names the entity and says what it lacks.
        message: String,
    },
    /// PhysX could not be started.
    #[error("PhysX: {message}")]
    #[non_exhaustive]
    Backend {
        /// What failed.
        message: String,
    },
}

/// `file: `, or nothing if there is no file.
fn path_prefix(path: Option<&Path>) -> String {
    path.map(|path| format!("{}: ", path.display())).unwrap_or_default()
}

/// `file:line`, or as much of that as is known.
fn location(path: Option<&Path>, line: Option<usize>) -> String {
    match (path, line) {
        (Some(path), Some(line)) => format!("{}:{line}", path.display()),
        (Some(path), None) => path.display().to_string(),
        (None, line) => format!("line {}", line.unwrap_or(1)),
    }
}

impl Error {
    pub(crate) fn format(message: impl Into<String>) -> Self {
        Self::Format { path: None, message: message.into() }
    }

    pub(crate) fn backend(message: impl Into<String>) -> Self {
        Self::Backend { message: message.into() }
    }

    /// A function for `map_err` that adds the path to an I/O error.
    pub(crate) fn io(path: &Path) -> impl Fn(std::io::Error) -> Self + '_ {
        |error| Self::Io { path: path.to_owned(), error }
    }
}

/// A value that the simulation does not accept.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[error("`{field}` {reason}")]
#[non_exhaustive]
pub struct Invalid {
    /// The field's name, such as `mass`.
    pub field: String,
    /// What is wrong, such as `must be from 1e-9 to 1e12, not 0`.
    pub reason: String,
}

impl Invalid {
    pub(crate) fn new(field: &str, reason: impl Into<String>) -> Self {
        Self { field: field.to_owned(), reason: reason.into() }
    }
}

/// A bad value on an entity. The simulation goes on with the field's last good value.
///
/// It prints as a sentence that names the entity and the field.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Problem {
    /// The entity at fault.
    pub entity: Entity,
    /// The entity's [`Name`](crate::Name), if it has one.
    pub name: Option<String>,
    /// The field at fault, such as `velocity`.
    pub field: String,
    /// What is wrong with the field's value.
    pub reason: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: `{}` {}", label(self.entity, self.name.as_deref()), self.field, self.reason)
    }
}

/// How a message refers to an entity: by its name in quotes, with control characters escaped, or else by its id.
pub(crate) fn label(entity: Entity, name: Option<&str>) -> String {
    name.map_or_else(|| format!("entity {entity:?}"), |name| format!("{name:?}"))
}
