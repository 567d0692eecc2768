use std::fmt;
use std::sync::{Arc, OnceLock};

use glam::Vec3;
use rustc_hash::{FxBuildHasher, FxHashSet};
use topple_gjk::{Aabb, Hull};

use super::{Decomposition, convex};
use crate::hash::StableHasher;
use crate::rules::within;
use crate::{Invalid, px};

/// A component with points and triangles. Mesh colliders and the [`overlap`](crate::overlap) queries read it.
///
/// A clone is cheap. Clones share the points, and also the hull and PhysX's cooked data, each of which is
/// prepared once, on first use.
///
/// ```
/// use topple_physics::{Mesh, glam::Vec3};
///
/// let triangle = Mesh::new(vec![Vec3::ZERO, Vec3::Z, Vec3::X], vec![[0, 1, 2]])?;
/// assert_eq!(triangle.aabb().size(), Vec3::new(1.0, 0.0, 1.0));
/// # Ok::<(), topple_physics::Invalid>(())
/// ```
#[derive(Clone)]
#[doc(alias = "TriMesh")]
pub struct Mesh(Arc<Data>);

struct Data {
    positions: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
    aabb: Aabb,
    id: u64,
    hull: OnceLock<Hull>,
    prepared: Prepared,
}

/// The data that is derived from a mesh once, on first use.
#[derive(Default)]
pub(crate) struct Prepared {
    /// The cooked hull, and a copy that is mirrored in X, since PhysX cannot mirror a hull by its scale.
    pub(super) convex: [OnceLock<Option<convex::Cooked>>; 2],
    pub(super) triangles: OnceLock<Option<px::TriangleMesh>>,
    pub(super) back_faces: OnceLock<Option<px::TriangleMesh>>,
    is_closed: OnceLock<bool>,
    /// The number by which each triangle is reported, if the mesh is a tile of a larger one.
    pub(super) triangle_numbers: OnceLock<Vec<u32>>,
    pub decomposition: OnceLock<Option<Decomposition>>,
    /// The edges to draw for the triangles.
    pub(super) creases: OnceLock<Vec<[u32; 2]>>,
    /// The edges to draw for the hull.
    pub(super) hull_creases: OnceLock<Vec<[u32; 2]>>,
    pub(super) hull_planes: OnceLock<Vec<super::Plane>>,
}

/// In the mesh's own units. It is above the limit on world coordinates, because a small scale can shrink a mesh.
const MAX_COORDINATE: f32 = 1e9;

impl Mesh {
    /// A mesh whose triangles wind counter-clockwise as seen from outside. With no triangles it is a point set.
    ///
    /// It is an error if there are no points, if one is not finite, or if an index is out of range.
    pub fn new(positions: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Result<Self, Invalid> {
        if let Some(index) = positions.iter().position(|point| !within(*point, MAX_COORDINATE)) {
            let reason = format!("must be finite and within ±1e9, but point {index} is {}", positions[index]);
            return Err(Invalid::new("positions", reason));
        }
        let aabb = Aabb::from_points(positions.iter().copied())
            .ok_or_else(|| Invalid::new("positions", "must hold at least one point"))?;
        if let Some(index) = triangles.as_flattened().iter().find(|&&index| index as usize >= positions.len()) {
            let reason = format!("refer to point {index}, but there are only {}", positions.len());
            return Err(Invalid::new("triangles", reason));
        }
        let mut hasher = StableHasher::default();
        hasher.word(positions.len() as u64);
        for point in &positions {
            hasher.floats(point.as_ref());
        }
        for &index in triangles.as_flattened() {
            hasher.word(index.into());
        }
        let id = hasher.finish();
        Ok(Self(Arc::new(Data {
            positions,
            triangles,
            aabb,
            id,
            hull: OnceLock::new(),
            prepared: Prepared::default(),
        })))
    }

    /// The positions of the mesh's points.
    pub fn positions(&self) -> &[Vec3] {
        &self.0.positions
    }

    /// Three indices into [`positions`](Self::positions) for each triangle.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.0.triangles
    }

    /// The bounding box of the mesh's points.
    pub fn aabb(&self) -> Aabb {
        self.0.aabb
    }

    /// A hash of the points and triangles. It is the same in every process, so it can be a key for caches.
    pub fn id(&self) -> u64 {
        self.0.id
    }

    /// The convex hull of the points. The first call builds it, in O(n log n) time.
    pub fn hull(&self) -> &Hull {
        self.0.hull.get_or_init(|| {
            // A mesh with flat shading repeats each point, and a repeated point is slow to place in a hull.
            let mut seen = FxHashSet::with_capacity_and_hasher(self.positions().len(), FxBuildHasher);
            let is_new = |point: &Vec3| seen.insert(point.to_array().map(f32::to_bits));
            let points: Vec<Vec3> = self.positions().iter().copied().filter(is_new).collect();
            Hull::new(&points).expect("a mesh has points, and they are finite")
        })
    }

    /// Whether the triangles enclose a solid: they have no border, and their fronts face outwards.
    pub(crate) fn is_closed(&self) -> bool {
        // Edges are compared by their points, since a file may repeat a point for each face.
        let edge_hash = |from: Vec3, to: Vec3| {
            let mut hasher = StableHasher::default();
            // Adding zero turns -0 into 0.
            hasher.floats((from + 0.0).as_ref());
            hasher.floats((to + 0.0).as_ref());
            hasher.finish()
        };
        *self.0.prepared.is_closed.get_or_init(|| {
            // Without a border each edge is run once in each direction, and so this sum comes to zero.
            let mut border = 0_u64;
            let mut volume = 0.0;
            for triangle in self.triangles() {
                let [a, b, c] = triangle.map(|index| self.positions()[index as usize]);
                for (from, to) in [(a, b), (b, c), (c, a)] {
                    border = border.wrapping_add(edge_hash(from, to)).wrapping_sub(edge_hash(to, from));
                }
                let [a, b, c] = [a, b, c].map(|corner| (corner - self.aabb().center()).as_dvec3());
                volume += a.dot(b.cross(c)) / 6.0;
            }
            // A sheet that has each triangle in both windings has no border either, but only a rounding's volume.
            border == 0 && volume > 1e-9 * self.aabb().size().as_dvec3().length().powi(3)
        })
    }

    pub(crate) fn prepared(&self) -> &Prepared {
        &self.0.prepared
    }

    /// The address of the shared data, which identifies this mesh and its clones.
    #[inline]
    pub(crate) fn address(&self) -> u64 {
        Arc::as_ptr(&self.0).addr() as u64
    }
}

impl PartialEq for Mesh {
    fn eq(&self, other: &Self) -> bool {
        self.address() == other.address()
            || (self.id() == other.id()
                && self.positions() == other.positions()
                && self.triangles() == other.triangles())
    }
}

impl fmt::Debug for Mesh {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Mesh({} points, {} triangles, {:016x})", self.positions().len(), self.triangles().len(), self.id())
    }
}
