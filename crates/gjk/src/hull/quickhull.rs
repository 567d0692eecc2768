//! Quickhull with exact predicates, so that no arrangement of points can fold the surface.

use std::collections::VecDeque;

use glam::{DVec3, Vec3};

use super::exact;
use super::span::Span;
use crate::Aabb;

/// The corners and triangles of the hull of a point set that spans three dimensions, grown from `seed`.
pub(super) fn build(points: &[Vec3], seed: [Vec3; 4]) -> (Vec<Vec3>, Vec<[u32; 3]>) {
    let surface = Surface::around(points, seed);
    // A point that was extreme when it was added can end up inside a face or an edge, as on a grid.
    if let Some(corners) = surface.corners_if_any_redundant()
        && let Span::Solid { seed, .. } = Span::of(&corners)
    {
        return Surface::around(&corners, seed).into_mesh();
    }
    surface.into_mesh()
}

#[derive(Default)]
struct Face {
    corners: [u32; 3],
    /// The face across the edge from each corner to the next.
    neighbors: [u32; 3],
    normal: DVec3,
    /// A bound on the rounding error of a height measured with `normal`.
    height_error: f64,
    /// Points above this face that no other face has claimed.
    outside: Vec<Vec3>,
    /// The point of `outside` that is farthest above this face.
    highest_point: Vec3,
    /// The height of `highest_point`.
    max_height: f64,
    removed: bool,
}

/// The hull under construction.
struct Surface {
    vertices: Vec<Vec3>,
    faces: Vec<Face>,
    /// Removed faces, whose slots can be used again.
    free: Vec<u32>,
    /// For each vertex on the current horizon, the new face whose first corner it is.
    horizon_faces: Vec<u32>,
    /// The size of the input's bounding box.
    extent: DVec3,
}

/// Lists that one insertion fills and the next reuses.
#[derive(Default)]
struct Scratch {
    visible: Vec<u32>,
    horizon: Vec<HorizonEdge>,
    /// The outside points of the faces that were removed.
    orphans: Vec<Vec3>,
    added: Vec<u32>,
}

/// An edge between a face that is removed and a face that stays.
#[derive(Clone, Copy)]
struct HorizonEdge {
    from: u32,
    to: u32,
    kept_face: u32,
}

/// A face that had outside points when it was queued.
struct QueuedFace {
    index: u32,
    /// The face's last corner, which shows whether its slot has been reused since. 0 for a face of the seed.
    apex: u32,
}

impl Surface {
    fn around(points: &[Vec3], seed: [Vec3; 4]) -> Self {
        let bounds = Aabb::around(points);
        let extent = bounds.max.as_dvec3() - bounds.min.as_dvec3();
        let mut surface =
            Self { vertices: seed.to_vec(), faces: Vec::new(), free: Vec::new(), horizon_faces: vec![0; 4], extent };
        for face in crate::solver::TETRAHEDRON {
            surface.add_face(face.corners.map(u32::from), face.neighbors.map(u32::from));
        }
        surface.assign_outside_points(points, &[0, 1, 2, 3]);

        // Taking the oldest face first refines the surface evenly, so each point is reassigned about log n times.
        let mut queue = VecDeque::from([0, 1, 2, 3].map(|index| QueuedFace { index, apex: 0 }));
        let mut scratch = Scratch::default();
        while let Some(queued) = queue.pop_front() {
            let face = &surface.faces[queued.index as usize];
            let slot_reused = queued.apex != 0 && face.corners[2] != queued.apex;
            if !slot_reused && !face.outside.is_empty() {
                let apex = surface.insert_highest(queued.index, &mut scratch);
                let unfinished = scratch.added.iter().filter(|&&face| !surface.faces[face as usize].outside.is_empty());
                queue.extend(unfinished.map(|&index| QueuedFace { index, apex }));
            }
        }
        surface
    }

    fn triangle(&self, corners: [u32; 3]) -> [Vec3; 3] {
        corners.map(|corner| self.vertices[corner as usize])
    }

    fn add_face(&mut self, corners: [u32; 3], neighbors: [u32; 3]) -> u32 {
        let [a, b, c] = self.triangle(corners).map(|corner| corner.as_dvec3());
        let u = (b - a).abs();
        let v = (c - a).abs();
        let terms = DVec3::new(u.y * v.z + u.z * v.y, u.z * v.x + u.x * v.z, u.x * v.y + u.y * v.x);
        let height_error = 8.0 * f64::EPSILON * terms.dot(self.extent);
        let face = Face { corners, neighbors, normal: (b - a).cross(c - a), height_error, ..Face::default() };
        if let Some(slot) = self.free.pop() {
            self.faces[slot as usize] = face;
            return slot;
        }
        self.faces.push(face);
        self.faces.len() as u32 - 1
    }

    /// How far `point` is above a face, times twice the face's area. The sign is exact.
    #[inline]
    fn height(&self, face: u32, point: Vec3) -> f64 {
        let face = &self.faces[face as usize];
        let height = face.normal.dot(point.as_dvec3() - self.vertices[face.corners[0] as usize].as_dvec3());
        if height.abs() >= face.height_error { height } else { exact::height(self.triangle(face.corners), point) }
    }

    /// Gives each point to the first of `faces` that it is above. A point above none of them is inside the hull.
    fn assign_outside_points(&mut self, points: &[Vec3], faces: &[u32]) {
        for &point in points {
            let mut heights = faces.iter().map(|&face| (face, self.height(face, point)));
            if let Some((face, height)) = heights.find(|&(_, height)| height > 0.0) {
                let face = &mut self.faces[face as usize];
                face.outside.push(point);
                if height > face.max_height {
                    face.max_height = height;
                    face.highest_point = point;
                }
            }
        }
    }

    /// Adds the highest point above the face `first` as a vertex, and returns the vertex's index.
    fn insert_highest(&mut self, first: u32, scratch: &mut Scratch) -> u32 {
        let point = self.faces[first as usize].highest_point;
        self.remove_visible(first, point, scratch);
        let apex = self.vertices.len() as u32;
        self.vertices.push(point);
        self.horizon_faces.push(0);

        scratch.added.clear();
        for &HorizonEdge { from, to, kept_face } in &scratch.horizon {
            let face = self.add_face([from, to, apex], [kept_face, 0, 0]);
            let kept = &mut self.faces[kept_face as usize];
            // The kept face runs along the shared edge in the opposite direction, so its edge starts at `to`.
            let shared_edge = usize::from(kept.corners[1] == to) + 2 * usize::from(kept.corners[2] == to);
            kept.neighbors[shared_edge] = face;
            self.horizon_faces[from as usize] = face;
            scratch.added.push(face);
        }
        // Link each new face to the next one around the apex.
        for (&face, edge) in scratch.added.iter().zip(&scratch.horizon) {
            let next = self.horizon_faces[edge.to as usize];
            self.faces[face as usize].neighbors[1] = next;
            self.faces[next as usize].neighbors[2] = face;
        }
        self.assign_outside_points(&scratch.orphans, &scratch.added);
        apex
    }

    /// Removes the faces that `point` is above. Records the horizon and those faces' outside points in `scratch`.
    fn remove_visible(&mut self, first: u32, point: Vec3, scratch: &mut Scratch) {
        scratch.horizon.clear();
        scratch.orphans.clear();
        scratch.visible.push(first);
        self.faces[first as usize].removed = true;
        while let Some(index) = scratch.visible.pop() {
            let face = &mut self.faces[index as usize];
            let corners = face.corners;
            let neighbors = face.neighbors;
            // Leave out `point`: it lies in the plane of every new face, so testing it would need the slow predicate.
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
                    scratch.horizon.push(HorizonEdge {
                        from: corners[edge],
                        to: corners[(edge + 1) % 3],
                        kept_face: neighbor,
                    });
                }
            }
        }
    }

    /// The true corners, where three or more creases meet. `None` if every vertex of the surface is a true corner.
    ///
    /// A crease is an edge whose two faces are not coplanar.
    fn corners_if_any_redundant(&self) -> Option<Vec<Vec3>> {
        let mut creases: Vec<Option<u32>> = vec![None; self.vertices.len()];
        for face in self.faces.iter().filter(|face| !face.removed) {
            for edge in 0..3 {
                let opposite = self.vertices[face.corners[(edge + 2) % 3] as usize];
                let creased = self.height(face.neighbors[edge], opposite) != 0.0;
                *creases[face.corners[edge] as usize].get_or_insert(0) += u32::from(creased);
            }
        }
        if creases.iter().flatten().all(|&count| count >= 3) {
            return None;
        }
        let counted = self.vertices.iter().zip(&creases);
        let corners = counted.filter(|(_, count)| count.is_some_and(|count| count >= 3));
        Some(corners.map(|(&vertex, _)| vertex).collect())
    }

    /// The vertices and triangles that are still in use, renumbered without gaps.
    fn into_mesh(self) -> (Vec<Vec3>, Vec<[u32; 3]>) {
        let mut new_indices = vec![None; self.vertices.len()];
        let mut vertices = Vec::new();
        let mut reindex = |corner: u32| {
            *new_indices[corner as usize].get_or_insert_with(|| {
                vertices.push(self.vertices[corner as usize]);
                vertices.len() as u32 - 1
            })
        };
        let faces = self.faces.iter().filter(|face| !face.removed);
        let triangles = faces.map(|face| face.corners.map(&mut reindex)).collect();
        (vertices, triangles)
    }
}
