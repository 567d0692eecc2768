//! Triangles ready for the GPU.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use crate::space::{Bounds, Ray};

/// Faces that meet at a sharper angle than this cosine keep their edge.
const CREASE: f32 = 0.8;
/// Smoothing compares all faces at a vertex with one another, so a crowded vertex stays sharp.
const MOST_SMOOTHED_FACES: usize = 64;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Vertex {
    pub position: Vec3,
    pub normal: Vec3,
    /// The end of a capsule that this vertex moves with: +1, -1, or 0 in any other shape.
    pub end: f32,
    pub color: Vec3,
}

/// One distinct mesh: all its instances share a draw call.
pub(crate) struct Geometry {
    pub id: u64,
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u32>,
    pub bounds: Bounds,
    /// Closed and the same when mirrored, so back faces can be culled.
    pub solid: bool,
}

impl Geometry {
    pub fn new(vertices: Vec<Vertex>, indices: Vec<u32>, solid: bool) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let bounds = vertices.iter().fold(Bounds::EMPTY, |bounds, vertex| bounds.including(vertex.position));
        Self { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), vertices, indices, bounds, solid }
    }

    /// Shades curved parts smoothly and keeps sharp edges. `color` takes the index of a position.
    pub fn shaded(positions: &[Vec3], triangles: &[[u32; 3]], color: impl Fn(usize) -> Vec3) -> Self {
        let face = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|index| positions[index as usize]);
            (b - a).cross(c - a)
        };
        let faces: Vec<Vec3> = triangles.iter().map(face).collect();
        let units: Vec<Vec3> = faces.iter().map(|face| face.normalize_or(Vec3::Y)).collect();
        // Files repeat a position for each face that uses it, so neighbours are found by place.
        let place = |index: u32| (positions[index as usize] + 0.0).to_array().map(f32::to_bits);
        let mut around: HashMap<[u32; 3], Vec<usize>> = HashMap::new();
        for (number, triangle) in triangles.iter().enumerate() {
            for &index in triangle {
                around.entry(place(index)).or_default().push(number);
            }
        }
        let (mut vertices, mut indices) = (Vec::new(), Vec::with_capacity(triangles.len() * 3));
        let mut known: HashMap<[u32; 10], u32> = HashMap::new();
        for (number, triangle) in triangles.iter().enumerate() {
            for &index in triangle {
                let neighbours = &around[&place(index)];
                let smooth = neighbours.iter().filter(|&&other| units[other].dot(units[number]) > CREASE);
                let normal = match neighbours.len() {
                    0..=MOST_SMOOTHED_FACES => {
                        smooth.map(|&other| faces[other]).sum::<Vec3>().normalize_or(units[number])
                    }
                    _ => units[number],
                };
                let (position, color) = (positions[index as usize], color(index as usize));
                let vertex = Vertex { position, normal, end: 0.0, color };
                indices.push(*known.entry(bytemuck::cast(vertex)).or_insert_with(|| {
                    vertices.push(vertex);
                    vertices.len() as u32 - 1
                }));
            }
        }
        Self::new(vertices, indices, false)
    }

    /// The box around the mesh with its two ends pulled `stretch` from the middle.
    pub fn stretched_bounds(&self, stretch: f32) -> Bounds {
        Bounds { min: self.bounds.min - Vec3::Y * stretch, max: self.bounds.max + Vec3::Y * stretch }
    }

    /// Where along `ray`, given in the mesh's own space, the nearest triangle lies.
    pub fn cast(&self, ray: Ray, stretch: f32) -> Option<f32> {
        if !self.stretched_bounds(stretch).is_hit_by(ray) {
            return None;
        }
        let corner = |index: u32| {
            let vertex = &self.vertices[index as usize];
            vertex.position + Vec3::Y * vertex.end * stretch
        };
        let hits = self.indices.as_chunks::<3>().0.iter().filter_map(|triangle| ray.triangle(triangle.map(corner)));
        hits.min_by(f32::total_cmp)
    }
}
