//! The components that tie entities to the file that they were placed from.

use std::path::{Path, PathBuf};

/// The component of an entity that has a [`Prefab`](crate::Prefab)'s pieces under it.
///
/// A save writes the file's name, and how the pieces differ from it. An entity that has lost this component, as
/// in a world from a physics save, is still saved as the instance that its scene file has.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(alias = "PrefabInstance")]
pub struct Instance {
    path: PathBuf,
    is_unpacked: bool,
}

impl Instance {
    pub(crate) fn new(path: PathBuf) -> Self {
        Self { path, is_unpacked: false }
    }

    /// The file that it places.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Has a save write the pieces as ordinary entities and joints, which no longer follow the file. Their meshes
    /// still come from it. It stays an instance while its file, or one that that places, is missing.
    #[doc(alias("make_local", "UnpackPrefabInstance"))]
    pub fn unpack(&mut self) {
        self.is_unpacked = true;
    }

    /// Whether [`unpack`](Self::unpack) has been called.
    pub fn is_unpacked(&self) -> bool {
        self.is_unpacked
    }
}

/// The component of an entity or a joint that an [`Instance`] brought: the name that it has in that file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece(pub(crate) String);

impl Piece {
    /// Its name, without the instance's before it.
    pub fn name(&self) -> &str {
        &self.0
    }
}

/// What a piece is called in the scene that places it.
pub(crate) fn piece_name(instance: &str, piece: &str) -> String {
    format!("{instance}/{piece}")
}

/// The instances that a name could be a piece of, the longest first.
pub(crate) fn prefixes(name: &str) -> impl Iterator<Item = &str> {
    name.rmatch_indices('/').map(|(end, _)| &name[..end])
}
