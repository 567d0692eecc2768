//! Convex hulls of point sets.

mod exact;
mod lookup;
mod quickhull;
mod scan;
mod span;

use std::fmt;

use glam::Vec3;

use crate::error::check_points;
use crate::{Aabb, ShapeError, Support};
use lookup::SupportTable;
use span::Span;

/// The convex hull of a set of points, prepared for queries.
///
/// The hull of a mesh's vertices is that mesh with every concavity filled in. A single point, a segment, a planar set
/// and repeated points are all valid input. Build a hull once and share it between poses: a query on thousands of
/// vertices costs little more than a query on dozens.
///
/// ```
/// use topple_gjk::Hull;
/// use topple_gjk::glam::Vec3;
///
/// let hull = Hull::new(&[Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z * 6.0, Vec3::splat(0.1)])?;
/// assert_eq!((hull.vertices().len(), hull.triangles().len(), hull.volume()), (4, 4, 1.0));
/// # Ok::<(), topple_gjk::ShapeError>(())
/// ```
#[derive(Clone)]
#[doc(alias("ConvexPolyhedron", "convex_hull", "MeshCollider", "ConvexPolygonShape3D"))]
pub struct Hull {
    support_table: SupportTable,
    bounds: Aabb,
    vertices: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
    volume: f32,
}

impl Hull {
    /// Finds the exact hull of `points`, in O(n log n) time. Fails if `points` is empty or a point is not finite.
    pub fn new(points: &[Vec3]) -> Result<Self, ShapeError> {
        check_points(points)?;
        let span = Span::of(points);
        let (vertices, triangles) = match span {
            Span::Point => (vec![points[0]], Vec::new()),
            Span::Line(ends) => (ends.to_vec(), Vec::new()),
            Span::Plane { normal_axis } => span::polygon(points, normal_axis),
            Span::Solid { seed, .. } => quickhull::build(points, seed),
        };
        let solid = matches!(span, Span::Solid { flat: false, .. });
        let volume = if solid { volume(&vertices, &triangles) } else { 0.0 };
        let bounds = Aabb::around(&vertices);
        Ok(Self { support_table: SupportTable::new(&vertices, bounds), bounds, vertices, triangles, volume })
    }

    /// The hull's corners: the input points that lie neither inside the hull nor within a face or an edge.
    pub fn vertices(&self) -> &[Vec3] {
        &self.vertices
    }

    /// The surface, as indices into [`vertices`](Self::vertices), counter-clockwise seen from outside. A flat hull
    /// has triangles for both sides; a point or a segment has no triangles.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    /// The volume enclosed. It is exactly 0 if the points are coplanar to within `f32` rounding.
    pub fn volume(&self) -> f32 {
        self.volume
    }
}

fn volume(vertices: &[Vec3], triangles: &[[u32; 3]]) -> f32 {
    let apex = vertices[0].as_dvec3();
    let tetrahedra = triangles.iter().map(|triangle| {
        let [a, b, c] = triangle.map(|index| vertices[index as usize].as_dvec3() - apex);
        a.dot(b.cross(c))
    });
    (tetrahedra.sum::<f64>() / 6.0) as f32
}

impl Support for Hull {
    #[inline]
    fn support(&self, direction: Vec3) -> Vec3 {
        self.support_table.farthest(direction)
    }

    #[inline]
    fn bounds(&self) -> Aabb {
        self.bounds
    }

    #[inline(always)]
    fn core_support(&self, direction: Vec3) -> Vec3 {
        self.support_table.farthest(direction)
    }
}

impl fmt::Debug for Hull {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hull")
            .field("vertices", &self.vertices.len())
            .field("triangles", &self.triangles.len())
            .field("bounds", &self.bounds)
            .field("volume", &self.volume)
            .finish()
    }
}
