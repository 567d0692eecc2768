//! The components that link entities to the prefab file that they came from.

use std::path::{Path, PathBuf};

/// The component on the root entity of a spawned [`Prefab`](crate::Prefab).
///
/// Saving the scene writes the prefab's path, and an override for each piece that differs from the prefab.
/// A world that is loaded from a physics save lacks this component. Its root entities are still saved as the instances
/// that the scene file has.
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

    /// The path of the prefab file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Makes later saves write the pieces as ordinary entities and joints, which no longer follow the prefab file.
    ///
    /// Their meshes are still read from that file. Unpacking has no effect while the file, or a prefab nested in it, is
    /// missing.
    #[doc(alias("make_local", "UnpackPrefabInstance"))]
    pub fn unpack(&mut self) {
        self.is_unpacked = true;
    }

    /// Whether [`unpack`](Self::unpack) has been called.
    pub fn is_unpacked(&self) -> bool {
        self.is_unpacked
    }
}

/// The component on each entity and joint of an [`Instance`]. It holds the piece's name in the prefab file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece(pub(crate) String);

impl Piece {
    /// The piece's name in the prefab file, without the `INSTANCE/` prefix.
    pub fn name(&self) -> &str {
        &self.0
    }
}

/// The default name of a piece in the scene that instantiates its prefab.
pub(crate) fn piece_name(instance: &str, piece: &str) -> String {
    format!("{instance}/{piece}")
}

/// Every prefix of `name` that ends before a `/`, longest first. Each could be the name of the piece's instance.
pub(crate) fn instance_prefixes(name: &str) -> impl Iterator<Item = &str> {
    name.rmatch_indices('/').map(|(end, _)| &name[..end])
}
