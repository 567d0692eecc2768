//! Meshes through serde.
//!
//! As a rule a mesh is written whole. Topple's own files hold each one once and name it by its id, so they open a
//! [`Library`] around what they read and write.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;

use glam::{Vec2, Vec3};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Decomposition, Heightfield, Mesh};
use crate::Invalid;

pub(crate) const MISSING_MESH: &str = "it names a mesh that it does not hold";

/// Meshes by their ids. Writing adds those that it names, and reading looks them up.
#[derive(Clone, Default)]
pub(crate) struct Library(
    pub BTreeMap<u64, Mesh>,
    /// Those of them that are a heightfield's, which takes far less room.
    pub BTreeMap<u64, Heightfield>,
);

thread_local! {
    static OPEN: RefCell<Option<Library>> = const { RefCell::new(None) };
}

impl Library {
    /// Has serde use it on this thread while `work` runs.
    pub fn open<R>(&mut self, work: impl FnOnce() -> R) -> R {
        OPEN.set(Some(std::mem::take(self)));
        let result = work();
        *self = OPEN.take().unwrap_or_default();
        result
    }

    /// Whether what serde is reading or writing is one of Topple's own files.
    pub fn is_open() -> bool {
        OPEN.with_borrow(Option::is_some)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Mesh", deny_unknown_fields)]
struct Whole<'a> {
    positions: Cow<'a, [Vec3]>,
    triangles: Cow<'a, [[u32; 3]]>,
}

impl Serialize for Mesh {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let note = |library: &mut Library| _ = library.0.entry(self.id()).or_insert_with(|| self.clone());
        match OPEN.with_borrow_mut(|open| open.as_mut().map(note)) {
            Some(()) => self.id().serialize(serializer),
            None => {
                Whole { positions: self.positions().into(), triangles: self.triangles().into() }.serialize(serializer)
            }
        }
    }
}

impl<'de> Deserialize<'de> for Mesh {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if Library::is_open() {
            let id = u64::deserialize(deserializer)?;
            let mesh = OPEN.with_borrow(|open| open.as_ref()?.0.get(&id).cloned());
            return mesh.ok_or_else(|| D::Error::custom(MISSING_MESH));
        }
        let Whole { positions, triangles } = Whole::deserialize(deserializer)?;
        Self::new(positions.into_owned(), triangles.into_owned()).map_err(D::Error::custom)
    }
}

/// A heightfield, whole.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Heightfield", deny_unknown_fields)]
pub(crate) struct Heights {
    heights: Vec<f32>,
    columns: usize,
    size: Vec2,
    #[serde(default)]
    holes: Vec<[usize; 2]>,
}

impl Heights {
    pub fn of(terrain: &Heightfield) -> Self {
        let (heights, holes) = (terrain.heights().collect(), terrain.holes().collect());
        Self { heights, columns: terrain.columns(), size: terrain.size(), holes }
    }

    pub fn build(self) -> Result<Heightfield, Invalid> {
        let mut terrain = Heightfield::new(&self.heights, self.columns, self.size)?;
        terrain.set_holes(self.holes, true).map(|()| terrain)
    }
}

/// A heightfield in a file.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Grid {
    mesh: Mesh,
    columns: u32,
}

impl Serialize for Heightfield {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let note = |library: &mut Library| _ = library.1.insert(self.mesh().id(), self.clone());
        if OPEN.with_borrow_mut(|open| open.as_mut().map(note)).is_some() {
            return Grid { mesh: self.mesh().clone(), columns: self.columns() as u32 }.serialize(serializer);
        }
        Heights::of(self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Heightfield {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if Library::is_open() {
            let Grid { mesh, columns } = Grid::deserialize(deserializer)?;
            let known = OPEN.with_borrow(|open| open.as_ref()?.1.get(&mesh.id()).cloned());
            let terrain = known.or_else(|| Self::from_grid(mesh, columns));
            return terrain.ok_or_else(|| D::Error::custom("its heights are not in full rows"));
        }
        Heights::deserialize(deserializer)?.build().map_err(D::Error::custom)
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
