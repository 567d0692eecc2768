//! The convex surface that EPA grows inside the Minkowski difference. It lives on the stack.

use arrayvec::ArrayVec;
use glam::DVec3;

use super::simplex::{blend, triangle_weights};
use super::{Source, TETRAHEDRON, Vertex, Witnesses};

/// The capacity of the polytope. It keeps a query's stack use to about 70 kB.
const MAX_VERTICES: usize = 384;
/// A closed triangle mesh with no holes has fewer than two faces per vertex.
const MAX_FACES: usize = 2 * MAX_VERTICES;
/// The distance that marks a removed face, so that it is never the nearest.
const REMOVED: f64 = f64::INFINITY;

#[derive(Clone, Copy)]
struct Face {
    normal: DVec3,
    corners: [u16; 3],
    /// The face across the edge from each corner to the next.
    neighbors: [u16; 3],
}

/// The latest new face that was attached at a horizon vertex.
#[derive(Clone, Copy, Default)]
struct HorizonLink {
    /// The vertex whose insertion made the face.
    apex: u16,
    /// The new face, whose first corner is the horizon vertex.
    face: u16,
}

/// An edge between a face that is removed and a face that stays.
#[derive(Clone, Copy)]
struct HorizonEdge {
    from: u16,
    to: u16,
    /// The face that stays, until [`Polytope::grow`] replaces it with the new face on this edge.
    face: u16,
}

/// The face whose plane is nearest the origin.
pub(super) struct NearestFace {
    pub index: u16,
    /// The outward unit normal.
    pub normal: DVec3,
    /// The signed distance of the plane from the origin.
    pub distance: f64,
}

#[derive(Default)]
pub(super) struct Polytope {
    vertices: ArrayVec<Vertex<Source>, MAX_VERTICES>,
    /// One link for each vertex.
    links: ArrayVec<HorizonLink, MAX_VERTICES>,
    faces: ArrayVec<Face, MAX_FACES>,
    /// The distance of each face's plane from the origin. It is a separate array so that finding the minimum is fast.
    distances: ArrayVec<f64, MAX_FACES>,
    /// Removed faces, whose slots can be used again.
    free: ArrayVec<u16, MAX_FACES>,
}

impl Polytope {
    /// Fills an empty polytope with a tetrahedron. `None` if the tetrahedron is flat.
    pub fn start(&mut self, [a, b, c, d]: [Vertex<Source>; 4]) -> Option<()> {
        let below = (b.point - a.point).cross(c.point - a.point).dot(d.point - a.point) < 0.0;
        self.vertices.extend(if below { [a, b, c, d] } else { [b, a, c, d] });
        self.links.extend([HorizonLink::default(); 4]);
        for face in TETRAHEDRON {
            self.add_face(face.corners, face.neighbors)?;
        }
        Some(())
    }

    pub fn nearest_face(&self) -> NearestFace {
        let mut nearest = 0;
        let mut least = REMOVED;
        for (index, &distance) in self.distances.iter().enumerate() {
            nearest = std::hint::select_unpredictable(distance < least, index, nearest);
            least = if distance < least { distance } else { least };
        }
        NearestFace { index: nearest as u16, normal: self.faces[nearest].normal, distance: least }
    }

    #[inline(always)]
    fn points(&self, [a, b, c]: [u16; 3]) -> [DVec3; 3] {
        let point = |corner: u16| self.vertices[usize::from(corner)].point;
        [point(a), point(b), point(c)]
    }

    #[inline(always)]
    fn add_face(&mut self, corners: [u16; 3], neighbors: [u16; 3]) -> Option<u16> {
        let [a, b, c] = self.points(corners);
        let normal = (b - a).cross(c - a);
        let normal = normal * (1.0 / normal.length());
        let face = Face { normal, corners, neighbors };
        let distance = normal.dot(a);
        if !distance.is_finite() {
            return None;
        }
        if let Some(slot) = self.free.pop() {
            self.faces[usize::from(slot)] = face;
            self.distances[usize::from(slot)] = distance;
            return Some(slot);
        }
        self.faces.try_push(face).ok()?;
        self.distances.push(distance);
        Some(self.faces.len() as u16 - 1)
    }

    /// Adds `vertex`, which is above the face `first`.
    /// It replaces every face that it is more than `coplanar_distance` above.
    ///
    /// Returns `None` if the polytope is full or rounding has broken its topology. The polytope is then unusable.
    pub fn grow(&mut self, first: u16, vertex: Vertex<Source>, coplanar_distance: f64) -> Option<()> {
        let apex = self.vertices.len() as u16;
        self.vertices.try_push(vertex).ok()?;
        self.links.push(HorizonLink::default());

        // Remove the faces that the vertex can see, breadth first. The end of the free list serves as the queue.
        let mut horizon = ArrayVec::<HorizonEdge, MAX_VERTICES>::new();
        let mut next = self.free.len();
        self.remove(first);
        while let Some(&index) = self.free.get(next) {
            next += 1;
            let Face { corners: [a, b, c], neighbors: [ab, bc, ca], .. } = self.faces[usize::from(index)];
            for [from, to, neighbor] in [[a, b, ab], [b, c, bc], [c, a, ca]] {
                let distance = self.distances[usize::from(neighbor)];
                if self.faces[usize::from(neighbor)].normal.dot(vertex.point) - distance > coplanar_distance {
                    self.remove(neighbor);
                } else if distance != REMOVED {
                    horizon.try_push(HorizonEdge { from, to, face: neighbor }).ok()?;
                }
            }
        }

        // Join each horizon edge to the apex.
        for edge in &mut horizon {
            let face = self.add_face([edge.from, edge.to, apex], [edge.face, 0, 0])?;
            let kept = &mut self.faces[usize::from(edge.face)];
            // The kept face runs along the shared edge in the opposite direction, so its edge starts at `to`.
            let shared_edge = usize::from(kept.corners[1] == edge.to) + 2 * usize::from(kept.corners[2] == edge.to);
            kept.neighbors[shared_edge % 3] = face;
            let previous = std::mem::replace(&mut self.links[usize::from(edge.from)], HorizonLink { apex, face });
            if previous.apex == apex {
                // The horizon passes through this vertex twice, so it is not a simple loop.
                return None;
            }
            edge.face = face;
        }
        // Link each new face to the next one around the apex.
        for &HorizonEdge { to, face, .. } in &horizon {
            let next = self.links[usize::from(to)].face;
            self.faces[usize::from(face)].neighbors[1] = next;
            self.faces[usize::from(next)].neighbors[2] = face;
        }
        (horizon.len() >= 3).then_some(())
    }

    #[inline(always)]
    fn remove(&mut self, face: u16) {
        self.distances[usize::from(face)] = REMOVED;
        self.free.push(face);
    }

    /// The witness points of the origin's projection onto the face `nearest`.
    pub fn witnesses(&self, nearest: u16) -> Witnesses {
        let mut face = &self.faces[usize::from(nearest)];
        let mut weights = triangle_weights(self.points(face.corners));
        if weights.iter().any(|&weight| weight < 0.0) {
            // A flat side consists of several coplanar triangles, and the projection lies in a different one.
            let projection = face.normal * self.distances[usize::from(nearest)];
            let mut least = f64::INFINITY;
            for (other, distance) in self.faces.iter().zip(&self.distances) {
                let above = distance - other.normal.dot(projection);
                if above * above < least {
                    let point = nearest_in_triangle(self.points(other.corners).map(|point| point - projection));
                    if point.distance_squared < least {
                        least = point.distance_squared;
                        face = other;
                        weights = point.weights;
                    }
                }
            }
        }
        blend(&face.corners.map(|corner| self.vertices[usize::from(corner)]), weights)
    }
}

/// A point of a triangle.
struct TrianglePoint {
    /// The squared distance from the origin.
    distance_squared: f64,
    /// The barycentric weights, not normalized.
    weights: [f64; 3],
}

/// The point of a triangle that is nearest the origin.
fn nearest_in_triangle(corners: [DVec3; 3]) -> TrianglePoint {
    let measure = |weights: [f64; 3]| {
        let sum = corners[0] * weights[0] + corners[1] * weights[1] + corners[2] * weights[2];
        TrianglePoint { distance_squared: (sum / weights.iter().sum::<f64>()).length_squared(), weights }
    };
    let weights = triangle_weights(corners);
    if weights.iter().all(|&weight| weight > 0.0) {
        return measure(weights);
    }
    let edges = [(0, 1), (1, 2), (2, 0)].map(|(from, to)| {
        let edge = corners[to] - corners[from];
        let along = (-corners[from].dot(edge) / edge.length_squared()).clamp(0.0, 1.0);
        let mut weights = [0.0; 3];
        weights[from] = 1.0 - along;
        weights[to] = along;
        measure(weights)
    });
    let mut nearest = TrianglePoint { distance_squared: f64::INFINITY, weights };
    for point in edges {
        if point.distance_squared < nearest.distance_squared {
            nearest = point;
        }
    }
    nearest
}
