//! The convex surface that EPA grows inside the difference, kept on the stack.

use arrayvec::ArrayVec;
use glam::DVec3;

use super::simplex::{blend, triangle_weights};
use super::{Source, TETRAHEDRON, Vertex};

const MAX_VERTICES: usize = 384;
const MAX_FACES: usize = 2 * MAX_VERTICES;
const REMOVED: f64 = f64::INFINITY;

#[derive(Clone, Copy)]
struct Face {
    normal: DVec3,
    corners: [u16; 3],
    /// The face beyond the edge from each corner to the next.
    neighbors: [u16; 3],
}

#[derive(Default)]
pub(super) struct Polytope {
    vertices: ArrayVec<Vertex<Source>, MAX_VERTICES>,
    /// For each vertex, the last apex whose horizon it was on, and the new face that it was the first corner of.
    fan: ArrayVec<(u16, u16), MAX_VERTICES>,
    faces: ArrayVec<Face, MAX_FACES>,
    /// Of each face's plane from the origin, apart from the faces so that the search for the least is quick.
    distances: ArrayVec<f64, MAX_FACES>,
    /// Removed faces, whose slots can be used again.
    free: ArrayVec<u16, MAX_FACES>,
}

impl Polytope {
    /// Fills an empty polytope with a tetrahedron. `None` if that is flat.
    pub fn start(&mut self, [a, b, c, d]: [Vertex<Source>; 4]) -> Option<()> {
        let below = (b.point - a.point).cross(c.point - a.point).dot(d.point - a.point) < 0.0;
        self.vertices.extend(if below { [a, b, c, d] } else { [b, a, c, d] });
        self.fan.extend([(0, 0); 4]);
        for (corners, neighbors) in TETRAHEDRON {
            self.add_face(corners, neighbors)?;
        }
        Some(())
    }

    /// The face whose plane is nearest the origin: its index, outward normal and signed distance.
    pub fn nearest_face(&self) -> (u16, DVec3, f64) {
        let (mut nearest, mut least) = (0, REMOVED);
        for (index, &distance) in self.distances.iter().enumerate() {
            nearest = std::hint::select_unpredictable(distance < least, index, nearest);
            least = if distance < least { distance } else { least };
        }
        (nearest as u16, self.faces[nearest].normal, least)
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
        let (face, distance) = (Face { normal, corners, neighbors }, normal.dot(a));
        if !distance.is_finite() {
            return None;
        }
        if let Some(slot) = self.free.pop() {
            (self.faces[usize::from(slot)], self.distances[usize::from(slot)]) = (face, distance);
            return Some(slot);
        }
        self.faces.try_push(face).ok()?;
        self.distances.push(distance);
        Some(self.faces.len() as u16 - 1)
    }

    /// Joins `vertex`, which is above the face `first`, to the surface. A face that it is no more than `level` above
    /// stays. `None`, which leaves the polytope unusable, if it is full or rounding has torn the surface.
    pub fn grow(&mut self, first: u16, vertex: Vertex<Source>, level: f64) -> Option<()> {
        let apex = self.vertices.len() as u16;
        self.vertices.try_push(vertex).ok()?;
        self.fan.push((0, 0));

        // Each edge's two ends, and the face beyond it: at first the one that stays, then the new one.
        let mut horizon = ArrayVec::<[u16; 3], MAX_VERTICES>::new();
        let mut next = self.free.len();
        self.remove(first);
        while let Some(&index) = self.free.get(next) {
            next += 1;
            let Face { corners: [a, b, c], neighbors: [ab, bc, ca], .. } = self.faces[usize::from(index)];
            for edge @ [_, _, neighbor] in [[a, b, ab], [b, c, bc], [c, a, ca]] {
                let distance = self.distances[usize::from(neighbor)];
                if self.faces[usize::from(neighbor)].normal.dot(vertex.point) - distance > level {
                    self.remove(neighbor);
                } else if distance != REMOVED {
                    horizon.try_push(edge).ok()?;
                }
            }
        }

        for [from, to, beyond] in &mut horizon {
            let face = self.add_face([*from, *to, apex], [*beyond, 0, 0])?;
            let kept = &mut self.faces[usize::from(*beyond)];
            kept.neighbors[(usize::from(kept.corners[1] == *to) + 2 * usize::from(kept.corners[2] == *to)) % 3] = face;
            if std::mem::replace(&mut self.fan[usize::from(*from)], (apex, face)).0 == apex {
                return None;
            }
            *beyond = face;
        }
        for &[_, to, face] in &horizon {
            let next = self.fan[usize::from(to)].1;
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

    /// The point of each shape, in its own space, whose difference is the origin's shadow on the nearest face.
    pub fn witnesses(&self, nearest: u16) -> (DVec3, DVec3) {
        let mut face = &self.faces[usize::from(nearest)];
        let mut weights = triangle_weights(self.points(face.corners));
        if weights.iter().any(|&weight| weight < 0.0) {
            // A flat side is many triangles at one distance, and the shadow is on another of them.
            let shadow = face.normal * self.distances[usize::from(nearest)];
            let mut least = f64::INFINITY;
            for (other, distance) in self.faces.iter().zip(&self.distances) {
                let above = distance - other.normal.dot(shadow);
                if above * above < least {
                    let (squared, shares) = nearest_in_triangle(self.points(other.corners).map(|point| point - shadow));
                    if squared < least {
                        (least, face, weights) = (squared, other, shares);
                    }
                }
            }
        }
        blend(&face.corners.map(|corner| self.vertices[usize::from(corner)]), weights)
    }
}

/// The squared distance of a triangle from the origin, and each corner's share of its nearest point.
fn nearest_in_triangle(corners: [DVec3; 3]) -> (f64, [f64; 3]) {
    let measure = |weights: [f64; 3]| {
        let sum = corners[0] * weights[0] + corners[1] * weights[1] + corners[2] * weights[2];
        ((sum / weights.iter().sum::<f64>()).length_squared(), weights)
    };
    let weights = triangle_weights(corners);
    if weights.iter().all(|&weight| weight > 0.0) {
        return measure(weights);
    }
    let edges = [(0, 1), (1, 2), (2, 0)].map(|(from, to)| {
        let edge = corners[to] - corners[from];
        let along = (-corners[from].dot(edge) / edge.length_squared()).clamp(0.0, 1.0);
        let mut weights = [0.0; 3];
        (weights[from], weights[to]) = (1.0 - along, along);
        measure(weights)
    });
    edges.into_iter().fold((f64::INFINITY, weights), |best, edge| if edge.0 < best.0 { edge } else { best })
}
