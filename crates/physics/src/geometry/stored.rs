//! Serde for meshes, heightfields and decompositions.
//!
//! A mesh is normally written in full. Topple's own files store each mesh once and refer to it by its id. They do that
//! by opening a [`MeshLibrary`] while they read or write.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;

use glam::{Vec2, Vec3};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Decomposition, Heightfield, Mesh};
use crate::Invalid;

pub(crate) const MISSING_MESH: &str = "it names a mesh that it does not hold";

/// The meshes of a file, by their ids. Writing adds each mesh that is referred to, and reading looks meshes up.
#[derive(Clone, Default)]
pub(crate) struct MeshLibrary(
    /// Every mesh.
    pub BTreeMap<u64, Mesh>,
    /// The heightfields, by the ids of their meshes. Heights take far less space in a file than the mesh does.
    pub BTreeMap<u64, Heightfield>,
);

thread_local! {
    static OPEN: RefCell<Option<MeshLibrary>> = const { RefCell::new(None) };
}

impl MeshLibrary {
    /// Makes serde use this library on this thread while `work` runs.
    pub fn open<R>(&mut self, work: impl FnOnce() -> R) -> R {
        OPEN.set(Some(std::mem::take(self)));
        let result = work();
        *self = OPEN.take().unwrap_or_default();
        result
    }

    /// Whether a library is open on this thread, which means that serde is reading or writing one of Topple's own
    /// files.
    pub fn is_open() -> bool {
        OPEN.with_borrow(Option::is_some)
    }
}

/// The form of a mesh that is written in full.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Mesh", deny_unknown_fields)]
struct FullMesh<'a> {
    positions: Cow<'a, [Vec3]>,
    triangles: Cow<'a, [[u32; 3]]>,
}

impl Serialize for Mesh {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        OPEN.with_borrow_mut(|open| {
            if let Some(MeshLibrary(meshes, _)) = open {
                meshes.entry(self.id()).or_insert_with(|| self.clone());
            }
        });
        if MeshLibrary::is_open() {
            return self.id().serialize(serializer);
        }
        FullMesh { positions: self.positions().into(), triangles: self.triangles().into() }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Mesh {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if MeshLibrary::is_open() {
            let id = u64::deserialize(deserializer)?;
            let mesh = OPEN.with_borrow(|open| open.as_ref()?.0.get(&id).cloned());
            return mesh.ok_or_else(|| D::Error::custom(MISSING_MESH));
        }
        let FullMesh { positions, triangles } = FullMesh::deserialize(deserializer)?;
        Self::new(positions.into_owned(), triangles.into_owned()).map_err(D::Error::custom)
    }
}

/// The form of a heightfield that is written in full.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Heightfield", deny_unknown_fields)]
pub(crate) struct FullHeightfield {
    heights: Vec<f32>,
    columns: usize,
    size: Vec2,
    #[serde(default)]
    holes: Vec<[usize; 2]>,
}

impl FullHeightfield {
    pub fn of(terrain: &Heightfield) -> Self {
        Self {
            heights: terrain.heights().collect(),
            columns: terrain.columns(),
            size: terrain.size(),
            holes: terrain.holes().collect(),
        }
    }

    pub fn build(self) -> Result<Heightfield, Invalid> {
        let mut terrain = Heightfield::new(&self.heights, self.columns, self.size)?;
        terrain.set_holes(self.holes, true)?;
        Ok(terrain)
    }
}

/// The form of a heightfield in Topple's own files, where its mesh is written as an id.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Grid {
    mesh: Mesh,
    columns: u32,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    tiled: bool,
}

impl Serialize for Heightfield {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        OPEN.with_borrow_mut(|open| {
            if let Some(MeshLibrary(_, heightfields)) = open {
                heightfields.insert(self.mesh().id(), self.clone());
            }
        });
        if MeshLibrary::is_open() {
            let grid = Grid { mesh: self.mesh().clone(), columns: self.columns() as u32, tiled: self.is_tiled() };
            return grid.serialize(serializer);
        }
        FullHeightfield::of(self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Heightfield {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if MeshLibrary::is_open() {
            let Grid { mesh, columns, tiled } = Grid::deserialize(deserializer)?;
            let id = mesh.id();
            let known = OPEN.with_borrow(|open| open.as_ref()?.1.get(&id).cloned());
            let terrain = known.or_else(|| Self::from_grid(mesh, columns)).map(|it| it.with_tiles(tiled));
            // The next reference to it shares the tiles.
            OPEN.with_borrow_mut(|open| open.as_mut()?.1.insert(id, terrain.clone()?));
            return terrain.ok_or_else(|| D::Error::custom("its heights are not in full rows"));
        }
        FullHeightfield::deserialize(deserializer)?.build().map_err(D::Error::custom)
    }
}

impl Serialize for Decomposition {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.hulls().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Decomposition {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_hulls(Vec::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}
