//! Keeps an output from replacing a file that is not of its own kind.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use topple_physics::PhysicsSystemConfig;
use topple_scene::{Scene, is_mesh_file};

use crate::error::Error;

/// What Topple writes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A level, in TOML or JSON.
    Scene,
    /// A `physics.toml`.
    Config,
    /// A world at one step.
    Save,
    /// A whole run.
    Recording,
    /// A mesh cut into hulls.
    Hulls,
    /// A picture.
    Png,
    /// A capture for the PhysX Visual Debugger.
    Pvd,
}

/// How the binary kinds begin.
const MAGIC: [(Kind, &[u8]); 5] = [
    (Kind::Save, b"\x89TOPLSAV"),
    (Kind::Recording, b"\x89TOPLREC"),
    (Kind::Hulls, b"\x89TOPLHUL"),
    (Kind::Png, b"\x89PNG\r\n\x1a\n"),
    (Kind::Pvd, &837_150_850_u32.to_le_bytes()),
];

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Scene => "a scene",
            Self::Config => "a config",
            Self::Save => "a save",
            Self::Recording => "a recording",
            Self::Hulls => "a set of hulls",
            Self::Png => "a PNG picture",
            Self::Pvd => "a PVD capture",
        }
    }

    /// The binary kind that the file is of, if any.
    pub(crate) fn by_magic(path: &Path) -> io::Result<Option<Self>> {
        let mut start = Vec::new();
        File::open(path)?.take(32).read_to_end(&mut start)?;
        Ok(MAGIC.into_iter().find(|(_, magic)| start.starts_with(magic)).map(|(kind, _)| kind))
    }

    /// Why the file at `path` is not this kind's to replace. A missing or an empty one is anyone's.
    fn objection(self, path: &Path) -> Option<String> {
        path.metadata().ok().filter(|file| file.is_file() && file.len() > 0)?;
        let parses = || match self {
            Self::Scene => Scene::load_actions(path).is_ok(),
            Self::Config => PhysicsSystemConfig::load(path).is_ok(),
            _ => false,
        };
        Some(match Self::by_magic(path) {
            Err(error) => format!("what it holds cannot be read: {error}"),
            Ok(Some(kind)) if kind == self => return None,
            Ok(Some(kind)) => format!("it is {}, not {}", kind.name(), self.name()),
            Ok(None) if is_mesh_file(path) => format!("it is a mesh, not {}", self.name()),
            Ok(None) if parses() => return None,
            Ok(None) => format!("it holds something that is not {}", self.name()),
        })
    }
}

/// The file as the system names it, through any links, whether it exists yet or not.
fn identity(path: &Path) -> Option<PathBuf> {
    let follow = |path: &PathBuf| Some(path.parent()?.join(path.read_link().ok()?));
    let path = std::iter::successors(std::path::absolute(path).ok(), follow).take(40).last()?;
    path.canonicalize().ok().or_else(|| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?)))
}

pub(crate) fn is_same_file(a: &Path, b: &Path) -> bool {
    identity(a).is_some_and(|a| Some(a) == identity(b))
}

fn refuse(path: &Path, reason: impl std::fmt::Display) -> Result<(), Error> {
    Err(Error::file(path, format!("cannot be written: {reason}")))
}

fn check_content<'a>(path: &Path, kind: Kind, in_use: impl IntoIterator<Item = &'a PathBuf>) -> Result<(), Error> {
    if in_use.into_iter().any(|other| is_same_file(path, other)) {
        return refuse(path, "that file is in use for something else");
    }
    kind.objection(path).map_or(Ok(()), |reason| refuse(path, format!("{reason}. Choose another name, or delete it")))
}

/// Refuses an output that could not be written, that is one of the files `in_use`, or that would replace a file of
/// another kind. Call it before any time is spent.
pub fn check<'a>(path: &Path, kind: Kind, in_use: impl IntoIterator<Item = &'a PathBuf>) -> Result<(), Error> {
    match path.metadata() {
        Ok(file) if file.is_dir() => refuse(path, "it is a folder"),
        Ok(file) if !file.is_file() => refuse(path, "it is not a regular file"),
        Ok(file) if file.permissions().readonly() => refuse(path, "it is read-only"),
        _ if identity(path).is_none() => refuse(path, "its folder does not exist"),
        _ => check_content(path, kind, in_use),
    }
}

/// The same for the config's `pvd_file`. That may be a pipe, and a run goes on if it cannot be written.
pub fn check_pvd<'a>(config: &PhysicsSystemConfig, in_use: impl IntoIterator<Item = &'a PathBuf>) -> Result<(), Error> {
    config.pvd_file.as_ref().map_or(Ok(()), |path| check_content(path, Kind::Pvd, in_use))
}
