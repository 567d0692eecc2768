//! Triangles ready for the GPU.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};

use super::image::Image;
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
    pub uv: Vec2,
    pub finish: Finish,
}

impl Vertex {
    pub const WHITE: Self = Self {
        position: Vec3::ZERO,
        normal: Vec3::ZERO,
        end: 0.0,
        color: Vec3::ONE,
        uv: Vec2::ZERO,
        finish: Finish { opacity: 255, cutoff: 0, blends: 0, one_sided: 0 },
    };
}

/// What a material hides, each in 255ths.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Finish {
    pub opacity: u8,
    /// What is less opaque than this is a hole.
    pub cutoff: u8,
    pub blends: u8,
    pub one_sided: u8,
}

/// Some of a geometry's indices, and their texture.
pub(crate) struct Patch {
    pub indices: Range<u32>,
    pub image: Option<Arc<Image>>,
}

/// One distinct mesh: all its instances share a draw call.
pub(crate) struct Geometry {
    pub id: u64,
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u32>,
    pub bounds: Bounds,
    /// Closed and the same when mirrored, so back faces can be culled.
    pub solid: bool,
    /// All of the indices, if it has materials; else none.
    pub patches: Vec<Patch>,
    edges: OnceLock<Vec<[u32; 2]>>,
}

impl Geometry {
    pub fn new(vertices: Vec<Vertex>, indices: Vec<u32>, solid: bool) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let bounds = vertices.iter().fold(Bounds::EMPTY, |bounds, vertex| bounds.including(vertex.position));
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Self { id, vertices, indices, bounds, solid, patches: Vec::new(), edges: OnceLock::new() }
    }

    /// Shades curved parts smoothly and keeps sharp edges. `painted` gives the rest of a vertex, by the index of
    /// its position.
    pub fn shaded(positions: &[Vec3], triangles: &[[u32; 3]], painted: impl Fn(usize) -> Vertex) -> Self {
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
        let mut known: HashMap<[u32; 13], u32> = HashMap::new();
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
                let vertex = Vertex { position: positions[index as usize], normal, ..painted(index as usize) };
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

    fn corner(&self, index: u32, stretch: f32) -> Vec3 {
        let vertex = &self.vertices[index as usize];
        vertex.position + Vec3::Y * vertex.end * stretch
    }

    /// The creases and seams: the edges that no second triangle has.
    pub fn edges(&self, stretch: f32) -> impl Iterator<Item = [Vec3; 2]> {
        let edges = self.edges.get_or_init(|| {
            let sides = self.indices.as_chunks::<3>().0.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
            let all: std::collections::HashSet<_> = sides.clone().collect();
            sides.filter(|&[a, b]| !all.contains(&[b, a])).collect()
        });
        edges.iter().map(move |edge| edge.map(|index| self.corner(index, stretch)))
    }

    /// Where along `ray`, given in the mesh's own space, the nearest triangle lies that shows from there.
    pub fn cast(&self, ray: Ray, stretch: f32) -> Option<f32> {
        if !self.stretched_bounds(stretch).is_hit_by(ray) {
            return None;
        }
        let hit = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|index| self.corner(index, stretch));
            let has_back = || self.vertices[triangle[0] as usize].finish.one_sided == 0;
            ray.triangle([a, b, c]).filter(|_| has_back() || (b - a).cross(c - a).dot(ray.direction) < 0.0)
        };
        self.indices.as_chunks::<3>().0.iter().filter_map(hit).min_by(f32::total_cmp)
    }
}
