//! Quickhull with exact predicates, so that no arrangement of points can fold the surface.

use std::collections::VecDeque;

use glam::{DVec3, Vec3};

use super::exact;
use super::span::Span;
use crate::Aabb;

/// The corners and triangles of the hull of a set that fills three dimensions.
pub(super) fn build(points: &[Vec3], seed: [Vec3; 4]) -> (Vec<Vec3>, Vec<[u32; 3]>) {
    let surface = Surface::around(points, seed);
    // A point that stuck out when it was added can end up within a face or an edge, as on a grid.
    if let Some(corners) = surface.fewer_corners()
        && let Span::Solid { seed, .. } = Span::of(&corners)
    {
        return Surface::around(&corners, seed).into_mesh();
    }
    surface.into_mesh()
}

#[derive(Default)]
struct Face {
    corners: [u32; 3],
    /// The face beyond the edge from each corner to the next.
    neighbors: [u32; 3],
    normal: DVec3,
    /// A bound on the rounding error of a height measured with `normal`.
    error: f64,
    /// Points above this face that no other face has claimed.
    outside: Vec<Vec3>,
    highest: (f64, Vec3),
    removed: bool,
}

struct Surface {
    vertices: Vec<Vec3>,
    faces: Vec<Face>,
    /// Removed faces, whose slots can be used again.
    free: Vec<u32>,
    /// For each vertex on the current horizon, the new face whose first corner it is.
    fan: Vec<u32>,
    extent: DVec3,
}

/// Lists that one insertion fills and the next reuses.
#[derive(Default)]
struct Scratch {
    visible: Vec<u32>,
    /// Each edge's two ends, and the face beyond it that stays.
    horizon: Vec<[u32; 3]>,
    orphans: Vec<Vec3>,
    added: Vec<u32>,
}

impl Surface {
    fn around(points: &[Vec3], seed: [Vec3; 4]) -> Self {
        let bounds = Aabb::around(points);
        let extent = bounds.max.as_dvec3() - bounds.min.as_dvec3();
        let mut surface =
            Self { vertices: seed.to_vec(), faces: Vec::new(), free: Vec::new(), fan: vec![0; 4], extent };
        for (corners, neighbors) in crate::solver::TETRAHEDRON {
            surface.add_face(corners.map(u32::from), neighbors.map(u32::from));
        }
        surface.share_out(points, &[0, 1, 2, 3]);

        // Oldest first refines the whole surface evenly, so that a point changes hands about log n times.
        let mut queue = VecDeque::from([(0, 0), (1, 0), (2, 0), (3, 0)]);
        let mut scratch = Scratch::default();
        while let Some((index, last_corner)) = queue.pop_front() {
            let face = &surface.faces[index as usize];
            let reused = last_corner != 0 && face.corners[2] != last_corner;
            if !reused && !face.outside.is_empty() {
                let apex = surface.insert_highest(index, &mut scratch);
                let busy = scratch.added.iter().filter(|&&face| !surface.faces[face as usize].outside.is_empty());
                queue.extend(busy.map(|&face| (face, apex)));
            }
        }
        surface
    }

    fn triangle(&self, corners: [u32; 3]) -> [Vec3; 3] {
        corners.map(|corner| self.vertices[corner as usize])
    }

    fn add_face(&mut self, corners: [u32; 3], neighbors: [u32; 3]) -> u32 {
        let [a, b, c] = self.triangle(corners).map(|corner| corner.as_dvec3());
        let (u, v) = ((b - a).abs(), (c - a).abs());
        let terms = DVec3::new(u.y * v.z + u.z * v.y, u.z * v.x + u.x * v.z, u.x * v.y + u.y * v.x);
        let error = 8.0 * f64::EPSILON * terms.dot(self.extent);
        let face = Face { corners, neighbors, normal: (b - a).cross(c - a), error, ..Face::default() };
        if let Some(slot) = self.free.pop() {
            self.faces[slot as usize] = face;
            return slot;
        }
        self.faces.push(face);
        self.faces.len() as u32 - 1
    }

    /// How far `point` is above a face, times twice its area. The sign is exact.
    #[inline]
    fn height(&self, face: u32, point: Vec3) -> f64 {
        let face = &self.faces[face as usize];
        let height = face.normal.dot(point.as_dvec3() - self.vertices[face.corners[0] as usize].as_dvec3());
        if height.abs() >= face.error { height } else { exact::height(self.triangle(face.corners), point) }
    }

    /// Gives each point to the first of `faces` that it is above. One above none is inside the hull.
    fn share_out(&mut self, points: &[Vec3], faces: &[u32]) {
        for &point in points {
            let mut heights = faces.iter().map(|&face| (face, self.height(face, point)));
            if let Some((face, height)) = heights.find(|&(_, height)| height > 0.0) {
                let face = &mut self.faces[face as usize];
                face.outside.push(point);
                if height > face.highest.0 {
                    face.highest = (height, point);
                }
            }
        }
    }

    /// Makes a vertex of the highest point above `first`, and returns its index.
    fn insert_highest(&mut self, first: u32, scratch: &mut Scratch) -> u32 {
        let point = self.faces[first as usize].highest.1;
        self.remove_visible(first, point, scratch);
        let apex = self.vertices.len() as u32;
        self.vertices.push(point);
        self.fan.push(0);

        scratch.added.clear();
        for &[from, to, kept] in &scratch.horizon {
            let face = self.add_face([from, to, apex], [kept, 0, 0]);
            let kept = &mut self.faces[kept as usize];
            kept.neighbors[usize::from(kept.corners[1] == to) + 2 * usize::from(kept.corners[2] == to)] = face;
            self.fan[from as usize] = face;
            scratch.added.push(face);
        }
        for (&face, &[_, to, _]) in scratch.added.iter().zip(&scratch.horizon) {
            let next = self.fan[to as usize];
            self.faces[face as usize].neighbors[1] = next;
            self.faces[next as usize].neighbors[2] = face;
        }
        self.share_out(&scratch.orphans, &scratch.added);
        apex
    }

    /// Removes the faces that `point` is above, noting the rim of the hole and the points that they held.
    fn remove_visible(&mut self, first: u32, point: Vec3, scratch: &mut Scratch) {
        scratch.horizon.clear();
        scratch.orphans.clear();
        scratch.visible.push(first);
        self.faces[first as usize].removed = true;
        while let Some(index) = scratch.visible.pop() {
            let face = &mut self.faces[index as usize];
            let (corners, neighbors) = (face.corners, face.neighbors);
            // The point itself lies in every new face, which only the slow exact test could tell.
            scratch.orphans.extend(std::mem::take(&mut face.outside).into_iter().filter(|&other| other != point));
            self.free.push(index);
            for (edge, neighbor) in neighbors.into_iter().enumerate() {
                if self.faces[neighbor as usize].removed {
                    continue;
                }
                if self.height(neighbor, point) > 0.0 {
                    self.faces[neighbor as usize].removed = true;
                    scratch.visible.push(neighbor);
                } else {
                    scratch.horizon.push([corners[edge], corners[(edge + 1) % 3], neighbor]);
                }
            }
        }
    }

    /// The vertices where three creases or more meet, if the surface has any others.
    fn fewer_corners(&self) -> Option<Vec<Vec3>> {
        let mut creases: Vec<Option<u32>> = vec![None; self.vertices.len()];
        for face in self.faces.iter().filter(|face| !face.removed) {
            for edge in 0..3 {
                let opposite = self.vertices[face.corners[(edge + 2) % 3] as usize];
                let creased = self.height(face.neighbors[edge], opposite) != 0.0;
                *creases[face.corners[edge] as usize].get_or_insert(0) += u32::from(creased);
            }
        }
        creases.iter().flatten().any(|&count| count < 3).then(|| {
            let counted = self.vertices.iter().zip(&creases);
            counted.filter(|(_, count)| count.is_some_and(|count| count >= 3)).map(|(&vertex, _)| vertex).collect()
        })
    }

    fn into_mesh(self) -> (Vec<Vec3>, Vec<[u32; 3]>) {
        let mut renamed = vec![None; self.vertices.len()];
        let mut vertices = Vec::new();
        let mut rename = |corner: u32| {
            *renamed[corner as usize].get_or_insert_with(|| {
                vertices.push(self.vertices[corner as usize]);
                vertices.len() as u32 - 1
            })
        };
        let faces = self.faces.iter().filter(|face| !face.removed);
        let triangles = faces.map(|face| face.corners.map(&mut rename)).collect();
        (vertices, triangles)
    }
}
